"""What monitoring found, in words and tables that show no small count."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._display.pages import DASH, fixed, percent, significant
from labimbalance.errors import counted
from labimbalance.report._model import SIMULATED, what_it_predicts
from labimbalance.report._names import ColumnNames, count_text
from labimbalance.scoring.monitor import MEMORY, Measure, MonitoringRecord
from labimbalance.study.privacy import is_small, suppressed

HIDDEN = "*"
_WIDTH, _LATEST_PERIODS, _FIRST_ALARMS = 100, 12, 8


def shown_charts(found: MonitoringRecord) -> pd.DataFrame:
    """`charts`, without the points that rest on, or would give away, one to four patients."""
    charts = found.charts.copy()
    counts = (charts["patients"], charts["count"], charts["rows"] - charts["count"])
    hidden = pd.concat(map(is_small, counts), axis=1).any(axis=1)
    # A period's calls add up to its rows, as a category's levels do.
    is_call = charts["measure"] == Measure.FLAG_RATE
    is_call |= (charts["measure"] == Measure.INCOMPLETE) & (not found.model.positive_label)
    shares = charts[is_call | (charts["measure"] == Measure.SHARE)]
    totals = shares.groupby(["period", "column"], dropna=False).ngroup()
    hidden[shares.index] = suppressed(shares["count"], totals, hidden[shares.index])
    charts["hidden"] = hidden
    charts.loc[hidden, "value"] = np.nan
    # A hidden point could be worked back from the EWMA's later steps.
    by_period = pd.DataFrame(hidden.to_numpy(float).reshape(-1, len(found.table)).T)
    recently = by_period.rolling(MEMORY, min_periods=1).max().to_numpy(bool).T.ravel()
    charts.loc[recently, ["ewma", "ewma_low", "ewma_high"]] = np.nan
    return _named(charts, ColumnNames(found.model))


def _named(charts: pd.DataFrame, names: ColumnNames) -> pd.DataFrame:
    """With each chart's `name` for a sentence, and its `heading`, which has any unit."""
    each = charts[["chart", "measure", "column"]].drop_duplicates()
    shown = []
    for title, measure, column in each.itertuples(index=False):
        name = title if pd.isna(column) else names.bare(column) + title.removeprefix(column)
        shown.append((name, names(column) if measure == Measure.MEAN else name))
    each[["name", "heading"]] = shown
    return charts.merge(each, how="left")


def figure_text(measure: str, value: float) -> str:
    if measure == Measure.MEAN:
        return significant(value)
    return fixed(value) if measure == Measure.OBSERVED else percent(value)


def alarm_lines(found: MonitoringRecord, charts: pd.DataFrame) -> pd.DataFrame:
    """`alarms`, with each one's `change` and `effect` in words."""
    keys = ["period", "chart", "measure"]
    alarms = found.alarms.merge(
        charts[[*keys, "hidden", "name"]].drop_duplicates(keys), on=keys, how="left"
    )
    records = alarms.to_dict("records")
    return alarms.assign(change=[*map(_change, records)], effect=[*map(_effect, records)])


def _change(alarm: Any) -> str:
    measure, direction = alarm["measure"], alarm["direction"]
    if alarm["rule"] == "stated unit":  # Its figures may be of one row.
        return str(alarm["unit"][0].lower() + alarm["unit"][1:].removesuffix("."))
    unit = f". {alarm['unit'].removesuffix('.')}" if pd.notna(alarm["unit"]) else ""
    value, reference = (figure_text(measure, alarm[name]) for name in ("value", "reference"))
    if alarm["hidden"]:
        return f"{direction} than {reference}{unit}"
    if measure != Measure.MEAN:
        word = "where the risks predict" if measure == Measure.PPV else "against"
        return f"{value}, {word} {reference}"
    if pd.notna(bias := alarm["bias"]):
        size = f"{significant(1 + bias)} times" if abs(np.log1p(bias)) > np.log(2) else None
        side = "higher" if bias > 0 else "lower"
        direction = f"{size} the reference" if size else f"{percent(abs(bias))} {side}"
    return f"{direction} (median {value}, against {reference}){unit}"


def _effect(alarm: Any) -> str:
    if pd.isna(changed := alarm["calls_changed"]):
        return ""
    if (text := count_text(changed)) in ("0", "<5"):
        return "changes no call" if text == "0" else "changes under 5 calls"
    about = "" if alarm["measure"] == Measure.MEAN else "about "
    if pd.isna(extra := alarm["extra_flags"]) or abs(extra) < 5:
        return f"changes {about}{text} calls"
    if abs(extra) == changed:
        return f"{'adds' if extra > 0 else 'removes'} {about}{text} flags"
    side = "more" if extra > 0 else "fewer"
    return f"changes {about}{text} calls, with {abs(extra):,} {side} flags"


