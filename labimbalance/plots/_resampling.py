"""What a sampler does to a table, on its first two principal components."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from labimbalance._core.arrow import takes_arrow
from labimbalance._core.classes import check_one_for_each_row, learn_classes
from labimbalance._core.estimators import Resampler, seeded_clone
from labimbalance._display.plotting import BLUE, COLOURS, GREY, Picture, label, new_figure
from labimbalance._numeric.arrays import Codes, Frame, Labels, Matrix, Rows
from labimbalance._numeric.streams import Seed, fixed_seed
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.impute import SimpleImputer
from labimbalance.plots._input import as_frame, measurements, named_columns
from labimbalance.prepare import ColumnScaler, NormalScores, OneHot
from labimbalance.sampling.base import Sampler

_SCALES = {"normal_scores": "normal scores", "standard": "standardised results"}
_CLASS_COLOURS = (GREY, *COLOURS[1::-1], *COLOURS[2:])
_MOST_VECTOR_POINTS = 2000


def resampling(
    sampler: Resampler,
    X: Rows | Frame,
    y: Labels | str | int,
    *,
    scale: Literal["normal_scores", "standard"] = "normal_scores",
    random_state: Seed = 0,
) -> Picture:
    """The rows before and after resampling, with synthetic and repeated rows marked.

    Both panels use the principal components of the real rows. Missing values are first imputed with
    medians. Rows with no outcome are left out, as are dates, identifiers and constant columns.

    Crosses are synthetic rows, rings are repeated rows, and the legend counts each kind.

    Parameters
    ----------
    sampler : sampler
        One of ours or of imbalanced-learn's. A copy is fitted.
    X : DataFrame, LabTable or array
        The predictors.
    y : array or str
        The classes, or the name of their column in `X`.
    scale : "normal_scores" or "standard", default "normal_scores"
        How the picture, not the sampler, sees the columns. On standardised results a few extreme
        patients can fill the axes.
    random_state : int, default 0
        For a sampler that has no seed of its own.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it, and its `savefig` method saves it.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> figure = li.plots.resampling(li.sampling.SMOTE(), X, y)
    >>> [panel.get_title() for panel in figure.axes]
    ['Before', 'After SMOTE']
    """
    check_choice("scale", scale, _SCALES)
    if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
        raise InputError(
            f"{arg('sampler', sampler)} cannot resample.",
            "Give one such as labimbalance.sampling.SMOTE().",
        )
    sampler = seeded_clone(sampler, fixed_seed(random_state))
    table, y = _labelled_rows(X, y)
    classes, codes = learn_classes(sampler, y, len(table))
    if len(classes) > len(_CLASS_COLOURS):
        raise InputError(
            f"{arg('y')} has {len(classes)} classes, "
            f"and the picture can tell {len(_CLASS_COLOURS)} apart.",
            "Merge the rare ones.",
        )
    before = SimpleImputer().fit_transform(table).reset_index(drop=True)
    if not isinstance(sampler, Sampler) and not hasattr(sampler, "categorical_features"):
        before = OneHot().fit_transform(before)
    after, new_y = sampler.fit_resample(before, y)
    new_codes = pd.Index(classes).get_indexer(np.ravel(new_y))
    scores = NormalScores() if scale == "normal_scores" else None
    view = make_pipeline(scores, ColumnScaler(), OneHot(), PCA(2, random_state=0)).fit(before)
    origins = _origins(sampler, before.assign(_class=codes), after.assign(_class=new_codes))
    note = f"Principal components of the real rows' {_SCALES[scale]}, in {table.shape[1]} columns."
    if gaps := table.isna().to_numpy().mean():
        note += f" Missing values ({gaps:.1%} of cells) were imputed with medians."
    largest_first = np.argsort(-np.bincount(codes), kind="stable")
    styles = [
        (c, classes[c], colour) for c, colour in zip(largest_first, _CLASS_COLOURS, strict=False)
    ]
    with new_figure(height=5.4) as figure:
        left, right = figure.subplots(1, 2, sharex=True, sharey=True)
        _scatter(left, view.transform(before), codes, np.full(len(codes), "real"), styles)
        _scatter(right, view.transform(after), new_codes, origins, styles)
        shares = view[-1].explained_variance_ratio_
        left.set(title="Before", ylabel=f"Component 2 ({shares[1]:.0%} of variance)")
        right.set_title(f"After {type(getattr(sampler, 'sampler', sampler)).__name__}")
        for axes in (left, right):
            axes.set_xlabel(f"Component 1 ({shares[0]:.0%} of variance)")
        figure.supxlabel(note, fontsize=9)
    return figure


@takes_arrow
def _labelled_rows(X: Rows | Frame, y: Any) -> tuple[pd.DataFrame, NDArray[Any]]:
    table = measurements(X)
    if isinstance(y, str | int):
        y = named_columns(as_frame(X), [y]).iloc[:, 0]
    if isinstance(y, pd.Series) and y.name in table and table[y.name].equals(y):
        table = table.drop(columns=y.name)
    y = pd.Series(np.ravel(y) if np.ndim(y) != 1 else y)
    check_one_for_each_row(y, len(table))
    table = measurements(table[y.notna().to_numpy()])
    if table.shape[1] < 2:
        raise InputError(
            f"The picture needs two columns that vary, and {arg('X')} has {table.shape[1]}."
        )
    return table.rename(columns=str), np.asarray(y.dropna())


def _origins(sampler: Any, before: pd.DataFrame, after: pd.DataFrame) -> NDArray[np.str_]:
    """Whether each resampled row is "real", "repeated" or "synthetic"."""
    old, new = (pd.util.hash_pandas_object(rows, index=False) for rows in (before, after))
    available = new.map(old.value_counts()).fillna(0).to_numpy()
    is_synthetic = available == 0
    if hasattr(sampler, "provenance_"):  # A synthetic row can equal a real one.
        is_synthetic = sampler.provenance_["synthetic"].to_numpy()
    is_repeated = new.groupby(new.to_numpy()).cumcount().to_numpy() >= available
    return np.select([is_synthetic, is_repeated], ["synthetic", "repeated"], "real")


def _scatter(
    axes: Any, points: Matrix, codes: Codes, origins: NDArray[np.str_], styles: list[Any]
) -> None:
    size = float(np.clip(900 / np.sqrt(len(points)), 4, 22))
    for code, name, colour in styles:
        # With two classes there is a colour to spare.
        new_colour = BLUE if len(styles) == 2 and colour != GREY else colour
        looks = {
            "real": {"s": size, "color": colour, "linewidths": 0, "alpha": 0.75},
            "synthetic": {"s": size, "color": new_colour, "marker": "x", "linewidths": 0.6},
            "repeated": {"s": 3 * size, "edgecolors": new_colour, "facecolors": "none"},
        }
        for origin, look in looks.items():
            if len(chosen := points[(codes == code) & (origins == origin)]):
                text = f"{origin.capitalize()}: {label(name, 30)} ({len(chosen):,})"
                many = len(points) > _MOST_VECTOR_POINTS
                # Real rows of the smaller classes go on top, or synthetic ones would bury them.
                layer = 2 if origin == "real" and colour != GREY else 1
                axes.scatter(*chosen.T, label=text, rasterized=many, zorder=layer, **look)
    legend = axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, fontsize=9)
    for handle in legend.legend_handles:
        handle.set_sizes([30])
