# %% [markdown]
# # Discretize before or after resampling?
#
# The paper *Interaction effect between data discretization and data resampling for class-imbalanced
# medical datasets* cuts measurements into intervals, by ChiMerge or MDLP, either before or after
# balancing. It averages three classifiers over eleven two-class sets and three multiclass sets.
#
# We use the same sets, except that its 720 thyroid rows were not found: we draw as many, in the
# same proportions, from the full 7,200. Our SVM is untuned, where the paper's had a grid search.
#
# For your own data, list your files, and name their outcome column.

# %%
TWO_CLASS = ["wisconsin.dat", "pima.dat", "yeast1.dat", "haberman.dat", "new-thyroid1.dat"]
TWO_CLASS += ["new-thyroid2.dat", "yeast3.dat", "dermatology-6.dat"]
TWO_CLASS += ["yeast4.dat", "yeast5.dat", "yeast6.dat"]
MULTICLASS = ["newthyroid.dat", "dermatology.dat", "thyroid_7200.dat"]
OUTCOME = "Class"
SAMPLES = {"thyroid_7200.dat": {1: 17, 2: 37, 3: 666}}

# %%
import os

import pandas as pd
from IPython.display import display

import labimbalance as li
from labimbalance.stats import group_means, interval_text, signed_rank_p_value

QUICK = bool(os.environ.get("LABIMBALANCE_QUICK"))  # A small run that only checks the code.
pd.set_option("display.max_columns", None, "display.max_colwidth", None, "display.width", 200)
if QUICK:
    TWO_CLASS, MULTICLASS = ["haberman.dat", "new-thyroid1.dat"], ["newthyroid.dat"]

# %% [markdown]
# ## The recipes
#
# The discretizers have the paper's settings. Cut points are learned from training rows alone.

# %%
DISCRETIZERS = {
    "ChiMerge": li.discretize.ChiMergeDiscretizer(
        0.9, min_intervals=5, max_intervals=10, variant="scorecardbundle"
    ),
    "MDLP": "mdlp",
}
SAMPLERS = {"SMOTE": li.sampling.SMOTE(ratio=1), "Tomek": "tomek", "SMOTE-Tomek": "smote_tomek"}
MODELS = {"SVM": "svm", "C4.5": "c45", "forest": li.models.RandomForest(100, oob_score=False)}


def run_all(files, samplers):
    """A study of each file, and their figures by file, treatment and model."""
    treatments = {"Neither": {}} | {name: {"discretize": d} for name, d in DISCRETIZERS.items()}
    for sampler in samplers:
        treatments[sampler] = {"balance": SAMPLERS[sampler]}
        for name, discretizer in DISCRETIZERS.items():
            both = {"balance": SAMPLERS[sampler], "discretize": discretizer}
            treatments[f"{name} then {sampler}"] = both
            treatments[f"{sampler} then {name}"] = both | {"discretize_first": False}
    index = pd.MultiIndex.from_product([treatments, MODELS], names=["treatment", "model"])
    recipes = [li.Recipe(f"{t}, {m}", model=MODELS[m], **treatments[t]) for t, m in index]
    studies = {}
    for file in files:
        rows = li.datasets.load(file).data
        if file in SAMPLES:
            rows = li.datasets.sample_rows(rows, OUTCOME, SAMPLES[file])
        studies[file] = li.run_study(
            rows, OUTCOME, recipes=recipes, cv=2 if QUICK else 5, calibrate=False, progress=False
        )
        print(f"{file}: {studies[file].cohort}")
    columns, summaries = ["auc", "sensitivity", "specificity"], {}
    for file, study in studies.items():  # Means over the folds, as in the paper.
        means = study.scores.groupby("recipe", sort=False)[columns].mean(skipna=False)
        summaries[file] = means.set_axis(index)
    figures = pd.concat(summaries, names=["file"])
    figures["auc_of_calls"] = (figures["sensitivity"] + figures["specificity"]) / 2
    return studies, figures[["auc", "auc_of_calls"]]


studies, figures = run_all(TWO_CLASS, ["SMOTE"])

# %% [markdown]
# ## Two classes, beside the paper's Tables 6 and 7
#
# `auc` ranks patients by the model's score. `auc_of_calls` is what an AUC function returns when it
# is wrongly given yes/no calls: the mean of sensitivity and specificity. Brackets hold 95%
# intervals for the mean over data sets. The five yeast sets share their rows, as do the two thyroid
# sets, so these intervals and the tests below are on the bold side.

