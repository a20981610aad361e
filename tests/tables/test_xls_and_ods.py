"""simulated_export.xls and .ods are `workbook()`, converted with `soffice --convert-to`."""

from datetime import date, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from labimbalance import InputError, read_table

each = pytest.mark.parametrize(
    "path",
    [Path(__file__).with_name(f"simulated_export.{x}") for x in ("xls", "ods")],
    ids=["xls", "ods"],
)
ROWS = [
    ["Simulated results"],
    [],
    ["MRN", "Collected", "Born", "Ward", "Creatinine", "ALT", "HCT", "Fasting", "Twice"],
    [None, None, None, None, "µmol/L", "U/L"],
    ["007", datetime(2024, 2, 1, 8, 30), date(1931, 5, 4), "Süd", 88.5, "<5", 0.41, True, "=E5*2"],
    ["010", datetime(2024, 2, 13, 23, 59), date(1980, 1, 2), None, 101, 35, 0.385, False, "=E6*2"],
    ["011", datetime(2024, 3, 2), None, "Nord", "=NA()", "QNS", 0.45, True, "=7*2"],
    ["120", datetime(2024, 3, 4, 12), date(2001, 12, 31), "Nord", 64, 1200, None, False, "=E8*2"],
]


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Nobody in this file is real."])
    sheet = book.create_sheet("Résultats")
    for row in ROWS:
        sheet.append(row)
    sheet.merge_cells("D5:D6")
    for cell in sheet["G"][4:]:
        cell.number_format = "0.0%"
    old = book.create_sheet("Old")
    for row in [["ALT", "AST"], *[[n, n + 1] for n in range(30)]]:
        old.append(row)
    old.sheet_state = "hidden"
    return book


@each
def test_cells_are_read_as_the_sheet_shows_them(path):
    table = read_table(path)
    data = table.data
    assert data.columns.tolist() == ROWS[2]
    assert data["MRN"].tolist() == ["007", "010", "011", "120"]
    for position in (1, 2):
        dates = [pd.Timestamp(row[position]) for row in ROWS[4:]]
        assert data.iloc[:, position].tolist() == dates
    assert data["Ward"].tolist() == ["Süd", "Süd", "Nord", "Nord"]
    numbers = {
        "Creatinine": [88.5, 101, np.nan, 64],
        "ALT": [5, 35, np.nan, 1200],
        "HCT": [41, 38.5, 45, np.nan],
        "Fasting": [1, 0, 1, 0],
        "Twice": [177, 202, 14, 128],
    }
    np.testing.assert_array_equal(data[[*numbers]].to_numpy(float).T, [*numbers.values()])
    assert table.as_read["Creatinine"].rule.unit == "µmol/L"


@each
def test_a_sheet_is_chosen_by_name_or_place(path):
    assert read_table(path, sheet="Old").data["AST"].tolist() == [*range(1, 31)]
    assert read_table(path, sheet=1).data.equals(read_table(path).data)
    with pytest.raises(InputError, match="Did you mean 'Résultats'"):
        read_table(path, sheet="Résultat")


@each
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_file_that_is_cut_short_is_refused(path, share, tmp_path):
    raw = path.read_bytes()
    (tmp_path / path.name).write_bytes(raw[: int(share * len(raw))])
    with pytest.raises(InputError, match="cannot be opened as a spreadsheet"):
        read_table(tmp_path / path.name)
