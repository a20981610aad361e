"""Finding totals, means and the like by their values, whatever they are labelled.

A summary must both look unlike a record and hold statistics of the rows beside it. Neither is
enough alone: a patient may lack an id, or have had every result filled in with the median.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow.compute as pc

from labimbalance._core.checks import LARGEST
from labimbalance._core.labels import fold
from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance.errors import InputError
from labimbalance.tables.cells.distinct import Cells, matches
from labimbalance.tables.cells.results import Reading, decimal_mark, read_results
from labimbalance.tables.io._statistics import evidence, is_scattered

SUMMARY_ROW = "summary row dropped"

#: The cells of some columns in some rows, one column after another.
Reader: TypeAlias = Callable[[Positions, Positions], Cells]

_EDGE_ROWS = 30
_SLOW_ROWS = 10_000
_MOST_COLUMNS = 60  # Glanced at. Fewer are read in full.
_MOST_RESULTS, _MOST_KEYS = 12, 6
_SURE_BITS, _DOUBTFUL_BITS = 15, 12
_LIKELY_BITS = 4  # For a last row with nothing of a record's.
_MOST_PARSED = 2000
_MOST_MISSES = 50
_MOST_BLOCKS = 6
_FOOT_ROWS = 12
_MOST_GRADES = 8
_PLAIN_LABEL = re.compile(r"((grand|sub) ?)?(totals?|mean|average|median|count):?")


class _Form(IntEnum):
    BLANK = 0
    NUMBER = 1
    CODE = 2  # Anything else with digits: an id, a date or a censored result.
    WORD = 3


class Summaries(NamedTuple):
    rows: Positions
    #: A row that looks like a summary, though its numbers do not prove it.
    doubtful: int | None = None

    def checked(self, name: str, numbers: Positions) -> Positions:
        if self.doubtful is not None:
            raise InputError(
                f"Row {numbers[self.doubtful]} of '{name}' looks like a total or a mean, but the "
                "other rows do not confirm it.",
                "Delete it. If it is a patient's, give it an id and check its results.",
            )
        return self.rows


@dataclass
class _Table:
    """Each array has a line for each column."""

    forms: np.ndarray
    numbers: Floats
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Cells, n_rows: int) -> "_Table":
        # Ids and names are many, and slow to take apart only to find that they are not results.
        parsed = matches(cells.texts, r"[+-]?\d[\d.,]*(e[+-]?\d+)?")
        others = np.flatnonzero(~parsed)
        parsed[others[np.argsort(-cells.counts[others], kind="stable")[:_MOST_PARSED]]] = True
        texts = pc.if_else(parsed, cells.texts, "0")
        results = read_results(Cells(cells.codes, texts, cells.stored_number))
        results.reading[~parsed] = Reading.ODD
        # As in a spreadsheet's formulas, a censored or flagged result does not count.
        plain = (results.reading == Reading.NUMBER) & (results.comparator == 0) & ~results.flagged
        plain &= np.abs(results.number) <= LARGEST
        thousands = results.doubtful["." if decimal_mark([results]) == "," else ","]
        numbers = results.number.copy()
        numbers[thousands] = np.round(numbers[thousands] * 1000)
        odd = results.reading == Reading.ODD
        forms = np.where(plain, _Form.NUMBER, _Form.CODE).astype(np.int8)
        forms[np.isin(results.reading, (Reading.BLANK, Reading.COMMENT))] = _Form.BLANK
        forms[odd & matches(cells.texts, r"\D*|\pL{2}\D*[ (:].*")] = _Form.WORD
        codes = cells.codes.reshape(-1, n_rows)
        forms = forms[codes]
        for line, texts in zip(forms, codes, strict=True):
            # A few codes that recur, such as 1+ and 4A, are labels like the words beside them.
            coded = texts[np.isin(line, (_Form.CODE, _Form.NUMBER))]
            n_codes, n_words = len(np.unique(coded)), (line == _Form.WORD).sum()
            are_few = n_codes <= _MOST_GRADES and n_codes < max(len(coded), n_words)
            if are_few and _Form.CODE in line:
                line[line != _Form.BLANK] = _Form.WORD
        return cls(forms, np.where(forms == _Form.NUMBER, numbers[codes], np.nan), codes)


class _Pattern:
    """What a table's records look like, and which rows do not."""

    def __init__(self, table: _Table) -> None:
        forms, n_rows = table.forms, table.forms.shape[1]
        counts = np.stack([(forms == form).sum(axis=1) for form in _Form], axis=1)
        # Ids come before words, since subtotals may have as many rows as the patients.
        usual = (counts[:, 1:] * [2, 2, 1]).argmax(axis=1) + 1
        filled = n_rows - counts[:, _Form.BLANK]
        #: The columns of numbers, the fullest first.
        self.results = np.flatnonzero((usual == _Form.NUMBER) & (filled > 1))
        self.results = self.results[np.argsort(-filled[self.results], kind="stable")]
        self.numbers = numbers = table.numbers[self.results]
        fractions = numbers > np.floor(numbers)
        is_whole = 4 * fractions.sum(axis=1) <= filled[self.results]

        is_key = (usual != _Form.NUMBER) & (2 * filled > n_rows)
        n_firsts = len(np.unique(table.codes[0]))
        is_score = n_firsts <= min(_MOST_GRADES + 3, n_rows / 2)
        is_key[0] |= 2 * filled[0] > n_rows and is_whole[self.results == 0].any() and not is_score
        #: The columns of ids, dates and labels.
        self.keys = np.flatnonzero(is_key)
        self.fits = forms[self.keys] == usual[self.keys, None]
        self.has_id, self.has_own_id = np.zeros((2, n_rows), bool)
        for fits, key in zip(self.fits, self.keys, strict=True):
            sharing = np.bincount(table.codes[key])[table.codes[key]]
            if usual[key] == _Form.CODE:
                self.has_id |= fits
                self.has_own_id |= fits & (2 * (sharing == 1).sum() > n_rows)
            elif usual[key] == _Form.WORD:
                # Among labels, one that no other row has; among names, one that recurs.
                recurs = sharing > 1
                fits &= recurs if 2 * (fits & recurs).sum() > fits.sum() else ~recurs

        words = forms == _Form.WORD
        is_stray = ((usual != _Form.WORD) | (filled < 2))[:, None] & words
        #: Has a word where the others have a number, an id or nothing.
        self.labelled = is_stray.any(axis=0) | (words[self.keys] & ~self.fits).any(axis=0)
        self.bare = ~self.fits.any(axis=0)
        sparse = (2 * self.fits.sum(axis=0) <= len(self.keys)) & (len(self.keys) > 0)
        typical = np.array([np.nanmedian(line) for line in numbers]).reshape(-1, 1)
        judged = (~np.isnan(numbers) & (typical > 0)).sum(axis=0)
        large = ((numbers > 1.5 * typical) & (typical > 0)).sum(axis=0)
        self.large = (large > 0) & (4 * large >= 3 * judged)
        #: Has a fraction in a column that otherwise holds only whole numbers.
        self.fractional = fractions[fractions.sum(axis=1) == 1].any(axis=0)
        flags = (numbers == 0) | (numbers == 1)
        flags = flags[4 * flags.sum(axis=1) >= 3 * filled[self.results]]
        # A first column of whole numbers is a result, if they repeat.
        is_told = (usual[self.keys] != _Form.NUMBER) | (4 * n_firsts > 3 * n_rows)
        marks = np.vstack([self.fits[is_told], flags])
        #: Has none of the ids, labels and yes-or-no answers that the records have.
        self.alien = np.asarray(~marks.any(axis=0) if len(marks) else self.fractional)
        #: Has a word in place of an id or a date.
        self.misplaced = is_stray[self.keys].any(axis=0)
        averaged = fractions[is_whole].any(axis=0) & (len(self.keys) < 2)
        self.unusual = (
            ((is_stray & (usual != _Form.NUMBER)[:, None]).any(axis=0) & ~self.has_own_id)
            | self.large
            | ((self.labelled | sparse | averaged) & ~self.has_id)
        )
        has_gap = (forms[self.keys] == _Form.BLANK).any(axis=0)
        #: Could be a record for all that its labels show.
        self.strict = ~(is_stray.any(axis=0) | (sparse & (self.bare | has_gap)))
        self.labels = table.codes[self.keys]