# %%
PAPER = {  # SVM, C4.5, forest.
    "Neither": [0.632, 0.686, 0.722],
    "ChiMerge": [0.625, 0.719, 0.719],
    "MDLP": [0.613, 0.713, 0.725],
    "SMOTE": [0.696, 0.756, 0.780],
    "ChiMerge then SMOTE": [0.710, 0.772, 0.774],
    "SMOTE then ChiMerge": [0.722, 0.781, 0.784],
    "MDLP then SMOTE": [0.777, 0.774, 0.786],
    "SMOTE then MDLP": [0.735, 0.770, 0.773],
}
means = group_means(figures, ["treatment", "model"])
means["paper_auc"] = pd.DataFrame(PAPER, index=list(MODELS)).unstack()
display(interval_text(means, ["auc", "auc_of_calls", "paper_auc"]))

# %% [markdown]
# ## The paper's claims
#
# In each pair, the paper found the first better. Each data set gives one difference, averaged over
# the three models. The test is Wilcoxon's, uncorrected, as in the paper.


# %%
def check_claims(figures, claims):
    rows = {}
    for metric in ["auc", "auc_of_calls"]:
        by_file = figures[metric].groupby(["file", "treatment"]).mean().unstack()
        for first, second in claims:
            leads = (by_file[first] - by_file[second]).to_numpy()
            rows[metric, first, second] = {
                "mean difference": leads.mean(),
                "ahead on": f"{(leads > 0).sum()} of {len(leads)}",
                "p_value": signed_rank_p_value(leads),
            }
    return pd.DataFrame.from_dict(rows, orient="index").round(3)


CLAIMS = [
    ("SMOTE", "Neither"),
    ("MDLP then SMOTE", "SMOTE"),
    ("SMOTE then ChiMerge", "SMOTE"),
    ("MDLP then SMOTE", "SMOTE then MDLP"),
    ("SMOTE then ChiMerge", "ChiMerge then SMOTE"),
]
display(check_claims(figures, CLAIMS))

# %% [markdown]
# `li.compare_studies` ranks every recipe over the data sets. Here is the one with the best mean
# rank by AUC, against its nearest rivals.

# %%
ranked = li.compare_studies(studies).head(6).set_index(["recipe", "other"])
display(ranked[["wins", "ties", "losses", "median_difference", "p_value", "p_adjusted"]].round(3))

# %% [markdown]
# ## Several classes, beside the paper's Tables 8 and 9
#
# Each figure is the mean over the classes, each against the rest, for the forest. Three data sets
# are too few for a useful interval or test, so we show the AUC on each.

# %%
_, multiclass = run_all(MULTICLASS, ["SMOTE"] if QUICK else SAMPLERS)
PAPER_FOREST = {"Neither": 0.889, "ChiMerge": 0.877, "MDLP": 0.769}
for sampler, values in {
    "SMOTE": [0.900, 0.889, 0.901, 0.793, 0.879],
    "Tomek": [0.880, 0.875, 0.872, 0.770, 0.854],
    "SMOTE-Tomek": [0.897, 0.889, 0.902, 0.793, 0.879],
}.items():
    orders = ["{}", "ChiMerge then {}", "{} then ChiMerge", "MDLP then {}", "{} then MDLP"]
    PAPER_FOREST |= {order.format(sampler): v for order, v in zip(orders, values, strict=True)}
forest = multiclass.xs("forest", level="model")
by_file = forest["auc"].unstack("file", sort=False)
means = forest.groupby("treatment", sort=False).mean().add_prefix("mean_")
display(by_file.join(means).assign(paper_auc=pd.Series(PAPER_FOREST)).round(3))

# %%
CLAIMS = [
    ("SMOTE", "Neither"),
    ("SMOTE then ChiMerge", "SMOTE"),
    ("SMOTE then ChiMerge", "ChiMerge then SMOTE"),
    ("SMOTE then MDLP", "MDLP then SMOTE"),
]
display(check_claims(multiclass, CLAIMS).drop(columns="p_value"))

# %% [markdown]
# ## Which conclusions hold
#
# These describe the full-size run on the public data. For other data, read the tables above.
#
# - **Holds:** SMOTE helps with two classes. It improves the calls; its gain in AUC is not clear.
# - **Does not hold:** that adding a discretizer to SMOTE helps. With two classes, both of the
#   paper's favourites have a slightly lower AUC than SMOTE alone.
# - **Not shown:** that the order matters. With several classes, the forest's AUC is near its
#   ceiling in either order, and the differences between orders are tiny.
# - **The paper's AUCs were probably computed from calls.** They are far below our true AUCs, and
#   nearer to those of the calls, though still lower. We could not account for the rest.
