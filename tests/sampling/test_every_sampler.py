"""What holds for every sampler."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn import combine, over_sampling, under_sampling
from sklearn.base import clone

from labimbalance import InputError
from labimbalance.sampling import SMOTE, Adapted, Downsizer, OutlierSMOTE, TrimSBR

OUR_OVERSAMPLERS = [
    SMOTE(),
    SMOTE(ratio=1),
    OutlierSMOTE(),
    OutlierSMOTE(metric="manhattan"),
    OutlierSMOTE(metric="mahalanobis"),
    TrimSBR(),
]
MAKERS = [
    *OUR_OVERSAMPLERS,
    Adapted(over_sampling.ADASYN()),
    Adapted(over_sampling.BorderlineSMOTE()),
    Adapted(combine.SMOTETomek()),
]
PICKERS = [
    Downsizer(),
    Adapted(over_sampling.RandomOverSampler()),
    Adapted(under_sampling.TomekLinks()),
]


def each(samplers):
    return pytest.mark.parametrize("sampler", samplers, ids=repr)


def seeded(sampler, seed=0):
    return clone(sampler).set_params(random_state=seed)


@each(MAKERS + PICKERS)
def test_counts_are_reported(sampler, mixed):
    sampler = seeded(sampler)
    X, y = sampler.fit_resample(*mixed)
    assert sampler.sampling_strategy_ == Counter(y)
    assert X.index.equals(y.index)
    assert y.name == "result"
    short = any(Counter(y)[label] < n for label, n in (sampler.requested_ or {}).items())
    assert (sampler.note_ is not None) == short


@each(MAKERS + PICKERS)
def test_the_seed_decides_the_result_and_the_input_is_untouched(sampler, mixed):
    X, y = mixed
    before = X.copy()
    first, again, other = (seeded(sampler, seed).fit_resample(X, y)[0] for seed in (0, 0, 1))
    pd.testing.assert_frame_equal(first, again)
    assert first.equals(other) == ("TomekLinks" in repr(sampler))
    pd.testing.assert_frame_equal(X, before)


@each(MAKERS + PICKERS)
def test_other_units_give_the_same_rows_rescaled(sampler, mixed):
    def converted(table):
        return table.assign(hct=table["hct"] * 100, alt=table["alt"] / 60, age=2020 + table["age"])

    X, y = mixed
    expected = converted(seeded(sampler).fit_resample(X, y)[0])
    found = seeded(sampler).fit_resample(converted(X), y)[0]
    pd.testing.assert_frame_equal(found, expected, rtol=1e-8)


@each(MAKERS + PICKERS)
@pytest.mark.parametrize("dtype", [float, bool, "Int64", "boolean", "category"])
def test_storage_type_changes_nothing(sampler, dtype, mixed):
    X, y = mixed
    expected = seeded(sampler).fit_resample(X, y)[0]
    stored = X.astype({"male": dtype, "age": "Int64", "ward": "category"})
    found = seeded(sampler).fit_resample(stored, y)[0]
    assert found["male"].dtype == stored["male"].dtype
    pd.testing.assert_frame_equal(found.astype(expected.dtypes), expected)


@each(MAKERS)
def test_real_rows_are_exact_and_synthetic_rows_are_possible(sampler, mixed):
    X, y = mixed
    sampler = seeded(sampler)
    new_X, new_y = sampler.fit_resample(X, y)
    is_made = sampler.provenance_["synthetic"]
    labels = sampler.provenance_.loc[~is_made, "parent"]
    real = X.loc[labels].astype({"age": float}).reset_index(drop=True)
    pd.testing.assert_frame_equal(new_X[~is_made], real, check_exact=True)
    assert new_y[~is_made].tolist() == y[labels].tolist()
    made = new_X[is_made]
    assert set(new_y[is_made]) == {"pos"}
    for name in ("male", "ward", "dipstick"):
        assert set(made[name]) == set(X[name])
    for name in ("alt", "hct", "age"):
        assert made[name].between(X[name].min(), X[name].max()).all()
    assert (made["age"] % 1 > 0).mean() > 0.5
    assert made["male"].mean() == pytest.approx(X.loc[y == "pos", "male"].mean(), abs=0.15)


@each(OUR_OVERSAMPLERS)
def test_synthetic_rows_name_both_parents(sampler, mixed):
    X, y = mixed
    sampler = seeded(sampler)
    new_X, _ = sampler.fit_resample(X, y)
    made = sampler.provenance_.query("synthetic")
    assert set(y[made["parent"]]) == set(y[made["neighbour"]]) == {"pos"}
    wards = X["ward"][made["parent"]], X["ward"][made["neighbour"]], new_X["ward"][made.index]
    assert all(ward in (first, second) for first, second, ward in zip(*wards, strict=True))


@each(PICKERS)
def test_picked_rows_keep_their_index_and_types(sampler, mixed):
    X, y = mixed
    sampler = seeded(sampler)
    pd.testing.assert_frame_equal(sampler.fit_resample(X, y)[0], X.iloc[sampler.sample_indices_])


@each(MAKERS)
def test_a_gap_is_refused_by_column(sampler, base):
    X, y = base
    X.loc["P7", "b"] = np.nan
    with pytest.raises(InputError, match=r"Column 'b', row P7, is empty.*imputer"):
        seeded(sampler).fit_resample(X, y)


@each(MAKERS)
def test_a_column_of_identifiers_is_refused(sampler):
    X = pd.DataFrame({"mrn": [f"P{i}" for i in range(600)], "age": 40.0})
    with pytest.raises(InputError, match="'mrn' has 600 categories"):
        seeded(sampler).fit_resample(X, np.arange(600) < 20)


@each([sampler for sampler in MAKERS if not isinstance(sampler, TrimSBR)])
def test_the_fewest_minority_rows_are_just_enough(sampler, base):
    X, _ = base
    assert sampler.fewest_minority_rows() == 6
    assert seeded(sampler).fit_resample(X, np.arange(500) < 6)[1].any()
    with pytest.raises(InputError, match=r"has 5 rows.*at least 6"):
        seeded(sampler).fit_resample(X, np.arange(500) < 5)


@each(MAKERS + PICKERS)
def test_a_table_of_categories_alone(sampler, mixed):
    X, y = mixed
    X = X[["ward", "dipstick", "male"]]
    new_X, _ = seeded(sampler).fit_resample(X, y)
    assert new_X.dtypes.equals(X.dtypes)
    assert new_X.notna().all(axis=None)


@each([SMOTE(ratio=1), OutlierSMOTE(ratio=1), TrimSBR(), Adapted(over_sampling.SMOTE())])
def test_three_classes_are_balanced_each_from_its_own_rows(sampler, three_classes):
    X, y = seeded(sampler).fit_resample(*three_classes)
    assert Counter(y) == {"a": 200, "b": 200, "c": 200}
    assert X[y == "b", 0].mean() > 1 > X[y == "c", 0].mean()
    assert X[y == "c", 1].mean() > 1 > X[y == "b", 1].mean()


@each(MAKERS + PICKERS)
@settings(max_examples=12)
@given(
    counts=st.lists(st.integers(6, 30), min_size=2, max_size=4),
    n_values=st.lists(st.integers(1, 6), min_size=1, max_size=4),
    seed=st.integers(0, 1000),
)
def test_small_tables_full_of_ties(sampler, counts, n_values, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.integers(0, n_values, (len(y), len(n_values)))
    sampler = seeded(sampler, seed)
    new_X, new_y = sampler.fit_resample(X, y)
    assert ((X.min(axis=0) <= new_X) & (new_X <= X.max(axis=0))).all()
    assert +Counter(sampler.sampling_strategy_) == Counter(new_y)
    rescaled, _ = sampler.fit_resample(X * 0.37 + 5, y)
    np.testing.assert_allclose(rescaled, new_X * 0.37 + 5)
