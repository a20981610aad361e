"""Control limits. One method serves every chart, since each is a mean of values from 0 to 1.

A period is set against its reference as two shares are in a likelihood-ratio test, which holds up
for rare events and small periods where a normal curve does not. Repeated patients, the reference's
own error and ordinary variation between periods all act by making one of the two samples smaller.
"""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import rel_entr, stdtrit

from labimbalance._numeric.arrays import Codes, Flags, Floats

#: The share of stable periods that may have an alarm, on any chart.
FALSE_ALARMS = 0.05
#: How far a mean moves between stable periods beyond sampling error, in SDs among patients.
USUAL_VARIATION = 0.04
#: The EWMA's weight for the newest period, and the periods after which one has faded from it.
WEIGHT, MEMORY = 0.4, 12
FEWEST_PATIENTS = 5
_ENOUGH_LEARNED = 1000  # Effective rows, after which a learned centre line stays where it is.
_FEWEST_FOR_VARIATION = 4  # Baseline periods.
_HALVINGS = 24
_NEAR = 1e-9

#: A chart's figures by name, each with a value for every period.
Points = dict[str, np.ndarray]


class Reference(NamedTuple):
    """What a chart should show. An array has a figure for each period."""

    centre: float | Floats
    size: float | Floats  # It is as certain as the mean of this many independent rows.
    variation: float | Floats
    dispersion: float = 1.0  # The values' variance, over that of a 0/1 value with the same mean.
    learns: bool = False  # Whether the first periods that are in control add to it.


@dataclass(frozen=True)
class Tally:
    """A chart's values by period. A patient's rows count as copies of each other."""

    rows: Floats
    patients: Floats
    total: Floats
    squares: Floats
    pairs: sparse.coo_array  # Period x period: the pairs of rows that share a patient.

    @classmethod
    def of(cls, values: Floats, periods: Codes, patients: Codes | None, count: int) -> "Tally":
        """A NaN, or a period of -1, does not count."""
        kept = ~np.isnan(values) & (periods >= 0)
        values, periods = values[kept], periods[kept]
        rows, total, squares = (
            np.bincount(periods, x, count).astype(float) for x in (None, values, values**2)
        )
        if patients is None:
            return cls(rows, rows, total, squares, sparse.diags_array(rows).tocoo())
        visits = sparse.csr_array(
            (np.ones(len(periods)), (periods, patients[kept])), (count, patients.max() + 1)
        )
        distinct = np.diff(visits.indptr).astype(float)
        return cls(rows, distinct, total, squares, (visits @ visits.T).tocoo())

    @property
    def mean(self) -> Floats:
        return _ratio(self.total, self.rows)

    @property
    def size(self) -> Floats:
        """Kish's effective number of rows."""
        return np.nan_to_num(_ratio(self.rows**2, self.pairs.diagonal()))

    def pooled(self, chosen: Flags, variation: float) -> Reference:
        """These periods as a reference. Several can show more variation than `variation`."""
        chosen = chosen & (self.rows > 0)
        if not (rows := self.rows[chosen].sum()):
            return Reference(np.nan, 0, variation)
        centre = self.total[chosen].sum() / rows
        spread = self.squares[chosen].sum() / rows - centre**2
        varies = spread > _NEAR
        if varies and chosen.sum() >= _FEWEST_FOR_VARIATION:
            found = _between_periods(self.mean[chosen] / np.sqrt(spread), self.size[chosen])
            variation = max(variation, found)
        pairs = self.pairs.data[chosen[self.pairs.row] & chosen[self.pairs.col]].sum()
        size = rows**2 / (pairs + variation**2 * (self.rows[chosen] ** 2).sum())
        return Reference(centre, size, variation, spread / (centre - centre**2) if varies else 1.0)


def _between_periods(means: Floats, sizes: Floats) -> float:
    """DerSimonian and Laird's estimate of the SD of the true means."""
    scatter = sizes @ (means - np.average(means, weights=sizes)) ** 2
    return (max(scatter - len(means) + 1, 0) / (sizes.sum() - sizes @ sizes / sizes.sum())) ** 0.5


