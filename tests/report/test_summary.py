"""The two pages that are signed, as HTML and in Word. All data are simulated."""

import re
import subprocess
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from docx.shared import Inches
from export_engines import program
from hypothesis import given
from hypothesis import strategies as st
from reports_for_tests import run, summary, table, text_of
from sklearn.linear_model import LogisticRegression

import labimbalance as li
from labimbalance._core.fingerprint import data_fingerprint
from labimbalance.cli import main
from labimbalance.report import ReportRequest

ABOUT = {"intended_use": "To choose <whom> to test.", "Ethics": "Audit 7", "prepared_by": "Analyst"}
CRITERIA = {"sensitivity": ">=0.5", "ppv": ">=99%", "calibration_slope": "0.5 to 2"}
LONG = "A very long name, with WIDE WORDS and 肝機能検査, that somebody really typed"


@pytest.fixture(scope="module")
def study():
    recipes = [li.Recipe("Smooth", model="logistic"), li.Recipe(model="equation")]
    return run(table(), recipes=recipes, practice={"Raised ALT": "alt_U_L > 36"})


@pytest.fixture(scope="module")
def text(study, tmp_path_factory):
    return summary(study, tmp_path_factory.mktemp("summary"), about=ABOUT, criteria=CRITERIA)


def test_the_summary_is_about_the_recommended_model_and_is_tied_to_it(study, text, tmp_path):
    assert (study.best, study.recommended) == ("Smooth", "Equation")
    loaded = li.load_study(study.save(tmp_path / "a.study"))
    model = loaded.final_model("Equation", n_jobs=1)
    saved = li.load_model(model.save(tmp_path / "a.model"))
    assert f"Fingerprint {saved.fingerprint}" in text
    assert saved.fingerprint in model.export(tmp_path / "a.sql").read_text("utf-8")
    assert data_fingerprint(loaded.cohort.predictors, loaded.cohort.labels) in text
    assert f"at a risk of {100 * model.cutoff:.3g}% or more" in text
    found, rule = pd.Series(model.held_out), study.against_practice("Equation").iloc[0]
    rows = study.predictions.query("recipe == 'Equation' and is_positive")
    caught = (rows["risk"] >= model.cutoff).groupby(table()["sex"][rows["row"]].to_numpy()).mean()
    for expected in (
        f"Sensitivity {found.sensitivity:.0%} ({found.sensitivity_low:.0%} to",
        f"Positive likelihood ratio {found.sensitivity / (1 - found.specificity):.1f}",
        f"Tests per case found {1 / found.precision:.1f}",
        f"ALT > 36 {rule.tests:.0f} {rule.cases:.0f} {rule.model_cases:.0f}",
        f"calibration slope {found.calibration_slope:.2f}",
        "To choose <whom> to test.",
        "Basophils, 10⁹/L",
        "A case has Anti-HCV recorded as “1”",
        f"“Raised ALT” flags {1000 * rule.tests / 600:.0f}, finding {1000 * rule.cases / 600:.0f}.",
        "Decision ☐ Accepted for the intended use",
        "Prepared by Analyst Approved by",
    ):
        assert expected in text
    assert int(re.search(r"Sensitivity (\d+)% \(95% CI", text)[1]) <= round(100 * caught.min())
    assert not re.search(r"(?i)_[a-z]|\w=|\(\)|precision|recipe|\bgaps?\b|appendix|\bnan\b", text)


def test_word_has_the_same_words(study, text, tmp_path):
    in_word = summary(study, tmp_path, "docx", about=ABOUT, criteria=CRITERIA)
    assert in_word.replace(" ", "") == text.replace(" ", "")
    full = study.report(tmp_path / "full.docx", about=ABOUT, criteria=CRITERIA)
    assert text_of(full).startswith(in_word)
    assert "Ethical approval and consent Audit 7" in text_of(full)
    assert "_U_L" not in text_of(full)
    assert len(docx.Document(full).inline_shapes) > 8


def test_criteria_are_met_or_not_beside_their_cis(study, text, tmp_path):
    assert re.search(r"Sensitivity at least 50% \d+% \(\d+% to \d+%\) met", text)
    assert re.search(r"PPV at least 99% \d+% \(\d+% to \d+%\) not met", text)
    assert "2 of 3 met; not met: PPV." in text
    value = study.final_model("Equation", n_jobs=1).held_out["sensitivity"]
    between = (value + round(value, 2)) / 2
    criteria = {
        "sensitivity": value - 0.01,
        "sensitivity_low": value - 0.01,
        "SENSITIVITY": between,
    }
    shown = summary(study, tmp_path, criteria=criteria)
    assert re.search(r"\) \* met Sensitivity, lower 95% limit .*? not met", shown)
    assert f"more exactly, {value:.2%}" in shown


