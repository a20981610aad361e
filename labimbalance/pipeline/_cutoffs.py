"""Rules for choosing the risk at which a patient is called positive."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.pipeline.operating import OperatingPoints

_WORDS = {
    "youden": "the largest sensitivity plus specificity (Youden)",
    "sensitivity": "a sensitivity of at least {:.4g}%",
    "specificity": "a specificity of at least {:.4g}%",
    "budget": "flagging at most {:.4g}% of patients",
    "risk": "a risk of {:.4g}%",
    "cost": "the least cost, where a missed case costs as much as {:g} false alarms",
}
_SLACK = 1e-12  # 9 of 10 must count as 0.9.


@dataclass(frozen=True)
class CutoffRule:
    """A rule, and the share or cost that it aims at."""

    rule: str = "youden"
    value: float | None = None

    @classmethod
    def read(cls, argument: str, given: Any) -> "CutoffRule":
        """From "youden", "sensitivity=0.9", "sensitivity=90%" or {"sensitivity": 0.9}."""
        if isinstance(given, Mapping) and len(given) == 1:
            given = "{}={}".format(*next(iter(given.items())))
        if not isinstance(given, str):
            raise InputError(
                f"{arg(argument)} must be a rule such as 'sensitivity=0.9', not {given!r}."
            )
        rule, _, text = (part.strip() for part in given.casefold().partition("="))
        check_choice(argument, rule, _WORDS)
        if rule == "youden" and not text:
            return cls()
        try:
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            value = np.nan
        if rule == "youden" or not 0 < value < np.inf or (rule != "cost" and value > 1):
            example = {"youden": "youden", "cost": "cost=20"}.get(rule, f"{rule}=0.9")
            raise InputError(
                f"{arg(argument, given)} cannot be used.", f"Write it like {example!r}."
            )
        return cls(rule, value)

    def __str__(self) -> str:
        return _WORDS[self.rule].format((self.value or 0) * (1 if self.rule == "cost" else 100))

    @property
    def fixed_risk(self) -> float | None:
        """The cut-off of a rule that needs no data."""
        if self.value is None or self.rule not in ("risk", "cost"):
            return None
        return self.value if self.rule == "risk" else 1 / (1 + self.value)

    def position(self, points: OperatingPoints) -> int:
        """The most useful of the points that meet the rule."""
        if self.fixed_risk is not None:
            return points.position_of(self.fixed_risk)
        if self.value is None:
            gain = points.sensitivity - points.false_positive_rate
            return int(np.append(-np.inf, gain[1:]).argmax())
        if self.rule == "sensitivity":
            return int((points.sensitivity >= self.value - _SLACK).argmax())
        if self.rule == "specificity":
            return int((points.false_positive_rate <= 1 - self.value + _SLACK).sum()) - 1
        return int((points.flagged <= (self.value + _SLACK) * points.flagged[-1]).sum()) - 1

    def choose(self, is_positive: Flags, risk: Floats) -> float:
        """The cut-off, from held-out risks. A risk at or above it is called positive."""
        points = OperatingPoints.of(is_positive, risk)
        return self.fixed_risk or float(points.cutoffs[self.position(points)])
