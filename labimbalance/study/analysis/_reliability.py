"""Whether a study's result would hold: with its patients, fewer analytes, noise, or later rows."""

from collections import Counter

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, check_positive
from labimbalance.pipeline import Recipe
from labimbalance.stats import (
    corrected_t_test,
    drift_table,
    highest_r_squared,
    mean_over_classes,
    patients_needed,
    r_squared_from_auc,
    summarise_columns,
)
from labimbalance.study.analysis._comparison import test_to_train, winner
from labimbalance.study.analysis._estimates import ENDS, with_ends
from labimbalance.study.analysis._summary import aucs, beats_chance, need_calibration, recipe_name
from labimbalance.study.privacy import pool_rare_levels
from labimbalance.study.record import StudyRecord
from labimbalance.study.splits import patient_codes

PANEL_TOLERANCE = 0.01
_MODEST_FIT = 0.15  # Riley's default, as a share of the highest possible R².


def sample_size(study: StudyRecord) -> pd.DataFrame:
    """Whether the study has enough patients for its number of predictors, by Riley (2020).

    The criteria are for a logistic regression; more flexible models need more patients.

    Returns
    -------
    DataFrame
        For each criterion: the patients `needed` and `available`, and whether it is `met`. They
        rest on the number of `parameters`, and on the Cox-Snell `r_squared` that follows from the
        AUC of `winner`. If no recipe beats chance, that is 15% of the highest possible instead.

    Examples
    --------
    >>> study.sample_size()[["needed", "available", "met"]].head(1)
                                       needed  available   met
    criterion
    overall risk known to within 0.05     139        920  True
    """
    patients = patient_codes(study.cohort)
    available = int(patients.max()) + 1
    prevalence = float(
        np.average(study.cohort.is_positive, weights=1 / np.bincount(patients)[patients])
    )
    parameters = sum(
        1 if column.dtype.kind == "f" else max(column.nunique() - 1, 1)
        for _, column in study.cohort.predictors.items()
    )
    r_squared = _MODEST_FIT * highest_r_squared(prevalence)
    if beats_chance(study):
        r_squared = r_squared_from_auc(winner(study)["auc"].iloc[0], prevalence)
    needed = pd.Series(patients_needed(parameters, prevalence, r_squared), name="needed")
    table = needed.rename_axis("criterion").to_frame()
    return table.assign(
        available=available, met=needed <= available, parameters=parameters, r_squared=r_squared
    )


def panel_sizes(study: StudyRecord, tolerance: float = PANEL_TOLERANCE) -> pd.DataFrame:
    """Held-out AUC against the number of predictors, where age and sex count as predictors.

    The probe is gradient boosting, whatever the recipes were, on the first five splits. Each
    split ranks the predictors on its own training rows.

    Parameters
    ----------
    tolerance : float, default 0.01
        The most AUC that you would give up for a smaller panel.

    Returns
    -------
    DataFrame
        By `size`: `auc`, and `auc_lost` against all predictors, with 95% CIs; the
        `predictors` chosen most often; and whether the loss is within `tolerance` (`enough`).

    Examples
    --------
    >>> study.panel_sizes().loc[[3, 30], ["auc"]].round(2)
           auc
    size
    3     0.81
    30    0.84
    """
    check_positive("tolerance", tolerance)
    need_calibration(study, "The trial of smaller panels")
    assert study.panels is not None
    by_size = study.panels.pivot(index="split", columns="size", values="auc").ffill(axis=1)
    overlap = test_to_train(study.splits[: len(by_size)])
    rows = {}
    for size, tried in study.panels.groupby("size"):
        row: dict[str, object] = {}
        for name, values in (
            ("auc", by_size[size]),
            ("auc_lost", by_size.iloc[:, -1] - by_size[size]),
        ):
            tested = corrected_t_test(values, overlap)
            figure = np.clip([tested[f"difference{end}"] for end in ENDS], -(name != "auc"), 1)
            row |= with_ends(name, tuple(figure))
        # Read rank by rank, so that of two equally frequent predictors the higher one leads.
        votes = Counter(name for rank in zip(*tried["predictors"], strict=True) for name in rank)
        rows[size] = row | {"predictors": tuple(name for name, _ in votes.most_common(size))}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("size")
    return table.assign(enough=table["auc_lost"] <= tolerance)


