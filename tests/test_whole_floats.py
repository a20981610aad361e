"""5.0 stands for 5 wherever a whole number is wanted, as R and JSON give it."""

import ast
import inspect
import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

import labimbalance as li

PACKAGES = (li.discretize, li.impute, li.models, li.prepare, li.sampling)
COUNTS = [
    (estimator, name)
    for estimator in (getattr(package, name) for package in PACKAGES for name in package.__all__)
    if hasattr(estimator, "get_params")
    for name, parameter in inspect.signature(estimator).parameters.items()
    if re.search(r"\bint\b", kind := str(parameter.annotation)) and "float" not in kind
]


def test_every_estimator_holds_its_counts_as_integers():
    assert len(COUNTS) > 30
    for estimator, name in COUNTS:
        unfitted = estimator.__new__(estimator)  # Some have required arguments.
        setattr(unfitted, name, 4.0)
        assert repr(getattr(unfitted, name)) == "4", (estimator, name)
    assert repr(clone(li.models.RandomForest(4.0)).n_estimators) == "4"
    assert repr(li.models.SVM(cost=4.0).cost) == "4.0"


def test_every_function_goes_on_with_the_checked_count():
    for path in Path(li.__file__).parent.rglob("*.py"):
        for line in re.findall(r"^ +(check_count\(.*\))$", path.read_text("utf-8"), re.MULTILINE):
            assert isinstance(ast.parse(line).body[0].value.args[1], ast.Attribute), (path, line)


def results(number):
    table = li.simulate_hepatitis(number(200), number(50), random_state=number(1))
    table = table[["Age (years)", "ALT (U/L)", "Sex", "HBsAg"]]
    study = li.run_study(
        table, "HBsAg", recipes=li.Recipe(model="logistic"), cv=number(2), n_jobs=number(1),
        random_state=number(1), progress=False, imprecision=None,
    )  # fmt: skip
    imputed = li.r.mice(table, m=number(2), maxit=number(1), seed=number(1))
    return study.predictions, study.calibration(bins=number(3)), imputed.complete(number(2))


def test_floats_give_the_results_of_integers():
    for found, wanted in zip(results(float), results(int), strict=True):
        pd.testing.assert_frame_equal(found, wanted)


@pytest.mark.parametrize("name", ["n_jobs", "cv", "random_state"])
@pytest.mark.parametrize("value", [2.5, float("inf"), float("nan")])
def test_other_floats_are_refused(name, value):
    table = li.simulate_hepatitis(100, 30)[["Age (years)", "HBsAg"]]
    with pytest.raises(li.InputError, match=name):
        li.run_study(table, "HBsAg", **{name: value})
