"""A simulated routine-pathology table, for the demo and for tests."""

from numbers import Real

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, check_count, int_if_whole

# What moves analytes together. Each is a standard normal value per patient, apart from `male`.
_TRAITS = [
    "injury",
    "cholestasis",
    "fibrosis",
    "renal",
    "inflammation",
    "red_cells",
    "cell_size",
    "age",
    "male",
]
_SHIFT_IN_CASES = {"injury": 1.05, "fibrosis": 0.8, "inflammation": -0.35, "cell_size": -0.25}

# name: panel, median, decimals, own spread and the traits' loadings (both on the log scale)
_ANALYTES: dict[str, tuple[str, float, int, float, dict[str, float]]] = {
    "ALT (U/L)": ("liver", 25, 0, 0.24, {"injury": 0.58, "male": 0.22}),
    "AST (U/L)": ("liver", 25, 0, 0.18, {"injury": 0.38, "fibrosis": 0.16}),
    "GGT (U/L)": ("liver", 30, 0, 0.45, {"cholestasis": 0.6, "injury": 0.2, "male": 0.3}),
    "ALP (U/L)": ("liver", 78, 0, 0.25, {"cholestasis": 0.24, "age": 0.04}),
    "Bilirubin (umol/L)": ("liver", 10, 0, 0.42, {"fibrosis": 0.2, "cholestasis": 0.12}),
    "Albumin (g/L)": ("liver", 41, 0, 0.06, {"inflammation": -0.06, "fibrosis": -0.03}),
    "Globulin (g/L)": ("liver", 30, 0, 0.12, {"inflammation": 0.05, "fibrosis": 0.06}),
    "Sodium (mmol/L)": ("renal", 139, 0, 0.017, {"inflammation": -0.007}),
    "Potassium (mmol/L)": ("renal", 4.1, 1, 0.09, {"renal": 0.04}),
    "Bicarbonate (mmol/L)": ("renal", 25, 0, 0.1, {"renal": -0.03}),
    "Urea (mmol/L)": ("renal", 5.1, 1, 0.24, {"renal": 0.28, "age": 0.14}),
    "Creatinine (umol/L)": ("renal", 76, 0, 0.11, {"renal": 0.24, "male": 0.22, "age": 0.05}),
    "Glucose (mmol/L)": ("glucose", 5.5, 1, 0.2, {"age": 0.06, "inflammation": 0.05}),
    "CRP (mg/L)": ("crp", 5, 1, 0.6, {"inflammation": 1.1}),
    "RBC (10^12/L)": ("count", 4.6, 2, 0.03, {"red_cells": 0.1, "cell_size": -0.03, "male": 0.1}),
    "MCV (fL)": ("count", 89, 0, 0.015, {"cell_size": 0.055, "age": 0.012}),
    "MCHC (g/L)": ("count", 335, 0, 0.022, {"cell_size": 0.008}),
    "RDW (%)": ("count", 13.6, 1, 0.07, {"red_cells": -0.04, "cell_size": -0.03}),
    "Platelets (10^9/L)": ("count", 250, 0, 0.17, {"fibrosis": -0.22, "inflammation": 0.07}),
    "Neutrophils (10^9/L)": ("count", 4.3, 2, 0.3, {"inflammation": 0.3, "fibrosis": -0.08}),
    "Lymphocytes (10^9/L)": ("count", 1.9, 2, 0.34, {"inflammation": -0.12, "age": -0.08}),
    "Monocytes (10^9/L)": ("count", 0.52, 2, 0.3, {"inflammation": 0.18}),
    "Eosinophils (10^9/L)": ("count", 0.14, 2, 0.75, {"inflammation": -0.15}),
}
# How often a panel is not ordered, relative to the others.
_OMISSION = {"liver": 0.7, "renal": 1.0, "count": 0.6, "glucose": 2.5, "crp": 3.5}
_REPEAT_SHARE = 0.08
_SAME_AT_NEXT_VISIT = 0.9


