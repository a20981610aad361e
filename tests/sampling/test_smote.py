import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import kstest

from labimbalance import InputError
from labimbalance.sampling import SMOTE, OutlierSMOTE


@pytest.mark.parametrize("cls", [SMOTE, OutlierSMOTE])
@pytest.mark.parametrize(
    ("arguments", "controls", "cases"),
    [
        ({"over": 400, "under": 100}, 40, 50),
        ({"over": 250, "under": 200}, 50, 35),
        ({"over": 50, "under": None}, 490, 15),
        ({"ratio": 0.5}, 490, 245),
    ],
)
def test_counts(cls, arguments, controls, cases, base):
    sampler = cls(**arguments).fit(*base)
    assert sampler.requested_ == sampler.sampling_strategy_ == {0: controls, 1: cases}
    assert sampler.note_ is None
    assert sampler.provenance_.query("not synthetic")["parent"].is_unique


def test_says_when_under_asks_for_more_rows_than_exist(base):
    sampler = SMOTE(under=2000).fit(*base)
    assert sampler.requested_ == {0: 800, 1: 50}
    assert sampler.sampling_strategy_ == {0: 490, 1: 50}
    assert "under=2000 asks for 800 rows of class 0, which has only 490" in sampler.note_


def test_rows_lie_evenly_on_the_way_to_one_of_the_k_nearest(base):
    X, y = base
    sampler = SMOTE(over=10_000, k=3, random_state=0)
    new_X, _ = sampler.fit_resample(X, y)
    made = sampler.provenance_.query("synthetic")
    own, other = X.loc[made["parent"]].to_numpy(), X.loc[made["neighbour"]].to_numpy()
    steps = (new_X.loc[made.index].to_numpy() - own) / (other - own)
    np.testing.assert_allclose(steps[:, 0], steps[:, 1], atol=1e-9)
    assert kstest(steps[:, 0], "uniform").pvalue > 0.001
    cases = X[y == 1] / np.ptp(X[y == 1].to_numpy(), axis=0)
    for label, nearest in zip(cases.index, cdist(cases, cases).argsort()[:, 1:4], strict=True):
        assert set(made.loc[made["parent"] == label, "neighbour"]) == set(cases.index[nearest])


@given(st.integers(2, 30), st.integers(1, 900))
def test_every_row_makes_its_share(n_cases, over):
    X = np.random.default_rng(0).normal(size=(70, 2))
    made = SMOTE(over, k=1).fit(X, np.arange(70) < n_cases).provenance_.query("synthetic")
    assert len(made) == max(round(n_cases * over / 100), 1)
    assert np.ptp(np.bincount(made["parent"], minlength=n_cases)) <= 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"over": 0}, "over must be a number above zero"),
        ({"under": -1}, "under must be a number above zero"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"ratio": 1, "over": 200}, "either ratio, or over and under"),
    ],
)
def test_bad_arguments(arguments, message, base):
    with pytest.raises(InputError, match=message):
        SMOTE(**arguments).fit(*base)


def test_an_outcome_of_true_and_false_may_be_held_as_objects():
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) < 10
    plain, boxed = (SMOTE(random_state=0).fit_resample(X, each) for each in (y, y.astype(object)))
    np.testing.assert_array_equal(plain[0], boxed[0])
    assert plain[1].tolist() == boxed[1].tolist()


@pytest.mark.parametrize(
    ("before", "after"),
    [([7, 24, 21, 30, 533], [35, 120, 105, 150, 328]), ([50, 60, 55], [60, 60, 60])],
)
def test_percentages_grow_every_minority_without_starving_the_majority(before, after):
    y = np.repeat(np.arange(len(before)), before)
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    assert np.bincount(SMOTE(random_state=0).fit_resample(X, y)[1]).tolist() == after