def find_summaries(read: Reader, width: int, rows: Positions) -> Summaries:
    """Which of these filled rows are summaries, as positions in `rows`."""
    none = Summaries(np.empty(0, np.intp))
    if len(rows) < 3:
        return none
    edges = rows if len(rows) <= 2 * _EDGE_ROWS else np.r_[rows[:_EDGE_ROWS], rows[-_EDGE_ROWS:]]
    columns = np.arange(width)
    if width > _MOST_COLUMNS:
        columns = np.r_[columns[: _MOST_COLUMNS - 5], columns[-5:]]
    cells = read(columns, edges)
    table = _Table.of(cells, len(edges))
    glance = _Pattern(table)
    # Any summaries include the first or last row, so most tables need no more than this glance.
    if not len(glance.results) or not glance.unusual[[0, -1]].any():
        return none
    named = _plainly_labelled(cells, table, glance)
    if len(rows) > _SLOW_ROWS and not glance.labelled[[0, -1]].any():
        ends = glance.numbers[:, :_EDGE_ROWS], glance.numbers[:, : -_EDGE_ROWS - 1 : -1]
        if all(is_scattered(x[:, 0], x[:, 1:]) for x in compress(ends, glance.unusual[[0, -1]])):
            return none
    if len(edges) < len(rows):
        at_ends = table.forms[:, [0, -1]][:, glance.unusual[[0, -1]]]
        summed = glance.results[(at_ends[glance.results] == _Form.NUMBER).any(axis=1)]
        worded = np.flatnonzero((at_ends == _Form.WORD).any(axis=1))
        used = np.r_[0, summed[:_MOST_RESULTS], glance.keys[:_MOST_KEYS], worded[:_MOST_KEYS]]
        table = _Table.of(read(columns[np.unique(used)], rows), len(rows))
    pattern = glance if len(edges) == len(rows) else _Pattern(table)
    numbers = pattern.numbers

    found = _search(numbers, pattern, np.arange(len(rows)), np.zeros(len(rows), bool))
    found[len(rows) - max(named, _among_names(numbers, pattern)) :] = True
    found = _search(numbers, pattern, np.arange(len(rows))[::-1], found)
    if len(whole := np.flatnonzero(found & pattern.has_id & pattern.fits.all(axis=0))):
        return Summaries(none.rows, whole[0])  # Only its numbers tell it from a patient's.
    doubtful = (at for at in (len(rows) - 1, 0) if _is_doubtful(numbers, pattern, found, at))
    return Summaries(np.flatnonzero(found), next(doubtful, None))


