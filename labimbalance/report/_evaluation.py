"""A model's evaluation on new patients, in words and on a page."""

import math
import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from labimbalance._display.pages import DASH, fixed, percent, render, whole
from labimbalance._display.word import word_file
from labimbalance.report import _model as card
from labimbalance.report._against_practice import about_rule, as_rows
from labimbalance.report._drawing import drawing
from labimbalance.report._formats import is_word_file
from labimbalance.report._names import CI, FEW, ColumnNames, count_text, listed, quoted
from labimbalance.scoring import EvaluationRecord
from labimbalance.study import analysis
from labimbalance.study.privacy import RARE, is_small, suppressed

#: Smaller changes are mentioned, but do not lead the page: as a ratio of risks, and in AUC.
_MATERIAL_FOLD, _MATERIAL_AUC = 1.25, 0.05
_MATERIAL_SHARE = 0.1  # Of sensitivity or specificity.
_NO_SIGNAL = "Do not use this model here: it is not clearly better than guessing."


def _findings(found: EvaluationRecord, comparisons: list[dict[str, Any]]) -> list[str]:
    """A headline from the gravest faults, and then a sentence on each subject, gravest first."""
    checks = [_ranking(found)]
    if found.model.positive_label:
        checks += [_calibration(found), _calls(found)]
    else:
        checks.append(_levels_of_classes(found))
    for rule in comparisons[:2]:
        fault = f"{rule['called']} does better than the model here." * (rule["verdict"] == "worse")
        checks.append((fault, about_rule(rule)))
    faults = [fault for fault, _ in checks if fault]
    words = [sentence for _, sentence in sorted(checks, key=lambda check: not check[0])]
    headline = " ".join(faults[:2]) or "The model shows no clear fault in these patients."
    if faults[:1] == [_NO_SIGNAL]:
        headline = _NO_SIGNAL
    return [headline, *words, _drift(found)]


def _change(found: EvaluationRecord, name: str) -> float:
    """Since the model's own figures; 0 if that could be chance."""
    new, old = found.metrics.loc[name], found.model.performance.reindex([name]).iloc[0]
    # The two tables are independent, so their margins add in quadrature.
    margin = math.hypot(new["high"] - new["low"], old["high"] - old["low"]) / 2
    change = float(new["estimate"] - old["estimate"])
    return change if abs(change) > margin else 0.0


def _ranking(found: EvaluationRecord) -> tuple[str, str]:
    change, old = _change(found, "auc"), found.model.performance
    words = f"Its AUC here is {card.figure_text(found.metrics, 'auc', CI)}"
    if "auc" in old.index:
        side = "lower than" if change < 0 else "higher than"
        side = side if change else "not clearly different from"
        words += f", which is {side} its earlier {fixed(old.loc['auc', 'estimate'], 3)}"
    if not found.metrics.loc["auc", "low"] > 0.5:
        return _NO_SIGNAL, f"{words}."
    if change < -_MATERIAL_AUC:
        return "The model ranks these patients clearly worse than before.", (
            f"{words}. Recalibration cannot mend that."
        )
    return "", f"{words}."


def _level(held: analysis.HeldOut, of: str = "") -> tuple[str, str]:
    """Cases observed against those expected. `of` names one of three or more classes."""
    name = "observed_over_expected"
    figures = analysis.figures(held, (name,))
    ratio, low, high = (figures[name + end] for end in ("", "_low", "_high"))
    cases, expected = count_text(held.is_positive.sum(), FEW), whole(held.risk.sum())
    words = f"It expected {expected} cases{of}, and there were {cases}"
    if low <= 1 <= high:
        return "", f"{words}, which is within chance."
    fold, side = max(ratio, 1 / ratio), "high" if ratio < 1 else "low"
    fault = f"Recalibrate before use: the risks{of} are {fixed(fold, 1)} times too {side}."
    return (
        fault if fold >= _MATERIAL_FOLD else "",
        f"{words}, so on average its risks are too {side}.",
    )


def _levels_of_classes(found: EvaluationRecord) -> tuple[str, str]:
    """The class whose risks are furthest out comes first."""
    classes = sorted(
        zip(found.model.classes, found.held.classes(), strict=True),
        key=lambda pair: -abs(math.log(pair[1].risk.sum() / pair[1].is_positive.sum())),
    )
    faults, words = zip(*(_level(held, f" of {quoted(x)}") for x, held in classes), strict=True)
    return next(filter(None, faults), ""), " ".join(words)


def _calibration(found: EvaluationRecord) -> tuple[str, str]:
    fault, words = _level(found.held)
    slope, low, high = found.metrics.loc["calibration_slope"]
    if low > 1 or high < 1:
        how = "too extreme" if slope < 1 else "too close to the average"
        shown = card.figure_text(found.metrics, "calibration_slope", CI)
        words += f" Its calibration slope is {shown}, so the risks are {how}."
        if not 1 / _MATERIAL_FOLD < slope < _MATERIAL_FOLD:
            fault = fault or f"Recalibrate before use: the risks are {how}."
    return fault, words


