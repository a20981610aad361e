import numpy as np
import pandas as pd
import pytest

from labimbalance.tables import pivot_results, prepare_cohort, read_table


@pytest.mark.parametrize(
    ("name", "outcome", "positive", "shape", "rows", "cases", "left_out"),
    [
        ("nhanes_hepatitis.csv.gz", "hbsag", None, (47939, 45), 44562, 211, "participant_id"),
        ("vienna_bacteraemia.csv", "BloodCulture", None, (14691, 53), 14691, 1180, "ID"),
        ("san_raffaele_covid.xlsx", "SWAB", None, (279, 16), 274, 172, None),
        ("einstein_covid.xlsx", "SARS-Cov-2 exam result", None, (5644, 111), 603, 83, "Patient ID"),
        ("uci_hcv.csv", "Category", ["1=Hepatitis", "2=Fibrosis"], (615, 14), 615, 45, "PatientID"),
        ("soochow_ovarian.xlsx", "TYPE", 0, (349, 51), 349, 171, "SUBJECT_ID"),
        ("mammography.csv", "column_7", 1, (11183, 7), 11183, 260, None),
        ("thyroid_7200.dat", "Class", 1, (7200, 22), 7200, 166, None),
    ],
)
def test_a_raw_file_gives_a_cohort(
    public_file, name, outcome, positive, shape, rows, cases, left_out
):
    table = read_table(public_file(name))
    cohort = prepare_cohort(table, outcome, positive=positive)
    assert (table.data.shape, cohort.kept.sum(), cohort.is_positive.sum()) == (shape, rows, cases)
    assert next(iter(cohort.columns_left_out), None) == left_out
    assert not any("mix units" in caution for caution in table.cautions)


def test_clean_numbers_are_those_that_pandas_reads(public_file):
    path = public_file("vienna_bacteraemia.csv")
    expected = pd.read_csv(path).iloc[:, 1:-1]
    np.testing.assert_array_equal(read_table(path).data.iloc[:, 1:-1], expected)


def test_soochow_loses_no_result(public_file):
    table = read_table(public_file("soochow_ovarian.xlsx"))
    assert table.data[["AFP", "CA125", "CA19-9"]].count().tolist() == [324, 330, 316]
    assert (table.data.dtypes.iloc[1:] == np.float64).all()


def test_lucknow_has_two_header_rows(public_file):
    data = read_table(public_file("lucknow_blood_counts.csv")).data
    assert data.shape == (364, 12)
    assert data.loc[0, ["Age", "PLT /mm3", "HGB"]].tolist() == [28, 128.3, 9.6]


def test_mimic_near_admission_is_not_taken_for_mixed_specimens(public_file):
    events, tests, stays = (
        public_file(f"mimic4_demo/{x}.csv.gz") for x in ("labevents", "d_labitems", "admissions")
    )
    times = {"time": "charttime", "outcome_time": "dischtime", "near": "admittime"}
    table = pivot_results(
        events, tests=tests, value="valuenum", outcomes=stays, window="24h", keep="nearest", **times
    )
    assert len(table) == 275
    assert {"Vitamin B12", "hospital_expire_flag"} <= set(table.data)
    assert not {"discharge_location", "insurance", "race"} & set(table.data)


def test_mimic_as_a_long_export(public_file):
    events, stays = (
        public_file(f"mimic4_demo/{name}.csv.gz") for name in ("labevents", "admissions")
    )
    table = pivot_results(
        events,
        tests=public_file("mimic4_demo/d_labitems.csv.gz"),
        value="valuenum",
        time="charttime",
        episode="hadm_id",
        outcomes=stays,
        outcome_time="dischtime",
    )
    joined = pd.read_csv(events).merge(pd.read_csv(stays), on=["subject_id", "hadm_id"])
    creatinine = joined.query("itemid == 50912 and storetime <= dischtime")
    expected = (
        creatinine.sort_values("charttime", kind="stable").groupby("hadm_id")["valuenum"].last()
    )
    found = table.data.set_index(table.data["hadm_id"].astype(int))["Creatinine"]
    assert len(found) == 275
    assert found.dropna().to_dict() == expected.dropna().to_dict()
    cohort = prepare_cohort(table, "hospital_expire_flag", patient_id="subject_id")
    assert "Creatinine" in cohort.predictors
