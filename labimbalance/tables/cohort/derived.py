"""What formulas need of a cohort: its identifiers, and room for a computed predictor."""

from dataclasses import replace
from functools import cache

import numpy as np

from labimbalance._numeric.arrays import Floats
from labimbalance.errors import InputError, arg
from labimbalance.tables.cohort import screening
from labimbalance.tables.cohort._giveaways import find_giveaways
from labimbalance.tables.cohort._id_shapes import IDENTIFIER, ROW_NUMBER
from labimbalance.tables.cohort.reading_rules import described
from labimbalance.tables.cohort.selection import Cohort
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.table import LabTable


def identifying_columns(table: LabTable, cohort: Cohort) -> list[str]:
    """Those that identify a patient or a row, including any that were excluded on request."""
    columns, found = cache(table.current_columns), []
    for name, why in cohort.columns_left_out.items():
        if why == screening.EXCLUDED:
            why = screening.reason_to_leave_out(columns()[name], table.settings) or why
        is_id = why.startswith((IDENTIFIER, ROW_NUMBER, screening.PERSONAL))
        if is_id or name == cohort.rules.patient_id:
            found.append(name)
    return found


def with_predictor(cohort: Cohort, name: str, values: Floats, is_flag: bool) -> Cohort:
    """The predictor must pass the checks that the table's own columns passed."""
    if reason := screening.reason_too_thin(values):
        raise InputError(f"{arg('derived')} {name!r} is {reason}.", "Check it, or leave it out.")
    if np.nanmax(np.abs(values)) > screening.ABSURD:
        raise InputError(
            f"{arg('derived')} {name!r} reaches {np.nanmax(np.abs(values)):.3g}, which is too "
            "large to model.",
            "Take its log, or cap it with min().",
        )
    predictors = cohort.predictors.copy(deep=False)
    predictors[name] = values
    giveaways = dict(cohort.giveaways)
    if found := find_giveaways({name: predictors[name]}, cohort.labels).get(name):
        if found.is_certain:
            raise InputError(f"{arg('derived')}: {found.words}", "Remove it.")
        giveaways[name] = found.words
    rule = described(ColumnRule(name, name, "number", flag=(0, 1) if is_flag else ()), name, values)
    rules = replace(cohort.rules, columns=(*cohort.rules.columns, rule))
    return replace(cohort, predictors=predictors, giveaways=giveaways, rules=rules)
