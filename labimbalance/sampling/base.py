"""What every sampler shares: checking the input, and assembling the output."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from imblearn.base import BaseSampler
from imblearn.utils import check_target_type

from labimbalance._core.classes import check_ratio, learn_classes, take_rows
from labimbalance._core.columns import Columns, Encoded, has_two_values, learn_columns
from labimbalance._core.frames import as_category, frame_of
from labimbalance._core.tags import LabMixin, LabTags
from labimbalance._numeric.arrays import Codes, Labels, Matrix, Rows
from labimbalance._numeric.streams import Seed, Stream, new_stream

_Rows = TypeVar("_Rows", bound=Rows)
_Labels = TypeVar("_Labels", bound=Labels)

_MOST_LEVELS = 500


def _no_rows() -> Codes:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Resampling:
    """The real rows to keep, and the positions of each synthetic row's two parents.

    `rows` holds the kept rows and then the synthetic ones, unless the sampler only picks rows.
    `requested` is the rows asked for in each class, and `reasons` are sentences on any shortfall.
    With no `neighbours` the parents are unknown, and `parents` are only rows of the same class.
    """

    kept: Codes
    rows: Matrix | None = None
    parents: Codes = field(default_factory=_no_rows)
    neighbours: Codes | None = field(default_factory=_no_rows)
    requested: Codes | None = None
    reasons: Sequence[str] = ()

    @property
    def origins(self) -> Codes:
        return np.append(self.kept, self.parents)


class Sampler(LabMixin, BaseSampler):
    """An imbalanced-learn sampler that understands categorical columns."""

    random_state: Seed

    @property
    def _picks_rows(self) -> bool:
        """Whether it only picks or repeats real rows."""
        return False

    def fewest_minority_rows(self) -> int:
        """Internal: the fewest rows of the rarest class that this sampler can work with."""
        return 1

    def fit(self, X: Rows, y: Labels) -> Self:
        """Work out the resampling, and discard the rows."""
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: _Rows, y: _Labels) -> tuple[_Rows, _Labels]:
        """Give the balanced `X` and `y`, in the kind of container that they came in."""
        values, codes = self._learn(X, y)
        resampling = self._fit_resample(values, codes, new_stream(self.random_state))
        origins = resampling.origins
        counts = np.bincount(codes[origins], minlength=len(self.classes_))
        self.sampling_strategy_ = self._by_class(counts)
        requested = resampling.requested
        self.requested_ = None if requested is None else self._by_class(requested)
        self.note_ = " ".join(resampling.reasons) or None
        new_y = take_rows(y, origins)
        if resampling.rows is None:
            self.sample_indices_ = origins
            return take_rows(X, origins), new_y
        index = X.index if isinstance(X, pd.DataFrame | Encoded) else None
        self._lineage = index, replace(resampling, rows=None)
        if isinstance(new_y, pd.Series | pd.DataFrame):
            new_y = new_y.reset_index(drop=True)
        return rows_like(X, values, resampling.rows, self.columns_), new_y

    @property
    def provenance_(self) -> pd.DataFrame:
        """For each output row: whether it is `synthetic`, and its `parent` and `neighbour`."""
        if not hasattr(self, "_lineage"):
            raise AttributeError(
                "provenance_ exists after fit_resample, if the sampler makes rows."
            )
        return _provenance(*self._lineage)

    def _learn(self, X: Rows, y: Any) -> tuple[Matrix, Codes]:
        values, self.columns_ = learn_columns(self, X)
        labels = check_target_type(y) if np.ndim(y) == 2 else y
        self.classes_, codes = learn_classes(self, labels, len(values))
        return values, codes

    def _check_levels(self) -> None:
        """Each level becomes a column, so one of identifiers would fill the memory."""
        taker = f"{type(self).__name__} takes"
        self.columns_.check_levels(_MOST_LEVELS, taker, self.columns_.is_nominal)

    def _by_class(self, counts: Codes) -> dict[Any, int]:
        return dict(zip(self.classes_.tolist(), counts.tolist(), strict=True))

    def _kept_whole(self, counts: Codes, requested: Codes, argument: str) -> list[str]:
        """A sentence for each class that was to be thinned to more rows than it has."""
        return [
            f"{argument} asks for {asked} rows of class {label}, which has only {count}, so all of "
            "them were kept."
            for label, count, asked in zip(self.classes_, counts, requested, strict=True)
            if asked > count
        ]

    @abstractmethod
    def _fit_resample(self, values: Matrix, codes: Codes, stream: Stream) -> Resampling: ...

    def __sklearn_tags__(self) -> LabTags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.sampler_tags.sample_indices = self._picks_rows
        return tags


def rows_to_add(counts: Codes, ratio: float) -> Codes:
    """What each class needs to reach `ratio` times the largest."""
    check_ratio(ratio)
    return np.maximum(round(counts.max() * ratio) - counts, 0)


def rows_with_room(values: Matrix, kept: Codes, n_new: Codes) -> tuple[Matrix, list[Matrix]]:
    """The output with the ascending `kept` rows in place, and its part for each class's new rows.

    Copying is most of a large job, so synthetic rows are written straight into those parts.
    """
    rows = np.empty((len(kept) + n_new.sum(), values.shape[1]))
    rows[: len(kept)] = values if len(kept) == len(values) else values[kept]
    return rows, np.split(rows[len(kept) :], n_new.cumsum()[:-1])


def _provenance(index: pd.Index | None, resampling: Resampling) -> pd.DataFrame:
    parents = neighbours = resampling.origins
    if resampling.neighbours is not None:
        neighbours = np.append(resampling.kept, resampling.neighbours)
    if index is not None:
        parents, neighbours = index.to_numpy()[parents], index.to_numpy()[neighbours]
    is_synthetic = np.arange(len(parents)) >= len(resampling.kept)
    if resampling.neighbours is None:
        parents = neighbours = np.where(is_synthetic, np.array(None), parents.astype(object))
    return pd.DataFrame({"synthetic": is_synthetic, "parent": parents, "neighbour": neighbours})


def rows_like(X: Rows, values: Matrix, rows: Matrix, columns: Columns) -> Any:
    """`rows` in the container and types of `X`, whose matrix is `values`.

    Whole-number measurements become floats: casting them back would truncate synthetic values.
    """
    if isinstance(X, Encoded):
        return Encoded(np.asfortranarray(rows), columns)
    if isinstance(X, list):
        return rows.tolist()
    if not isinstance(X, pd.DataFrame):
        dtype = np.asarray(X).dtype
        return rows.astype(dtype, copy=False) if dtype.kind in "fb" else rows
    others = {}
    for position, dtype in enumerate(X.dtypes.to_numpy()):
        if isinstance(dtype, pd.CategoricalDtype):
            others[position] = as_category(rows[:, position], dtype)
        elif levels := columns.levels[position]:
            codes = rows[:, position].astype(np.intp)
            others[position] = pd.Series(levels, dtype=dtype).array.take(codes)
        elif dtype != np.float64 and (
            dtype.kind in "fb" or (dtype.kind in "iu" and has_two_values(values[:, [position]])[0])
        ):
            others[position] = pd.Series(rows[:, position]).astype(dtype).array
    return frame_of(rows, others, None, X.columns)
