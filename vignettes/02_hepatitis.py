# %% [markdown]
# # Hepatitis B and C from routine results
#
# Richardson and Lidbury (2017) predicted hepatitis serology from routine blood results. They
# crossed three ways of balancing the classes with forest selection, and fitted an SVM to each.
#
# Their hospital data is private, so **this is their method on other people, not a reproduction**.
# NHANES is a survey of the US population, with more analytes. We draw the paper's numbers of cases
# and controls from its complete rows.
#
# For your own data, change the file and the outcomes, and set the sizes to `None`.

# %%
FILE = "nhanes_hepatitis.csv.gz"
OUTCOMES = {
    "hbsag": {"Positive": 172, "Negative": 8998},
    "anti_hcv": {"Positive": 522, "Negative": 7298},
}
NOT_PREDICTORS = ["participant_id", "cycle", "hbsag", "anti_hbc", "anti_hcv", "hcv_rna"]

# %%
import os

import pandas as pd
from IPython.display import display
from sklearn.model_selection import GridSearchCV, StratifiedKFold, StratifiedShuffleSplit

import labimbalance as li
from labimbalance.stats import interval_text

QUICK = bool(os.environ.get("LABIMBALANCE_QUICK"))  # A small run that only checks the code.
pd.set_option("display.max_columns", None, "display.max_colwidth", None, "display.width", 200)
if QUICK:
    OUTCOMES = {"anti_hcv": {"Positive": 30, "Negative": 270}}

table = li.datasets.load(FILE)
predictors = [name for name in table.data if name not in NOT_PREDICTORS]
samples = {}
for outcome, sizes in OUTCOMES.items():
    rows = table.data[[*predictors, outcome]].dropna()
    samples[outcome] = li.datasets.sample_rows(rows, outcome, sizes) if sizes else rows

# %% [markdown]
# ## Balancing by selection
#
# The paper's six recipes run on the same 70/30 splits. `calibrate=False` is its protocol: the SVM's
# own call, with no risks. Only training rows are balanced. Brackets hold 95% CIs.

# %%
recipes = li.paper_recipes()
splits = StratifiedShuffleSplit(2 if QUICK else 10, test_size=0.3)
studies = {
    outcome: li.run_study(
        rows, outcome, recipes=recipes, cv=splits, calibrate=False, progress=False
    )
    for outcome, rows in samples.items()
}
for study in studies.values():
    print(study.cohort)
    display(interval_text(study.summary(), ["auc", "sensitivity", "specificity", "precision"]))
    display(study.plot("auc"))

# %% [markdown]
# The paper gives a range of AUCs for each virus. Its best recipes used multiple downsizing.

# %%
PAPER_AUC = {"hbsag": "0.591 to 0.728", "anti_hcv": "0.638 to 0.723"}
ranges = {
    outcome: {
        "Paper": PAPER_AUC.get(outcome),
        "Ours": "{:.3f} to {:.3f}".format(*study.summary()["auc"].agg(["min", "max"])),
        "Our best recipe": study.best,
    }
    for outcome, study in studies.items()
}
display(pd.DataFrame(ranges).T)

# %% [markdown]
# ## The paper's ANOVA and contrasts
#
# The paper found that balancing and selection both affect the PPV. Its ANOVA treats the splits as
# independent. They share patients, so these p-values are too small.

# %%
for outcome, study in studies.items():
    anova = study.anova("precision")
    print(f"PPV for {outcome}")
    display(anova.table[["df", "f_value", "p_value"]].dropna().round(4))
    main_effects = anova.contrasts.query("term in ['balancing', 'selection']")
    columns = ["difference", "p_adjusted"]
    display(interval_text(main_effects.set_index(["level", "other"]), columns, places=4))

# %% [markdown]
# ## The same questions, allowing for shared patients
#
# By AUC, the paper found multiple downsizing mostly ahead, and selection helpful in five of six
# cases. Here "same" means no clear difference, not that there is none.

# %%
methods = ["downsize", "multiple_downsize", "smote"]
plain = li.recipe_grid(balance=methods)
selected = li.recipe_grid(balance=methods, select="forest")
single, multiple, smote = plain
pairs = [(multiple, single), (multiple, smote), *zip(selected, plain, strict=True)]
for outcome, study in studies.items():
    print(f"Differences in AUC for {outcome}")
    differences = li.compare_recipes(study, pairs, test="corrected_t")
    differences = differences.set_index(["recipe", "other"])
    display(interval_text(differences, ["difference", "p_adjusted", "verdict"]))

