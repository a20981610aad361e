"""Find out whether routine pathology results predict a rare outcome, and how far to trust it."""

from importlib import import_module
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
    from labimbalance.scoring import Evaluation, FinalModel
    from labimbalance.storage import load_model, load_study
    from labimbalance.study import (
        ByDate,
        BySite,
        Recipe,
        Study,
        compare_recipes,
        compare_studies,
        default_recipes,
        paper_recipes,
        recipe_grid,
        run_study,
        strong_recipes,
    )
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
    "tables",
    "validate",
    "write_table",
]

# Names load on first use, so that `import labimbalance` and `--help` do not wait for scikit-learn.
_SUBPACKAGES = (
    "datasets",
    "discretize",
    "impute",
    "models",
    "plots",
    "prepare",
    "r",
    "sampling",
    "stats",
    "tables",
)
_HOMES = ("tables", "study", "scoring", "storage", "validation")  # Searched in this order.


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    for home in _HOMES if name in __all__ else ():
        package = import_module(f"{__name__}.{home}")
        if name in package.__all__:
            return getattr(package, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
