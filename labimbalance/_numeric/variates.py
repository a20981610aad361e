"""Normal, exponential and chi-square draws from a stream.

The algorithms are the published ones that R uses, so a stream seeded as R's gives R's numbers.
"""

import math
from itertools import accumulate

import numpy as np

from labimbalance._numeric.arrays import Floats
from labimbalance._numeric.jit import helper, inlined, kernel
from labimbalance._numeric.streams import Stream, fill_uniform, uniform

# Wichura (1988), algorithm AS 241: numerators and denominators, lowest power first.
# fmt: off
_CENTRE = (
    (3.387132872796366608, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
     45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727),
    (1.0, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077,
     21213.794301586595867, 39307.89580009271061, 28729.085735721942674, 5226.495278852854561),
)
_TAIL = (
    (1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055, 3.64784832476320460504,
     1.27045825245236838258, 0.24178072517745061177, 0.0227238449892691845833,
     7.7454501427834140764e-4),
    (1.0, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455,
     0.14810397642748007459, 0.0151986665636164571966, 5.475938084995344946e-4,
     1.05075007164441684324e-9),
)
_FAR_TAIL = (
    (6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358, 0.29656057182850489123,
     0.026532189526576123093, 0.0012426609473880784386, 2.71155556874348757815e-5,
     2.01033439929228813265e-7),
    (1.0, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525,
     7.868691311456132591e-4, 1.8463183175100546818e-5, 1.4215117583164458887e-7,
     2.04426310338993978564e-15),
)
# fmt: on
_CENTRAL_REACH = 0.425
_BLOCK = 1024

# Ahrens and Dieter (1972 and 1982).
_LOG_2 = math.log(2)
_EXPONENTIAL_BOUNDS = (*accumulate(_LOG_2**i / math.factorial(i) for i in range(1, 16)), 1.0)
_GAMMA_A = (0.3333333, -0.250003, 0.2000062, -0.1662921, 0.1423657, -0.1367177, 0.1233795)
_GAMMA_B = (0.04166669, 0.02083148, 0.00801191, 0.00144121, -0.00007388, 0.00024511, 0.0002424)


@inlined
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        total = total * x + coefficients[power]
    return total


@inlined
def _central_quantile(p: float) -> float:
    x = 0.180625 - (p - 0.5) * (p - 0.5)
    return (p - 0.5) * _polynomial(_CENTRE[0], x) / _polynomial(_CENTRE[1], x)


@kernel
def _normal_quantile(p: float) -> float:
    if abs(p - 0.5) <= _CENTRAL_REACH:
        return _central_quantile(p)
    x = math.sqrt(-math.log(min(p, 1 - p)))
    if x <= 5:
        size = _polynomial(_TAIL[0], x - 1.6) / _polynomial(_TAIL[1], x - 1.6)
    else:
        size = _polynomial(_FAR_TAIL[0], x - 5) / _polynomial(_FAR_TAIL[1], x - 5)
    return math.copysign(size, p - 0.5)


@inlined
def _refined(coarse: float, fine: float) -> float:
    """One uniform from two, because one has too few bits for the normal's tails."""
    return (np.floor(coarse * 2**27) + fine) / 2**27


@inlined
def normal(stream: Stream) -> float:
    """A standard normal number."""
    return _normal_quantile(_refined(uniform(stream), uniform(stream)))


@kernel
def exponential(stream: Stream) -> float:
    """An exponential number with mean 1."""
    whole, excess = 0.0, 2 * uniform(stream)
    while excess <= 1:
        whole, excess = whole + _LOG_2, 2 * excess
    excess -= 1
    if excess <= _LOG_2:
        return whole + excess
    smallest, count = uniform(stream), 0
    while excess > _EXPONENTIAL_BOUNDS[count]:
        smallest, count = min(smallest, uniform(stream)), count + 1
    return whole + smallest * _LOG_2


@helper
def _gamma_below_one(stream: Stream, shape: float) -> float:
    reach = 1 + shape / math.e
    while True:
        p = reach * uniform(stream)
        if p >= 1:
            x = -math.log((reach - p) / shape)
            bar = (1 - shape) * math.log(x)
        else:
            x = bar = p ** (1 / shape)
        if exponential(stream) >= bar:
            return x


@helper
def _log_quotient(t: float, s: float, shape: float) -> float:
    """The log of the gamma density over the normal one that proposed `t`."""
    base, v = _polynomial(_GAMMA_B, 1 / shape) / shape, t / (2 * s)
    if abs(v) <= 0.25:
        return base + t * t / 2 * v * _polynomial(_GAMMA_A, v)
    return base - s * t + t * t / 4 + 2 * s * s * math.log1p(v)


@inlined
def _gamma_from_one(stream: Stream, shape: float) -> float:
    s, t = math.sqrt(shape - 0.5), normal(stream)
    if t >= 0:
        return (s + t / 2) ** 2
    u = uniform(stream)
    squeezed = (5.656854 - 12 * s) * u <= t**3
    if squeezed or (s + t / 2 > 0 and math.log(1 - u) <= _log_quotient(t, s, shape)):
        return (s + t / 2) ** 2
    if shape <= 3.686:
        centre, spread, height = 0.463 + s + 0.178 * s * s, 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, spread, height = 1.654 + 0.0076 * s * s, 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, spread, height = 1.77, 0.75, 0.1515 / s
    while True:
        e = exponential(stream)
        w = 2 * uniform(stream) - 1
        t = centre + math.copysign(spread * e, w)
        if t >= -0.71874483771719:
            q = _log_quotient(t, s, shape)
            if q > 0 and height * abs(w) <= math.expm1(q) * math.exp(e - t * t / 2):
                return (s + t / 2) ** 2


@inlined
def chisquare(stream: Stream, df: float) -> float:
    """One chi-square number. `df` must be above zero."""
    return 2 * (_gamma_below_one(stream, df / 2) if df < 2 else _gamma_from_one(stream, df / 2))


@kernel
def uniforms(stream: Stream, n: int) -> Floats:
    drawn = np.empty(n)
    fill_uniform(stream, drawn)
    return drawn


@kernel
def normals(stream: Stream, n: int) -> Floats:
    """The same numbers as `normal` gives. The centre is vectorised, and the tails follow."""
    drawn, pairs = np.empty(n), np.empty(2 * _BLOCK)
    shares, tails = np.empty(_BLOCK), np.empty(_BLOCK, np.uint32)
    for start in range(0, n, _BLOCK):
        block, n_tails = drawn[start : start + _BLOCK], 0
        fill_uniform(stream, pairs[: 2 * len(block)])
        for i in range(len(block)):
            shares[i] = _refined(pairs[2 * i], pairs[2 * i + 1])
        for i in range(len(block)):
            block[i] = _central_quantile(shares[i])
        for i in range(len(block)):
            tails[n_tails] = i
            n_tails += abs(shares[i] - 0.5) > _CENTRAL_REACH
        for position in tails[:n_tails]:
            block[position] = _normal_quantile(shares[position])
    return drawn


@kernel
def chisquares(stream: Stream, n: int, df: float) -> Floats:
    drawn = np.empty(n)
    for i in range(n):
        drawn[i] = chisquare(stream, df)
    return drawn
