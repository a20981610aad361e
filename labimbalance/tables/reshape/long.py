"""From one row per result, as laboratory systems export, to one row per prediction."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack

from labimbalance._core.labels import fold
from labimbalance.errors import InputError, arg, listed
from labimbalance.tables.cells.headings import (
    find_name,
    names_a_result,
    names_a_test,
    names_a_unit,
    tidy_name,
)
from labimbalance.tables.reader import CellOptions, TableLike
from labimbalance.tables.reshape._columns import (
    find_column,
    key_headings,
    required,
)
from labimbalance.tables.reshape._export import Opened, Stamps, day_orders
from labimbalance.tables.reshape._matching import (
    EVENTS,
    check_not_births,
    combine,
    event_columns,
    usable_rows,
    with_events,
)
from labimbalance.tables.reshape._moments import Moments, find_moments
from labimbalance.tables.reshape._periods import Length, WindowLike, read_horizon, read_window
from labimbalance.tables.reshape._predictors import Withheld, about_the_person
from labimbalance.tables.reshape._summaries import check_possible, read_keep
from labimbalance.tables.reshape._times import TimeColumns
from labimbalance.tables.reshape._widening import Widening
from labimbalance.tables.reshape.derivations import cautions
from labimbalance.tables.reshape.parts.signs import unit_column
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.pivot import Pivot
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.schema import SchemaLike, load_schema
from labimbalance.tables.table import LabTable


def pivot_results(
    results: TableLike,
    *,
    patient_id: str | None = None,
    test: str | None = None,
    value: str | None = None,
    unit: str | None = None,
    specimen: str | Literal[False] | None = None,
    time: TimeColumns | None = None,
    reported: TimeColumns | Literal[False] | None = None,
    episode: str | None = None,
    tests: Iterable[str | int] | Mapping[Any, str] | TableLike | None = None,
    outcomes: TableLike | None = None,
    outcome: str | None = None,
    outcome_time: TimeColumns | Literal[False] | None = None,
    discharge_time: TimeColumns | None = None,
    outcome_test: str | None = None,
    predictors: str | Iterable[str] = (),
    each_specimen: bool = False,
    horizon: Length | Literal[False] | None = None,
    near: TimeColumns | None = None,
    window: WindowLike | None = None,
    look_back: Length | None = None,
    keep: str | Iterable[str] | None = None,
    timezone: str | None = None,
    file_order: bool = False,
    schema: SchemaLike | None = None,
    **options: Unpack[CellOptions],
) -> LabTable:
    """Turn a long export into one row per patient, episode, outcome or specimen.

    Parameters
    ----------
    results : path, DataFrame or LabTable
        An export with a row for each result.
    patient_id, test, value, unit : str, optional
        The export's columns. Each is found when only one column suits.
    specimen : str or False, optional
        A column whose values part a test into several columns. By default, specimen types and
        test codes are found from the cells. False leaves only units to part a test.
    time : str or list of str, optional
        A column of dates, or of numbers such as minutes from admission; or a date column and a
        time column. By default, the only column of dates, with its time of day.
    reported : str, list of str or False, optional
        When each result was known. By default, a column of times that closely follow `time`.
        False counts each result from its collection.
    episode : str, optional
        A column, such as an admission number, that splits a patient's results into several rows.
    tests : list, dict, path or DataFrame, optional
        The tests to keep, or a dictionary from each test's code to the name for its column. As
        a file or table, a dictionary has the codes and names in its first two columns.
    outcomes : path, DataFrame or LabTable, optional
        A table with the same patient (and episode) ids. Each of its rows becomes one row.
        Without it, the outcome and its times are columns of the export.
    outcome : str, optional
        The column with the outcome, in `outcomes` or else in the export. A name that is not one
        of the export's columns is taken for `outcome_test`.
    outcome_time : str, list of str or False, optional
        The column with the outcome's time. No later result is used. If the outcome table has
        dates, this must be given, or be False.
    discharge_time : str or list of str, optional
        A second such time. Whichever came first counts.
    outcome_test : str, optional
        Instead of `outcomes`, a test in the export. Its first result is the outcome.
    predictors : str or list of str
        Columns of the outcome table or the export that may be predictors, besides age and sex.
        The outcome table's other columns are left out, apart from ids, dates and the outcome.
    each_specimen : bool
        Make a row for each patient and time of collection, with that patient's results up to then.
    horizon : str, number, timedelta or False, optional
        With `each_specimen`, how long after a specimen its patient's next outcome may be. Other
        specimens are left out. False sets no limit. A table of timed `outcomes` needs it, unless
        `episode` ties specimens to outcomes.
    near : str or list of str, optional
        A time, such as admission, from which the window counts in place of the outcome's.
    window : pair, or str, number or timedelta, optional
        A start (or None) and an end, such as ``("0h", "24h")`` or ``("-30D", "0D")``. The end is
        the moment of prediction, and a row whose outcome came before it is left out. One length
        reaches either side of `near`, or back from the outcome. A number is days, or in the
        times' own unit if those are numbers.
    look_back : str, number or timedelta, optional
        How far back a previous result may be, counted as the window is. By default, it must be
        in the window.
    keep : str or list of str, optional
        The summaries: "last" (the default), "first", "nearest", "previous", "delta",
        "relative change", "rate", "slope", "min", "max", "mean", "count" and "time since last".
        A list gives columns such as "Creatinine delta". A lab comment is never a result.
    timezone : str, optional
        The zone, such as "Europe/London", of times that state none, where others state theirs.
    file_order : bool
        Take later rows for later results, where the times do not tell them apart.
    schema : str, path, dict or list, optional
        As for `read_table`, applied to each test's results.
    **options
        How to read the export, such as `sheet`, `censored` and `dayfirst`. See `read_table`.

    Returns
    -------
    LabTable
        Its log accounts for every row of the export that was not used. A model that is trained
        on it takes long exports too.

    Examples
    --------
    >>> import pandas as pd
    >>> results = pd.DataFrame({
    ...     "MRN": ["A1", "A1", "B2", "B2"],
    ...     "Collected": ["2024-03-01", "2024-03-03", "2024-03-02", "2024-03-05"],
    ...     "Test": "Creatinine",
    ...     "Result": [80, 140, 95, 90],
    ... })
    >>> table = li.pivot_results(results, patient_id="MRN", keep=["last", "delta"])
    >>> table.data[["MRN", "Creatinine last", "Creatinine delta"]]
      MRN  Creatinine last  Creatinine delta
    0  A1            140.0              60.0
    1  B2             90.0              -5.0
    """
    summaries = read_keep(keep)
    plan = with_events(Pivot(), near, outcome_time, discharge_time)
    events = [name for argument in EVENTS for name in listed(getattr(plan, argument))]
    if outcome_test is not None and (outcomes is not None or outcome or events):
        raise InputError(
            f"{arg('outcome_test')} gives both the outcome and its time.",
            f"Leave out {arg('outcomes')}, {arg('outcome')}, {arg('near')} and the other times.",
        )
    if each_specimen and near:
        raise InputError(
            f"With {arg('each_specimen', True)}, the window counts from each specimen.",
            f"Leave out {arg('near')}.",
        )
    if horizon is None and each_specimen and events and outcomes is not None and not episode:
        raise InputError(
            "A specimen gets its patient's next outcome, which may be years later.",
            f"Say how long after it may be, as in {arg('horizon', '30D')}, or give "
            f"{arg('episode', ...)}. {arg('horizon', False)} sets no limit.",
        )
    if horizon is not None and not (each_specimen and events):
        raise InputError(
            f"{arg('horizon')} goes with {arg('each_specimen', True)} and {arg('outcome_time')}.",
            "Give those, or leave it out.",
        )
    export = Opened.of(results, options, listed(value))
    others = None if outcomes is None else Opened.of(outcomes)
    if others and (dayfirst := options.get("dayfirst")) is not None:
        others.dayfirst = dict.fromkeys(others.raw.sources, dayfirst)
    headings = list(export.raw.sources)
    plan, table = _find_roles(export, plan, patient_id, episode, test, value, unit)
    if outcome and not (others or events) and fold(tidy_name(outcome)) not in map(fold, headings):
        outcome, outcome_test = None, outcome
    if outcome is not None:
        outcome = find_name(outcome, (others or export).raw.sources, "outcome")
    reserved = [] if others else [*listed(outcome), *event_columns(plan, headings)]
    has_moments = bool(events or outcome_test or each_specimen)
    keys = {key: export.raw.sources[key] for key in plan.keys}
    reported = reported if has_moments else reported or False
    stamps = Stamps.read(table, keys, time, reported, reserved)
    if has_moments or window is not None:
        required(stamps.times.name, "time", headings)
    export.dayfirst = day_orders(table, *([others.table] if others else []))
    reach = read_window(window, look_back, stamps.times, plan)
    plan = replace(
        plan,
        specimen=specimen,
        time=stamps.times.headings,
        reported=stamps.reported.headings if stamps.reported else reported,  # type: ignore[arg-type]
        each_specimen=bool(each_specimen),
        window=replace(reach, horizon=read_horizon(horizon, stamps.times)),
        timezone=timezone,
        file_order=bool(file_order),
        dayfirst=export.dayfirst,
    )
    settings = replace(export.settings, text=(), all_text=True, usual_decimal=None)
    settings = settings if schema is None else replace(settings, schema=load_schema(schema))
    timing = {*listed(plan.time), *listed(plan.reported or None)}
    spare = [name for name in table.as_read if name not in {*timing, *reserved}]
    widening = Widening(export, plan, spare, tests, settings)
    tested = None if outcome_test is None else widening.outcome(outcome_test)
    own_outcome = None if others else outcome
    moments = find_moments(
        export,
        table,
        stamps,
        plan,
        others,
        own_outcome,
        tested,
        must_name_time=outcome_time is None,
    )
    matching = moments.matching
    if time is None and others is not None:
        check_not_births(matching)
    check_possible(summaries, stamps.times, matching.periods)
    usable = usable_rows(export, matching, moments.tested)

    theirs = list(others.raw.sources) if others else []
    named = [
        find_name(name, dict.fromkeys(theirs + spare), "predictors") for name in listed(predictors)
    ]
    personal = [table.as_read[x] for x in spare] if not others and (has_moments or outcome) else []
    moments.carry(
        export, [*about_the_person(personal), *(x for x in named if x not in theirs)], usable
    )
    first, withheld = _first_columns(export, moments, named, outcome)
    is_plain = isinstance(keep, str | None) and summaries[0] in ("first", "last", "nearest")
    columns, plan = widening.columns(moments, usable, summaries, not is_plain, first)

    # Each test's results were read by themselves, so only the times' log carries over.
    timed = {name: table.as_read[name] for name in table.as_read if name in timing}
    earlier = [replace(table, as_read=timed, settings=widening.settings), *widening.logs]
    earlier += [others.table] if others else []
    notes = [*cautions(plan), *stamps.notes, *stamps.about_reports(usable), *widening.notes]
    notes += withheld.notes
    wide = combine([*first, *columns], matching.edits, notes + matching.notes, tuple(earlier))
    wide.pivot = plan
    wide.withhold(withheld.names, withheld.shown)
    return wide


def _find_roles(
    export: Opened,
    plan: Pivot,
    patient_id: str | None,
    episode: str | None,
    test: str | None,
    value: str | None,
    unit: str | None,
) -> tuple[Pivot, LabTable]:
    """Also reads the columns that have none of these roles."""
    headings = list(export.raw.sources)
    keys = key_headings(headings, patient_id, episode)
    test = required(find_column(headings, test, "test", names_a_test), "test", headings)
    value = required(find_column(headings, value, "value", names_a_result), "value", headings)
    unit = find_column(headings, unit, "unit", names_a_unit)
    table = export.read(name for name in headings if name not in (*keys, test, value, unit))
    if not unit and (unit := unit_column(table)):
        table = export.read(name for name in table.as_read if name != unit)
    return replace(plan, keys=tuple(keys), test=test, value=value, unit=unit), table


def _first_columns(
    export: Opened, moments: Moments, predictors: list[str], outcome: str | None
) -> tuple[list[Column], Withheld]:
    """The ids, and what else is not a result; and which of those may not be predictors."""
    columns, withheld, matching = list[Column](), Withheld([], [], []), moments.matching
    if moments.carried:
        afresh = export.take(moments.carried, next(iter(moments.carried.values())))
        columns += afresh.table.as_read.values()
    if moments.plan.each_specimen:
        name, at = matching.results.times.name, moments.as_column(matching.periods.target)
        columns.insert(
            len(moments.plan.keys), Column(name, "date", at, rule=ColumnRule(name, name, "date"))
        )
    if outcomes := moments.outcomes:
        rest, withheld = outcomes.beside(columns, matching.rows, predictors, outcome)
        ids = [] if moments.plan.each_specimen else outcomes.ids(matching.rows)
        columns = [*ids, *columns, *rest]
    return [replace(column, changes=[]) for column in columns], withheld
