import gzip
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError
from labimbalance.tables import read_table, simulate_hepatitis, write_table
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.io import limits

HEADER = "MRN,Ward,ALT,Bilirubin (µmol/L),CK,Result\n"
ROWS = (
    "007,Médecine,21.5,5,1200,Positive\n012,São João,9.25,,85,Negative\n"
    "300,ICU,130,17,40,Negative\n"
)
CLEAN = HEADER + ROWS
EXPECTED = {
    "MRN": ["007", "012", "300"],
    "Ward": ["Médecine", "São João", "ICU"],
    "ALT": [21.5, 9.25, 130],
    "Bilirubin (µmol/L)": [5, -1, 17],
    "CK": [1200, 85, 40],
    "Result": ["Positive", "Negative", "Negative"],
}
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "continental": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no final break": CLEAN.rstrip(),
    "padded": CLEAN.replace(",", " , "),
    "titles": "Pathology export\nPrinted:,2024-01-31\nSite,12\n\n" + CLEAN,
    "padded titles": "Pathology export,,,,,\n,,,,,\n" + CLEAN,
    "units": HEADER + ",,U/L,µmol/L,U/L,\n" + ROWS,
    "one unit": HEADER + ",,-,-,U/L,\n" + ROWS,
    "no units": HEADER + ",,-,-,-,\n" + ROWS,
    "ranges": HEADER + "Reference range,,5-40,<20,30-200,\n" + ROWS,
    "groups": "Patient,,Liver,,Muscle,\n" + CLEAN,
    "merged header": "MRN,Ward,Liver,,CK,Result\n,,ALT,Bilirubin (µmol/L),,\n" + ROWS,
    "descriptions": HEADER + ",,Alanine transaminase,Total bilirubin,Creatine kinase,\n" + ROWS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator ends rows": HEADER + ROWS.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("300,", HEADER + "300,"),
    "footers": CLEAN + "Total,,160.75,22,1325,\n\n(3 rows affected)\n",
    "comments": "# exported\n" + CLEAN.replace("300,", "# second batch\n300,"),
    "protected ids": CLEAN.replace("007", '"=""007"""').replace("012", "'012"),
}


