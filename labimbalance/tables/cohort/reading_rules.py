"""How a study's table was read, so that later rows can be read in the same way."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from labimbalance._numeric.arrays import Floats
from labimbalance.tables.cohort.outcome import OutcomeRule
from labimbalance.tables.rules.pivot import Pivot
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.schema import Schema
from labimbalance.tables.rules.settings import CensorRule, Settings

_PERCENTILES = (0, 1, 25, 50, 75, 99, 100)


@dataclass(frozen=True)
class ReadingRules:
    """What a model needs to read a raw export as its study read the training table."""

    columns: tuple[ColumnRule, ...]
    outcome: OutcomeRule
    patient_id: str | Literal[False] | None
    headings: tuple[str, ...]  # Of the whole training table.
    censored: CensorRule
    decimal: str | None
    missing: tuple[str, ...]
    schema: Schema | None
    encoding: str | None
    identifiers: tuple[str, ...]  # The headings that were left out as ids.
    undetected: tuple[str, ...]
    pivot: Pivot | None = None  # How its predictors were derived from a long export.

    def settings(self, decimal: str | None = None) -> Settings:
        return Settings(
            self.censored,
            decimal,
            missing=self.missing,
            undetected=self.undetected,
            schema=self.schema,
            usual_decimal=self.decimal,
        )


def described(rule: ColumnRule, name: str, values: Floats) -> ColumnRule:
    """A predictor's rule, with what is usual among a study's rows."""
    values = np.sort(values[~np.isnan(values)])
    if rule.levels:
        return replace(rule, name=name, typical=float(np.bincount(values.astype(np.intp)).argmax()))
    marks = {p: float(values[round(p / 100 * (len(values) - 1))]) for p in _PERCENTILES}
    return replace(rule, name=name, typical=marks[50], percentiles=marks)
