import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from tables_for_tests import base_table, mixed_table, split_outcome

from labimbalance.models import SVM, ForestSelector, MultipleDownsizing


def test_eleven_members_each_see_every_minority_row_and_their_own_majority():
    X, y = split_outcome(base_table())
    sets = MultipleDownsizing(random_state=0).fit(X, y).estimators_samples_
    assert len({tuple(rows) for rows in sets}) == 11
    for rows in sets:
        assert len(set(rows)) == 20
        assert set(np.flatnonzero(y)) <= set(rows)


@pytest.mark.parametrize("member", [SVM(), KNeighborsClassifier()])
def test_the_label_is_the_majority_vote_and_the_score_agrees(member):
    X, y = split_outcome(base_table(600, 40))
    model = MultipleDownsizing(member, random_state=0).fit(X, y)
    votes = np.mean([each.predict(X) for each in model.estimators_], axis=0)
    assert ((votes > 0) & (votes < 1)).any()
    np.testing.assert_array_equal(model.predict(X), votes > 0.5)
    np.testing.assert_array_equal(model.decision_function(X) > 0, votes > 0.5)
    np.testing.assert_allclose(model.vote_shares(X)[:, 1], votes)


def test_the_score_is_continuous():
    X, y = split_outcome(base_table())
    assert len(set(MultipleDownsizing(random_state=0).fit(X, y).decision_function(X))) == len(X)


def test_each_member_picks_its_own_variables():
    X, y = split_outcome(mixed_table(600, 25))
    member = make_pipeline(ForestSelector(3, n_estimators=50), SVM())
    model = MultipleDownsizing(member, random_state=0).fit(X, y)
    assert len({frozenset(each[0].selected_) for each in model.estimators_}) > 1
    again = MultipleDownsizing(member, random_state=0, n_jobs=2).fit(X, y)
    np.testing.assert_array_equal(again.decision_function(X), model.decision_function(X))


def test_a_partition_uses_every_majority_row_once():
    X, y = split_outcome(base_table(9170, 172))
    sets = (
        MultipleDownsizing(n_estimators="partition", random_state=0).fit(X, y).estimators_samples_
    )
    assert len(sets) == 52
    assert (np.bincount(np.concatenate(sets)) == np.where(y, 52, 1)).all()
