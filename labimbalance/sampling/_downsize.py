"""Simple downsizing."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from labimbalance._core.classes import check_ratio, disjoint_downsized_rows, downsized_rows
from labimbalance._numeric.arrays import Codes, Labels, Matrix, Rows
from labimbalance._numeric.streams import Seed, Stream, new_stream
from labimbalance.sampling.base import Resampling, Sampler


@dataclass(repr=False, eq=False)
class Downsizer(Sampler):
    """Keep every row of the rarest class, and a random sample of each other class.

    Rows are drawn without replacement, and keep their order and their index.

    Parameters
    ----------
    ratio : float, default 1
        Minority rows per majority row afterwards: 0.5 keeps two controls for each case.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    sample_indices_ : ndarray
        Positions of the rows kept.
    requested_, sampling_strategy_ : dict
        Rows of each class that were asked for, and that came back.
    note_ : str or None
        Why fewer came back.

    References
    ----------
    Richardson and Lidbury (2017), on predicting hepatitis from imbalanced pathology data.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> downsizer = li.sampling.Downsizer(ratio=0.5, random_state=0)
    >>> X_new, y_new = downsizer.fit_resample(X, y)
    >>> y_new.value_counts().to_dict()
    {'Negative': 100, 'Positive': 50}
    """

    ratio: float = 1.0
    _: KW_ONLY
    random_state: Seed = None

    _allows_gaps = True
    _picks_rows = True
    _takes_encoded = True

    def partition(self, X: Rows, y: Labels, *, use_all: bool = False) -> list[Codes]:
        """Split the majority into disjoint sets, and join each to the whole minority.

        Parameters
        ----------
        X : DataFrame or array
            The predictors.
        y : Series or array
            Each row's class.
        use_all : bool, default False
            By default the sets are equal in size, and the few majority rows left over are in none.
            True shares those out among the sets.

        Returns
        -------
        list of ndarray
            Row positions of each balanced set: 52 sets for 172 positives in 9,170 rows.

        Examples
        --------
        >>> [len(rows) for rows in downsizer.partition(X, y)]
        [150, 150, 150, 150]
        """
        check_ratio(self.ratio)
        _, codes = self._learn(X, y)
        stream = new_stream(self.random_state)
        return disjoint_downsized_rows(codes, self.ratio, stream, use_all=use_all)

    def _fit_resample(self, values: Matrix, codes: Codes, stream: Stream) -> Resampling:
        check_ratio(self.ratio)
        counts = np.bincount(codes)
        requested = np.full_like(counts, round(counts.min() / self.ratio))
        requested[counts.argmin()] = counts.min()
        return Resampling(
            downsized_rows(codes, self.ratio, stream),
            requested=requested,
            reasons=self._kept_whole(counts, requested, f"ratio={self.ratio:g}"),
        )
