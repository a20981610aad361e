"""The synthetic minority over-sampling technique."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from labimbalance._numeric.arrays import Codes, Flags, Matrix
from labimbalance._numeric.streams import Seed, Stream, sample
from labimbalance.errors import InputError, arg, check_count, check_positive
from labimbalance.sampling.base import Resampling, Sampler, rows_to_add, rows_with_room
from labimbalance.sampling.interpolation import class_neighbours, interpolate


@dataclass(repr=False, eq=False)
class SMOTE(Sampler):
    """Add synthetic minority rows between near neighbours, and thin the majority.

    Distances use each measurement's share of its range in the minority, so units do not matter.
    Categorical columns, and numeric columns with just two values, stay categories. The output has
    the real rows first, in their order, then the synthetic ones, under a new index.

    Parameters
    ----------
    over : float, default 400
        Synthetic rows, as a percentage of the minority. With more than two classes, each but the
        largest grows by this much, though never past the largest.
    under : float or None, default 100
        Rows to keep of the largest class, as a percentage of the synthetic rows. They are drawn
        without replacement, so there may be too few. None keeps them all. With more than two
        classes, the largest stays at least as large as the rest.
    k : int, default 5
        The number of neighbours to choose among. The class needs `k + 1` rows.
    ratio : float, optional
        In place of `over` and `under`: keep every row, and grow each class to this share of the
        largest. 1 balances the classes.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    provenance_ : DataFrame
        For each output row: `synthetic`, and the index labels of its `parent` and `neighbour`. A
        real row is its own parent and neighbour.
    requested_, sampling_strategy_ : dict
        Rows of each class that were asked for, and that came back.
    note_ : str or None
        Why fewer came back.

    References
    ----------
    Chawla, Bowyer, Hall and Kegelmeyer (2002). The percentages are those of R's DMwR package.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> X_new, y_new = li.sampling.SMOTE(random_state=0).fit_resample(X, y)
    >>> y.value_counts().to_dict(), y_new.value_counts().to_dict()
    ({'Negative': 450, 'Positive': 50}, {'Positive': 250, 'Negative': 200})
    """

    over: float = 400
    under: float | None = 100
    k: int = 5
    _: KW_ONLY
    ratio: float | None = None
    random_state: Seed = None

    _takes_encoded = True

    def fewest_minority_rows(self) -> int:
        """Internal: one row and its `k` neighbours."""
        check_count("k", self.k)
        return int(self.k) + 1

    def _fit_resample(self, values: Matrix, codes: Codes, stream: Stream) -> Resampling:
        self._check_levels()
        fewest = self.fewest_minority_rows()
        counts = np.bincount(codes)
        n_new, n_kept = self._plan(counts)
        is_category = self.columns_.is_discrete(values)
        by_class = [np.flatnonzero(codes == code) for code in range(len(counts))]
        is_kept = (n_kept >= counts)[codes]
        for code in np.flatnonzero(n_kept < counts):
            is_kept[by_class[code][sample(stream, counts[code], n_kept[code], False)]] = True
        kept = np.flatnonzero(is_kept)
        output, room = rows_with_room(values, kept, n_new)
        parents, partners = [codes[:0]], [codes[:0]]
        for code in np.flatnonzero(n_new):
            if counts[code] < fewest:
                raise InputError(
                    f"Class {self.classes_[code]} has {counts[code]} rows, and {arg('k', self.k)} "
                    f"neighbours need at least {fewest}.",
                    f"Lower {arg('k')}, or add rows of that class.",
                )
            rows = by_class[code]
            members = values[rows]
            turns = self._turns(members, is_category, n_new[code], stream)
            own = np.repeat(np.arange(len(rows)), turns)
            neighbours = class_neighbours(members, is_category, self.k)
            _, other = interpolate(members, is_category, own, neighbours, stream, room[code])
            parents.append(rows[own])
            partners.append(rows[other])
        return Resampling(
            kept,
            output,
            np.concatenate(parents),
            np.concatenate(partners),
            requested=n_kept + n_new,
            reasons=self._kept_whole(counts, n_kept, f"under={self.under}"),
        )

    def _turns(self, members: Matrix, is_category: Flags, total: int, stream: Stream) -> Codes:
        """The rows that each member makes: the same number, and one more for a random few."""
        each, extra = divmod(total, len(members))
        turns = np.full(len(members), each)
        turns[sample(stream, len(members), extra, False)] += 1
        return turns

    def _plan(self, counts: Codes) -> tuple[Codes, Codes]:
        """For each class, the rows to make and the real rows asked for."""
        if self.ratio is not None:
            if (self.over, self.under) not in ((400, 100), (400, None)):
                ways = f"{arg('ratio')}, or {arg('over')} and {arg('under')}"
                raise InputError(f"Give either {ways}, but not both.")
            return rows_to_add(counts, self.ratio), counts
        check_positive("over", self.over)
        largest = len(counts) - 1 - counts[::-1].argmax()
        n_new = np.maximum(np.round(counts * self.over / 100), 1).astype(np.intp)
        n_new[largest] = 0
        if len(counts) > 2:
            n_new = np.minimum(n_new, counts[largest] - counts)
        if self.under is None:
            return n_new, counts
        check_positive("under", self.under)
        n_kept = counts.copy()
        n_kept[largest] = max(round(n_new.sum() * self.under / 100), 1)
        if len(counts) > 2:
            next_largest = np.delete(counts + n_new, largest).max()
            n_kept[largest] = np.clip(n_kept[largest], next_largest, counts[largest])
        return n_new, n_kept