def sentences(alarms: pd.DataFrame) -> list[str]:
    lines = [
        f"{x.name} in {x.period}: {x.change}.{f' This {x.effect}.' if x.effect else ''}"
        for x in alarms.head(_FIRST_ALARMS).itertuples()
    ]
    more = len(alarms) - len(lines)
    return lines + [f"And {more:,} more."] * (more > 0)


def verdict(found: MonitoringRecord) -> str:
    table, every = found.table, found.every
    current = found.alarms[found.alarms["current"]]
    if not (len(found.alarms) or found.charts["low"].notna().any()):
        return f"No {every} has enough patients to be judged."
    earlier = table.index[table["alarm"] & ~table.index.isin(current["period"])]
    past = ""
    if len(earlier):
        count = counted(len(earlier), f"earlier {every}")
        past = f" {count} had alarms, most recently {earlier[-1]}."
    if found.in_alarm:
        when = " and ".join(current["period"].unique())
        return f"ALARM in {when}, on {counted(current['chart'].nunique(), 'chart')}.{past}"
    if past:
        return f"No current alarm.{past}"
    return f"No alarm in {counted(int((table['rows'] > 0).sum()), every)}."


def period_table(found: MonitoringRecord, charts: pd.DataFrame) -> pd.DataFrame:
    """The model's output by period, as text."""
    table = found.table
    shown = {"Rows": [count_text(rows) for rows in table["rows"]]}
    for title, points in charts[charts["column"].isna()].groupby("chart", sort=False):
        shown[str(title)] = [
            HIDDEN if x.hidden else figure_text(str(x.measure), x.value)
            for x in points.itertuples()
        ]
    counts = found.alarms["period"].value_counts().reindex(table.index, fill_value=0)
    shown["Alarms"] = [str(count) if count else DASH for count in counts]
    return pd.DataFrame(shown, table.index.rename(None))


def parts(found: MonitoringRecord) -> dict[str, Any]:
    """What the text, the card and the page all show."""
    model, table, charts = found.model, found.table, shown_charts(found)
    alarms = alarm_lines(found, charts)
    reference = "the model's training rows"
    if update := model.provenance.recalibration:
        reference = f"the rows of the model's recalibration on {update.day}"
    ends = dict.fromkeys(found.baseline[:1] + found.baseline[-1:])
    facts = {
        "Recipe": model.recipe,
        "Periods": f"{counted(len(table), found.every)}, "
        + " to ".join(dict.fromkeys(table.index[[0, -1]])),
        "Reference": f"the baseline, {' to '.join(ends)}" if ends else reference,
        "Charts": f"{len(charts) // len(table):,}"
        + ("" if table["outcomes"].any() else "; none of outcomes, since no row has one yet"),
    }
    if found.rows_left_out:
        facts["Left out"] = f"{count_text(found.rows_left_out)} rows with no usable date"
    return {
        "heading": f"Monitoring of the model for {what_it_predicts(model)}",
        "verdict": verdict(found),
        "current": sentences(alarms[alarms["current"]].drop_duplicates(["chart", "measure"])),
        "facts": facts,
        "periods": period_table(found, charts),
        "cautions": [SIMULATED] * (found.simulated or model.provenance.simulated)
        + [*map(ColumnNames(model).in_sentence, found.cautions)],
        "charts": charts,
        "alarms": alarms,
    }


def latest(periods: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows that fit on a screen, and their footnote."""
    shown = periods.tail(_LATEST_PERIODS)
    notes = [f"These are the latest {len(shown)} periods."] * (len(shown) < len(periods))
    withheld = f"{HIDDEN} Withheld: it rests on 1 to 4 patients, or would give their number away."
    notes += [withheld] * (HIDDEN in shown.to_numpy())
    return shown, " ".join(notes)


def monitoring_as_text(found: MonitoringRecord) -> str:
    shown = parts(found)
    periods, note = latest(shown["periods"])

    def filled(words: str, lead: str = "") -> str:
        return textwrap.fill(words, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))

    blocks = [
        [shown["heading"]],
        [filled(shown["verdict"]), *(filled(line, "- ") for line in shown["current"])],
        [filled(words, f"{name:<12}") for name, words in shown["facts"].items()],
        [periods.to_string(), *filter(None, [note])],
        [filled(caution) for caution in shown["cautions"]],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)
