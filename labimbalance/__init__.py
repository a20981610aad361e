"""Find out whether routine pathology results predict a rare outcome, and how far to trust it."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from labimbalance._version import __version__
from labimbalance.errors import InputError

if TYPE_CHECKING:
    from labimbalance import (
        datasets,
        discretize,
        impute,
        models,
        plots,
        prepare,
        r,
        sampling,
        stats,
        tables,
    )
    from labimbalance.api import (
        Evaluation,
        FinalModel,
        Monitoring,
        Study,
        load_model,
        load_study,
        run_study,
    )
    from labimbalance.pipeline import (
        Recipe,
        default_recipes,
        paper_recipes,
        recipe_grid,
        strong_recipes,
    )
    from labimbalance.study.analysis import compare_recipes, compare_studies
    from labimbalance.study.splits import ByDate, BySite
    from labimbalance.study.table_one import table_one
    from labimbalance.tables import (
        LabTable,
        draft_schema,
        join_outcomes,
        pivot_results,
        read_table,
        simulate_hepatitis,
        write_table,
    )
    from labimbalance.validation import validate

__all__ = [
    "ByDate",
    "BySite",
    "Evaluation",
    "FinalModel",
    "InputError",
    "LabTable",
    "Monitoring",
    "Recipe",
    "Study",
    "__version__",
    "compare_recipes",
    "compare_studies",
    "datasets",
    "default_recipes",
    "discretize",
    "draft_schema",
    "impute",
    "join_outcomes",
    "load_model",
    "load_study",
    "models",
    "paper_recipes",
    "pivot_results",
    "plots",
    "prepare",
    "r",
    "read_table",
    "recipe_grid",
    "run_study",
    "sampling",
    "simulate_hepatitis",
    "stats",
    "strong_recipes",
    "table_one",
    "tables",
    "validate",
    "write_table",
]

# Names load on first use, so that `import labimbalance` and `--help` do not wait for scikit-learn.
_HOMES = (
    "tables",
    "pipeline",
    "study.splits",
    "study.table_one",
    "study.analysis",
    "api",
    "validation",
)


def __getattr__(name: str) -> Any:
    if name in __all__ and find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    for home in _HOMES if name in __all__ else ():
        package = import_module(f"{__name__}.{home}")
        if hasattr(package, name):
            return getattr(package, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)


if "rpycall" in sys.modules:  # reticulate's module: this Python runs inside R.
    import_module(f"{__name__}.r.bridge.calls").connect()
