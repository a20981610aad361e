import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multicomp import pairwise_tukeyhsd
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.proportion import proportion_confint
from tables_for_tests import mixed_table, split_outcome

from labimbalance.stats import (
    corrected_t_test,
    describe_by_outcome,
    holm,
    two_way_anova,
    wilson_interval,
)


def test_overlapping_splits_turn_a_significant_difference_into_none():
    gaps = stats.zscore(np.arange(20.0), ddof=1) + stats.t.isf(0.025 / 2, 19) / 20**0.5
    assert stats.ttest_1samp(gaps, 0).pvalue == pytest.approx(0.025)
    row = corrected_t_test(gaps, 1 / 4)
    assert row["p_value"] == pytest.approx(0.33, abs=0.005)
    assert row["difference_low"] < 0 < row["difference_high"]


@pytest.mark.parametrize("successes", [0, 3, 12])
def test_wilsons_interval(successes):
    expected = proportion_confint(successes, 12, method="wilson")
    assert wilson_interval(successes / 12, 12) == pytest.approx(expected)


def test_anova_and_tukey_contrasts_with_awkward_labels():
    rng = np.random.default_rng(0)
    levels = [["a ~ b", "print(1)", "c"], ["none", "forest"], range(6)]
    data = pd.MultiIndex.from_product(levels, names=["one", "two", "n"]).to_frame(index=False)
    data["auc"] = rng.normal(0.7 + 0.05 * (data["two"] == "forest"), 0.02)
    anova = two_way_anova(data, "auc", ("one", "two"))
    assert anova.table["df"].tolist() == [2, 1, 2, 30]
    assert anova.table["sum_sq"].sum() == pytest.approx(data["auc"].var() * 35)
    assert anova.table.loc["two", "p_value"] < 1e-4
    expected = pairwise_tukeyhsd(data["auc"], np.repeat(np.arange(6), 6))
    cells = anova.contrasts.query("term == 'one x two'")
    np.testing.assert_allclose(cells["p_adjusted"], expected.pvalues, atol=1e-8)
    np.testing.assert_allclose(cells[["difference_low", "difference_high"]], expected.confint)
    assert "treats the splits as independent" in repr(anova)


def test_an_unbalanced_anova_is_statsmodels():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"one": rng.choice([*"abc"], 60), "two": rng.choice([*"xy"], 60)})
    data["auc"] = rng.normal(0.7 + 0.02 * (data["one"] == "a"), 0.02)
    expected = anova_lm(ols("auc ~ one * two", data).fit())
    np.testing.assert_allclose(two_way_anova(data, "auc", ("one", "two")).table, expected)
    # A pair of levels that was never run takes a degree of freedom from the interaction.
    lacking = data[(data["one"] != "a") | (data["two"] != "x")]
    table = two_way_anova(lacking, "auc", ("one", "two")).table
    assert table["df"].tolist() == [2, 1, 1, len(lacking) - 5]
    assert table["sum_sq"].sum() == pytest.approx(lacking["auc"].var() * (len(lacking) - 1))


@pytest.mark.parametrize("n_groups", [2, 4])
def test_welchs_test_is_statsmodels(n_groups):
    rng = np.random.default_rng(2)
    group = rng.integers(n_groups, size=60)
    values = rng.normal(0.3 * group, 1 + group)
    classes = {str(each): group == each for each in range(n_groups)}
    found = describe_by_outcome(pd.DataFrame({"x": values}), classes, ["x"])["p_value"].item()
    assert found == pytest.approx(anova_oneway(values, group, use_var="unequal").pvalue, rel=1e-10)


def test_the_cohort_table_describes_observed_values():
    X, y = split_outcome(mixed_table(gaps=0.1))
    table = describe_by_outcome(X, {"positive": y == 1, "negative": y == 0})
    alt = table.set_index("column").loc["alt"]
    cases, controls = X["alt"][y == 1].dropna(), X["alt"][y == 0].dropna()
    assert (alt["positive_n"], alt["positive_median"]) == (len(cases), cases.median())
    assert alt["p_value"] == pytest.approx(stats.mannwhitneyu(cases, controls).pvalue)
    assert table.query("column == 'male'")["level"].tolist() == ["0", "1"]
    wards = table.query("column == 'ward'")
    assert wards["positive_share"].sum() == pytest.approx(1)
    assert wards["p_value"].iloc[0] == pytest.approx(
        stats.chi2_contingency(pd.crosstab(y, X["ward"])).pvalue
    )


def test_a_metric_with_gaps_is_compared_only_where_both_have_it():
    values = pd.DataFrame({"a": [0.91, 0.89, 0.9, np.nan, np.nan], "b": [0.9, 0.9, 0.9, 0.1, 0.1]})
    row = corrected_t_test(values["a"] - values["b"], 0.25)
    assert row["difference"] == pytest.approx(0)
    assert row["p_value"] > 0.9


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(9, 200), st.sampled_from([0, 1, 8]))
def test_the_mann_whitney_p_value_is_scipys(seed, n_cases, n_controls, decimals):
    is_case = np.arange(n_cases + n_controls) < n_cases
    values = np.random.default_rng(seed).normal(is_case, 3).round(decimals)
    classes = {"cases": is_case, "controls": ~is_case}
    found = describe_by_outcome(pd.DataFrame({"alt": values}), classes).iloc[0]
    expected = stats.mannwhitneyu(values[is_case], values[~is_case]).pvalue
    assert found["p_value"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("p_values", [[0.2], [0.04, 0.001, 0.04, 0.03, 0.9, 0.0, 0.4]])
def test_holms_adjustment_is_statsmodels(p_values):
    found = holm([np.nan, *p_values])
    assert np.isnan(found[0])
    assert found[1:] == pytest.approx(multipletests(p_values, method="holm")[1])
