import numpy as np
import pandas as pd
import pytest

from labimbalance.errors import InputError
from labimbalance.tables import (
    draft_schema,
    load_schema,
    prepare_cohort,
    read_table,
    schema_names,
    simulate_hepatitis,
)

ROUTINE = load_schema("routine")


def read(columns, schema="routine"):
    return read_table(pd.DataFrame(columns), schema=schema)


def test_panels_agree_on_the_analytes_that_they_share():
    assert schema_names() == ["blood_count", "covid", "hepatitis", "inflammation", "liver", "renal"]
    for name in schema_names():
        assert all(field in ROUTINE.fields for field in load_schema(name).fields)


def test_loinc_codes_are_distinct_and_have_the_right_check_digit():
    assert len({field.loinc for field in ROUTINE.fields}) == len(ROUTINE.fields)
    for field in ROUTINE.fields:
        digits = [int(digit) for digit in reversed(field.loinc.replace("-", ""))]
        total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        assert total % 10 == 0, field.name


def test_each_alias_with_its_unit_names_one_analyte():
    for field in ROUTINE.fields:
        for alias in (field.name, *field.aliases):
            assert ROUTINE.match(alias, field.unit) == [field], alias


@pytest.mark.parametrize(
    ("name", "grams_per_mole"),
    [
        ("bilirubin", 584.66), ("creatinine", 113.12), ("urea", 60.06), ("BUN", 2 * 14.007),
        ("urate", 168.11), ("calcium", 40.078), ("phosphate", 30.974), ("magnesium", 24.305),
        ("glucose", 180.16),
    ],
)  # fmt: skip
def test_factors_follow_from_molar_masses(name, grams_per_mole):
    (field,) = ROUTINE.match(name)
    per_mole = {"mmol/L": 1e3, "umol/L": 1e6}[field.unit]
    assert field.factor("mg/dL") == pytest.approx(0.01 / grams_per_mole * per_mole, rel=5e-4)


@pytest.mark.parametrize(
    ("name", "analytes"),
    [
        ("SGPT", ["alt"]),
        ("alt_U_L", ["alt"]),
        ("Alanine Aminotransferase (ALT)", ["alt"]),
        ("Serum creatinine, mg/dL", ["creatinine"]),
        ("LYM%", ["lymphocyte_percent"]),
        ("Lymphocytes (x10⁹/L)", ["lymphocyte_count"]),
        ("Lymphocytes", ["lymphocyte_count", "lymphocyte_percent"]),
        ("Glucose (urine)", []),
        ("PCT", []),
    ],
)
def test_names_are_matched(name, analytes):
    assert [field.name for field in ROUTINE.match(name)] == analytes


def test_only_stated_units_are_converted():
    columns = {"Creat (mg/dL)": [1.0, 2], "Bili": [0.5, 1], "Hb": ["14 g/dL", "9.5 g/dL"]}
    table = read(columns)
    expected = {"Creat (umol/L)": [88.4, 176.8], "Bili": [0.5, 1], "Hb": [140, 95]}
    assert table.data.to_dict("list") == expected
    assert table.columns.loc["Creat (umol/L)", "loinc"] == "14682-9"
    assert read_table(table, schema="routine").data.to_dict("list") == expected
    assert read(columns, None).data["Creat (mg/dL)"].tolist() == [1, 2]


def test_a_converted_outcome_keeps_its_censoring():
    table = read({"CRP (mg/dL)": ["<2", "0.3", "1.1", "<0.5"], "ALT": [1, 2, 3, 4]})
    cohort = prepare_cohort(table, "CRP (mg/L)", positive=">=11")
    assert cohort.is_positive.tolist() == [False, True, False]


def test_abnormal_is_data_and_impossible_is_missing():
    table = read({"Na (mmol/L)": [140, 108, 185, 1400], "ALT": [20, 9000, -5, 30]})
    np.testing.assert_array_equal(table.data.T, [[140, 108, 185, np.nan], [20, 9000, np.nan, 30]])
    assert table.log["original"].tolist() == ["1400", "-5"]


def test_z_scores_survive_a_schema():
    scores = np.random.default_rng(0).normal(size=50)
    table = read({"CRP mg/dL": scores})
    assert table.data["CRP mg/dL"].tolist() == list(scores)
    assert "standardised" in table.cautions[0]


def test_a_laboratorys_own_schema():
    fields = [
        {"name": "Zinc", "type": "number", "lab:aliases": ["Zn"], "lab:unit": "umol/L",
         "lab:conversions": {"ug/dL": 0.153}, "constraints": {"maximum": 100}},
        {"name": "Stage", "type": "integer", "categories": [3, 2, 1], "categoriesOrdered": True},
        {"name": "Drawn", "type": "date", "format": "%d/%m/%Y"},
        {"name": "Batch", "type": "string"},
    ]  # fmt: skip
    columns = {
        "Zn (ug/dL)": [100, 77],
        "Stage": [1, 3],
        "Drawn": ["01/02/2024"] * 2,
        "Batch": [1, 2],
    }
    data = read(columns, {"fields": fields, "missingValues": ["", "77"]}).data
    np.testing.assert_array_equal(data["Zn (umol/L)"], [15.3, np.nan])
    assert data["Stage"].min() == "3"
    assert data["Drawn"][0].month == 2
    assert data["Batch"].tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("livre", "Did you mean 'liver'"),
        ("renal", "No column matches"),
        ({"fields": []}, "fields"),
        ({"fields": [{"name": "ALT", "lab:units": "U/L"}]}, "Did you mean 'lab:unit'"),
        ({"fields": [{"name": "ALT", "lab:aliases": "SGPT"}]}, "should be a list"),
        ({"fields": [{"name": "ALT", "lab:conversions": {"g/L": 2}}]}, "lab:unit"),
    ],
)
def test_a_faulty_schema_is_explained(schema, message):
    with pytest.raises(InputError, match=message):
        read({"ALT": [1, 2]}, schema)


def test_a_draft_fits_its_table_and_holds_no_identifiers(tmp_path):
    frame = simulate_hepatitis(40, 10).rename(columns={"Glucose (mmol/L)": "Glucose (mg/dL)"})
    path = draft_schema(frame).save(tmp_path / "lab.json")
    assert "SIM" not in path.read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(read_table(frame, schema=path).data, read_table(frame).data)
    other = read({"GLU (mmol/L)": [5.551]}, path).data
    assert other["GLU (mg/dL)"].item() == pytest.approx(100, rel=1e-5)
