"""Splits by date or by site, which ask how a model does on later or outside patients."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Flags
from labimbalance.errors import InputError, arg

_LATEST_SHARE = 0.25


@dataclass(frozen=True)
class ByDate:
    """As `cv`: train on earlier rows, and test on later ones.

    A patient with rows on both sides is left out of training. The column is not a predictor.

    Parameters
    ----------
    column : str
        Dates, or anything else that sorts in time order, such as a year or "2017-2018".
    test_from : date or value, optional
        The first value to test on. Write a date as "2024-07-01". By default the latest quarter
        of the rows are tested.

    Examples
    --------
    >>> data = li.simulate_hepatitis(600, 60).assign(Year=[2022, 2023, 2024] * 200)
    >>> cv = li.ByDate("Year", test_from=2024)
    >>> study = li.run_study(data, "HBsAg", recipes=li.Recipe(model="logistic"), cv=cv)
    >>> [len(test) for train, test in study.splits]
    [200]
    """

    column: str
    test_from: str | float | date | None = None

    def test_parts(self, values: pd.Series) -> tuple[list[Flags], str]:
        """Internal: which rows each split tests, and the design in words."""
        times, first = self._as_times(values)
        if first is None:
            first = times.sort_values().iloc[int(len(times) * (1 - _LATEST_SHARE))]
        later = (times >= first).to_numpy(bool)
        shown = f"{first:%Y-%m-%d}" if isinstance(first, pd.Timestamp) else str(first)
        shown = shown.removesuffix(".0")
        if later.all() or not later.any():
            raise InputError(
                f"No row has {values.name!r} {'before' if later.all() else 'from'} {shown}.",
                f"Give a {arg('test_from')} within its range.",
            )
        return [later], f"1 split by {values.name}, testing from {shown}"

    def _as_times(self, values: pd.Series) -> tuple[pd.Series, Any]:
        first: Any = self.test_from
        try:
            if values.dtype.kind == "M":
                start = None if first is None else pd.to_datetime(first, format="ISO8601")
                return values.dt.tz_localize(None), start and start.tz_localize(None)
            if values.dtype.kind == "f":
                return values, None if first is None else float(first)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{arg('test_from', first)} does not fit {values.name!r}.",
                "Write a date as '2024-07-01'.",
            ) from error
        labels = values.astype(TEXT)
        if (
            not labels.str.fullmatch(r"\d{4}(\D+(\d|\d\d|\d{4}))?").all()
            or labels.str.len().nunique() > 1
        ):
            raise InputError(
                f"{values.name!r} holds neither dates nor periods such as 2017-2018, so its order "
                "in time is unknown.",
                f"If its dates are ambiguous, give {arg('dayfirst', True)} "
                f"or {arg('dayfirst', False)}.",
            )
        # Text sorts by character, so "2024-7" would come after "2024-12".
        if first is not None and not labels.str.startswith(str(first)).any():
            raise InputError(
                f"No period in {values.name!r} starts with {arg('test_from', first)}.",
                f"Write it as the column does, such as {labels.max()!r}.",
            )
        return labels, None if first is None else str(first)


@dataclass(frozen=True)
class BySite:
    """As `cv`: test on each site in turn, and train on the others.

    A patient seen at the tested site is left out of training. The column is not a predictor.

    Parameters
    ----------
    column : str
        The column that names each row's site. There may be from 2 to 100 sites.

    Examples
    --------
    >>> data = li.simulate_hepatitis(600, 60).assign(Site=["North", "South"] * 300)
    >>> cv = li.BySite("Site")
    >>> study = li.run_study(data, "HBsAg", recipes=li.Recipe(model="logistic"), cv=cv)
    >>> [len(test) for train, test in study.splits]
    [300, 300]
    """

    column: str

    def test_parts(self, values: pd.Series) -> tuple[list[Flags], str]:
        """Internal: which rows each split tests, and the design in words."""
        codes, sites = pd.factorize(values, sort=True)
        if not 2 <= len(sites) <= 100:
            raise InputError(
                f"{values.name!r} has {len(sites)} sites. "
                f"{arg('cv', python='BySite')} needs from 2 to 100."
            )
        parts = [codes == code for code in range(len(sites))]
        return parts, f"{len(sites)} splits by {values.name}, each testing on one"
