"""Values to JSON and back. Anything but a list or a plain scalar is `{tag: content}`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError
from labimbalance.storage._archive import Reader, Writer, require
from labimbalance.storage._migrations import RETIRED_TAGS, migrated


class Form(NamedTuple):
    """How one class is stored. Any change to a released form needs a migration."""

    tag: str
    cls: type
    take_apart: Callable[[Any], dict[str, Any]]
    rebuild: Callable[..., Any]
    check: Callable[[Any], None] | None = None
    attributes: tuple[str, ...] = ()


def record(
    tag: str, cls: type, state: str, check: Callable[[Any], None] | None = None, rebuild: Any = None
) -> Form:
    """A class that is rebuilt from the attributes in `state`.

    These names are the file format. Write `stored=attribute` once an attribute is renamed.
    """
    names = {name.partition("=")[0]: name.rpartition("=")[2] for name in state.split()}

    def from_state(**stored: Any) -> Any:
        require(stored.keys() == names.keys(), f"a {tag} is incomplete")
        return (rebuild or cls)(**{names[name]: value for name, value in stored.items()})

    def state_of(value: Any) -> dict[str, Any]:
        return {name: getattr(value, attribute) for name, attribute in names.items()}

    return Form(tag, cls, state_of, from_state, check, (*names.values(),))


class Codec(ABC):
    """Knows a fixed list of classes. A file can choose among them, but can name no other."""

    def __init__(self, forms: Iterable[Form]) -> None:
        self.forms = {form.tag: form for form in (*_COMMON, *forms)}
        self._by_class = {form.cls: form for form in self.forms.values()}

    @abstractmethod
    def encode_other(self, value: Any, parts: Writer) -> Any:
        """Store a value whose class is not on the list."""

    def decode_other(self, tag: str, content: Any, parts: Reader) -> Any:
        raise InputError(
            f"The file holds a {tag[:60]!r}, which this version of labimbalance does not know.",
            "Upgrade it, or save the file again.",
        )

    def encode(self, value: Any, parts: Writer) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in (list, tuple):
            items = [self.encode(item, parts) for item in value]
            return items if kind is list else {"tuple": items}
        if kind is dict:
            return {"dict": [self.encode(list(pair), parts) for pair in value.items()]}
        if kind is np.ndarray:
            if value.dtype != object:
                return {"array": parts.add_array(value)}
            return {"objects": self.encode(list(value), parts)}
        if form := self._by_class.get(kind):
            fields = form.take_apart(value).items()
            return {form.tag: {name: self.encode(field, parts) for name, field in fields}}
        return self.encode_other(value, parts)

    def decode(self, stored: Any, parts: Reader) -> Any:
        if isinstance(stored, list):
            return [self.decode(item, parts) for item in stored]
        if not isinstance(stored, dict):
            return stored
        ((tag, content),) = stored.items()
        if tag == "array":
            return parts.array(content)
        if tag in _CONTAINERS:
            return _CONTAINERS[tag](self.decode(content, parts))
        if tag not in self.forms and tag not in RETIRED_TAGS:
            return self.decode_other(tag, content, parts)
        state = {name: self.decode(each, parts) for name, each in content.items()}
        form = self.forms[RETIRED_TAGS.get(tag) or tag]
        value = form.rebuild(**migrated(tag, state, parts.version))
        if form.check:
            form.check(value)
        return value


_CONTAINERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "tuple": tuple,
    "dict": dict,
    "objects": lambda items: np.fromiter(items, object, len(items)),
}


def _cells(values: pd.Series | pd.Index) -> Any:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array
    if isinstance(values.dtype, pd.StringDtype):
        return values.to_numpy(object, na_value=None).tolist()
    return values.to_numpy()


def _column(cells: Any) -> Any:
    return pd.array(cells, dtype=TEXT) if isinstance(cells, list) else cells


def _table(names: Any, index: Any, columns: list[Any]) -> pd.DataFrame:
    table = pd.DataFrame(dict(enumerate(map(_column, columns))), _column(index))
    return table.set_axis(_column(names), axis=1)


_COMMON = (
    Form("date", date, lambda day: {"iso": day.isoformat()}, lambda iso: date.fromisoformat(iso)),
    Form(
        "categorical",
        pd.Categorical,
        lambda c: {"codes": c.codes, "levels": _cells(c.categories), "ordered": c.ordered},
        lambda codes, levels, ordered: pd.Categorical.from_codes(codes, _column(levels), ordered),
    ),
    Form(
        "series",
        pd.Series,
        lambda s: {"values": _cells(s), "index": _cells(s.index), "name": s.name},
        lambda values, index, name: pd.Series(_column(values), _column(index), name=name),
    ),
    Form(
        "table",
        pd.DataFrame,
        lambda table: {
            "names": _cells(table.columns),
            "index": _cells(table.index),
            "columns": [_cells(column) for _, column in table.items()],
        },
        _table,
    ),
)
