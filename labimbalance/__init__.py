"""Find out whether routine pathology results predict a rare outcome, and how far to trust it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labimbalance._version import __version__
from labimbalance.errors import InputError

if TYPE_CHECKING:
    from labimbalance import impute, models, prepare, sampling, stats
    from labimbalance.study import (
        Recipe,
        Study,
        default_recipes,
        paper_recipes,
        recipe_grid,
        run_study,
    )
    from labimbalance.tables import LabTable, read_table, simulate_hepatitis

# Loaded on first use, so that `import labimbalance` and `--help` do not wait for scikit-learn.
_HOMES = {
    "LabTable": "tables",
    "Recipe": "study",
    "Study": "study",
    "default_recipes": "study",
    "paper_recipes": "study",
    "read_table": "tables",
    "recipe_grid": "study",
    "run_study": "study",
    "simulate_hepatitis": "tables",
}

__all__ = [
    "InputError",
    "LabTable",
    "Recipe",
    "Study",
    "__version__",
    "default_recipes",
    "impute",
    "models",
    "paper_recipes",
    "prepare",
    "read_table",
    "recipe_grid",
    "run_study",
    "sampling",
    "simulate_hepatitis",
    "stats",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
