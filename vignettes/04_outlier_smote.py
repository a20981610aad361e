# %% [markdown]
# # Outlier-SMOTE against SMOTE and ADASYN
#
# The paper *Outlier-SMOTE: A refined oversampling technique for improved detection of COVID-19*
# gives remote cases more synthetic rows than central ones. It compares that with SMOTE and ADASYN
# at rates of 100% to 500%, on five benchmarks and on COVID-19 results from Hospital Israelita
# Albert Einstein. We use public copies of the same sets. Some counts differ from its Table 3, and
# a study leaves out the wine table's copied rows.
#
# For your own data, change the first three settings, and empty `BENCHMARKS`.

# %%
FILE = "einstein_covid.xlsx"
OUTCOME = "SARS-Cov-2 exam result"
LATER_EVENTS = [
    "Patient addmited to regular ward (1=yes, 0=no)",
    "Patient addmited to semi-intensive unit (1=yes, 0=no)",
    "Patient addmited to intensive care unit (1=yes, 0=no)",
]
BENCHMARKS = {  # File, outcome, positive.
    "ecoli": ("ecoli3.dat", "Class", "positive"),
    "abalone": ("abalone9-18.dat", "Class", "positive"),
    "yeast": ("yeast4.dat", "Class", "positive"),
    "wine": ("winequality-white.csv", "quality", "<=4"),
    "mammography": ("mammography.csv", "column_7", 1),
}

# %%
import os

import pandas as pd
from imblearn.over_sampling import ADASYN
from IPython.display import display
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import labimbalance as li
from labimbalance.sampling import SMOTE, OutlierSMOTE
from labimbalance.stats import interval_text

QUICK = bool(os.environ.get("LABIMBALANCE_QUICK"))  # A small run that only checks the code.
pd.set_option("display.max_columns", None, "display.max_colwidth", None, "display.width", 200)
RATES, FOLDS = ([100, 500], 2) if QUICK else ([100, 200, 300, 400, 500], 10)
if QUICK:
    BENCHMARKS = {"yeast": BENCHMARKS["yeast"]}

# %% [markdown]
# ## The studies
#
# As in the paper, there are ten folds, with logistic regression on the benchmarks and a forest of
# 100 trees on COVID-19. Only training rows are oversampled. ADASYN takes its rate as the ratio of
# the classes afterwards.


# %%
def compare_samplers(table, outcome, steps, **columns):
    cohort = li.tables.prepare_cohort(table, outcome, **columns)
    print(f"{table.source}: {cohort}. Left out: {cohort.rows_left_out or None}")
    odds = cohort.is_positive.sum() / (~cohort.is_positive).sum()
    samplers = {"No balancing": None}
    for rate in RATES:
        samplers[f"Outlier-SMOTE {rate}%"] = OutlierSMOTE(over=rate)
        samplers[f"SMOTE {rate}%"] = SMOTE(over=rate, under=None)
        samplers[f"ADASYN {rate}%"] = ADASYN(sampling_strategy=min(1.0, odds * (1 + rate / 100)))
    recipes = [li.Recipe(name, balance=sampler, **steps) for name, sampler in samplers.items()]
    return li.run_study(
        table, outcome, recipes=recipes, cv=FOLDS, calibrate=False, progress=False, **columns
    )


studies = {
    name: compare_samplers(li.datasets.load(file), outcome, {"model": "logistic"}, positive=label)
    for name, (file, outcome, label) in BENCHMARKS.items()
}

# %% [markdown]
# For COVID-19, the paper drops columns that are over 90% empty, merges the other virus tests, and
# imputes missing values with means. A study also leaves out rows with hardly any results, which the
# paper seems to have kept and imputed.

# %%
table = li.datasets.load(FILE)
sparse = table.data.columns[table.data.isna().mean() > 0.9]
merge = li.prepare.AnyDetected(name="other_disease")
forest = li.models.RandomForest(100, oob_score=False)
steps = {"prepare": merge, "impute": "mean", "model": forest}
covid = studies["COVID-19"] = compare_samplers(
    table, OUTCOME, steps, exclude=[*LATER_EVENTS, *sparse]
)
display(covid.plot("oversampling", metric="sensitivity"))
display(covid.plot("oversampling", metric="average_precision"))

# %% [markdown]
# ## Beside the paper's Tables 5 to 10
#
# Outlier-SMOTE at the lowest and highest rates, on real held-out rows. Sensitivity is the paper's
# recall. Brackets hold 95% CIs.