def _plainly_labelled(cells: Cells, table: _Table, pattern: _Pattern) -> int:
    """How many of the last rows say "Total" or "Mean" and no more, even if they do not add up."""
    count = 0
    for at in reversed(range(1, len(pattern.unusual))):
        words = table.codes[table.forms[:, at] > _Form.NUMBER, at]
        texts = " ".join(cells.texts.take(words).to_pylist())
        if not (pattern.unusual[at] and _PLAIN_LABEL.fullmatch(fold(texts))):
            break
        count += 1
    return count


def _among_names(numbers: Floats, pattern: _Pattern) -> int:
    """How many of the last rows are summaries, where "Min" looks like any other row's name."""
    if len(pattern.keys) > 1 or pattern.has_id.any() or not pattern.unusual[-1]:
        return 0
    for count in range(min(_MOST_BLOCKS, numbers.shape[1] - _FOOT_ROWS), 1, -1):
        block, foot = numbers[:, :-count], numbers[:, -count:].T
        bits = np.array([evidence(row, block, False) or 0 for row in foot])
        if (bits > np.where(pattern.unusual[-count:], _LIKELY_BITS, _DOUBTFUL_BITS)).all() and any(
            (evidence(row, block, True) or 0) >= _SURE_BITS for row in foot
        ):
            return count
    return 0


