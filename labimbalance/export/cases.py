"""Verification cases: invented rows, with the risk and call that the Python model gives them."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Floats, Matrix
from labimbalance.errors import InputError
from labimbalance.export.description import Description
from labimbalance.export.description.expressions import Edge, in_order
from labimbalance.export.description.inputs import Input
from labimbalance.scoring import NewTable, score_table
from labimbalance.tables.cohort.screening import ABSURD

TOLERANCE = 1e-6
_MOST_DIGITS = 5
_PERCENTILES = (1, 25, 50, 75, 99)
_MIXTURES, _SEARCHED, _BLANKED = 12, 300, 40
_UNSEEN = "(a new label)"


class Case(NamedTuple):
    purpose: str
    cells: list[float | str | None]  # One for each input.
    risk: float | None
    call: str | None


def verification_cases(described: Description) -> list[Case]:
    """The description is held to them too, so that an export cannot differ from its model."""
    invented: dict[bytes, tuple[str, Floats]] = {}
    for purpose, row in _Inventor(described).rows():
        first, _ = invented.setdefault(row.tobytes(), (purpose, row))
        if "cut-off" in purpose and first != purpose:
            invented[row.tobytes()] = f"{first}; {purpose[0].lower()}{purpose[1:]}", row
    purposes, rows = zip(*invented.values(), strict=True)
    cells = [list(map(_as_cell, described.inputs, row.tolist())) for row in rows]
    model = described.model
    table = pd.DataFrame(cells, columns=[each.name for each in described.inputs])
    table = table.astype({x.name: TEXT if x.rule.levels else float for x in described.inputs})
    scores = score_table(model, NewTable.open(table, model.rules, {}), check_units=False)
    risks = scores["risk"].to_numpy()
    calls = scores["call"].to_numpy(object, na_value=None).tolist()
    worked_out = described.work_out(np.array(rows))
    own = worked_out[described.risk]
    agrees = np.isclose(own, risks, 0, TOLERANCE / 10, equal_nan=True)
    own_calls = map(described.call, own, worked_out[described.incomplete])
    agrees &= [mine == theirs for mine, theirs in zip(own_calls, calls, strict=True)]
    if not agrees.all():
        raise InputError(
            f"An export of {model.recipe!r} would not give the model's own risk and call in the "
            f"case '{purposes[int(agrees.argmin())]}', so none was written.",
            "Export another recipe, or score with the model itself.",
        )
    expected = [None if np.isnan(risk) else risk for risk in risks.tolist()]
    return list(map(Case, purposes, cells, expected, calls))


def _as_cell(column: Input, value: float) -> float | str | None:
    if np.isnan(value):
        return None
    return (*column.rule.levels, _UNSEEN)[int(value)] if column.rule.levels else value


def _decimals(column: Input) -> int:
    """The places that its results are reported to, so that a case can be typed in as it stands."""
    if not column.rule.is_measured:
        return 0
    seen = (Decimal(f"{column.at(p):.{_MOST_DIGITS}g}") for p in _PERCENTILES)
    return max(0, *(-int(number.as_tuple().exponent) for number in seen))


class _Inventor:
    def __init__(self, described: Description) -> None:
        self.described, self.inputs = described, described.inputs
        self.is_measured = np.array([each.rule.is_measured for each in self.inputs])
        self.scales = 10.0 ** np.array([_decimals(each) for each in self.inputs])
        self.typical = self._rounded(np.array([x.rule.typical / x.factor for x in self.inputs]))
        usual = self._rounded(np.array([[x.at(p) for x in self.inputs] for p in _PERCENTILES]))
        #: Usual results from low to high, or the values of a flag or a category.
        self.choices = [
            results
            if x.rule.is_measured
            else np.array(x.rule.flag or range(len(x.rule.levels)), float)
            for x, results in zip(self.inputs, usual.T, strict=True)
        ]
        self.random = np.random.default_rng(0)
        self.mixtures = self._mixtures()

    def _rounded(self, rows: Matrix) -> Matrix:
        return np.rint(rows * self.scales) / self.scales + 0.0

    def _beside(self, edge: float, position: int) -> Floats:
        """The results either side of an edge, and the edge itself if it is a short number."""
        scale, short = self.scales[position], float(f"{edge:.{_MOST_DIGITS}g}")
        near = (np.rint(edge * scale) + np.array([-1, 0, 1])) / scale
        return np.array(
            [near[near < edge][-1], *[edge] * bool(short == edge), near[near > edge][0]]
        )

    def rows(self) -> Iterator[tuple[str, Floats]]:
        yield "Typical results", self.typical
        at_edges = list(self._at_edges())
        yield from self._at_cutoffs(np.array([self.typical, *(row for _, row in at_edges)]))
        yield from at_edges
        yield from self._at_allowances()
        for i, column in enumerate(self.inputs):
            yield f"{column.name} missing", self._with(self.typical, i, np.nan)
            for value in () if column.rule.is_measured else self.choices[i]:
                yield f"Another {column.name}", self._with(self.typical, i, value)
            if column.rule.levels:
                yield f"{column.name} not known", self._with(self.typical, i, -1)
            for limit in filter(np.isfinite, column.rule.limits if column.rule.is_measured else ()):
                for value in self._beside(limit / column.factor, i):
                    yield f"{column.name} at a limit", self._with(self.typical, i, value)
        codes = [(*column.codes, np.nan)[0] for column in self.inputs]
        for i in np.flatnonzero(np.isfinite(codes))[:3]:
            yield "A code for no result", self._with(self.typical, i, codes[i])
        for name, factor in (("Zeros", 0), ("Very high results", 100)):
            yield name, self._rounded(np.where(self.is_measured, factor, 1) * self.typical)
        for number, row in enumerate(self.mixtures[:_MIXTURES]):
            gaps = (np.arange(len(row)) + number) % _MIXTURES < 2 * (number % 2)
            yield "A mixture of results", np.where(gaps, np.nan, row)
        counted = [self.inputs.index(each) for each in self.described.counted]
        needed = self.described.model.reader.results_needed
        for name, count in (("Just enough", needed), ("Too few", needed - 1), ("No", 0)):
            is_kept = np.isin(np.arange(len(self.inputs)), counted[len(counted) - count :])
            yield f"{name} results", np.where(is_kept, self.typical, np.nan)

    @staticmethod
    def _with(row: Floats, position: int, value: float) -> Floats:
        return np.where(np.arange(len(row)) == position, value, row)

    def _mixtures(self) -> Matrix:
        """Each column is drawn on its own, so no row is a patient's."""
        shares = self.random.random((len(self.inputs), _SEARCHED))
        columns = [
            np.interp(share, np.linspace(0, 1, len(usual)), usual)
            if is_measured
            else usual[(share * len(usual)).astype(int)]
            for share, usual, is_measured in zip(
                shares, self.choices, self.is_measured, strict=True
            )
        ]
        return self._rounded(np.column_stack(columns))

    def _at_edges(self) -> Iterator[tuple[str, Floats]]:
        found: dict[int, list[Floats]] = {}
        for edge in (edge for step in self.described.steps for edge in step.edges):
            start = found[id(edge.after[0])][edge.after[1]] if edge.after else self.typical
            rows = self._around(edge, start)
            found[id(edge)] = rows[-2:] or [start, start]
            for row in rows:
                yield f"{edge.step.subject} at an edge", row

    def _around(self, edge: Edge, start: Floats) -> list[Floats]:
        """Rows like `start`. The last two are at or below the edge, and above it."""
        steps = in_order(edge.step)
        used = [i for i, column in enumerate(self.inputs) if column.cell in steps]

        def values(rows: Matrix) -> Floats:
            return self.described.work_out(rows, steps)[edge.step]

        for i in used:
            tried = self.choices[i]
            if self.is_measured[i] and abs(edge.at) < ABSURD:
                near = self._beside(edge.at, i)
                rows = [self._with(start, i, value) for value in near]
                if (values(np.array(rows)) == near).all():  # The step is the result itself.
                    return rows
                wide = abs(tried).max() * np.geomspace(1e-4, 1e3, 30)
                tried = np.concatenate([tried, wide, -wide[: 30 * (tried[0] < 0)]])
            rows = [self._with(start, i, value) for value in tried]
            if sides := self._crossing(np.array(rows), values, np.nextafter(edge.at, np.inf)):
                return list(sides)
        return []

    def _risks(self, rows: Matrix) -> Floats:
        return self.described.work_out(rows)[self.described.risk]

    @cached_property
    def _extremes(self) -> Matrix:
        """The usual results that each give the lowest risk, and those that give the highest."""
        varied = [
            self._with(self.typical, i, x) for i, usual in enumerate(self.choices) for x in usual
        ]
        ends = np.cumsum(list(map(len, self.choices)))[:-1]
        effects = [*zip(self.choices, np.split(self._risks(np.array(varied)), ends), strict=True)]
        return np.array([[x[pick(y)] for x, y in effects] for pick in (np.argmin, np.argmax)])

    def _at_allowances(self) -> Iterator[tuple[str, Floats]]:
        """Without one result: rows either side of where the call becomes Incomplete."""
        described, needed = self.described, self.described.needed
        if not needed:
            return
        low, high = self._extremes
        line = np.where(self.is_measured, np.linspace(low, high, _BLANKED), self.typical)
        pool = np.vstack([self._rounded(line), self.mixtures[:_BLANKED]])
        copies = [np.where([x is column for x in self.inputs], np.nan, pool) for column in needed]
        found = described.work_out(np.vstack(copies))
        risks = found[described.risk].reshape(len(needed), -1)
        flags = found[described.incomplete].reshape(risks.shape)
        for column, rows, risk, flag in zip(needed, copies, risks, flags, strict=True):
            order = np.argsort(risk, kind="stable")[: np.isfinite(risk).sum()]
            for edge in np.flatnonzero(np.diff(flag[order])):
                for row in rows[order[edge : edge + 2]]:
                    yield f"{column.name} missing, at the edge of Incomplete", row

    def _at_cutoffs(self, known: Matrix) -> Iterator[tuple[str, Floats]]:
        pool = np.vstack([known, self.mixtures, self._extremes])
        for limit, label in self.described.calls[:-1]:
            sides = self._crossing(pool, self._risks, limit, wander=True)
            for side, row in zip(("Below", "Above"), sides, strict=False):
                yield f"{side} the cut-off for {label}", row

    def _crossing(
        self, pool: Matrix, values: Callable[[Matrix], Floats], limit: float, wander: bool = False
    ) -> list[Floats]:
        """The rows found nearest to a limit: below it, and at or above. Or none.

        It looks between the best two so far, and if it may `wander`, around them too.
        """
        lowest, highest = (np.array([x[end] for x in self.choices]) for end in (0, -1))
        sides: list[Floats] = []
        for reach in (0.1, 0.03, 0.01, 0.003):
            found = values(pool := self._rounded(pool)) - limit
            if not ((found < 0).any() and (found >= 0).any()):
                break
            sides = [
                pool[np.where(side, abs(found), np.inf).argmin()]
                for side in (found < 0, found >= 0)
            ]
            pool = np.vstack(
                [sides, np.where(self.is_measured, np.linspace(sides[0], sides[1], 40), sides[0])]
            )
            if wander:
                steps = self.random.normal(0, reach, (_SEARCHED // 2, *np.shape(sides)))
                moved = np.clip(
                    sides + steps * (highest - lowest) * self.is_measured, lowest, highest
                )
                pool = np.vstack([pool, *moved])
        return sides
