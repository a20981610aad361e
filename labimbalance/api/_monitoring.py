"""A model's monitoring, as users see it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from labimbalance._core.files import write_atomically
from labimbalance.report.monitoring import (
    monitoring_as_html,
    monitoring_as_text,
    monitoring_figure,
    monitoring_page,
)
from labimbalance.scoring.monitor import MonitoringRecord
from labimbalance.storage.fingerprint import fingerprint

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Monitoring(MonitoringRecord):
    """Control charts and alarms for a model in use, as `FinalModel.monitor` gives them.

    Print it to read the finding, and use `report` to write it out. Its tables are exact; all that
    it prints or draws withholds counts of 1 to 4.

    Attributes
    ----------
    table : DataFrame
        A row for each period, in order: `rows`, a boolean `alarm` and its `reason`, `flag_rate`,
        `incomplete`, `ppv`, `observed_over_expected`, and each analyte's median and missing share.
    alarms : DataFrame
        A row for each `period` and `chart` with an alarm. It gives the `column`, the `rule` that
        fired, the `direction`, and the `value` beside its `reference`. `bias` is the proportional
        change in an analyte. `calls_changed` counts the calls that would differ without that shift,
        and `extra_flags` the net flags that it adds. `unit` says if the results fit another unit,
        and `current` that no later period has cleared the alarm.
    charts : DataFrame
        Every chart's points, centre lines and limits.
    in_alarm : bool
        Whether any alarm is current.
    baseline : tuple of str
        The baseline's periods; empty if the reference is the training summary.
    rows_left_out : int
        The number of rows with no usable date.
    cautions : list of str
        What a reader of the charts should know.

    Examples
    --------
    The examples of the methods start from this `monitoring`, in which AST reads high in March.

    >>> data = li.simulate_hepatitis(500, 50)
    >>> study = li.run_study(data, "HBsAg", recipes=li.Recipe(model="equation"), cv=3)
    >>> later = li.simulate_hepatitis(600, 60, random_state=1)
    >>> later["Month"] = ["2024-01", "2024-02", "2024-03"] * 200
    >>> later.loc[later["Month"] == "2024-03", "AST (U/L)"] *= 1.5
    >>> monitoring = study.final_model().monitor(later, date="Month")
    >>> monitoring.table[["rows", "alarm"]]
             rows  alarm
    period
    2024-01   200  False
    2024-02   200  False
    2024-03   200   True
    """

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write the finding, the charts and the alarms as a report to sign.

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
        >>> monitoring.report("monitoring.html").name
        'monitoring.html'
        """
        return write_atomically(path, monitoring_page(self, path, title, fingerprint(self.model)))

    def plot(self, charts: str | Sequence[str] | None = None) -> "Figure":
        """Levey-Jennings and EWMA charts, side by side.

        Parameters
        ----------
        charts : str or list of str, optional
            Columns of the model, or names such as "Flag rate". By default the model's output, and
            the four analytes whose alarms change most calls.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its `savefig` method saves it.

        Examples
        --------
        >>> figure = monitoring.plot("AST (U/L)")
        >>> figure.savefig("ast.png")
        >>> [panel.get_title("left") for panel in figure.axes]
        ['AST, U/L', 'EWMA', 'AST, missing', 'EWMA']
        """
        return monitoring_figure(self, charts)

    def __repr__(self) -> str:
        return monitoring_as_text(self)

    def _repr_html_(self) -> str:
        return monitoring_as_html(self)
