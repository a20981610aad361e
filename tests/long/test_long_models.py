"""A model from a pivoted table takes long exports. Every table is simulated."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import labimbalance as li
from labimbalance.cli import main
from labimbalance.errors import InputError
from labimbalance.tables import pivot_results

HOUR, N = pd.Timedelta("1h"), 120
TIMES = {"time": "Collected", "near": "Admitted", "outcome_time": "Discharged"}
WINDOW = {"window": ("0h", "24h"), "look_back": "30D", "keep": ["last", "delta", "rate", "count"]}


def simulated():
    random = np.random.default_rng(0)
    admitted = pd.Timestamp("2024-01-13 08:10") + HOUR * pd.Series(random.integers(0, 4000, N))
    stays = pd.DataFrame({"MRN": [f"H{7001 + 13 * i}" for i in range(N)], "Admitted": admitted})
    stays = stays.assign(Discharged=admitted + 90 * HOUR, Age=random.integers(20, 90, N))
    stays["AKI"] = (random.random(N) < 0.3).astype(int)
    parts, usual = [], random.lognormal(4.4, 0.3, N)
    for hours in (-200, 3, 20, 60):
        rise = 1 + 0.2 * stays["AKI"] * (hours > 10)
        for test, unit, specimen, values in (
            ("Creatinine", "umol/L", "Serum", (usual * rise * random.normal(1, 0.08, N)).round()),
            ("Creatinine", "mmol/L", "Urine", random.lognormal(2, 0.3, N).round(1)),
            ("Sodium", "mmol/L", "Serum", random.normal(140, 3, N).round(1)),
            ("Nitrite", "", "Urine", random.choice(["Positive", "Negative"], N)),
        ):
            when = admitted + hours * HOUR
            part = {
                "MRN": stays["MRN"],
                "Collected": when,
                "Reported": when + HOUR * random.integers(1, 7, N),
            }
            part |= {"Test": test, "Result": values, "Unit": unit, "Specimen": specimen}
            parts.append(pd.DataFrame(part).sample(frac=0.9, random_state=random))
    return pd.concat(parts, ignore_index=True), stays


RESULTS, STAYS = simulated()
IS_SERUM = RESULTS["Unit"] == "umol/L"


def train(table):
    options = {"cv": 2, "n_jobs": 1, "progress": False, "imprecision": None}
    study = li.run_study(table, "AKI", recipes=li.Recipe(model="logistic"), **options)
    return study.final_model(n_jobs=1)


def figures(evaluation):
    return str(evaluation).split("\n\n")[:3]


@pytest.fixture(scope="module")
def table():
    return pivot_results(RESULTS, outcomes=STAYS, **TIMES, **WINDOW)


@pytest.fixture(scope="module")
def saved(table, tmp_path_factory):
    return train(table).save(tmp_path_factory.mktemp("long") / "aki.model")


@pytest.fixture(scope="module")
def model(saved):
    return li.load_model(saved)


@pytest.fixture(scope="module")
def risks(model, table):
    return model.score_table(table)["risk"].tolist()


def test_every_form_of_the_same_results_gives_the_same_risks(model, table, risks, tmp_path):
    def check(*source, **options):
        assert model.score_table(*source, **options)["risk"].tolist() == pytest.approx(risks)

    assert {"Creatinine delta", "Creatinine (Urine) last", "Nitrite last", "Age"} <= {
        *model.columns
    }
    check(RESULTS.sample(frac=1, random_state=0), outcomes=STAYS)
    check(RESULTS, outcomes=STAYS[["MRN", "Admitted", "Age"]])
    check(STAYS.merge(RESULTS))
    check(RESULTS.replace("Sodium", "SODIUM. "), outcomes=STAYS)
    check(table.save(tmp_path / "wide.csv"))
    RESULTS.to_csv(
        tmp_path / "long.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"
    )
    check(tmp_path / "long.csv", outcomes=STAYS)


def test_one_patient_scores_as_among_the_rest(model, risks):
    for row in (0, 1, 2):
        scores = model.score_table(
            RESULTS[RESULTS["MRN"] == STAYS["MRN"][row]], outcomes=STAYS[row : row + 1]
        )
        assert scores["risk"].to_dict() == {row: pytest.approx(risks[row])}
        assert scores["predicted_at"][row] == STAYS["Admitted"][row] + 24 * HOUR


@pytest.mark.parametrize("blank", ["", np.nan])
def test_patients_who_are_still_in_hospital_are_scored(model, risks, blank):
    stays = STAYS.assign(Discharged=blank, AKI=blank)
    assert model.score_table(RESULTS, outcomes=stays)["risk"].tolist() == pytest.approx(risks)
    unreported = (RESULTS.assign(Reported=blank), RESULTS.drop(columns="Reported"))
    one, other = (model.score_table(each, outcomes=STAYS)["risk"] for each in unreported)
    pd.testing.assert_series_equal(one, other)


def test_one_day_s_export_may_need_to_be_told_the_order_of_its_dates(model, risks):
    stay = STAYS[:1].assign(Admitted=STAYS["Admitted"].dt.strftime("%d/%m/%Y %H:%M"))
    with pytest.raises(InputError, match=r"03/06/2024.*dayfirst=True"):
        model.score_table(RESULTS, outcomes=stay)
    scores = model.score_table(RESULTS, outcomes=stay, dayfirst=True)
    assert scores["risk"][0] == pytest.approx(risks[0])


def test_a_site_without_a_test_has_no_counts_of_zero(model, table):
    scores = model.score_table(RESULTS.query("Test != 'Sodium'"), outcomes=STAYS, without="Sodium")
    blanked = table.data.assign(**dict.fromkeys(table.data.filter(like="Sodium"), np.nan))
    assert scores["risk"].tolist() == pytest.approx(model.score_table(blanked)["risk"].tolist())


def test_a_test_that_is_absent_is_a_missing_value(model):
    scores = model.score_table(RESULTS.query("Test != 'Sodium'"), outcomes=STAYS)
    assert scores["risk"].notna().all()
    assert scores["note"].str.contains("Sodium last").all()
    assert "'Sodium'" in scores.attrs["cautions"][0]
    assert model.score_table(RESULTS, outcomes=STAYS.replace("H7001", "new"))["risk"].isna()[0]


def test_another_site_s_headings_tests_and_units(model, risks):
    def check(results, stays=STAYS, **options):
        scores = model.score_table(results, outcomes=stays, **options)
        assert scores["risk"].tolist() == pytest.approx(risks, abs=1e-6)

    theirs = RESULTS.copy()
    theirs.loc[IS_SERUM, "Result"] = RESULTS["Result"][IS_SERUM].astype(float) / 88.4
    theirs.loc[IS_SERUM, ["Unit", "Specimen"]] = "mg/dL", "Plasma"
    check(theirs)
    theirs.loc[IS_SERUM, "Unit"] = ""
    theirs = theirs.replace("Creatinine", "KREA").rename(
        columns={"Collected": "Abnahme", "Result": "Wert"}
    )
    names = {"KREA": "Creatinine", "Abnahme": "Collected", "Wert": "Result", "Auf": "Admitted"}
    check(theirs, STAYS.rename(columns={"Admitted": "Auf"}), columns=names, units={"KREA": "mg/dL"})


def test_a_fall_of_99_is_no_missing_value_code(model):
    results = RESULTS[IS_SERUM].head(2).assign(MRN="H7001", Result=[199, 100])
    results["Collected"] = results["Reported"] = STAYS["Admitted"][0] + HOUR * np.array([1, 2])
    note = model.score_table(results, outcomes=STAYS[:1])["note"][0]
    assert "Creatinine delta" not in note.partition("Far outside")[0]


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        (RESULTS, {}, "counts from 'Admitted'.*outcomes=.*each_specimen=True"),
        (RESULTS.replace("umol/L", "mg/24h"), {"outcomes": STAYS}, "'Creatinine' is in mg/24h"),
        (RESULTS.drop(columns=["Unit", "Specimen"]), {"outcomes": STAYS}, "could be any of"),
        (RESULTS.assign(Test="x" + RESULTS["Test"]), {"outcomes": STAYS}, "None of the model's"),
        (RESULTS.drop(columns="Collected"), {"outcomes": STAYS}, "needs the column 'Collected'"),
        (RESULTS, {"outcomes": STAYS.drop(columns="Age")}, "needs the column 'Age'"),
        (RESULTS, {"outcomes": STAYS, "units": {"Sodum": "mmol/L"}}, "Did you mean 'Sodium'"),
        (STAYS, {"outcomes": STAYS}, "goes with a long export"),
    ],
)
def test_what_cannot_be_derived_is_refused(model, results, options, message):
    with pytest.raises(InputError, match=message):
        model.score_table(results, **options)


def test_every_use_of_a_model_takes_a_long_export(model, table):
    long = {"outcomes": STAYS}
    pd.testing.assert_frame_equal(model.explain(RESULTS, **long), model.explain(table))
    pd.testing.assert_frame_equal(model.drift(RESULTS, **long), model.drift(table))
    assert figures(model.evaluate(RESULTS, **long)) == figures(model.evaluate(table))
    by_month = {"date": "Admitted", "every": "month"}
    pd.testing.assert_frame_equal(
        model.monitor(RESULTS, **by_month, **long).table, model.monitor(table, **by_month).table
    )
    recalibrated = (model.recalibrate(RESULTS, **long), model.recalibrate(table))
    one, other = (each.score_table(RESULTS, **long)["risk"] for each in recalibrated)
    pd.testing.assert_series_equal(one, other)
    each = model.score_table(STAYS[["MRN", "Age"]].merge(RESULTS), each_specimen=True)
    assert len(each) == len(RESULTS.drop_duplicates(["MRN", "Collected"]))


def test_the_saved_model_names_no_patient_and_no_date(saved):
    with zipfile.ZipFile(saved) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"Admitted" in content
    assert b"2024-" not in content
    assert not any(name.encode() in content for name in STAYS["MRN"])


@pytest.mark.parametrize("suffix", [".sql", ".R"])
def test_an_export_says_how_each_input_is_derived(model, suffix, tmp_path):
    text = model.export(tmp_path / f"aki{suffix}").read_text("utf-8")
    assert (
        "The last result minus the previous one. It uses results where Test is Creatinine and "
        "Specimen is serum or plasma and the unit is umol/L, collected from Admitted to 24 hours "
        "after Admitted, and reported by then (Reported). The previous result may be from as "
        "early as 30 days before Admitted."
    ) in text


def test_a_column_that_was_edited_is_not_derived_again():
    table = pivot_results(RESULTS, outcomes=STAYS, **TIMES, window=(0, 1))
    table.data["Sodium"] -= 140
    with pytest.raises(InputError, match="needs the column 'Sodium'"):
        train(table).score_table(RESULTS, outcomes=STAYS)


def test_without_its_outcome_test_a_patient_is_scored_at_the_latest_specimen():
    when = STAYS["Admitted"] + 60 * HOUR
    tested = STAYS[["MRN"]].assign(
        Collected=when, Reported=when + 9 * HOUR, Test="AKI", Result=STAYS["AKI"]
    )
    export = pd.concat([RESULTS, tested], ignore_index=True)
    table = pivot_results(
        export, time="Collected", outcome_test="AKI", window=("-30D", "0D"), keep=["delta"]
    )
    model = train(table)
    expected = model.score_table(table).set_index("MRN")["risk"].to_dict()
    for new in (export, RESULTS):
        assert model.score_table(new).set_index("MRN")["risk"].to_dict() == pytest.approx(expected)
    unstated = RESULTS.drop(columns="Unit")
    unstated.loc[IS_SERUM, "Result"] = RESULTS["Result"][IS_SERUM].astype(float) / 88.4
    with pytest.raises(InputError, match="'Creatinine' seems to have changed its unit"):
        model.score_table(unstated)  # The deltas alone would only look small.
    assert figures(model.evaluate(export)) == figures(model.evaluate(table))


def test_the_commands_take_long_exports(tmp_path, monkeypatch, capsys, risks):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(li, "default_recipes", lambda exact: [li.Recipe(model="logistic")])
    RESULTS.to_csv("long.csv", index=False)
    STAYS.to_csv("stays.csv", index=False)
    study = "study long.csv --outcome AKI --outcomes stays.csv --time Collected --near Admitted"
    study += " --window 0h,24h --look-back 30D --keep last delta rate count --folds 2 --repeats 1"
    study += " --jobs 1 --quiet --imprecision 0 --save-model aki.model"
    assert main(study.split()) == 2
    assert "--outcome-time" in capsys.readouterr().err
    assert main([*study.split(), "--outcome-time", "Discharged"]) == 0
    assert "which tests doctors ordered" in (tmp_path / "long-report.html").read_text("utf-8")
    assert main(["score", "aki.model", "long.csv", "--outcomes", "stays.csv"]) == 0
    scores = pd.read_csv("long-scores.csv")
    assert scores["MRN"].tolist() == STAYS["MRN"].tolist()
    assert scores["risk"].tolist() == pytest.approx(risks)
