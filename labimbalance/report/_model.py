"""A model and its evaluation, in words and on a page."""

import textwrap
from typing import Any

import pandas as pd

from labimbalance._display.pages import DASH, fixed, percent, render, sentence_case, significant
from labimbalance.report._drawing import drawing
from labimbalance.report._names import listed
from labimbalance.scoring import EvaluationRecord, ModelRecord, Update

_PACKAGE = "labimbalance.report"
_WIDTH = 100
_SHOWN = {
    "auc": ("AUC", lambda value: fixed(value, 3)),
    "average_precision": ("Average precision", lambda value: fixed(value, 3)),
    "sensitivity": ("Sensitivity", percent),
    "specificity": ("Specificity", percent),
    "precision": ("Positive predictive value", percent),
    "npv": ("Negative predictive value", percent),
    "brier": ("Brier score", lambda value: fixed(value, 4)),
    "calibration_slope": ("Calibration slope", fixed),
    "calibration_intercept": ("Calibration intercept", fixed),
}
_SIMULATED = "Simulated data: this says nothing about real patients."


def _risk(value: float) -> str:
    return f"{significant(100 * value)}%"


def _figure(metrics: pd.DataFrame, name: str) -> str:
    if name not in metrics.index or pd.isna(metrics.loc[name, "estimate"]):
        return DASH
    estimate, low, high = map(_SHOWN[name][1], metrics.loc[name])
    return estimate if low == DASH else f"{estimate} ({low} to {high})"


def _figures(columns: dict[str, pd.DataFrame]) -> pd.DataFrame:
    shown = {
        label: [_figure(metrics, name) for metrics in columns.values()]
        for name, (label, _) in _SHOWN.items()
        if any(name in metrics.index for metrics in columns.values())
    }
    return pd.DataFrame(shown, list(columns)).T


def _counts(model: ModelRecord, counts: Any) -> str:
    total = sum(counts)
    if model.positive_label:
        share = percent(counts[1] / total)
        return f"{total:,} rows, {counts[1]:,} ({share}) of them {model.positive_label}"
    each = ", ".join(f"{n:,} {name}" for name, n in zip(model.classes, counts, strict=True))
    return f"{total:,} rows: {each}"


def _title(model: ModelRecord) -> str:
    return f"{model.outcome} {model.positive_label or ''}".strip()


def _facts(model: ModelRecord) -> dict[str, str]:
    made = model.provenance
    tuned = ", ".join(f"{name}={value}" for name, value in model.settings.items())
    call = "the class whose risk has risen most above its share of the training rows"
    if model.cutoff is not None:
        call = (
            f"{model.positive_label} from a risk of {_risk(model.cutoff)}, for {model.cutoff_rule}"
        )
    if model.equivocal_from is not None:
        call += f"; Equivocal from {_risk(model.equivocal_from)}, for {model.equivocal_rule}"
    if model.required:
        call += f"; Incomplete without {listed(model.required, 'or')}"
    if model.completeness.allowances:
        call += "; Incomplete if missing results could change the call"
    derived = [
        name if formula.text == name else f"{name}: {formula.text}"
        for name, formula in model.derived.items()
    ]
    return {
        "Recipe": model.recipe + (f" ({tuned})" if tuned else ""),
        "Trained on": _counts(model, made.class_counts),
        "Call": call,
        "Columns": ", ".join(model.columns),
        **({"Derived": "; ".join(derived)} if derived else {}),
        "Made": f"{made.day}, by labimbalance {made.versions['labimbalance']}",
        **({"Updated": "; ".join(map(_update, made.updates))} if made.updates else {}),
    }


def _update(update: Update) -> str:
    rows = f", on {sum(update.class_counts):,} rows with fingerprint {update.data_fingerprint}"
    data = rows if update.data_fingerprint else ""
    return f"{update.change} on {update.day}, from model {update.parent}{data}"


def _tested_in(model: ModelRecord) -> str:
    if updates := model.provenance.updates:
        return updates[-1].tested_in
    return model.provenance.splits


