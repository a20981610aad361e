"""A finished study: its analyses gathered, and the ways to show it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labimbalance.study._breakdown import Breakdown
from labimbalance.study._consequences import Consequences, Shares
from labimbalance.study._recipe import Recipe
from labimbalance.study._reliability import Reliability

if TYPE_CHECKING:
    from labimbalance.scoring import FinalModel


@dataclass(frozen=True, repr=False, eq=False)
class Study(Reliability, Consequences, Breakdown):
    """The results of `run_study`. No analysis fits a model again.

    docs/report.md lists the analyses. Those of one recipe take the best by default.

    Attributes
    ----------
    cohort : Cohort
        The rows and columns used, and those left out with the reasons.
    recipes : list of Recipe
    splits : list of (train, test)
        Positions among the cohort's rows.
    """

    def final_model(
        self, recipe: Recipe | str | None = None, *, n_jobs: int | None = -1
    ) -> "FinalModel":
        """Fit a recipe, by default the best, on all rows, as it was fitted in each split."""
        from labimbalance.scoring import fit_final_model

        return fit_final_model(self, recipe, n_jobs)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the study, with its de-identified rows, to one file that `load_study` opens."""
        from labimbalance.storage import save_study

        return save_study(self, path)

    # The report package lies above this one, so these methods import it only when called.

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        prevalence: Shares | None = None,
    ) -> Path:
        """Write the report, one self-contained HTML page, and give its path.

        `prevalence` is a share, or a list of them, at which to show predictive values.
        """
        from labimbalance.report import write_report

        return write_report(self, path, title, prevalence)

    def plot(
        self, kind: str = "auc", *, recipe: str | Recipe | None = None, metric: str | None = None
    ) -> Any:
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
        """
        from labimbalance.report import draw

        return draw(self, kind, recipe=recipe, metric=metric)

    def __repr__(self) -> str:
        from labimbalance.report import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from labimbalance.report import as_notebook_html

        return as_notebook_html(self)