def _calls(found: EvaluationRecord) -> tuple[str, str]:
    held, old = found.held, found.model.performance
    words = f"At its cut-off it flags {percent(held.call.mean())} of rows, with a "
    parts, fallen = [], []
    for name in "sensitivity", "specificity":
        parts.append(f"{name} of {percent(found.metrics.loc[name, 'estimate'])}")
        if change := _change(found, name):
            parts[-1] += f" ({percent(old.loc[name, 'estimate'])} before)"
        fallen += [name] * (change < -_MATERIAL_SHARE)
    words += f"{' and a '.join(parts)}."
    if (incomplete := held.incomplete.sum()) and not is_small(incomplete):
        words += f" It calls {percent(held.incomplete.mean())} Incomplete."
    return f"Its {fallen[0]} has clearly fallen." if fallen else "", words


def _drift(found: EvaluationRecord) -> str:
    changed = ColumnNames(found.model).each(found.drift.index[found.drift["drifted"]])
    if not changed:
        return "None of its columns has clearly changed."
    verb = "have" if len(changed) > 1 else "has"
    return f"Of its {len(found.drift)} columns, {listed(changed, most=6)} {verb} clearly changed."


def _comparisons(found: EvaluationRecord) -> list[dict[str, Any]]:
    table = analysis.practice_table(found.held, found.practice).assign(is_rule=True)
    return as_rows(table, ColumnNames(found.model), True)


def _parts(found: EvaluationRecord) -> dict[str, Any]:
    model, counts = found.model, found.predictions["truth"].value_counts(sort=False).tolist()
    patients = f", from {found.n_patients:,} patients" if found.n_patients else ""
    patients *= not any(map(is_small, counts))
    facts = {"Model": model.recipe, "Tested on": card.counts_text(model, counts) + patients}
    if left_out := [f"{count_text(n)} {why}" for why, n in found.rows_left_out.items()]:
        facts["Left out"] = ", ".join(left_out)
    earlier = "At its last update" if model.provenance.updates else "In its study"
    is_simulated = found.simulated or model.provenance.simulated
    return {
        "heading": f"Evaluation of the model for {card.what_it_predicts(model)}",
        "facts": facts,
        "figures": card.figure_table({"New table": found.metrics, earlier: model.performance}),
        "cautions": [card.SIMULATED] * is_simulated
        + [*map(ColumnNames(model).in_sentence, found.cautions)],
    }


def _with_findings(found: EvaluationRecord) -> dict[str, Any]:
    parts, (headline, *details) = _parts(found), _findings(found, _comparisons(found))
    return parts | {"facts": {"Finding": headline, "Why": " ".join(details)} | parts["facts"]}


def evaluation_as_text(found: EvaluationRecord) -> str:
    return card.card_as_text(**_with_findings(found))


def evaluation_as_html(found: EvaluationRecord) -> str:
    return render(card.PACKAGE, "card.html", **_with_findings(found), rule=None)


def _call_counts(found: EvaluationRecord) -> pd.DataFrame:
    counts = pd.crosstab(found.predictions["truth"], found.predictions["call"], dropna=False)
    cells = pd.Series(counts.to_numpy().ravel())
    hidden = suppressed(cells, pd.Series(counts.index.repeat(counts.shape[1])))
    return counts.map(whole).mask(hidden.reshape(counts.shape), DASH)


def _drift_shown(found: EvaluationRecord) -> pd.DataFrame:
    """Without figures that rest on 1 to 4 rows, such as the median of one patient's result."""
    drift, is_level = found.drift.copy(), found.drift["level"].notna()
    sizes = sum(found.model.provenance.reference_counts), len(found.predictions)
    is_rare = is_level
    for side, size in zip(("training", "new"), sizes, strict=True):
        filled = (size * (1 - drift[f"missing_{side}"])).round()
        behind = (filled * drift[side].where(is_level, 1)).round()
        is_few = is_small(behind) | is_small(filled - behind)
        drift.loc[is_few, [side, "shift", "shift_low", "shift_high"]] = math.nan
        drift.loc[is_small(filled) | is_small(size - filled), f"missing_{side}"] = math.nan
        is_rare = is_rare & (is_small(behind) | (behind == 0))
    drift.loc[is_rare, "level"] = RARE  # Its label could name a patient.
    drift.loc[is_rare & drift["drifted"], "reason"] = "changed"
    return drift


def evaluation_page(
    found: EvaluationRecord, path: str | os.PathLike[str], title: str | None, fingerprint: str
) -> bytes:
    is_word = is_word_file(path)

    def figure(draw: Callable[[EvaluationRecord], Any]) -> str:
        return str(draw(found).as_data_url("png" if is_word else "svg"))

    parts, comparisons = _parts(found), _comparisons(found)
    footer = f"Data {found.data_fingerprint} · Model {fingerprint}"
    parts["facts"]["Fingerprints"] = footer
    page = render(
        card.PACKAGE,
        "evaluation.html",
        title=title or parts["heading"],
        found=found,
        names=ColumnNames(found.model),
        verdicts=_findings(found, comparisons),
        model_facts=card.model_facts(found.model),
        calls=_call_counts(found),
        drift=_drift_shown(found),
        comparisons=comparisons,
        groups=analysis.subgroup_table(found.held, found.groups),
        has_risks=True,
        limits={"cases": analysis.FEWEST_CASES},
        is_small=is_small,
        suppressed=suppressed,
        charts=drawing(),
        figure=figure,
        **parts,
    )
    return word_file(page, footer) if is_word else page.encode()