def robustness(study: StudyRecord, recipe: str | Recipe | None = None) -> pd.DataFrame:
    """What assay imprecision would do to a recipe, if the specimens were run again.

    On the first five splits, the held-out results get as much random error as `run_study`'s
    `imprecision` states, and are scored again.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.

    Returns
    -------
    DataFrame
        One row: the summary's `auc`; `auc_lost` once the held-out results are disturbed, which
        leaves `noisy_auc`; and the share of `calls_changed`.

    Examples
    --------
    >>> study.robustness("Equation")[["auc", "noisy_auc", "calls_changed"]].round(2)
               auc  noisy_auc  calls_changed
    recipe
    Equation  0.82       0.81           0.09
    """
    need_calibration(study, "The trial of assay imprecision")
    if not study.protocol.imprecision:
        raise InputError(
            "No predictor was disturbed.",
            f"Run the study with {arg('imprecision', 0.05)}, or with a coefficient of variation "
            "for each column if they hold negative values.",
        )
    name, rows = recipe_name(study, recipe), []
    for fit, split in zip(study.completed[name], study.splits, strict=True):
        if fit.noisy_score is not None and fit.calibrator:
            truth = study.cohort.labels[split.test]
            calls, risks = fit.calibrator.calls, fit.calibrator.risks
            changed = calls(risks(fit.noisy_score)) != calls(risks(fit.score))
            auc, noisy = (mean_over_classes("auc", truth, x) for x in (fit.score, fit.noisy_score))
            rows.append((auc - noisy, changed.mean()))
    (lost, changed), auc = np.mean(rows, axis=0), aucs(study)[name]
    row = {"auc": auc, "noisy_auc": min(auc - lost, 1), "auc_lost": lost, "calls_changed": changed}
    return pd.DataFrame(row, pd.Index([name], name="recipe"))


def drift(study: StudyRecord) -> pd.DataFrame:
    """How each predictor differs between the training and test parts, by date or by site.

    It needs a study that was run with `cv=ByDate(...)` or `cv=BySite(...)`.

    Returns
    -------
    DataFrame
        `stats.drift_table` for each part `tested`, with the `drifted` columns first.

    Examples
    --------
    >>> years = data.assign(Year=[2023, 2024] * 500)
    >>> years.loc[years["Year"] == 2024, "Albumin (g/L)"] -= 5  # A new analyser.
    >>> by_date = li.run_study(
    ...     years, "HBsAg", recipes=recipes[0], cv=li.ByDate("Year", 2024), calibrate=False
    ... )
    >>> by_date.drift().query("drifted")[["training", "new", "reason"]]
                              training   new reason
    tested     column
    later rows Albumin (g/L)      41.0  36.0  lower
    """
    if study.protocol.split_by is None:
        raise InputError(
            "Random splits cannot drift.", "Run the study with cv=ByDate(...) or cv=BySite(...)."
        )
    patients = patient_codes(study.cohort)
    table = pool_rare_levels(study.cohort.predictors, patients)
    parts = [
        drift_table(
            summarise_columns(table.take(train), patients[train]),
            table.take(test),
            patients[test],
        )
        for train, test in study.splits
    ]
    return pd.concat(parts, keys=_names_of_test_parts(study), names=["tested"])


def _names_of_test_parts(study: StudyRecord) -> list[str]:
    if len(study.splits) == 1:
        return ["later rows"]
    sites = [str(study.groups[study.protocol.split_by].iloc[test[0]]) for _, test in study.splits]
    # Very small sites are pooled, and so have no names of their own.
    is_named = len(set(sites)) == len(sites)
    return sites if is_named else [f"split {n}" for n in range(1, len(sites) + 1)]
