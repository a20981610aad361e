import math
import sys
from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from labimbalance import InputError, Recipe, plots, read_table
from labimbalance.models import C45Tree, RandomForest


def test_forest_values_are_shapleys_by_definition(patients):
    table, y = patients
    model = RandomForest(4, random_state=0).fit(table, y)
    values = model.columns_.encode(table)
    assert (model.forest_.nodes["variable"] == 1).any()

    def worth(row, known):
        mixed = np.where(np.isin(range(4), list(known)), row, values[:30])
        return model.forest_.votes(mixed)[:, 1].mean() / 4

    def shapley(row, column):
        return sum(
            (worth(row, {*known, column}) - worth(row, known)) / (4 * math.comb(3, size))
            for size in range(4)
            for known in combinations({0, 1, 2, 3} - {column}, size)
        )

    found = plots.shap_values(model, table[:6], background=table[:30])
    expected = [[shapley(row, column) for column in range(4)] for row in values[:6]]
    np.testing.assert_allclose(found.values, expected, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_forest_values_add_up_to_its_vote_shares_on_new_rows(patients, n_classes):
    table, y = patients
    y = np.where((np.arange(150) % 5 == 0) & (n_classes == 3), "unclear", y)
    model = RandomForest(60, random_state=0).fit(table[:120], y[:120])
    found, shares = plots.shap_values(model, table[120:]), model.predict_proba(table[120:])
    shares = shares[:, 1] if n_classes == 2 else shares
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), shares, atol=1e-9)
    np.testing.assert_allclose(found.base_values[0], shares.mean(axis=0), atol=1e-5)


def test_a_cut_is_not_rounded_to_single_precision():
    X = 1 + 1e-10 * np.arange(40.0)[:, None]
    model = RandomForest(5, random_state=0).fit(X, np.arange(40) >= 20)
    found = plots.shap_values(model, X)
    np.testing.assert_allclose(found.base_values + found.values[:, 0], model.predict_proba(X)[:, 1])


@pytest.mark.parametrize(
    "model", [C45Tree(), Recipe(balance="smote", model="logistic").build(0)], ids=["c45", "recipe"]
)
def test_other_models_add_up_with_gaps_and_categories(patients, model):
    table, y = patients
    table.iloc[::7, :2] = np.nan
    model.fit(table, y)
    state = np.random.get_state()  # noqa: NPY002
    found = plots.shap_values(model, table.assign(outcome=y), max_rows=12, positive="negative")
    np.testing.assert_equal(np.random.get_state(), state)  # noqa: NPY002
    shares = model.predict_proba(table.loc[list(found.instance_names)])[:, 0]
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), shares, atol=1e-9)
    assert found.output_names == "probability of negative"
    again = plots.shap_values(model, table, max_rows=12)
    np.testing.assert_allclose(again.values, -found.values, atol=1e-9)


def test_a_linear_score_is_shared_out_by_its_coefficients_in_any_units():
    X = np.random.default_rng(0).normal(size=(120, 3)) * 1e-9
    model = RidgeClassifier(alpha=1e-20).fit(X, X[:, 0] > X[:, 1])
    found = plots.shap_values(model, X, max_background=120)
    np.testing.assert_allclose(found.values, (X - X.mean(axis=0)) * model.coef_, atol=1e-9)
    assert found.output_names == "score for True"


def test_the_summary_ranks_columns_and_marks_gaps(patients):
    table, y = patients
    table.iloc[:9, 0] = np.nan
    model = C45Tree().fit(table, y)
    figure = plots.shap_summary(model, read_table(table), max_rows=None, n_permutations=1)
    axes = figure.axes[0]
    names = [text.get_text() for text in axes.get_yticklabels()]
    assert names[:2] == ["ALT", "ward"]
    assert "sex (high: M)" in names
    assert "probability of positive" in axes.get_xlabel()
    assert [len(each.get_offsets()) for each in axes.collections[:4]] == [141, 9, 0, 150]
    effects = plots.shap_values(model, table, n_permutations=1).values
    np.testing.assert_allclose(axes.collections[0].get_offsets()[:, 0], effects[9:, 0])
    assert "cost $_x$" in figure._repr_svg_()


def test_what_cannot_be_explained_is_refused(patients):
    table, y = patients
    model = RandomForest(2).fit(table, y)
    for arguments, options, message in [
        ((LogisticRegression(), table), {}, "fitted classifier"),
        ((model, table), {"positive": "Positive"}, "Did you mean 'positive'"),
        ((model, table[:1]), {}, "background="),
        ((model, table.drop(columns="ward")), {}, "no column 'ward'"),
        ((model, table.assign(ALT=np.nan)), {}, "'ALT', row P0"),
        ((C45Tree().fit(table, np.arange(150) % 3), table), {}, r"one of \[0, 1, 2\]"),
    ]:
        with pytest.raises(InputError, match=message):
            plots.shap_summary(*arguments, **options)


def test_without_shap_the_error_names_the_extra(patients, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[shap\]"'):
        plots.shap_values(C45Tree().fit(*patients), patients[0])
