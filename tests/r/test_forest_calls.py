"""What randomForest's help pages do with classes, and the calls beside them, against live R.

A `runif` at the end of a comparison shows that the random stream is still in step.
"""

import numpy as np
import pandas as pd
import pytest

import labimbalance.r as r
from labimbalance import InputError


def test_importance_proximities_and_their_map(iris, same):
    r.set_seed(71)
    fit = r.random_forest("Species ~ .", data=iris, importance=True, proximity=True)
    scaling = r.cmdscale(1 - fit.proximity, eig=True)
    same(
        """set.seed(71)
        f <- randomForest(Species ~ ., data = iris, importance = TRUE, proximity = TRUE)
        s <- cmdscale(1 - f$proximity, eig = TRUE)
        list(confusion = f$confusion, importance = importance(f), accuracy = importance(f, 1),
             near = f$proximity, axes = abs(s$points), fit = s$GOF, rates = f$err.rate,
             classes = predict(f), shares = predict(f, type = "prob"), u = runif(1))""",
        confusion=fit.confusion,
        importance=fit.importance(),
        accuracy=fit.importance(type=1),
        near=fit.proximity,
        axes=scaling["points"].abs(),
        fit=scaling["GOF"],
        rates=fit.err_rate,
        classes=fit.predict(),
        shares=fit.predict(type="prob"),
        u=r.runif(1),
    )
    assert fit.err_rate["OOB"].iloc[-1] == fit.oob_error


def test_an_unsupervised_forest_and_then_stratified_samples(iris, same):
    x = iris.iloc[:, :4]
    alone = r.random_forest(x, ntree=40, seed=17)
    by_class = r.random_forest(x, iris["Species"], sampsize=[20, 30, 20])
    same(
        """set.seed(17); f <- randomForest(iris[1:4], ntree = 40)
        g <- randomForest(iris[1:4], iris$Species, sampsize = c(20, 30, 20))
        list(near = f$proximity, gini = importance(f), votes = f$votes, then = g$votes)""",
        near=alone.proximity,
        gini=alone.importance(),
        votes=alone.votes,
        then=by_class.votes,
    )
    assert "Unsupervised" in repr(alone)
    with pytest.raises(InputError, match="no classes"):
        alone.predict(x)


def test_a_matrix_of_predictors(same):
    x = r.runif(500, seed=17).reshape((100, 5), order="F")
    fit = r.random_forest(x, pd.Categorical(np.repeat(["1", "2"], 50)))
    same(
        """set.seed(17); x <- matrix(runif(500), 100); f <- randomForest(x, gl(2, 50))
        list(confusion = f$confusion, classes = predict(f, x))""",
        confusion=fit.confusion,
        classes=fit.predict(x),
    )


def test_small_trees_weights_and_harmless_arguments(iris, same):
    small = r.random_forest("Species ~ .", iris, maxnodes=4, ntree=30, seed=1, do_trace=10)
    weights = np.where(iris["Species"] == "versicolor", 3, 1)
    fit = r.random_forest(
        iris.iloc[:, :4], iris["Species"], 60, weights=weights, keep_inbag=True, keep_forest=False,
        prox=True, oob_prox=False, norm_votes=False,
    )  # fmt: skip
    same(
        """set.seed(1); s <- randomForest(Species ~ ., iris, maxnodes = 4, ntree = 30)
        f <- randomForest(iris[1:4], iris$Species, ntree = 60, keep.inbag = TRUE,
          weights = 1 + 2 * (iris$Species == "versicolor"), keep.forest = FALSE,
          prox = TRUE, oob.prox = FALSE, norm.votes = FALSE)
        list(sizes = treesize(s), drawn = s$err.rate, inbag = f$inbag, votes = f$votes,
             near = f$proximity, u = runif(1))""",
        sizes=small.treesize(),
        drawn=small.err_rate,
        inbag=fit.inbag,
        votes=fit.votes,
        near=fit.proximity,
        u=r.runif(1),
    )


def test_every_kind_of_prediction(iris, same):
    part = r.sample(2, len(iris), replace=True, prob=[0.8, 0.2], seed=111)
    fit, new = r.random_forest("Species ~ .", data=iris[part == 1]), iris[part == 2]
    same(
        """set.seed(111); part <- sample(2, 150, TRUE, c(0.8, 0.2)); new <- iris[part == 2, ]
        f <- randomForest(Species ~ ., data = iris[part == 1, ])
        list(classes = predict(f, new), each = predict(f, new, predict.all = TRUE)$individual,
             near = predict(f, new, proximity = TRUE)$proximity,
             leaves = attr(predict(f, new, nodes = TRUE), "nodes"))""",
        classes=fit.predict(newdata=new),
        each=fit.predict(new, predict_all=True)["individual"],
        near=fit.predict(new, proximity=True)["proximity"],
        leaves=fit.predict(new, nodes=True).nodes,
    )


@pytest.mark.parametrize("importance", [False, True])
def test_rows_that_are_tested_as_the_trees_grow(iris, same, importance):
    x, y = iris.iloc[:, :2], iris["Species"]
    fit = r.random_forest(x[::2], y[::2], 20, 3, xtest=x[1::2], ytest=y[1::2], imp=importance)
    same(
        f"""set.seed(3); odd <- c(TRUE, FALSE)
        f <- randomForest(iris[odd, 1:2], iris[odd, 5], iris[!odd, 1:2], iris[!odd, 5], ntree = 20,
                          importance = {str(importance).upper()})
        c(f$test[c("predicted", "votes", "err.rate", "confusion")], list(f$err.rate, runif(1))) |>
          setNames(c("predicted", "votes", "err_rate", "confusion", "oob", "u"))""",
        **fit.test,
        oob=fit.err_rate,
        u=r.runif(1),
    )


@pytest.mark.parametrize(
    "formula",
    [
        "Species ~ Petal.Width + Sepal.Length",
        "Species ~ . - Sepal.Length - Petal.Width + Sepal.Length",
        "factor(Sepal.Width > 3) ~ . - Petal.Length + I(Petal.Length < 4 & !Species == 'setosa')",
    ],
)
def test_formulas_and_subsets(iris, same, formula):
    fit = r.random_forest(formula, iris, 15, 2, subset=iris["Sepal.Length"] < 7)
    same(
        f"""set.seed(2); f <- randomForest({formula}, iris, ntree = 15, subset = Sepal.Length < 7)
        list(gini = importance(f), shares = predict(f, iris, "prob"))""",
        gini=fit.importance(),
        shares=fit.predict(iris, "prob"),
    )


def test_the_importance_pages_calls_with_a_factor_for_an_outcome(r_table, same):
    cars = r_table("mtcars")
    fit = r.random_forest("factor(am) ~ .", cars, 100, 4543, keep_forest=False, importance=True)
    same(
        """set.seed(4543)
        f <- randomForest(factor(am) ~ ., mtcars, ntree = 100, keep.forest = FALSE,
                          importance = TRUE)
        list(all = importance(f), accuracy = importance(f, type = 1))""",
        all=fit.importance(),
        accuracy=fit.importance(type=1),
    )
    with pytest.raises(InputError, match="R would fit a regression"):
        r.random_forest("mpg ~ .", cars)
