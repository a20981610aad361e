"""Each predictor's Shapley value, between a typical patient's log-odds and each row's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Floats, Matrix, Positions
from labimbalance.errors import InputError, arg, check_positive, did_you_mean, must_be
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable
from labimbalance.scoring._rows import NewRows
from labimbalance.scoring._scores import risks_of, scores_of
from labimbalance.scoring.explain._inputs import Mixer
from labimbalance.scoring.explain._parts import Part
from labimbalance.scoring.explain._plan import class_log_odds, part_of_classes, parts_of_risk

#: The standard error, in log-odds, at which sampling stops.
TOLERANCE = 0.02
_FINEST = 0.001
#: Sampling also stops where a pair of orders with this SD would have reached the tolerance.
_WIDEST_SPREAD = 0.64
_FIRST_ROUND, _LARGEST_ROUND = 16, 64  # In pairs of orders.
_CELLS_PER_BLOCK = 8000
_ROUNDING = 1e-7  # The root of a variance that is only rounding error.


@dataclass(frozen=True)
class Contributions:
    """On the scale of logit(risk). A row with no risk is NaN throughout."""

    values: Matrix  # row x predictor
    errors: Matrix  # Their standard errors: 0 where they are exact.
    baseline: Floats
    classes: Positions  # The class whose risk each row's values explain.


def explain(
    model: ModelRecord,
    table: NewTable,
    check_units: bool = True,
    label: str | None = None,
    tolerance: float = TOLERANCE,
) -> pd.DataFrame:
    """See `FinalModel.explain`."""
    found = contributions(model, model.reader.read(table, check_units), label, tolerance)
    names = [f"{name} (2)" if name == "baseline" else name for name in model.columns]
    values = np.column_stack([found.values, found.baseline])
    frame = pd.DataFrame(values, table.raw.origin.index, [*names, "baseline"])
    frame.attrs["standard_error"] = float(np.nanmax(found.errors, initial=0))
    frame.attrs["cautions"] = list(table.raw.origin.notes)
    return frame


def contributions(
    model: ModelRecord, rows: NewRows, label: str | None = None, tolerance: float = TOLERANCE
) -> Contributions:
    check_positive("tolerance", tolerance)
    if not _FINEST <= tolerance <= 1:
        raise must_be("tolerance", f"from {_FINEST} to 1", tolerance)
    typical, classes = typical_patient(model), _classes_explained(model, rows, label)
    values, errors = np.full((2, *rows.values.shape), np.nan)
    if has_two := len(model.classes) == 2:
        curve, signs = model.calibrator.curves[0], 2.0 * classes - 1
        baseline = signs * (curve.intercept + curve.slope * scores_of(model, typical[None]))
        parts = parts_of_risk(model)
    else:
        signs, codes = np.ones(len(classes)), np.arange(len(model.classes))
        baseline = class_log_odds(model, np.tile(typical, (len(codes), 1)), codes)[classes]
    scored, size = np.flatnonzero(rows.has_enough), max(_CELLS_PER_BLOCK // len(typical), 1)
    for start in range(0, len(scored), size):
        block = scored[start : start + size]
        if not has_two:
            parts = [(1.0, part_of_classes(model, classes[block]))]
        mixer = Mixer(rows.values[block], typical)
        values[block], errors[block] = _shapley_values(
            parts, mixer, tolerance, model.provenance.seed
        )
    values = values * signs[:, None] + 0.0  # Adding zero turns -0.0 into 0.0.
    return Contributions(values, errors, np.where(rows.has_enough, baseline, np.nan), classes)


def typical_patient(model: ModelRecord) -> Floats:
    """Each predictor's training median, or its commonest category."""
    return np.array([rule.typical for rule in model.reader.rules])


def _classes_explained(model: ModelRecord, rows: NewRows, label: str | None) -> Positions:
    if label is None and len(model.classes) > 2:
        return model.calibrator.calls(risks_of(model, rows))
    label = model.classes[1] if label is None else label
    if str(label) not in model.classes:
        raise InputError(
            f"{arg('label', label)} is not one of the model's classes, {list(model.classes)}.",
            did_you_mean(label, model.classes),
        )
    return np.full(len(rows.values), model.classes.index(str(label)))


def _shapley_values(
    parts: Sequence[tuple[float, Part]], mixer: Mixer, tolerance: float, seed: int
) -> tuple[Matrix, Matrix]:
    """The values and their standard errors. Each order's changes add up, so their means do."""
    exact = np.sum([weight * part.exact(mixer) for weight, part in parts], axis=0)
    sampled = [(weight, part) for weight, part in parts if not part.is_exact]
    means, squares, errors = np.zeros((3, *exact.shape))
    rows, n_pairs = np.arange(len(exact)), 0
    generator = np.random.default_rng(seed)
    # Every row gets the same orders, whatever else is in its table.
    while sampled and len(rows) and n_pairs < (_WIDEST_SPREAD / tolerance) ** 2:
        size = min(max(n_pairs // 2, _FIRST_ROUND), _LARGEST_ROUND)
        # An order and its reverse together are exact where predictors interact only in pairs.
        orders = generator.random((size, exact.shape[1])).argsort(axis=1) + 1
        orders = np.vstack([orders, exact.shape[1] + 1 - orders])
        scores = sum(weight * part.remainder(mixer, rows, orders) for weight, part in sampled)
        changes = np.diff(scores)[:, np.arange(len(orders))[:, None], orders - 1]
        pairs = (changes[:, :size] + changes[:, size:]) / 2
        n_pairs += size
        means[rows] += (pairs.mean(axis=1) - means[rows]) * size / n_pairs
        squares[rows] += ((pairs**2).mean(axis=1) - squares[rows]) * size / n_pairs
        errors[rows] = np.sqrt(np.maximum(squares[rows] - means[rows] ** 2, 0) / (n_pairs - 1))
        rows = rows[errors[rows].max(axis=1) > tolerance]
    return exact + means, np.where(errors > _ROUNDING, errors, 0)
