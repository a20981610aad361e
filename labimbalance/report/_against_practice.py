"""The comparison with current practice, in plain words."""

from typing import Any

import pandas as pd

from labimbalance._display.pages import DASH, fixed, whole
from labimbalance._display.paper import shortened
from labimbalance.report._names import CI, FEW, ColumnNames, count_text, listed, quoted, with_ci
from labimbalance.report._subject import Subject
from labimbalance.study.analysis import AGE_AND_SEX
from labimbalance.study.privacy import is_small

_VERDICTS = {
    "better": ("beats", "Better"),
    "same": ("is not clearly better than", "Not clearly different"),
    "worse": ("is worse than", "Worse"),
    "too few": ("cannot be compared with", "Not judged: too few patients"),
}
_LONGEST_NAMES = 130  # Letters, in a headline. Beyond that, the rules are counted.


def comparison_rows(subject: Subject) -> list[dict[str, Any]]:
    return as_rows(subject.comparisons, subject.names, not subject.study.cohort.is_multiclass)


def as_rows(table: pd.DataFrame, names: ColumnNames, has_counts: bool) -> list[dict[str, Any]]:
    """Each comparison as text, without counts of 1 to 4 or figures that would give one away."""
    rows = []
    for name, row in table.iterrows():
        definition = _definition(names, row)
        shown = {
            "name": name,
            "definition": "" if definition.casefold() == str(name).casefold() else definition,
            "called": quoted(name) if row["is_rule"] else f"{shortened(definition, 60)} alone",
            "words": _VERDICTS[row["verdict"]][1],
            "unknown": count_text(row["unknown"], FEW) if row["unknown"] else "",
            "auc_gain": with_ci(row, "auc_gain", 3),
            "raw": row,
        }
        shown |= {key: row[key] for key in ("verdict", "is_rule", "is_score")}
        if row["verdict"] != "too few" and has_counts:
            shown |= _counts(row)
        rows.append(shown)
    return rows


def _definition(names: ColumnNames, row: Any) -> str:
    if row["is_rule"]:
        return names.in_formula(row["definition"])
    return " or ".join(names.each(row["definition"].split(" or ")))


def _counts(row: Any) -> dict[str, str]:
    shown = {key: count_text(row[key]) for key in ("tests", "cases", "model_cases", "model_tests")}

    def are_shown(*keys: str) -> bool:
        return not any(is_small(round(row[key])) for key in keys)

    for key, *parts in (
        ("extra_cases", "cases", "model_cases"),
        ("tests_saved", "tests", "model_tests"),
    ):
        shown[key] = with_ci(row, key, 0) if are_shown(*parts) else DASH
    for whose in ("", "model_"):
        each = fixed(row[f"{whose}tests_per_case"], 1)
        shown[f"{whose}tests_per_case"] = each if are_shown("tests", f"{whose}cases") else DASH
    return shown


def adds_nothing(subject: Subject) -> bool:
    """Whether it is not clearly better than age and sex alone."""
    verdicts = subject.comparisons.query("not is_rule")["verdict"]
    return bool(verdicts.get(AGE_AND_SEX, "better") != "better")


