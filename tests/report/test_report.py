import base64
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from tables_for_tests import base_table, mixed_table

import labimbalance as li

RECIPES = li.recipe_grid(
    balance=["downsize", "smote"], select=[None, li.models.ForestSelector(3, n_estimators=20)]
)
AWKWARD = "<script>alert(1)</script> $x^$ {{7*7}} 肝"


def page_of(table, folder, outcome="y", **settings):
    settings = {"recipes": RECIPES[:1], "cv": 3, "progress": False} | settings
    study = li.run_study(table, outcome, **settings)
    return study, study.report(folder / "report.html").read_text(encoding="utf-8")


def words(page):
    return " ".join(unescape(re.sub(r"<style.*?</style>|<[^>]+>", " ", page, flags=re.S)).split())


def figures(page):
    return [base64.b64decode(code).decode() for code in re.findall(r"base64,([^\"]+)", page)]


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    table = mixed_table(gaps=0.05).rename(columns={"alt": AWKWARD})
    table["HBsAg"] = np.where(table.pop("y"), "Reactive", "Non-reactive")
    table.loc[:6, "HBsAg"] = [None] * 4 + ["Equivocal"] * 3
    table["MRN"] = [f"ZQ{7000 + i // 2}" for i in range(len(table))]
    table.index = [f"LAB{i}" for i in table.index]
    folder = tmp_path_factory.mktemp("report")
    return page_of(table, folder, "HBsAg", patient_id="MRN", recipes=RECIPES, random_state=4321)


def test_the_finding_comes_first_and_every_section_follows(full):
    study, page = full
    text = words(page)
    assert re.match(r"These results predict HBsAg", re.search(r"<h2>(.*?)</h2>", page)[1])
    assert f"AUC of {study.winner()['auc'].iloc[0]:.3f}" in text
    for expected in (
        "Read about 400",
        "Left out: untested <5",
        "Left out: equivocal <5",
        "Studied 393",
        "HBsAg recorded as “Reactive”",
        "Mann-Whitney",
        "Missing values",
        "Tukey contrasts",
        "treats the splits as independent",
        "Seed 4321",
        f"labimbalance {li.__version__}",
        "Approved by",
        "The chosen cut-off",
        "The calibration intercept is",
        "Which models are ruled out as the best?",
        "Chosen most often",
        "of its calls changed",
        "Not stated: Clinical context",
    ):
        assert expected in text
    assert not re.search(r"\b(nan|None|inf)\b", text)
    assert text.lower().count("is undersampling") == 1
    assert not re.search(r"(?i)\bprecision|95% interval", " ".join([text, *figures(page)]))


def test_the_page_stands_alone(full):
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', full[1])
    )
    assert all(f'id="{place}"' in full[1] for place in re.findall(r'href="#(.*?)"', full[1]))
    assert (
        "matplotlib.pyplot" not in sys.modules or not sys.modules["matplotlib.pyplot"].get_fignums()
    )


def test_users_text_stays_text(full):
    study, page = full
    assert "<script" not in page + study._repr_html_()
    assert AWKWARD in words(page)
    drawn = [" ".join(ElementTree.fromstring(svg).itertext()) for svg in figures(page)]
    assert any("$x^$" in text for text in drawn)
    assert any("held at" in text for text in drawn)


def test_no_identifier_reaches_the_page(full):
    study, page = full
    assert not re.search(r"ZQ7\d|LAB\d", " ".join([words(page), *figures(page), repr(study)]))


def test_figures_show_in_a_notebook(full):
    kinds = "auc roc precision_recall importance regions panel_sizes calibration risk_distribution"
    for kind in f"{kinds} decision_curve workload subgroups confusion_matrix class_roc".split():
        assert "<svg" in full[0].plot(kind)._repr_svg_()


def test_twin_recipes_are_reported_as_no_clear_difference(tmp_path):
    recipes = [li.Recipe(name, balance="downsize") for name in ("one", "two")]
    assert "no clear difference" in words(page_of(mixed_table(), tmp_path, recipes=recipes)[1])


@pytest.mark.parametrize("columns", [["alt"], ["alt", "urea"], ["ward", "male"]])
def test_narrow_tables_still_get_a_report(tmp_path, columns):
    page = page_of(mixed_table()[[*columns, "y"]], tmp_path)[1]
    assert ("Where a model calls positive" in page) == (columns == ["alt", "urea"])


def test_a_study_in_which_everything_failed_says_so(tmp_path):
    with pytest.warns(UserWarning, match="failed"):
        _, page = page_of(
            base_table(), tmp_path, recipes=[li.Recipe(model=LogisticRegression(C=-1))]
        )
    assert "No model could be fitted" in page
    assert "'C' parameter" in words(page)


