"""TRIM pruning, then a smoothed bootstrap: real rows, with normal noise on each measurement."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from labimbalance._numeric.arrays import Codes, Flags, Matrix
from labimbalance._numeric.streams import Seed, Stream, sample
from labimbalance._numeric.variates import normals
from labimbalance.errors import check_choice, check_positive, must_be
from labimbalance.sampling._trim import Regions, find_regions, rule
from labimbalance.sampling.base import Resampling, Sampler, rows_to_add

_FEWEST_SEEDS = 2
# Shares of min_precision to try in turn, down to about a tenth.
_RELAXATIONS = 0.9 ** np.arange(22)


@dataclass(repr=False, eq=False)
class TrimSBR(Sampler):
    """Find the regions where the minority is dense, and make noisy copies of its rows there.

    Those rows are the seeds. Minority rows that lie alone among the majority are kept, but not
    copied. Categorical columns, and numeric columns with just two values, are copied without noise.
    The output has every real row first, then the synthetic ones, under a new index.

    Parameters
    ----------
    ratio : float, default 1
        Grow each class to this share of the largest. 1 balances the classes.
    min_precision : float, default 0.3
        A region gives seeds if more than this share of its rows are in the class. If none does, the
        bar is lowered step by step, to about a tenth.
    smoothing : float, default 1
        Multiplies the standard deviation of the noise.
    within_range : bool, default True
        Reflect synthetic values into the range of the real ones, so that no concentration is
        negative. The paper does not.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    regions_ : DataFrame
        For each region: its `class`, its `rule` in the table's units, its `rows`, the `members` of
        the class among them, their share as `precision`, and whether it `gives_seeds`.
    seed_indices_ : ndarray
        Positions of the seeds.
    provenance_ : DataFrame
        As in `SMOTE`. A synthetic row's seed is both its `parent` and its `neighbour`.
    requested_, sampling_strategy_ : dict
        Rows of each class that were asked for, and that came back.
    note_ : str or None
        Why fewer came back: a class with fewer than two seeds is left as it is.

    References
    ----------
    Wibowo and Fatichah (2021), on pruning-based oversampling with a smoothed bootstrap.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> sampler = li.sampling.TrimSBR(random_state=0)
    >>> X_new, y_new = sampler.fit_resample(X, y)
    >>> sampler.sampling_strategy_
    {'Negative': 450, 'Positive': 450}
    """

    ratio: float = 1.0
    _: KW_ONLY
    min_precision: float = 0.3
    smoothing: float = 1.0
    within_range: bool = True
    random_state: Seed = None

    def fewest_minority_rows(self) -> int:
        """Internal: two seeds, whose spread sets the noise."""
        return _FEWEST_SEEDS

    @property
    def regions_(self) -> pd.DataFrame:
        # Put into words only on request, since that takes longer than finding them.
        check_is_fitted(self, "seed_indices_")
        records = []
        for label, found, chosen in self._found:
            rules = [
                rule(*box, self.columns_) for box in zip(found.lower, found.upper, strict=True)
            ]
            figures = rules, found.sizes, found.members, found.precisions, chosen
            records += [(label, *region) for region in zip(*figures, strict=True)]
        names = ["class", "rule", "rows", "members", "precision", "gives_seeds"]
        table = pd.DataFrame(records, columns=names)
        return table.sort_values(["class", "members"], ascending=[True, False], ignore_index=True)

    def _fit_resample(self, values: Matrix, codes: Codes, stream: Stream) -> Resampling:
        self._check_arguments()
        self._check_levels()
        counts = np.bincount(codes)
        n_new = rows_to_add(counts, self.ratio)
        design, _ = self.columns_.indicators(values)
        self._found = []
        is_seed = np.zeros(len(values), bool)
        made, reasons = [(values, codes[:0])], []
        for code in np.flatnonzero(n_new):
            regions = find_regions(design, codes == code)
            chosen = self._precise_enough(regions)
            self._found.append((self.classes_[code], regions, chosen))
            # A row outside every region has -1, which picks the False at the end.
            seeds = np.flatnonzero(np.append(chosen, False)[regions.region_of] & (codes == code))
            is_seed[seeds] = True
            if len(seeds) >= _FEWEST_SEEDS:
                made.append(self._bootstrap(values, seeds, n_new[code], stream))
                continue
            reasons.append(
                f"No rows were added to class {self.classes_[code]}: TRIM found {len(seeds)} of "
                f"its {counts[code]} rows in regions where it is dense, and needs {_FEWEST_SEEDS}."
            )
        self.seed_indices_ = np.flatnonzero(is_seed)
        blocks, origins = zip(*made, strict=True)
        real, parents = np.arange(len(values)), np.concatenate(origins)
        return Resampling(real, np.vstack(blocks), parents, parents, counts + n_new, reasons)

    def _check_arguments(self) -> None:
        check_positive("smoothing", self.smoothing)
        check_choice("within_range", self.within_range, (True, False, np.True_, np.False_))
        if not isinstance(self.min_precision, Real) or not 0 <= self.min_precision < 1:
            raise must_be("min_precision", "a share, from 0 to below 1", self.min_precision)

    def _precise_enough(self, regions: Regions) -> Flags:
        passes = regions.precisions > self.min_precision * _RELAXATIONS[:, None]
        return passes[passes.any(axis=1).argmax()]

    def _bootstrap(
        self, values: Matrix, seeds: Codes, count: int, stream: Stream
    ) -> tuple[Matrix, Codes]:
        is_measured = ~self.columns_.is_discrete(values)
        measured = values[:, is_measured]
        parents = seeds[sample(stream, len(seeds), count, True)]
        noisy = jittered(measured[parents], self.smoothing * bandwidths(measured[seeds]), stream)
        if self.within_range:
            noisy = reflected(noisy, measured.min(axis=0), measured.max(axis=0))
        synthetic = values[parents]
        synthetic[:, is_measured] = noisy
        return synthetic, parents


def bandwidths(seeds: Matrix) -> Matrix:
    """The noise's standard deviation in each column. TRIM-SBR has d + 1 where ROSE has d + 2."""
    n, d = seeds.shape
    return (seeds - seeds[0]).std(axis=0) * (4 / ((d + 1) * n)) ** (1 / (d + 4))


def jittered(rows: Matrix, widths: Matrix, stream: Stream) -> Matrix:
    return rows + normals(stream, rows.size).reshape(rows.shape, order="F") * widths


def reflected(rows: Matrix, lowest: Matrix, highest: Matrix) -> Matrix:
    """Fold stray values back into the range, where clipping would pile them up at its ends."""
    folded = np.maximum(rows, 2 * lowest - rows)
    np.minimum(folded, 2 * highest - folded, out=folded)
    return np.clip(folded, lowest, highest, out=folded)