@pytest.mark.parametrize(
    ("criteria", "value", "is_met", "ending"),
    [
        ({"npv": ">=0.6"}, 0.5996, False, "; more exactly, 59.96%"),
        ({"npv": ">=0.6"}, 0.59999999, False, "; more exactly, 59.999999%"),
        ({"npv": ">=0.6"}, 0.1 + 0.7 - 0.2, True, "60% (55% to 65%)"),
        ({"npv": ">0.6"}, 0.6004, True, "; more exactly, 60.04%"),
        ({"npv_low": ">=0.6"}, 0.6496, False, "; more exactly, lower 95% limit 59.96%"),
        ({"npv": (0.5, 0.7)}, 0.7004, False, "; more exactly, 70.04%"),
    ],
)
def test_rounding_never_seems_to_reverse_a_verdict(criteria, value, is_met, ending):
    (criterion,) = ReportRequest.read("r.html", criteria=criteria).criteria
    verdict = criterion.judge({"npv": value, "npv_low": value - 0.05, "npv_high": value + 0.05})
    assert verdict.is_met == is_met
    assert verdict.result.endswith(ending)


@given(st.integers(1, 999), st.floats(0, 1), st.sampled_from([">=", "≥", ">", "<=", "<"]))
def test_a_limit_means_the_same_however_it_is_written(thousandths, value, sign):
    limit = thousandths / 1000
    forms = [
        {"npv": f"{sign}{limit}"},
        {"NPV": f" {sign} {thousandths / 10} %"},
        f"npv{sign}{limit}",
    ]
    found = {ReportRequest.read("r.html", criteria=form).criteria[0] for form in forms}
    (criterion,) = found
    if abs(value - limit) > 1e-9:
        assert criterion.holds(value) == ((value < limit) == sign.startswith("<"))
    assert criterion.holds(limit) == (sign not in "><")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"about": {"intended_uses": "x"}}, "Did you mean 'intended_use'"),
        ({"about": {"ethics": {"a": 1}}}, "Give it as text"),
        ({"about": "To choose whom to test"}, r"not a \.toml or \.json file"),
        ({"about": "absent.toml"}, "cannot be read"),
        ({"about": {"labels": {"alt_UL": "x"}}}, "Did you mean 'alt_U_L'"),
        ({"criteria": {"sensitivty": ">=0.6"}}, "Did you mean 'sensitivity'"),
        ({"criteria": {"sensitivity": ">=60"}}, "Write 60% as"),
        ({"criteria": {"sensitivity": "high"}}, "not a limit or a range"),
        ({"criteria": {"calibration_slope": 1}}, "not a limit or a range"),
        ({"criteria": "sensitivity"}, "sets no limit"),
        ({"detail": "sumary"}, "Did you mean 'summary'"),
        ({"model": "Equasion"}, "Did you mean 'Equation'"),
        ({"model": li.Recipe("Equation", model="logistic"), "n_jobs": 1}, "did not test"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(study, tmp_path, options, message):
    with pytest.raises(li.InputError, match=message):
        study.report(tmp_path / "r.html", **options)
    assert not list(tmp_path.iterdir())


def test_a_lab_may_report_another_model_but_only_one_that_the_study_tested(study, tmp_path):
    model = study.final_model("Smooth", n_jobs=1)
    shown = summary(study, tmp_path, model=model)
    assert "chose “Smooth”, in place of the recommended “Equation”" in shown
    assert model.fingerprint in shown
    assert f"optimism-corrected {study.winner()['auc'].item():.3f}" in shown
    with pytest.raises(li.InputError, match="did not test"):
        summary(study, tmp_path, model=model.with_cutoff("risk=0.5"))


def test_a_points_score_is_signed_for_at_its_own_cutoff(tmp_path):
    found = run(table(), recipes=li.Recipe(model="points"), cutoff="budget=0.2")
    shown, own = summary(found, tmp_path), found.final_model(n_jobs=1).performance["estimate"]
    assert own["sensitivity"] != found.summary()["sensitivity"].item()
    assert f"Sensitivity {own['sensitivity']:.0%} (" in shown
    assert f"Tests per case found {1 / own['precision']:.1f}" in shown
    assert "are its own at this cut-off" in shown


def test_the_command_takes_the_same_options(study, tmp_path):
    about = tmp_path / "about.toml"
    about.write_text('\ufeffdates = 2024-01-31\n[labels]\nalt_U_L = "Transaminase, U/L"', "utf-8")
    flags = ["--about", about, "--detail", "summary", "--criteria", "auc>0.999", "--jobs", 1]
    saved, path = study.save(tmp_path / "a.study"), tmp_path / "r.docx"
    assert main(list(map(str, ["report", saved, "-o", path, *flags]))) == 0
    for expected in ("2024-01-31", "Transaminase > 36", "Transaminase, U/L", "not met: AUC."):
        assert expected in text_of(path)


def test_without_a_model_the_summary_says_so_and_nothing_is_met(tmp_path):
    with pytest.warns(UserWarning, match="failed"):
        failed = run(table(), recipes=li.Recipe("Broken", model=LogisticRegression(C=-1)))
    for found, words in (
        (run(table(strength=0)), "No model is recommended"),
        (failed, "Every model"),
    ):
        shown = summary(found, tmp_path, criteria={"specificity": ">=0.01"})
        assert found.recommended is None
        assert words in shown
        assert "Not measured not met" in shown
        assert "approves no model for use" in shown
        assert not re.search("parameter|Accepted", shown)
        assert summary(found, tmp_path, criteria={"specificity": ">=0.01"}, model="best") == shown
        assert "final_model" not in repr(found)
        with pytest.raises(li.InputError, match="No model is recommended"):
            found.final_model("recommended")


def test_an_untested_cutoff_is_given_no_figures(tmp_path):
    shown = summary(run(table(), calibrate=False), tmp_path, criteria={"specificity": ">=0.01"})
    assert "did not test the model's cut-off" in shown
    assert "Not measured not met" in shown
    assert not re.search(r"Sensitivity \d|calibrate=", shown)


def test_a_rule_that_flags_a_few_shows_none_of_their_counts(tmp_path):
    rows = table()
    found = run(rows, practice={"Rare": f"alt_U_L >= {rows['alt_U_L'].nlargest(3).min()}"})
    assert found.against_practice()["tests"].item() == 3
    page = BeautifulSoup(found.report(tmp_path / "r.html", n_jobs=1).read_bytes(), "html.parser")
    lines = [row for row in page.find_all("tr") if row.th and row.th.text.startswith("Rare")]
    assert len(lines) == 2
    assert not any(re.search(r"\d", cell.text.replace("<5", "")) for x in lines for cell in x("td"))
    assert "triggers fewer than 5 tests" in " ".join(repr(found).split())
    assert "Rare" not in [line.get_label() for line in found.plot("workload").axes[0].lines]


def test_no_plot_shows_single_patients(study):
    for axes in study.plot("regions").axes:
        assert [len(line.get_xdata()) for line in axes.lines] in ([], [1], [1, 1])
    shares = study.plot("risk_distribution").axes[0].patches[1].get_data().values
    cases = pd.Series(shares * study.cohort.is_positive.sum()).round(9)
    assert cases.groupby(cases.ne(cases.shift()).cumsum()).sum().min() > 4.99


def crowded_studies():
    rows = table().rename(columns={"anti_hcv": f"{LONG} outcome", "sex": "Sex"})
    noise = np.random.default_rng(2).normal(size=(12, len(rows))).round(2)
    rows = rows.assign(**{f"{LONG} {i}": values for i, values in enumerate(noise)})
    rows.attrs["simulated"] = True
    rules = {f"{LONG} {i}": f"alt_U_L > {25 + 2 * i} or `{LONG} {i}` > 9" for i in range(7)}
    options = {"recipes": li.Recipe(LONG * 3, model="logistic"), "imprecision": None}
    two = run(rows, f"{LONG} outcome", practice=rules, equivocal="sensitivity=0.97", **options)
    grades = pd.qcut(rows["alt_U_L"] + 5 * noise[0], 9, [f"{i} {LONG[:30]}" for i in range(9)])
    many = run(rows.iloc[:, [0, 1, 2, 3, 6]].assign(Grade=grades), "Grade", **options)
    cautions = [f"Remark {i}: {LONG * 2}." for i in range(30)]
    return [replace(each, cohort=replace(each.cohort, cautions=cautions)) for each in (two, many)]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowded")
    keys = "intended_use setting reference_standard limitations laboratory approved_by"
    metrics = ["auc", "npv", "ppv", "sensitivity", "lr+", "observed_over_expected"]
    options = {
        "title": LONG * 3,
        "about": {key: f"{LONG * 20} End of {key}." for key in keys.split()},
        "criteria": {name + end: ">0.5" for name in metrics for end in ("", "_high")},
        "n_jobs": 1,
    }
    studies = crowded_studies()
    for number, found in enumerate(studies):
        for suffix in ("html", "docx"):
            found.report(folder / f"{number}.{suffix}", detail="summary", **options)
    return folder, text_of(
        studies[0].report(folder / "full.htm", **options).rename(folder / "f.html")
    )


def test_what_does_not_fit_is_named_and_stands_in_the_appendix(crowded):
    folder, full = crowded
    shown = text_of(folder / "0.html")
    assert re.search(r"\d more comparisons are in the full report", shown)
    assert re.search(r"\d\d more, to read in the full report before signing", shown)
    assert "ends in “…” is given whole in the full report" in shown
    for expected in ("End of intended_use.", "End of limitations.", "Remark 29", f"{LONG} 6"):
        assert expected not in shown
        assert expected in full
    assert "three or more classes" in text_of(folder / "1.html")


def test_a_crowded_summary_is_two_pages_in_word_on_a4_and_letter(crowded, tmp_path):
    for source in crowded[0].glob("*.docx"):
        document = docx.Document(source)
        document.save(tmp_path / f"a4-{source.name}")
        document.sections[0].page_width = Inches(8.5)
        document.sections[0].page_height = Inches(11)
        document.save(tmp_path / f"letter-{source.name}")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        program("soffice"),
        profile,
        "--headless",
        "--convert-to",
        "pdf",
        *tmp_path.glob("*.docx"),
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=200)
    pages = [
        len(re.findall(rb"/Type ?/Page\b", pdf.read_bytes())) for pdf in tmp_path.glob("*.pdf")
    ]
    assert pages == [2] * 4
