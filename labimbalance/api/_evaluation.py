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
    """How a model did on later or outside patients, as `FinalModel.evaluate` gives it.

    Print it to read the finding, and use `report` to write it out.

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
        What a reader of these figures should know.
    data_fingerprint : str
        Identifies the evaluated rows.

    Examples
    --------
    The examples of the methods all start from this `evaluation`.

    >>> data = li.simulate_hepatitis(1000, 100)
    >>> study = li.run_study(data, "HBsAg", recipes=li.Recipe(model="equation"), cv=3)
    >>> later = li.simulate_hepatitis(600, 60, random_state=1)
    >>> evaluation = study.final_model().evaluate(later, practice={"Raised ALT": "ALT > 40"})
    >>> evaluation.metrics.loc[["auc"]].round(2)
            estimate   low  high
    metric
    auc         0.79  0.72  0.85
    """

    def subgroups(self, *, fewest_cases: int = FEWEST_CASES, overall: bool = False) -> pd.DataFrame:
        """Accuracy by sex, age and any `subgroups` that were given to `evaluate`.

        Parameters
        ----------
        fewest_cases : int, default 10
            A group with fewer positive, or negative, patients is marked `too_few`, with no figures.
        overall : bool, default False
            Start with a row for "All patients".

        Returns
        -------
        DataFrame
            A row for each group, with the columns of `Study.subgroups`.

        Examples
        --------
        >>> evaluation.subgroups().query("column == 'Sex'")[["group", "rows", "auc"]].round(2)
            group  rows   auc
        0  Female   292  0.73
        1    Male   308  0.82
        """
        held = self._of_two_classes("Subgroups")
        return analysis.subgroup_table(
            held, self.groups, fewest_cases=fewest_cases, overall=overall
        )

    def against_practice(self) -> pd.DataFrame:
        """Whether the model beats each rule of current practice in these patients.

        Returns
        -------
        DataFrame
            For each rule: the `tests` that it triggers, the `cases` that it finds, the
            `model_cases` that the model finds with as many tests, and the other columns of
            `Study.against_practice`.

        Examples
        --------
        >>> evaluation.against_practice()[["tests", "cases", "model_cases"]].round()
                    tests  cases  model_cases
        rule
        Raised ALT  136.0   33.0         36.0
        """
        if not self.practice:
            raise InputError(
                "There is no rule to compare with.", f"Give evaluate {arg('practice')}."
            )
        return analysis.practice_table(self.held, self.practice)

    def calibration(self, *, bins: int = 10) -> pd.DataFrame:
        """Whether the predicted risks agree with the share of patients who had the outcome.

        Parameters
        ----------
        bins : int, default 10
            The most groups to make, by rising risk.

        Returns
        -------
        DataFrame
            For each group: its `rows`, their mean `risk`, and the share `observed`, with its 95%
            CI.

        Examples
        --------
        >>> evaluation.calibration(bins=2)[["risk", "observed"]].round(2)
           risk  observed
        0  0.05      0.04
        1  0.22      0.23
        """
        return analysis.calibration_table(self._of_two_classes("Calibration tables"), bins)

    def decision_curve(
        self, *, thresholds: Shares | None = None, prevalence: float | None = None
    ) -> pd.DataFrame:
        """The net benefit of following up the patients whose risk reaches each threshold.

        Parameters
        ----------
        thresholds, prevalence : optional
            The risks to try, and another prevalence to assume, as in `Study.decision_curve`.

        Returns
        -------
        DataFrame
            For each `threshold`: the `net_benefit` of the model, of `test_all` and of each rule.

        Examples
        --------
        >>> evaluation.decision_curve(thresholds=[0.05, 0.2]).round(2)
           threshold  net_benefit  test_all  Raised ALT
        0       0.05         0.06      0.05        0.05
        1       0.20         0.02     -0.13        0.01
        """
        held = self._of_two_classes("Decision curves")
        return analysis.net_benefit_table(
            held, self.practice, thresholds=thresholds, prevalence=prevalence
        )

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write the evaluation's report.

        Parameters
        ----------
        path : path
            Ends in `.html`, for one self-contained page, or `.docx`, for Word.
        title : str, optional
            The heading of the first page.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> evaluation.report("evaluation.html").name
        'evaluation.html'
        """
        return write_atomically(path, evaluation_page(self, path, title, fingerprint(self.model)))

    def _of_two_classes(self, what: str) -> HeldOut:
        if not self.model.positive_label:
            raise InputError(f"{what} need a model with two classes.")
        return self.held

    def __repr__(self) -> str:
        return evaluation_as_text(self)

    def _repr_html_(self) -> str:
        return evaluation_as_html(self)
