# ---- Fitting the "like R" recipes again, from the table and the seeds ----

RNGkind("Mersenne-Twister", "Inversion", "Rejection")
options(matprod = "internal")  # Equal rows then get equal scores in mice's matching.
codebook <- read("codebook")
steps <- read("steps")
imputed <- read("imputed")
for_mice <- read("mice")
selected <- read("selected")
data <- setNames(as.data.frame(lapply(data, as.numeric)), paste0("x", seq_along(data)))
kind <- setNames(codebook$kind[!duplicated(codebook$column)], names(data))
n_levels <- setNames(tabulate(codebook$column), names(data))
given <- "the predictors that mice is given for each column"
take_as_given <- function(...) given <<- union(given, paste(...))  # The verdict lists these.

with_factors <- function(rows, kinds) {
  for (name in names(rows)[kind[names(rows)] %in% kinds]) {
    rows[[name]] <- factor(rows[[name]], 1:n_levels[name])
  }
  rows
}

# mice never sees the outcome, x1, and learns only from the first n_train rows. It is not given
# an unordered category of three or more levels, which takes its commonest value.
impute <- function(rows, n_train, seed, pairs, ours) {
  is_new <- seq_len(nrow(rows)) > n_train
  modelled <- setdiff(names(rows)[(kind != "unordered" | n_levels < 3)[names(rows)]], "x1")
  if (!nrow(pairs)) modelled <- NULL
  for (name in setdiff(names(rows), modelled)) {
    known <- na.omit(rows[!is_new, name])
    usual <- if (kind[name] == "number") median(known) else which.max(tabulate(known))
    rows[is.na(rows[name]), name] <- usual
  }
  if (!anyNA(rows)) return(rows)
  predictors <- matrix(0, ncol(data), ncol(data), dimnames = list(names(data), names(data)))
  predictors[cbind(pairs$column, pairs$predictor)] <- 1
  rows[modelled] <- mice::complete(suppressWarnings(mice::mice(
    rows[modelled], m = 1, predictorMatrix = predictors[modelled, modelled], ignore = is_new,
    seed = seed, printFlag = FALSE
  )))
  if (anyNA(rows)) take_as_given("the values of a constant or collinear column, which mice skips")
  replace(rows, is.na(rows), ours[is.na(rows)])
}

downsize <- function(rows) {
  wanted <- min(table(rows$x1))
  kept <- lapply(split(seq_len(nrow(rows)), rows$x1), function(own) {
    if (length(own) > wanted) sample(own, wanted) else own
  })
  rows[sort(unlist(kept)), ]
}

smote <- function(rows, number) {
  rarest <- rows[rows$x1 == which.min(table(rows$x1)), -1, drop = FALSE]
  if (!requireNamespace("DMwR", quietly = TRUE)) {
    take_as_given("SMOTE's rows: DMwR is not installed, so SMOTE was not run")
  } else if (any(lengths(lapply(rarest, unique)) == 1)) {
    take_as_given("SMOTE's rows where a predictor is constant in the rarest class, as DMwR errs")
  } else {
    cat("  SMOTE was run by DMwR.\n")
    factors <- with_factors(rows[c(names(rarest), "x1")], c("outcome", "ordered", "unordered"))
    made <- DMwR::SMOTE(x1 ~ ., factors, perc.over = 400, perc.under = 100)
    return(as.data.frame(data.matrix(made))[names(rows)])
  }
  drawn <- setNames(read("smote"), c("split", names(data)))
  drawn[drawn$split == number, names(rows)]
}

# At some class sizes randomForest's weights miss 1 by a rounding error, which then settles ties.
has_exact_weights <- function(rows) {
  counts <- table(rows$x1)
  all(counts / sum(counts) * sum(counts) / counts == 1)
}

top_five <- function(rows, seed) {
  set.seed(seed)
  forest <- randomForest::randomForest(with_factors(rows[-1], "unordered"), factor(rows$x1))
  names(rows)[-1][sort(head(order(-forest$importance), 5))]
}

