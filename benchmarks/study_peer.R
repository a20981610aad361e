# The paper's six recipes in R, with the splits shared between two cores.
# Arguments: the table, the test-row flags (a column a split), randomForest or ranger, repeats.
# Prints the median seconds, then each recipe's mean AUC.
arguments <- commandArgs(trailingOnly = TRUE)
forest_package <- arguments[3]
suppressMessages({
  library(e1071)
  library(forest_package, character.only = TRUE)
})
table <- read.csv(arguments[1], stringsAsFactors = TRUE)
is_test <- read.csv(arguments[2]) == 1
outcome <- factor(table$y)
table$y <- NULL
measured <- vapply(table, is.numeric, TRUE)

top_five <- function(x, y) {
  gini <- if (forest_package == "ranger") {
    ranger(x = x, y = y, importance = "impurity", num.threads = 1,
           write.forest = FALSE, oob.error = FALSE)$variable.importance
  } else {
    randomForest(x, y, keep.forest = FALSE)$importance[, 1]
  }
  names(x)[order(-gini)[1:5]]
}

svm_scores <- function(x, y, test) {
  # Matrices spare e1071 the cost of its formula interface.
  model <- svm(data.matrix(x), y, fitted = FALSE)
  values <- attr(predict(model, test[, names(x)], decision.values = TRUE), "decision.values")
  if (colnames(values) == "1/0") values[, 1] else -values[, 1]
}

without_and_with_selection <- function(set, test) {
  cbind(svm_scores(set$x, set$y, test), svm_scores(set$x[top_five(set$x, set$y)], set$y, test))
}

downsize <- function(x, y) {
  rows <- c(which(y == 1), sample(which(y == 0), sum(y == 1)))
  list(x = x[rows, ], y = y[rows])
}

smote <- function(x, y) {
  cases <- x[y == 1, ]
  values <- as.matrix(cases[measured])
  ranges <- pmax(apply(values, 2, function(column) diff(range(column))), 1e-12)
  neighbours <- apply(as.matrix(dist(scale(values, scale = ranges))), 1, order)[2:6, ]
  parents <- rep(seq_len(nrow(cases)), each = 4)
  partners <- neighbours[cbind(sample(5, length(parents), TRUE), parents)]
  made <- cases[ifelse(runif(length(parents)) > 0.5, parents, partners), ]
  made[measured] <- values[parents, ] + runif(length(parents)) * (values[partners, ] - values[parents, ])
  controls <- x[sample(which(y == 0), length(parents)), ]
  list(x = rbind(controls, cases, made),
       y = factor(rep(0:1, c(nrow(controls), nrow(cases) + nrow(made)))))
}

auc <- function(score, y) {
  n <- sum(y == 1)
  (sum(rank(score)[y == 1]) - n * (n + 1) / 2) / (n * sum(y == 0))
}

one_split <- function(number) {
  set.seed(number)
  held <- is_test[, number]
  filled <- table
  for (name in names(table)[measured]) {
    filled[[name]][is.na(table[[name]])] <- median(table[[name]][!held], na.rm = TRUE)
  }
  x <- filled[!held, ]
  y <- outcome[!held]
  test <- data.matrix(filled[held, ])
  members <- replicate(11, without_and_with_selection(downsize(x, y), test))
  scores <- cbind(
    without_and_with_selection(downsize(x, y), test),
    rowMeans(members, dims = 2),
    without_and_with_selection(smote(x, y), test)
  )
  apply(scores, 2, auc, outcome[held])
}

seconds <- numeric(as.integer(arguments[4]))
for (i in seq_along(seconds)) {
  seconds[i] <- system.time(
    aucs <- parallel::mclapply(seq_len(ncol(is_test)), one_split, mc.cores = 2)
  )[["elapsed"]]
}
cat(median(seconds), rowMeans(do.call(cbind, aucs)), sep = "\n")
