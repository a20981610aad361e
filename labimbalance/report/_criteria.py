"""A lab's acceptance criteria, and whether a model meets them."""

import math
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from labimbalance._display.pages import fixed, percent
from labimbalance.errors import InputError, arg, did_you_mean, listed
from labimbalance.report._names import METRIC_NAMES, SHARES, metric_text, with_ci

Criteria: TypeAlias = Mapping[str, str | float | Sequence[float]] | Sequence[str] | str

_MOST_CRITERIA = 12  # They all stand on the page that is signed.
_METRICS = {name: name for name in METRIC_NAMES} | {
    "ppv": "precision",
    "auprc": "average_precision",
    "lr+": "positive_likelihood_ratio",
    "lr-": "negative_likelihood_ratio",
}
_BOUNDS = {"_low": ", lower 95% limit", "_high": ", upper 95% limit"}
_UP_TO_ONE = (*SHARES, "auc", "average_precision", "f1", "kappa", "mcc", "brier")
_LESS_IS_BETTER = ("brier", "negative_likelihood_ratio", "tests_per_case", "incomplete")
_HAVE_AN_IDEAL = ("calibration_slope", "calibration_intercept", "observed_over_expected")
_SIGNS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_SIGN_WORDS = {">=": "at least", ">": "over", "<=": "at most", "<": "under"}
_RESPELT = str.maketrans({"≥": ">=", "≤": "<=", "−": "-", "–": "-"})
_NUMBER = r"(-?(?:\d{1,9}(?:\.\d{1,17})?|\.\d{1,17})(?: ?%)?)"
_LIMIT = re.compile(rf"([<>]=?)? ?{_NUMBER}")
_RANGE = re.compile(rf"{_NUMBER} ?(?:to|-) ?{_NUMBER}")


class Verdict(NamedTuple):
    name: str
    requirement: str
    result: str
    is_met: bool
    is_in_doubt: bool = False  # The CI has values on the other side of the limit.


@dataclass(frozen=True)
class Criterion:
    metric: str
    bound: str  # "_low" or "_high" judges that end of the CI, in place of the estimate.
    limits: tuple[tuple[str, float], ...]

    def holds(self, value: float) -> bool:
        return all(_SIGNS[sign](round(value, 12), limit) for sign, limit in self.limits)

    def judge(self, figures: Mapping[str, float]) -> Verdict:
        name = METRIC_NAMES[self.metric] + _BOUNDS.get(self.bound, "")
        is_share = self.metric in SHARES
        shown = [
            f"{100 * x:g}%" if is_share else f"{x:g}".replace("-", "−") for _, x in self.limits
        ]
        requirement = " to ".join(shown)
        if len(shown) == 1:
            requirement = f"{_SIGN_WORDS[self.limits[0][0]]} {requirement}"
        if math.isnan(value := figures.get(self.metric + self.bound, math.nan)):
            return Verdict(name, requirement, "Not measured", False)
        result, is_met = with_ci(figures, self.metric), self.holds(value)
        if math.isfinite(value):  # Near the limit, rounding must not seem to reverse the verdict.
            usual = metric_text(value, self.metric)
            finer = (percent(value, n) if is_share else fixed(value, n + 2) for n in range(2, 11))
            exact = next((x for x in (usual, *finer) if self.holds(_number(x)) == is_met), usual)
            which = f"{_BOUNDS[self.bound][2:]} " if self.bound else ""
            result += f"; more exactly, {which}{exact}" * (exact != usual)
        low, high = (figures[self.metric + end] for end in _BOUNDS)
        is_clear = bool(self.bound) or (self.holds(low) and self.holds(high))
        return Verdict(name, requirement, result, is_met, is_met and not is_clear)


def read_criteria(given: Criteria | None) -> list[Criterion]:
    """From {"sensitivity": ">=0.6"}, or from texts such as "sensitivity >= 60%"."""
    pairs = given.items() if isinstance(given, Mapping) else map(_split, listed(given))
    criteria = [_criterion(str(key), value) for key, value in pairs]
    if len(criteria) > _MOST_CRITERIA:
        raise InputError(
            f"{arg('criteria')} has {len(criteria)}, and the summary holds {_MOST_CRITERIA}.",
            "Keep those that decide acceptance.",
        )
    return criteria


def _split(text: object) -> tuple[str, str]:
    if not (found := re.fullmatch(r"([^<>=:≥≤]+)[:=]?(.+)", str(text))) or found[0][-1].isalpha():
        raise InputError(
            f"{arg('criteria')} has {text!r}, which sets no limit.",
            "Write it like 'sensitivity>=0.6'.",
        )
    return found[1], found[2]


def _criterion(key: str, value: object) -> Criterion:
    name = "_".join(key.translate(_RESPELT).casefold().split())
    bound = next((end for end in _BOUNDS if name.endswith(end)), "")
    if (metric := _METRICS.get(name.removesuffix(bound))) is None:
        raise InputError(
            f"{arg('criteria')} names {key.strip()!r}, which is not a figure of a study.",
            did_you_mean(name, _METRICS) or f"Use one of {', '.join(_METRICS)}.",
        )
    text = " ".join(" to ".join(map(str, listed(value))).translate(_RESPELT).split())
    given = f"{arg('criteria')} sets {key.strip()} to {value!r}"
    limits: tuple[tuple[str, float], ...]
    if (found := _LIMIT.fullmatch(text)) and (found[1] or metric not in _HAVE_AN_IDEAL):
        limits = ((found[1] or ("<=" if metric in _LESS_IS_BETTER else ">="), _number(found[2])),)
    elif (found := _RANGE.fullmatch(text)) and _number(found[1]) < _number(found[2]):
        limits = ((">=", _number(found[1])), ("<=", _number(found[2])))
    else:
        raise InputError(
            f"{given}, which is not a limit or a range.",
            "Write it like '>=0.6', '>=60%', '<20' or '0.8 to 1.2'.",
        )
    if metric in _UP_TO_ONE and not all(0 <= limit <= 1 for _, limit in limits):
        raise InputError(f"{given}, which is outside 0 to 1.", "Write 60% as '60%' or 0.6.")
    return Criterion(metric, bound, limits)


def _number(text: str) -> float:
    digits = text.translate(_RESPELT).replace(",", "").strip("<>% ")
    return round(float(digits) / (100 if text.endswith("%") else 1), 12)
