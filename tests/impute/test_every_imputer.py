"""What all three imputers promise."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn.base import clone

from labimbalance import InputError
from labimbalance._core.frames import TEXT
from labimbalance.impute import KNNImputer, MICEImputer, SimpleImputer

IMPUTERS = [SimpleImputer(), KNNImputer(), KNNImputer(3, "weighted_mean")]
IMPUTERS += [MICEImputer(random_state=0)]
every_imputer = pytest.mark.parametrize("imputer", IMPUTERS, ids=repr)


def panel(n=160, seed=0, missing=0.15):
    """Simulated results of every kind, rounded as a lab rounds them."""
    rng = np.random.default_rng(seed)
    liver = rng.normal(size=n)
    grade = np.digitize(liver + rng.normal(size=n), [-0.5, 1])
    table = pd.DataFrame(
        {
            "alt": np.exp(3 + liver / 2 + rng.normal(size=n) / 4).round(),
            "sex": pd.Categorical(rng.choice(["M", "F"], n), ["M", "F"]),
            "ast": np.exp(3 + liver / 2 + rng.normal(size=n) / 4).round(),
            "temperature": rng.normal(37, 0.5, n).round(1),
            "fasting": rng.integers(1, 3, n).astype(float),
            "ward": pd.Categorical(rng.choice(["ED", "GP", "ICU"], n)),
            "grade": pd.Categorical.from_codes(grade, ["nil", "low", "high"], ordered=True),
        },
        index=[f"p{i}" for i in range(n)],
    )
    return table.mask(rng.random(table.shape) < missing)


@every_imputer
def test_observed_cells_names_index_and_dtypes_are_kept(imputer):
    table = panel().astype({"alt": "float32", "ast": "Float64", "ward": TEXT, "fasting": "Int8"})
    table["smoker"] = (table["temperature"] > 37).astype("boolean").mask(table["alt"].isna())
    table["age"], table["site"] = np.arange(len(table)), table["ward"].astype(object)
    table = table.rename_axis(index="patient", columns="test")
    before = table.copy()
    filled = clone(imputer).fit_transform(table)
    assert_frame_equal(table, before)
    assert filled.notna().all(axis=None)
    assert filled.dtypes.equals(table.dtypes)
    assert_frame_equal(filled.mask(table.isna()), table, check_dtype=False)


def test_whole_numbers_widen_rather_than_lose_a_fraction():
    table = pd.DataFrame({"count": pd.array([1, 2, 4, 5, 9, None], "Int64")})
    assert SimpleImputer().fit_transform(table)["count"].dtype == "Int64"
    assert SimpleImputer("mean").fit_transform(table)["count"].iloc[-1] == pytest.approx(4.2)


@every_imputer
def test_a_patient_gets_one_answer_whatever_the_batch(imputer):
    imputer, new = clone(imputer).fit(panel()), panel(300, seed=1, missing=0.4)
    together = imputer.transform(new)
    assert_frame_equal(imputer.transform(new), together, check_exact=True)
    shuffled = new.sample(frac=1, random_state=0)
    again = imputer.transform(shuffled.reset_index(drop=True)).set_axis(shuffled.index)
    assert_frame_equal(again.loc[new.index], together, check_exact=True)
    for row in range(0, 300, 20):
        alone = imputer.transform(new.iloc[[row]])
        assert_frame_equal(alone, together.iloc[[row]], check_exact=True)


@every_imputer
def test_a_lone_patient_typed_by_hand_gets_the_same_answer(imputer):
    imputer, new = clone(imputer).fit(panel()), panel(5, seed=1)
    new.loc["p0", ["alt", "ward"]] = np.nan
    typed = pd.DataFrame([{k: None if pd.isna(v) else v for k, v in new.iloc[0].items()}])
    assert imputer.transform(typed).iloc[0].tolist() == imputer.transform(new).iloc[0].tolist()


@every_imputer
def test_training_rows_are_filled_as_new_ones_are_and_the_outcome_is_unused(imputer):
    table = panel()
    with_outcome = clone(imputer).fit_transform(table, table["alt"].isna())
    assert_frame_equal(with_outcome, clone(imputer).fit(table).transform(table), check_exact=True)


@every_imputer
@settings(max_examples=15)
@given(seed=st.integers(0, 999), factor=st.sampled_from([1e-12, 1 / 88.4, 17.1, 1e9]))
def test_units_and_storage_do_not_matter(imputer, seed, factor):
    def converted(table):
        fahrenheit = table["temperature"] * 1.8 + 32
        return table.assign(alt=table["alt"] * factor, temperature=fahrenheit)

    train, new = panel(60, seed), panel(20, seed + 1, missing=0.4)
    train["twice"], new["twice"] = 2 * train["ast"], 2 * new["ast"]
    stored = {"fasting": pd.CategoricalDtype([1.0, 2.0]), "ast": "Int64"}
    expected = converted(clone(imputer).fit(train).transform(new))
    fitted = clone(imputer).fit(converted(train).astype(stored))
    found = fitted.transform(converted(new).astype(stored)).astype(dict.fromkeys(stored, float))
    assert_frame_equal(found, expected, rtol=1e-7, atol=0)


@every_imputer
@given(st.integers(1, 12), st.floats(0, 0.9), st.integers(0, 999))
@pytest.mark.filterwarnings("ignore:Left out", "error::RuntimeWarning")
def test_tiny_and_sparse_tables_get_possible_values(imputer, n, missing, seed):
    table = panel(n, seed, missing).assign(constant=0.1)
    table.iloc[1::2, -1] = np.nan
    imputer = clone(imputer).fit(table)
    filled = imputer.transform(pd.concat([table, table.iloc[:0].reindex(["nothing known"])]))
    assert list(filled) == list(table.dropna(axis=1, how="all"))
    for name, column in filled.items():
        if name in ("alt", "ast", "temperature"):
            assert column.between(table[name].min(), table[name].max()).all()
        else:
            assert column.isin(table[name].dropna()).all()


@every_imputer
def test_a_gap_in_a_column_that_was_complete_is_filled(imputer):
    filled = clone(imputer).fit(panel(missing=0)).transform(panel(seed=1, missing=0.5))
    assert filled.notna().all(axis=None)


@every_imputer
def test_empty_columns_are_named_and_indicators_follow_training(imputer):
    table = panel()[["alt", "sex"]].assign(age=40.0)
    table.insert(0, "unordered", np.nan)
    imputer = clone(imputer).set_params(add_indicator=True)
    with pytest.warns(UserWarning, match="unordered"):
        imputer.fit(table)
    filled = imputer.transform(table.assign(age=np.nan, unordered=1.0))
    names = ["alt", "sex", "age", "alt_missing", "sex_missing"]
    assert list(filled) == list(imputer.get_feature_names_out()) == names
    assert filled["sex_missing"].tolist() == table["sex"].isna().tolist()
    assert list(imputer.transform(table.iloc[:0])) == names
    assert imputer.fit_transform(table[["alt", "age"]].to_numpy()).shape == (len(table), 3)


@every_imputer
def test_unusable_input_is_named(imputer):
    imputer, table = clone(imputer), panel()
    with pytest.raises(InputError, match="Every cell"):
        imputer.fit(np.full((3, 2), np.nan))
    with pytest.raises(InputError, match=r"'ward'.*'Clinic'"):
        imputer.fit(table).transform(table.assign(ward="Clinic"))
    with pytest.raises(InputError, match="alt_missing"):
        imputer.set_params(add_indicator=True).fit(table.assign(alt_missing=0))


@pytest.mark.parametrize("imputer", IMPUTERS[1:], ids=repr)
def test_an_identifier_is_refused(imputer):
    table = panel(600).reset_index(names="mrn")
    with pytest.raises(InputError, match="'mrn' has 600 categories"):
        clone(imputer).fit(table)


@every_imputer
def test_the_fitted_state_is_plain_data_without_the_index(imputer):
    def leaves(value):
        if dataclasses.is_dataclass(value):
            value = [getattr(value, field.name) for field in dataclasses.fields(value)]
        if isinstance(value, dict | list | tuple):
            for each in value.values() if isinstance(value, dict) else value:
                yield from leaves(each)
        else:
            yield value

    state = vars(clone(imputer).fit(panel()))
    del state["feature_names_in_"]
    for leaf in leaves(state):
        assert leaf is None or np.asarray(leaf).dtype.kind in "biufU"
        assert not (isinstance(leaf, str) and leaf == "p1")


def test_simple_imputer_takes_medians_means_and_modes():
    table = pd.DataFrame(
        {"alt": [1, 2, 9, 20, None], "flag": [0, 1, 1, 1, None], "sex": [*"FMMM", None]}
    )
    assert SimpleImputer().fit_transform(table).iloc[-1].tolist() == [5.5, 1, "M"]
    assert SimpleImputer("mean").fit_transform(table).iloc[-1].tolist() == [8, 1, "M"]


@every_imputer
def test_true_and_false_with_gaps_come_back_as_true_and_false(imputer):
    table = panel().assign(fasting=[True, False, True, np.nan] * 40)
    filled = clone(imputer).fit_transform(table)["fasting"]
    assert set(map(type, filled)) == {bool}
    assert filled[table["fasting"].notna()].equals(table["fasting"].dropna())


@every_imputer
def test_a_column_that_was_left_out_may_hold_anything_later(imputer):
    table = panel().assign(culture=None, count=np.arange(160))
    with pytest.warns(UserWarning, match="culture"):
        fitted = clone(imputer).fit(table)
    assert_frame_equal(fitted.transform(table.assign(culture="No growth")), fitted.transform(table))


def test_completed_tables_can_be_pickled():
    tables = MICEImputer(1).impute_many(panel(), 1)
    assert_frame_equal(pickle.loads(pickle.dumps(tables)).complete(), tables.complete())
