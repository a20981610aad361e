"""A build sheet: the rule in words and tables, for whoever enters it into the lab's system."""

import math
from collections import Counter
from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np

from labimbalance._display.pages import render
from labimbalance.export.cases import TOLERANCE
from labimbalance.export.description import Description, log_odds_allowances
from labimbalance.export.description.expressions import GAP, Expr, Step, in_order
from labimbalance.export.description.inputs import NO_RESULT, Input
from labimbalance.export.description.values import work_out
from labimbalance.export.writers.notation import Export, Notation, expected, pairs

_FORMS = {
    "*": "{} × {}", "-": "{} − {}", "==": "{} = {}", "!=": "{} ≠ {}", "<=": "{} ≤ {}",
    ">=": "{} ≥ {}", "ln": "ln({})", "exp": "exp({})", "sqrt": "sqrt({})", "abs": "abs({})",
    "floor": "floor({})", "power": "power({}, {})", "min": "min({}, {})", "max": "max({}, {})",
    "clip": "min(max({}, {}), {})", "gap": "missing", "missing": "{} is missing",
    "present": "{} is not missing", "fill": "{}, or {} if that is missing",
    "expit": "1 / (1 + exp(−{}))", "round": "{}, rounded to 12 decimal places",
    "single": "{}, rounded to single precision (about 7 digits)",
}  # fmt: skip
_COMPARISONS = {"==": np.equal, "<=": np.less_equal, ">": np.greater}
_AS_A_RESULT = Context(7, ROUND_FLOOR)


class _Words(Notation):
    def __init__(self, described: Description) -> None:
        self.results = {column.name for column in described.inputs}
        seen: Counter[str] = Counter()
        names = {}
        for step in (*(column.value for column in described.inputs), *described.steps):
            if step not in names:
                seen[step.label] += 1
                names[step] = f"[{step.label}{f' #{seen[step.label]}' * (seen[step.label] > 1)}]"
        super().__init__(names.__getitem__, _FORMS)

    def number(self, value: float) -> str:
        digits = np.format_float_positional(value + 0.0, 10, fractional=False, trim="-")
        return (digits if abs(value) < 1e9 else f"{value:g}").replace("-", "−")

    def __call__(self, part: Expr) -> str:
        if part.op in _COMPARISONS and part.args[1].op == "number":
            x, limit = part.args[0], part.args[1].data
            if isinstance(x, Step) and x.levels:
                chosen = np.flatnonzero(_COMPARISONS[part.op](np.arange(len(x.levels)), limit))
                return f"{self(x)} is {' or '.join(x.levels[i] for i in chosen)}"
            if isinstance(x, Step) and x.subject in self.results and part.op != "==":
                # No result with so few digits lies between this and the exact cut.
                shown = self.number(float(_AS_A_RESULT.create_decimal(repr(limit))))
                return self.forms[part.op].format(self(x), shown)
        return super().__call__(part)

    def write_when(self, _: None, *parts: str) -> str:
        branches = "; ".join(f"{value} if {test}" for test, value in pairs(parts))
        return f"{branches}; otherwise {parts[-1]}"


def _reading(column: Input, words: _Words) -> str:
    """Which entries count as results."""
    rule = column.rule
    if rule.levels:
        own = [
            f"{level}: {', '.join(others)}"
            for code, level in enumerate(rule.levels)
            if (
                others := [x for x in column.spellings(code) if x != level.lower() and x[-1] != "."]
            )
        ]
        other = "Any other label is missing."
        if column.is_graded:
            gaps = ", ".join(column.spellings(NO_RESULT))
            other = f"Missing: {gaps}. " * bool(gaps)
            other += "Any other label is missing; but if it has a digit or a +, give no risk."
        return (
            f"Also written, in any letter case or spacing, as {'; '.join(own)}. " * bool(own)
            + other
        )
    if rule.flag:
        return "Any other number is missing."
    notes = [f"Codes for missing: {', '.join(map(words.number, column.codes))}."] * bool(
        column.codes
    )
    if column.factor != 1:
        notes.append(f"Multiply by {words.number(column.factor)}, to give {rule.unit}.")
    limits = zip(("below", "above"), rule.limits, strict=True)
    notes += [f"Missing if {side} {words.number(x)}." for side, x in limits if math.isfinite(x)]
    return " ".join(notes)


def _outcomes(
    described: Description, steps: list[Step]
) -> dict[Step, dict[float, tuple[Any, ...]]]:
    """The risk and call for each of a total's or a tree's few values."""
    found = {}
    for step in (step for step in steps if step.possible):
        later = steps[steps.index(step) :]
        risks = work_out(later, {step: np.array(step.possible)})[described.estimate]
        found[step] = {x: (y, described.call(y)) for x, y in zip(step.possible, risks, strict=True)}
    return found


def write_sheet(export: Export) -> bytes:
    described = export.described
    words = _Words(described)
    reading = {step for column in described.inputs for step in in_order(column.value)}
    steps = [step for step in in_order(described.estimate) if step not in reading]
    outcomes = _outcomes(described, steps)
    working = []
    totals: dict[float, tuple[Any, ...]] = {}
    for step in steps:
        value = step.args[0]
        if value.op == "when" and value.args[1:-1] == (GAP,) and value.args[2].op != "step":
            value = value.args[2]  # The sheet says once that gaps carry through.
        rules = [*pairs(value.args), (None, value.args[-1])] if value.op == "when" else []
        rules *= len(rules) > 2 or bool(step.possible)  # One choice fits in a sentence.
        ends = outcomes.get(step, {})
        totals |= {} if rules else ends
        shown = [(test and words(test), words(y), ends.get(y.data)) for test, y in rules]
        working.append((words(step), None if rules else words(value), shown))
    page = render(
        __package__,
        "sheet.html",
        title=f"Build sheet: {export.title}",
        export=export,
        described=described,
        inputs=[(x.name, expected(x), _reading(x, words)) for x in described.inputs],
        working=working,
        totals=totals,
        allowances=log_odds_allowances(described.model),
        number=words.number,
        tolerance=f"{TOLERANCE:f}",
    )
    return page.encode()
