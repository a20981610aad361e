"""Saying in words how a pivoted table's columns were derived."""

from labimbalance.errors import counted, listed
from labimbalance.tables.reshape._summaries import SUMMARIES
from labimbalance.tables.reshape._times import DAY, PER_UNIT
from labimbalance.tables.rules.pivot import Measurement, Pivot, TimeHeadings

_AS_WORDED = {"": "blank", "serum": "serum or plasma"}
_UNITS = {"day": DAY, "hour": DAY // 24, "minute": DAY // 1440, "second": DAY // 86_400}


def derivations(pivot: Pivot | None) -> dict[str, str]:
    """For each column that was made from a long export, how. It is empty without a pivot.

    Parameters
    ----------
    pivot : Pivot or None
        From a table's `pivot`, or a model's `rules.pivot`.
    """
    if pivot is None:
        return {}
    tests, found = {each.name: _test(each, pivot) for each in pivot.measurements}, {}
    for name, (measurement, made_by) in pivot.columns.items():
        summary = SUMMARIES[made_by]
        words = summary.words.format(day=unit_of_time(pivot), origin=_origin(pivot))
        found[name] = f"{words}. It uses {tests[measurement]}{_results(pivot)}."
        if summary.uses_previous and (back := pivot.window.look_back) is not None:
            found[name] += f" The previous result may be from as early as {_time(back, pivot)}."
    return found


def cautions(pivot: Pivot) -> list[str]:
    """What the reader of a study should know about its pivot."""
    notes, whose = [], "patient" if len(pivot.keys) == 1 else "episode"
    if pivot.each_specimen:
        notes.append(f"Each row is a specimen, with its {whose}'s results{_results(pivot)}.")
        if (horizon := pivot.window.horizon) is not None:
            notes.append(f"Its outcome is the next one, no later than {_time(horizon, pivot)}.")
    elif pivot.window.is_pair:
        notes.append(
            f"Each row has its {whose}'s results{_results(pivot)}. The end of that window is the "
            "moment of prediction."
        )
    elif pivot.reported:
        notes.append(f"A result counted from when it was known, by '{_named(pivot.reported)}'.")
    kept = dict.fromkeys(summary for _, summary in pivot.columns.values())
    if orders := [repr(summary) for summary in kept if SUMMARIES[summary].kind == "orders"]:
        notes.append(
            f"The {' and '.join(orders)} columns reflect which tests doctors ordered, and when. A "
            "model that relies on them may fail where the habits of ordering differ or change."
        )
    return notes


def is_whole(pivot: Pivot) -> bool:
    """Whether each column has a known summary, and a measurement to take it from."""
    read = {each.name for each in pivot.measurements if each.rule}
    return all(name in read and summary in SUMMARIES for name, summary in pivot.columns.values())


def unit_of_time(pivot: Pivot) -> str:
    return "time unit" if pivot.window.in_numbers else "day"


def _test(measurement: Measurement, pivot: Pivot) -> str:
    marks = [f"{pivot.test} is {measurement.test}"]
    parts = [each for each in pivot.measurements if each.test == measurement.test]
    for heading, keys in [(pivot.specimen, measurement.specimens), *measurement.codes.items()]:
        values = " or ".join(_AS_WORDED.get(key, key) for key in keys)
        marks += [f"{heading} is {values}"] * bool(keys)
    if len({tuple(each.units) for each in parts}) > 1:
        marks.append(f"the unit is {' or '.join(unit or 'blank' for unit in measurement.units)}")
    return f"results where {' and '.join(marks)}{',' * bool(_results(pivot))}"


def _named(headings: TimeHeadings) -> str:
    return listed(headings)[0]


def _origin(pivot: Pivot) -> str:
    if pivot.each_specimen:
        return "the specimen"
    if pivot.outcome_test:
        return f"the {pivot.outcome_test.name} specimen"
    return _named(pivot.near) if pivot.near else _end(pivot)


def _end(pivot: Pivot) -> str:
    ends = [_named(each) for each in (pivot.outcome_time, pivot.discharge_time) if each]
    return f"the earlier of {' and '.join(ends)}" if ends[1:] else "".join(ends)


def _results(pivot: Pivot) -> str:
    window, limits = pivot.window, []
    if window.start == window.end == 0:
        limits.append(f"at the time of {_origin(pivot)}")
    elif window.end is not None:
        start = "up" if window.start is None else f"from {_time(window.start, pivot)}"
        limits.append(f"{start} to {_time(window.end, pivot)}")
    elif not pivot.near and _origin(pivot):
        limits.append(f"up to {_origin(pivot)}")
    if pivot.near and not window.is_pair and _end(pivot):
        limits.append(f"no later than {_end(pivot)}")
    if not limits:
        return ""
    words = f" collected {' and '.join(limits)}"
    if not pivot.reported:
        return words
    is_own = (pivot.each_specimen or pivot.outcome_test) and not window.end
    by = "no later than that specimen" if is_own else "by then"
    return f"{words}, and reported {by} ({_named(pivot.reported)})"


def _time(offset: int, pivot: Pivot) -> str:
    if not offset:
        return _origin(pivot)
    size = abs(offset)
    if pivot.window.in_numbers:
        length = f"{size / PER_UNIT:g}"
    else:
        fitting = (
            x for x, each in _UNITS.items() if not size % each and (x != "day" or size > 3 * DAY)
        )
        unit = next(fitting, "second")
        length = counted(size // _UNITS[unit], unit)
    return f"{length} {'after' if offset > 0 else 'before'} {_origin(pivot)}"
