"""imbalanced-learn's samplers, on tables with units and categories."""

from collections import defaultdict, deque
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTENC
from sklearn.base import clone
from sklearn.utils import get_tags

from labimbalance._core.estimators import Resampler, seeded_clone
from labimbalance._numeric.arrays import Codes, Flags, Matrix
from labimbalance._numeric.scaling import standardising
from labimbalance._numeric.streams import Seed, Stream, index
from labimbalance.errors import InputError, arg, must_be
from labimbalance.sampling import _foreign
from labimbalance.sampling.base import Resampling, Sampler

# On this grid the points are the same to the last bit in any units, so ties fall the same way.
_STEPS_PER_DEVIATION = 2.0**20


class _Coordinates:
    """A table as unit-free points for another library's sampler, and the way back.

    Measurements are in standard deviations, then comes a 0/1 column for each level of a category.
    A category that differs thus counts as much as a measurement does between two random rows.
    Without `marks`, each column keeps its place and a category stays a code.
    """

    def __init__(self, values: Matrix, is_category: Flags, *, marks: bool) -> None:
        self.values = values
        centres, multipliers = standardising(values)
        steps = np.round((values - centres) * multipliers * _STEPS_PER_DEVIATION)
        # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
        self._scaled = np.where(is_category, values, steps / _STEPS_PER_DEVIATION) + 0.0
        self._is_marked = is_category & marks
        marked = values[:, self._is_marked].T
        self._levels = [np.unique(column) for column in marked]
        blocks = [
            column[:, None] == levels for column, levels in zip(marked, self._levels, strict=True)
        ]
        self.points = np.ascontiguousarray(np.hstack([self._scaled[:, ~self._is_marked], *blocks]))

    def values_at(self, points: Matrix) -> Matrix:
        """Rows in the table's units and range. A category takes the level that it is nearest."""
        rows = np.empty((len(points), self.values.shape[1]))
        unmarked = np.flatnonzero(~self._is_marked)
        for place, position in enumerate(unmarked):
            # Interpolating between real values gives each of them back exactly.
            known, first = np.unique(self._scaled[:, position], return_index=True)
            rows[:, position] = np.interp(points[:, place], known, self.values[first, position])
        start = len(unmarked)
        for position, levels in zip(np.flatnonzero(self._is_marked), self._levels, strict=True):
            rows[:, position] = levels[points[:, start : start + len(levels)].argmax(axis=1)]
            start += len(levels)
        return rows


