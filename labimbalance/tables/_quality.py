"""Signs, in the numbers alone, that a column is not on one scale."""

import itertools

import numpy as np

from labimbalance.tables._column import Column, counted
from labimbalance.tables._conform import blank_numbers
from labimbalance.tables._schema import Field

MISSING_CODES = (-99, -999, -9999)
_SAMPLE = 20_000
# Units closer than this cannot be told apart from sick and well patients.
_LEAST_RATIO = 3.5


def check_numbers(column: Column, fields: list[Field]) -> None:
    values = column.values.to_numpy()
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    if lowest in MISSING_CODES and (values[values > lowest] > lowest / 10).all():
        blank_numbers(column, values == lowest, "missing-value code read as missing")
    if highest in (999, 9999, 99999):
        others = values[values < highest]
        if len(others) >= 20 and others.max() < highest / 4:
            count = counted(int((values == highest).sum()), "value")
            column.cautions.append(
                f"'{column.name}' has {count} of {highest:.0f}, far above the rest. If that is a "
                f"code for no result, read the table with missing=[{highest:.0f}]."
            )
    if ratio := _ratio_of_units(values[:: len(values) // _SAMPLE + 1], fields):
        column.cautions.append(
            f"'{column.name}' seems to mix units: its values fall in two groups, about "
            f"{ratio:.0f} times apart. Nothing was converted, so check the export."
        )


def _ratio_of_units(values: np.ndarray, fields: list[Field]) -> float | None:
    """A ratio between units at which a second group of values lies, across a clear gap."""
    logs = np.log(np.sort(values[(values > 0) & (values < np.inf)]))
    if len(logs) < 12 or logs[-1] - logs[0] < np.log(_LEAST_RATIO):
        return None
    factors = {factor for field in fields for factor in field.factors.values()}
    ratios = {high / low for low, high in itertools.combinations(sorted(factors), 2)}
    clearness, smallest = (4, 3) if ratios else (10, 10)

    def around(centre: float, reach: float) -> np.ndarray:
        return logs[logs.searchsorted(centre - reach) : logs.searchsorted(centre + reach)]

    for ratio in sorted(ratio for ratio in ratios or {10, 100, 1000} if ratio >= _LEAST_RATIO):
        step = np.log(ratio)
        for start, sign in ((logs[len(logs) // 4], 1), (logs[3 * len(logs) // 4], -1)):
            near, between, far = (around(start + sign * step * at, step / 7) for at in (0, 0.5, 1))
            fewer = min(len(near), len(far))
            if fewer < max(smallest, len(logs) / 200) or clearness * len(between) >= fewer:
                continue
            # Coarse rounding and assay limits also leave gaps, but not between spread-out groups.
            if min(np.count_nonzero(np.diff(group)) for group in (near, far)) >= 2:
                return ratio
    return None
