"""One model's held-out predictions, pooled so that a row tested many times counts once."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Codes, Flags, Floats, Positions
from labimbalance.stats import Clusters
from labimbalance.study.record import Fit
from labimbalance.study.splits import Split


@dataclass(frozen=True)
class HeldOut:
    """The splits' test parts, end to end. A row's weights add up to 1."""

    rows: Positions
    split: Positions
    weight: Floats
    share: Floats  # Of its class in its whole test part.
    patients: Positions
    labels: Codes
    score: Floats
    risk: Floats  # NaN where the recipe gives none.
    call: NDArray[Any]
    incomplete: Flags

    @classmethod
    def of(
        cls,
        labels: Codes,
        risk: Floats,
        call: NDArray[Any],
        *,
        patients: Positions | None = None,
        score: Floats | None = None,
        split: Positions | None = None,
        rows: Positions | None = None,
        incomplete: Flags | None = None,
    ) -> "HeldOut":
        """From plain arrays: by default one test set, where each row is a different patient.

        Parameters
        ----------
        labels, call : array
            Class codes, where 1 or True is positive.
        risk : array
            With more than two classes, a column for each.
        patients, split, rows : array, optional
            Codes from 0 for each prediction's patient, for the fold whose model made it, and for
            its row, if rows are tested more than once.
        score : array, optional
            What ranks the rows; by default `risk`.
        incomplete : array, optional
            The rows that were called Incomplete.
        """
        n = len(labels)
        rows = np.arange(n) if rows is None else rows
        split = np.zeros(n, np.intp) if split is None else split
        peers = labels.astype(np.intp) * (split.max(initial=0) + 1) + split
        return cls(
            rows,
            split,
            1 / np.bincount(rows)[rows],
            1 / np.bincount(peers)[peers],
            rows if patients is None else patients,
            np.asarray(labels, np.intp),
            risk if score is None else score,
            risk,
            call,
            np.zeros(n, bool) if incomplete is None else incomplete,
        )

    @classmethod
    def pool(
        cls, labels: Codes, patients: Positions, splits: list[Split], fits: list[Fit]
    ) -> "HeldOut":
        """From a recipe's fits. `labels` and `patients` run over the table that was split."""
        rows = np.concatenate([split.test for split in splits])
        risks = [np.full(f.score.shape, math.nan) if f.risk is None else f.risk for f in fits]
        return cls.of(
            labels[rows],
            np.concatenate(risks),
            np.concatenate([np.asarray(fit.call) for fit in fits]),
            patients=patients[rows],
            score=np.concatenate([fit.score for fit in fits]),
            split=np.repeat(np.arange(len(splits)), [len(split.test) for split in splits]),
            rows=rows,
            incomplete=np.concatenate([incomplete_rows(fit) for fit in fits]),
        )

    def among(self, kept: Flags) -> "HeldOut":
        return HeldOut(*(getattr(self, field.name)[kept] for field in fields(self)))

    def classes(self) -> list["HeldOut"]:
        """Each class against the rest. With two classes, the second alone."""
        if self.n_classes == 2:
            return [self]
        return [
            replace(
                self,
                labels=(self.labels == code).astype(np.intp),
                score=self.score[:, code],
                risk=self.risk[:, code],
                call=self.call == code,
            )
            for code in range(self.n_classes)
        ]

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.patients, self.split)

    @property
    def n_classes(self) -> int:
        return 2 if self.score.ndim == 1 else self.score.shape[1]

    @property
    def has_risks(self) -> bool:
        return not np.isnan(self.risk).any()

    @property
    def priority(self) -> Floats:
        """An order of the rows across splits: by risk, or else by rank in their own test part."""
        if self.has_risks:
            return self.risk
        return pd.Series(self.score).groupby(self.split).rank(pct=True).to_numpy()

    @property
    def claim(self) -> Floats:
        """`priority` for a confirmatory test. An Incomplete row is not positive, so is last."""
        return np.where(self.incomplete, 0.0, self.priority)

    @property
    def is_positive(self) -> Flags:
        return self.labels == 1

    @property
    def prevalence(self) -> float:
        return self.mean(self.is_positive)

    @property
    def mean_risk(self) -> float:
        return self.mean(self.risk) if self.risk.ndim == 1 else math.nan

    def count(self, among: Flags) -> float:
        return float(self.weight[among].sum())

    def count_patients(self, among: Flags) -> int:
        return int(np.count_nonzero(np.bincount(self.patients[among])))

    def effective_patients(self, among: Flags) -> float:
        return self.clusters.effective_patients(self.weight * among)

    def mean(self, values: NDArray[Any], among: Any = slice(None)) -> float:
        weights = self.weight[among]
        return float((values[among] * weights).sum() / weights.sum()) if len(weights) else math.nan


def incomplete_rows(fit: Fit) -> Flags:
    return np.zeros(len(fit.score), bool) if fit.incomplete is None else fit.incomplete
