# %% [markdown]
# # Imputation, SMOTE and eight classifiers
#
# Erol and others (2022) predicted COVID-19 swabs from 279 patients' blood tests at San Raffaele
# Hospital. They crossed KNN or MICE imputation, with or without SMOTE, with eight classifiers. This
# is the same data. The classifiers are ours and scikit-learn's, untuned, where theirs were tuned.
#
# For your own data, change the file and the outcome.

# %%
FILE = "san_raffaele_covid.xlsx"
OUTCOME = "SWAB"

# %%
import os

import pandas as pd
from IPython.display import display
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate

import labimbalance as li
from labimbalance.stats import interval_text

QUICK = bool(os.environ.get("LABIMBALANCE_QUICK"))  # A small run that only checks the code.
pd.set_option("display.max_columns", None, "display.max_colwidth", None, "display.width", 200)

table = li.datasets.load(FILE)

# %% [markdown]
# ## The study
#
# Each test part is a fifth of the rows, as in the paper. Scaling, imputation and SMOTE are fitted
# on the training part alone. Brackets hold 95% CIs.

# %%
MODELS = ["bagging", "adaboost", "forest", "knn", "svm", "logistic", "neural_network", "tree"]
if QUICK:
    MODELS = ["bagging", "logistic"]
smote = li.sampling.SMOTE(ratio=1)
grid = {
    (impute, balancing): [
        li.Recipe(
            f"{impute.upper()}, {balancing}, {model}",
            impute=impute,
            scale="minmax",
            balance=balance,
            model=model,
        )
        for model in MODELS
    ]
    for impute in ["knn", "mice"]
    for balancing, balance in [("plain", None), ("SMOTE", smote)]
}
recipes = [recipe for group in grid.values() for recipe in group]
folds = RepeatedStratifiedKFold(n_splits=2 if QUICK else 5, n_repeats=1 if QUICK else 3)
study = li.run_study(table, OUTCOME, recipes=recipes, cv=folds, calibrate=False, progress=False)
print(study.cohort, study.cohort.rows_left_out, sep="\nLeft out: ")
display(study.plot("auc"))

# %% [markdown]
# ## Beside the paper's Tables 3 and 4

# %%
PAPER = {  # AUC and accuracy, for the four groups in the order above.
    "bagging": [(0.887, 0.839), (0.881, 0.834), (0.857, 0.817), (0.875, 0.837)],
    "adaboost": [(0.883, 0.830), (0.866, 0.829), (0.860, 0.814), (0.871, 0.827)],
    "forest": [(0.879, 0.832), (0.870, 0.827), (0.873, 0.820), (0.869, 0.824)],
    "knn": [(0.621, 0.655), (0.579, 0.600), (0.679, 0.655), (0.679, 0.655)],
    "svm": [(0.725, 0.776), (0.751, 0.771), (0.729, 0.778), (0.774, 0.791)],
    "logistic": [(0.803, 0.760), (0.794, 0.764), (0.835, 0.795), (0.857, 0.782)],
    "neural_network": [(0.820, 0.782), (0.850, 0.782), (0.797, 0.727), (0.761, 0.673)],
    "tree": [(0.682, 0.745), (0.604, 0.618), (0.654, 0.655), (0.514, 0.545)],
}
results = study.summary()
results[["paper_auc", "paper_accuracy"]] = [PAPER[m][i] for i in range(4) for m in MODELS]
display(interval_text(results, ["auc", "paper_auc", "accuracy", "paper_accuracy"]))

# %% [markdown]
# The paper also gives kappa and MCC. Its best were 0.638 and 0.646. These are our five best.

# %%
display(interval_text(results.nlargest(5, "mcc"), ["kappa", "mcc"]))

# %% [markdown]
# ## Better, same or worse
#
# The paper used plain paired t-tests, and called most differences significant. These tests allow
# for the splits sharing patients, and for the number of pairs in each question. Each row has the
# difference in accuracy and our verdict; "same" means no clear difference.

