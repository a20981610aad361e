"""Cells and outcomes keep their meanings, under any heading and in any spelling."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables_for_tests import base_table

import labimbalance as li
from labimbalance.tables import prepare_cohort

HEADINGS = st.sampled_from(["Wert", "x", "結果", "Age", "Sodium (mmol/L)", "Troponin"])
PLAIN_HEADINGS = st.sampled_from(["Wert", "x", "結果", "Grupo"])
STORAGE = st.sampled_from(["str", object, "category"])
SEEDS = st.integers(0, 2**32 - 1)


def read(heading, cells, **options):
    return li.read_table(pd.DataFrame({heading: cells}), warn=False, **options)


@given(
    HEADINGS,
    STORAGE,
    st.sampled_from(
        [
            ["<65", "65+"],
            ["≤64", "≥65"],
            ["under 65", "65 and over"],
            ["<18", "18-39", "40–64", ">=65"],
            ["0 to 9 years", "10 to 19 years", "20+ years"],
            ["<0,5", ">=0,5"],
        ]
    ),
)
def test_bands_stay_labels_in_their_order(heading, storage, bands):
    column = read(heading, pd.Series(bands[::-1] * 30).astype(storage)).data[heading]
    assert column.cat.ordered
    assert list(column.cat.categories) == bands


@given(
    PLAIN_HEADINGS,
    st.sampled_from(
        [
            ["4H", "4L", "7H"],
            ["H1", "H2", "L1"],
            ["1 A", "2 C", "3 N"],
            ["2g", "3g", "5s"],
            ["1", "1H", "2", "2L"],
        ]
    ),
)
def test_short_codes_are_not_flagged_numbers(heading, codes):
    assert sorted(read(heading, codes * 20).data[heading].cat.categories) == sorted(codes)


def test_small_results_with_flags_are_numbers():
    cells = ["2 L", "5", "6", "7", "8", "14 H", "21 H"] * 10
    assert read("Wert", cells).data["Wert"].tolist() == [2, 5, 6, 7, 8, 14, 21] * 10


@given(SEEDS, HEADINGS, st.sampled_from([-1, -9, -88, -999, 0, 999, 9999]), st.booleans())
def test_a_code_among_sodiums_is_missing(seed, heading, code, as_text):
    results = np.random.default_rng(seed).normal(140, 3, 200).round()
    cells = pd.Series([code] * 20 + list(results))
    values = read(heading, cells.astype("str") if as_text else cells).data[heading]
    np.testing.assert_array_equal(values, [np.nan] * 20 + list(results))


@pytest.mark.parametrize(
    "results",
    [np.arange(-1, 4), np.arange(-8, 9), np.arange(0, 30) / 10, [*range(5, 900, 7), 999], [-1, 1]],
)
def test_results_that_only_look_like_codes_stay(results):
    values = list(results) * 20
    assert read("x", values).data["x"].tolist() == values


@given(SEEDS, HEADINGS, st.sampled_from(["ND", "nd", "N.D.", "n/d"]))
def test_nd_is_settled_by_evidence_or_asked_about(seed, heading, nd):
    rng = np.random.default_rng(seed)
    results = rng.lognormal(0, 1, 400).round(2)
    cells = np.where(results < 1, nd, results.astype(str))
    assert "undetected=['ND'] or missing=['ND']" in read(heading, cells).problems[heading]
    for option, meant in (("undetected", 0), ("missing", np.nan)):
        values = read(heading, cells, **{option: [nd]}).data[heading]
        np.testing.assert_array_equal(values, np.where(results < 1, meant, results))
    sodiums = np.where(results < 1, nd, rng.normal(140, 3, 400).round().astype(str))
    for not_done in (sodiums, np.append(cells, "<1")):
        assert read(heading, not_done).data[heading].isna().sum() == (results < 1).sum()


def test_a_model_keeps_the_meaning_of_nd(tmp_path):
    table = base_table(300, 60).assign(
        c=lambda t: np.where(t["a"] > 0, t["a"].round(2).astype(str), "ND")
    )
    read_as_told = li.read_table(table, undetected="ND")
    study = li.run_study(
        read_as_told, "y", recipes=li.Recipe(model="logistic"), cv=2, progress=False
    )
    model = li.load_model(study.final_model().save(tmp_path / "m"))
    np.testing.assert_array_equal(
        model.predict_risk(table), model.predict_risk(table.replace("ND", "0"))
    )


@pytest.mark.parametrize(
    ("cells", "other", "meant"),
    [
        (["85", "1.250", "310", "2.400"], "7", [85, 1250, 310, 2400]),
        (["85", "1.251", "310", "2.403"], "7,5", [85, 1251, 310, 2403]),
        (["1", "1.251", "2", "2.403"], "7", [1, 1.251, 2, 2.403]),
        (["1.005", "1.010", "1.020", "1.030"], "7", [1.005, 1.01, 1.02, 1.03]),
        (["85", "1.251", "310", "2.403"], "7", None),
        (["85", "1.250", "310", "2.400"], "7.5", None),
    ],
)
def test_a_point_before_three_digits_is_settled_or_asked_about(cells, other, meant):
    table = li.read_table(pd.DataFrame({"CK": cells, "x": other}), warn=False)
    assert table.data["CK"].tolist() == meant if meant else "decimal=" in table.problems["CK"]


def outcome_counts(heading, cells, positive):
    table = pd.DataFrame({"CRP": np.arange(len(cells)) % 37 + 0.5, heading: cells})
    return np.bincount(prepare_cohort(table, heading, positive=positive).labels).tolist()


@given(
    PLAIN_HEADINGS,
    st.sampled_from(["Not detected", "NEG", "undetected", "Non-reactive", "TND"]),
    st.sampled_from(["Detected", "pos", "Reactive"]),
    st.sampled_from([("<=35", "24.1", "38.2"), ("<35", "24.1", "38.2"), (">=1.6", "24.1", "0.2")]),
    st.sampled_from(["-1", "-999", "999", "9999"]),
)
def test_words_keep_their_meaning_under_a_cut_off(heading, negative, positive, reading, code):
    cut_off, case, control = reading
    cells = [case, control] * 50 + [negative] * 80 + [positive] * 3 + [code] * 7
    negatives, positives = outcome_counts(heading, cells, cut_off)
    assert positives == 53
    assert negatives in (130, 137)


def test_a_ct_of_zero_is_no_case():
    assert outcome_counts("Ct", [0.0] * 8 + [18.5, 24.0, 31.2, 38.0, 39.5] * 4, "<=35") == [8, 12]


@given(st.sampled_from([("Y", "N", "P"), ("yes", "no", "partial"), ("Yes", "No", "Former")]))
def test_yes_no_and_a_third_answer_are_three_classes(labels):
    assert outcome_counts("y", list(labels) * 20, None) == [20, 20, 20]


@given(SEEDS, PLAIN_HEADINGS, st.floats(0.3, 1), st.booleans(), st.booleans())
def test_a_test_ordered_in_one_class_is_left_out(seed, heading, share, in_positives, is_label):
    rng, table = np.random.default_rng(seed), base_table(1000, 400)
    is_ordered = (table["y"].astype(bool) == in_positives) & (rng.random(1000) < share)
    results = rng.choice(["Low", "High"], 1000) if is_label else rng.normal(5, 1, 1000)
    cohort = prepare_cohort(table.assign(**{heading: pd.Series(results).where(is_ordered)}), "y")
    assert list(cohort.predictors) == ["a", "b"]
    assert "target leakage" in cohort.giveaways[heading]


def test_an_unresolved_leak_and_a_large_loss_of_rows_lead_the_report():
    table = base_table(400, 100).assign(Titre=lambda t: t["y"] * 9 + t["a"])
    table["y"] = table["y"].astype(float).mask(np.arange(400) % 3 == 0)
    study = li.run_study(table, "y", recipes=li.Recipe(model="logistic"), cv=3, progress=False)
    text = " ".join(repr(study).split())
    assert "No conclusion about y yet: “Titre” may reveal the outcome." in text
    assert "These results" not in text
    assert "Of 400 rows, 34% were left out (untested)." in text
