"""The synthetic minority over-sampling technique."""

import numpy as np

from labimbalance._classes import Codes, check_ratio
from labimbalance._columns import Matrix, has_two_values
from labimbalance._streams import Seed, Stream, sample
from labimbalance.errors import InputError, check_count, check_positive
from labimbalance.sampling._base import Resampling, Sampler
from labimbalance.sampling._interpolation import class_neighbours, interpolate


class SMOTE(Sampler):
    """Add synthetic minority rows between near neighbours, and thin the majority.

    Distances use each measurement's share of its range in the minority, so units do not matter.
    Categorical columns, and numeric columns with just two values, stay categories. The output has
    the real rows first, in their order, then the synthetic ones, under a new index.

    Parameters
    ----------
    over : float, default 400
        Synthetic rows, as a percentage of the rarest class.
    under : float or None, default 100
        Rows to keep of each other class, as a percentage of the synthetic rows. They are drawn
        without replacement, so a smaller class is kept whole. None keeps them all.
    k : int, default 5
        Neighbours to choose among.
    ratio : float, optional
        In place of `over` and `under`: keep every row, and grow each class to this share of the
        largest. 1 balances the classes.
    random_state : int, optional

    Attributes
    ----------
    provenance_ : DataFrame
        For each output row: `synthetic`, and the index labels of its `parent` and `neighbour`. A
        real row is its own parent and neighbour.
    sampling_strategy_ : dict
        Rows of each class afterwards.

    References
    ----------
    Chawla, Bowyer, Hall and Kegelmeyer (2002). The percentages are those of R's DMwR package.
    """

    def __init__(
        self,
        over: float = 400,
        under: float | None = 100,
        k: int = 5,
        *,
        ratio: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.over = over
        self.under = under
        self.k = k
        self.ratio = ratio
        self.random_state = random_state

    def _fit_resample(self, values: Matrix, codes: Codes, stream: Stream) -> Resampling:
        check_count("k", self.k)
        n_new, n_kept = self._plan(np.bincount(codes))
        is_category = self.columns_.is_category | has_two_values(values)
        kept = []
        made = [(values[:0], codes[:0], codes[:0])]
        for code, label in enumerate(self.classes_):
            rows = np.flatnonzero(codes == code)
            thinned = n_kept[code] < len(rows)
            kept.append(rows[sample(stream, len(rows), n_kept[code], False)] if thinned else rows)
            if not n_new[code]:
                continue
            if len(rows) <= self.k:
                raise InputError(
                    f"Class {label} has {len(rows)} rows, and k={self.k} neighbours need at least "
                    f"{self.k + 1}. Lower k, or add rows of that class."
                )
            members = values[rows]
            # Every row makes the same number; a random few make one more, to meet the total.
            each, extra = divmod(n_new[code], len(rows))
            turns = np.full(len(rows), each)
            turns[sample(stream, len(rows), extra, False)] += 1
            parents = np.repeat(np.arange(len(rows)), turns)
            neighbours = class_neighbours(members, is_category, self.k)
            synthetic, partners = interpolate(members, is_category, parents, neighbours, stream)
            made.append((synthetic, rows[parents], rows[partners]))
        synthetic, parents, partners = (np.concatenate(part) for part in zip(*made, strict=True))
        return Resampling(np.sort(np.concatenate(kept)), synthetic, parents, partners)

    def _plan(self, counts: Codes) -> tuple[Codes, Codes]:
        """For each class, the rows to make and the real rows to keep."""
        if self.ratio is not None:
            check_ratio(self.ratio)
            if (self.over, self.under) not in ((400, 100), (400, None)):
                raise InputError("Give either ratio, or over and under, but not both.")
            return np.maximum(round(counts.max() * self.ratio) - counts, 0), counts
        check_positive("over", self.over)
        rarest = counts.argmin()
        n_new = np.zeros_like(counts)
        n_new[rarest] = max(round(counts[rarest] * self.over / 100), 1)
        if self.under is None:
            return n_new, counts
        check_positive("under", self.under)
        n_kept = np.minimum(counts, max(round(n_new[rarest] * self.under / 100), 1))
        n_kept[rarest] = counts[rarest]
        return n_new, n_kept