def headline(subject: Subject, graded: str) -> str:
    """`graded` says how well the results predict. It stands only if they add to age and sex."""
    rows, outcome = comparison_rows(subject), subject.names.outcome
    rules = [row for row in rows if row["is_rule"]]
    baselines = [row for row in rows if not row["is_rule"]]
    level = [row for row in baselines if row["verdict"] != "better"]
    if adds_nothing(subject):
        basics = level[0]["raw"]["definition"]
        return (
            f"There is no clear evidence that these results add to {basics} in predicting "
            f"{outcome}."
        )
    if not rules:
        if level:
            return f"{graded}, but not clearly better than {level[0]['called']}."
        beaten = ", or ".join(row["called"] for row in baselines)
        return f"{graded}, and better than {beaten}." if beaten else f"{graded}."
    are_named = sum(len(row["called"]) for row in rules) <= _LONGEST_NAMES
    parts = []
    for verdict, (words, _) in _VERDICTS.items():
        if called := [row["called"] for row in rules if row["verdict"] == verdict]:
            names = listed(called, "or" if verdict == "same" else "and", most=3)
            parts.append(
                f"{words} {names if are_named else f'{len(called)} of {len(rules)} rules'}"
            )
    sentence, first = f"For {outcome}, the model {listed(parts, 'but')}", rules[0]
    wins = all(row["verdict"] == "better" for row in rules)
    if wins and first.get("extra_cases", DASH) != DASH and first["raw"]["extra_cases"] > 0:
        whose = f"of {first['called']}" if len(rules) > 1 else "found now"
        sentence += (
            f": for the same {first['tests']} tests, it finds {first['model_cases']} cases "
            f"against the {first['cases']} {whose}"
        )
    return f"{sentence}."


def rule_rates(subject: Subject) -> tuple[str, float, float] | None:
    """The first yes-or-no rule's name, the share of rows that it flags, and its sensitivity."""
    for shown in comparison_rows(subject):
        if not shown["is_score"] and shown.get("tests_per_case", DASH) != DASH:
            row = shown["raw"]
            return shown["called"], row["tests"] / row["rows"], row["cases"] / row["all_cases"]
    return None


def paragraphs(subject: Subject) -> list[str]:
    """One for each of the first rules; or, with none, one on the baselines."""
    rows = comparison_rows(subject)
    if rules := [row for row in rows if row["is_rule"]]:
        return [about_rule(row) for row in rules[:2]]
    gains = [
        f"Against {row['called']}, its AUC is "
        f"{_difference(row['raw'], 'auc_gain', 'higher', 'lower', 3)}."
        for row in rows
        if row["verdict"] != "too few"
    ]
    return [" ".join(gains)] if gains else []


def _difference(row: Any, key: str, if_over: str, if_under: str, places: int = 0) -> str:
    """With no minus sign: "25 fewer (95% CI 10 to 40)", or "(95% CI 53 fewer to 3 more)"."""
    value, low, high = (round(row[key + end], places) for end in ("", "_low", "_high"))

    def signed(number: float) -> str:
        return f"{fixed(abs(number), places)} {if_under if number < 0 else if_over}"

    if pd.isna(low):
        return signed(value)
    if (low < 0) == (high < 0) == (value < 0):
        ends = [fixed(end, places) for end in sorted([abs(low), abs(high)])]
    else:
        ends = [signed(low), signed(high)]
    return f"{signed(value)} ({CI}{' to '.join(ends)})"


def about_rule(shown: dict[str, Any]) -> str:
    row, called = shown["raw"], shown["called"]
    known = "all but a few" if is_small(row["unknown"]) else count_text(row["rows"], FEW)
    known = f"could be worked out for {known} of {whole(row['rows'] + row['unknown'])} rows"
    if row["verdict"] == "too few":
        return f"{called} {known}, with too few positive or negative patients to judge it."
    tests, cases, model_cases, model_tests = (
        count_text(row[key], FEW) for key in ("tests", "cases", "model_cases", "model_tests")
    )
    gain, saving = (
        f", which is {_difference(row, key, up, down)}" * (shown[key] != DASH)
        for key, up, down in (("extra_cases", "more", "fewer"), ("tests_saved", "fewer", "more"))
    )
    start = (
        f"Given the {tests} tests that the model asks for, {called}"
        if row["is_score"]
        else f"{called} triggers {tests} tests, and"
    )
    of_all = "" if is_small(row["unknown"]) else f" of {whole(row['all_cases'])}"
    return (
        f"{start} finds {cases}{of_all} cases. With as many tests the model finds "
        f"{model_cases}{gain}. For as many cases it needs {model_tests} tests{saving}."
    ) + f" The rule {known}, and only those are compared." * bool(row["unknown"])