def _search(numbers: Floats, pattern: _Pattern, order: Positions, found: Flags) -> Flags:
    """Add the summaries that follow their rows, when these are taken in this order."""
    unusual, is_summary = pattern.unusual[order], found[order]
    if not unusual[-1]:
        return found
    numbers, strict, alien = numbers[:, order], pattern.strict[order], pattern.alien[order]
    is_plain = pattern.labelled & pattern.bare & (pattern.misplaced | (len(pattern.keys) > 1))
    is_plain = is_plain[order]
    signs = np.vstack([pattern.fits, pattern.labelled])[:, order]
    last = np.arange(len(order))[1:][-_FOOT_ROWS:]
    foot = last[np.logical_and.accumulate(unusual[last][::-1])[::-1]]
    # Subtotals are written alike, and the last of them is at the foot.
    suspect = unusual & _like(signs, foot)
    if len(pattern.keys):
        suspect |= _like(pattern.labels[:, order], foot)
    after_suspects = np.r_[0, np.flatnonzero(suspect[:-1] & ~suspect[1:]) + 1]
    after_summaries = [0]

    def judge(at: int) -> float | None:
        guessed = after_suspects[: np.searchsorted(after_suspects, at)][::-1][:_MOST_BLOCKS]
        known = [start for start in after_summaries[::-1][:_EDGE_ROWS] if start < at]
        blocks = [(start, suspect) for start in guessed[:1]]
        blocks += [(start, is_summary) for start in (*known, *guessed)]
        blocks += [(0, suspect), (0, is_summary)] if at >= last[0] else []
        best, tried = None, set()
        for start, skipped in blocks:
            kept = ~skipped[start:at]
            if (size := int(kept.sum())) not in tried and (best or 0) < _SURE_BITS:
                tried.add(size)
                bits = evidence(numbers[:, at], numbers[:, start:at][:, kept], strict[at])
                if bits is not None:  # Each block that is tried is another chance to be lucky.
                    best = max(bits - 2 * np.log2(len(tried)), best or 0)
        return best

    if all(judge(at) is None for at in foot):
        return found
    bits, misses = np.full(len(order), np.nan), 0
    for at in np.flatnonzero(suspect).tolist():
        if misses < _MOST_MISSES or at >= last[0]:
            bits[at] = np.nan if (judged := judge(at)) is None else judged
            is_likely = alien[at] and at >= foot[0]
            is_summary[at] |= bits[at] >= (_LIKELY_BITS if is_likely else _SURE_BITS)
            misses = 0 if is_summary[at] else misses + 1
            if is_summary[at]:
                after_summaries[-1:] = [*{after_summaries[-1]} - {at}, at + 1]

    # Rows with too few digits or records to be sure of alone may be sure together.
    holds = ~np.isnan(bits)
    for alike in (_like(each, [at]) for each in (signs, pattern.labels[:, order]) for at in foot):
        alike &= suspect
        n_held = (alike & holds).sum()
        needed = _LIKELY_BITS if alien[alike].all() else _SURE_BITS
        if n_held >= 0.75 * alike.sum() and np.nansum(bits[alike]) >= needed + n_held:
            is_summary |= alike & holds
    # Any other statistic, such as a CV, follows a known one and is written as it is.
    plain = np.flatnonzero(is_plain & _like(pattern.labels[:, order], foot))
    for run in np.split(plain, np.flatnonzero(np.diff(plain) > 1) + 1):
        if len(run) <= _FOOT_ROWS and is_summary[run].any():
            is_summary[run[is_summary[run].argmax() :]] = True
    return is_summary[np.argsort(order)] if is_summary[foot].any() else found


def _like(lines: np.ndarray, rows: Positions | list[int]) -> Flags:
    """Which rows equal one of `rows` in every line."""
    return np.asarray(np.any([(lines == lines[:, [at]]).all(axis=0) for at in rows], axis=0))


def _is_doubtful(numbers: Floats, pattern: _Pattern, found: Flags, at: int) -> bool:
    """Whether this row is a summary with too few digits, or from before the last edit."""
    if found[at] or (~found).sum() <= _FOOT_ROWS:
        return False
    if pattern.misplaced[at] and pattern.bare[at] and pattern.fractional[at]:
        return True
    records = np.flatnonzero(~pattern.alien & (np.arange(len(found)) != at))[:: -1 if at else 1]
    if pattern.unusual[at] and len(records) > _FOOT_ROWS:
        # Where patients further in also lack their labels, that tells nothing.
        runs = np.split(records, np.flatnonzero(np.abs(np.diff(records)) > 1) + 1)
        is_alone = len(runs) == 1 and len(found) - len(records) <= _MOST_BLOCKS
        is_odd = pattern.alien[at] and (is_alone or pattern.labelled[at])
        for rows in (records, *runs[: len(runs) > 1]):  # A total, or a subtotal.
            bits = evidence(numbers[:, at], numbers[:, rows], True) if len(rows) > 2 else None
            if bits is not None and (is_odd or bits >= _DOUBTFUL_BITS):
                return True
    if not pattern.large[at] or not (pattern.labelled[at] or pattern.bare[at]):
        return False
    given = ~np.isnan(numbers[:, at])
    others = np.delete(numbers[given], [*np.flatnonzero(found), at], axis=1)
    beyond = numbers[given, at] > 3 * np.fmax.reduce(others, axis=1, initial=0)
    # One number all along the row is a code for no result.
    return len(set(numbers[given, at][beyond])) >= max(3, 0.75 * given.sum())
