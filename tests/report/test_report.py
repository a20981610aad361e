import base64
import re
import sys
from html import unescape
from xml.etree import ElementTree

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
    assert f"AUC of {study.summary().loc[study.best, 'auc']:.2f}" in text
    for expected in (
        "Left out: untested 4",
        "Left out: equivocal 3",
        "Studied 393",
        "HBsAg Reactive",
        "Mann-Whitney",
        "Missing results",
        "Tukey contrasts",
        "treats the splits as independent",
        "Seed 4321",
        f"labimbalance {li.__version__}",
        "Approved by",
    ):
        assert expected in text
    assert not re.search(r"\b(nan|None|inf)\b", text)


def test_the_page_stands_alone(full):
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', full[1])
    )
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
    for kind in ("auc", "roc", "precision_recall", "importance", "regions"):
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
    assert "No recipe could be fitted" in page
    assert "'C' parameter" in words(page)
