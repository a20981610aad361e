"""Small simulated studies whose fitted models' true performance is known.

Each has a study's own splits, inner folds and calibration, around quick models.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import qmc
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from labimbalance._numeric.logistic import logistic_coefficients
from labimbalance.pipeline import Calibrator, CutoffRule
from labimbalance.stats import Gains, Ranking, calibration_line, call_metrics
from labimbalance.study.analysis import HeldOut
from labimbalance.study.record import Fit
from labimbalance.study.splits import ByDate, Split, inner_trainings, splits_by_column

#: How far each predictor's mean is raised in cases, in standard deviations.
SHIFTS = (0.9, 0.5, 0.4, 0.4, *[0.0] * 6)
#: The columns of three equally good models. The first two differ only in their useless ones.
EQUALS = ((0, 1, 2, 4, 5, 6), (0, 1, 2, 7, 8, 9), (0, 1, 3, 4, 5, 6))
RULE_FROM = 1.0  # Present practice flags a first predictor above this.
_WITHIN_PATIENT = 0.7  # The correlation between a patient's rows.
_NEW_PATIENTS = 2048  # Of each class. They are quasi-random, and so as good as far more.


@dataclass(frozen=True)
class Design:
    patients: int
    cases: int  # On average.
    rows: int | str = 1  # For each patient, or "uneven".
    shifts: tuple[float, ...] = SHIFTS
    columns: tuple[tuple[int, ...], ...] = EQUALS
    learner: str = "logistic"
    repeats: int = 2  # 0 for one split by date.


@dataclass(frozen=True)
class Simulated:
    held: list[HeldOut]  # For each model. Only the first is calibrated.
    first_predictor: np.ndarray  # Over the held-out predictions.
    aucs: np.ndarray  # Each model's true AUC, averaged over the splits' fits.
    truth: dict[str, float]  # The first model's true figures.
    final_auc: float  # The first model's true AUC, once it is fitted on all rows.


def fit_logistic(X, y):
    slopes = logistic_coefficients(np.vstack([np.ones(len(X)), X.T]), y, ridge=1.0)[1:]
    return lambda new: new @ slopes


def fit_tree(X, y):
    tree = DecisionTreeClassifier(min_samples_leaf=10, random_state=0).fit(X, y)
    return lambda new: tree.predict_proba(new)[:, 1]


LEARNERS = {"logistic": fit_logistic, "tree": fit_tree}


@cache
def new_patients(shifts):
    noise = ndtri(qmc.Sobol(len(shifts), seed=0).random(2 * _NEW_PATIENTS))
    is_case = np.arange(len(noise)) < _NEW_PATIENTS
    return noise + np.outer(is_case, shifts), is_case


def draw_rows(design, generator):
    n = design.patients
    while (is_case := generator.random(n) < design.cases / n).sum() < 8:
        pass  # A study refuses so few cases.
    visits = design.rows
    if visits == "uneven":  # Half come once or twice, and one in twenty comes ten times or more.
        visits = np.ceil(generator.lognormal(0.6, 1, n)).astype(int).clip(max=40)
    patients, width = np.arange(n).repeat(visits), len(design.shifts)
    own = generator.normal(size=(n, width)) * _WITHIN_PATIENT**0.5
    today = generator.normal(size=(len(patients), width)) * (1 - _WITHIN_PATIENT) ** 0.5
    return (own + np.outer(is_case, design.shifts))[patients] + today, is_case, patients


def draw_splits(design, is_case, patients, seed):
    if not design.repeats:
        return splits_by_column(ByDate("day"), pd.Series(patients, dtype=float), patients)[0]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=design.repeats, random_state=seed)
    return [
        Split(*(np.flatnonzero(np.isin(patients, part)) for part in parts))
        for parts in folds.split(is_case, is_case)
    ]


def simulate(design, seed):
    X, is_case, patients = draw_rows(design, np.random.default_rng(seed))
    y, splits = is_case[patients].astype(int), draw_splits(design, is_case, patients, seed)
    (new, new_truth), learn = new_patients(design.shifts), LEARNERS[design.learner]
    held, aucs, trainings = [], [], inner_trainings(splits, y, patients, seed)
    for columns in design.columns:
        own, own_new, fits, new_scores = X[:, columns], new[:, columns], [], []
        for number, (train, test) in enumerate(splits):
            model = learn(own[train], y[train])
            score = model(own[test])
            new_scores.append(model(own_new))
            if held:
                fits.append(Fit(score, score > 0))
                continue
            inner = [
                (a, b) for a, tests in trainings for at, b in tests.items() if at.split == number
            ]
            scores = np.concatenate([learn(own[a], y[a])(own[b]) for a, b in inner])
            labels = np.concatenate([y[b] for _, b in inner])
            curves = Calibrator.learn(labels, scores).curves
            calibrator = Calibrator.fitted(curves, labels, scores, CutoffRule(), None)
            risk = calibrator.risks(score)
            fits.append(Fit(score, calibrator.calls(risk), risk, calibrator))
        aucs.append(np.mean([Ranking.of(new_truth, each).auc for each in new_scores]))
        if not held:
            truth = true_figures(design, fits, new_scores) | {"auc": aucs[0]}
            final_auc = Ranking.of(new_truth, learn(own, y)(own_new)).auc
        held.append(HeldOut.pool(y, patients, splits, fits))
    return Simulated(held, X[held[0].rows, 0], np.array(aucs), truth, final_auc)


def true_figures(design, fits, new_scores):
    """Of the splits' models, each scoring an equal share of new patients. Counts are per row."""
    new, is_case = new_patients(design.shifts)
    pairs = list(zip((fit.calibrator for fit in fits), new_scores, strict=True))
    risks = [calibrator.risks(score) for calibrator, score in pairs]
    call = np.concatenate([c.calls(risk) for (c, _), risk in zip(pairs, risks, strict=True)])
    risk, truth = np.concatenate(risks), np.tile(is_case, len(fits))
    prevalence = design.cases / design.patients
    weight = np.where(truth, prevalence, 1 - prevalence) * 2 / len(truth)
    flagged = np.tile(new[:, 0] > RULE_FROM, len(fits))
    tests, cases, gains = (
        weight @ flagged,
        weight @ (flagged & truth),
        Gains.of(truth, risk, weight),
    )
    found = call_metrics(np.bincount(2 * truth + call, weight, 4).reshape(2, 2))
    found |= {name: value for name, (value, _) in calibration_line(truth, risk, weight).items()}
    with np.errstate(divide="ignore", invalid="ignore"):
        found |= {
            "positive_likelihood_ratio": found["sensitivity"] / (1 - found["specificity"]),
            "negative_likelihood_ratio": (1 - found["sensitivity"]) / found["specificity"],
        }
    return {name: float(value) for name, value in found.items()} | {
        "brier": weight @ (risk - truth) ** 2,
        "observed_over_expected": prevalence / (weight @ risk),
        "extra_cases": gains.cases_for(tests) - cases,
        "tests_saved": tests - gains.tests_for(cases),
    }


