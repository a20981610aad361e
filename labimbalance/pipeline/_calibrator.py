"""From a recipe's scores to risks and calls."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from labimbalance._numeric.arrays import Codes, Flags, Floats, Matrix
from labimbalance.errors import InputError, arg
from labimbalance.pipeline._cutoffs import CutoffRule
from labimbalance.pipeline.operating import OperatingPoints
from labimbalance.stats import RiskCurve, against_the_rest, fit_risk_curve

_ROUNDING = 1e-12  # A risk that is moved exactly on to a cut-off reaches it.
_LONGEST_STEP = 500  # In log-odds, so that nothing overflows.


@dataclass(frozen=True)
class Calibrator:
    """With two classes, one curve and a cut-off. With more, a curve for each class."""

    curves: tuple[RiskCurve, ...]
    class_shares: tuple[float, ...]
    cutoff: float | None = None
    equivocal_from: float | None = None  # Risks from here up to the cut-off are equivocal.
    operating: OperatingPoints | None = None  # To choose another cut-off from, with no data.

    @classmethod
    def learn(cls, labels: NDArray[Any], score: Floats) -> "Calibrator":
        """The curves alone, from scores that were held out from the models that gave them."""
        curves = tuple(fit_risk_curve(y, x) for _, y, x in against_the_rest(labels, score))
        return cls(curves, _shares(labels))

    @classmethod
    def fitted(
        cls,
        curves: tuple[RiskCurve, ...],
        labels: NDArray[Any],
        score: Floats,
        cutoff: CutoffRule,
        equivocal: CutoffRule | None,
    ) -> "Calibrator":
        """These curves, with cut-offs from a fixed model's scores for new rows."""
        calibrator = cls(curves, _shares(labels))
        if score.ndim > 1:
            return calibrator
        points = OperatingPoints.of(labels == 1, curves[0](score))
        return replace(calibrator, operating=points).with_rules(cutoff, equivocal).for_saving()

    def with_rules(self, cutoff: CutoffRule, equivocal: CutoffRule | None) -> "Calibrator":
        """With two classes, the cut-offs that meet these rules."""

        def chosen(rule: CutoffRule) -> float:
            if rule.fixed_risk is not None:
                return rule.fixed_risk
            if self.operating is None:
                raise InputError(
                    f"A model from labimbalance 0.2.0 or earlier cannot find the cut-off for "
                    f"{rule} by itself.",
                    f"Give {arg('data')} with known outcomes, or a rule such as 'risk=0.05'.",
                )
            return float(self.operating.cutoffs[rule.position(self.operating)])

        upper = chosen(cutoff)
        lower = None if equivocal is None else min(chosen(equivocal), upper)
        return replace(self, cutoff=upper, equivocal_from=lower)

    def for_saving(self) -> "Calibrator":
        """With operating points that show no one patient."""
        if (points := self.operating) is None:
            return self
        in_use = [x for x in (self.cutoff, self.equivocal_from) if x]
        return replace(self, operating=points.coarsened(in_use))

    @property
    def counts_at_cutoff(self) -> tuple[float, float, float, float] | None:
        """True and false positives, then false and true negatives. They need not be whole."""
        if (points := self.operating) is None or self.cutoff is None:
            return None
        flagged = points.flagged_at(self.cutoff)
        others = np.array([points.cases[-1], points.controls[-1]]) + points.withheld - flagged
        return (*flagged.tolist(), *others.tolist())

    def risks(self, score: Floats) -> Floats:
        if score.ndim == 1:
            return self.curves[0](score)
        risks = np.column_stack([f(column) for f, column in zip(self.curves, score.T, strict=True)])
        risks = np.maximum(risks, np.finfo(float).tiny)
        return risks / risks.sum(axis=1, keepdims=True)

    def calls(self, risk: Floats) -> NDArray[Any]:
        """True for a positive; or the code of the class whose risk has risen most above its share.

        The most probable class would nearly always be the commonest one.
        """
        if self.cutoff is None:
            return (risk / self.class_shares).argmax(axis=1)
        return risk >= self.cutoff

    def codes(self, risk: Floats) -> Codes:
        """The code of the class that is called, or for Equivocal the next number."""
        codes = self.calls(risk).astype(np.intp)
        if self.equivocal_from is not None:
            codes[(codes == 0) & (risk >= self.equivocal_from)] = 2
        return codes

    def could_change(self, risk: Floats, reach: Matrix) -> Flags:
        """Whether the call changes once the score has moved by `reach` towards any one class."""
        changes = np.asarray(reach.any(axis=1))
        if not changes.any():
            return changes
        risk, steps = risk[changes], reach[changes] * [curve.slope for curve in self.curves]
        if risk.ndim == 1:
            moved = list(expit(logit(risk) + (steps * [-1, 1]).T) * (1 + _ROUNDING))
        else:
            factors = np.exp(np.minimum(steps, _LONGEST_STEP))
            moved = [risk, *(risk * factors**one for one in np.eye(risk.shape[1]))]
        codes = np.array([self.codes(each) for each in moved])
        changes[changes] = (codes != codes[0]).any(axis=0)
        return changes


def _shares(labels: NDArray[Any]) -> tuple[float, ...]:
    return tuple((np.bincount(labels) / len(labels)).tolist())