def contents(table):
    return table.data.fillna({"Bilirubin (µmol/L)": -1}).to_dict("list")


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read_text, form):
    assert contents(read_text(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_excel_encodings(read_text, encoding):
    assert contents(read_text(CLEAN, saved_as=encoding)) == EXPECTED


def test_another_encoding_can_be_named(read_text):
    table = read_text("Пол,АЛТ\nмуж,5\n", saved_as="cp1251", encoding="cp1251")
    assert list(table.data) == ["Пол", "АЛТ"]


def test_format_is_told_from_content(tmp_path, read_text):
    (tmp_path / "a.xls").write_bytes(gzip.compress(CLEAN.encode()))
    read_text(CLEAN).data.to_parquet(tmp_path / "b.dat")
    assert contents(read_table(tmp_path / "a.xls")) == EXPECTED
    assert contents(read_table(tmp_path / "b.dat")) == EXPECTED


def test_dropped_rows_and_changed_cells_are_logged_by_row_of_the_file(read_text):
    table = read_text("Title\nMRN, ALT \n,U/L\nA1,<5\n\nA2,QNS\nA3,7\n")
    logged = table.log.fillna({"source_row": 0})
    assert set(zip(logged["source_row"], logged["change"], strict=True)) == {
        (1, "title row dropped"),
        (3, "unit row read"),
        (4, "censored result read as its limit"),
        (5, "empty row dropped"),
        (6, "lab comment read as missing"),
    }
    assert table.columns.loc["ALT", "unit"] == "U/L"
    assert "A2" not in table.changes.to_csv()


def test_duplicate_names_keep_both_columns(read_text):
    table = read_text("ALT,ALT,ALT (2),\n1,2,3,4\n")
    assert table.data.iloc[0].to_dict() == {"ALT": 1, "ALT (3)": 2, "ALT (2)": 3, "column_4": 4}


def test_a_file_without_a_header_loses_no_row(read_text):
    table = read_text("1.5,2,'a'\n2.5,3,'a'\n3.5,4,'b'\n")
    assert table.data["column_1"].tolist() == [1.5, 2.5, 3.5]
    assert list(read_text("50912,50971\n1,2\n", header=1).data) == ["50912", "50971"]
    assert list(read_text("id,50912,50971\nA1,1,2\nA2,3,4\n").data) == ["id", "50912", "50971"]


def test_a_first_row_with_words_for_results_is_still_a_patient(read_text):
    table = read_text("MRN,ALT,AST\nA1,abc,def\nA2,3,4\nA3,4,5\n")
    assert table.data["MRN"].tolist() == ["A1", "A2", "A3"]


def test_a_quoted_comment_may_hold_separators_and_line_breaks(read_text):
    assert read_text('MRN,Comment,ALT\n1,"a, b,\nc, d",5\n2,x,6\n').data["ALT"].tolist() == [5, 6]


def test_a_column_of_units_goes_with_its_analyte(read_text):
    table = read_text("Crea,Unit,Hb,Unit\n88,umol/L,14,g/dL\n2,mg/dL,13,g/dL\n70,umol/L,,\n")
    assert table.data["Crea"].tolist() == [88, 176.8, 70]
    assert table.columns["unit"].to_dict() == {"Crea": "umol/L", "Hb": "g/dL"}


def test_rows_may_stop_at_their_last_value(read_text):
    table = read_text("A,B,C\n" + "1,2\n" * 150 + "3,4,5\n" + "6\n" * 2)
    assert table.data.count().tolist() == [153, 151, 1]
    assert table.data.loc[150].tolist() == [3, 4, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("9.25", "9,25"), "Row 3 .* 7 cells"),
        (CLEAN.replace("ICU", '"ICU') + ROWS, "quotation mark"),
        (CLEAN.replace("Méd", '"Méd').replace("ICU", 'ICU"'), "Row 2 .* quotation mark"),
        (CLEAN.replace("Positive", '"Positive'), "quotation mark"),
        ("A,B,C\n1,2,\n3,4,5\n6,7\n", "Row 4 .* 2 cells"),
        ("ALT\n1,5\n2,5\n3,5\n", "separator="),
        ("id,ALT\n1,5\n2,6\n\nid,AST,GGT\n1,3,4\n", "one table in each"),
        ("MRN,ALT,AST\n1,5,6\n2,7,8\nMRN,AST,ALT\n3,9,1\n", "Row 4 .* another order"),
        (HEADER, "no rows of data"),
        ("\n \n", "empty"),
        ("<html><table></table></html>", "HTML"),
        ("PK\x03\x04 broken", "cannot be opened"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_a_mistyped_path_gets_a_suggestion(tmp_path):
    (tmp_path / "export.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match=r"Did you mean 'export\.csv'"):
        read_table(tmp_path / "exprot.csv")


def test_limits(tmp_path, read_text, monkeypatch):
    with pytest.raises(InputError, match="limit is 5,000"):
        read_text("a," * 6000 + "\n" + "1," * 6000)
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["ZZ1000000"] = 1
    workbook.save(tmp_path / "stray.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "stray.xlsx")
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"1,2\n" * 1000))
    with pytest.raises(InputError, match="once unpacked"):
        read_table(tmp_path / "big.gz")


def test_the_data_sheet_is_found_and_its_errors_logged(tmp_path):
    rows = [["Export"], [], ["MRN", "ALT"], [123, 1.234], ["007", "#DIV/0!"], [9, "2,5"]]
    notes = [["Read me"], ["Column", "Meaning"], ["ALT", "An enzyme"], ["MRN", "The patient"]]
    table = read_table(save_workbook(tmp_path / "a.xlsx", Notes=notes, Data=rows))
    assert table.data.fillna(-1).to_dict("list") == {
        "MRN": ["123", "007", "9"],
        "ALT": [1.234, -1, 2.5],
    }
    assert table.log.query("original == '#DIV/0!'")["source_row"].item() == 5


def test_rival_sheets_are_not_guessed_between(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", North=[["ALT"], [1], [2]], South=[["ALT"], [3], [4]])
    with pytest.raises(InputError, match="sheet="):
        read_table(path)
    assert read_table(path, sheet="south").data["ALT"].tolist() == [3, 4]


def test_a_dataframe_keeps_its_index_and_is_not_changed():
    frame = pd.DataFrame({" ALT ": ["<5", None, "7"], "AST": [1.0, None, 3]}, index=list("abc"))
    before = frame.copy()
    table = read_table(frame)
    table.data.iloc[0, 1] = 99
    pd.testing.assert_frame_equal(frame, before)
    frame.iloc[2, 1] = -1
    assert table.data.to_dict("index") == {"a": {"ALT": 5, "AST": 99}, "c": {"ALT": 7, "AST": 3}}
    assert len(read_table(frame, keep_empty_rows=True)) == 3


@pytest.mark.parametrize("form", ["padded titles", "units"])
def test_a_dataframe_with_its_header_in_its_rows(tmp_path, form):
    (tmp_path / "a.csv").write_text(FORMS[form], encoding="utf-8")
    assert contents(read_table(pd.read_csv(tmp_path / "a.csv", dtype=str))) == EXPECTED


def test_a_table_can_be_read_again_with_other_options(read_text):
    table = read_text("MRN,ALT\nA1,<4\nA2,7\n")
    assert read_table(table) is table
    assert read_table(table, censored="half").data["ALT"].tolist() == [2, 7]
    assert table.data["ALT"].tolist() == [4, 7]


def test_the_notebook_view_escapes_text():
    page = read_table(pd.DataFrame({"<b>x": ["<script>", "b"]}))._repr_html_()
    assert "<script>" not in page
    assert "&lt;b&gt;x" in page


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 1000),
    marks=st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("|", ".")]),
    gap=st.sampled_from(["", "NA", "?"]),
)
def test_a_saved_table_reads_back(tmp_path_factory, seed, marks, gap):
    frame = simulate_hepatitis(25, 5, missing=0.2, random_state=seed)
    path = tmp_path_factory.mktemp("saved") / "a.csv"
    frame.to_csv(path, index=False, sep=marks[0], decimal=marks[1], na_rep=gap)
    pd.testing.assert_frame_equal(read_table(path).data, read_table(frame).data)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_written_text_stays_text(tmp_path, suffix):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "+it's"]
    frame = pd.DataFrame(
        {"MRN": ["007", "1", "2", "3"], "=Note": notes, "BE": [-1.5, 2, np.nan, 0]}
    )
    path = write_table(frame, tmp_path / f"out{suffix}")
    if suffix == ".xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["B"]} == {"s"}
    else:
        saved = pd.read_csv(path, sep="," if suffix == ".csv" else "\t")
        assert saved["'=Note"].tolist() == [f"'{note}" for note in notes]
    pd.testing.assert_frame_equal(read_table(path).data, frame.astype({"MRN": TEXT, "=Note": TEXT}))


def test_a_stray_cell_is_refused_in_a_workbook_that_does_not_state_its_size(tmp_path):
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in range(20_000):
        sheet.append([row] if row else [*[None] * 4000, "stray"])
    workbook.save(tmp_path / "stray.xlsx")
    with pytest.raises(InputError, match="20,000 rows of 4,001 columns"):
        read_table(tmp_path / "stray.xlsx")


@given(
    st.lists(st.sampled_from(["", "NA", "nan", "NULL", "2.25", "17", "0.5e-3"]), max_size=12),
    st.booleans(),
)
def test_plain_decimals_with_written_gaps_are_read_and_logged_as_any_cells_are(
    tmp_path_factory, cells, gaps_come_late
):
    cells = ["1.5"] * (250 if gaps_come_late else 3) + cells
    path = tmp_path_factory.mktemp("gaps") / "export.csv"
    path.write_text("ALT,Urea\n" + "".join(f"{cell},{cell}\n" for cell in cells))
    quick = read_table(path)
    with mock.patch.object(Decimals, "from_text", return_value=None):
        general = read_table(path)
    pd.testing.assert_frame_equal(quick.data, general.data)
    pd.testing.assert_frame_equal(quick.log, general.log)
