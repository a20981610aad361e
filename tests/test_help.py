"""Everything public has help that matches its signature, with an example that runs."""

import doctest
import inspect
import math
import re
from contextlib import chdir
from functools import cached_property
from io import StringIO
from pydoc import plain, render_doc
from typing import Literal, get_args, get_origin

import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import labimbalance as li
from labimbalance.pipeline._catalogue import CATALOGUE, GRIDS
from labimbalance.validation import Validation, _run

# Users are handed these and never call them, so they document attributes in place of parameters.
RESULTS = {
    *(li.Study, li.FinalModel, li.Evaluation, li.Monitoring, li.LabTable, Validation),
    *(li.tables.Cohort, li.tables.Schema, li.impute.Imputations, li.stats.Anova),
    *(li.r.ForestFit, li.r.Mids, li.r.SVMFit, li.r.Tuning),
}
# scikit-learn documents these, and an estimator's own example shows them in use.
SCIKIT_LEARNS = re.compile(
    r"fit(_transform|_resample)?|transform|predict(_proba)?|decision_function"
    r"|get_feature_names_out|set_\w+_request|\w+_"
)
DECIMAL = re.compile(r"-?\d+\.\d+")
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def exported(module):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from exported(value)
        elif callable(value):
            yield value


def members(cls):
    """A class's public methods and properties, but for other libraries' and our own plumbing."""
    for base in cls.__mro__:
        for name, value in vars(base).items() if "labimbalance" in base.__module__ else ():
            is_theirs = issubclass(cls, BaseEstimator) and SCIKIT_LEARNS.fullmatch(name)
            is_code = inspect.isfunction(value) or isinstance(
                value, classmethod | staticmethod | property | cached_property
            )
            is_internal = (value.__doc__ or "").startswith("Internal:")
            if is_code and not (name.startswith("_") or is_theirs or is_internal):
                yield name, getattr(cls, name)


NAMES = {value: value.__name__ for value in (*exported(li), Validation)}
OWNERS = {}  # The class whose example each method's example starts from.
PROPERTIES = {}
for cls in filter(inspect.isclass, list(NAMES)):
    for name, member in members(cls):
        if not callable(member):
            PROPERTIES[f"{cls.__name__}.{name}"] = member
        elif member not in NAMES:
            NAMES[member], OWNERS[member] = f"{cls.__name__}.{name}", cls
every_callable = pytest.mark.parametrize("public", NAMES, ids=NAMES.values())


def section(public, title):
    """The entries of a numpydoc section, as pairs of a heading and its description."""
    text = inspect.cleandoc(public.__doc__ or "")
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.MULTILINE | re.DOTALL)
    entries = re.findall(r"^(\S.*)((?:\n .*|\n$)*)", found[1] if found else "", re.MULTILINE)
    return [(heading, description.strip()) for heading, description in entries]


def documented(public, title):
    return [
        (name.strip(), description)
        for heading, description in section(public, title)
        for name in heading.partition(" : ")[0].split(",")
    ]


def parameters_of(public):
    """The names that must be documented, and the keys of any `**options`, which may be."""
    is_plain_warning = inspect.isclass(public) and issubclass(public, Warning)
    if public in RESULTS or is_plain_warning:
        return [], set()
    parameters = list(inspect.signature(public).parameters.values())
    if public in OWNERS and not inspect.ismethod(public):
        del parameters[0]
    names = ["**" * (each.kind is each.VAR_KEYWORD) + each.name for each in parameters]
    unpacked = get_args(parameters[-1].annotation) if names and "**" in names[-1] else ()
    return names, {key for options in unpacked for key in options.__annotations__}


@every_callable
def test_help_describes_each_parameter_and_the_result(public):
    entries, (needed, options) = documented(public, "Parameters"), parameters_of(public)
    assert sorted(name for name, _ in entries if name not in options) == sorted(needed)
    assert [name for name, description in entries if not description] == []
    if not inspect.isclass(public) and inspect.signature(public).return_annotation is not None:
        ((_, description),) = section(public, "Returns")
        assert description
    assert "docs/" not in public.__doc__, "An installed package has no such folder."


def test_every_property_has_help():
    assert [name for name, each in PROPERTIES.items() if not each.__doc__] == []


class RoughChecker(doctest.OutputChecker):
    """A study's decimals move with its folds. Its words and whole numbers must still match."""

    def check_output(self, want, got, optionflags):
        wanted, found = (map(float, DECIMAL.findall(text)) for text in (want, got))
        words = (DECIMAL.sub("0", text) for text in (want, got))
        return super().check_output(*words, optionflags) and all(
            math.isclose(a, b, rel_tol=0.15, abs_tol=0.05)
            for a, b in zip(wanted, found, strict=True)
        )


@pytest.fixture(scope="module")
def run_example(tmp_path_factory):
    """Runs an example, after its class's, in a folder of its own. Gives the names that it set."""
    finished = {}

    def run(public):
        if public in finished:
            return finished[public]
        owner = OWNERS.get(public)
        names = run(owner) if owner else {"li": li}
        example = doctest.DocTestParser().get_doctest(public.__doc__, names, "example", None, 0)
        assert any(line.want for line in example.examples), "The example must show a result."
        assert not any(line.options for line in example.examples), "Every line must run."
        sources = "".join(line.source for line in example.examples)
        has_study = "run_study(" in sources or bool(owner and "run_study(" in owner.__doc__)
        runner = doctest.DocTestRunner(RoughChecker() if has_study else None, False, LOOSELY)
        report = StringIO()
        with (
            chdir(tmp_path_factory.mktemp("example")),
            pd.option_context("display.max_columns", 20, "display.width", 88),
        ):
            failed, _ = runner.run(example, out=report.write, clear_globs=False)
        assert not failed, report.getvalue()
        return finished.setdefault(public, example.globs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_run, "FAMILY_NAMES", ("native/auc",))  # tests/validation runs them all.
        yield run


@every_callable
def test_the_example_runs(public, run_example):
    if public.__name__.startswith("shap_"):
        pytest.importorskip("shap")
    names = run_example(public)
    if public in RESULTS:
        made = next(value for value in names.values() if isinstance(value, public))
        attributes = [name for name, _ in documented(public, "Attributes")]
        assert attributes
        assert [name for name in attributes if not hasattr(made, name)] == []


def test_the_packages_help_opens_with_a_quick_start(run_example):
    assert "Quick start" in plain(render_doc(li))[:300]
    assert isinstance(run_example(li)["model"], li.FinalModel)


def literals(annotation):
    if get_origin(annotation) is Literal:
        return set(get_args(annotation))
    return {name for part in get_args(annotation) for name in literals(part)}


@pytest.mark.parametrize("slot", [*CATALOGUE, "tune"])
def test_a_recipes_short_names_are_in_its_help_and_in_the_types_that_editors_complete(slot):
    names = set(CATALOGUE.get(slot, GRIDS))
    description = dict(documented(li.Recipe, "Parameters"))[slot]
    assert set(re.findall(r'"([a-z0-9_]+)"(?!:)', description)) - {"auto"} == names
    assert literals(li.Recipe.__annotations__[slot]) - {"auto"} == names


def test_an_editor_offers_recipe_grid_the_same_choices_as_recipe():
    (slots,) = get_args(li.recipe_grid.__annotations__["slots"])
    recipe = {name: literals(kind) for name, kind in li.Recipe.__annotations__.items()}
    del recipe["name"], recipe["_"]
    assert {name: literals(kind) for name, kind in slots.__annotations__.items()} == recipe
