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
    """The result of `FinalModel.monitor`. Its tables are exact; all that it prints or draws
    withholds counts of 1 to 4.

    Attributes
    ----------
    table : DataFrame
        A row for each period, in order: `rows`, a boolean `alarm` and its `reason`, `flag_rate`,
        `incomplete`, `ppv`, `observed_over_expected`, and each analyte's median and missing share.
    alarms : DataFrame
        A row for each period and chart with an alarm: the `column`, its `bias`, `calls_changed`,
        and whether the alarm is `current`.
    charts : DataFrame
        Every chart's points, centre lines and limits.
    in_alarm : bool
        Whether any alarm is current.
    baseline : tuple of str
        The baseline's periods; empty if the reference is the training summary.
    rows_left_out : int
        Those with no usable date.
    cautions : list of str
    """

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write the charts and alarms as `.html` or `.docx`, by the suffix, and give its path.

        Parameters
        ----------
        path : path
        title : str, optional
        """
        return write_atomically(path, monitoring_page(self, path, title, fingerprint(self.model)))

    def plot(self, charts: str | Sequence[str] | None = None) -> "Figure":
        """Levey-Jennings and EWMA charts, side by side.

        Parameters
        ----------
        charts : str or list of str, optional
            Columns of the model, or names such as "Flag rate". By default the model's output, and
            the four analytes whose alarms change most calls.
        """
        return monitoring_figure(self, charts)

    def __repr__(self) -> str:
        return monitoring_as_text(self)

    def _repr_html_(self) -> str:
        return monitoring_as_html(self)
