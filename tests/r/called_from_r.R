# Run by test_called_from_r.py, after the vignette, whose objects it uses.
Filter <- function(...) stop("A user's own name was taken for base R's.")
source(commandArgs(TRUE)[1])

is_ordinary <- function(x) {
  identical(class(x), "data.frame") && all(vapply(x, is.atomic, NA)) && all(lengths(x) == nrow(x))
}
later <- results[is_later, ]
stopifnot(identical(rownames(scores), rownames(later)), is.character(scores$note))
stopifnot(setequal(rownames(study$summary()), levels(study$predictions$recipe)))
write.csv(scores["risk"], "risks.csv")

# Methods, properties and attributes, of objects that were made or loaded.
opened <- li$load_model("hbsag.model")
for (table in list(scores, opened$drift(later), opened$explain(later),
                   opened$evaluate(later)$metrics, study$predictions,
                   li$read_table(later)$columns, li$read_table(later)$log, study[["scores"]])) {
  stopifnot(is_ordinary(table))
}

# Alone, this row's label covers its column, but the model learned the scale as numbers.
scored <- data.frame(age = 1:88 %% 13)
scored$pain <- haven::labelled(rep(0:10, 8) + 0, c(none = 0, worst = 10))
scored$y <- as.numeric(scored$pain) + scored$age > 13 - 1:88 %% 5
model <- li$run_study(scored, "y", recipes = li$Recipe(model = "logistic"), cv = 2, n_jobs = 1,
                      progress = FALSE, imprecision = NULL)$final_model()
stopifnot(all.equal(model$predict_risk(scored[11, ]), model$predict_risk(scored)[11]))

# Every kind of column survives the trip, with its NA. complete(0) gives its input back.
given <- data.frame(
  number = c(1.5, NA, 3, 4), whole = c(1L, NA, 5L, 2L), flag = c(TRUE, NA, FALSE, TRUE),
  text = c("a", NA, "NA", "é"), ward = factor(c("z", NA, "a", "z"), c("z", "m", "a")),
  grade = ordered(c("low", NA, "high", "low"), c("low", "high")), row.names = c("p", "q", "r", "s")
)
stopifnot(all.equal(li$r$mice(given, m = 1, maxit = 0)$complete(0), given))
given$day <- as.Date(c("2024-02-29", NA, "1950-01-01", "2024-03-01"))
given$time <- as.POSIXct(c("2024-01-01 08:30", NA, NA, NA), "Australia/Sydney")
given$sex <- haven::labelled_spss(c(1, 9, 2, 1), c(M = 1, F = 2, Refused = 9), na_values = 9)
read <- li$read_table(tibble::as_tibble(given), keep_empty_rows = TRUE, warn = FALSE)$data
stopifnot(identical(read$number, given$number), identical(as.Date(read$day), given$day),
          format(read$time[1]) == "2024-01-01 08:30:00", all(is.na(read[2, ])),
          identical(read$sex, factor(c("M", NA, "F", "M"), c("M", "F"))))

# R's own calls: formulas, dotted names, named vectors, factors and matrices.
y <- factor(iris$Species, rev(levels(iris$Species)))
set.seed(1)
theirs <- randomForest::randomForest(iris[1:4], y, ntree = 9, sampsize = c(10, 20, 30))
ours <- li$r$random_forest(as.matrix(iris[1:4]), y, ntree = 9, sampsize = c(10, 20, 30), seed = 1)
stopifnot(all.equal(as.matrix(ours$err_rate), theirs$err.rate, check.attributes = FALSE),
          identical(ours$predict(), theirs$predicted))
theirs <- e1071::svm(Species ~ . - Sepal.Width, iris, class.weights = c(virginica = 5))
ours <- li$r$svm(Species ~ . - Sepal.Width, data = iris, class.weights = c(virginica = 5))
stopifnot(identical(ours$index, theirs$index))
values <- attr(ours$predict(iris, decision.values = TRUE), "decision.values")
stopifnot(all.equal(as.matrix(values), theirs$decision.values, check.attributes = FALSE))
filled <- li$r$random_forest(factor(Month) ~ ., airquality, ntree = 1,
                             na.action = randomForest::na.roughfix)
stopifnot(length(filled$oob_times) == nrow(airquality))

# Estimators, splitters and functions.
machine <- li$models$SVM(degree = 2, kernel = "polynomial")
machine$set_params(degree = 3)
machine$exact_up_to <- 1000
stopifnot(machine$fit(iris[1:4], y)$score(iris[1:4], y) > 0.9)
balanced <- li$sampling$SMOTE(random_state = 1)$fit_resample(iris[41:150, 1:4], y[41:150])
stopifnot(is_ordinary(balanced[[1]]), length(balanced[[2]]) == nrow(balanced[[1]]))
set.seed(1)
stopifnot(identical(li$r$sample(c(4, 5, 6), 2, seed = 1), sample(4:6, 2)))
halved <- li$read_table(data.frame(ALT = c("<8", "20", "31")), censored = function(sign, x) x / 4)
stopifnot(identical(halved$data$ALT, c(2, 20, 31)))
refusal <- tryCatch(li$run_study(results, "HBsAg", n_jobs = 1.5), error = conditionMessage)
stopifnot(grepl("n_jobs", refusal))

# Other Python packages are left as they were.
stopifnot(reticulate::import_builtins()$repr(1) == "1.0")
reticulate::py_run_string("
class Proxy:
    def __getattribute__(self, name):
        if name == '__module__': raise RuntimeError('touched')
        return object.__getattribute__(self, name)
")
stopifnot(identical(class(reticulate::py_eval("Proxy()"))[1], "__main__.Proxy"))
