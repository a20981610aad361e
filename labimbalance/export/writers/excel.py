"""A calculator, with live formulas: for one patient, for a batch, and for the verification."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from labimbalance.errors import InputError
from labimbalance.export.cases import TOLERANCE
from labimbalance.export.description import Description
from labimbalance.export.description.expressions import Expr, Step
from labimbalance.export.description.inputs import GRADE_MARKS, NO_RESULT, SPACES, UNKNOWN, Input
from labimbalance.export.description.tables import Curve
from labimbalance.export.writers.notation import Export, Notation, expected, pairs
from labimbalance.pipeline.completeness import INCOMPLETE

_FORMS = {
    "==": "{} = {}", "!=": "{} <> {}", "and": "AND({}, {})", "or": "OR({}, {})", "ln": "LN({})",
    "exp": "EXP({})", "sqrt": "SQRT({})", "abs": "ABS({})", "floor": "INT({})",
    "power": "POWER({}, {})", "min": "MIN({}, {})", "max": "MAX({}, {})",
    "clip": "MIN(MAX({}, {}), {})", "gap": '""', "missing": '{} = ""', "present": "ISNUMBER({})",
    "fill": "IF(ISNUMBER({0}), {0}, {1})", "expit": "1 / (1 + EXP(MIN(-{}, 100)))",
    "round": "ROUND({}, 12)",
}  # fmt: skip
_LONGEST_FORMULA, _DEEPEST, _MOST_COLUMNS = 8192, 64, 16_384
_BATCH_ROWS = 20
_font = partial(Font, name="Calibri", size=11)
_BOLD, _TO_FILL_IN = _font(bold=True), PatternFill("solid", fgColor="FFF6E0")
_BOX = Border(*[Side("thin", "D7DCE2")] * 4)


class _Formula(str):
    """Any other text is written as text, even if it starts with =."""


def _put(sheet: Any, row: int, values: Sequence[Any], column: int = 1, **style: Any) -> None:
    for place, value in enumerate(values, column):
        cell = sheet.cell(row, place)
        if isinstance(value, _Formula):
            cell.value = f"={value}"
        elif isinstance(value, str):
            cell.value, cell.data_type = ILLEGAL_CHARACTERS_RE.sub(" ", value), "s"
        else:
            cell.value = value
        for name, setting in style.items():
            setattr(cell, name, setting)


def _too_large(what: str) -> InputError:
    return InputError(f"{what} is too large for Excel.", "Export to .sql or .R instead.")


class _Tables:
    """A sheet of lists, so that no label is ever part of a formula."""

    def __init__(self, sheet: Any) -> None:
        self.sheet = sheet
        self._ranges: dict[tuple[Any, ...], str] = {}

    def range_of(self, heading: str, values: Sequence[Any]) -> str:
        if (key := (heading, *values)) not in self._ranges:
            column = len(self._ranges) + 1
            for row, value in enumerate(key, 1):
                _put(self.sheet, row, [value], column, font=_font(bold=row == 1))
            letter = get_column_letter(column)
            self.sheet.column_dimensions[letter].width = 18
            self._ranges[key] = f"Tables!${letter}$2:${letter}${len(key)}"
        return self._ranges[key]


class _Excel(Notation):
    """The formulas for one patient, given the address of each input and step."""

    def __init__(self, tables: _Tables, address: Callable[[Input | Step], str]) -> None:
        self.tables, self.address = tables, address
        super().__init__(address, _FORMS)

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def write_cell(self, column: Input) -> str:
        return self.forms["fill"].format(self.address(column), '""')

    def write_unreadable(self, column: Input, _: str) -> str:
        return 'IF(AND(ISTEXT({0}), TRIM({0}) <> ""), 1, 0)'.format(self.address(column))

    def write_none_of(self, _: None, x: str, *codes: str) -> str:
        return f"AND({', '.join(f'{x} <> {code}' for code in codes)})"

    def write_label(self, column: Input) -> str:
        keys = self.tables.range_of(f"{column.name}: label", [*column.labels])
        meanings = self.tables.range_of(f"{column.name}: meaning", [*column.labels.values()])
        key = self.address(column)
        for space in SPACES:
            old = f"CHAR({ord(space)})" if space < " " else f'"{space}"'
            key = f'SUBSTITUTE({key}, {old}, " ")'
        key = f"LOWER(TRIM({key}))"  # TRIM also closes up runs of spaces.
        marks, unlisted = ",".join(f'"{mark}"' for mark in GRADE_MARKS), str(NO_RESULT)
        if column.is_graded:
            has_mark = f"SUMPRODUCT(--ISNUMBER(FIND({{{marks}}}, {key})))"
            unlisted = f"IF({has_mark}, {UNKNOWN}, {NO_RESULT})"
        matches = f"SUMPRODUCT(--EXACT({keys}, {key})"  # MATCH would take * for a wildcard.
        return f"IF({matches}), {matches}, {meanings}), {unlisted})"

    def write_when(self, _: None, *parts: str) -> str:
        branches = "".join(f"IF({test}, {value}, " for test, value in pairs(parts))
        return branches + parts[-1] + ")" * (len(parts) // 2)

    def write_curve(self, curve: Curve, x: str) -> str:
        lists = zip(("Knot", "Height", "Slope"), (*curve, curve.slopes), strict=True)
        knots, heights, slopes = (self.tables.range_of(name, y.tolist()) for name, y in lists)
        x = f"MAX({x}, MIN({knots}))"
        low, height, slope = (f"LOOKUP({x}, {knots}, {each})" for each in (knots, heights, slopes))
        return f"({height} + ({x} - {low}) * {slope})"

    def working(self, step: Step) -> _Formula:
        formula, depth = self(step.args[0]), 0
        for letter in formula:
            if (depth := depth + (letter == "(") - (letter == ")")) > _DEEPEST:
                break
        if depth or len(formula) >= _LONGEST_FORMULA:
            raise _too_large(f"The formula for {step.label!r}")
        return _Formula(formula)

    def answers(self, described: Description) -> list[_Formula]:
        """The risk, the call and a note."""
        limits, labels = zip(*reversed(described.calls), strict=True)
        lists = self.tables.range_of("Risk from", limits), self.tables.range_of("Call", labels)
        risk, unread = self(described.risk), self(described.unread)
        incomplete = f"{self(described.incomplete)} = 1"
        by_risk = f"LOOKUP({risk}, {lists[0]}, {lists[1]})"
        call = f'IF({risk} = "", "", IF({incomplete}, "{INCOMPLETE}", {by_risk}))'
        why = (
            f'IF({unread} > 0, "Not scored: a cell cannot be read", "Not scored: too few results")'
        )
        names = self.tables.range_of("Test to add", [x.name for x in described.needed] or [""])
        lacking = " & ".join(
            f'IF({self(x.value)} = "", ", " & INDEX({names}, {number}), "")'
            for number, x in enumerate(described.needed, 1)
        )
        add = f'"Add " & MID({lacking}, 3, {_LONGEST_FORMULA})'
        if not lacking or len(add) > _LONGEST_FORMULA - 500:  # The rest must fit too.
            add = '"Add the missing results"'
        note = f'IF({risk} = "", {why}, IF({incomplete}, {add}, ""))'
        return [_Formula(x) for x in (risk, call, note)]


def _calculator(book: Workbook, export: Export, tables: _Tables) -> None:
    sheet, working, described = book["Calculator"], book["Working"], export.described
    _put(sheet, 1, [export.title], font=_font(bold=True, size=15))
    top = 3 + len(export.cautions)
    for row, caution in enumerate(export.cautions, 2):
        _put(sheet, row, [caution], font=_font(bold=True, color="A3261A"))
    first = top + 5
    places: dict[Input | Expr, str] = {
        each: f"Calculator!$B${row}" for row, each in enumerate(described.inputs, first)
    }
    places |= {step: f"Working!$B${row}" for row, step in enumerate(described.steps, 2)}
    excel = _Excel(tables, places.__getitem__)
    left = Alignment(horizontal="left")
    answers = zip(("Risk", "Call", "Note"), excel.answers(described), strict=True)
    for row, pair in enumerate(answers, top):
        _put(sheet, row, pair, font=_BOLD, alignment=left, number_format="0.00%")
    _put(sheet, first - 1, ["Column", "Result", "Leave a missing result empty"], font=_BOLD)
    for row, column in enumerate(described.inputs, first):
        _put(sheet, row, [column.name, None, expected(column)])
        _put(sheet, row, [None], 2, **_entry_style(column), alignment=left)
        if column.rule.levels:
            levels = tables.range_of(column.name, column.rule.levels)
            sheet.add_data_validation(DataValidation("list", levels, sqref=f"B{row}"))
    for row, fact in enumerate(export.facts.items(), first + len(described.inputs) + 1):
        _put(sheet, row, fact, font=_font(color="56616E"))
    _put(working, 1, ["Step", "Value"], font=_BOLD)
    for row, step in enumerate(described.steps, 2):
        _put(working, row, [step.label, excel.working(step)])
    for letter, width in zip("ABC", (30, 18, 45), strict=True):
        sheet.column_dimensions[letter].width = working.column_dimensions[letter].width = width
    sheet.sheet_view.showGridLines = False
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0


def _entry_style(column: Input) -> dict[str, Any]:
    # Excel would take 1:80 for a time, and ++ for a formula.
    return {
        "fill": _TO_FILL_IN,
        "border": _BOX,
        "number_format": "@" if column.rule.levels else "General",
    }


def _rows(sheet: Any, described: Description, tables: _Tables, lead: list[str], n: int) -> None:
    """A patient in each row from the third: these `lead` columns, answers, inputs and working."""
    parts: list[Input | Step] = [*described.inputs, *described.steps]
    first = len(lead) + 4
    if first + len(parts) > _MOST_COLUMNS:
        raise _too_large("This model's working")
    letters = {part: get_column_letter(place) for place, part in enumerate(parts, first)}
    # One row's formulas serve for all, with each row's number in place of the @.
    excel = _Excel(tables, lambda part: f"{letters[part]}@")
    formulas = [*excel.answers(described), *map(excel.working, described.steps)]
    names = [*(x.name for x in described.inputs), *(step.label for step in described.steps)]
    wrapped = Alignment(wrap_text=True, vertical="bottom")
    _put(sheet, 2, [*lead, "Risk", "Call", "Note", *names], font=_BOLD, alignment=wrapped)
    _put(sheet, 1, [column.unit for column in described.inputs], first)
    for row in range(3, 3 + n):
        own = [_Formula(formula.replace("@", str(row))) for formula in formulas]
        _put(sheet, row, own[:3], len(lead) + 1)
        _put(sheet, row, own[3:], first + len(described.inputs))
        for place, column in enumerate(described.inputs, first):
            _put(sheet, row, [None], place, **_entry_style(column))
    for place in range(1, first + len(parts)):
        sheet.column_dimensions[get_column_letter(place)].width = (
            28 if place in (1, first - 1) else 13
        )
    sheet.freeze_panes = "B3"


def _verification(sheet: Any, export: Export, tables: _Tables) -> None:
    lead, n = ["Invented case", "Passed", "Expected risk", "Expected call"], len(export.cases)
    _rows(sheet, export.described, tables, lead, n)
    for row, case in enumerate(export.cases, 3):
        close = f"AND(ABS(E{row} - C{row}) <= {TOLERANCE:f}, EXACT(F{row}, D{row}))"
        passed = f'IF(COUNT(C{row}, E{row}) = 2, {close}, AND(C{row} = "", E{row} = ""))'
        _put(sheet, row, [case.purpose, _Formula(passed), case.risk, case.call])
        _put(sheet, row, case.cells, len(lead) + 4)
    verdict = f'COUNTIF(B3:B{n + 2}, TRUE) & " of {n} cases passed"'
    _put(sheet, 1, [_Formula(verdict)], font=_BOLD)


def write_excel(export: Export) -> bytes:
    book = Workbook()
    book.active.title = "Calculator"
    for name in ("Batch", "Verification", "Working", "Tables"):
        book.create_sheet(name)
    tables = _Tables(book["Tables"])
    _calculator(book, export, tables)
    _rows(book["Batch"], export.described, tables, ["Your reference"], _BATCH_ROWS)
    _put(book["Batch"], 1, ["Copy a row down for more"])
    _verification(book["Verification"], export, tables)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
