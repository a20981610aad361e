"""The correlation heat map."""

from collections.abc import Hashable, Sequence
from typing import Any

import matplotlib
import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from labimbalance._core.arrow import takes_arrow
from labimbalance._core.columns import Columns
from labimbalance._display.plotting import Picture, label, new_figure
from labimbalance._numeric.arrays import Frame, Matrix, Rows
from labimbalance.errors import InputError, arg
from labimbalance.plots._input import as_frame, measurements, named_columns
from labimbalance.prepare.spearman import FEWEST_SHARED_ROWS, has_order, mid_ranks, spearman

MAX_COLUMNS = 200
_MOST_WITH_NUMBERS = 20
_UNKNOWN = "#b9c0c7"


@takes_arrow
def correlations(
    table: Rows | Frame, columns: Sequence[Hashable] | None = None, *, group: bool = True
) -> Picture:
    """A heat map of Spearman's correlations, each over the rows where both columns have a result.

    Numbers, ordered categories and two-level categories are drawn. Dates, identifiers, other
    categories, and columns that are constant or nearly empty are left out, and counted below the
    map. A pair that shares under 20 rows is grey.

    A category with two levels is named with the level that counts as high, as in "Sex = Male".

    Parameters
    ----------
    table : DataFrame, LabTable or array
        The results.
    columns : list, optional
        The columns to draw. By default all of them, up to 200.
    group : bool, default True
        Put correlated columns side by side. False keeps the table's order.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it, and its `savefig` method saves it.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> figure = li.plots.correlations(data, ["ALT (U/L)", "AST (U/L)", "Sex"], group=False)
    >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
    ['ALT (U/L)', 'AST (U/L)', 'Sex = Male']
    """
    chosen = as_frame(table)
    usable = measurements(table)
    if columns is not None:
        chosen = named_columns(chosen, [columns] if isinstance(columns, str) else columns)
        usable = usable[[name for name in chosen if name in usable]]
    kinds = Columns.of(usable)
    is_full_enough = usable.count().to_numpy() >= min(FEWEST_SHARED_ROWS, len(usable))
    drawn = np.flatnonzero(has_order(kinds) & is_full_enough) if kinds.names else np.arange(0)
    if not 2 <= len(drawn) <= MAX_COLUMNS:
        raise InputError(
            f"A heat map needs from 2 to {MAX_COLUMNS} columns of numbers or ordered labels that "
            f"vary, and there are {len(drawn)}.",
            f"Choose them with {arg('columns', ...)}.",
        )
    kinds = kinds.take(drawn)
    matrix, _ = spearman(*mid_ranks(kinds.encode(usable.take(drawn, axis=1))))
    # A two-level category is named with its higher level, or its sign would mean nothing.
    names = [
        f"{label(name, 200)} = {levels[1]}" if len(levels) == 2 else name
        for name, levels in zip(kinds.names, kinds.levels, strict=True)
    ]
    order = _alike_together(matrix) if group else np.arange(len(names))
    note = f"{len(usable):,} rows."
    if np.isnan(matrix).any():
        note += " Grey: too few shared results, or no spread in them."
    if left_out := chosen.shape[1] - len(names):
        note += f" Left out, having no order or too few values: {left_out} column(s)."
    return _draw(matrix[np.ix_(order, order)], [names[i] for i in order], note)


def _alike_together(matrix: Matrix) -> Any:
    distances = squareform(1 - np.abs(np.nan_to_num(matrix)), checks=False)
    return leaves_list(linkage(distances, "average", optimal_ordering=True))


def _draw(matrix: Matrix, names: list[Any], note: str) -> Picture:
    n_columns = len(names)
    has_numbers = n_columns <= _MOST_WITH_NUMBERS
    labels = [label(name, 200) for name in names]
    labels = [text if len(text) <= 48 else f"{text[:28]}…{text[-19:]}" for text in labels]
    side = max(3.5, n_columns * (0.4 if has_numbers else 0.16))
    margin = 0.07 * max(map(len, labels))
    with new_figure(side + margin + 1.6, side + margin + 0.9) as figure:
        axes = figure.subplots()
        colours = matplotlib.colormaps["RdBu_r"].with_extremes(bad=_UNKNOWN)
        image = axes.imshow(matrix, colours, vmin=-1, vmax=1, interpolation="none")
        size = 9 if has_numbers else 8
        axes.set_xticks(range(n_columns), labels, rotation=90, fontsize=size)
        axes.set_yticks(range(n_columns), labels, fontsize=size)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        for row, column in np.argwhere(np.isfinite(matrix) & has_numbers):
            value = matrix[row, column]
            ink = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, f"{value:z.2f}", ha="center", va="center", size=7.5, color=ink)
        figure.colorbar(image, shrink=min(0.8, 3.5 / side), label="Spearman's correlation")
        figure.supxlabel(label(note, int(13 * figure.get_figwidth())), fontsize=9)
    return figure
