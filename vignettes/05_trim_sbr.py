# %% [markdown]
# # TRIM-SBR against four other samplers
#
# Wibowo and Fatichah (2021) predicted COVID-19 from blood counts at Hospital Israelita Albert
# Einstein. Their sampler, TRIM-SBR, finds where cases are dense and adds noisy copies there. This
# is the same workbook, as published. Their split and their tuning grids are not known to us, so
# their figures cannot be reproduced exactly.
#
# For your own data, change the file, the outcome, and the columns that are known only afterwards.

# %%
FILE = "einstein_covid.xlsx"
OUTCOME = "SARS-Cov-2 exam result"
LATER_EVENTS = [
    "Patient addmited to regular ward (1=yes, 0=no)",
    "Patient addmited to semi-intensive unit (1=yes, 0=no)",
    "Patient addmited to intensive care unit (1=yes, 0=no)",
]

# %%
import os

import pandas as pd
from IPython.display import display
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit

import labimbalance as li
from labimbalance.stats import interval_text

QUICK = bool(os.environ.get("LABIMBALANCE_QUICK"))  # A small run that only checks the code.
pd.set_option("display.max_columns", None, "display.max_colwidth", None, "display.width", 200)

table = li.datasets.load(FILE)

# %% [markdown]
# ## From the raw workbook
#
# As in the paper, we drop columns that are over 90% empty. (It says 50%, but only 90% gives its
# count of columns.) A study itself leaves out identifiers, and rows with hardly any results.

# %%
sparse = table.data.columns[table.data.isna().mean() > 0.9]
exclude = [*LATER_EVENTS, *sparse]
cohort = li.tables.prepare_cohort(table, OUTCOME, exclude=exclude)
print(f"{table.data.shape[1] - len(sparse)} columns are at least 10% complete.")
print(cohort, cohort.rows_left_out, sep="\nLeft out: ")

# %% [markdown]
# The paper merges the other virus tests into one column, and keeps one of each group of correlated
# columns: it drops haematocrit, haemoglobin and MCH. Here those steps are shown on all rows. The
# study fits them again inside each split.

# %%
merge, thin = li.prepare.AnyDetected(name="has_disease"), li.prepare.SpearmanFilter()
merged = merge.fit_transform(cohort.predictors)
prepared = thin.fit_transform(merged, cohort.is_positive)
display(li.plots.correlations(merged))
display(pd.DataFrame(thin.dropped_, index=["dropped in favour of", "correlation"]).T)

# %% [markdown]
# ## What TRIM-SBR makes

# %%
labels = table.data.loc[cohort.kept, OUTCOME]
display(li.plots.resampling(li.sampling.TrimSBR(random_state=0), prepared, labels))

# %% [markdown]
# ## The study
#
# The paper has one 80/20 split. We make twenty, and add each model without balancing. Brackets hold
# 95% CIs.

# %%
SAMPLERS = ["oversample", li.sampling.SMOTE(ratio=1), "borderline_smote", "adasyn", None]
MODELS = ["logistic"] if QUICK else ["forest", "logistic", "svm"]
steps = (merge, thin)
NAMES = ["TRIM-SBR", "Random oversampling", "SMOTE", "Borderline-SMOTE", "ADASYN", "No balancing"]
recipes = [
    li.Recipe(f"{name}, {model}", prepare=steps, balance=sampler, model=model)
    for model in MODELS
    for name, sampler in zip(NAMES, ["trim_sbr", *SAMPLERS], strict=True)
]
splits = StratifiedShuffleSplit(2 if QUICK else 20, test_size=0.2)
settings = {"exclude": exclude, "cv": splits, "calibrate": False, "progress": False}
study = li.run_study(table, OUTCOME, recipes=recipes, **settings)
METRICS = ["auc", "sensitivity", "specificity", "f1"]
display(interval_text(study.summary(), METRICS))
display(study.plot("auc"))

# %% [markdown]
# ## Beside the paper
#
# The paper's best TRIM-SBR figures, against the range of our single test parts over the models.

# %%
ours = study.scores[study.scores["recipe"].str.startswith("TRIM-SBR")][METRICS]
paper = pd.Series({"auc": 0.904, "sensitivity": 0.824, "specificity": 0.894, "f1": 0.667})
beside = {"Paper": paper, "Our mean": ours.mean(), "Lowest": ours.min(), "Highest": ours.max()}
display(pd.DataFrame(beside).T.round(3))
n_cases = cohort.is_positive[study.splits[0].test].sum()
print(f"A test part has {n_cases} cases. Each is worth {100 / n_cases:.1f} points of sensitivity.")

# %% [markdown]
# ## Is TRIM-SBR better?
#
# Each row is TRIM-SBR minus another choice, with the same model. "same" means no clear difference.

# %%
pairs = [(f"TRIM-SBR, {model}", f"{name}, {model}") for model in MODELS for name in NAMES[1:]]
verdicts = {
    metric: interval_text(
        li.compare_recipes(study, pairs, metric, test="corrected_t").set_index("other"),
        ["difference", "verdict"],
    )
    for metric in ["auc", "sensitivity"]
}
display(pd.concat(verdicts, axis=1))

# %% [markdown]
# ## What choosing on the test rows does
#
# Honest tuning uses inner folds of the training rows.

# %%
GRID = {"cost": [1, 10]} if QUICK else {"cost": [0.1, 1, 10], "gamma": [0.001, 0.01, 0.1]}
recipe = li.Recipe("Tuned SVM", prepare=steps, balance="trim_sbr", tune=GRID, tune_metric="auc")
tuned = li.run_study(table, OUTCOME, recipes=recipe, **settings)
display(interval_text(tuned.summary(), METRICS))

# %% [markdown]
# > **Wrong: do not copy the next cell.** The paper chose its columns on all rows, and its wording
# > suggests that it kept the settings that did best on the test rows. This does both, on the same
# > splits.

# %% tags=["wrong"]
pipeline = li.Recipe(balance="trim_sbr").build(random_state=0)
grid = {f"model__{name}": values for name, values in GRID.items()}
search = GridSearchCV(pipeline, grid, cv=tuned.splits, scoring="roc_auc", refit=False)
search.fit(prepared, cohort.is_positive)
best_of_each_split = pd.DataFrame(search.cv_results_).filter(regex=r"^split\d+_test").max()
print(f"Honest AUC: {tuned.summary()['auc'].item():.3f}")
print(f"Wrong AUC:  {best_of_each_split.mean():.3f}")

# %% [markdown]
# ## Which conclusions hold
#
# These describe the full-size run on the public data. For other data, read the tables above.
#
# - **Holds:** the paper's level of accuracy. Its AUC is close to our mean, and its other figures
#   are within the range of single test parts.
# - **Holds:** the choice of redundant columns, and that balancing raises sensitivity. It costs
#   specificity, and does not clearly raise the AUC.
# - **Holds in direction:** TRIM-SBR is the most sensitive sampler. Its lead is clear only over
#   random oversampling with a forest.
# - **Not shown:** that TRIM-SBR has the best AUC. No sampler clearly differs from it. Choosing on
#   the test rows adds more AUC than lies between it and any of them.