def _model_parts(model: ModelRecord) -> dict[str, Any]:
    made = model.provenance
    return {
        "heading": f"Model for {_title(model)}",
        "facts": _facts(model),
        "figures": _figures({f"Held out, in {_tested_in(model)}": model.performance}),
        "cautions": [_SIMULATED] * made.simulated + model.cautions,
    }


def _evaluation_parts(found: EvaluationRecord) -> dict[str, Any]:
    model, drifted = found.model, found.drift[found.drift["drifted"]]
    counts = found.predictions["truth"].value_counts(sort=False).tolist()
    patients = f", from {found.n_patients:,} patients" if found.n_patients else ""
    facts = {"Recipe": model.recipe, "Tested on": _counts(model, counts) + patients}
    if found.rows_left_out:
        facts["Left out"] = ", ".join(f"{n:,} {why}" for why, n in found.rows_left_out.items())
    if model.positive_label:
        facts["Cases"] = f"{found.predictions['risk'].sum():,.0f} expected, {counts[1]:,} found"
    changes = "; ".join(f"{name} ({reason})" for name, reason in drifted["reason"].items())
    facts["Drift"] = changes or "no column has clearly changed since training"
    return {
        "heading": f"Evaluation of the model for {_title(model)}",
        "facts": facts,
        "figures": _figures({"New table": found.metrics, "In its study": model.performance}),
        "cautions": [_SIMULATED] * (found.simulated or model.provenance.simulated) + found.cautions,
    }


def _as_text(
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
    return "\n\n".join(filter(None, [_as_text(**_model_parts(model)), str(model.readable or "")]))


def model_as_html(model: ModelRecord) -> str:
    return render(_PACKAGE, "card.html", **_model_parts(model), rule=model.readable)


def evaluation_as_text(found: EvaluationRecord) -> str:
    return _as_text(**_evaluation_parts(found))


def evaluation_as_html(found: EvaluationRecord) -> str:
    return render(_PACKAGE, "card.html", **_evaluation_parts(found), rule=None)


def _verdicts(found: EvaluationRecord) -> list[str]:
    new, old = found.metrics, found.model.performance
    auc, low, high = new.loc["auc"]
    ranking = f"On this table the model has an AUC of {_figure(new, 'auc')}"
    if "auc" in old.index:
        before = old.loc["auc"]
        # The two tables are independent, so their margins add in quadrature.
        margin = ((high - low) ** 2 + (before["high"] - before["low"]) ** 2) ** 0.5 / 2
        change = auc - before["estimate"]
        side = "lower than" if change < 0 else "higher than"
        words = side if abs(change) > margin else "not clearly different from"
        ranking += f", which is {words} the {fixed(before['estimate'], 3)} of its study"
    verdicts = [f"{ranking}."]
    if not low > 0.5:
        verdicts.append("That is not clearly better than guessing.")
    if found.model.positive_label:
        _, low, high = new.loc["calibration_intercept"]
        level = (
            "too high" if high < 0 else "too low" if low > 0 else "not clearly too high or too low"
        )
        verdicts.append(f"On average its risks are {level}.")
    n_drifted = int(found.drift["drifted"].sum())
    verdicts.append(
        sentence_case(f"{n_drifted or 'none'} of its {len(found.drift)} columns ")
        + ("have" if n_drifted > 1 else "has")
        + " clearly changed since training."
    )
    return verdicts


def evaluation_page(found: EvaluationRecord, title: str | None) -> str:
    parts = _evaluation_parts(found)
    del parts["facts"]["Drift"], parts["facts"]["Recipe"]
    return render(
        _PACKAGE,
        "evaluation.html",
        title=title or parts["heading"],
        found=found,
        verdicts=_verdicts(found),
        model_facts=_facts(found.model),
        calls=pd.crosstab(found.predictions["truth"], found.predictions["call"], dropna=False),
        figure=drawing().evaluation_figure(found),
        **parts,
    )
