"""Spelling out expressions, and what every export says about its model."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from labimbalance._display.pages import significant
from labimbalance.export.cases import Case
from labimbalance.export.description import Description
from labimbalance.export.description.expressions import Expr, Step
from labimbalance.export.description.inputs import Input

_BINDING = {"or": 1, "and": 2, "+": 4, "-": 4, "*": 5, "/": 5}
_BINDING |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 3)
# Veltkamp's product rounds a double to single precision, with no help from the engine.
_SINGLE = "({0} * 536870913.0 - ({0} * 536870913.0 - {0}))"


class Export(NamedTuple):
    described: Description
    cases: list[Case]
    fingerprint: str

    @property
    def title(self) -> str:
        model = self.described.model
        return f"Risk of {model.outcome} {model.positive_label}"

    @property
    def facts(self) -> dict[str, str]:
        model, calls = self.described.model, self.described.calls
        made = model.provenance
        limits = [f"{label} from a risk of {limit:.10g}" for limit, label in calls[:-1]]
        below, above = (model.rules.settings().uncensor(sign, 10) for sign in "<>")
        derived = "; ".join(f"{name} = {formula.text}" for name, formula in model.derived.items())
        causes = [f"{' or '.join(model.required)} is missing"] * bool(model.required)
        causes += ["missing results could change the call"] * bool(model.completeness.allowances)
        updates = {
            f"Update {number}": f"{x.day}, from model {x.parent}: {x.change}"
            + (f", on data {x.data_fingerprint}" if x.data_fingerprint else "")
            for number, x in enumerate(made.updates, 1)
        }
        return {
            "Fingerprint": self.fingerprint,
            "Recipe": model.recipe,
            "Trained on": f"{made.rows:,} rows, {made.class_counts[1]:,} of them "
            f"{model.positive_label}",
            "Made": f"{made.day}, by labimbalance {made.versions['labimbalance']}",
            **updates,
            "Cut-off": "; ".join([*limits, f"otherwise {calls[-1][1]}"]),
            **({"Incomplete": "If " + ", or if ".join(causes)} if causes else {}),
            "Censored": f"As in training, enter <10 as {below:.7g}, and >10 as {above:.7g}",
        } | ({"Derived": derived} if derived else {})

    @property
    def cautions(self) -> list[str]:
        made = self.described.model.provenance
        simulated = "Simulated data: this model says nothing about real patients."
        return [simulated] * made.simulated + self.described.model.cautions

    def comment(self, mark: str, usage: Iterable[str]) -> str:
        """The head of a script. No text can end its line early."""
        lines = [self.title, *(f"Caution: {caution}" for caution in self.cautions), ""]
        lines += [*(f"{name}: {fact}" for name, fact in self.facts.items()), "", *usage, ""]
        lines += [f"Column {x.name}: {expected(x)}" for x in self.described.inputs]
        return "".join(f"{mark} {one_line(line)}".rstrip() + "\n" for line in lines)


def one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def expected(column: Input) -> str:
    """A column's unit and usual range, or its labels; and how it is derived, if it is."""
    return ". ".join(filter(None, [_usual(column), column.derivation]))


def _usual(column: Input) -> str:
    if not column.rule.is_measured:
        return " or ".join(map(str, column.rule.levels or column.rule.flag))
    usual = " to ".join(significant(column.at(p)).replace("−", "-") for p in (1, 99))
    return f"{column.unit or 'unit not stated'}; usually {usual}"


def identifiers(steps: list[Step]) -> dict[Step, str]:
    """Short, distinct, and no engine's keyword."""
    words = ("_".join(re.findall("[a-z0-9]+", step.label.lower())) for step in steps)
    return {
        step: f"v{number}_{word}"[:30].rstrip("_")
        for number, (step, word) in enumerate(zip(steps, words, strict=True), 1)
    }


class Notation:
    """An operation is written by its entry in `forms`, or else by the method `write_<op>`."""

    def __init__(self, name_of: Callable[[Step], str], forms: dict[str, str]) -> None:
        self.name_of = name_of
        self.forms = {op: f"{{}} {op} {{}}" for op in _BINDING} | {"single": _SINGLE} | forms

    def number(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0")

    def __call__(self, part: Expr) -> str:
        if isinstance(part, Step):
            return self.name_of(part)
        if part.op == "number":
            return self.number(part.data)
        operands = [self(each) for each in part.args]
        if part.op not in self.forms:
            return str(getattr(self, f"write_{part.op}")(part.data, *operands))
        for side, each in enumerate(part.args if part.op in _BINDING else ()):
            if _BINDING.get(each.op, 9) < _BINDING[part.op] + side:
                operands[side] = f"({operands[side]})"
        return self.forms[part.op].format(*operands)


def pairs(parts: tuple[Any, ...]) -> list[tuple[Any, Any]]:
    """The conditions and values of a `when`, without its last resort."""
    return list(zip(parts[:-1:2], parts[1::2], strict=True))
