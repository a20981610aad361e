"""What each of a model's classifiers sees, when a row's results are mixed with typical ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Floats, Matrix, Positions
from labimbalance.impute import KNNImputer, MICEImputer
from labimbalance.models.shapley.mixes import Layout, all_coalitions
from labimbalance.pipeline import origins_after
from labimbalance.scoring._model import ModelRecord

#: An input has an entry for each coalition of its predictors, so they must be few.
MOST_PER_INPUT = 8
_JOINT_IMPUTERS = (KNNImputer, MICEImputer)

Table: TypeAlias = pd.DataFrame | Matrix
Origins = tuple[frozenset[int], ...]  # For each input, the predictors that it depends on.


@dataclass(frozen=True, eq=False)
class Stage:
    """The inputs after some steps of a pipeline."""

    origins: Origins
    run: Callable[[Any], Table]  # From the inputs of the stage before.
    before: "Stage | None" = None
    joint_imputer: Any = None
    _next: dict[int, "Stage"] = field(default_factory=dict, init=False)

    @classmethod
    def of_results(cls, model: ModelRecord) -> "Stage":
        return cls(tuple(frozenset([i]) for i in range(len(model.columns))), np.asarray)

    @classmethod
    def of_predictors(cls, model: ModelRecord) -> "Stage":
        """The table that the pipeline takes, with its derived predictors."""
        sources = {name: [name] for name in model.columns}
        sources |= {name: list(formula.columns) for name, formula in model.derived.items()}
        origins = tuple(
            frozenset(map(model.columns.index, sources.get(rule.name, ())))
            for rule in model.rules.columns
        )
        return cls(origins, lambda rows: model.reader.as_predictors(rows, not model.takes_gaps))

    def after(self, step: Any) -> "Stage | None":
        """None if each of the step's outputs may depend on any input."""
        if id(step) not in self._next:
            imputer = step if isinstance(step, _JOINT_IMPUTERS) else None
            if imputer:
                kept = (*step.kept_, *step.kept_[step.indicated_])
                origins: Any = [self.origins[i] for i in kept]
            else:
                origins = origins_after(step, list(self.origins))
            if origins is None or max(map(len, origins), default=0) > MOST_PER_INPUT:
                return None
            self._next[id(step)] = Stage(tuple(origins), step.transform, self, imputer)
        return self._next[id(step)]

    def recoded(self, run: Callable[[Table], Matrix], sources: Iterable[int]) -> "Stage":
        """A classifier's own coding, each of whose columns comes from one input."""
        return Stage(tuple(self.origins[i] for i in sources), run, self)

    @cached_property
    def predictors(self) -> frozenset[int]:
        return frozenset().union(*self.origins)

    @cached_property
    def layout(self) -> Layout:
        return Layout.of([sorted(origin) for origin in self.origins])

    @cached_property
    def groups(self) -> tuple[int, ...]:
        """A group for each predictor, up to the last used, such that no input has two of one.

        Switching whole groups then gives every input all its entries, in a few probe rows.
        """
        rivals: dict[int, frozenset[int]] = {}
        for origin in set(self.origins):
            rivals |= {each: rivals.get(each, origin) | origin for each in origin}
        groups: list[int] = []
        for predictor in range(max(rivals, default=-1) + 1):
            taken = {groups[other] for other in rivals.get(predictor, ()) if other < predictor}
            groups.append(min(set(range(len(taken) + 1)) - taken))
        while groups and not groups[-1]:  # The rest are in the first group anyway.
            groups.pop()
        return tuple(groups)

    @cached_property
    def probes(self) -> Positions:
        """The probe that gives each entry."""
        bits = dict(enumerate(1 << group for group in self.groups))
        by_input = (
            all_coalitions(len(origin)) @ np.array([bits.get(i, 1) for i in sorted(origin)], int)
            for origin in self.origins
        )
        return np.concatenate(list(by_input))


@dataclass(frozen=True)
class Mixed:
    """One stage's inputs for some rows."""

    layout: Layout
    entries: Matrix  # row x entry
    columns: Columns | None  # None if the stage gives an array.

    def take(self, rows: Positions) -> "Mixed":
        return replace(self, entries=self.entries[rows])

    def tables(self, chosen: Positions) -> Table:
        """For each row in turn, a row for each line of the `chosen` entries."""
        values = self.entries[:, chosen].reshape(-1, chosen.shape[1])
        return values if self.columns is None else self.columns.decode(values)


class Mixer:
    """Runs some rows' probes through the model's own steps, each step once."""

    def __init__(self, rows: Matrix, typical: Floats) -> None:
        self.rows, self.typical = rows, typical
        self._tables: dict[tuple[Stage, tuple[int, ...]], Table] = {}
        self._mixed: dict[Stage, Mixed] = {}

    def __call__(self, stage: Stage) -> Mixed:
        if stage not in self._mixed:
            values, columns = _encoded(self._table(stage, stage.groups))
            by_probe = values.reshape(len(self.rows), -1, values.shape[1])
            entries = by_probe[:, stage.probes, stage.layout.inputs]
            self._mixed[stage] = Mixed(stage.layout, entries, columns)
        return self._mixed[stage]

    def _table(self, stage: Stage, groups: tuple[int, ...]) -> Table:
        if (stage, groups) not in self._tables:
            given = self._table(stage.before, groups) if stage.before else self._probes(groups)
            run = self._imputed_once if stage.joint_imputer else lambda _, rows: stage.run(rows)
            self._tables[stage, groups] = run(stage, given)
        return self._tables[stage, groups]

    def _probes(self, groups: tuple[int, ...]) -> Matrix:
        """Each row's first probe is the typical patient, and its last is the row itself."""
        of_all = [*groups, *[0] * (len(self.typical) - len(groups))]
        is_own = all_coalitions(max(of_all) + 1)[:, of_all]
        return np.where(is_own, self.rows[:, None], self.typical).reshape(-1, len(self.typical))

    def _imputed_once(self, stage: Stage, probes: Any) -> Table:
        """A missing result keeps the value that the whole row gave it, and gets the credit."""
        imputer, n_probes = stage.joint_imputer, len(probes) // len(self.rows)
        ends = [0, *range(n_probes - 1, len(probes), n_probes)]
        filled, columns = _encoded(stage.run(probes.take(ends, axis=0)))
        given = _encoded(probes)[0][:, imputer.kept_]
        given = np.hstack([given, np.isnan(given[:, imputer.indicated_])])
        values = np.where(np.isnan(given), filled[1:].repeat(n_probes, axis=0), given)
        values[::n_probes] = filled[0]
        return values if columns is None else columns.decode(values)


def _encoded(table: Table) -> tuple[Matrix, Columns | None]:
    if not isinstance(table, pd.DataFrame):
        return np.asarray(table, np.float64), None
    columns = Columns.of(table)
    return columns.encode(table), columns
