"""e1071's `tune.control`, and the splits that it asks for."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from labimbalance._core.arguments import check_fraction
from labimbalance._numeric.arrays import Positions
from labimbalance._numeric.streams import Stream, sample
from labimbalance.errors import InputError, arg, check_choice, check_count
from labimbalance.r._arguments import refuse_unsupported, with_abbreviations
from labimbalance.r._frames import ModelFrame


@with_abbreviations
def tune_control(
    *,
    sampling: Literal["cross", "fix", "bootstrap", "boot"] = "cross",
    cross: int = 10,
    fix: float = 2 / 3,
    nboot: int = 10,
    boot_size: float = 9 / 10,
    best_model: bool = True,
    performances: bool = True,
    **unsupported: Any,
) -> dict[str, Any]:
    """``e1071::tune.control``: how `tune_svm` and `tune` split the rows.

    Parameters
    ----------
    sampling : "cross", "fix" or "bootstrap", default "cross"
        Cross-validation, a single split, or bootstrap samples.
    cross : int, default 10
        The number of folds.
    fix : float, default 2/3
        The share of the rows to train on, in a single split.
    nboot : int, default 10
        The number of bootstrap samples.
    boot_size : float, default 9/10
        The size of each bootstrap sample, as a share of the rows.
    best_model, performances
        Accepted, with no effect: both are always given.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    dict
        The settings, to give as `tunecontrol`.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> control = li.r.tune_control(cross=5)
    >>> len(li.r.tune_svm("HBsAg ~ .", data, cost=[1, 10], tunecontrol=control).train_ind)
    5
    """
    refuse_unsupported(tune_control, unsupported)
    check_choice("sampling", sampling, ("cross", "fix", "bootstrap", "boot"))
    cross = check_count("cross", cross, 2)
    nboot = check_count("nboot", nboot)
    check_fraction("fix", fix, 0.7)
    if boot_size != 1:
        check_fraction("boot_size", boot_size, 0.9)
    return {
        "sampling": sampling,
        "cross": cross,
        "fix": fix,
        "nboot": nboot,
        "boot_size": boot_size,
    }


def training_rows(control: Mapping[str, Any], frame: ModelFrame, stream: Stream) -> list[Positions]:
    """Each split's training rows, in R's order. The other rows test it."""
    n_rows, n_folds = len(frame.codes), control["cross"]
    shuffled = sample(stream, n_rows, n_rows, False)
    if control["sampling"] == "cross":
        if n_folds > n_rows:
            cause = f"{arg('cross')} asks for {n_folds} folds of {n_rows} rows."
            raise InputError(cause, "Lower it.")
        edges = 1 + np.arange(1, n_folds) * ((n_rows - 1) / n_folds)
        folds = np.searchsorted(edges, np.arange(1, n_rows + 1))
        splits = [shuffled[folds != fold] for fold in range(n_folds)]
    elif control["sampling"] == "fix":
        splits = [shuffled[: int(n_rows * control["fix"])]]
    else:
        size = int(n_rows * control["boot_size"])
        splits = [sample(stream, n_rows, size, True) for _ in range(control["nboot"])]
    for rows in splits:
        if len(present := np.unique(frame.codes[rows])) < 2:
            raise InputError(
                f"Every row of class {frame.levels.delete(present)[0]} fell in one fold, which "
                "leaves none to train on.",
                "The table has too few of them to tune with.",
                column=frame.outcome,
            )
    return splits
