"""A model, in words."""

import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd

from labimbalance._display.pages import DASH, percent, render
from labimbalance.report._names import (
    METRIC_NAMES,
    ColumnNames,
    count_text,
    cutoff_text,
    listed,
    quoted,
    with_ci,
)
from labimbalance.scoring import ModelRecord, Update, has_tied_scores
from labimbalance.study.privacy import is_small

PACKAGE = "labimbalance.report"
SIMULATED = "Simulated data: this says nothing about real patients."
_WIDTH = 100
_SHOWN: tuple[str, ...] = (
    "auc",
    "average_precision",
    "sensitivity",
    "specificity",
    "precision",
    "npv",
)
_SHOWN += ("observed_over_expected", "calibration_slope", "brier")
_OWN_CALLS = (
    "The figures for calls are this model's own at its cut-off, optimism-corrected by "
    "cross-validation."
)


def figure_text(metrics: pd.DataFrame, name: str, label: str = "") -> str:
    if name not in metrics.index:
        return DASH
    ends = dict(zip((name, f"{name}_low", f"{name}_high"), metrics.loc[name], strict=True))
    return with_ci(ends, name, label=label)


def figure_table(columns: dict[str, pd.DataFrame]) -> pd.DataFrame:
    shown = {
        METRIC_NAMES[name]: [figure_text(metrics, name) for metrics in columns.values()]
        for name in _SHOWN
        if any(metrics["estimate"].notna().get(name, False) for metrics in columns.values())
    }
    return pd.DataFrame(shown, list(columns)).T


def counts_text(model: ModelRecord, counts: Sequence[int]) -> str:
    total, shown = sum(counts), list(map(count_text, counts))
    is_exact = not any(map(is_small, counts))  # Or subtraction would give the small count.
    rows = f"{total:,} rows" if is_exact else f"About {round(total, -1):,} rows"
    if model.positive_label:
        share = f" ({percent(counts[1] / total)})" * is_exact
        return f"{rows}, with {shown[1]} cases{share}"
    each = ", ".join(f"{n} {quoted(name)}" for name, n in zip(model.classes, shown, strict=True))
    return f"{rows}: {each}"


def what_it_predicts(model: ModelRecord) -> str:
    names = ColumnNames(model)
    return names.case if model.positive_label else names.outcome


def model_facts(model: ModelRecord) -> dict[str, str]:
    made = model.provenance
    tuned = ", ".join(f"{name}={value}" for name, value in model.settings.items())
    derived = [
        name if formula.text == name else f"{name}: {formula.text}"
        for name, formula in model.derived.items()
    ]
    return {
        "Model": model.recipe + (f" ({tuned})" if tuned else ""),
        "Trained on": counts_text(model, made.class_counts),
        "Call": _call(model),
        "Columns": ", ".join(model.columns),
        **({"Derived": "; ".join(derived)} if derived else {}),
        "Made": f"{made.day}, by labimbalance {made.versions['labimbalance']}",
        **({"Updated": "; ".join(map(_update, made.updates))} if made.updates else {}),
    }


def _call(model: ModelRecord) -> str:
    call = "the class whose risk has risen most above its share of the training rows"
    if model.cutoff is not None:
        risk = cutoff_text(model.cutoff)
        call = f"{quoted(model.positive_label)} from a risk of {risk}, for {model.cutoff_rule}"
    if model.equivocal_from is not None:
        call += f"; Equivocal from {cutoff_text(model.equivocal_from)}, for {model.equivocal_rule}"
    if model.required:
        call += f"; Incomplete without {listed(model.required, 'or')}"
    if model.completeness.allowances:
        call += "; Incomplete if missing results could change the call"
    return call


def _update(update: Update) -> str:
    rows = f", on {sum(update.class_counts):,} rows with the fingerprint {update.data_fingerprint}"
    data = rows if update.data_fingerprint else ""
    return f"{update.change} on {update.day}, from model {update.parent}{data}"


def _parts(model: ModelRecord) -> dict[str, Any]:
    made = model.provenance
    tested_in = made.updates[-1].tested_in if made.updates else made.splits
    notes = [_OWN_CALLS] * has_tied_scores(model.calibrator)
    return {
        "heading": f"Model for {what_it_predicts(model)}",
        "facts": model_facts(model),
        "figures": figure_table({f"Held out, in {tested_in}": model.performance}),
        "cautions": [SIMULATED] * made.simulated + model.cautions + notes,
    }


def card_as_text(
    heading: str, facts: dict[str, str], figures: pd.DataFrame, cautions: list[str]
) -> str:
    lines = [
        textwrap.fill(words, _WIDTH, initial_indent=f"{name:<12}", subsequent_indent=" " * 12)
        for name, words in facts.items()
    ]
    table = figures.to_string() if len(figures) else ""
    notes = "\n".join(textwrap.fill(caution, _WIDTH) for caution in cautions)
    return "\n\n".join(filter(None, [heading, "\n".join(lines), table, notes]))


def model_as_text(model: ModelRecord) -> str:
    return "\n\n".join(filter(None, [card_as_text(**_parts(model)), str(model.readable or "")]))


def model_as_html(model: ModelRecord) -> str:
    return render(PACKAGE, "card.html", **_parts(model), rule=model.readable)
