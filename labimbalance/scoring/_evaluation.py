"""A final model, tested on a new table whose outcomes are known."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from labimbalance._numeric.arrays import Flags
from labimbalance.errors import InputError, arg, counted, listed
from labimbalance.formulas import Formulas, PracticeRule, TableFormulas, named_formulas
from labimbalance.scoring._labelled import Labelled
from labimbalance.scoring._model import ModelRecord, metric_table
from labimbalance.scoring._new_table import NewTable, PatientId
from labimbalance.scoring._scores import drift_of, risks_by_class
from labimbalance.stats import platt_curve
from labimbalance.study.analysis import Comparator, HeldOut, figures
from labimbalance.study.run import asked_subgroups, subgroup_labels
from labimbalance.tables import find_analytes

ENOUGH_CASES = 100  # The usual least for an external validation.


@dataclass(frozen=True, repr=False, eq=False)
class EvaluationRecord:
    model: ModelRecord
    metrics: pd.DataFrame
    drift: pd.DataFrame
    predictions: pd.DataFrame
    n_patients: int | None
    rows_left_out: dict[str, int]
    cautions: list[str]
    source: str | None
    simulated: bool
    day: date
    data_fingerprint: str
    held: HeldOut
    groups: pd.DataFrame  # Each evaluated row's subgroups.
    practice: dict[str, Comparator]


def evaluate(
    model: ModelRecord,
    table: NewTable,
    outcome: str | None,
    patient_id: PatientId,
    check_units: bool,
    practice: Formulas | None,
    subgroups: Any,
) -> EvaluationRecord:
    found = Labelled.read(model, table, outcome, patient_id, check_units)
    risk, calls = found.predicted(model)
    held = found.as_held_out(model, risk, calls)
    cautions = found.cautions
    if found.fewest < ENOUGH_CASES:
        cautions.append(
            f"The smallest class has {counted(found.fewest, 'patient')}. With fewer than "
            f"{ENOUGH_CASES}, these figures are rough."
        )
    fingerprint = found.fingerprint(model)
    if any(update.data_fingerprint == fingerprint for update in model.provenance.updates):
        cautions.append("The model was updated on these very rows, so these figures are too good.")
    groups, rules = pd.DataFrame(), {}
    if model.positive_label:
        has_formulas = practice is not None or bool(model.provenance.practice or listed(subgroups))
        formulas = _formulas(table, found.kept, outcome, patient_id, has_formulas)
        usable = formulas.table.data[found.kept].select_dtypes(["number", "category"])
        groups = subgroup_labels(asked_subgroups(subgroups, formulas), usable, found.patients)
        rules = _practice(model, formulas, practice, cautions)
        cautions += formulas.cautions
    elif practice or subgroups:
        raise InputError(
            f"{arg('practice' if practice else 'subgroups')} needs a model with two classes.",
            "Leave it out.",
        )
    predictions = {
        "truth": pd.Categorical.from_codes(found.labels, model.classes),
        "call": _without_unused_extras(calls.codes, calls.labels, len(model.classes)),
        **(risks_by_class(model, risk) or {"risk": risk}),
    }
    return EvaluationRecord(
        model,
        metric_table(figures(held)),
        drift_of(model, found.rows, found.kept, table.patients(patient_id)),
        pd.DataFrame(predictions, table.raw.origin.index[found.kept]),
        int(found.patients.max()) + 1 if found.has_ids else None,
        found.left_out,
        cautions,
        table.raw.name,
        table.raw.simulated,
        date.today(),
        fingerprint,
        held,
        groups,
        {name: _as_comparator(rule, held.is_positive) for name, rule in rules.items()},
    )


def _without_unused_extras(codes: np.ndarray, labels: tuple[str, ...], n: int) -> pd.Categorical:
    """An outcome may have a class of its own that is named like an extra call."""
    names = np.array(labels, object)[codes]
    return pd.Categorical(names, list(dict.fromkeys([*labels[:n], *sorted(set(names))])))


def _formulas(
    table: NewTable, kept: Flags, outcome: str | None, patient_id: PatientId, has_formulas: bool
) -> TableFormulas:
    """Without formulas only sex and age are needed, for the usual subgroups."""
    outcome = table.outcome_column(outcome)
    read = table.in_models_units(
        heading
        for heading in table.raw.sources
        if has_formulas or heading == outcome or find_analytes([heading]).keys() & {"sex", "age"}
    )
    ids = [name for name, column in read.as_read.items() if column.kind == "identifier"]
    ids += filter(None, [table.patient_column(patient_id)])
    return TableFormulas(read, kept, ids, outcome)


def _practice(
    model: ModelRecord, formulas: TableFormulas, given: Formulas | None, cautions: list[str]
) -> dict[str, PracticeRule]:
    """The given rules, or else those of the study that this table can work out."""
    if given is not None:
        return formulas.practice(named_formulas("practice", given))
    rules: dict[str, PracticeRule] = {}
    for name, text in model.provenance.practice.items():
        try:
            rules |= formulas.practice({name: text})
        except InputError:
            cautions.append(f"The study's rule “{name}” cannot be worked out from this table.")
    return rules


def _as_comparator(rule: PracticeRule, is_positive: Flags) -> Comparator:
    """A score becomes a risk by one slope, which keeps its order whichever way it points."""
    values, known = rule.values.copy(), ~np.isnan(rule.values)
    if rule.is_score:
        scores = ndtri(rankdata(values[known]) / (known.sum() + 1))
        values[known] = platt_curve(is_positive[known], scores)(scores)
    return Comparator(rule.text, rule.is_score, values)
