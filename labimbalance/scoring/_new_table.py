"""Opening a table for a model: finding its columns, patients and outcomes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.scoring import _other_site as site
from labimbalance.scoring._long_export import widened
from labimbalance.scoring._other_site import ScoringOptions
from labimbalance.tables import LabTable, find_name
from labimbalance.tables.cells.headings import heading_key, names_a_patient, stem_key
from labimbalance.tables.cells.identifiers import identifier_codes
from labimbalance.tables.cells.sources import as_cells, as_source
from labimbalance.tables.cells.units import same_unit, split_unit
from labimbalance.tables.cells.written import Written
from labimbalance.tables.cohort.outcome import REASONS, apply_outcome_rule
from labimbalance.tables.cohort.reading_rules import ReadingRules
from labimbalance.tables.io.layout import SHORT_ROW
from labimbalance.tables.io.opening import Expected, open_table
from labimbalance.tables.io.raw import RawTable
from labimbalance.tables.reader import TableLike, read_raw
from labimbalance.tables.rules.apply import apply_rules
from labimbalance.tables.rules.reading import read_columns
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.settings import Settings

PatientId = str | Literal[False] | None


@dataclass(frozen=True)
class NewTable:
    """A table's cells as written. Their kinds come from training, and not from these rows."""

    rules: ReadingRules
    settings: Settings
    raw: RawTable
    renamed: Mapping[str, str] = field(default_factory=dict)  # From the site's own headings.

    @classmethod
    def open(cls, source: TableLike, rules: ReadingRules, options: ScoringOptions) -> "NewTable":
        for name in options:
            check_choice("option", name, ScoringOptions.__annotations__)
        columns = site.as_mapping("columns", options.get("columns"))
        decimal = options.get("decimal")
        if isinstance(source, LabTable):
            decimal, raw = decimal or source.settings.decimal, source.reopened()
        else:
            theirs = {str(ours): str(heading) for heading, ours in columns.items()}
            kinds = {theirs.get(rule.name, rule.name): bool(rule.levels) for rule in rules.columns}
            long = rules.pivot.headings() if rules.pivot else []
            headings = (*rules.headings, *long, *theirs.values())
            expected = Expected(headings, [*kinds], rules.encoding, kinds)
            raw = open_table(source, options, True, expected)
        settings = rules.settings(decimal)
        raw, columns, units = widened(raw, rules, settings, options)
        table = cls(rules, settings, raw)
        if columns or units:
            table = table._from_other_site(columns, units)
        if (without := options.get("without")) is not None:
            table = replace(table, raw=site.left_empty(table.raw, rules, without))
        return table

    def _from_other_site(
        self, columns: Mapping[str, str], given_units: Mapping[str, str | float]
    ) -> "NewTable":
        """With the model's names, and with the factors that bring results to its units."""
        raw, names = self.raw, site.new_names(self.raw, self.rules, columns)
        stated, conversions = site.stated_units(raw, names, given_units), {}
        units = {heading: raw.unit_of(heading) or "" for heading in names}
        units |= {heading: unit for heading, unit in stated.items() if isinstance(unit, str)}
        named = replace(self, raw=site.renamed(raw, names, {}))
        headings = {name: heading for heading, name in names.items()}
        for rule in self.rules.columns:
            try:
                found = named.find(rule.name, rule.heading) or ""
            except InputError:  # It is raised again if the model uses this column.
                continue
            heading = headings.get(found, found)
            # Whoever pairs two headings that each state a unit means one to become the other.
            if unit := stated.get(heading, rule.unit and units.get(heading)):
                conversions[rule.name] = site.conversion(raw, heading, unit, rule, self.settings)
                names[heading], units[heading] = rule.name, rule.unit or ""
        for heading in stated.keys() - {x for x, name in names.items() if name in conversions}:
            site.check_is_a_unit(heading, stated[heading], names.get(heading, heading), self.rules)
        settings = replace(self.settings, conversions=conversions)
        return NewTable(self.rules, settings, site.renamed(raw, names, units), names)

    def named(self, given: object, argument: str) -> str:
        """The column that an argument means, by the site's heading or by the model's."""
        known = {**self.renamed, **{heading: heading for heading in self.raw.sources}}
        return known[find_name(given, known, argument)]

    @property
    def is_short(self) -> Flags:
        """Which rows were written with fewer cells than the header."""
        short = [edit.source_rows for edit in self.raw.origin.edits if edit.what == SHORT_ROW]
        return np.isin(self.raw.origin.numbers, short[0] if short else ())  # type: ignore[arg-type]

    def written(self, heading: str) -> Written:
        return Written(self.raw.sources[heading], self.raw.unit_of(heading))

    def find(self, name: str, written: str = "") -> str | None:
        """The heading of a training column, in any case, spacing or stated unit."""
        sources = self.raw.sources
        for exact in (name, written):
            if exact in sources and f"{exact} (2)" not in sources:
                return exact
        for key, headings in self._headings_by_key:
            found = [h for h in headings.get(key(name), ()) if self._may_stand_for(h, name)]
            twins = (f"{heading} (2)" for heading in found.copy())
            found += [twin for twin in twins if twin in sources and self._may_stand_for(twin, name)]
            if len(found) > 1 and (unit := split_unit(name)[1]) and key is not heading_key:
                found = [h for h in found if same_unit(self.raw.unit_of(h) or "", unit)] or found
            if len(found) > 1:
                cause = f"The model's column '{name}' could be any of {found}."
                raise InputError(cause, "Keep only one of them.", column=name)
            if found:
                return found[0]
        return None

    @cached_property
    def _headings_by_key(self) -> list[tuple[Callable[[str], str], dict[str, list[str]]]]:
        """From the strictest way of matching to the loosest."""
        keys: tuple[Callable[[str], str], ...] = heading_key, stem_key, self._declared_as
        return [(key, _grouped(self.raw.sources, key)) for key in keys]

    @cached_property
    def _in_training(self) -> dict[str, list[str]]:
        return _grouped(self.rules.headings, heading_key)

    def _may_stand_for(self, heading: str, name: str) -> bool:
        """A heading that had a column of its own in training stands for no other."""
        rivals = self._in_training.get(heading_key(heading), [])
        return not rivals or heading == name or (name in rivals and heading not in rivals)

    def find_all(self, rules: Collection[ColumnRule]) -> list[str]:
        found = {rule.name: self.find(rule.name, rule.heading) for rule in rules}
        if absent := [name for name, heading in found.items() if heading is None]:
            lacking = [rule for rule in rules if rule.name in absent]
            taken = {*self.rules.headings, *found.values()}
            spare = [heading for heading in self.raw.sources if heading not in taken]
            raise InputError(
                f"The model needs the column{'s' * (len(absent) > 1)} "
                f"{', '.join(map(repr, absent))}, which {self._title()} "
                f"lacks.{site.suggestions(lacking, spare, self.settings)}",
                f"Pair headings with the model's in {arg('columns', ...)}, or add each column. If "
                f"a test is not done here, name it in {arg('without', ...)}.",
                column=absent[0],
            )
        headings = [str(heading) for heading in found.values()]
        for heading in headings if len(set(headings)) < len(headings) else ():
            if len(rivals := [name for name in found if found[name] == heading]) > 1:
                raise InputError(
                    f"The model needs each of {rivals}, but {self._title()} has only '{heading}'.",
                    "Give each its own column, named as in training.",
                )
        return headings

    def patient_column(self, given: PatientId = None) -> str | None:
        """The heading that `given` names; else training's id, or one that is named like an id."""
        if isinstance(given, str):
            return self.named(given, "patient_id")
        if given is False:
            return None
        if self.rules.patient_id and (found := self.find(self.rules.patient_id)):
            return found
        predictors = {heading_key(column.name) for column in self.rules.columns}
        named = [
            h for h in self.raw.sources if names_a_patient(h) and heading_key(h) not in predictors
        ]
        return next(iter(named), None)

    def patients(self, given: PatientId = None) -> np.ndarray | None:
        """A code for each row's patient, or None without ids. A blank id is a patient alone."""
        wanted = self.rules.patient_id if given is None else given
        if wanted is False:
            return None
        levels = [
            name
            for name in self.raw.origin.index.names
            if heading_key(str(name)) == heading_key(wanted or "")
        ]
        if levels:
            source = as_source(pd.Series(self.raw.origin.index.get_level_values(levels[0])))
        elif heading := self.patient_column(given):
            source = self.raw.sources[heading]
        else:
            return None
        codes = identifier_codes(as_cells(source))
        return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)

    def outcome_column(self, given: str | None = None) -> str:
        name = self.rules.outcome.name
        return self.named(given or self.find(name) or name, "outcome")

    def outcomes(self, given: str | None = None) -> tuple[Codes, dict[str, int]]:
        """Each row's class by the training rule, or -1; and the count left out for each reason."""
        rule, raw, heading = self.rules.outcome, self.raw, self.outcome_column(given)
        columns, _ = read_columns({heading: raw.sources[heading]}, raw.units, self.settings)
        table = LabTable.of(columns, raw.name, raw.simulated, raw.origin, self.settings, ())
        status, labels = apply_outcome_rule(rule, columns[0], table)
        counts = {reason: int((status == each).sum()) for each, reason in REASONS.items()}
        return labels, {reason: n for reason, n in counts.items() if n}

    def in_models_units(self, headings: Iterable[str]) -> LabTable:
        """These columns, for formulas. One that training had, but in another unit, is left out."""
        raw, sources = self.raw, {heading: self.raw.sources[heading] for heading in headings}
        columns, settings = read_raw(replace(raw, sources=dict(sources)), self.settings)
        table = LabTable.of(columns, raw.name, raw.simulated, raw.origin, settings, ())
        names = dict(zip(sources, table.data, strict=True))
        for rule in filter(lambda rule: rule.is_measured, self.rules.columns):
            heading = None
            try:
                if (heading := self.find(rule.name, rule.heading)) in names:
                    read = next(apply_rules([rule], [self.written(heading)], self.settings)).values
                    if not table.data[names[heading]].equals(pd.Series(read, table.data.index)):
                        table.data[names[heading]] = read
            except InputError:
                table.data = table.data.drop(columns=[names[heading]] if heading else [])
        return table

    def _declared_as(self, heading: str) -> str:
        fields = self.settings.declared(heading)
        return f"field {fields[0].name}" if len(fields) == 1 else heading

    def _title(self) -> str:
        return f"'{self.raw.name}'" if self.raw.name else "the table"


def _grouped(headings: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for heading in headings:
        groups.setdefault(key(heading), []).append(heading)
    return groups
