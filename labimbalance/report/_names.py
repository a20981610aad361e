"""What the report calls things, and how it writes their values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from labimbalance._display.pages import DASH, fixed, percent, significant, whole
from labimbalance._display.paper import shortened
from labimbalance.scoring import ModelRecord
from labimbalance.study.privacy import is_small
from labimbalance.tables import Cohort, find_name
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.display_names import DisplayName, display_names

METRIC_NAMES = {
    "auc": "AUC",
    "average_precision": "AUPRC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "kappa": "Kappa",
    "mcc": "MCC",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "positive_likelihood_ratio": "Positive likelihood ratio",
    "negative_likelihood_ratio": "Negative likelihood ratio",
    "tests_per_case": "Tests per case found",
    "observed_over_expected": "Observed over expected",
    "incomplete": "Incomplete calls",
}
SHARES = {"sensitivity", "specificity", "precision", "npv", "accuracy", "balanced_accuracy"}
SHARES |= {"incomplete"}
_PLACES = {"positive_likelihood_ratio": 1, "tests_per_case": 1, "brier": 4}
_PLACES |= dict.fromkeys(("auc", "average_precision", "f1", "kappa", "mcc"), 3)
FEW, CI = "fewer than 5", "95% CI "
_LONGEST_NAME = 60
_FORMULA_PARTS = re.compile(r"""'[^']*'|"[^"]*"|`[^`]+`|\w+\(?|[<>=!]=|\*\*|.""", re.S)
_SIGNS = {"==": "=", "!=": "≠", ">=": "≥", "<=": "≤", "*": "×", "**": "^", "sqrt(": "√("}
_SIGNS |= {"log(": "ln("}
_SMALL_COUNT = re.compile(r"(?<![\d.,])\b[1-4] (row|cell|patient)s?\b")


def metric_text(value: float, metric: str) -> str:
    """Each metric is rounded in one way, so that a figure reads the same wherever it stands."""
    return percent(value) if metric in SHARES else fixed(value, _PLACES.get(metric, 2))


def with_ci(row: Mapping[str, Any], name: str, places: int | None = None, label: str = "") -> str:
    """Such as "81% (74% to 87%)". Without `places`, `name` is a metric."""
    value, low, high = (
        metric_text(row[name + end], name) if places is None else fixed(row[name + end], places)
        for end in ("", "_low", "_high")
    )
    return value if DASH in (value, low) else f"{value} ({label}{low} to {high})"


def cutoff_text(risk: float) -> str:
    return f"{significant(100 * risk)}%"


def count_text(count: float, small: str = "<5") -> str:
    """A number of patients or rows, which is never given exactly if it is 1 to 4."""
    return small if count == count and is_small(round(count)) else whole(count)


def quoted(name: object) -> str:
    return f"“{shortened(str(name), _LONGEST_NAME)}”"


def listed(names: Sequence[str], last: str = "and", most: int = 8, between: str = ", ") -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return f" {last} ".join(filter(None, [between.join(shown[:-1]), *shown[-1:]]))


def total_text(count: int, cohort: Cohort) -> str:
    """A count that includes the rows left out. It is rounded if it would give a few away."""
    if not any(map(is_small, cohort.rows_left_out.values())):
        return whole(count)
    return "fewer than 10" if count < 10 else f"about {whole(round(count, -1))}"


class ColumnNames:
    """A table's columns as a reader knows them. Call it with a heading for the name and unit."""

    def __init__(
        self, source: Cohort | ModelRecord, labels: Mapping[str, str] | None = None
    ) -> None:
        rules = source.rules
        units: dict[str, str | None] = dict.fromkeys([*rules.headings, source.outcome])
        units |= {rule.name: rule.unit for rule in rules.columns}
        self._names = display_names(units, rules.schema)
        for heading, label in (labels or {}).items():
            name = find_name(heading, units, "about")
            self._names[name] = DisplayName(*split_unit(label))
        self._source = source
        self.outcome = shortened(self.bare(source.outcome), _LONGEST_NAME)

    def __call__(self, heading: object) -> str:
        return str(self._names.get(str(heading), heading))

    def bare(self, heading: str) -> str:
        """Without the unit, unless only that tells it from another column."""
        if (found := self._names.get(heading)) is None:
            return heading
        is_alone = sum(other.name == found.name for other in self._names.values()) == 1
        return found.name if is_alone else str(found)

    def each(self, headings: Iterable[str]) -> list[str]:
        return list(map(self.bare, headings))

    def in_formula(self, text: str) -> str:
        """As it would be written by hand, for a reader who does not program."""
        brackets = [["", ""]]  # Those that are open: how each began, and then its arguments.
        for part in _FORMULA_PARTS.findall(text):
            if part[-1] in "([{":
                brackets.append([part, ""])
            elif part == "," and len(brackets) > 1:
                brackets[-1].append("")
            elif part in ")]}" and len(brackets) > 1:
                start, *given = brackets.pop()
                if start.lower() == "where(" and len(given) == 3:
                    words = "({1} if {0}, otherwise {2})".format(*map(str.strip, given))
                else:
                    words = _SIGNS.get(start, start) + ",".join(given) + part
                brackets[-1][-1] += words
            else:
                brackets[-1][-1] += _SIGNS.get(part) or self.bare(part.strip("`"))
        return "".join(start + ",".join(given) for start, *given in brackets)

    def in_sentence(self, text: str) -> str:
        """A note from reading the table, with these names and without small counts."""
        for heading in self._names:
            if f"'{heading}'" in text:
                text = text.replace(f"'{heading}'", f"“{self.bare(heading)}”")
        return _SMALL_COUNT.sub(r"1 to 4 \1s", text)

    @property
    def case(self) -> str:
        """What makes a row a case, in an outcome with two classes."""
        rule, label = self._source.rules.outcome, self._source.positive_label
        if rule.cut_off:
            return f"{self.outcome} {label} {rule.unit or ''}".strip()
        return f"{self.outcome} recorded as {quoted(label)}"
