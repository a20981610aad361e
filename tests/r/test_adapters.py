"""What the adapters do where R has no answer, or a corrupt one."""

import contextlib
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal

import labimbalance.r as r
from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError
from labimbalance.r._formula import Formula
from labimbalance.r._frames import as_factor
from labimbalance.r._model_call import ModelCall
from labimbalance.validation._tables import continuous_table, routine_table, with_gaps

TABLE = routine_table().set_axis([f"P{row}" for row in range(400)])
GAPPY = with_gaps(TABLE, "alt", "ward")
FUNCTIONS = [r.smote, r.svm, r.tune_svm, r.random_forest]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("table", "outcome", "message"),
    [
        (TABLE, "HBsAg", "Did you mean 'hbsag'"),
        (TABLE, "hbsag ~ ALT", "Did you mean 'alt'"),
        (TABLE, "hbsag ~ alt * age", "no interaction"),
        (TABLE, "hbsag ~ poly(alt, 2)", "not supported in a formula"),
        (TABLE, "hbsag ~ alt +", "cannot be read"),
        (TABLE, "hbsag ~ log(ward)", "cannot be worked out"),
        (TABLE, "~ alt", "has no outcome"),
        (TABLE, TABLE["hbsag"], "would predict itself"),
        (TABLE[["alt"]], TABLE["hbsag"][::-1], "different orders"),
        (TABLE[["alt"]], TABLE["hbsag"][1:], "each of the 400 rows"),
        ("hbsag ~ .", None, "needs data="),
        (TABLE.to_numpy(), "hbsag", "must be a DataFrame"),
        (TABLE[["hbsag"]], "hbsag", "Add the predictors"),
        (TABLE[["alt", "alt", "hbsag"]], "hbsag", "two columns named 'alt'"),
        (TABLE[TABLE["hbsag"] == "Negative"], "hbsag", "two or more classes"),
        (TABLE[:0], "hbsag", "two or more classes"),
        (continuous_table(), "alt", "must hold classes"),
        (TABLE.assign(alt=np.inf), "hbsag", "'alt', row P0, holds infinity"),
        (TABLE.assign(alt=["<5", *TABLE["alt"][1:]]), "hbsag", "row P0 holds '<5'"),
    ],
)
def test_bad_tables(function, table, outcome, message):
    with pytest.raises(InputError, match=message):
        function(table, outcome)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (r.smote, {"learner": "rpart"}, "does not support the argument 'learner'"),
        (r.smote, {"perc.over": 100}, "Did you mean 'perc_over'"),
        (r.smote, {"k": 54}, "has 54 rows.*at least 55"),
        (r.smote, {"perc_over": 5}, "uses 2"),
        (r.smote, {"perc_over": 1e12}, "Choose percentages"),
        (r.smote, {"perc_under": -1}, "Choose percentages"),
        (r.svm, {"nu": 0.3}, "does not support the argument 'nu'"),
        (r.svm, {"cross": 401}, "from 2 to the 400 rows"),
        (r.svm, {"type": "nu-classification"}, "is not known"),
        (r.svm, {"class_weights": {"positive": 3}}, "names 'positive'"),
        (r.svm, {"class_weights": [1, 3]}, "or a dict"),
        (r.svm, {"probability": "FALSE"}, "must be True or False"),
        (r.svm, {"scale": [True] * 10}, "all numeric"),
        (r.svm, {"cost": 0}, "cost must be"),
        (r.tune_svm, {"epsilon": [0.1]}, "does not support the argument 'epsilon'"),
        (r.tune_svm, {"cost": []}, "empty list"),
        (r.tune_svm, {"tunecontrol": {"nrepeat": 2}}, "does not support the argument 'nrepeat'"),
        (r.tune_svm, {"tunecontrol": {"cross": 401}}, "401 folds of 400 rows"),
        (r.random_forest, {"localImp": True}, "does not support the argument 'localImp'"),
        (r.random_forest, {"n": 5}, "does not support the argument 'n'"),
        (r.random_forest, {"subset": [1, 2]}, "True or False for each"),
        (r.random_forest, {"weights": [1] * 400, "replace": False}, "not supported with"),
        (r.random_forest, {"weights": [0] * 400}, "above zero"),
        (r.random_forest, {"xtest": TABLE, "ytest": ["yes"] * 400}, "must hold one of"),
        (r.random_forest, {"strata": "sex", "sampsize": 50}, "R ignores strata"),
        (r.random_forest, {"strata": "Sex", "sampsize": [5, 5]}, "Did you mean 'sex'"),
        (r.random_forest, {"sampsize": [55, 55]}, "55 rows of Positive, which has 54"),
        (r.random_forest, {"sampsize": 401}, "out of 400"),
        (r.random_forest, {"cutoff": [0.9, 0.3]}, "at most 1"),
        (r.random_forest, {"classwt": {"Positive": 2}}, "a number for each of"),
        (r.random_forest, {"maxnodes": 1}, "at least 2"),
    ],
)
def test_bad_and_unsupported_arguments(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(TABLE, "hbsag", **arguments)


@pytest.mark.parametrize("function", [r.smote, r.tune_svm, r.random_forest])
def test_gaps_are_refused_by_name(function):
    with pytest.raises(InputError, match=r"Column '(alt|ward)', row P\d+, is empty"):
        function(GAPPY, "hbsag")
    with pytest.raises(InputError, match="'hbsag' is empty in row P0"):
        function(with_gaps(TABLE, "hbsag"), "hbsag")


def test_svm_says_how_many_rows_it_left_out():
    with pytest.warns(UserWarning, match="48 of 400 rows"):
        fit = r.svm(GAPPY, "hbsag")
    assert fit.fitted.index.equals(GAPPY.dropna().index)
    with pytest.raises(InputError, match="row P0, is empty"):
        r.svm(GAPPY, "hbsag", na_action="na.fail")


def test_a_numeric_outcome_is_not_quietly_taken_for_classes():
    coded = TABLE.assign(hbsag=TABLE["hbsag"].cat.codes)
    for function in (r.svm, r.tune_svm, r.random_forest):
        with pytest.raises(InputError, match="R would fit a regression"):
            function(coded, "hbsag")
    fit = r.svm(coded, "hbsag", type="C-classification", class_weights={"1": 3})
    named = r.svm(TABLE, "hbsag", class_weights={"Positive": 3})
    assert (fit.decision_values(TABLE) == named.decision_values(TABLE)).all()


def test_predictions_keep_every_row_and_find_columns_by_name():
    machine = r.svm(TABLE, "hbsag", probability=True, seed=1)
    forest = r.random_forest(TABLE, "hbsag", ntree=11, seed=1)
    new = GAPPY.iloc[:, ::-1].assign(hbsag=None, comment="seen")
    has_gap = GAPPY.isna().any(axis=1)
    for predict in (
        machine.decision_values,
        machine.probabilities,
        machine.predict,
        forest.predict,
        lambda rows: forest.predict(rows, "prob"),
    ):
        found = pd.DataFrame(predict(new))
        assert_series_equal(found.isna().all(axis=1), has_gap)
        assert_frame_equal(found[~has_gap], pd.DataFrame(predict(TABLE))[~has_gap])
        assert len(predict(new[:0])) == 0
        with pytest.raises(InputError, match="no column 'alt'"):
            predict(TABLE.drop(columns="alt"))
        with pytest.raises(InputError, match="'Theatre'"):
            predict(TABLE.assign(ward="Theatre"))


def test_a_constant_column_does_not_switch_scaling_off():
    plain = r.svm(TABLE, "hbsag", gamma=0.1).decision_values(TABLE)
    padded = TABLE.assign(analyser=3.0)
    assert_series_equal(r.svm(padded, "hbsag", gamma=0.1).decision_values(padded), plain, atol=1e-3)


def test_a_constant_column_does_not_spoil_smote():
    padded = r.smote(TABLE.assign(analyser=3.0)[["analyser", *TABLE]], "hbsag", seed=1)
    assert_frame_equal(padded.drop(columns="analyser"), r.smote(TABLE, "hbsag", seed=1))


def test_constant_predictors_end_where_r_would_not():
    table = pd.DataFrame({"x": 1.0, "y": ["a", "b"] * 10})
    assert (r.random_forest(table, "y", ntree=3, seed=1).treesize() == 1).all()


def test_text_unused_classes_and_storage_change_nothing():
    before = TABLE.copy()
    other = TABLE.astype({"sex": TEXT, "ward": object, "alt": "Int64", "fasting": "boolean"})
    other["hbsag"] = other["hbsag"].cat.set_categories(["Equivocal", "Negative", "Positive"])
    for result in (
        lambda table: r.smote(table, "hbsag", seed=1).astype(str),
        lambda table: r.svm(table, "hbsag").decision_values(table).to_frame(),
        lambda table: r.random_forest(table, "hbsag", ntree=5, seed=1).votes,
    ):
        assert_frame_equal(result(other), result(TABLE))
    assert_frame_equal(TABLE, before)


def test_levels_sort_as_in_an_english_r():
    levels = ["-", "+", "++", "<5", "10", "9", "a", "A", "a b", "a_b", "ab", "B", "é", "f"]
    assert as_factor(pd.Series(sorted(levels))).categories.tolist() == levels


@given(st.integers(20, 700), st.integers(0, 300), st.integers(0, 1000))
def test_smote_counts_and_ranges(over, under, seed):
    made = r.smote(TABLE, "hbsag", over, 3, under, seed)
    n_new = int(over / 100 * 54) if over < 100 else over // 100 * 54
    assert (made["hbsag"] == "Positive").sum() == 54 + n_new
    assert (made["hbsag"] == "Negative").sum() == int(under / 100 * n_new)
    assert (
        made["alt"][-n_new:]
        .between(*TABLE["alt"][TABLE["hbsag"] == "Positive"].agg(["min", "max"]))
        .all()
    )
    assert made.columns.equals(TABLE.columns)
    assert made.select_dtypes(exclude="number").dtypes.equals(
        TABLE.select_dtypes(exclude="number").dtypes
    )


def test_a_forest_says_when_it_cannot_be_rs():
    assert r.random_forest(TABLE, "hbsag", ntree=1).same_as_r
    assert r.random_forest(continuous_table(), "hbsag", ntree=1, classwt=[1, 2]).same_as_r
    fit = r.random_forest(TABLE, "hbsag", ntree=1, classwt=[1, 2])
    assert not fit.same_as_r
    assert "not tree for tree" in repr(fit)


def test_strata_and_sizes_may_be_named_or_listed():
    def gini(**arguments):
        return r.random_forest(TABLE, "hbsag", 5, 1, **arguments).mean_decrease_gini

    assert_series_equal(
        gini(strata="sex", sampsize={"M": 30, "F": 20}),
        gini(strata=TABLE["sex"].tolist(), sampsize=[20, 30]),
    )


def test_results_that_were_not_fitted_are_refused():
    with pytest.raises(InputError, match="probability=True"):
        r.svm(TABLE, "hbsag").probabilities(TABLE)
    with pytest.raises(InputError, match="importance=True"):
        r.random_forest(TABLE, "hbsag", ntree=1).importance(type=1)


def test_fits_can_be_pickled():
    for fit in (r.svm(TABLE, "hbsag"), r.random_forest(TABLE, "hbsag", ntree=5)):
        assert_series_equal(pickle.loads(pickle.dumps(fit)).predict(TABLE), fit.predict(TABLE))


def test_true_and_false_held_as_objects_are_still_a_factor():
    typed = TABLE.assign(fasting=np.arange(400) % 3 == 0)
    as_read = typed.astype({"fasting": object})
    assert set(r.smote(as_read, "hbsag", seed=1)["fasting"]) == {True, False}
    assert_series_equal(*(r.svm(d, "hbsag").decision_values(d) for d in (as_read, typed)))


def test_roughfix_names_a_column_that_it_cannot_fill():
    with pytest.raises(InputError, match="'ferritin' has no values"):
        r.random_forest(TABLE.assign(ferritin=np.nan), "hbsag", na_action="na.roughfix")


def test_rows_can_be_sampled_by_an_index_of_two_levels():
    table = TABLE.set_index("ward", append=True).dropna()
    chosen = table.loc[r.sample(table.index, 5, seed=1)]
    assert_frame_equal(chosen, table.iloc[r.sample(len(table), 5, seed=1) - 1])


@given(st.lists(st.sampled_from([*"~+-*/^:().,<!&`' 1", "alt", "sex", "log", "I"]), max_size=9))
@settings(max_examples=300)
def test_any_formula_gives_a_table_or_a_clear_error(pieces):
    with contextlib.suppress(InputError):
        call = ModelCall.of("hbsag ~ " + "".join(pieces), TABLE[:3], None, None, None)
        assert call.table.index.equals(TABLE.index[:3])
        assert call.table.columns[0] == "hbsag"


def test_every_way_to_state_a_model_gives_the_same():
    table = TABLE.rename(columns={"alt": "ALT (U/L)"})
    x, y = table[["age", "ALT (U/L)"]], table["hbsag"]
    wanted = r.svm(x.assign(hbsag=y), "hbsag").decision_values(table)
    for fit in (
        r.svm("hbsag ~ age + `ALT (U/L)`", table),
        r.svm(table, formula="hbsag ~ age + `ALT (U/L)` - 1"),
        r.svm(data=x.assign(hbsag=y), outcome="hbsag"),
        r.svm(x=x, y=y.tolist()),
    ):
        assert_series_equal(fit.decision_values(table), wanted)
    assert r.smote("hbsag ~ .", TABLE, seed=1).equals(r.smote(TABLE, "hbsag", seed=1))


def test_a_formula_may_name_thousands_of_columns():
    names = [f"x{number}" for number in range(2000)]
    assert len(Formula.parse("y ~ " + " + ".join(names), names).terms) == 2000
