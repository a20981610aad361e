# Checks a labimbalance study in R alone. Run it with:  Rscript replay.R
# README.txt describes the files beside it, which hold a row for each patient or sample.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
if (length(script) && sys.nframe() == 0) setwd(dirname(gsub("~+~", " ", script, fixed = TRUE)))

needed <- c("pROC", "cvAUC", if (file.exists("steps.csv")) c("mice", "randomForest", "e1071"))
absent <- needed[!suppressMessages(sapply(needed, requireNamespace, quietly = TRUE))]
if (length(absent)) {
  message("R lacks a package. Run this in R first:  install.packages(", deparse(absent), ")")
  if (interactive()) stop("Nothing was checked.") else quit(status = 2)
}

read <- function(name) {
  rows <- read.csv(paste0(name, ".csv"), check.names = FALSE, encoding = "UTF-8", na.strings = "")
  setNames(rows, sub("^[^a-z]+", "", names(rows), useBytes = TRUE))  # Drops a byte-order mark.
}
data <- read("table")
folds <- read("folds")
recipes <- read("recipes")
predictions <- read("predictions")
calibration <- read("calibration")
reported <- read("figures")
outcome <- data[[1]]
n_classes <- max(outcome)
judged <- if (n_classes == 2) 2 else 1:n_classes  # Each is set against the other classes.

disagreements <- 0
check <- function(what, agrees, values = "") {
  disagreements <<- disagreements + !isTRUE(agrees)
  cat(sprintf("  %-44s%24s  %s\n", what, values, if (isTRUE(agrees)) "ok" else "DIFFERS"))
}
near <- function(a, b) all(ifelse(is.na(a) | is.na(b), is.na(a) & is.na(b), abs(a - b) <= 1e-6))
columns <- function(rows, start) as.matrix(rows[startsWith(names(rows), start)])

# ---- The files and the folds ----

cat("Files and folds\n")
sums <- subset(read("checksums"), endsWith(file, ".csv"))
changed <- sums$file[!mapply(identical, unname(tools::md5sum(sums$file)), sums$md5)]
check("The files are as they were written", !length(changed), toString(changed))
tested <- subset(folds, part == "test")
both <- merge(unique(subset(folds, part == "train", c(split, patient))), tested)
check("No patient is on both sides of a split", nrow(both) == 0)

# ---- Each recipe's figures, from its held-out predictions ----

# The curves and cut-offs are labimbalance's, which it learned within each split's training rows.
risks_from <- function(score, curves) {
  risk <- plogis(t(curves$intercept + curves$slope * t(score)))
  if (n_classes == 2) risk else proportions(pmax(risk, .Machine$double.xmin), 1)
}
calls_from <- function(risk, curves, incomplete) {
  if (n_classes == 2) 1 + (risk >= curves$cutoff & !incomplete)
  else max.col(t(t(risk) / curves$share), "first")
}

# The AUC and average precision are means over the splits. The rest pool the held-out rows, and a
# row that was tested k times has the weight 1/k.
figures_of <- function(case, score, risk, called, splits, weight) {
  by_split <- function(f) mean(mapply(f, split(case, splits), split(score, splits)))
  share <- function(x, among = TRUE) weighted.mean(x[among], weight[among])
  found <- c(
    auc = by_split(function(y, x) pROC::auc(y, x, levels = c(FALSE, TRUE), direction = "<")),
    cvAUC = cvAUC::cvAUC(split(score, splits), split(case, splits))$cvAUC,
    average_precision = by_split(function(y, x) {
      mean(rank(-x[y], ties.method = "max") / rank(-x, ties.method = "max")[y])
    }),
    sensitivity = share(called, case), specificity = share(!called, !case),
    ppv = if (any(called) || n_classes == 2) share(case, called) else 0,
    npv = share(!case, !called)
  )
  if (anyNA(risk)) return(found)
  odds <- qlogis(pmin(pmax(risk, 1e-12), 1 - 1e-12))
  excess <- function(shift) share(plogis(odds + shift) - case)
  overlap <- min(odds[case]) < max(odds[!case]) && min(odds[!case]) < max(odds[case])
  c(found, brier = share((risk - case)^2),
    calibration_intercept = uniroot(excess, c(-60, 60), tol = 1e-12)$root,
    calibration_slope = if (overlap && sd(odds) >= 1e-4) {
      coef(glm(case ~ odds, quasibinomial, weights = weight, epsilon = 1e-12, maxit = 100))[[2]]
    } else NA)
}