def control_chart(tally: Tally, reference: Reference, watched: Flags, allowed: float) -> Points:
    """Each period's value and its EWMA, their limits, and whether each is beyond them.

    `allowed` is this chart's share of `FALSE_ALARMS`.
    """
    value, size, dispersion = tally.mean, tally.size, reference.dispersion
    watched = watched & (tally.rows > 0)
    tail = allowed / 4  # Two rules, each with two sides.
    if reference.learns:
        reference = _learned(reference, value, size * watched, -stdtrit(np.inf, tail))
    centre, known, between = np.broadcast_arrays(*reference[:2], reference.variation**2, value)[:3]
    watched &= known > 0
    judged = watched & (tally.patients >= FEWEST_PATIENTS)
    error = np.where(watched, _ratio(1, known), np.nan)
    # A small reference also leaves the spread of the values uncertain.
    critical = -stdtrit(np.maximum(known, 20) if dispersion < 1 - _NEAR else np.inf, tail)

    sizes = size / dispersion, 1 / (error + between) / dispersion
    low, high = _limits(centre, *sizes, critical)
    lean = _z(value, centre, *sizes)

    # Held to its limits, one wild period cannot keep the EWMA out for months.
    weight = np.where(watched, _ratio(size, 1 + size * between), 0)
    mass = _faded(weight)
    ewma, ewma_centre, ewma_error = (
        _ratio(_faded(np.where(watched, weight * x, 0)), mass)
        for x in (np.clip(value, low, high), centre, error)
    )
    ewma_between = _ratio(_faded(np.where(watched, weight**2 * between, 0), 2), mass**2)
    ewma_size = _ratio(mass**2, _ewma_variance(tally, np.nan_to_num(_ratio(weight, tally.rows))))
    ewma_low, ewma_high = _limits(
        ewma_centre, ewma_size / dispersion, 1 / (ewma_error + ewma_between) / dispersion, critical
    )
    lines = {"low": low, "high": high, "ewma": ewma, "ewma_low": ewma_low, "ewma_high": ewma_high}
    above, below = ewma > ewma_high + _NEAR, ewma < ewma_low - _NEAR
    return {
        "rows": tally.rows.astype(int),
        "patients": tally.patients.astype(int),
        "count": tally.total,
        "value": value,
        "centre": centre,
        "ewma_centre": ewma_centre,
        **{name: np.where(judged, line, np.nan) for name, line in lines.items()},
        "beyond": judged & ((value < low - _NEAR) | (value > high + _NEAR)),
        # A period that is back at the centre line has no alarm for what came before it.
        "ewma_beyond": judged & ((above & (lean > 1)) | (below & (lean < -1))),
    }


def _learned(start: Reference, value: Floats, size: Floats, critical: float) -> Reference:
    """For each period, `start` together with the earlier periods that were in control."""
    centre, known = np.full(len(value), start.centre), np.full(len(value), start.size, float)
    between = float(start.variation) ** 2
    for i in np.flatnonzero(size):
        if known[i] >= _ENOUGH_LEARNED:
            break
        reach = known[i] / (1 + known[i] * between)
        if not known[i] or abs(_z(value[i], centre[i], size[i], reach)) <= critical:
            weight = size[i] / (1 + size[i] * between)
            known[i + 1 :] = total = known[i] + weight
            centre[i + 1 :] = (known[i] * np.nan_to_num(centre[i]) + weight * value[i]) / total
    return start._replace(centre=centre, size=known)


def _faded(values: Floats, power: int = 1) -> Floats:
    """Running sums, in which each earlier period counts for less."""
    kept = (1 - WEIGHT) ** power
    return np.fromiter(accumulate(values.tolist(), lambda total, x: kept * total + x), np.float64)


def _ewma_variance(tally: Tally, per_row: Floats) -> Floats:
    """Of the faded sum of rows with these weights. Patients may return in later periods."""
    later, earlier, pairs = tally.pairs.row, tally.pairs.col, tally.pairs.data
    lag = later - earlier
    added = (np.sign(lag) + 1) * (1 - WEIGHT) ** abs(lag) * per_row[later] * per_row[earlier]
    return _faded(np.bincount(later, added * pairs, len(per_row)).astype(float), 2)


def _z(value: Floats, centre: Floats, size: Floats, known: Floats) -> Floats:
    """The signed root of the likelihood-ratio statistic for two shares."""
    both = (size * value + known * centre) / (size + known)
    half = sum(
        n * (rel_entr(share, both) + rel_entr(1 - share, 1 - both))
        for n, share in ((size, value), (known, centre))
    )
    return np.asarray(np.sign(value - centre) * np.sqrt(2 * np.maximum(half, 0)))


def _limits(centre: Floats, size: Floats, known: Floats, critical: Floats) -> Floats:
    """The values at which `_z` is critical, or else 0 and 1."""
    inside, outside = np.stack([centre, centre]), np.outer([0.0, 1.0], np.ones(len(centre)))
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        beyond = abs(_z(middle, centre, size, known)) > critical
        inside, outside = np.where(beyond, inside, middle), np.where(beyond, middle, outside)
    return outside


def _ratio(top: float | Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.full(len(bottom), np.nan), where=bottom > 0)
