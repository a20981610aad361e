"""Every case against recorded R, and proof that the comparison can fail."""

import math
from dataclasses import replace

import pytest

from labimbalance.validation._cases import FAMILY_NAMES, load_family, load_recordings
from labimbalance.validation._compare import compare
from labimbalance.validation._folder import REFERENCE

pytestmark = pytest.mark.filterwarnings("ignore:.*rows have a missing value")

CASES = [
    pytest.param(name, case, id=f"{name}: {case.name}")
    for name in FAMILY_NAMES
    for case in load_family(name).cases
]


def failures(name, case, reference):
    return [each for each in compare(load_family(name), case, reference) if not each.passed]


def case_named(family, start):
    return next(case for case in load_family(family).cases if case.name.startswith(start))


def test_every_file_of_cases_is_listed():
    files = {REFERENCE / "cases" / f"{name}.py" for name in FAMILY_NAMES}
    assert files == set(REFERENCE.glob("cases/**/[a-z]*.py"))
    assert len({load_family(name).method for name in FAMILY_NAMES}) == len(FAMILY_NAMES)


@pytest.mark.parametrize("name", FAMILY_NAMES)
def test_each_case_has_a_recording_of_its_own_call(name):
    family = load_family(name)
    recorded = [(case, recording.code) for case, recording in load_recordings(name).items()]
    assert recorded == [(case.name, family.r_code(case)) for case in family.cases]


@pytest.mark.parametrize(("name", "case"), CASES)
def test_agrees_with_recorded_r(name, case):
    assert failures(name, case, load_recordings(name)[case.name]) == []


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("random_numbers", "Normal"),
        ("smote", "400%"),
        ("random_forest", "Three classes"),
        ("svm", "Weights and probabilities"),
        ("tune_svm", "Gamma"),
    ],
)
def test_a_wrong_seed_is_caught(name, start):
    case = case_named(name, start)
    assert failures(name, replace(case, seed=case.seed + 1), load_recordings(name)[case.name])


@pytest.mark.parametrize(
    ("name", "start", "wrong"),
    [
        ("smote", "400%", {"k": 4}),
        ("smote", "400%", {"perc_under": 110}),
        ("random_forest", "Three classes", {"nodesize": 2}),
        ("random_forest", "Three classes", {"ntree": 49}),
        ("random_forest", "Class priors, with tied", {"classwt": [0.5, 0.5]}),
        ("svm", "Defaults", {"cost": 1.001}),
        ("svm", "Defaults", {"gamma": 0.1667}),
        ("native/svm", "Defaults", {"tolerance": 0.01}),
        ("native/auc", "No ties", {"level": 0.951}),
    ],
)
def test_a_wrong_parameter_is_caught(name, start, wrong):
    case = case_named(name, start)
    changed = replace(case, arguments={**case.arguments, **wrong})
    assert failures(name, changed, load_recordings(name)[case.name])


@pytest.mark.parametrize(
    ("output", "spoil"),
    [
        ("Decision values", lambda rows: [[-value] for (value,) in rows]),
        ("Decision values", lambda rows: [[math.nan], *rows[1:]]),
        ("Decision values", lambda rows: rows[1:]),
        ("Classes", lambda labels: ["Other", *labels[1:]]),
        ("Classes", lambda labels: [None, *labels[1:]]),
    ],
)
def test_a_flipped_sign_a_gap_a_lost_row_or_one_label_is_caught(output, spoil):
    case = case_named("svm", "Defaults")
    recording = load_recordings("svm")[case.name]
    outputs = {**recording.outputs, output: spoil(recording.outputs[output])}
    found = failures("svm", case, replace(recording, outputs=outputs))
    assert [difference.output for difference in found] == [output]


def test_an_output_that_r_did_not_give_is_a_failure():
    case = case_named("native/auc", "No ties")
    empty = replace(load_recordings("native/auc")[case.name], outputs={})
    assert len(failures("native/auc", case, empty)) == 3