# DeLong's variance, summed by patient, then widened by labimbalance's allowance for the training
# rows. The 95% CI is Wilson's, at the sample size that has this variance.
auc_interval <- function(truth, scores, splits, patient, auc, allowance) {
  influence <- 0
  trials <- NULL
  for (i in seq_along(judged)) {
    case <- truth == judged[i]
    peers <- ave(splits, splits, case, FUN = length)
    beaten <- ave(scores[, i], splits, FUN = rank) - ave(scores[, i], splits, case, FUN = rank)
    placement <- abs(beaten / (tabulate(splits)[splits] - peers) - !case)
    weight <- 1 / (max(splits) * peers)
    n <- sapply(split(data.frame(weight, patient), case), with, 1 / sum(rowsum(weight, patient)^2))
    deviation <- placement - sum((weight * placement)[case])
    influence <- influence + weight * deviation * sqrt(n / pmax(n - 1, 1))[case + 1]
    trials <- c(trials, 3 / sum(1 / n))
  }
  trials <- length(judged)^2 / sum(1 / trials)
  variance <- sum(rowsum(influence / length(judged), patient)^2) * (1 + allowance)
  size <- (auc * (1 - auc) + 0.5 / trials) / (variance + 0.5 / trials^2)
  ends <- suppressWarnings(prop.test(auc * size, size, correct = FALSE))$conf.int
  c(auc_low = ends[1], auc_high = ends[2])
}

for (number in recipes$recipe) {
  cat("\n", number, ". ", recipes$name[number], "\n", sep = "")
  if (!is.na(recipes$failure[number])) {
    cat("  It has no figures.", recipes$failure[number], "\n")
    next
  }
  held <- subset(predictions, recipe == number)
  is_whole <- identical(paste(held$split, held$row), paste(tested$split, tested$row))
  check("The predictions are of the test rows", is_whole)
  if (!is_whole) next
  if (nrow(calibration)) {
    follow <- sapply(split(held, held$split), function(part) {
      curves <- subset(calibration, recipe == number & split == part$split[1])
      near(risks_from(columns(part, "score"), curves), columns(part, "risk")) &&
        all(calls_from(columns(part, "risk"), curves, part$incomplete) == part$call)
    })
    check("Risks and calls follow from the scores", all(follow))
  }
  truth <- outcome[held$row]
  weight <- 1 / tabulate(held$row)[held$row]
  by_class <- sapply(seq_along(judged), function(i) {
    figures_of(truth == judged[i], columns(held, "score")[, i], columns(held, "risk")[, i],
               held$call == judged[i], held$split, weight)
  })
  in_r <- c(rowMeans(by_class, na.rm = TRUE), accuracy = weighted.mean(held$call == truth, weight))
  in_r <- c(in_r, auc_interval(truth, columns(held, "score"), held$split, tested$patient,
                               in_r[["auc"]], reported$allowance[number]))
  ours <- unlist(reported[number, setdiff(names(reported), c("recipe", "allowance"))])
  ours <- append(ours, c(cvAUC = ours[["auc"]]), 1)
  cat(sprintf("  %56s%12s\n", "labimbalance", "R"))
  for (name in names(ours)[!is.na(ours) | !is.na(in_r[names(ours)])]) {
    check(name, near(ours[name], in_r[name]), sprintf("%12.6f%12.6f", ours[name], in_r[name]))
  }
  once <- held$split < min(tested$split[duplicated(tested$patient)], Inf)  # No patient recurs.
  if (n_classes == 2 && any(once)) {
    own <- cvAUC::ci.cvAUC(held$score[once], truth[once], folds = held$split[once])$ci
    cat(sprintf("  For comparison, cvAUC's own 95%% CI from %d of the splits is %.3f to %.3f.\n",
                max(held$split[once]), own[1], own[2]))
  }
}