# %%
PAPER = {  # Sensitivity and PPV at 100%, then at 500%.
    "ecoli": [(0.999, 0.889), (0.884, 0.917)],
    "abalone": [(0.999, 0.900), (0.825, 0.860)],
    "yeast": [(0.9999, 0.931), (0.984, 0.878)],
    "wine": [(0.969, 0.883), (0.828, 0.837)],
    "mammography": [(0.996, 0.986), (0.989, 0.959)],
    "COVID-19": [(0.690, 0.732), (0.888, 0.914)],
}
ends = ["Outlier-SMOTE 100%", "Outlier-SMOTE 500%"]
results = pd.concat({name: study.summary().loc[ends] for name, study in studies.items()})
results = results.rename(lambda name: name.removeprefix("Outlier-SMOTE "))
results[["paper_recall", "paper_precision"]] = [pair for name in studies for pair in PAPER[name]]
columns = ["sensitivity", "paper_recall", "precision", "paper_precision", "auc"]
display(interval_text(results, columns, places=2))

# %% [markdown]
# ## Is Outlier-SMOTE better?
#
# The paper says that it beats both others in most cases, above all in recall and F1. These are the
# counts of our verdicts over every data set and rate. "same" means no clear difference.

# %%
counts = {}
for rival in ["SMOTE", "ADASYN"]:
    pairs = [(f"Outlier-SMOTE {rate}%", f"{rival} {rate}%") for rate in RATES]
    for metric in ["sensitivity", "f1", "auc"]:
        found = pd.concat(
            li.compare_recipes(study, pairs, metric, test="corrected_t")
            for study in studies.values()
        )
        counts[f"against {rival}", metric] = {
            **{word: (found["verdict"] == word).sum() for word in ["better", "same", "worse"]},
            "mean difference": found["difference"].mean(),
        }
display(pd.DataFrame.from_dict(counts, orient="index").round(3))

# %% [markdown]
# ## Where could the paper's figures come from?
#
# Its benchmark recall *falls* as cases are added, which is how the majority class behaves.
#
# > **Wrong: do not copy the next cell.** It oversamples before splitting, and scores each class in
# > turn. The paper describes neither, so this is our guess at what happened.

# %% tags=["wrong"]
folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
leaky = {}
for name, study in studies.items():
    pipeline = study.recipes[0].build(random_state=0)
    X, y = study.cohort.predictors, study.cohort.is_positive
    X = pipeline[:-1].fit_transform(X, y)
    for rate, paper in zip([100, 500], PAPER[name], strict=True):
        X_all, y_all = OutlierSMOTE(over=rate, random_state=0).fit_resample(X, y)
        calls = cross_val_predict(pipeline[-1], X_all, y_all, cv=folds)
        precision, recall, *_ = precision_recall_fscore_support(y_all, calls, zero_division=0)
        leaky[name, f"{rate}%"] = [*paper, recall[0], precision[0], recall[1], precision[1]]
headings = [["Paper", "Wrong: majority scored", "Wrong: minority scored"], ["recall", "precision"]]
display(pd.DataFrame(leaky, index=pd.MultiIndex.from_product(headings)).T.round(3))

# %% [markdown]
# ## What the COVID-19 forest uses
#
# The paper names low leukocytes, platelets and eosinophils, high monocytes, and the absence of
# another virus. This forest is fitted on all rows, to describe them. Neither Gini importance nor
# SHAP values show what causes the outcome.

# %%
X = li.impute.SimpleImputer("mean").fit_transform(merge.fit_transform(covid.cohort.predictors))
y = table.data.loc[covid.cohort.kept, OUTCOME]
forest = li.models.RandomForest(100, random_state=0)
forest.fit(*OutlierSMOTE(over=500, random_state=0).fit_resample(X, y))
display(forest.importances_.nlargest(8, "mean_decrease_gini").round(1))
display(li.plots.shap_summary(forest, X, max_rows=20 if QUICK else 200))

# %% [markdown]
# ## Which conclusions hold
#
# These describe the full-size run on the public data. For other data, read the tables above.
#
# - **Does not hold:** the benchmarks' near-perfect sensitivity and high PPV. On real held-out
#   cases, sensitivity at 100% and the PPV throughout are far lower. Scoring the majority class
#   after oversampling gives figures much like the paper's. On COVID-19, oversampling before the
#   split lifts the minority's figures past the paper's.
# - **Does not hold:** that Outlier-SMOTE beats SMOTE and ADASYN. It is never clearly better, and
#   its sensitivity is sometimes clearly worse.
# - **Holds:** more oversampling finds more cases. It does so at the cost of PPV, and the AUC
#   hardly moves, as if the cut-off had been lowered.
# - **Holds:** the five predictors that the paper names lead here too, in the same directions.
