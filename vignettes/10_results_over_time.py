# %% [markdown]
# # Results over time
#
# A lab holds each patient's earlier results, so a change can be a predictor too. The first part
# predicts death in hospital from the first 24 hours of the MIMIC-IV demo (Johnson and others,
# PhysioNet). The second, on simulated patients, shows what a delta can add.

# %%
import os

import numpy as np
import pandas as pd
from IPython.display import display

import labimbalance as li
from labimbalance.tables import pivot_results

QUICK = bool(os.environ.get("LABIMBALANCE_QUICK"))  # A small run that only checks the code.
SIZE = {"cv": 2, "n_jobs": 1, "imprecision": None} if QUICK else {}

results, names, admissions, patients = (
    li.datasets.find(f"mimic4_demo/{name}.csv.gz")
    for name in ("labevents", "d_labitems", "admissions", "patients")
)
stays = pd.read_csv(admissions).merge(pd.read_csv(patients))  # For age and sex.

# %% [markdown]
# ## The first 24 hours, with the change from the previous result
#
# The moment of prediction is 24 hours after admission. A result counts only if it had been
# reported by then, and a stay that had already ended is left out. The previous result may be up to
# a year older than the admission.

# %%
table = pivot_results(
    results,
    tests=names,
    value="valuenum",
    time="charttime",
    outcomes=stays,
    outcome="hospital_expire_flag",
    outcome_time="dischtime",
    near="admittime",
    window=("0h", "24h"),
    look_back="365D",
    keep=["last", "delta"],
)
print(*table.cautions, sep="\n")

# %% [markdown]
# Of the table of stays, only age and sex become predictors. The place of discharge, which is target
# leakage, does not. The demo has few deaths, so expect wide confidence intervals: it shows the
# method, and says little about the model.

# %%
recipes = li.recipe_grid(model=["logistic"] if QUICK else ["logistic", "forest"])
study = li.run_study(table, "hospital_expire_flag", recipes=recipes, **SIZE)
print(study)

# %% [markdown]
# ## Scoring straight from the export
#
# The model remembers the window, the summaries and the units. It needs only the export and the
# times of admission. These stays were in training, so their risks test nothing.

# %%
admitted = stays[["subject_id", "admittime", "gender", "anchor_age"]].head()
scores = study.final_model().score_table(results, outcomes=admitted)
print(scores[["predicted_at", "risk", "call"]])

# %% [markdown]
# ## Simulated data: only the rise matters
#
# Each simulated patient has a creatinine on admission, and one from the month before. The risk of
# kidney injury depends on the rise between them, and not at all on the level on admission.

# %%
random, n = np.random.default_rng(0), 600 if QUICK else 4000
now, rise = random.lognormal(np.log(90), 0.35, n), random.normal(0, 0.15, n)
outcomes = pd.DataFrame({"MRN": [f"SIM{i:04}" for i in range(n)]})
outcomes["Admitted"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
    random.integers(8760, size=n), "h"
)
outcomes["AKI"] = (random.random(n) < 1 / (1 + np.exp(3.2 - 12 * rise))).astype(int)


def specimens(test, unit, values, hours):
    collected = outcomes["Admitted"] + pd.to_timedelta(hours, "h")
    return outcomes[["MRN"]].assign(
        Collected=collected, Test=test, Result=values.round(1), Unit=unit
    )


earlier = -random.integers(48, 700, n)
export = pd.concat(
    [
        specimens("Creatinine", "umol/L", now / np.exp(rise), earlier),
        specimens("Creatinine", "umol/L", now, 2),
        specimens("Sodium", "mmol/L", random.normal(140, 3, n), earlier),
        specimens("Sodium", "mmol/L", random.normal(140, 3, n), 2),
    ]
)
export.attrs["simulated"] = True

window = {"outcomes": outcomes, "near": "Admitted", "window": ("0h", "24h"), "look_back": "30D"}
choices = {"Last values": ["last"], "Last values and deltas": ["last", "delta"]}
studies = {
    name: li.run_study(
        pivot_results(export, keep=keep, **window),
        "AKI",
        recipes=li.Recipe(model="logistic"),
        **SIZE,
    )
    for name, keep in choices.items()
}
aucs = pd.DataFrame({name: each.summary().iloc[0] for name, each in studies.items()}).T
print("Simulated data", aucs[["auc", "auc_low", "auc_high"]].astype(float).round(2), sep="\n")
display(studies["Last values and deltas"].plot("roc"))
