"""What inner folds choose from a pipeline's held-out scores: where boosting stops, and weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from labimbalance._core.classes import learn_classes, take_rows
from labimbalance._core.columns import pass_to_members
from labimbalance._numeric.arrays import Codes, Floats, Labels, Matrix, Rows
from labimbalance.errors import InputError, arg
from labimbalance.models import Blend
from labimbalance.models.log_odds import LogOddsClassifier
from labimbalance.pipeline._pipeline import RecipePipeline, Stages
from labimbalance.pipeline._tuning import INNER_FOLDS

_SHRINKAGE = 2.0  # What the log of each member's share counts for, beside the log-likelihood.
_NEWTON_STEPS = 50
_MOST_ROWS = 10_000  # Of each class. Further rows would hardly change a choice.


class Choices(NamedTuple):
    """What a recipe leaves to the inner folds."""

    stops: tuple[bool, ...]  # For each member, whether it is boosting that stops early.
    weighted: bool

    def __bool__(self) -> bool:
        return self.weighted or any(self.stops)


class Adaptation(NamedTuple):
    """What the inner folds chose."""

    trees: tuple[int | None, ...] = ()  # For each member; None if it does not stop early.
    weights: tuple[float, ...] | None = None

    @classmethod
    def learn(
        cls, choices: Choices, folds: Sequence[tuple[Codes, Stages]], rows_per_patient: float = 1
    ) -> Self:
        """From each inner fold's held-out outcomes and scores."""
        labels = np.concatenate([known for known, _ in folds])
        classes = [np.flatnonzero(labels == code) for code in range(labels.max() + 1)]
        samples = [each[:: len(each) // _MOST_ROWS + 1] for each in classes]
        rows, truth = np.concatenate(samples), np.zeros((len(classes), len(labels)))
        for code, (each, sample) in enumerate(zip(classes, samples, strict=True)):
            truth[code, sample] = len(each) / max(len(sample), 1) / rows_per_patient
        truth = truth[:, rows]

        def pooled(member: int, n_trees: int | None) -> Matrix:
            score = np.concatenate([stages[member][n_trees] for _, stages in folds])[rows]
            return score.T if score.ndim > 1 else np.array([-score, score]) / 2

        def best_stop(member: int) -> int | None:
            tried = [n_trees for n_trees in folds[0][1][member] if n_trees]
            return min(tried, key=lambda n_trees: _loss(truth, pooled(member, n_trees))[0])

        trees = tuple(best_stop(i) if stops else None for i, stops in enumerate(choices.stops))
        if not choices.weighted:
            return cls(trees)
        return cls(trees, _weights(truth, np.array([pooled(*each) for each in enumerate(trees)])))

    def score(self, stages: Stages) -> Floats:
        """The score that an inner fold's pipeline would have given, so adapted."""
        scores = [member[n_trees] for member, n_trees in zip(stages, self.trees, strict=True)]
        return Blend((), weights=self.weights).combine(scores)

    def apply(self, pipeline: RecipePipeline) -> RecipePipeline:
        """Change an unfitted pipeline."""
        for member, n_trees in zip(pipeline.members, self.trees, strict=False):
            if n_trees:
                member[-1].set_params(n_estimators=n_trees)
        if self.weights:
            pipeline[-1].set_params(weights=self.weights)
        return pipeline

    def settings(self) -> dict[str, Any]:
        """For people to read."""
        trees = [n_trees for n_trees in self.trees if n_trees]
        found = {
            "trees": trees[0] if len(trees) == 1 else " / ".join(map(str, trees)),
            "weights": " / ".join(f"{weight:#.2g}" for weight in self.weights or ()),
        }
        return {name: value for name, value in found.items() if value}


def _loss(truth: Matrix, scores: Matrix) -> tuple[float, Matrix]:
    """The log loss, and its slope in each score. Both arrays are class x row.

    Each class first gets the intercept that makes its risks add up, as calibration will.
    """
    sizes, totals = truth.sum(axis=0), truth.sum(axis=1)
    scores = scores - scores.mean(axis=1, keepdims=True)
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -100)) * (totals[:, None] + 1e-9)
    for _ in range(_NEWTON_STEPS):
        risks = odds / odds.sum(axis=0)
        expected = risks * sizes
        lacking = totals - expected.sum(axis=1)
        if np.abs(lacking).max() < 1e-6:
            break
        bends = np.diag(expected.sum(axis=1) + 1e-6) - np.einsum("cr,dr->cd", expected, risks)
        steps = np.linalg.solve(bends, lacking)
        odds *= np.exp(steps / max(np.ptp(steps), 1))[:, None]
    return -(truth * np.log(risks)).sum(), expected - truth


def _weights(truth: Matrix, scores: Floats) -> tuple[float, ...]:
    """Logistic regression on the members' scores, with a Dirichlet prior on their shares.

    The prior is fixed while the evidence grows, so with few cases the members count equally. A
    ridge penalty would not do: a weak signal makes every coefficient small, and their ratios free.
    Members score on different scales, so equal means equal once they have the same spread.
    """
    scores = scores - np.average(scores, 2, truth.sum(axis=0), keepdims=True)
    scores -= scores.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.average(scores**2, 2, truth.sum(axis=0)).mean(axis=1))
    if not (varies := spreads > 1e-9).any():
        return (1 / len(scores),) * len(scores)
    scales = np.divide(0.5, spreads, out=np.zeros(len(scores)), where=varies)
    scores *= scales[:, None, None]

    def penalised(logs: Floats) -> tuple[float, Floats]:
        weights = np.exp(logs)
        loss, slopes = _loss(truth, np.einsum("m,mcr->cr", weights, scores))
        shares = weights / weights.sum()
        slope = np.einsum("mcr,cr->m", scores, slopes) * weights
        slope += _SHRINKAGE * (len(shares) * shares - 1)
        return loss - _SHRINKAGE * np.log(shares).sum(), slope

    equal = np.full(len(scores), -np.log(len(scores)))
    found = np.exp(minimize(penalised, equal, jac=True, bounds=[(-20, 5)] * len(scores)).x) * scales
    # Significant digits, since a member with wide scores has a small weight that still counts.
    return tuple(float(f"{weight:.2g}") for weight in found / found.sum())


@dataclass(repr=False, eq=False)
class Adaptive(LogOddsClassifier):
    """A pipeline that draws its own inner folds, for use outside a study. They ignore patients."""

    pipeline: RecipePipeline
    choices: Choices
    random_state: int

    _allows_gaps = True

    def fit(self, X: Rows, y: Labels) -> Self:
        X = pass_to_members(self, X, reset=True)
        self.classes_, codes = learn_classes(self, y, len(X))
        counts = np.bincount(codes)
        if counts.min() < 2:
            raise InputError(
                f"{arg('y')} has one row of class {self.classes_[counts.argmin()]}, and the inner "
                "folds of early stopping or a weighted blend need at least two.",
                "Merge that class with another, or leave it out.",
            )
        n_folds = min(INNER_FOLDS, counts.min())
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=self.random_state)
        folds = []
        for train, test in splitter.split(codes, codes):
            fitted = clone(self.pipeline).fit(take_rows(X, train), codes[train])
            folds.append((codes[test], fitted.stages(take_rows(X, test))))
        adaptation = Adaptation.learn(self.choices, folds)
        self.best_params_ = adaptation.settings()
        self.best_estimator_ = adaptation.apply(clone(self.pipeline)).fit(X, y)
        return self

    def _log_odds(self, X: Rows) -> Matrix:
        scores = self.best_estimator_.scores(pass_to_members(self, X, reset=False))
        return scores.reshape(len(scores), -1)
