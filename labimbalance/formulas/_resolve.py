"""From a formula's syntax to its tree, checking that each part makes sense."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial, reduce
from itertools import islice, pairwise
from typing import Any

import pandas as pd

from labimbalance._core.labels import NEGATIVE, POSITIVE, level_key
from labimbalance.errors import InputError, arg, did_you_mean
from labimbalance.formulas._comparing import MIRRORED, compare_labels, compare_numbers, has_label
from labimbalance.formulas._indices import AGE, Index, Measure
from labimbalance.formulas._inputs import Inputs
from labimbalance.formulas._scope import EPOCH, INDEX_BY_KEY, Scope
from labimbalance.formulas._syntax import Fault, Syntax, parse
from labimbalance.formulas._tree import (
    Column,
    Expression,
    Formula,
    Missing,
    Number,
    nodes_of,
)
from labimbalance.formulas._values import Value, operation
from labimbalance.tables.cells.headings import heading_key
from labimbalance.tables.cells.levels import level_codes

#: Of the tree, in which indices and derived predictors are written out.
MOST_NODES, MOST_DEPTH = 2_000, 80

#: The fewest and most arguments.
_FUNCTIONS = {
    **dict.fromkeys(("log", "log10", "exp", "sqrt", "abs"), (1, 1)),
    **dict.fromkeys(("min", "max"), (2, 20)),
    "where": (3, 3),
    "missing": (0, 1),
    "limit": (0, 1),
}
_TRUTHS = {"true": 1.0, "false": 0.0}
_QUOTED = 60  # Characters of the formula, either side of a fault.


def read_formula(text: str, scope: Scope, argument: str, name: str) -> Formula:
    """`argument` and `name` say where the formula was given, for errors."""
    try:
        syntax = parse(text, scope.is_one_name)
        value = Resolver(scope).numeric(syntax, labels_too=True)
        depths = [depth for _, depth in islice(nodes_of(value.tree), MOST_NODES + 1)]
        if len(depths) > MOST_NODES or max(depths) > MOST_DEPTH:
            size = f"{MOST_NODES:,} parts or {MOST_DEPTH} levels"
            raise Fault(0, f"written out in full, it has more than {size}", "Simplify it.")
    except Fault as fault:
        first, last = max(fault.start - _QUOTED, 0), fault.start + _QUOTED
        quoted = "..." * (first > 0) + text[first:last] + "..." * (last < len(text))
        place = f'character {fault.start + 1:,} of "{quoted}"'
        cause = f"In {arg(argument)} {name[:_QUOTED]!r}, at {place}: {fault.cause}."
        raise InputError(cause, fault.remedy, column=fault.column) from None
    return Formula(text, value.tree, value.kind == "number")


@dataclass(frozen=True)
class Resolver:
    scope: Scope
    bound: dict[str, Value] = field(default_factory=dict)  # Inside an index, its inputs.
    known: dict[Syntax, Value] = field(default_factory=dict)

    def value(self, syntax: Syntax) -> Value:
        """Found once: the middle of a < b < c is asked for twice, at each level of nesting."""
        if syntax not in self.known:
            self.known[syntax] = self._value(syntax)
        return self.known[syntax]

    def _value(self, syntax: Syntax) -> Value:
        match syntax.kind:
            case "number":
                return Value("number", Number(float(syntax.text)), syntax.text)
            case "label":
                return Value("label", Missing(), syntax.text)
            case "name":
                return self.bound.get(syntax.text) or self._name(syntax)
            case "call":
                return self._call(syntax)
            case "operator":
                return self._operator(syntax)
            case "chain":
                parts = syntax.parts
                links = (self._link(*parts[i : i + 3]) for i in range(0, len(parts) - 1, 2))
                return Value("yes or no", reduce(partial(operation, "and"), links))
        remedy = (
            "A list goes after 'in', and age bands inside limit(). Write decimals with a point."
        )
        raise Fault(syntax.start, "one value is needed here", remedy)

    def numeric(self, syntax: Syntax, labels_too: bool = False) -> Value:
        """A number, or a yes or no. With `labels_too`, Positive and Negative are yes and no."""
        value = self.value(syntax)
        if value.kind in ("number", "yes or no"):
            return value
        keys = {level: level_key(level) for level in value.levels}
        if labels_too and keys and all(key in POSITIVE | NEGATIVE for key in keys.values()):
            return Value("yes or no", has_label(value, [x for x in keys if keys[x] in POSITIVE]))
        if value.kind == "label":
            remedy = "Compare it with a column of labels. A column's name goes in `backticks`."
            raise Fault(syntax.start, f"{value.text!r} is a label, and not a number", remedy)
        example = "2024-01-31" if value.kind == "date" else next(iter(value.levels), "a label")
        raise Fault(
            syntax.start,
            f"'{value.text}' holds {'dates' if value.kind == 'date' else 'labels'}, not numbers",
            f"Compare it, as in `{value.text}` == {example!r}.",
            value.text,
        )

    def number(self, syntax: Syntax) -> Expression:
        return self.numeric(syntax, labels_too=True).tree

    def condition(self, syntax: Syntax) -> Expression:
        if (value := self.numeric(syntax, labels_too=True)).kind == "number":
            cause = "a yes or a no is needed here, and this is a number"
            raise Fault(syntax.start, cause, "Give each side its own comparison, such as ALT > 40.")
        return value.tree

    def _name(self, syntax: Syntax) -> Value:
        scope, typed = self.scope, syntax.text
        if (name := scope.find(typed, syntax.start)) is None:
            if index := INDEX_BY_KEY.get(heading_key(typed)):
                return self._index(index, syntax)
            if typed.lower() in _TRUTHS:
                return Value("yes or no", Number(_TRUTHS[typed.lower()]), typed)
            raise scope.unknown(typed, syntax.start)
        if formula := scope.derived.get(name):
            return Value("number" if formula.is_score else "yes or no", formula.tree, name)
        values, column = scope.values(name, syntax.start), scope.columns[name]
        if isinstance(values.dtype, pd.CategoricalDtype):
            stated = column.rule.stated_order if column.rule else ()
            levels = tuple(values.cat.categories)
            return Value("category", Column(name), name, levels, bool(values.cat.ordered), stated)
        if column.values.dtype.kind == "M":
            return Value("date", Column(name), name)
        is_flag = column.rule is not None and column.rule.flag == (0, 1)
        return Value("yes or no" if is_flag else "number", Column(name), name)

    def _operator(self, syntax: Syntax) -> Value:
        sign: Any = syntax.text
        if sign in ("and", "or", "not"):
            return Value("yes or no", operation(sign, *map(self.condition, syntax.parts)))
        if len(syntax.parts) == 1:
            tree = self.number(syntax.parts[0])
            return Value("number", tree if sign == "+" else operation("*", Number(-1.0), tree))
        if all(part.kind == "name" for part in syntax.parts):
            one, other = map(self.value, syntax.parts)
            if sign == "-" and one.kind == other.kind == "date":
                return Value("number", operation("-", one.tree, other.tree))
            if sign.join(x.text.upper() for x in syntax.parts) == "AST/ALT" and not self.bound:
                named = tuple(replace(x, kind="named", parts=(x,)) for x in syntax.parts)
                return self._index(INDEX_BY_KEY["aar"], replace(syntax, parts=named))
        return Value("number", operation(sign, *map(self.number, syntax.parts)))

    def _link(self, left: Syntax, sign: Syntax, right: Syntax) -> Expression:
        """One comparison."""
        if sign.text not in ("in", "not in"):
            return self._compare(sign.text, left, right)
        if not (members := right.parts if right.kind == "list" else (right,)):
            raise Fault(right.start, "the list is empty")
        tests = [self._compare("==", left, member) for member in members]
        while len(tests) > 1:  # In pairs, so that a long list is not a deep one.
            tests = [*tests[2:], operation("or", *tests[:2])]
        return tests[0] if sign.text == "in" else operation("not", tests[0])

    def _compare(self, sign: Any, left: Syntax, right: Syntax) -> Expression:
        one, other = self.value(left), self.value(right)
        if one.kind == "label" or (other.kind == "category" and one.kind != "category"):
            sign, one, other, left, right = MIRRORED[sign], other, one, right, left
        is_literal = other.kind == "label" or (isinstance(other.tree, Number) and other.text)
        if one.kind == "category" and is_literal:
            return compare_labels(sign, one, other.text, right.start)
        if one.kind == "date" and other.kind in ("date", "label"):
            day = other.tree if other.kind == "date" else _day(right)
            return operation(sign, one.tree, day)
        is_flag_test = (one.kind, other.kind) == ("yes or no", "label")
        if is_flag_test and (code := level_codes([other.text], (0, 1))[0]) >= 0:
            return operation(sign, one.tree, Number(float(code)))
        if one.kind == "number" and one.text and other.kind == "label":
            cause = f"'{one.text}' holds numbers, and {other.text!r} is a label"
            raise Fault(right.start, cause, "Compare it with a number, in no quotes.", one.text)
        trees = (
            value.tree if value.kind in ("number", "yes or no") else self.number(syntax)
            for value, syntax in ((one, left), (other, right))
        )
        return compare_numbers(sign, *trees)

    def _call(self, syntax: Syntax) -> Value:
        if index := INDEX_BY_KEY.get(heading_key(syntax.text)):
            return self._index(index, syntax)
        name: Any = syntax.text.lower()
        if name not in _FUNCTIONS:
            known = [*_FUNCTIONS, *(index.name for index in INDEX_BY_KEY.values())]
            hint = f"Use {', '.join(known)}; or put a heading with brackets in `backticks`."
            remedy = did_you_mean(name, known) if not self.scope.find(syntax.text, 0) else ""
            raise Fault(syntax.start, f"there is no function {syntax.text!r}", remedy or hint)
        keywords = ("male", "female", "age", "is_female") if name == "limit" else ()
        parts, named = _arguments(syntax, *_FUNCTIONS[name], keywords)
        if name == "limit":
            return Value("number", self._limit(syntax, parts, named))
        if name == "missing":
            if parts and (tested := self.value(parts[0])).kind != "label":
                return Value("yes or no", operation("missing", tested.tree))
            return self.numeric(parts[0]) if parts else Value("yes or no", Missing())
        if name == "where":
            yes, no = (self.numeric(part, labels_too=True) for part in parts[1:])
            tree = operation("where", self.condition(parts[0]), yes.tree, no.tree)
            return Value(yes.kind if yes.kind == no.kind else "number", tree)
        trees = [self.number(part) for part in parts]
        if name == "log10":
            tree = operation("/", operation("log", *trees), operation("log", Number(10.0)))
            return Value("number", tree)
        if len(trees) == 1:
            return Value("number", operation(name, *trees))
        return Value("number", reduce(partial(operation, name), trees))

    def _index(self, index: Index, syntax: Syntax) -> Value:
        keywords = [*index.inputs[0], *dict(index.constants), *["is_female"] * index.needs_sex]
        named, faults = _arguments(syntax, 0, 0, keywords)[1], []
        for measures in index.inputs:
            inputs = Inputs(self.scope, index.name, syntax.start)
            try:
                trees = {key: self._input(inputs, named, key, x) for key, x in measures.items()}
                break
            except Fault as fault:
                faults.append(fault)
        else:
            raise max(faults, key=lambda fault: fault.column is not None)
        self.scope.inferred_units.update(inputs.inferred_units)
        for key, usual in index.constants:
            trees[key] = self.number(named[key]) if key in named else Number(float(usual))
        bound = {key: Value("number", tree) for key, tree in trees.items()}
        if index.needs_sex:
            bound["is_female"] = Value("yes or no", self._is_female(inputs, named))
        return Resolver(self.scope, bound).value(parse(index.text, lambda _: False))

    def _input(
        self, inputs: Inputs, named: dict[str, Syntax], key: str, measure: Measure
    ) -> Expression:
        """A column is converted to the measure's unit. Anything computed must be in it already."""
        if key not in named:
            return inputs.found(key, measure)
        tree = self.number(named[key])
        return inputs.converted(tree.name, key, measure) if isinstance(tree, Column) else tree

    def _is_female(self, inputs: Inputs, named: dict[str, Syntax]) -> Expression:
        return self.condition(named["is_female"]) if "is_female" in named else inputs.is_female()

    def _limit(self, syntax: Syntax, parts: list[Syntax], named: dict[str, Syntax]) -> Expression:
        inputs = Inputs(self.scope, "limit", syntax.start)

        def by_age(given: Syntax) -> Expression:
            if given.kind != "bands":
                return self.number(given)
            ages = [float(part.text) for part in given.parts[::2] if part.kind == "number"]
            if not 0 < 2 * len(ages) == len(given.parts) or any(a >= b for a, b in pairwise(ages)):
                remedy = "Give the age at which each starts, as in {0: 390, 18: 130}."
                raise Fault(given.start, "age bands must start at rising numbers of years", remedy)
            age = self._input(inputs, named, "age", AGE)
            tree: Expression = Missing()
            for lowest, limit in zip(ages, given.parts[1::2], strict=True):
                is_as_old = compare_numbers(">=", age, Number(lowest))
                tree = operation("where", is_as_old, self.number(limit), tree)
            return tree

        sexes = [named[sex] for sex in ("female", "male") if sex in named]
        if len(sexes) != (0 if parts else 2):
            remedy = "Write limit(male=40, female=31), or by age, limit({0: 390, 18: 130})."
            raise Fault(syntax.start, "a limit is for both sexes, or has one for each", remedy)
        limits = [by_age(given) for given in (*parts, *sexes)]
        self.scope.inferred_units.update(inputs.inferred_units)
        return operation("where", self._is_female(inputs, named), *limits) if sexes else limits[0]


def _arguments(
    call: Syntax, fewest: int, most: int, keywords: Collection[str]
) -> tuple[list[Syntax], dict[str, Syntax]]:
    named: dict[str, Syntax] = {}
    takes = f"It takes {', '.join(f'{key}=' for key in keywords)}." if keywords else ""
    for part in (part for part in call.parts if part.kind == "named"):
        if (key := part.text.lower()) in named:
            raise Fault(part.start, f"{key}= is given twice")
        if key not in keywords:
            remedy = takes or "Write == to compare."
            raise Fault(part.start, f"{call.text} takes no {part.text}=", remedy)
        named[key] = part.parts[0]
    parts = [part for part in call.parts if part.kind != "named"]
    if not fewest <= len(parts) <= most:
        wanted = str(most) if fewest == most else f"{fewest} to {most}"
        cause = f"{call.text} takes {wanted} unnamed value{'s' * (wanted != '1')}, not {len(parts)}"
        raise Fault(call.start, cause, takes)
    return parts, named


def _day(label: Syntax) -> Number:
    try:
        return Number(float((date.fromisoformat(label.text) - EPOCH).days))
    except ValueError:
        raise Fault(
            label.start, f"{label.text!r} is no date", "Write it as '2024-01-31'."
        ) from None
