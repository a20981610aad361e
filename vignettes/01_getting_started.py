# %% [markdown]
# # Getting started
#
# From an untidy export to a report and a model that scores new patients. The table here is
# **simulated**: no row is a real person, and the figures say nothing about hepatitis.
#
# For your own data, give the two files' paths, and name the outcome and the patient column.

# %%
FILE = None  # Such as "export.xlsx". None simulates one.
NEW_PATIENTS = None  # Such as "today.csv".
OUTCOME = "HBsAg"
PATIENT_ID = "Patient ID"

# %%
import os

import pandas as pd
from IPython.display import display

import labimbalance as li
from labimbalance.stats import interval_text

QUICK = bool(os.environ.get("LABIMBALANCE_QUICK"))  # A small run that only checks the code.
pd.set_option("display.max_columns", None, "display.max_colwidth", None, "display.width", 200)

# %% [markdown]
# ## An untidy export
#
# We spoil a simulated table as a laboratory system would, with censored and flagged results,
# comments, and several spellings of a label. Your own file needs none of this.

# %%
export = FILE
if FILE is None:
    export = li.simulate_hepatitis(*((400, 40) if QUICK else (4000, 160))).astype(object)
    export.loc[export["CRP (mg/L)"] < 1, "CRP (mg/L)"] = "<1"
    high = export["ALT (U/L)"] > 55
    export.loc[high, "ALT (U/L)"] = export.loc[high, "ALT (U/L)"].map("{:.0f} H".format)
    export.loc[1::60, "Potassium (mmol/L)"] = "haemolysed"
    export.loc[2::9, "Sex"] = export.loc[2::9, "Sex"].str.upper()
    export.loc[3::150, "HBsAg"] = "Pending"
    export.loc[4::400, "HBsAg"] = "Equivocal"
    shown = ["Patient ID", "Sex", "ALT (U/L)", "Potassium (mmol/L)", "CRP (mg/L)", "HBsAg"]
    display(export[shown].head(6))

# %% [markdown]
# `read_table` cleans it and logs every change. `table.log` lists them cell by cell.

# %%
table = li.read_table(export)
display(table.changes)

# %% [markdown]
# ## The study
#
# Each recipe is one way to get from results to a risk. All are tested on the same patients, whom
# they did not see in training. Leave out `recipes` and `cv` for the default study, which compares
# more recipes and takes longer.

# %%
recipes = li.recipe_grid(balance=[None, "downsize"], model=["logistic", "boosting"])
study = li.run_study(
    table, OUTCOME, patient_id=PATIENT_ID, recipes=recipes, cv=2 if QUICK else 5, progress=False
)
display(study)

# %% [markdown]
# An AUC says how well patients are ranked. With a rare outcome, look at the PPV (`precision`) too:
# it is the share of flagged patients who really are positive. Brackets hold 95% CIs.

# %%
display(interval_text(study.summary(), ["auc", "sensitivity", "specificity", "precision"]))
display(study.plot("roc"))

# %% [markdown]
# The best recipe's risks should match how often the outcome really occurs.

# %%
display(study.plot("calibration"))

# %% [markdown]
# ## The report
#
# It opens with two pages to sign, which give the finding and its limits. It names no patient.

# %%
print("Wrote", study.report("getting_started_report.html").name)

# %% [markdown]
# ## Scoring new patients
#
# The model that the report signs for is fitted on all rows. It reads a new export as it read the
# first, and gives each row a risk, a call and any note. Unlike the report, this names patients.

# %% tags=["wrap"]
study.final_model(study.recommended).save("getting_started.model")

today = NEW_PATIENTS
if FILE is None and NEW_PATIENTS is None:
    today = li.simulate_hepatitis(8, 2, random_state=1).drop(columns="HBsAg")
if today is not None:
    display(li.load_model("getting_started.model").score_table(today).round(3))