# An unordered category is a 0/1 column for each level. Other columns are scaled, unless constant.
svm_scores <- function(train, test, kept) {
  varies <- sapply(train[kept], function(x) sd(x) > 1e-12 * abs(mean(x)))
  is_nominal <- kind[kept] == "unordered"
  design <- function(rows) do.call(cbind, lapply(kept, function(name) {
    x <- rows[[name]]
    if (is_nominal[name]) 1 * outer(x, 1:n_levels[name], "==") else x * varies[name]
  }))
  scale <- rep(varies & !is_nominal, ifelse(is_nominal, n_levels[kept], 1))
  fit <- e1071::svm(design(train), factor(train$x1), scale = scale, fitted = FALSE)
  values <- attr(predict(fit, design(test), decision.values = TRUE), "decision.values")
  pairs <- strsplit(colnames(values), "/")  # A value is positive for its pair's first class.
  signs <- t(sapply(pairs, function(pair) (1:n_classes == pair[1]) - (1:n_classes == pair[2])))
  if (n_classes == 2) return(values * signs[2])
  wins <- (values > 0) %*% (signs > 0) + (values <= 0) %*% (signs < 0)
  wins + atan(values %*% signs) / 4
}

ensemble_scores <- function(members) {
  if (n_classes == 2) return(cbind(apply(do.call(cbind, members), 1, median)))
  votes <- lapply(members, function(score) outer(max.col(score, "first"), 1:n_classes, "=="))
  shares <- lapply(members, function(score) proportions(exp(score), 1))
  Reduce("+", votes) + Reduce("+", shares) / length(members) / 2
}

for (number in unique(folds$split)) {
  cat("\nSplit", number, "fitted again in R\n")
  plan <- subset(steps, split == number)
  if (!check("Each recipe has its seeds", setequal(plan$recipe, refitted))) next
  rows <- subset(folds, split == number)$row  # The training rows, and then the test rows.
  train <- seq_len(sum(folds$split == number & folds$part == "train"))
  cells <- subset(imputed, split == number)
  ours <- replace(as.matrix(data), cbind(cells$row, cells$column), cells$value)
  used <- names(data)[colSums(!is.na(data[rows[train], ])) > 0]
  complete <- function(rows) impute(data[rows, used], length(train), plan$impute_seed[1],
                                    subset(for_mice, split == number), ours[rows, used])
  training <- complete(rows[train])
  test <- complete(rows)[-train, ]
  check("Imputed values", near(as.matrix(rbind(training, test)), ours[rows, used]), nrow(cells))

  for (step in split(plan, plan$recipe)) {
    set.seed(step$balance_seed)
    sets <- switch(step$balance,
      downsize = list(downsize(training)),
      multiple_downsize = replicate(11, downsize(training), simplify = FALSE),
      smote = list(smote(training, number))
    )
    kept <- list(used[-1])
    if (!is.na(step$select_seed)) {
      chosen <- subset(selected, recipe == step$recipe & split == number)
      chosen <- unname(split(names(data)[chosen$column], chosen$member))
      if (has_exact_weights(sets[[1]])) {
        kept <- lapply(sets, top_five, step$select_seed)
        check(paste("Recipe", step$recipe, "selected predictors"), identical(kept, chosen))
      } else {
        kept <- chosen
        take_as_given("the selection of recipe", step$recipe, "where rounding would settle ties")
      }
    }
    members <- Map(svm_scores, sets, list(test), kept)
    score <- if (length(sets) == 1) members[[1]] else ensemble_scores(members)
    held <- subset(predictions, recipe == step$recipe & split == number)
    curves <- subset(calibration, recipe == step$recipe & split == number)
    calls <- if (calibrated) calls_from(risks_from(score, curves), curves, held$incomplete)
             else if (n_classes == 2) 1 + (score > 0 & !held$incomplete)
             else max.col(score, "first")
    check(paste("Recipe", step$recipe, "scores"), near(score, columns(held, "score")),
          sprintf("within %.0e", max(abs(score - columns(held, "score")))))
    check(paste("Recipe", step$recipe, "calls"), near(calls, held$call),
          paste(sum(calls == held$call), "of", nrow(held)))
  }
}