# %% [markdown]
# ## Three analytes and a tuned SVM
#
# The paper's last step is SMOTE, a forest's top three variables, and an SVM with tuned cost and
# gamma. It chose ALT, age and sodium for hepatitis B, and age, ALT and urea for hepatitis C. Here
# every step is inside ten folds, and the test rows are real.

# %%
OVER = {"hbsag": 400, "anti_hcv": 100}  # The paper's SMOTE rates.
GRID = {"cost": [10, 100], "gamma": [0.001, 0.1]}
FOLDS = 2 if QUICK else 10
top_three = li.models.ForestSelector(n_features=3)
samplers = {outcome: li.sampling.SMOTE(over=OVER.get(outcome, 400)) for outcome in samples}

honest = {}
for outcome, rows in samples.items():
    recipe = li.Recipe(outcome, balance=samplers[outcome], select=top_three, tune=GRID)
    tuned = li.run_study(rows, outcome, recipes=recipe, cv=FOLDS, calibrate=False, progress=False)
    honest[outcome] = tuned.summary()
    chosen = tuned.selection_frequency()[outcome].nlargest(4)
    print(f"{outcome}, share of folds:", ", ".join(f"{n} {s:.0%}" for n, s in chosen.items()))
metrics = ["auc", "balanced_accuracy", "sensitivity", "specificity", "precision"]
display(interval_text(pd.concat(honest.values()), metrics))

# %% [markdown]
# > **Wrong: do not copy the next cell.** The paper ran SMOTE on the whole table, and then
# > cross-validated. Most of its positive test rows, or half for hepatitis C, are then synthetic
# > relatives of training rows, and the positives are the majority.

# %% tags=["wrong"]
PAPER_ACCURACY = {"hbsag": 0.64, "anti_hcv": 0.71}
leaky = {}
for outcome, study in studies.items():
    sampler = samplers[outcome].set_params(random_state=0)
    X, y = sampler.fit_resample(study.cohort.predictors, study.cohort.is_positive)
    X = li.models.ForestSelector(n_features=3, random_state=0).fit_transform(X, y)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    scoring = ["accuracy", "precision", "roc_auc"]
    search = GridSearchCV(li.models.SVM(), GRID, cv=folds, scoring=scoring, refit="accuracy")
    best = pd.DataFrame(search.fit(X, y).cv_results_).loc[search.best_index_]
    leaky[outcome] = {
        "Paper's accuracy": PAPER_ACCURACY.get(outcome),
        "Wrong accuracy": best["mean_test_accuracy"],
        "Accuracy of calling all positive": y.mean(),
        "Wrong AUC": best["mean_test_roc_auc"],
        "Wrong PPV": best["mean_test_precision"],
    }
display(pd.DataFrame(leaky).T.round(3))

# %% [markdown]
# ## Decision regions
#
# The paper's picture: an SVM's calls over the two leading analytes, with the third held fixed. It
# is fitted on all rows, with default settings, to describe them. No accuracy comes from it.

# %%
for outcome, study in studies.items():
    print(outcome)
    display(study.plot("regions"))

# %% [markdown]
# ## Which conclusions hold
#
# These describe the full-size run on the public data. For other data, read the tables above.
#
# - **Holds:** routine results predict both viruses better than chance. The PPV is low, above all
#   for hepatitis B, so this can only choose whom to test.
# - **Holds in direction:** multiple downsizing has the highest AUC for both. Its lead is small, and
#   not clear after correcting for the number of comparisons.
# - **Not shown:** that forest selection helps. AUC leans up for hepatitis C and down for B. The
#   paper's kind of ANOVA finds effects on the PPV here too, but it overstates
#   their certainty.
# - **Partly holds:** age is always among the top three, and ALT in some folds. Platelets, AST and
#   GGT take the place of sodium and urea.
# - **Does not hold:** that accuracy on SMOTEd rows describes patients. It flatters the AUC, and
#   makes the PPV look many times higher than it is.
