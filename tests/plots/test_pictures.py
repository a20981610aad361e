import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from imblearn import over_sampling, under_sampling

from labimbalance import InputError, plots, read_table
from labimbalance.sampling import SMOTE, Downsizer


def heat_map(figure):
    axes = figure.axes[0]
    names = [text.get_text() for text in axes.get_yticklabels()]
    return pd.DataFrame(axes.images[0].get_array().filled(np.nan), names, names)


def dots(axes):
    return {each.get_label(): np.asarray(each.get_offsets()) for each in axes.collections}


def test_the_heat_map_shows_spearmans_correlations_of_what_can_be_ranked(patients):
    table, _ = patients
    table = table.assign(AST=table["ALT"] ** 2, taken=pd.Timestamp("2020-01-01"), MRN=table.index)
    table.iloc[:40, 0] = np.nan
    figure = plots.correlations(table, group=False)
    expected = table[["ALT", "cost $_x$", "sex", "AST"]].assign(sex=table["sex"] == "M")
    expected = expected.rename(columns={"sex": "sex = M"}).corr("spearman")
    pd.testing.assert_frame_equal(heat_map(figure), expected)
    assert "3 column(s)" in figure.get_supxlabel()
    assert "cost $_x$" in figure._repr_svg_()
    grouped = heat_map(plots.correlations(table))
    assert abs(grouped.index.get_loc("ALT") - grouped.index.get_loc("AST")) == 1
    pd.testing.assert_frame_equal(grouped.loc[expected.index, expected.index], expected)


def test_pairs_that_share_few_rows_are_blank():
    values = np.random.default_rng(0).random((100, 3))
    values[:45, 0] = values[55:, 1] = np.nan
    blank = heat_map(plots.correlations(values, group=False)).isna()
    assert np.argwhere(blank).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("table", "columns", "message"),
    [
        ("export.csv", None, "read_table"),
        (pd.DataFrame({"ALT": [1, 2]}), ["alt"], "Did you mean 'ALT'"),
        (pd.DataFrame({"ALT": [1, 1]}), None, "there are 0"),
        (pd.DataFrame(), None, "there are 0"),
        (np.eye(201), None, "there are 201"),
        (pd.DataFrame({"ALT": [*range(30), "<5"], "AST": range(31)}), None, "holds '<5'"),
    ],
)
def test_tables_that_cannot_be_mapped_are_refused(table, columns, message):
    with pytest.raises(InputError, match=message):
        plots.correlations(table, columns)


@pytest.mark.parametrize(
    ("sampler", "negatives", "added"),
    [
        (SMOTE(over=200, under=100), 60, {"Synthetic: positive (60)"}),
        (Downsizer(), 30, set()),
        (over_sampling.SMOTE(), 120, {"Synthetic: positive (90)"}),
        (over_sampling.RandomOverSampler(), 120, {"Repeated: positive (90)"}),
        (under_sampling.RandomUnderSampler(), 30, set()),
    ],
)
def test_real_rows_stay_put_and_new_ones_are_marked(patients, sampler, negatives, added):
    table, y = patients
    table.iloc[:9, :2] = np.nan
    figure = plots.resampling(sampler, table, y)
    before, after = map(dots, figure.axes)
    assert set(before) == {"Real: negative (120)", "Real: positive (30)"}
    assert set(after) == {f"Real: negative ({negatives})", "Real: positive (30)", *added}
    np.testing.assert_allclose(*(np.sort(d["Real: positive (30)"], 0) for d in (before, after)))
    assert "Missing values (3.0% of cells)" in figure.get_supxlabel()
    assert not hasattr(sampler, "sampling_strategy_")


def test_standardised_components_are_those_of_the_real_rows(patients):
    values = np.random.default_rng(0).normal(size=(150, 3)) @ np.triu(np.ones((3, 3)))
    figure = plots.resampling(SMOTE(), values * [1, 1000, 0.01], patients[1], scale="standard")
    points = np.vstack(list(dots(figure.axes[0]).values()))
    largest = np.linalg.eigvalsh(np.corrcoef(values.T))[:0:-1]
    np.testing.assert_allclose(points.var(axis=0, ddof=1), largest)


def test_a_lab_table_loses_its_outcome_identifiers_and_untested_rows(patients):
    table, y = patients
    export = table.assign(HBsAg=y).rename_axis("Patient ID").reset_index()
    export.loc[:4, "HBsAg"] = None
    shown = plots.resampling(Downsizer(), read_table(export), "HBsAg")
    plain = plots.resampling(Downsizer(), table[5:], y[5:])
    np.testing.assert_equal(dots(shown.axes[1]), dots(plain.axes[1]))


def test_what_cannot_be_resampled_is_refused(patients):
    table, y = patients
    for arguments, message in [
        (("smote", table, y), "cannot resample"),
        ((SMOTE(), table, y[1:]), "y has 149"),
        ((SMOTE(), table[["ALT"]], y), "two columns"),
        ((SMOTE(), table, np.arange(150) % 10), "10 classes"),
    ]:
        with pytest.raises(InputError, match=message):
            plots.resampling(*arguments)


def test_drawing_needs_neither_pyplot_nor_shap_and_changes_no_setting():
    script = """
import io, sys, matplotlib, numpy as np
from labimbalance import plots, sampling
settings = matplotlib.rcParams.copy()
X = np.random.default_rng(0).random((40, 3))
plots.correlations(X).savefig(io.BytesIO())
plots.resampling(sampling.Downsizer(), X, X[:, 0] > 0.7).savefig(io.BytesIO())
assert not {"matplotlib.pyplot", "shap"} & set(sys.modules)
assert dict.items(matplotlib.rcParams) == dict.items(settings)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
