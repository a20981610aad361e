"""A model reads its own training file exactly as its study did."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labimbalance as li
from labimbalance.scoring import NewTable
from labimbalance.scoring._rows import RowReader

N_ROWS = 60

# Each column's usual cells, and the slips that may be among them.
COLUMNS = {
    "ALT (U/L)": (
        ["12", "45 H", "<8", "1,200.0", "33.5", "19", ">2000"],
        ["QNS", "45 U/L", "2,500"],
    ),
    "Creatinine (mg/dL)": (["0.8", "1.1", "88 umol/L", "2.4", "<0.3"], ["-999", "4000", "3 g"]),
    "Creatinine (umol/L)": (["60", "75", "1.2 mg/dL", "140"], ["-99", "99999", "1,050"]),
    "Glucose": (["4,5 mmol/L", "5,9 mmol/L", "99 mg/dL", "12 mmol/L"], ["see lab", "-"]),
    "Bilirubin": (["7,5", "12", "41,25", "<3", "Not detected"], ["1.234", "8888", "3.5"]),
    "SG": (["1,005", "1,010", "1,015", "1,02"], ["1.020", ""]),
    "Ferritin": (["1.234", "250.5", "12.25", "88", "NA"], ["1.5e3", "-9999"]),
    "Marker": (["<5", ">100"], ["", "pending"]),
    "Smoker": (["0", "1"], ["yes", "-", "none", "1.0", "-99"]),
    "Fasting": (["TRUE", "false", "True"], ["?", "1"]),
    "Parity": (["1", "2"], ["+", "9"]),
    "Protein": (["neg", "trace", "+", "2+", "++", "nil"], ["pos", "turbid", "-"]),
    "ANA": (["Negative", "1:80", "1/160", "<1:40", "≥1:640"], ["1:160 speckled", "320"]),
    "Dipstick": (["neg", "trace", "30", "100", ">300"], ["not done"]),
    "Flu": (["Positive", "neg", "Negative", "POS"], ["-", "Jo Bloggs", "Reactive"]),
    "Sex": (["M", "f", "Male ", "Female"], ["U", "unknown"]),
}
READINGS = [
    {},
    {"censored": "half"},
    {"censored": "sqrt2", "schema": "routine"},
    {"missing": [8888, "see lab", "U", 9]},
    {"decimal": ","},
    {"schema": "renal", "missing": [-99]},
]


@st.composite
def messy_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    names = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=3, max_size=8, unique=True))
    table = {"Age": rng.integers(20, 90, N_ROWS), "Urea": rng.lognormal(1.6, 0.3, N_ROWS).round(1)}
    for name in names:
        usual, slips = COLUMNS[name]
        table[name] = rng.choice(np.array(usual, object), N_ROWS)
        for slip in draw(st.lists(st.sampled_from(slips), max_size=2)):
            table[name][rng.integers(N_ROWS)] = slip
    table["y"] = rng.choice(["Positive", "Negative", "Pending"], N_ROWS, p=[0.4, 0.5, 0.1])
    table = pd.DataFrame(table).astype(object)
    table.iloc[draw(st.lists(st.integers(0, N_ROWS - 1), max_size=2))] = None
    return table


def save(table, style, folder):
    if style == "frame":
        return table.infer_objects()
    if style == "xlsx":
        (folder / "export.xlsx").unlink(missing_ok=True)
        return li.write_table(table, folder / "export.xlsx")
    text = table.to_csv(index=False, sep=";" if style == "semicolons" else ",", lineterminator="\n")
    (folder / "export.csv").write_text("Export\n\n" * (style == "titled") + text, encoding="utf-8")
    return folder / "export.csv"


def assert_read_alike(source, table, cohort):
    reader = RowReader(cohort.rules, cohort.predictors.columns)
    new = NewTable.open(source, cohort.rules, {})
    rows = np.isin(new.raw.origin.numbers, table.origin.numbers[cohort.kept])
    scored = reader.as_predictors(reader.read(new).values[rows], fill=False)
    pd.testing.assert_frame_equal(
        scored, cohort.predictors.reset_index(drop=True), check_exact=True
    )


@settings(max_examples=150)
@given(
    messy_tables(),
    st.sampled_from(["frame", "commas", "semicolons", "titled", "xlsx"]),
    st.sampled_from(READINGS),
)
def test_scoring_the_training_file_gives_the_predictors(tmp_path_factory, rows, style, reading):
    source = save(rows, style, tmp_path_factory.getbasetemp())
    table = li.read_table(source, warn=False, **reading)
    cohort = li.tables.prepare_cohort(table, "y", exclude=list(table.problems))
    for each in (source, table):
        assert_read_alike(each, table, cohort)


@pytest.mark.parametrize("schema", [None, "routine"])
@pytest.mark.parametrize(
    ("file", "outcome"),
    [
        ("vienna_bacteraemia.csv", "BloodCulture"),
        ("einstein_covid.xlsx", "SARS-Cov-2 exam result"),
        ("san_raffaele_covid.xlsx", "SWAB"),
        ("soochow_ovarian.xlsx", "TYPE"),
        ("uci_hcv.csv", "Category"),
    ],
)
def test_so_does_scoring_a_public_file(real_data, file, outcome, schema):
    table = li.read_table(real_data / file, schema=schema, warn=False)
    assert_read_alike(real_data / file, table, li.tables.prepare_cohort(table, outcome))


@pytest.mark.parametrize("reading", [{}, {"missing": [7.5]}])
def test_floats_are_read_alike_in_a_block_and_under_other_headings(reading):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(0, 1.5, (200, 3)).round(3), columns=["a", "b", "c"])
    table.insert(1, "ward", rng.choice(["ED", "GP"], 200))
    table["y"] = rng.random(200) < 0.3
    rules = li.tables.prepare_cohort(li.read_table(table, warn=False, **reading), "y").rules
    reader = RowReader(rules, ["a", "ward", "b", "c"])

    def read(rows):
        return reader.read(NewTable.open(rows, rules, {}), check_units=False).values

    table.loc[:2, "b"] = -999, 7.5, np.nan
    assert np.isnan(read(table)[:3, 2]).tolist() == [True, bool(reading), True]
    np.testing.assert_array_equal(read(table), read(table.rename(columns=str.upper)))
    assert read(table[:1].assign(a=100 / 1440))[0, 0] == 100 / 1440  # Not a titre of 1:40.
