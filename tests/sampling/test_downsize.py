import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labimbalance import InputError
from labimbalance.sampling import Downsizer


def test_keeps_every_case_and_as_many_different_controls(base):
    X, y = base
    X.loc["P0", "a"] = np.nan
    sampler = Downsizer(random_state=0)
    new_X, new_y = sampler.fit_resample(X, y)
    assert new_y[new_y == 1].index.equals(y[y == 1].index)
    assert sampler.requested_ == sampler.sampling_strategy_ == {0: 10, 1: 10}
    assert (np.diff(sampler.sample_indices_) > 0).all()
    assert np.isnan(new_X.loc["P0", "a"])
    assert sampler.fewest_minority_rows() == 1


def test_says_when_a_class_is_too_small_for_the_ratio(three_classes):
    sampler = Downsizer(0.25).fit(*three_classes)
    assert sampler.requested_ == {"a": 100, "b": 100, "c": 25}
    assert sampler.sampling_strategy_ == {"a": 100, "b": 50, "c": 25}
    assert "ratio=0.25 asks for 100 rows of class b, which has only 50" in sampler.note_


def test_the_papers_52_disjoint_sets():
    y = np.arange(9170) < 172
    sets = Downsizer(random_state=0).partition(np.zeros((9170, 1)), y)
    assert [(y[rows].sum(), len(rows)) for rows in sets] == [(172, 344)] * 52
    assert len(np.unique(np.concatenate(sets))) == 172 * 53


@given(st.integers(1, 20), st.integers(21, 200), st.sampled_from([1, 0.5, 0.1]))
def test_a_full_partition_uses_each_control_once(n_cases, n_controls, ratio):
    y = np.arange(n_cases + n_controls) < n_cases
    sets = Downsizer(ratio, random_state=0).partition(np.zeros((len(y), 1)), y, use_all=True)
    assert (np.bincount(np.concatenate(sets)) == np.where(y, len(sets), 1)).all()


@pytest.mark.parametrize("ratio", [0, 2, "1", None])
def test_bad_ratio(ratio, base):
    with pytest.raises(InputError, match="above 0 and at most 1"):
        Downsizer(ratio).fit(*base)
