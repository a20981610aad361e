"""Random streams that kernels can draw from.

A stream is the state of a Mersenne Twister (Matsumoto and Nishimura, 1998) in a plain array: 624
words, then the position. Compiled code draws from it more cheaply than from a numpy Generator.
Draws are turned into indices and samples as R does it, so the seeding alone decides whether a
kernel gives R's numbers.
"""

from functools import partial
from numbers import Integral
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Floats
from labimbalance._numeric.jit import helper, inlined, kernel, never_inline
from labimbalance.errors import int_if_whole, must_be

Stream: TypeAlias = NDArray[np.uint32]
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None

_WORDS = 624
_LAG = 397


def fixed_seed(random_state: Seed) -> int:
    """One integer from anything that may be passed as `random_state`."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32, dtype=np.int64))
    if not isinstance(int_if_whole(random_state), Integral) or random_state < 0:
        raise must_be("random_state", "a whole number from 0 up, or None", random_state)
    return int(random_state)


def child_seed(seed: int, *place: int) -> int:
    """An independent seed for one part of a job, the same whichever worker runs that part."""
    return int(np.random.SeedSequence(seed, spawn_key=place).generate_state(1)[0])


def stream_from_key(key: NDArray[np.integer]) -> Stream:
    """The stream that starts from these 624 words."""
    return np.append(key, _WORDS).astype(np.uint32)


def new_stream(random_state: Seed, *place: int) -> Stream:
    sequence = np.random.SeedSequence(fixed_seed(random_state), spawn_key=place)
    return stream_from_key(sequence.generate_state(_WORDS))


@inlined
def _mixed(word: int, following: int, lagged: int) -> int:
    joined = (word & 0x80000000) | (following & 0x7FFFFFFF)
    return lagged ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF)


@helper
def _twist(stream: Stream) -> None:
    never_inline()
    # Loops that never wrap round can be vectorised.
    rest = _WORDS - _LAG
    for i in range(rest):
        stream[i] = _mixed(stream[i], stream[i + 1], stream[i + _LAG])
    for i in range(_LAG - 1):
        stream[i + rest] = _mixed(stream[i + rest], stream[i + rest + 1], stream[i])
    stream[_WORDS - 1] = _mixed(stream[_WORDS - 1], stream[0], stream[_LAG - 1])
    stream[_WORDS] = 0


@inlined
def _as_uniform(state: int) -> float:
    word = np.int64(state)
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    word ^= word >> 18
    return max(float(np.uint32(word)) * 2.0**-32, 0.5 / (2.0**32 - 1))


@partial(kernel, forceinline=True)
def uniform(stream: Stream) -> float:
    """A number in (0, 1), from one 32-bit word."""
    if stream[_WORDS] >= _WORDS:
        _twist(stream)
    stream[_WORDS] += 1
    return _as_uniform(stream[np.uint64(stream[_WORDS] - 1)])


@helper
def fill_uniform(stream: Stream, drawn: Floats) -> None:
    """The same numbers as `uniform` gives, several at a time."""
    while len(drawn):
        if stream[_WORDS] >= _WORDS:
            _twist(stream)
        words = stream[stream[_WORDS] : _WORDS][: len(drawn)]
        for i in range(len(words)):
            drawn[i] = _as_uniform(words[i])
        stream[_WORDS] += len(words)
        drawn = drawn[len(words) :]


@helper
def _bits_below(n: int) -> int:
    bits = 0
    while (1 << bits) < n:
        bits += 1
    return bits


@inlined
def _random_bits(stream: Stream, bits: int) -> int:
    drawn = 0
    for _ in range((bits >> 4) + 1):
        drawn = (drawn << 16) | int(uniform(stream) * 65536)
    return drawn & ((1 << bits) - 1)


@kernel
def index(stream: Stream, n: int) -> int:
    """A position below `n`, by rejection, so that every one is equally likely."""
    bits = _bits_below(n)
    while True:
        drawn = _random_bits(stream, bits)
        if drawn < n:
            return drawn


@kernel
def sample(stream: Stream, n: int, size: int, replace: bool) -> NDArray[np.int64]:
    """`size` positions below `n`, in the order drawn."""
    if size > n and (not replace or n == 0):
        raise ValueError("cannot draw more rows than there are")
    drawn, count, bits = np.empty(size, np.int64), 0, _bits_below(n)
    # As in `index`, but a rejected draw is overwritten, which spares an unpredictable branch.
    while count < size:
        limit = n if replace else n - count
        if 2 * limit <= 1 << bits:
            bits = _bits_below(limit)
        drawn[count] = position = _random_bits(stream, bits)
        count += position < limit
    if not replace:
        pool = np.arange(0, n, 1, dtype=np.uint32)
        for i in range(size):
            position = drawn[i]
            drawn[i], pool[position] = pool[position], pool[n - i - 1]
    return drawn


@kernel
def indices_with_uniforms(
    stream: Stream, count: int, n: int, n_uniforms: int
) -> tuple[NDArray[np.int64], Floats]:
    """`count` records, each a position below `n` followed by `n_uniforms` uniforms."""
    positions = np.empty(count, np.int64)
    uniforms = np.empty((count, n_uniforms))
    for i in range(count):
        positions[i] = index(stream, n)
        for j in range(n_uniforms):
            uniforms[i, j] = uniform(stream)
    return positions, uniforms
