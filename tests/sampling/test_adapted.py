import numpy as np
import pandas as pd
import pytest
from imblearn import FunctionSampler, combine
from imblearn import over_sampling as over
from imblearn import under_sampling as under
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors

from labimbalance.sampling import SMOTE, Adapted

OTHERS = [
    over.BorderlineSMOTE(kind="borderline-2"),
    over.KMeansSMOTE(cluster_balance_threshold=0.1),
    over.RandomOverSampler(shrinkage=1),
    over.SMOTEN(),
    over.SMOTENC("auto"),
    over.SMOTENC(["ward"]),
    over.SVMSMOTE(),
    under.AllKNN(),
    under.ClusterCentroids(),
    under.EditedNearestNeighbours(),
    under.NearMiss(),
    under.NeighbourhoodCleaningRule(),
    under.OneSidedSelection(),
    under.RandomUnderSampler(),
    combine.SMOTEENN(),
    combine.SMOTETomek(smote=over.SMOTE(k_neighbors=3)),
    make_pipeline(over.SMOTE(), under.TomekLinks()),
    FunctionSampler(func=lambda X, y: (X[::2], y[::2])),
]


@pytest.mark.parametrize("sampler", OTHERS, ids=lambda sampler: type(sampler).__name__)
def test_any_sampler_gives_valid_rows_and_takes_the_seed(sampler, mixed):
    X, y = mixed
    new_X, new_y = Adapted(sampler, random_state=0).fit_resample(X, y)
    assert len(new_X) == len(new_y) != len(X)
    assert new_X.notna().all(axis=None)
    assert new_X.dtypes.drop("age").equals(X.dtypes.drop("age"))
    assert set(new_X["male"]) == {0, 1}
    pd.testing.assert_frame_equal(Adapted(sampler, random_state=0).fit_resample(X, y)[0], new_X)


@pytest.mark.parametrize(
    "sampler",
    [over.ADASYN(random_state=3), over.BorderlineSMOTE(random_state=3), under.TomekLinks()],
    ids=repr,
)
def test_gives_what_the_sampler_gives_on_standardised_data(sampler, three_classes):
    X, y = three_classes
    centre, spread = X.mean(axis=0), X.std(axis=0)
    expected_X, expected_y = clone(sampler).fit_resample((X - centre) / spread, y)
    new_X, new_y = Adapted(sampler).fit_resample(X, y)
    np.testing.assert_allclose(new_X, expected_X * spread + centre, atol=1e-5)
    assert new_y.tolist() == expected_y.tolist()


@pytest.mark.parametrize(
    ("sampler", "shift", "reason"),
    [
        (over.ADASYN(), 50, "none of its rows has a near neighbour in another class"),
        (over.ADASYN(sampling_strategy={1: 11}), 0, "rounds to zero"),
        (over.BorderlineSMOTE(m_neighbors=5), 50, "none of its rows is on a border"),
        (over.KMeansSMOTE(), 0, "no cluster holds enough"),
    ],
)
def test_a_dead_end_gives_the_data_back_with_a_reason(sampler, shift, reason, base):
    X, y = base
    X[y == 1] += shift
    adapted = Adapted(sampler, random_state=0)
    new_X, _ = adapted.fit_resample(X, y)
    np.testing.assert_array_equal(new_X, X)
    assert adapted.requested_[1] > adapted.sampling_strategy_[1] == 10
    assert reason in adapted.note_


def test_borderline_smote_says_so_when_every_case_is_noise():
    X = np.arange(500.0)[:, None]
    adapted = Adapted(over.BorderlineSMOTE()).fit(X, np.arange(500) % 50 == 0)
    assert adapted.note_.startswith("BorderlineSMOTE gave 10 of the 490 rows asked for in class")
    assert "alone among the others" in adapted.note_


def test_one_class_at_a_dead_end_does_not_stop_another(three_classes):
    X, y = three_classes
    X[y == "c"] += 50
    adapted = Adapted(over.ADASYN(), random_state=0).fit(X, y)
    assert adapted.sampling_strategy_["c"] == 25
    assert adapted.sampling_strategy_["b"] == pytest.approx(200, abs=25)
    assert "in class c, because none of its rows has a near neighbour" in adapted.note_


@pytest.mark.parametrize(
    ("sampler", "requested"),
    [
        (under.TomekLinks(), None),
        (under.RandomUnderSampler(sampling_strategy=0.5), {"neg": 120, "pos": 60}),
        (over.SMOTE(sampling_strategy={"pos": 100}), {"neg": 240, "pos": 100}),
        (combine.SMOTETomek(), {"neg": 240, "pos": 240}),
    ],
)
def test_requested_rows(sampler, requested, mixed):
    assert Adapted(sampler).fit(*mixed).requested_ == requested


@pytest.mark.parametrize(
    ("sampler", "fewest"),
    [
        (over.RandomOverSampler(), 1),
        (under.EditedNearestNeighbours(), 1),
        (under.NearMiss(), 3),
        (over.ADASYN(n_neighbors=2), 3),
        (over.SMOTE(k_neighbors=NearestNeighbors(n_neighbors=4)), 4),
        (combine.SMOTEENN(smote=over.SMOTE(k_neighbors=8)), 9),
    ],
)
def test_fewest_minority_rows(sampler, fewest, base):
    adapted = Adapted(sampler)
    assert adapted.fewest_minority_rows() == fewest
    assert adapted.fit(base[0], np.arange(500) < fewest).sampling_strategy_[False] > 0


def test_random_oversampling_takes_gaps(mixed):
    X, y = mixed
    X.loc["P0", ["alt", "ward"]] = np.nan
    new_X, _ = Adapted(over.RandomOverSampler()).fit_resample(X, y)
    assert new_X.loc[["P0"], ["alt", "ward"]].isna().all(axis=None)


def test_a_value_that_both_parents_share_is_exact(mixed):
    X, y = mixed
    X.loc[y == "pos", "hct"] = 0.41
    new_X, new_y = Adapted(over.SMOTE()).fit_resample(X, y)
    assert set(new_X.loc[new_y == "pos", "hct"]) == {0.41}


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (over.ADASYN, "such as ADASYN"),
        ("adasyn", "such as ADASYN"),
        (SMOTE(), "already handles"),
        (over.SMOTENC(["wardd"]), "does not match the columns"),
        (over.SMOTE(k_neighbors=-1), "k_neighbors"),
    ],
)
def test_bad_samplers(sampler, message, mixed):
    with pytest.raises(ValueError, match=message):
        Adapted(sampler).fit(*mixed)
