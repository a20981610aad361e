"""R's model formulas, such as `factor(y) ~ . - id + log(alt)`. They are parsed, and never run."""

import ast
import operator
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, did_you_mean

_LONGEST = 100_000
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>"[^"]*"|'[^']*')|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    r"|(?P<name>`[^`]+`|[\w.]+)|(?P<sign>[<>=!]=|\S))"
)
# Python's words bind as R's signs do.
_SIGNS = {"^": "**", "&": " and ", "|": " or ", "!": " not ", ":": "@"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.Not: operator.invert,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_NUMERIC = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
_AS_FACTOR = ("factor", "as.factor")
_FUNCTIONS = ("I", *_AS_FACTOR, *_NUMERIC)


class Term(NamedTuple):
    name: Hashable
    tree: ast.expr | None = None  # None for a column as it stands.

    @property
    def is_made_a_factor(self) -> bool:
        return isinstance(self.tree, ast.Call) and ast.unparse(self.tree.func) in _AS_FACTOR

    def of(self, table: pd.DataFrame) -> pd.Series:
        if self.tree is None:
            return _column(table, self.name)
        try:
            with np.errstate(all="ignore"):
                return pd.Series(_value(self.tree, table), table.index)
        except (TypeError, ArithmeticError) as error:
            raise InputError(f"The term {self.name} cannot be worked out: {error}.") from None


@dataclass(frozen=True)
class Formula:
    response: Term
    terms: tuple[Term, ...]
    removed: tuple[Term, ...]

    @classmethod
    def parse(cls, text: str, columns: Sequence[Hashable]) -> "Formula":
        left, *right = _sides(text)
        if len(right) != 1:
            raise _unreadable(text)
        if not left:
            raise InputError(f"The formula {text!r} has no outcome.", "Name it before the ~.")
        try:
            response = _term(_tree(left))
            named = {response.name, *_columns_in(response.tree)}
            others = [Term(name) for name in columns if name not in named]
            terms, removed = _expand(_tree(right[0]), others)
        except (SyntaxError, RecursionError, MemoryError):
            raise _unreadable(text) from None
        terms.pop(response.name, None)
        if not terms:
            raise InputError(f"The formula {text!r} leaves no predictors.", "Add the predictors.")
        return cls(response, tuple(terms.values()), tuple(removed))


def evaluate(terms: Sequence[Term], table: pd.DataFrame) -> pd.DataFrame:
    columns = {position: term.of(table).array for position, term in enumerate(terms)}
    return pd.DataFrame(columns, table.index).set_axis([term.name for term in terms], axis=1)


def _unreadable(text: str) -> InputError:
    return InputError(
        f"The formula {text[:200]!r} cannot be read.",
        "Write it as in R, such as 'y ~ . - id', with `backticks` round a name that has spaces.",
    )


def _sides(text: str) -> list[list[tuple[str, str]]]:
    if len(text) > _LONGEST:
        raise InputError(f"The formula is longer than the limit of {_LONGEST:,} characters.")
    sides: list[list[tuple[str, str]]] = [[]]
    for token in _TOKEN.finditer(text.strip()):
        kind = str(token.lastgroup)
        if token[kind] == "~":
            sides.append([])
        else:
            sides[-1].append((kind, token[kind]))
    return sides


def _tree(tokens: list[tuple[str, str]]) -> ast.expr:
    """Python's parser does the work, with stand-ins for R's names while it does."""
    names, words = {}, []
    for position, (kind, word) in enumerate(tokens):
        if kind == "name":
            names[f"_{position}"] = word
        words.append(f"_{position}" if kind == "name" else _SIGNS.get(word, word))
    tree = ast.parse(" ".join(words).strip(), mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names[node.id]
    return tree


def _columns_in(tree: ast.expr | None) -> set[str]:
    nodes = ast.walk(tree) if tree else ()
    return {node.id.strip("`") for node in nodes if isinstance(node, ast.Name)}


def _term(node: ast.expr) -> Term:
    if isinstance(node, ast.Name):
        return Term(node.id.strip("`"))
    text = ast.unparse(node).replace(" ** ", "^").replace(" @ ", ":")
    if not isinstance(node, ast.Call):
        raise InputError(
            f"The formula's term {text} is not supported, as no interaction is.",
            "For the product of two numbers, write I(a * b).",
        )
    return Term(text, node)


def _expand(node: ast.expr, others: list[Term]) -> tuple[dict[Hashable, Term], list[Term]]:
    """The terms that stay, in R's order, and those that were taken out."""
    steps = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        steps.append((isinstance(node.op, ast.Add), node.right))
        node = node.left
    if not steps:
        if isinstance(node, ast.Name) and node.id == ".":
            return {term.name: term for term in others}, []
        if ast.unparse(node) in ("0", "1", "-1"):  # Neither model has an intercept.
            return {}, []
        return {(term := _term(node)).name: term}, []
    terms, removed = _expand(node, others)
    for is_added, part in reversed(steps):
        found, dropped = _expand(part, others)
        removed += dropped if is_added else found.values()
        terms = terms | found if is_added else {n: t for n, t in terms.items() if n not in found}
    return terms, removed


def _column(table: pd.DataFrame, name: Hashable) -> pd.Series:
    if name not in table.columns:
        cause = f"The table has no column {name!r}, which the formula uses."
        raise InputError(cause, did_you_mean(name, table.columns), column=name)
    return table[name]


def _value(node: ast.expr, table: pd.DataFrame) -> Any:
    match node:
        case ast.Name("TRUE" | "FALSE" as truth):
            return np.bool_(truth == "TRUE")
        case ast.Name(name):
            return _column(table, name.strip("`"))
        case ast.Constant(constant):
            return constant if isinstance(constant, str) else np.float64(constant)  # type: ignore[arg-type]
        case ast.Call(ast.Name(function), [argument], []) if function in _FUNCTIONS:
            value = _value(argument, table)
            return getattr(np, function)(value) if function in _NUMERIC else value
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand, table))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            sides = (_value(side, table) for side in (left, right))
            return _OPERATORS[type(sign)](*map(_as_number, sides))
        case ast.BoolOp(sign, parts):
            return reduce(_OPERATORS[type(sign)], (_value(part, table) for part in parts))
        case ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
            first, second = _value(left, table), _value(right, table)
            found = pd.Series(_OPERATORS[type(sign)](first, second), table.index, "boolean")
            return found.mask(pd.Series(pd.isna(first) | pd.isna(second), table.index))
    raise InputError(
        f"{ast.unparse(node)} is not supported in a formula.",
        f"Use arithmetic, comparisons, or one of {', '.join(_FUNCTIONS)} with one argument. "
        "Or add it to the table as a column.",
    )


def _as_number(value: Any) -> Any:
    """R counts TRUE as 1 in a sum, and adds no text."""
    if isinstance(value, str) or value.dtype.kind not in "biuf":
        raise TypeError("it does arithmetic on text")
    return value.astype(float)