# %%
QUESTIONS = {  # The two groups, and the paper's verdict for each classifier (its Tables 6 to 9).
    "SMOTE against none, after KNN": (("knn", "SMOTE"), ("knn", "plain"), "wwwwwsww"),
    "SMOTE against none, after MICE": (("mice", "SMOTE"), ("mice", "plain"), "bbssssww"),
    "MICE against KNN, without SMOTE": (("mice", "plain"), ("knn", "plain"), "wwwwsbss"),
    "MICE against KNN, with SMOTE": (("mice", "SMOTE"), ("knn", "SMOTE"), "sssbbbwb"),
}
WORDS = {"b": "better", "s": "same", "w": "worse"}
answers = {}
for question, (group, other, letters) in QUESTIONS.items():
    pairs = zip(grid[group], grid[other], strict=True)
    found = li.compare_recipes(study, pairs, "accuracy", test="corrected_t")
    paper = pd.Series([WORDS[letter] for letter in letters], list(PAPER))
    answers[question] = found.set_axis(MODELS).assign(paper=paper)
answers = pd.concat(answers)
display(interval_text(answers, ["difference", "verdict", "paper"]))
print(f"Clear differences: {answers['clear'].sum()} of {len(answers)}.")
print(f"In the paper: {(answers['paper'] != 'same').sum()}.")

# %% [markdown]
# The paper's winner was bagging after KNN without SMOTE. It found each single classifier worse, and
# the other two ensembles the same (its Table 5).

# %%
winner, *others = grid["knn", "plain"]
pairs = [(other, winner) for other in others]
found = li.compare_recipes(study, pairs, "accuracy", test="corrected_t")
display(interval_text(found.set_index("recipe"), ["difference", "p_adjusted", "verdict"]))
aucs = study.scores.set_index("recipe").loc[winner.name, "auc"]
print(f"On single test parts, its AUC ran from {aucs.min():.2f} to {aucs.max():.2f}.")

# %% [markdown]
# ## What imputing first does
#
# > **Wrong: do not copy the next cell.** The paper imputed before it split the table, so
# > test rows helped to impute training rows. It does not say whether the outcome was among the
# > imputer's columns. We try both, on the study's own splits.

# %% tags=["wrong"]
X, y = study.cohort.predictors, study.cohort.is_positive
model = li.Recipe(scale="minmax", model="bagging").build(random_state=0)
imputers = {"KNN": li.impute.KNNImputer(), "MICE": li.impute.MICEImputer(random_state=0)}
comparison = {}
for name, imputer in imputers.items():
    honest = results.loc[f"{name}, plain, bagging"]
    comparison[name, "Honest: inside each split"] = honest[["auc", "accuracy"]].to_list()
    for protocol, columns in [("all rows", X), ("all rows and the outcome", X.assign(outcome=y))]:
        filled = imputer.fit_transform(columns)[X.columns]
        scores = cross_validate(model, filled, y, cv=study.splits, scoring=["roc_auc", "accuracy"])
        means = [scores["test_roc_auc"].mean(), scores["test_accuracy"].mean()]
        comparison[name, f"Wrong: on {protocol}"] = means
display(pd.DataFrame(comparison, index=["auc", "accuracy"]).T.round(3))

# %% [markdown]
# ## Which conclusions hold
#
# These describe the full-size run on the public data. For other data, read the tables above.
#
# - **Holds in direction:** the forest and bagging are the most accurate classifiers. But bagging is
#   not clearly better than any other.
# - **Not shown:** any of the paper's differences between KNN and MICE, or with and without SMOTE.
#   With so few patients, all are within the noise.
# - **Not reached:** the paper's best AUC and accuracy. Both lie just above our intervals,
#   and single test parts vary by more than the difference.
# - **Imputing first does not explain that difference.** It changes little here. With the outcome
#   among its columns, MICE gains somewhat, but stays short of the paper.