@dataclass(repr=False, eq=False)
class Adapted(Sampler):
    """Run any imbalanced-learn sampler so that units do not matter and categories stay valid.

    The sampler sees standardised measurements, and a 0/1 column for each level of a category or of
    a numeric column with two values. Real rows come back exactly, and synthetic ones in the table's
    units and range. Where the sampler finds nothing to make rows from, the class is left as it is
    and `note_` says why.

    Parameters
    ----------
    sampler : imbalanced-learn sampler
        Such as `ADASYN()`, `BorderlineSMOTE()`, `TomekLinks()` or `SMOTETomek()`.
    random_state : int, optional
        Seeds every part of `sampler` that has no seed of its own.

    Attributes
    ----------
    requested_ : dict or None
        Rows of each class that were asked for. None for a sampler that only cleans.
    sampling_strategy_ : dict
        Rows of each class that came back.
    note_ : str or None
        Why fewer came back.
    sample_indices_ : ndarray
        Positions of the output's rows, for a sampler that only picks or repeats real rows. They
        keep their index.
    provenance_ : DataFrame
        For any other sampler, as in `SMOTE`, except that the parents of a synthetic row are empty:
        imbalanced-learn does not reveal them.

    Examples
    --------
    >>> from imblearn.over_sampling import BorderlineSMOTE
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> sampler = li.sampling.Adapted(BorderlineSMOTE(), random_state=0)
    >>> X_new, y_new = sampler.fit_resample(X, y)
    >>> sampler.sampling_strategy_
    {'Negative': 450, 'Positive': 450}
    """

    sampler: Resampler
    _: KW_ONLY
    random_state: Seed = None

    @property
    def _allows_gaps(self) -> bool:
        return self._picks_rows and get_tags(self.sampler).input_tags.allow_nan

    @property
    def _picks_rows(self) -> bool:
        self._check_sampler()
        tags = getattr(get_tags(self.sampler), "sampler_tags", None)
        is_smoothed = getattr(self.sampler, "shrinkage", None) is not None
        return tags is not None and tags.sample_indices and not is_smoothed

    def _check_sampler(self) -> None:
        if isinstance(self.sampler, type) or not hasattr(self.sampler, "fit_resample"):
            raise must_be("sampler", "an imbalanced-learn sampler, such as ADASYN()", self.sampler)
        if isinstance(self.sampler, Sampler):
            named = arg("sampler", python=type(self.sampler).__name__)
            raise InputError(
                f"{named} already handles units and categories.", "Use it without Adapted."
            )

    def fewest_minority_rows(self) -> int:
        """Internal: one row and the neighbours that the sampler looks for in its class."""
        return _foreign.fewest_rows(self.sampler)

    def _fit_resample(self, values: Matrix, codes: Codes, stream: Stream) -> Resampling:
        self._check_levels()
        sampler = seeded_clone(self.sampler, index(stream, 2**31))
        counts = np.bincount(codes)
        requested = _foreign.requested_rows(sampler, self.classes_, codes)
        if requested is not None:
            self._check_enough_rows(counts, requested)
        coordinates = self._coordinates(sampler, values)
        points, new_codes, dead_ends = self._run(sampler, coordinates.points, codes, requested)
        if self._picks_rows:
            resampling = Resampling(np.asarray(sampler.sample_indices_, np.intp))
        else:
            resampling = _traced(coordinates, codes, points, new_codes)
        if requested is None:
            return resampling
        achieved = np.bincount(new_codes, minlength=len(counts))
        reasons = []
        for code in np.flatnonzero(achieved < requested).tolist():
            was_skipped = achieved[code] <= counts[code] < requested[code]
            why = dead_ends.get(code) or _foreign.why_short(sampler, was_skipped)
            reasons.append(
                f"{type(sampler).__name__} gave {achieved[code]} of the {requested[code]} rows "
                f"asked for in class {self.classes_[code]}, because {why}."
            )
        return replace(resampling, requested=requested, reasons=reasons)

    def _check_enough_rows(self, counts: Codes, requested: Codes) -> None:
        fewest = self.fewest_minority_rows()
        grows = requested > counts
        too_small = (counts < fewest) & (grows if grows.any() else (requested < counts).any())
        if too_small.any():
            code = too_small.argmax()
            raise InputError(
                f"Class {self.classes_[code]} has {counts[code]} rows, "
                f"and {self.sampler!r} needs at least {fewest}.",
                "Ask it for fewer neighbours, or add rows of that class.",
            )

    def _coordinates(self, sampler: Any, values: Matrix) -> _Coordinates:
        is_category = self.columns_.is_discrete(values)
        declared = _foreign.declared_categories(sampler, self.columns_.names)
        if declared is None:
            return _Coordinates(values, is_category, marks=True)
        is_category |= declared
        if isinstance(stage := _foreign.first_stage(sampler), SMOTENC):
            stage.set_params(categorical_features=np.flatnonzero(is_category).tolist())
        return _Coordinates(values, is_category, marks=False)

    def _run(
        self, sampler: Any, points: Matrix, codes: Codes, requested: Codes | None
    ) -> tuple[Matrix, Codes, dict[int, str]]:
        """The sampler's output, and the reason for each class that it could not grow."""
        # Some samplers fail on text labels, so they get codes where those will do.
        names = self.classes_ if _foreign.names_classes(sampler) else np.arange(len(self.classes_))
        try:
            new_points, new_labels = sampler.fit_resample(points, names[codes])
            return new_points, np.searchsorted(names, new_labels), {}
        except (RuntimeError, ValueError) as error:
            if requested is None or (reason := _foreign.dead_end(error)) is None:
                raise
        counts = np.bincount(codes)
        growing = np.flatnonzero(requested > counts).tolist()
        if len(growing) == 1:
            return points, codes, {growing[0]: reason}
        # One class must not stop the others, so each is grown on its own.
        all_points, all_codes = [points], [codes]
        dead_ends: dict[int, str] = {}
        for code in growing:
            alone = clone(sampler)
            alone.set_params(sampling_strategy={self.classes_[code]: requested[code]})
            aim = np.where(np.arange(len(counts)) == code, requested, counts)
            new_points, new_codes, stopped = self._run(alone, points, codes, aim)
            all_points.append(new_points[len(points) :])
            all_codes.append(new_codes[len(points) :])
            dead_ends |= stopped
        return np.vstack(all_points), np.concatenate(all_codes), dead_ends


def _traced(
    coordinates: _Coordinates, codes: Codes, points: Matrix, new_codes: Codes
) -> Resampling:
    """Tell the real rows of a sampler's output from the synthetic ones."""
    unclaimed: dict[tuple[int, bytes], deque[int]] = defaultdict(deque)
    for row, (code, point) in enumerate(zip(codes.tolist(), coordinates.points, strict=True)):
        unclaimed[code, point.tobytes()].append(row)
    points = np.asarray(points, np.float64)
    sources = np.full(len(points), -1)
    for place, (code, point) in enumerate(zip(new_codes.tolist(), points, strict=True)):
        if rows := unclaimed.get((code, point.tobytes())):
            sources[place] = rows.popleft()
    is_new = sources < 0
    _, one_of_each_class = np.unique(codes, return_index=True)
    kept = np.sort(sources[~is_new])
    output = np.vstack([coordinates.values[kept], coordinates.values_at(points[is_new])])
    return Resampling(kept, output, one_of_each_class[new_codes[is_new]], None)
