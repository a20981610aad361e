"""The SHAP summary: a swarm of patients for each column."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from scipy.stats import rankdata

from labimbalance._core.columns import Columns
from labimbalance._core.estimators import Classifier
from labimbalance._display.plotting import BLUE, GREY, ORANGE, Picture, label, new_figure
from labimbalance._numeric.arrays import Frame, Matrix, Rows
from labimbalance._numeric.streams import Seed
from labimbalance.errors import InputError, arg, check_count
from labimbalance.plots._shap_values import chosen_classes, model_columns, shap_values

_BINS = 90


def shap_summary(
    model: Classifier,
    X: Rows | Frame,
    *,
    positive: Hashable = None,
    background: Rows | Frame | None = None,
    max_background: int | None = None,
    max_rows: int | None = 200,
    max_columns: int = 15,
    n_permutations: int = 1,
    random_state: Seed = 0,
) -> Picture:
    """A dot for each row and column, placed by its SHAP value and coloured by its result.

    Colour shows the result's rank. A hollow dot is a missing value, or a category with no order.

    Parameters
    ----------
    model, X, background, max_background, n_permutations, random_state
        As in `shap_values`.
    positive : label, optional
        The class whose output is explained. Needed if there are more than two.
    max_rows : int or None, default 200
        A larger table is sampled.
    max_columns : int, default 15
        The columns with the largest mean absolute value are shown.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it, and its `savefig` method saves it.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> forest = li.models.RandomForest(50, random_state=0).fit(X, y)
    >>> figure = li.plots.shap_summary(forest, X, max_rows=50)
    >>> sorted(label.get_text() for label in figure.axes[0].get_yticklabels())
    ['ALT (U/L)', 'Age (years)']
    """
    max_columns = check_count("max_columns", max_columns)
    labels, outputs = chosen_classes(model, positive)
    if len(outputs) > 1:
        raise InputError(
            "The picture shows one class.", f"Give {arg('positive', ...)} one of {labels}."
        )
    found = shap_values(
        model,
        X,
        positive=positive,
        background=background,
        max_background=max_background,
        max_rows=max_rows,
        n_permutations=n_permutations,
        random_state=random_state,
    )
    kinds = Columns.of(model_columns(model, X))
    sizes = np.abs(found.values).mean(axis=0)
    shown = np.argsort(-sizes, kind="stable")[:max_columns]
    edges = np.histogram_bin_edges(found.values[:, shown], _BINS)
    shades = LinearSegmentedColormap.from_list("results", [BLUE, "#e3d5c0", ORANGE])
    names = []
    with new_figure(height=1.7 + 0.38 * max(len(shown), 4)) as figure:
        axes: Any = figure.subplots()
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        for line, position in enumerate(shown):
            effects, results = found.values[:, position], found.data[:, position]
            name, levels = found.feature_names[position], kinds.levels[position]
            if len(levels) == 2:
                name = f"{name} (high: {levels[1]})"
            elif kinds.is_nominal[position]:
                results = np.full(len(results), np.nan)
            names.append(label(name, 36))
            heights, is_known = line + _swarm(effects, edges), ~np.isnan(results)
            colours = shades(_low_to_high(results[is_known]))
            look = {"s": 13, "rasterized": len(effects) > 500}
            axes.scatter(effects[is_known], heights[is_known], c=colours, linewidths=0, **look)
            hollow = {"facecolors": "none", "edgecolors": GREY, "linewidths": 0.6, "zorder": 0.9}
            axes.scatter(effects[~is_known], heights[~is_known], **hollow, **look)
        axes.set_yticks(range(len(shown)), names)
        axes.set_ylim(len(shown) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y")
        axes.set_xlabel(label(f"SHAP value: change in the {found.output_names}", 80))
        bar = figure.colorbar(ScalarMappable(cmap=shades), ax=axes, aspect=40, label="Result")
        bar.set_ticks([0, 1], labels=["Low", "High"])
        figure.supxlabel(
            f"{len(found.values):,} rows; {len(shown)} of {len(sizes)} columns. "
            "Hollow: no result, or a category with no order.",
            fontsize=9,
        )
    return figure


def _low_to_high(results: Matrix) -> Matrix:
    """Ranks from 0 to 1, so that one extreme result does not wash out the colours."""
    ranks = rankdata(results)
    if not len(ranks) or not np.ptp(ranks):
        return np.full(len(ranks), 0.5)
    return (ranks - ranks.min()) / np.ptp(ranks)


def _swarm(effects: Matrix, edges: Matrix) -> Matrix:
    """Offsets that stack the dots of each bin to either side of their line."""
    bins = np.digitize(effects, edges)
    order = bins.argsort(kind="stable")
    places = np.empty(len(bins))
    places[order] = np.arange(len(bins)) - bins[order].searchsorted(bins[order])
    steps = np.ceil(places / 2) * (-1) ** places
    return steps * min(0.1, 0.38 / max(np.abs(steps).max(), 1))
