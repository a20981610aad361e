"""How much the best of several estimates owes to luck."""

import math

import numpy as np
from numpy.typing import ArrayLike

from labimbalance.stats._intervals import Resamples

_DRAWS = 20_000
_NUDGE = 0.3  # Small, so that the pick is nearly the real one.


def winners_optimism(
    estimates: ArrayLike, values: ArrayLike, resamples: Resamples, seed: int
) -> float:
    """What to take off the highest estimate, for its having been picked.

    If z is drawn with the estimates' own covariance, `estimates + c * z` and `estimates - z / c`
    are independent. So one can pick the winner, and the other can score it without bias.

    `values` has a column for each estimate and a row for each resample.
    """
    means, repeated = np.asarray(estimates, np.float64), np.asarray(values, np.float64)
    n = len(repeated)
    if len(means) < 2 or n < 2:
        return 0.0
    factor = resamples.variance_factor(n)
    if (ratio := resamples.test_to_train) is not None:
        # The luck of the rows tested. The intervals' factor errs wide, and would take off too much.
        factor = max(ratio / (1 + ratio), 1 / n)
    root = (repeated - repeated.mean(axis=0)) * math.sqrt(factor / (n - 1))
    noise = np.random.default_rng(seed).standard_normal((_DRAWS, n)) @ root
    noise = np.concatenate([noise, -noise])  # In pairs, so that a certain winner loses nothing.
    picks = (means + noise * _NUDGE).argmax(axis=1)
    scored = (means - noise / _NUDGE)[np.arange(len(picks)), picks]
    return max(float(means.max() - scored.mean()), 0.0)
