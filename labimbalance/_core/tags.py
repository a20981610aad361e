"""What a recipe needs to know about an estimator, as scikit-learn tags."""

from dataclasses import dataclass, fields
from inspect import signature
from types import FunctionType
from typing import Any, get_args

from sklearn.utils import Tags, TargetTags

from labimbalance._core.arrow import TakesArrow
from labimbalance.errors import int_if_whole


@dataclass
class LabTags(Tags):
    """The defaults describe another library's estimator."""

    sampler_tags: Any = None  # imbalanced-learn's own addition.
    takes_raw_columns: bool = False  # Categories as they are, and measurements in any unit.
    column_by_column: bool = False  # Each output depends on the input in its place alone.
    calls_follow_score: bool = False  # `predict` is the sign, or the largest, of the score.
    balances: bool = False  # It resamples the classes itself.
    class_weight: str = "class_weight"  # The parameter that takes "balanced", if it has one.
    row_limit: str | None = None  # The parameter above which it approximates.


_FOREIGN = LabTags(None, TargetTags(required=False))


class LabMixin(TakesArrow):
    """Gives an estimator `LabTags`, from these attributes. It goes just before the base class."""

    _needs_y = False  # Classifiers and samplers say so themselves.
    _column_by_column = False
    _calls_follow_score = False
    _row_limit: str | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        """A parameter that takes integers, and no floats, takes 5.0 as 5."""
        if isinstance(value, float) and name in getattr(self, "__dataclass_fields__", ()):
            (stated,) = (field.type for field in fields(self) if field.name == name)  # type: ignore[arg-type]
            kinds = get_args(stated) or (stated,)
            value = int_if_whole(value) if int in kinds and float not in kinds else value
        super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Any:
        initialiser = type(self).__init__
        if isinstance(initialiser, FunctionType) and "__signature__" not in vars(initialiser):
            # Each clone would work it out several times, which is a tenth of a small study.
            vars(initialiser)["__signature__"] = signature(initialiser)
        return super().__sklearn_clone__()  # type: ignore[misc]

    @property
    def _allows_gaps(self) -> bool:
        """The checks of input read this too, so the tag cannot disagree with them."""
        return False

    def __sklearn_tags__(self) -> LabTags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = self._allows_gaps
        tags.target_tags.required |= self._needs_y
        return LabTags(
            **{field.name: getattr(tags, field.name) for field in fields(tags)},
            takes_raw_columns=True,
            column_by_column=self._column_by_column,
            calls_follow_score=self._calls_follow_score,
            row_limit=self._row_limit,
        )


def lab_tags(estimator: object) -> LabTags:
    return estimator.__sklearn_tags__() if isinstance(estimator, LabMixin) else _FOREIGN
