"""Find out whether routine pathology results predict a rare outcome, and how far to trust it.

Quick start
-----------
Run a study of a table that has a row for each patient or specimen. This one is simulated. For your
own, give a file's name in place of `data`, such as "export.xlsx".

>>> import labimbalance as li
>>> data = li.simulate_hepatitis(1000, 100)
>>> study = li.run_study(
...     data,
...     outcome="HBsAg",
...     patient_id="Patient ID",
...     practice={"Raised ALT": "ALT > 40"},  # The rule that the lab uses now.
...     recipes=li.Recipe(model="equation"),  # Leave this out to compare many kinds of model.
... )

`print(study)` gives the findings in words. See whether the model finds more cases than the present
rule does with as many confirmatory tests, and write the report:

>>> study.against_practice()[["tests", "cases", "model_cases"]].round()
            tests  cases  model_cases
rule
Raised ALT  255.0   64.0         66.0
>>> report = study.report("hbsag.docx", detail="summary")

Then fit the model on all the rows, save it, and score new patients:

>>> model = study.final_model("recommended")
>>> saved = model.save("hbsag.model")
>>> new = li.simulate_hepatitis(600, 60, random_state=1)
>>> model.score_table(new)[["Patient ID", "risk", "call"]].head(1).round(2)
  Patient ID  risk      call
0  SIM100517  0.04  Negative

Where to go next
----------------
Each of these has its own help, with an example, as in `help(li.run_study)`. The example of a
method, such as `study.summary`, carries on from the one in its class's help, `help(li.Study)`.

- `read_table`, `pivot_results` and `join_outcomes` turn an export into a table to study.
- `run_study` has every option of a study, and `Recipe` lists the kinds of model.
- `Study` holds the findings, and `FinalModel` scores, explains, monitors and exports.
- `table_one` and `write_table` make tables for a paper.
- `impute`, `prepare`, `discretize`, `sampling` and `models` hold the steps, to use on their own.
- `r` has R's functions with R's numbers, and `validate` checks this installation against R.
"""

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
