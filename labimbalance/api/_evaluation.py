"""A model's evaluation, as users see it."""

import os
from pathlib import Path

import pandas as pd

from labimbalance._core.files import write_atomically
from labimbalance.errors import InputError, arg
from labimbalance.report import evaluation_as_html, evaluation_as_text, evaluation_page
from labimbalance.scoring import EvaluationRecord
from labimbalance.storage.fingerprint import fingerprint
from labimbalance.study import analysis
from labimbalance.study.analysis import FEWEST_CASES, HeldOut, Shares


class Evaluation(EvaluationRecord):
    """The result of `FinalModel.evaluate`.

    Attributes
    ----------
    metrics : DataFrame
        Each metric's `estimate`, with `low` and `high` for its 95% CI. Equivocal and Incomplete
        calls count as not positive.
    drift : DataFrame
        As from `FinalModel.drift`, for the evaluated rows.
    predictions : DataFrame
        Each evaluated row's `truth`, `call` and `risk` (or a `risk_` column for each class).
    rows_left_out : dict
        A count for each reason.
    cautions : list of str
    data_fingerprint : str
        Identifies the evaluated rows.
    """

    def subgroups(self, *, fewest_cases: int = FEWEST_CASES, overall: bool = False) -> pd.DataFrame:
        """Accuracy by sex, age and `evaluate`'s `subgroups`, as in `Study.subgroups`."""
        held = self._of_two_classes("Subgroups")
        return analysis.subgroup_table(
            held, self.groups, fewest_cases=fewest_cases, overall=overall
        )

    def against_practice(self) -> pd.DataFrame:
        """The model against each rule of current practice, as in `Study.against_practice`."""
        if not self.practice:
            raise InputError(
                "There is no rule to compare with.", f"Give evaluate {arg('practice')}."
            )
        return analysis.practice_table(self.held, self.practice)

    def calibration(self, *, bins: int = 10) -> pd.DataFrame:
        """Groups of rows by rising risk, with the share observed, as in `Study.calibration`."""
        return analysis.calibration_table(self._of_two_classes("Calibration tables"), bins)

    def decision_curve(
        self, *, thresholds: Shares | None = None, prevalence: float | None = None
    ) -> pd.DataFrame:
        """Net benefit at each of the `thresholds`, as in `Study.decision_curve`."""
        held = self._of_two_classes("Decision curves")
        return analysis.net_benefit_table(
            held, self.practice, thresholds=thresholds, prevalence=prevalence
        )

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write the evaluation as `.html` or `.docx`, by the suffix, and give its path."""
        return write_atomically(path, evaluation_page(self, path, title, fingerprint(self.model)))

    def _of_two_classes(self, what: str) -> HeldOut:
        if not self.model.positive_label:
            raise InputError(f"{what} need a model with two classes.")
        return self.held

    def __repr__(self) -> str:
        return evaluation_as_text(self)

    def _repr_html_(self) -> str:
        return evaluation_as_html(self)
