"""A finished study, as users see it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from labimbalance import storage
from labimbalance._core.records import recast
from labimbalance.api._model import FinalModel
from labimbalance.api._reporting import final_model, to_report, warn_unless_reported
from labimbalance.pipeline import Recipe
from labimbalance.report import (
    About,
    Criteria,
    Detail,
    ReportRequest,
    as_notebook_html,
    as_text,
    drawing,
    recommended_recipe,
    write_study_report,
)
from labimbalance.study import analysis
from labimbalance.study.analysis import Shares
from labimbalance.study.record import StudyRecord
from labimbalance.study.run import requiring
from labimbalance.validation import to_r

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Study(StudyRecord):
    """The results of `run_study`. No analysis fits a recipe again.

    docs/how-to/sign-a-report.md lists the analyses. Those of one recipe take the best by default.

    Attributes
    ----------
    cohort : Cohort
        The rows and columns used, and those left out with the reasons.
    recipes : list of Recipe
    splits : list of (train, test)
        Positions among the cohort's rows.
    """

    summary = analysis.summary
    winner = analysis.winner
    against_best = analysis.against_best
    against_practice = analysis.against_practice
    simplicity = analysis.simplicity
    compare = analysis.compare
    verdicts = analysis.verdicts
    standings = analysis.standings
    balancing_verdict = analysis.balancing_verdict
    oversampling = analysis.oversampling
    anova = analysis.anova
    class_counts = analysis.class_counts
    cohort_table = analysis.cohort_table
    missingness = analysis.missingness
    balancing = analysis.balancing
    tuning = analysis.tuning
    selection_frequency = analysis.selection_frequency
    lab_indices = analysis.lab_indices
    per_class = analysis.per_class
    confusion_matrix = analysis.confusion_matrix
    subgroups = analysis.subgroups
    calibration = analysis.calibration
    risk_distribution = analysis.risk_distribution
    decision_curve = analysis.decision_curve
    workload = analysis.workload
    predictive_values = analysis.predictive_values
    sample_size = analysis.sample_size
    panel_sizes = analysis.panel_sizes
    robustness = analysis.robustness
    drift = analysis.drift
    to_r = to_r

    @property
    def best(self) -> str | None:
        """The name of the recipe with the highest mean AUC; None if every recipe failed."""
        return analysis.best_recipe(self)

    @property
    def recommended(self) -> str | None:
        """The simplest recipe within 0.02 of the best AUC; None if no recipe beats chance."""
        return recommended_recipe(self)

    @property
    def beats_chance(self) -> bool:
        """Whether the best recipe is clearly better than guessing, given how many were tried."""
        return analysis.beats_chance(self)

    @property
    def scores(self) -> pd.DataFrame:
        """The metrics of each recipe in each split, with its cut-off, settings and any `error`."""
        return analysis.score_table(self)

    @property
    def predictions(self) -> pd.DataFrame:
        """Every held-out row, by recipe and split: `is_positive`, `score`, `risk` and `call`.

        `row` is a position in your DataFrame, or in `read_table(path).data`. `label` is that row's
        index label, which a saved study lacks. A multiclass study has `truth`, and a score and a
        risk for each class.
        """
        return analysis.prediction_table(self)

    def final_model(
        self,
        recipe: Recipe | str | None = None,
        *,
        required: str | Sequence[str] = (),
        n_jobs: int | None = -1,
    ) -> FinalModel:
        """Fit a recipe on all rows, as it was fitted in each split.

        Parameters
        ----------
        recipe : str or Recipe, optional
            "recommended" gives the model that the report signs for. The default, "best", gives
            the one with the highest AUC, which may be another.
        required : str or list of str
            A row that lacks one of these predictors, or one that the study required, is called
            Incomplete. The model's `performance` allows for that.
        n_jobs : int, default -1
        """
        model = final_model(requiring(self, required), recipe, n_jobs)
        if recipe is None:
            warn_unless_reported(self, model)
        return model

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the study, with its de-identified rows, to one file that `load_study` opens."""
        return storage.save_study(self, path)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        prevalence: Shares | None = None,
        detail: Detail = "full",
        about: About | None = None,
        criteria: Criteria | None = None,
        model: FinalModel | Recipe | str | None = None,
        n_jobs: int | None = -1,
    ) -> Path:
        """Write the report, and give its path. It opens with two pages to sign.

        Parameters
        ----------
        path : path
            Ends in `.html`, for one self-contained page, or `.docx`, for Word.
        title : str, optional
        prevalence : float or list of float, optional
            Shares at which the appendix shows predictive values.
        detail : {"full", "summary"}
            "summary" leaves out the appendix.
        about : dict or path, optional
            Answers to the TRIPOD+AI items, such as `intended_use`; or a TOML or JSON file of
            them. docs/how-to/sign-a-report.md lists the keys.
        criteria : dict, optional
            Acceptance criteria, such as ``{"sensitivity": ">=0.6", "ppv": ">=5%"}``.
        model : str, Recipe or FinalModel, optional
            The model to sign for: by default "recommended", or "best", or any that was tested.
            It is fitted on all rows, once, and ``final_model("recommended")`` then gives it.
        n_jobs : int, default -1
            Cores for that fit.
        """
        request = ReportRequest.read(path, title, prevalence, detail, about, criteria)
        study, fitted = to_report(self, model, n_jobs)
        return write_study_report(study, request, fitted, fitted.fingerprint if fitted else None)

    def plot(
        self,
        kind: str = "auc",
        *,
        recipe: str | Recipe | None = None,
        metric: str | None = None,
        prevalence: float | None = None,
    ) -> "Figure":
        """A matplotlib figure.

        Parameters
        ----------
        kind : str, default "auc"
            Of the study: "auc", "roc", "precision_recall", "importance", "regions", "panel_sizes",
            "drift" or "oversampling". Of one recipe: "calibration", "risk_distribution",
            "decision_curve", "workload", "subgroups", "confusion_matrix" or "class_roc".
        recipe : str or Recipe, optional
            By default the best.
        metric : str, optional
            For "oversampling"; by default "auc".
        prevalence : float, optional
            For "decision_curve"; by default the study's own.
        """
        return drawing().draw(self, kind, recipe=recipe, metric=metric, prevalence=prevalence)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_notebook_html(self)


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open a study that `Study.save` wrote. No code from the file is run.

    It raises an `InputError` if the file is damaged, is not a study, or is from a newer release.
    """
    return recast(storage.open_study(path), Study)
