# %% [markdown]
# # Moving an R analysis over
#
# `labimbalance.r` has R's functions, with R's defaults and its random numbers. So a script can be
# moved line by line, and checked by its results. This one imputes with mice, splits, downsizes,
# keeps a forest's top five analytes, and tunes an SVM. The table is **simulated**.
#
# For your own data, give a file with one row for each patient, and names that are valid in R.

# %%
FILE = None  # Such as "export.csv". None simulates one.
OUTCOME = "HBsAg"
POSITIVE = "Positive"

# %%
import numpy as np
import pandas as pd
from IPython.display import display

import labimbalance as li
from labimbalance import r
from labimbalance.validation import RError, RSession

pd.set_option("display.max_columns", None, "display.max_colwidth", None, "display.width", 200)

if FILE is None:
    export = li.simulate_hepatitis(600, 90).drop_duplicates("Patient ID")
    export = export.rename(columns=lambda name: name.partition(" (")[0])
    analytes = ["ALT", "AST", "GGT", "Albumin", "Sodium", "Urea", "Platelets", "WBC"]
    export = export[["Age", "Sex", *analytes, OUTCOME]]
cohort = li.tables.prepare_cohort(export if FILE is None else FILE, OUTCOME, positive=POSITIVE)
print(cohort)
d = cohort.predictors.reset_index(drop=True)
d["y"] = pd.Categorical(np.where(cohort.is_positive, "yes", "no"))

# %% [markdown]
# ## The script in R, and here
#
# A dot in a name becomes an underscore, and `data, "y"` stands for `y ~ ., data`.

# %% tags=["beside"]
R_SCRIPT = """
set.seed(1)
x <- d[names(d) != "y"]
imp <- mice::mice(x, m = 1, printFlag = FALSE)
filled <- cbind(mice::complete(imp, 1), y = d$y)

rows <- sample(nrow(d), 0.7 * nrow(d))
train <- filled[rows, ]
test <- filled[-rows, ]

cases <- which(train$y == "yes")
controls <- which(train$y == "no")
drawn <- sample(controls, length(cases))
small <- train[c(cases, drawn), ]

forest <- randomForest::randomForest(y ~ ., small)
gini <- forest$importance[, "MeanDecreaseGini"]
top <- head(sort(gini, decreasing = TRUE), 5)

tuned <- e1071::tune.svm(
  y ~ ., data = small[c(names(top), "y")],
  cost = c(1, 10), gamma = c(0.01, 0.1)
)
p <- predict(tuned$best.model, test, decision.values = TRUE)
score <- attr(p, "decision.values")[, 1]
auc <- pROC::ci.auc(test$y, score, direction = "<")

list(
  "Top five" = names(top),
  "Their Gini importance" = unname(top),
  "Tuning errors" = tuned$performances$error,
  "First scores" = unname(head(score, 4)),
  "AUC, low, high" = auc[c(2, 1, 3)]
)
"""

# %% tags=["beside"]
# The same in Python.
r.set_seed(1)
x = d.drop(columns="y")
imp = r.mice(x, m=1)
filled = imp.complete(1).assign(y=d["y"])

rows = r.sample(d.index, 0.7 * len(d))
train = filled.loc[rows]
test = filled.drop(rows)

cases = train.index[train["y"] == "yes"]
controls = train.index[train["y"] == "no"]
drawn = r.sample(controls, len(cases))
small = train.loc[[*cases, *drawn]]

forest = r.random_forest(small, "y")
gini = forest.mean_decrease_gini
top = gini.nlargest(5)

chosen = small[[*top.index, "y"]]
grid = {"cost": [1, 10], "gamma": [0.01, 0.1]}
tuned = r.tune_svm(chosen, "y", **grid)

score = tuned.best_model.decision_values(test)
truth = test["y"] == "yes"
auc = li.stats.auc_interval(truth, score)

ours = {
    "Top five": top.index,
    "Their Gini importance": top,
    "Tuning errors": tuned.performances["error"],
    "First scores": score.head(4),
    "AUC, low, high": auc,
}

# %% [markdown]
# ## R's numbers
#
# The script runs in R if this computer has it, with rpy2 and the four packages. Otherwise the
# numbers are those that R gave earlier for the simulated table, and the next cell says so.

# %%
RECORDED_WITH = "R 4.5.3, mice 3.19.0, randomForest 4.7-1.2, e1071 1.7-17, pROC 1.19.1"
RECORDED = {
    "Top five": ["AST", "ALT", "Age", "GGT", "Platelets"],
    "Their Gini importance": [16.115307878, 10.488365876, 7.709612172, 5.182322573, 5.122646663],
    "Tuning errors": [0.218939394, 0.184848485, 0.184848485, 0.259848485],
    "First scores": [-0.221195574, -0.312922685, 0.090036337, -0.981170865],
    "AUC, low, high": [0.893779343, 0.84000454, 0.947554146],
}
try:
    with RSession() as session:
        theirs = session.run(R_SCRIPT, d=d)
        print(f"R {session.r_version} ran the script just now.")
except RError as error:
    if FILE is not None:
        raise  # The recorded numbers are not for your table.
    theirs = RECORDED
    print(f"R did not run: {error}\nThese numbers were RECORDED with {RECORDED_WITH}.")

# %% [markdown]
# ## The two together

# %%
both = pd.concat({name: pd.DataFrame({"R": theirs[name], "Here": [*ours[name]]}) for name in ours})
display(both)
names, numbers = both.loc["Top five"], both.drop("Top five").astype(float)
print("The same analytes, in the same order:", names["R"].tolist() == names["Here"].tolist())
print(f"Largest difference in a number: {(numbers['R'] - numbers['Here']).abs().max():.1e}")

# %% [markdown]
# ## After the move
#
# Matching numbers show that the move is right, not that the analysis is. Like many scripts, this
# one **imputes before it splits, which is wrong**, and it rests on one small test set. A study
# does the same steps inside each of several splits, so report its figure.

# %%
recipe = li.Recipe("The same steps", impute="mice", balance="downsize", select="forest", tune=grid)
study = li.run_study(d, "y", recipes=recipe, cv=5, calibrate=False, progress=False)
display(li.stats.interval_text(study.summary(), ["auc", "sensitivity", "specificity"]))

# %% [markdown]
# `r.smote` and `r.knn_imputation` stand in for DMwR's functions in the same way.
# docs/reference/differences-from-r.md lists every difference, and `li.validate()` checks the
# agreement on your computer.