def test_a_plot_refuses_an_option_that_it_would_ignore(full):
    with pytest.raises(li.InputError, match="takes no metric"):
        full[0].plot("roc", metric="f1")


def test_the_report_states_the_rules_and_the_prevalence_asked_for(tmp_path):
    recipe = li.Recipe(prepare="lab_indices", model="logistic", tune={"C": [0.1, 1]})
    table = mixed_table().rename(columns={"urea": "AST"})
    settings = {"cutoff": "specificity=0.9", "equivocal": "sensitivity=0.95", "progress": False}
    study = li.run_study(table, "y", recipes=recipe, cv=3, **settings)
    text = words(study.report(tmp_path / "r.html", prevalence=0.034).read_text(encoding="utf-8"))
    assert "Youden" not in text
    for expected in ("specificity of at least 90%", "The equivocal zone holds", "C=0.1"):
        assert expected in text
    assert "AST/ALT, from AST and ALT" in text
    odds = 0.034 / 0.966 * study.final_model().held_out["positive_likelihood_ratio"]
    assert f"3.4% {odds / (1 + odds):.0%}" in text
    assert "Balancing and selection" not in text
    with pytest.raises(li.InputError, match="prevalence must be between 0 and 1"):
        study.report(tmp_path / "r.html", prevalence=5)


def test_noise_gets_no_advice_on_its_use(tmp_path):
    _, page = page_of(base_table(300, 60, shift=0), tmp_path)
    assert "no clear evidence" in page
    assert not re.search(
        r'id="(practice|risks|subgroups|panel|balancing|anova)"|Recommended model', page
    )


def test_without_calibration_the_report_says_what_it_lacks_and_what_balancing_did(tmp_path):
    samplers = [None, *(li.sampling.SMOTE(over, under=None) for over in (100, 300))]
    recipes = li.recipe_grid(balance=samplers, model="logistic")
    study, page = page_of(mixed_table(), tmp_path, recipes=recipes, calibrate=False)
    assert "has no true risks" in page
    assert 'alt="Decision curve"' not in page
    assert 'alt="AUC against the oversampling rate"' in page
    assert f"a mean risk of {study.balancing_verdict()['mean_risk'].max():.0%}" in page


def test_a_samplers_shortfall_is_a_caution(tmp_path):
    recipes = [li.Recipe(balance="smote")]
    study, _ = page_of(base_table(200, 80), tmp_path, recipes=recipes, calibrate=False)
    assert "Caution: Balancing fell short" in repr(study)


def test_a_multiclass_study_is_shown_by_class(tmp_path):
    table = mixed_table(gaps=0.05)
    table["y"] = np.where(table["y"], AWKWARD, np.where(table["sodium"] > 142, "dry", "well"))
    study, page = page_of(table, tmp_path, recipes=[li.Recipe(model="logistic")])
    for shown in (words(page), words(study._repr_html_()), repr(study)):
        assert "400 rows in 3 classes" in shown
        assert AWKWARD in shown
        assert not re.search(r"\b(nan|None|inf)\b", shown)
    assert "<script" not in page + study._repr_html_()
    assert all(part in page for part in ("Kruskal-Wallis", "Confusion matrix", "Of dry"))
    for kind in ("roc", "regions", "calibration", "subgroups"):
        with pytest.raises(li.InputError, match="two classes"):
            study.plot(kind)


def test_drift_is_a_caution_and_a_section(tmp_path):
    table = mixed_table().assign(year=np.repeat([2020, 2021], 200))
    table.loc[200:, "sodium"] += 4
    _, page = page_of(table, tmp_path, cv=li.ByDate("year", 2021))
    assert "differ from the training rows in Sodium." in page
    assert "1 of the 7 predictors differed" in page


def test_reports_from_several_threads_are_alike_and_leave_matplotlib_alone(tmp_path):
    recipe = li.Recipe(model="logistic")
    study = li.run_study(
        li.simulate_hepatitis(300, 60),
        "HBsAg",
        patient_id="Patient ID",
        recipes=recipe,
        cv=2,
        progress=False,
    )
    first, before = study.report(tmp_path / "first.html").read_bytes(), matplotlib.rcParams.copy()
    with ThreadPoolExecutor(3) as pool:
        pages = pool.map(lambda i: study.report(tmp_path / f"{i}.html").read_bytes(), range(3))
    assert set(pages) == {first}
    assert dict.items(matplotlib.rcParams) == dict.items(before)
