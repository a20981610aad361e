import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score
from tables_for_tests import mixed_table

import labimbalance as li

LOGISTIC = li.Recipe(model="logistic")


def run(table, **settings):
    settings = {"recipes": LOGISTIC, "cv": 3, "progress": False, "n_jobs": 1} | settings
    return li.run_study(table, "y", **settings)


@pytest.fixture(scope="module")
def study():
    table = mixed_table(900, 150).assign(clinic=["small"] * 12 + [None] * 88 + ["large"] * 800)
    return run(table, subgroups="clinic", exclude="clinic", equivocal="sensitivity=0.97")


def test_workload_and_net_benefit_follow_from_the_predictions(study):
    rows = study.predictions
    truth, flagged = rows["is_positive"], rows["risk"] >= 0.2
    work = study.workload(cutoffs=0.2).set_index("kind")
    assert work.loc["fixed", "missed"] == pytest.approx(1000 * (truth & ~flagged).mean())
    assert work.loc["chosen", "tests"] == pytest.approx(1000 * rows["call"].mean())
    followed_up = rows["call"] | rows["equivocal"]
    assert work.loc["equivocal", "tests"] == pytest.approx(1000 * followed_up.mean())
    curve = study.decision_curve(thresholds=0.2).iloc[0]
    found, false_alarms = (flagged & truth).mean(), (flagged & ~truth).mean()
    assert curve["net_benefit"] == pytest.approx(found - false_alarms / 4)
    assert curve["test_all"] == pytest.approx(1 / 6 - 5 / 6 / 4)
    np.testing.assert_allclose(study.confusion_matrix(), confusion_matrix(truth, rows["call"]))


def test_risk_tables_account_for_every_row(study):
    groups = study.calibration()
    assert groups["rows"].sum() == pytest.approx(900)
    assert groups["rows"] @ groups["observed"] == pytest.approx(150)
    assert groups["rows"] @ groups["risk"] == pytest.approx(study.predictions["risk"].sum())
    np.testing.assert_allclose(study.risk_distribution()[["positives", "negatives"]].sum(), 1)


def test_predictive_values_follow_bayes(study):
    figures, values = study.summary().iloc[0], study.predictive_values(0.01).iloc[0]
    odds = figures["sensitivity"] / (1 - figures["specificity"]) / 99
    assert values["ppv"] == pytest.approx(odds / (1 + odds))
    assert values["ppv_low"] < values["ppv"] < values["ppv_high"]


def test_the_intercepts_interval_allows_for_the_number_of_cases(study):
    low, high = study.summary().iloc[0][["calibration_intercept_low", "calibration_intercept_high"]]
    assert high - low > 2 * 1.96 / np.sqrt(150)


def test_repeats_are_not_more_patients():
    table = mixed_table()
    halves = [(np.arange(200), np.arange(200, 400)), (np.arange(200, 400), np.arange(200))]
    once, thrice = (run(table, cv=halves * n, calibrate=False) for n in (1, 3))
    for analysis in ("subgroups", "per_class", "confusion_matrix"):
        pd.testing.assert_frame_equal(getattr(once, analysis)(), getattr(thrice, analysis)())


def test_a_patients_rows_are_not_more_patients():
    table = mixed_table().assign(MRN=[f"P{i}" for i in range(400)])
    visits = pd.concat([table, table.assign(sodium=table["sodium"] + 1e-6)], ignore_index=True)
    once, twice = (run(t, patient_id="MRN", calibrate=False) for t in (table, visits))
    assert twice.sample_size()["available"].iloc[0] == 400
    widths = [
        s.per_class().eval("specificity_high - specificity_low").iloc[0] for s in (once, twice)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_small_groups_have_counts_but_no_figures(study):
    groups = study.subgroups().query("column == 'clinic'").set_index("group")
    assert groups["rows"].to_dict() == {"large": 800, "small": 12, "not recorded": 88}
    assert groups.loc["small", "too_few"]
    assert groups.loc["small", "auc":].isna().all()
    rows = study.predictions.query("row >= 100")
    aucs = [roc_auc_score(part["is_positive"], part["score"]) for _, part in rows.groupby("split")]
    assert groups.loc["large", "auc"] == pytest.approx(np.mean(aucs), abs=0.003)


def test_the_smallest_panel_holds_the_signal(study):
    panels = study.panel_sizes()
    assert panels.loc[1, "predictors"] == ("alt",)
    assert panels[panels["enough"]].index[0] <= 3
    assert panels["auc_lost"].iloc[-1] == 0


def test_more_imprecision_costs_more(study):
    slight, heavy = (
        study.robustness().iloc[0],
        run(mixed_table(), imprecision={"alt": 0.9}).robustness().iloc[0],
    )
    assert heavy["auc_lost"] > max(0.04, slight["auc_lost"])
    assert heavy["calls_changed"] > slight["calls_changed"] > 0


def test_what_a_study_cannot_give_is_refused_with_the_remedy(study):
    plain = run(mixed_table(), calibrate=False)
    for analysis in ("calibration", "decision_curve", "workload", "panel_sizes", "robustness"):
        with pytest.raises(li.InputError, match="calibrate=True"):
            getattr(plain, analysis)()
    with pytest.raises(li.InputError, match="ByDate"):
        study.drift()
    with pytest.raises(li.InputError, match="Did you mean 'Logistic regression'"):
        study.calibration("logistic regresion")


def test_several_classes_are_broken_down_one_by_one():
    table = mixed_table(gaps=0.05)
    table["y"] = np.where(table["y"], "liver", np.where(table["sodium"] > 142, "dry", "well"))
    study = run(table)
    rows, counts = study.predictions, table["y"].value_counts().sort_index()
    matrix = confusion_matrix(rows["truth"], rows["call"])
    np.testing.assert_allclose(study.confusion_matrix(), matrix)
    np.testing.assert_allclose(study.per_class()["sensitivity"], matrix.diagonal() / counts)
    assert study.class_counts()["rows"].tolist() == counts.tolist()
    assert study.missingness().loc["sodium", "dry_share"] == 0
    alt = study.cohort_table().set_index("column").loc["alt"]
    assert alt["liver_median"] == table.query("y == 'liver'")["alt"].median()
    for analysis in ("calibration", "workload", "predictive_values", "subgroups", "sample_size"):
        with pytest.raises(li.InputError, match="needs an outcome with two classes"):
            getattr(study, analysis)()


def test_drift_names_the_site():
    table = mixed_table(600, 120).assign(site=np.repeat(["east", "north", "west"], 200))
    table.loc[table["site"] == "north", "sodium"] += 5
    drift = run(table, cv=li.BySite("site"), calibrate=False).drift()
    assert drift["shift"].idxmax() == ("north", "sodium")
    assert drift.query("drifted").index.unique("column").tolist() == ["sodium"]


def test_the_analyser_change_in_nhanes_shows_up(real_data):
    table = pd.read_csv(real_data / "nhanes_hepatitis.csv.gz").sample(8000, random_state=0)
    table = table.drop(columns=["participant_id", "hbsag", "anti_hbc", "hcv_rna"])
    cv = li.ByDate("cycle", "2017-2018")
    study = run(table.rename(columns={"anti_hcv": "y"}), cv=cv, calibrate=False)
    drifted = study.drift().query("drifted").index.unique("column")
    assert {"chloride_mmol_L", "ldh_U_L", "bilirubin_umol_L"} <= set(drifted)
    assert "sex" not in drifted
