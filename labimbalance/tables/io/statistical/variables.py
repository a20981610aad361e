"""A statistics package's columns: stored values, and what is declared about them."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._core.labels import UNDETECTED, level_key
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.errors import InputError, listed
from labimbalance.tables.cells.distinct import as_text
from labimbalance.tables.cells.results import split_result
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.rules.rule import ColumnRule, is_rare

_QUIET = np.uint64(1 << 51)
_USUAL_CODE = re.compile(r"-[1789]|-?(77+|88+|9+[6-9])")


#: In a DataFrame's `attrs`, the `Codebook` of each column that has one.
CODEBOOKS = "labimbalance.codebooks"


class Codebook(NamedTuple):
    """What a column's codes meant, so that a model reads both the codes and their labels."""

    labels: dict[Any, str]
    missing: tuple[Any, ...]

    def added_to(self, rule: ColumnRule, values: Floats) -> ColumnRule:
        if not rule.levels:
            aliases = {level_key(label): as_text(code) for code, label in self.labels.items()}
            codes = (x for x in self.missing if not isinstance(x, str) and x not in values)
            return replace(
                rule,
                aliases={x: code for x, code in aliases.items() if not split_result(x)},
                missing_codes=tuple(sorted({*rule.missing_codes, *map(float, codes)})),
            )
        # A label that is not among the levels may be a name, so it is not kept.
        levels = {level_key(level): level for level in rule.levels}
        labels = self.labels | dict.fromkeys(self.missing, "")
        aliases = {level_key(code): levels.get(level_key(x), "") for code, x in labels.items()}
        return replace(rule, aliases={x: level for x, level in aliases.items() if x not in levels})


@dataclass(frozen=True)
class Variable:
    stored: pd.Series
    labels: Mapping[Any, str] = field(default_factory=dict)
    missing: Collection[tuple[Any, Any]] = ()  # Ranges, with both ends included.
    ordered: bool = False

    @property
    def is_declared_missing(self) -> Flags:
        found = np.zeros(len(self.stored), bool)
        for low, high in self.missing:
            found |= self.stored.between(low, high).to_numpy(bool, na_value=False)
        return found

    def codebook(self) -> Codebook | None:
        """Of a range of missing values, it has the ends and the codes that are used or labelled."""
        if not (self.labels or self.missing):
            return None
        labels = {code: label for code, label in self.labels.items() if pd.notna(code)}
        missing = {*self.stored[self.is_declared_missing].unique().tolist()}
        missing |= {end for ends in self.missing for end in ends if end not in (-np.inf, np.inf)}
        missing |= {x for x in labels for low, high in self.missing if low <= x <= high}
        if self.stored.dtype.kind in "fiu" and self.column().dtype != "category":
            amounts = self.stored[~self.stored.isin([*labels, *missing])].dropna()
            for code in [x for x in labels if _is_no_amount(x, labels[x], amounts)]:
                label = labels.pop(code)
                if not (split_result(label) or level_key(label) in UNDETECTED):
                    missing.add(code)
        return Codebook({x: labels[x] for x in labels if x not in missing}, (*sorted(missing),))

    def column(self, as_category: bool | None = None) -> pd.Series:
        """Without `as_category`, it is a category if its labels cover its values, bar a slip."""
        values = self.stored.mask(self.is_declared_missing) if self.missing else self.stored
        labels = {
            code: label
            for code, label in self.labels.items()
            if pd.notna(code) and not any(low <= code <= high for low, high in self.missing)
        }
        if not labels:
            return values
        others = values[~values.isin(list(labels))].dropna()
        if as_category is None:
            n_used = values.nunique() - others.nunique()
            as_category = others.nunique() < n_used and is_rare(len(others), values.count())
        if as_category or values.dtype.kind not in "fiu":
            names = {code: as_text(code) for code in others.unique()} | labels
            levels = dict.fromkeys(names[code] for code in sorted(names))
            return values.map(names).astype(pd.CategoricalDtype(list(levels), self.ordered))
        worded = {c: label for c, label in labels.items() if _is_no_amount(c, label, others)}
        is_worded = values.isin(list(worded))
        return values.astype(object).mask(is_worded, values.map(worded)) if worded else values


