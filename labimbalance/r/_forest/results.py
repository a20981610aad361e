"""A forest's results as tables."""

import numpy as np
import pandas as pd
from scipy import sparse

from labimbalance._numeric.arrays import Codes, Flags, Ints, Matrix
from labimbalance.errors import InputError, arg
from labimbalance.models.forest.growth import Forest

_MOST_ROWS = 15_000
_ROWS_PER_BLOCK = 500


def by_tree(values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """Trees are numbered from 1."""
    return pd.DataFrame(values, index, range(1, values.shape[1] + 1))


def rate_table(rates: Matrix, overall: str, levels: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(rates, range(1, len(rates) + 1), [overall, *levels])


def confusion(truth: Codes, called: Codes, levels: pd.Index) -> pd.DataFrame:
    counts = np.zeros((len(levels), len(levels)), np.int64)
    np.add.at(counts, (truth[called >= 0], called[called >= 0]), 1)
    table = pd.DataFrame(counts, levels.rename(None), levels.rename(None))
    return table.assign(class_error=1 - counts.diagonal() / table.sum(axis=1))


def _leaves_among_all_nodes(forest: Forest, values: Matrix) -> Ints:
    sizes = forest.tallies.tree_sizes
    return forest.leaves(values) + (sizes.cumsum() - sizes)


def classes_by_tree(forest: Forest, values: Matrix) -> Ints:
    return forest.nodes["child"][_leaves_among_all_nodes(forest, values)]


def check_proximity_size(n_rows: int) -> None:
    if n_rows > _MOST_ROWS:
        raise InputError(
            f"{arg('proximity')} has a cell for each pair of rows, and takes up to {_MOST_ROWS:,} "
            f"rows, not {n_rows:,}.",
            f"Use a sample of the rows, or {arg('proximity', False)}.",
        )


def proximities(
    forest: Forest, values: Matrix, index: pd.Index, counted: Flags | None = None
) -> pd.DataFrame:
    """`counted` says in which trees each row counts: by default, all."""
    check_proximity_size(len(values))
    leaves = _leaves_among_all_nodes(forest, values)
    counted = np.ones(leaves.shape, bool) if counted is None else counted
    places = counted.nonzero()[0], leaves[counted]
    in_leaf = sparse.csr_array((np.ones(counted.sum()), places), (len(values), len(forest.nodes)))
    by_leaf, in_tree = in_leaf.T.tocsr(), counted.astype(np.float32)
    shares = np.empty((len(values), len(values)))
    for start in range(0, len(values), _ROWS_PER_BLOCK):
        rows = slice(start, start + _ROWS_PER_BLOCK)
        shares[rows] = (in_leaf[rows] @ by_leaf).toarray() / (in_tree[rows] @ in_tree.T).clip(1)
    np.fill_diagonal(shares, 1)
    return pd.DataFrame(shares, index, index, copy=False)
