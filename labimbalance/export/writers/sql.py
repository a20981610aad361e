"""One SELECT, and a second that checks it on the verification cases."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from labimbalance.errors import InputError, arg
from labimbalance.export.cases import TOLERANCE
from labimbalance.export.description import Description
from labimbalance.export.description.expressions import GAP, Step, needs, parts_of
from labimbalance.export.description.inputs import GRADE_MARKS, NO_RESULT, SPACES, UNKNOWN, Input
from labimbalance.export.description.tables import Curve
from labimbalance.export.writers.notation import Export, Notation, identifiers, pairs
from labimbalance.pipeline.completeness import INCOMPLETE

DialectName = Literal["sqlite", "postgresql", "sqlserver", "oracle"]


class Dialect(NamedTuple):
    title: str
    number: str
    text: str
    has_any: str  # Whether a text has any of some characters.
    is_name: Callable[[str], bool]
    names: str  # In words.
    #: A stage of working. It must not be merged into those that use it: each use would get its own
    #: copy, and the query would multiply in size at every stage.
    stage: str
    #: How stages that each pass on all earlier columns give a row of the table its `answers`.
    chain: str = ""
    answers: tuple[str, ...] = ()  # Its risk, and whether it is Incomplete.
    most_columns: float = math.inf


DIALECTS = {
    "sqlite": Dialect(
        "SQLite 3.38",
        "REAL",
        "TEXT",
        "{} GLOB '*[{}]*'",
        lambda name: True,
        "",
        "{name} AS (SELECT{earlier}\n{columns}{source} LIMIT -1 OFFSET 0)",
        # A table function is its only lateral join.
        ", json_each(json_array(json(({working}\nSELECT json_array({last}) {source})))) scored",
        ("json_extract(scored.value, '$[0]')", "json_extract(scored.value, '$[1]')"),
        2000,
    ),
    "postgresql": Dialect(
        "PostgreSQL 12",
        "DOUBLE PRECISION",
        "TEXT",
        "{} ~ '[{}]'",
        lambda name: len(name.encode()) <= 63,
        "of up to 63 bytes",
        "{name} AS (SELECT{earlier}\n{columns}{source} OFFSET 0)",
        " CROSS JOIN LATERAL ({working}\nSELECT {last} {source}) scored (risk, incomplete)",
        ("scored.risk", "scored.incomplete"),
        1664,
    ),
    "sqlserver": Dialect(
        "SQL Server 2017",
        "FLOAT",
        "NVARCHAR(4000)",
        "{} LIKE '%[{}]%'",
        lambda name: len(name.encode("utf-16-le")) <= 256,
        "of up to 128 characters",
        "CROSS APPLY (SELECT TOP (1)\n{columns}\n  ) {name}",
    ),
    "oracle": Dialect(
        "Oracle 12.2",
        "BINARY_DOUBLE",
        "VARCHAR2(4000)",
        "REGEXP_LIKE({}, '[{}]')",
        lambda name: len(name.encode()) <= 128 and '"' not in name,
        "of up to 128 bytes, with no double quote",
        "CROSS APPLY (SELECT /*+ NO_MERGE */\n{columns}\n  FROM dual) {name}",
    ),
}
_FORMS = {
    "==": "{} = {}", "!=": "{} <> {}", "and": "{} AND {}", "or": "{} OR {}",
    "ln": "LN({})", "exp": "EXP({})", "sqrt": "SQRT({})", "abs": "ABS({})", "floor": "FLOOR({})",
    "power": "POWER({}, {})", "fill": "COALESCE({}, {})", "gap": "NULL",
    "round": "FLOOR(({}) * 1e12 + 0.5) / 1e12",
    "missing": "{} IS NULL", "present": "{} IS NOT NULL",
    # Some engines stop at an exp that overflows or underflows.
    "expit": "CASE WHEN {0} > 100 THEN 1 WHEN {0} < -100 THEN 0 ELSE 1 / (1 + EXP(-{0})) END",
    # Not every engine has LEAST and GREATEST.
    "min": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
    "max": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
    "clip": "CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END",
}  # fmt: skip
_BRANCHES = 8  # SQL Server nests CASE only ten deep.
_LARGEST_EXPRESSION = 65_535  # In SQL Server and Oracle.
_WIDEST_STAGE = 900  # Oracle allows 1,000 columns.
_ADDED = ("risk", "call", "case_number", "purpose", "expected_risk", "expected_call")


class _Sql(Notation):
    def __init__(self, described: Description, dialect: str) -> None:
        self.described, self.engine, self.dialect = described, dialect, DIALECTS[dialect]
        self.names = identifiers(described.steps)
        super().__init__(
            self.names.__getitem__, _FORMS | {"ln": "LOG({})"} if dialect == "sqlserver" else _FORMS
        )

    def number(self, value: float) -> str:
        """Never an integer, which would divide as one; nor in SQL Server a fixed-point decimal."""
        text = (
            repr(float(value)) if abs(value) < 1e9 else np.format_float_scientific(value, trim="0")
        )
        return f"{text}e0" if self.engine == "sqlserver" and "e" not in text else text

    def text(self, value: str) -> str:
        if self.engine == "postgresql" and "\\" in value:  # Whatever the server's settings.
            return "E'" + value.replace("\\", "\\\\").replace("'", "''") + "'"
        return "N" * (self.engine == "sqlserver") + "'" + value.replace("'", "''") + "'"

    def quoted(self, name: str) -> str:
        start, end = "[]" if self.engine == "sqlserver" else '""'
        return start + name.replace(end, end * 2) + end

    def _column(self, column: Input) -> str:
        return f"results.{self.quoted(column.name)}"

    def write_cell(self, column: Input) -> str:
        cell = self._column(column)
        number = f"CAST({cell} AS {self.dialect.number})"
        if self.engine == "sqlserver":  # It would read an empty text as 0.
            return f"CASE WHEN TRIM(CAST({cell} AS NVARCHAR(50))) <> '' THEN {number} END"
        # SQLite would read any text as 0. This comparison holds only for a well-formed number.
        return (
            f"CASE WHEN {number} = {cell} THEN {number} END" if self.engine == "sqlite" else number
        )

    def write_unreadable(self, column: Input, number: str) -> str:
        if self.engine != "sqlite":
            return "0"  # The cast stops the query.
        return f"({number} IS NULL AND COALESCE(TRIM({self._column(column)}), '') <> '')"

    def write_none_of(self, _: None, x: str, *codes: str) -> str:
        return f"{x} NOT IN ({', '.join(codes)})"

    def write_label(self, column: Input) -> str:
        key = written = f"CAST({self._column(column)} AS {self.dialect.text})"
        letter = "CHAR" if self.engine in ("sqlite", "sqlserver") else "CHR"
        for space in (*SPACES, " " * 5, " " * 3, " " * 2, " " * 2):  # Closes up runs of up to 38.
            old = f"{letter}({ord(space)})" if space < " " else self.text(space)
            key = f"REPLACE({key}, {old}, ' ')"
        unlisted = self.number(NO_RESULT)
        if column.is_graded:
            is_grade = self.dialect.has_any.format(written, GRADE_MARKS)
            unlisted = self.write_when(None, is_grade, self.number(UNKNOWN), unlisted)
        listed = "".join(
            f"\n      WHEN {self.text(label)} THEN {self.number(meaning)}"
            for label, meaning in column.labels.items()
        )
        return f"CASE LOWER(TRIM({key})){listed}\n      ELSE {unlisted} END"

    def write_when(self, _: None, *parts: str) -> str:
        gap = "\n      " if len(parts) > 5 else " "
        branches = "".join(f"{gap}WHEN {test} THEN {value}" for test, value in pairs(parts))
        return f"CASE{branches}{gap}ELSE {parts[-1]} END"

    def write_curve(self, curve: Curve, x: str) -> str:
        knots, heights, slopes = ([*map(self.number, each)] for each in (*curve, curve.slopes))
        if self.engine == "postgresql":  # Its compiler takes many minutes over so many CASEs.
            arrays = (f"'{{{','.join(each)}}}'::float8[]" for each in (knots, heights, slopes))
            x = f"GREATEST({x}::float8, {knots[0]})"
            at = f"[width_bucket({x}, knots)]"
            line = f"heights{at} + ({x} - knots{at}) * slopes{at}"
            table = f"(VALUES ({', '.join(arrays)})) curve (knots, heights, slopes)"
            return f"(SELECT {line}\n      FROM {table})"
        rising = zip(knots[:-1], heights, slopes, strict=False)
        lines = [heights[0], *(f"{y} + ({x} - {at}) * {b}" for at, y, b in rising), heights[-1]]

        def search(low: int, high: int) -> str:
            """Among lines, where line i ends at knot i. One long CASE would be slow."""
            starts = range(low, high, math.ceil((high - low) / _BRANCHES))
            parts: list[str] = []
            for start, end in pairwise([*starts, high]):
                line = lines[start] if end - start == 1 else search(start, end)
                parts += [f"{x} < {knots[end - 1]}", line] if end < high else [line]
            return self.write_when(None, *parts)

        return search(0, len(lines))

    def _stage(self, number: int, steps: list[Step]) -> str:
        typed_gap = f"CAST(NULL AS {self.dialect.number})"
        values = {x: typed_gap if x.args[0] is GAP else self(x.args[0]) for x in steps}
        return self.dialect.stage.format(
            name=f"stage{number}",
            columns=",\n".join(f"    {values[x]} AS {self.names[x]}" for x in steps),
            earlier=" *," * (number > 1),
            source=f"\n  FROM stage{number - 1}" * (number > 1),
        )

    def select(self) -> str:
        stages = _in_stages(self.described.steps)
        results = self.described.risk, self.described.incomplete
        if self.dialect.chain:
            working = ",\n".join(self._stage(*each) for each in enumerate(stages, 1))
            last = ", ".join(self.names[step] for step in results)
            source = self.dialect.chain.format(
                working=f"WITH\n{working}", last=last, source=f"FROM stage{len(stages)}"
            )
            risk, incomplete = self.dialect.answers
        else:
            source = ""
            for number, steps in enumerate(stages, 1):
                source += "\n" + self._stage(number, steps)
                # In full, in case `results` has a column of the same name.
                self.names |= {step: f"stage{number}.{self.names[step]}" for step in steps}
            risk, incomplete = (self.names[step] for step in results)
        calls = f"\n    WHEN {risk} IS NOT NULL AND {incomplete} = 1 THEN {self.text(INCOMPLETE)}"
        calls += "".join(
            f"\n    WHEN {risk} >= {self.number(limit)} THEN {self.text(label)}"
            for limit, label in self.described.calls
        )
        added = f"{risk} AS {self.quoted('risk')},\n  CASE{calls}\n  END AS {self.quoted('call')}"
        return f"SELECT results.*,\n  {added}\nFROM results{source}"

    def invented(self, export: Export) -> str:
        """The verification cases, as a stand-in for the table."""
        names = [*_ADDED[2:], *(each.name for each in self.described.inputs)]
        is_text = [False, True, False, True, *(bool(x.rule.levels) for x in self.described.inputs)]

        def literal(value: float | str | None, as_text: bool) -> str:
            if value is None:
                return f"CAST(NULL AS {self.dialect.text if as_text else self.dialect.number})"
            if isinstance(value, str):
                return self.text(value)
            return str(value) if isinstance(value, int) else self.number(value)

        rows = [
            ", ".join(map(literal, (number, x.purpose, x.risk, x.call, *x.cells), is_text))
            for number, x in enumerate(export.cases, 1)
        ]
        columns = ", ".join(map(self.quoted, names))
        body = "VALUES\n" + ",\n".join(f"  ({row})" for row in rows)
        if self.engine == "oracle":
            body = " UNION ALL\n".join(f"  SELECT {row} FROM dual" for row in rows)
        elif self.engine == "sqlserver":
            body = f"SELECT * FROM ({body}) invented ({columns})"
        return f"WITH results ({columns}) AS ({body})"


def _in_stages(steps: list[Step]) -> list[list[Step]]:
    """Each stage needs only those before it."""
    depths: dict[Step, int] = {}
    stages: dict[int, list[Step]] = {}
    for step in steps:
        depths[step] = max((depths[each] + 1 for each in needs(step)), default=0)
        stages.setdefault(depths[step], []).append(step)
    width = _WIDEST_STAGE
    return [each[i : i + width] for each in stages.values() for i in range(0, len(each), width)]


def write_sql(export: Export, dialect: str) -> tuple[bytes, bytes]:
    """The query, and its check."""
    sql = _Sql(export.described, dialect)
    _check_limits(export.described, dialect)
    query = sql.select()
    engine = f"For {sql.dialect.title} or later."
    usage = [
        f"{engine} It adds risk and call to each row of a table or view named results,",
        "which has the columns below. NULL is a missing result. A nearly empty row gets no risk.",
    ]
    risk, call, number, _, expected_risk, expected_call = map(sql.quoted, _ADDED)
    is_close = f"ABS({risk} - {expected_risk}) <= {sql.number(TOLERANCE)}"
    passes = (
        f"{is_close} AND {call} = {expected_call} OR {risk} IS NULL AND {expected_risk} IS NULL"
    )
    check = (
        f"{sql.invented(export)}\nSELECT COUNT(*) AS cases,\n"
        f"  SUM(CASE WHEN {passes} THEN 0 ELSE 1 END) AS failures,\n"
        f"  MIN(CASE WHEN {passes} THEN NULL ELSE {number} END) AS first_failure\n"
        f"FROM ({query}) checked"
    )
    about = [
        f"{engine} It runs the model's query on {len(export.cases)} invented rows, and touches no",
        "table. The result must be 0 failures.",
    ]
    return (
        f"{export.comment('--', usage)}\n{query};\n".encode(),
        f"{export.comment('--', about)}\n{check};\n".encode(),
    )


def _check_limits(described: Description, engine: str) -> None:
    dialect, taken = DIALECTS[engine], set(_ADDED)
    remedy = "Rename the column, and fit the model again."
    for name in (each.name for each in described.inputs):
        if not dialect.is_name(name):
            cause = (
                f"{arg('dialect', engine)} takes names {dialect.names}, and {name!r} is not one."
            )
            raise InputError(cause, remedy, column=name)
        key = name.lower() if engine in ("sqlite", "sqlserver") else name
        if key in taken:
            cause = f"In SQL, {name!r} would have the same name as another column."
            raise InputError(cause, remedy, column=name)
        taken.add(key)
    if len(described.steps) > dialect.most_columns:
        raise InputError(
            f"This model takes {len(described.steps):,} columns of working, and "
            f"{arg('dialect', engine)} allows {dialect.most_columns:,}.",
            "Export to .R, or use fewer predictors.",
        )
    for step in () if dialect.chain else described.steps:
        if (
            sum(not part.args or isinstance(part, Step) for part in parts_of(step))
            > _LARGEST_EXPRESSION
        ):
            raise InputError(
                f"The rules for {step.label!r} are too many for {arg('dialect', engine)}.",
                "Export to .R, or use smaller trees.",
            )
