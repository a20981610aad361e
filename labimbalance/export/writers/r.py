"""A script in base R."""

import textwrap
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import numpy as np

from labimbalance.export.cases import TOLERANCE
from labimbalance.export.description import Description
from labimbalance.export.description.inputs import Input
from labimbalance.export.description.tables import Curve, KernelSum, TreeTable
from labimbalance.export.writers.notation import Export, Notation, identifiers, pairs

_FORMS = {
    "and": "{} & {}", "or": "{} | {}", "ln": "log({})", "exp": "exp({})", "sqrt": "sqrt({})",
    "abs": "abs({})", "floor": "floor({})", "power": "({})^({})", "min": "pmin({}, {})",
    "max": "pmax({}, {})", "clip": "pmin(pmax({}, {}), {})", "gap": "NA_real_",
    "expit": "1 / (1 + exp(-{}))", "round": "round(({}) * 1e12) / 1e12",
    "missing": "is.na({})", "present": "(!is.na({}))", "fill": "ifelse(is.na({0}), {1}, {0})",
}  # fmt: skip
_USAGE = (
    "After source(), predict_risk(data) gives a risk for each row of a data frame, and",
    "score_table(data) a risk and a call. NA is a missing result. A nearly empty row gets no risk.",
    "verify_model() checks both on the invented rows in verification_cases.",
)
_PER_LINE = 8


def _text(value: str) -> str:
    """In ASCII, so that it means the same in any locale."""
    is_plain = (" " <= letter <= "~" and letter not in '"\\' for letter in value)
    letters = (
        x if plain else f"\\U{{{ord(x):x}}}" for x, plain in zip(value, is_plain, strict=True)
    )
    return f'"{"".join(letters)}"'


def _literal(value: Any) -> str:
    if value is None:
        return "NA"
    return _text(value) if isinstance(value, str) else repr(float(value)).removesuffix(".0")


def _listed(items: list[str]) -> str:
    lines = (", ".join(items[i : i + _PER_LINE]) for i in range(0, len(items), _PER_LINE))
    return ",\n    ".join(lines)


def _vector(values: Iterable[Any]) -> str:
    return f"c({_listed(list(map(_literal, values)))})"


class _R(Notation):
    def __init__(self, described: Description) -> None:
        self.tables: list[str] = []
        super().__init__(identifiers(described.steps).__getitem__, _FORMS)

    def _table(self, **columns: Any) -> str:
        parts = (f"{name} = {_vector(np.ravel(each).tolist())}" for name, each in columns.items())
        name = f"table{len(self.tables) + 1}"
        self.tables.append(f"{name} <- list(\n  " + ",\n  ".join(parts) + ")")
        return name

    def write_cell(self, column: Input) -> str:
        return f"as_number(column_of(data, {_text(column.name)}))"

    def write_unreadable(self, column: Input, _: str) -> str:
        return f"is_text(column_of(data, {_text(column.name)}))"

    def write_none_of(self, _: None, x: str, *codes: str) -> str:
        return f"(!{x} %in% c({', '.join(codes)}))"

    def write_label(self, column: Input) -> str:
        labels, meanings = [*column.labels], [*column.labels.values()]
        table = self._table(labels=labels, meanings=meanings, is_graded=column.is_graded)
        return f"as_level(column_of(data, {_text(column.name)}), {table})"

    def write_when(self, _: None, *parts: str) -> str:
        gap = "\n    " if len(parts) > 5 else " "
        return f"first_of({''.join(f'{a}, {b},{gap}' for a, b in pairs(parts))}{parts[-1]})"

    def write_median(self, _: None, *scores: str) -> str:
        return f"apply(cbind({_listed([*scores])}), 1, stats::median)"

    def write_curve(self, curve: Curve, x: str) -> str:
        return f"along_curve({x}, {self._table(**curve._asdict(), slopes=curve.slopes)})"

    def write_trees(self, trees: TreeTable, *columns: str) -> str:
        parts = trees._asdict()
        del parts["run"]
        parts |= {name: parts[name] + 1 for name in ("variables", "left", "right", "roots")}
        return f"sum_of_trees(cbind({_listed([*columns])}), {self._table(**parts)})"

    def write_kernel(self, summed: KernelSum, *columns: str) -> str:
        parts = summed._asdict()
        table = self._table(**vars(parts.pop("kernel")), **parts)
        return f"sum_of_kernels(cbind({_listed([*columns])}), {table})"


def write_r(export: Export) -> bytes:
    described, cases = export.described, export.cases
    r = _R(described)
    working = [f"{r(step)} <- {r(step.args[0])}" for step in described.steps]
    working.append(f"cbind({r(described.risk)}, {r(described.incomplete)})")
    limits, labels = zip(*reversed(described.calls), strict=True)
    columns = [*zip(*(case.cells for case in cases), strict=True)]
    purposes, _, risks, calls = zip(*cases, strict=True)
    parts = [
        f"fingerprint <- {_text(export.fingerprint)}",
        f"tolerance <- {TOLERANCE}",
        f"call_from <- {_vector(limits)}",
        f"calls <- {_vector(labels)}",
        "working <- quote({\n  " + "\n  ".join(working) + "\n})",
        files(__package__).joinpath("templates", "functions.R").read_text("utf-8"),
        *r.tables,
        "cases <- list2DF(list(\n  " + ",\n  ".join(map(_vector, columns)) + "))",
        f"names(cases) <- {_vector(each.name for each in described.inputs)}",
        f"expected <- data.frame(\n  purpose = {_vector(purposes)},\n"
        f"  expected_risk = {_vector(risks)},\n  expected_call = {_vector(calls)})",
        "environment()",
    ]
    body = textwrap.indent("\n".join(parts), "  ")
    public = "".join(
        f"{name} <- .model${name}\n" for name in ("predict_risk", "score_table", "verify_model")
    )
    script = (
        f"{export.comment('#', _USAGE)}\n.model <- local({{\n{body}\n}})\n\n{public}"
        "verification_cases <- cbind(.model$cases, .model$expected)\n"
    )
    return script.encode("ascii", "backslashreplace")