class Dataset(NamedTuple):
    names: list[str]
    variables: list[Variable]

    def frame(self, as_category: Callable[[str], bool | None] = lambda _: None) -> pd.DataFrame:
        named = list(zip(self.names, self.variables, strict=True))
        columns = {place: x.column(as_category(name)) for place, (name, x) in enumerate(named)}
        frame = pd.DataFrame(columns).set_axis(self.names, axis=1)
        if books := {name: book for name, x in named if (book := x.codebook())}:
            frame.attrs[CODEBOOKS] = books
        return frame


def _is_no_amount(code: float, label: str, amounts: pd.Series) -> bool:
    """Whether the label is the result, as "<5" and "Not done" are, and "80 and over" is not."""
    result = split_result(label)
    if is_comment(label) or (result and result.comparator):
        return True
    if -10 < code < 0:
        is_on_the_scale = (amounts < 0).any()
    else:  # Only an end of a scale has a name.
        is_on_the_scale = abs(code - (amounts.min() if code < 0 else amounts.max())) <= 1
    text = as_text(code)
    return bool(not is_on_the_scale and _USUAL_CODE.fullmatch(text) and text not in label)


def r_variable(stored: pd.Series, attributes: Mapping[str, Any]) -> Variable:
    """An R vector, by its attributes. haven's value labels come as `codes` and their `labels`."""
    classes = listed(attributes.get("class"))
    if "integer64" in classes:
        whole = stored.to_numpy(np.float64).view(np.int64)
        return Variable(pd.Series(whole, dtype="Int64").mask(whole == np.iinfo(np.int64).min))
    stored = with_plain_nans(stored)
    if "factor" in classes:
        levels = pd.Series(listed(attributes["levels"]), dtype=TEXT)
        positions = stored.fillna(0).to_numpy(np.intp) - 1
        kind = pd.CategoricalDtype(levels.dropna().unique(), "ordered" in classes)
        return Variable(pd.Series(levels.array.take(positions, allow_fill=True), dtype=kind))
    if "Date" in classes:
        return Variable(_after_1970(stored * 86_400.0))
    if "POSIXct" in classes:
        return Variable(_on_the_clock(_after_1970(stored), listed(attributes.get("tzone"))))
    if "hms" in classes:
        return Variable(_after_1970(stored).dt.strftime("%H:%M:%S"))
    missing = [(value, value) for value in listed(attributes.get("na_values"))]
    if len(ends := listed(attributes.get("na_range"))):
        missing.append((ends[0], ends[1]))
    codes, labels = (listed(attributes.get(name)) for name in ("codes", "labels"))
    return Variable(stored, dict(zip(codes, labels, strict=True)), missing)


def with_plain_nans(values: Any) -> Any:
    """R's NA is a signalling NaN, which numpy's `fmin` and `fmax` do not skip."""
    if values.dtype != np.float64:
        return values
    numbers = getattr(values, "values", values)  # numpy is slow to look inside a Series.
    is_nan = np.isnan(numbers)
    if not np.count_nonzero(is_nan) or (numbers[is_nan].view(np.uint64) & _QUIET).all():
        return values
    values = values.copy()
    values[is_nan] = np.nan
    return values


def not_a_vector(name: str) -> InputError:
    return InputError(
        f"Column {name!r} is a list or a matrix, with more than a value for each row.",
        "In R, make it a plain column or leave it out.",
        column=name,
    )


def _after_1970(seconds: pd.Series) -> pd.Series:
    microseconds = (seconds.astype(float) * 1e6).round().replace([np.inf, -np.inf], np.nan)
    return pd.Series(microseconds.to_numpy().astype("datetime64[us]"), seconds.index)


def _on_the_clock(utc: pd.Series, zones: list[str]) -> pd.Series:
    """The times as R shows them: in their own time zone, or else in this computer's."""
    zone = zones[0] if zones and zones[0] else "tzlocal()"
    return utc.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
