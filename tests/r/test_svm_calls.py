"""What the help pages of svm, predict.svm and tune do with classes, against live R."""

import numpy as np
import pytest

import labimbalance.r as r

CLOSE = 1e-6


def test_both_interfaces_and_what_a_model_holds(iris, same):
    x, y = iris.drop(columns="Species"), iris["Species"]
    model = r.svm(x, y, probability=True, seed=1)
    called = model.predict(x, decision_values=True, probability=True)
    same(
        """set.seed(1); m <- svm(iris[1:4], iris$Species, probability = TRUE)
        p <- predict(m, iris[1:4], decision.values = TRUE, probability = TRUE)
        list(classes = p, values = attr(p, "decision.values"), shares = attr(p, "probabilities"),
             fitted = fitted(svm(Species ~ ., data = iris)), alone = predict(m),
             index = m$index, SV = m$SV, nSV = m$nSV, rho = m$rho, coefs = m$coefs)""",
        CLOSE,
        classes=called,
        values=called.decision_values,
        shares=called.probabilities,
        fitted=r.svm("Species ~ .", data=iris).fitted,
        alone=model.predict(),
        index=model.index,
        SV=model.SV,
        nSV=model.nSV,
        rho=model.rho,
        coefs=model.coefs,
    )
    assert "setosa 8, versicolor 22, virginica 21" in model.summary()


def test_weights_from_a_table_of_counts_and_a_hyperplane(iris, same):
    two = iris.assign(Species=iris["Species"].astype(str).replace("virginica", "versicolor"))
    weighted = r.svm("Species ~ .", data=two, class_weights=100 / two["Species"].value_counts())
    x = iris.iloc[:, :4]
    scaled = ((x - x.mean()) / x.std()).assign(setosa=iris["Species"] == "setosa")
    linear = r.svm("setosa ~ Petal.Width + Petal.Length", data=scaled, kernel="linear")
    same(
        """two <- iris; levels(two$Species)[3] <- "versicolor"
        w <- svm(Species ~ ., two, class.weights = 100 / table(two$Species))
        setosa <- factor(iris$Species == "setosa")
        m <- svm(setosa ~ Petal.Width + Petal.Length, scale(iris[1:4]), kernel = "linear")
        list(values = w$decision.values, plane = coef(m), names = names(coef(m)), SV = m$SV)""",
        CLOSE,
        values=weighted.decision_values(),
        plane=linear.coef(),
        names=linear.coef().index,
        SV=linear.SV,
    )


@pytest.mark.parametrize("probability", [False, True])
@pytest.mark.parametrize(
    "formula", ["Species ~ Sepal.Length + log(Sepal.Width)", "factor(Sepal.Width > 3) ~ ."]
)
def test_cross_validation(iris, same, formula, probability):
    model = r.svm(formula, iris, cross=7, probability=probability, seed=4)
    same(
        f"""set.seed(4)
        m <- svm({formula}, iris, cross = 7, probability = {str(probability).upper()})
        list(folds = m$accuracies, total = m$tot.accuracy, names = colnames(m$SV), u = runif(1))""",
        folds=model.accuracies,
        total=model.tot_accuracy,
        names=model.SV.columns,
        u=r.runif(1),
    )


def test_logicals_in_a_matrix_are_scaled_and_a_removed_column_still_drops_rows(iris, same):
    table = iris.assign(long=iris["Sepal.Length"] > 6, id=np.where(iris.index % 9, 1, np.nan))
    with pytest.warns(UserWarning, match="16 of 150 rows"):
        without_id = r.svm("Species ~ . - id", table)
    same(
        """list(matrix = svm(d[c("Sepal.Width", "long")], d$Species)$decision.values,
                formula = svm(Species ~ . - id, d)$decision.values)""",
        CLOSE,
        {"d": table},
        matrix=r.svm(table[["Sepal.Width", "long"]], table["Species"]).decision_values(),
        formula=without_id.decision_values(),
    )


@pytest.mark.parametrize("sampling", ["fix", "boot", "cross"])
def test_tuning_with_each_kind_of_sampling(iris, same, sampling):
    ranges = {"gamma": [0.5, 1, 2], "cost": [4, 16]}
    control = r.tune_control(sampling=sampling, nboot=3, cross=3)
    found = r.tune(r.svm, "Species ~ .", data=iris, ranges=ranges, tunecontrol=control, seed=1)
    again = r.tune_svm(iris.iloc[:, :4], iris["Species"], **ranges, tunecontrol=control)
    same(
        f"""set.seed(1); control <- tune.control(sampling = "{sampling}", nboot = 3, cross = 3)
        t <- tune(svm, Species ~ ., data = iris, tunecontrol = control,
                  ranges = list(gamma = 2^(-1:1), cost = c(4, 16)))
        s <- tune.svm(iris[1:4], iris$Species, gamma = 2^(-1:1), cost = c(4, 16),
                      tunecontrol = control)
        list(table = t$performances, rows = t$train.ind[[1]], best = t$best.model$index,
             again = s$performances, u = runif(1))""",
        table=found.performances,
        rows=found.train_ind[0],
        best=found.best_model.index,
        again=again.performances,
        u=r.runif(1),
    )
