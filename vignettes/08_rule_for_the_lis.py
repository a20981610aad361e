# %% [markdown]
# # Better than our rule? Then what do we type into the LIS?
#
# A lab adds a hepatitis C antibody test when ALT or FIB-4 is raised. This sets two readable models
# against both rules on NHANES, a survey of the US population, and exports one as SQL.

# %%
import sqlite3
from contextlib import closing

from IPython.display import display

import labimbalance as li

table = li.datasets.load("nhanes_hepatitis.csv.gz").data
others = table.columns.intersection(["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna"])
rules = {"Raised ALT": "ALT > limit(male=40, female=31)", "FIB-4": "FIB-4 > 1.45"}
recipes = li.recipe_grid(model=["points", "equation"])
study = li.run_study(table, "anti_hcv", exclude=others, practice=rules, recipes=recipes, cv=5)
print(study)

# %% [markdown]
# ## The equation against both rules
#
# Counts are of held-out patients. `extra_cases` is for the rule's own number of tests, and
# `tests_saved` for its own number of cases.

# %%
print(study.against_practice("Equation").T)
display(study.plot("decision_curve", recipe="Equation"))

# %% [markdown]
# ## The rule for the LIS
#
# The export is one `SELECT`. A second file runs it on invented cases, and counts the failures.

# %%
print(model := study.final_model("Equation"))
checks = model.export("hcv.sql").with_suffix(".check.sql").read_text(encoding="utf-8")
with closing(sqlite3.connect(":memory:")) as database:
    print("Cases, failures, first failure:", check := database.execute(checks).fetchone())