def simulate_hepatitis(
    n_rows: int = 9170, n_positive: int = 172, *, missing: float = 0.08, random_state: int = 0
) -> pd.DataFrame:
    """Simulate routine blood results with a rare hepatitis B surface antigen outcome.

    No row is a real person, and the effects are invented: use it to try the package, never as
    evidence about hepatitis.

    Parameters
    ----------
    n_rows, n_positive : int
        Rows in all, and rows whose ``HBsAg`` is ``"Positive"``.
    missing : float
        Roughly the share of results that are blank. Whole panels go missing together.
    random_state : int
        The same seed gives the same table.

    Returns
    -------
    pandas.DataFrame
        ``Patient ID`` (some patients have several rows), age, sex, 28 analytes and ``HBsAg``.
        ``attrs["simulated"]`` is True.

    Examples
    --------
    >>> data = li.simulate_hepatitis(1000, 20)
    >>> data["HBsAg"].value_counts().to_dict()
    {'Negative': 980, 'Positive': 20}
    """
    n_rows = check_count("n_rows", n_rows, 2)
    n_positive = check_count("n_positive", n_positive)
    if n_positive >= n_rows:
        raise InputError(f"n_positive ({n_positive}) must be less than n_rows ({n_rows}).")
    if not isinstance(missing, Real) or not 0 <= missing <= 0.5:
        raise InputError(f"{arg('missing')} must be a share from 0 to 0.5, not {missing!r}.")
    rng = np.random.default_rng(int_if_whole(random_state))

    cases = _visits(n_positive, rng)
    patient = np.concatenate([cases, cases.max() + 1 + _visits(n_rows - n_positive, rng)])
    patient = rng.permutation(patient)
    n_patients = patient.max() + 1
    is_case = patient <= cases.max()

    def persistent() -> np.ndarray:
        lasting = _SAME_AT_NEXT_VISIT * rng.standard_normal(n_patients)[patient]
        return lasting + np.sqrt(1 - _SAME_AT_NEXT_VISIT**2) * rng.standard_normal(n_rows)

    age = 16 + 80 * rng.beta(1.9, 2.6, n_patients)[patient] * np.where(is_case, 0.75, 1)
    male = rng.random(n_patients)[patient] < np.where(is_case, 0.6, 0.47)
    traits = {name: persistent() + _SHIFT_IN_CASES.get(name, 0) * is_case for name in _TRAITS}
    traits |= {"age": (age - 50) / 17, "male": male - 0.5}
    for name in ("injury", "cholestasis", "renal"):  # Sick patients give a long upper tail.
        traits[name] = traits[name] + 0.35 * np.maximum(traits[name] - 1, 0) ** 2

    results = {}
    for name, (panel, median, decimals, spread, loadings) in _ANALYTES.items():
        shift = sum(weight * traits[trait] for trait, weight in loadings.items())
        results[name] = panel, (median * np.exp(shift + spread * persistent())).round(decimals)
    results |= _derived({name: values for name, (_, values) in results.items()}, rng)

    omitted = {
        panel: rng.random(n_rows) < min(missing * weight, 0.75)
        for panel, weight in _OMISSION.items()
    }
    # Every request has at least one of the main panels.
    omitted["count"] &= ~(omitted["liver"] & omitted["renal"])
    numbers = 100_000 + rng.permutation(n_patients)
    table = pd.DataFrame(
        {
            "Patient ID": [f"SIM{number}" for number in numbers[patient]],
            "Age (years)": age.astype(np.int64),
            "Sex": np.where(male, "Male", "Female"),
            **{
                name: np.where(omitted[panel], np.nan, values)
                for wanted in _OMISSION
                for name, (panel, values) in results.items()
                if panel == wanted
            },
            "HBsAg": np.where(is_case, "Positive", "Negative"),
        }
    )
    table.attrs["simulated"] = True
    return table


def _visits(n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """A patient number for each row, with a few patients coming back."""
    n_patients = n_rows - int(n_rows * _REPEAT_SHARE)
    return np.concatenate(
        [np.arange(n_patients), rng.integers(n_patients, size=n_rows - n_patients)]
    )


def _derived(
    measured: dict[str, np.ndarray], rng: np.random.Generator
) -> dict[str, tuple[str, np.ndarray]]:
    """The results that follow from others, as they do on an analyser."""
    haematocrit = measured["RBC (10^12/L)"] * measured["MCV (fL)"] / 1000
    haemoglobin = haematocrit * measured["MCHC (g/L)"]
    white = sum(measured[f"{cell}s (10^9/L)"] for cell in ("Neutrophil", "Lymphocyte", "Monocyte"))
    white = white + measured["Eosinophils (10^9/L)"] + rng.gamma(2, 0.02, len(haematocrit))
    anion_gap = rng.normal(11, 2, len(haematocrit))
    chloride = measured["Sodium (mmol/L)"] - measured["Bicarbonate (mmol/L)"] - anion_gap
    return {
        "Chloride (mmol/L)": ("renal", chloride.round()),
        "Haemoglobin (g/L)": ("count", haemoglobin.round()),
        "Haematocrit (L/L)": ("count", haematocrit.round(2)),
        "MCH (pg)": ("count", (haemoglobin / measured["RBC (10^12/L)"]).round(1)),
        "WBC (10^9/L)": ("count", white.round(1)),
    }
