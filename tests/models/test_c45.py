import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labimbalance import InputError
from labimbalance.models import C45Tree
from tests.models.j48.record import N_CASES, RECORDING, simulated_case

RECORDED = json.loads(RECORDING.read_text())


def branches_and_counts(lines):
    counts = [[*re.findall(r"[(/]([\d.]+)", line), "0", "0"] for line in lines]
    return [line.split("(")[0] for line in lines], np.array([pair[:2] for pair in counts], float)


@pytest.mark.parametrize("seed", range(N_CASES))
def test_trees_and_probabilities_match_j48(seed):
    X, y, new, _, arguments = simulated_case(seed)
    model = C45Tree(**arguments).fit(X, y)
    branches, counts = branches_and_counts(model.to_text().splitlines())
    their_branches, their_counts = branches_and_counts(RECORDED[seed]["tree"])
    assert branches == their_branches
    # Both print two decimals, and round a half differently.
    np.testing.assert_allclose(counts, their_counts, atol=0.0101)
    np.testing.assert_allclose(model.predict_proba(new), RECORDED[seed]["probabilities"], atol=1e-9)


@pytest.fixture
def banded():
    """Simulated: ill with a middling ALT, and always in ICU."""
    alt = np.tile(np.arange(10, 100, 10), 12)
    ward = pd.Categorical(np.repeat(["GP", "GP", "ICU"], 36), ["GP", "ICU", "Theatre"])
    y = np.where((ward == "ICU") | ((alt > 30) & (alt <= 50)), "ill", "well")
    return pd.DataFrame({"ALT (U/L)": alt, "ward": ward}), y


def test_the_tree_and_its_rules_read_in_the_tables_own_words(banded):
    model = C45Tree().fit(*banded)
    assert model.to_text().splitlines() == [
        "ward = GP",
        "|   ALT (U/L) <= 50",
        "|   |   ALT (U/L) <= 30: well (24)",
        "|   |   ALT (U/L) > 30: ill (16)",
        "|   ALT (U/L) > 50: well (32)",
        "ward = ICU: ill (36)",
        "ward = Theatre: well (0)",
    ]
    rules = model.rules()
    assert rules.iloc[0, 0] == "ward = GP and ALT (U/L) <= 30"
    assert rules.iloc[1].tolist() == ["ward = GP and 30 < ALT (U/L) <= 50", "ill", 16, 0, 1]
    assert (model.n_leaves_, model.n_nodes_) == (5, 8)


def test_a_gap_takes_every_branch_and_an_unused_level_takes_its_parents_shares(banded):
    new = pd.DataFrame({"ALT (U/L)": [np.nan, 90, 90], "ward": ["GP", None, "Theatre"]})
    risks = C45Tree().fit(*banded).predict_proba(new)[:, 0]
    np.testing.assert_allclose(risks, [16 / 72, 36 / 108, 52 / 108])


def test_importances_share_out_the_information_gained(banded):
    def entropy(share):
        return -share * np.log(share) - (1 - share) * np.log(1 - share)

    by_alt = 72 * entropy(16 / 72) / (108 * entropy(52 / 108))
    np.testing.assert_allclose(C45Tree().fit(*banded).feature_importances_, [by_alt, 1 - by_alt])


def test_ordered_categories_are_cut_by_their_order():
    grades = pd.Categorical.from_codes(np.arange(40) % 4, ["nil", "trace", "+", "++"], True)
    model = C45Tree().fit(pd.DataFrame({"protein": grades}), grades > "trace")
    assert model.to_text() == "protein <= trace: False (20)\nprotein > trace: True (20)"


def test_with_nothing_to_split_on_the_tree_is_one_leaf():
    model = C45Tree().fit([[1, np.nan]] * 9, [0] * 6 + [1] * 3)
    assert model.to_text() == "0 (9/3)"
    assert model.rules()["rule"].tolist() == ["always"]
    assert model.feature_importances_.tolist() == [0, 0]


def test_empty_branches_may_outnumber_the_rows():
    X = pd.DataFrame({"clinic": pd.Categorical.from_codes([0, 1] * 4, range(90))})
    model = C45Tree().fit(X, [0, 1] * 4)
    assert (model.n_leaves_, model.score(X, [0, 1] * 4)) == (90, 1)


def test_many_distinct_values_in_a_small_node():
    x = np.random.default_rng(0).permutation(20_000)
    model = C45Tree().fit(x[:, None], (x > 17_000) & (x <= 17_500))
    assert model.rules().query("prediction")["rule"].tolist() == ["17000 < x0 <= 17500"]


@given(st.integers(0, 10_000), st.floats(1e-9, 1e9))
def test_units_and_row_order_change_nothing(seed, factor):
    X, y, new, _, arguments = simulated_case(seed)
    expected = C45Tree(**arguments).fit(X, y)
    X, converted = (table.assign(albumin=table["albumin"] * factor) for table in (X, new))
    shares = C45Tree(**arguments).fit(X[::-1], y[::-1]).predict_proba(converted)
    np.testing.assert_allclose(shares, expected.predict_proba(new), atol=1e-9)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert expected.rules()["cases"].sum() == pytest.approx(len(X))


def test_only_the_ratio_of_class_weights_matters():
    X, y, *_ = simulated_case(24)
    one, other, plain = (
        C45Tree(class_weight=weights).fit(X, y).to_text()
        for weights in ({1: 4}, {0: 0.01, 1: 0.04}, None)
    )
    assert one == other != plain


@pytest.mark.parametrize(
    "arguments",
    [
        {"confidence": 0},
        {"confidence": 0.9},
        {"min_leaf": 0},
        {"prune": "no"},
        {"class_weight": "even"},
        {"class_weight": {"ill": -1}},
        {"class_weight": {"sick": 2}},
    ],
)
def test_bad_arguments_are_named(banded, arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        C45Tree(**arguments).fit(*banded)


def test_a_column_of_identifiers_is_refused():
    with pytest.raises(InputError, match="'MRN' has 1200 categories"):
        C45Tree().fit(pd.DataFrame({"MRN": [f"P{i}" for i in range(1200)]}), [0, 1] * 600)