def _noise_columns(n_models):
    """Overlapping sets of columns, since real recipes' scores are correlated."""
    return tuple(tuple((first + step) % n_models for step in range(6)) for first in range(n_models))


DESIGNS = {
    "15 cases": Design(400, 15),
    "60 cases": Design(800, 60),
    "200 cases": Design(1600, 200),
    "60 cases, eight rows a patient": Design(400, 60, rows=8),
    "60 cases, uneven rows": Design(600, 60, rows="uneven"),
    "60 cases, folds not repeated": Design(800, 60, repeats=1),
    "60 cases, trees": Design(600, 60, learner="tree"),
    "60 cases, no signal, 15 models": Design(600, 60, shifts=(0,) * 15, columns=_noise_columns(15)),
    "One split by date, 60 cases tested": Design(2400, 240, repeats=0),
    "100 cases, two models 0.07 apart": Design(
        2500,
        100,
        shifts=(0.82, 0.5, 0.84, *[0.0] * 3),
        columns=((0, 1, 2, 3, 4, 5), (0, 1, 3, 4, 5)),
    ),
    # The smallest studies that are not repeated by default.
    "100 cases, not repeated": Design(1000, 100, repeats=1),
    "100 cases, not repeated, trees": Design(1000, 100, learner="tree", repeats=1),
    "100 cases, not repeated, no signal": Design(
        1000, 100, shifts=(0,) * 15, columns=_noise_columns(15), repeats=1
    ),
}
