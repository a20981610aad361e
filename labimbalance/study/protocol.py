"""How and when a study was run."""

import platform
from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum
from functools import cache
from importlib.metadata import version

from labimbalance._numeric.streams import child_seed
from labimbalance._version import __version__
from labimbalance.formulas import Formula
from labimbalance.pipeline import CutoffRule

TRIAL_SPLITS = 5  # Imprecision and smaller panels are tried on one round of the default folds.

_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "scikit-learn", "imbalanced-learn")


class Purpose(IntEnum):
    """Separate branches of a study's seed."""

    SPLITS = 0
    INNER_SPLITS = 1
    FITS = 2
    OVERVIEW = 3
    NOISE = 4
    PANELS = 5
    WINNER = 6


@cache
def software_versions() -> dict[str, str]:
    ours = {"labimbalance": __version__, "Python": platform.python_version()}
    return ours | {name: version(name) for name in _LIBRARIES}


@dataclass(frozen=True)
class Protocol:
    splits: str  # In words.
    calibrated: bool
    seed: int
    cutoff: CutoffRule
    equivocal: CutoffRule | None
    imprecision: dict[str, float]  # The coefficient of variation tried, by predictor.
    split_by: str | None = None  # The date or site column, if the splits follow one.
    derived: dict[str, Formula] = field(default_factory=dict)  # The cohort's last predictors.
    required: tuple[str, ...] = ()  # A row that lacks any of these results is Incomplete.
    inner_folds: str = ""  # In words.
    day: date = field(default_factory=date.today)
    versions: dict[str, str] = field(default_factory=lambda: dict(software_versions()))

    def seed_for(self, purpose: Purpose, *place: int) -> int:
        return child_seed(self.seed, purpose, *place)
