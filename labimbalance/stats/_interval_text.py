"""Figures and their intervals, as a table to read."""

from collections.abc import Sequence

import pandas as pd

from labimbalance._core.arrow import takes_arrow
from labimbalance._display.frames import holds_p_values
from labimbalance._display.pages import fixed, p_value
from labimbalance.errors import check_choice, check_count


@takes_arrow
def interval_text(
    table: pd.DataFrame, columns: str | Sequence[str] | None = None, *, places: int = 3
) -> pd.DataFrame:
    """Write each figure with its interval in one cell, as "0.812 (0.770 to 0.851)".

    Parameters
    ----------
    table : DataFrame
        Such as `study.summary()`, where `auc` has its interval in `auc_low` and `auc_high`.
    columns : str or list of str, optional
        The columns to keep; by default all. One without an interval is only rounded, and a
        p-value under 0.001 reads "<0.001".
    places : int, default 3
        The number of decimal places.

    Returns
    -------
    DataFrame
        The same rows, ready for `write_table`.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"auc": [0.8123], "auc_low": [0.7704], "auc_high": [0.8512]})
    >>> li.stats.interval_text(table, places=2)
                       auc
    0  0.81 (0.77 to 0.85)
    """
    places = check_count("places", places, 0)
    ends = {f"{name}_{end}" for name in table for end in ("low", "high")}
    choices = [name for name in table if name not in ends]
    names = choices if columns is None else [columns] if isinstance(columns, str) else columns
    for name in names:
        check_choice("columns", name, choices)
    text = table[list(names)].round(places)
    for name in names:
        if f"{name}_low" in table and f"{name}_high" in table:
            figures = table[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)
            text[name] = [_cell(*row, places=places) for row in figures]
        elif holds_p_values(table[name]):
            text[name] = table[name].map(p_value)
    return text


def _cell(value: float, low: float, high: float, *, places: int) -> str:
    if pd.isna(low) or pd.isna(high):
        return fixed(value, places)
    return f"{fixed(value, places)} ({fixed(low, places)} to {fixed(high, places)})"
