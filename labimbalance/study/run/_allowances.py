"""How far each result moves a fitted pipeline's score, found by blanking it in training rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Codes, Floats, Positions
from labimbalance.formulas import Formula, with_derived
from labimbalance.impute import SimpleImputer
from labimbalance.pipeline import RecipePipeline, Scored, StepFailure, score_together
from labimbalance.pipeline.completeness import MOST_MISSING
from labimbalance.study.run._stopping import stop_if_abandoned

Allowances = dict[str, tuple[float, ...]]

_COVERED = 0.95  # Of a class's patients, the share whose result moves the score no further.
_ROUNDING = 1e-9
_CELLS_PER_BLOCK = 2_000_000


def _evenly_among(rows: Positions, most: int) -> Positions:
    count = min(most, len(rows))
    return rows[np.arange(count) * len(rows) // count]


def learn_allowances(
    pipelines: Sequence[RecipePipeline],
    train: pd.DataFrame,
    labels: Codes,
    analytes: Sequence[str],
    derived: dict[str, Formula],
    rows_of_each_class: int,
) -> list[Allowances | StepFailure]:
    """Each pipeline's allowances, for those of `analytes` that training rows nearly always had."""
    columns = Columns.of(train)
    values = columns.encode(train)
    is_usual = np.isnan(values).mean(axis=0) <= MOST_MISSING
    places = [i for i, name in enumerate(columns.names) if is_usual[i] and name in analytes]
    if not places or not pipelines:
        return [{} for _ in pipelines]
    classes = [np.flatnonzero(labels == code) for code in range(labels.max() + 1)]
    rows = np.concatenate([_evenly_among(each, rows_of_each_class) for each in classes])
    # The first copy of the rows is left whole.
    blanked = np.array([-1, *places])[:, None] == np.arange(len(columns.names))
    step = _CELLS_PER_BLOCK // values[rows].size + 1
    blocks = []
    for block in np.split(blanked, range(step, len(blanked), step)):
        copies = np.where(block[:, None], np.nan, values[rows]).reshape(-1, values.shape[1])
        blocks.append(_scores(pipelines, with_derived(columns.decode(copies), derived), train))
    found: list[Allowances | StepFailure] = []
    for parts in zip(*blocks, strict=True):
        if failed := [part for part in parts if isinstance(part, StepFailure)]:
            found.append(failed[0])
            continue
        scores = np.concatenate([part.score for part in parts if isinstance(part, Scored)])
        moves = _moves(scores.reshape(len(blanked), len(rows), -1), labels[rows])
        named = zip(train.columns[places], moves.tolist(), strict=True)
        found.append({name: tuple(each) for name, each in named if any(each)})
    return found


def _scores(
    pipelines: Sequence[RecipePipeline], rows: pd.DataFrame, train: pd.DataFrame
) -> list[Scored | StepFailure]:
    """As in a saved model, a pipeline that takes no missing values is given typical ones."""
    found = score_together(pipelines, rows, pause=stop_if_abandoned)
    for i, each in enumerate(found):
        if isinstance(each, StepFailure) or not np.isfinite(each.score).all():
            found[i] = score_together([pipelines[i]], SimpleImputer().fit(train).transform(rows))[0]
    return found


def _moves(scores: Floats, labels: Codes) -> Floats:
    """Analyte x class, from copy x row x score: how far a result favours a row's own class."""
    if scores.shape[2] == 1:
        scores = scores * [-1, 1]
    added = scores[0] - scores[1:]
    moves = np.column_stack(
        [
            np.quantile(added[:, labels == code, code], _COVERED, axis=1, method="higher")
            for code in range(scores.shape[2])
        ]
    )
    return np.where(moves > _ROUNDING, moves, 0.0)
