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
    """The findings of a study, as `run_study` or `load_study` gives them.

    Print it to read the main findings, and use `report` to write them all out. Most other methods
    give one of the report's tables as a DataFrame, in which a column that ends in `_low` or `_high`
    is an end of a 95% CI. Their figures come from held-out rows, which the model being tested had
    not seen. `final_model` gives a model to use on new patients.

    Attributes
    ----------
    cohort : Cohort
        The rows and columns used, and those left out with the reasons.
    recipes : list of Recipe
        The recipes that were compared.
    splits : list of (train, test)
        The rows of each cross-validation split, as positions among the cohort's rows.

    Examples
    --------
    The examples of the methods all start from this `data` and `study`.

    >>> data = li.simulate_hepatitis(1000, 100)
    >>> recipes = li.recipe_grid(balance=[None, "smote"], model="logistic")
    >>> study = li.run_study(
    ...     data,
    ...     outcome="HBsAg",
    ...     patient_id="Patient ID",
    ...     recipes=[*recipes, li.Recipe(model="equation")],
    ...     practice={"Raised ALT": "ALT > 40"},
    ...     cv=5,
    ... )
    >>> study.beats_chance
    True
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
        """Fit a recipe on all the rows, to give a model for use on new patients.

        Parameters
        ----------
        recipe : str or Recipe, optional
            One of the study's recipes, or its name. "recommended" gives the model that the report
            signs for. By default, or with "best", it is the one with the highest AUC, which may be
            another.
        required : str or list of str
            A row that lacks one of these predictors, or one that the study required, is called
            Incomplete. The model's `performance` allows for that.
        n_jobs : int, default -1
            The number of processor cores to use; -1 for all.

        Returns
        -------
        FinalModel
            It is fitted just as it was in each split, so the study's figures describe it.

        Examples
        --------
        >>> model = study.final_model("Equation")
        >>> model.recipe, model.positive_label
        ('Equation', 'Positive')
        """
        model = final_model(requiring(self, required), recipe, n_jobs)
        if recipe is None:
            warn_unless_reported(self, model)
        return model

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the study to one file, which `load_study` opens.

        Parameters
        ----------
        path : path
            The file to write. It holds the patients' rows, without their identifiers.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> study.save("hbsag.study").name
        'hbsag.study'
        """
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
        """Write the study's report. It opens with two pages to sign.

        Parameters
        ----------
        path : path
            Ends in `.html`, for one self-contained page, or `.docx`, for Word.
        title : str, optional
            The heading of the first page.
        prevalence : float or list of float, optional
            Shares at which the appendix shows predictive values.
        detail : {"full", "summary"}
            "summary" leaves out the appendix.
        about : dict or path, optional
            Your answers to the TRIPOD+AI items, or a TOML or JSON file of them. The two pages to
            sign show `intended_use`, `setting`, `data_source`, `dates`, `reference_standard`,
            `limitations`, `laboratory`, `prepared_by` and `approved_by`. The appendix lists the
            items that are not stated. `labels` is a dict of what to call each column.
        criteria : dict, optional
            Acceptance criteria, each shown as "met" or "not met", such as `{"sensitivity": ">=0.6",
            "ppv": ">=5%", "calibration_slope": "0.8 to 1.2"}`. To judge an end of the 95% CI, add
            `_low` or `_high` to the name.
        model : str, Recipe or FinalModel, optional
            The model to sign for: by default "recommended", or "best", or any that was tested.
            It is fitted on all rows, once, and ``final_model("recommended")`` then gives it.
        n_jobs : int, default -1
            The number of processor cores for that fit; -1 for all.

        Returns
        -------
        pathlib.Path
            The file that was written. It holds no patient's identifier or row.

        Examples
        --------
        >>> path = study.report(
        ...     "hbsag.html",
        ...     detail="summary",
        ...     about={"intended_use": "To choose who is offered an HBsAg test."},
        ...     criteria={"auc": ">=0.7"},
        ... )
        >>> path.name
        'hbsag.html'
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
        """Draw one of the report's figures.

        Parameters
        ----------
        kind : str, default "auc"
            Of the study: "auc", "roc", "precision_recall", "importance", "regions", "panel_sizes",
            "drift" or "oversampling". Of one recipe: "calibration", "risk_distribution",
            "decision_curve", "workload", "subgroups", "confusion_matrix" or "class_roc".
        recipe : str or Recipe, optional
            One of the study's recipes, or its name. By default the one with the highest AUC.
        metric : str, optional
            For "oversampling"; by default "auc".
        prevalence : float, optional
            For "decision_curve"; by default the study's own.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its `savefig` method saves it.

        Examples
        --------
        >>> figure = study.plot("roc")
        >>> figure.savefig("roc.png")
        >>> figure.axes[0].get_ylabel()
        'Sensitivity'
        """
        return drawing().draw(self, kind, recipe=recipe, metric=metric, prevalence=prevalence)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_notebook_html(self)


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open a study that `Study.save` wrote. No code from the file is run.

    It raises an `InputError` if the file is damaged, is not a study, or is from a newer release.

    Parameters
    ----------
    path : path
        The saved file.

    Returns
    -------
    Study
        It gives the same tables, report and final models as the study that was saved.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> study = li.run_study(data, "HBsAg", recipes=li.Recipe(model="logistic"), cv=3)
    >>> path = study.save("hbsag.study")
    >>> li.load_study("hbsag.study").best
    'Logistic regression'
    """
    return recast(storage.open_study(path), Study)
