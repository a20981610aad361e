# Checks a labimbalance study in R alone. README.txt describes the files beside this one.
# Run it with  Rscript replay.R  or, within R,  source("replay.R", chdir = TRUE)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
if (length(script) && sys.nframe() == 0) setwd(dirname(gsub("~+~", " ", script, fixed = TRUE)))

# This study's files, whether it was calibrated, and the recipes that R fits again.
files <- THE_FILES
calibrated <- IS_CALIBRATED
refitted <- THE_REFITTED

needed <- c("pROC", "cvAUC", if (length(refitted)) c("mice", "randomForest", "e1071"))
absent <- needed[!suppressMessages(sapply(needed, requireNamespace, quietly = TRUE))]
if (length(absent)) {
  message("R lacks a package. Run this in R first:  install.packages(", deparse(absent), ")")
  if (interactive()) stop("Nothing was checked.") else quit(status = 2)
}

disagreements <- 0
check <- function(what, agrees, values = "") {
  disagreements <<- disagreements + !isTRUE(agrees)
  cat(sprintf("  %-44s%24s  %s\n", what, values, if (isTRUE(agrees)) "ok" else "DIFFERS"))
  invisible(isTRUE(agrees))
}
near <- function(a, b) {
  length(a) == length(b) && all(ifelse(is.na(a), is.na(b), abs(a - b) <= 1e-6))
}
columns <- function(rows, start) as.matrix(rows[startsWith(names(rows), start)])
read <- function(name) {
  rows <- read.csv(paste0(name, ".csv"), check.names = FALSE, encoding = "UTF-8", na.strings = "")
  setNames(rows, sub("^[^a-z]+", "", names(rows), useBytes = TRUE))  # Drops a byte-order mark.
}

# ---- The files and the folds ----

cat("Files and folds\n")
written <- with(read("checksums"), md5[match(files, file)])
changed <- files[!(tools::md5sum(files) == written) %in% TRUE]
check("The files are as they were written", !length(changed), toString(changed))
data <- read("table")
folds <- read("folds")
recipes <- read("recipes")
predictions <- read("predictions")
calibration <- read("calibration")
reported <- read("figures")
outcome <- data[[1]]
n_classes <- max(outcome)
judged <- if (n_classes == 2) 2 else 1:n_classes  # Each is set against the other classes.
trained <- subset(folds, part == "train")
tested <- subset(folds, part == "test")
check("The folds give each row one patient",
      all(folds$row <= nrow(data), folds$patient == folds$patient[match(folds$row, folds$row)]))
check("No patient is on both sides of a split",
      !any(paste(tested$split, tested$patient) %in% paste(trained$split, trained$patient)))
completed <- recipes$recipe[is.na(recipes$failure)]
check("Each recipe has predictions and figures", setequal(completed, predictions$recipe) &&
        setequal(completed, reported$recipe[!is.na(reported$auc)]))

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

# The AUC is a mean over the splits. Average precision ranks all predictions together, by risk or
# else by rank within the split. The rest give a row that was tested k times the weight 1/k.
figures_of <- function(case, score, risk, called, splits, weight) {
  share <- function(x, among = TRUE) weighted.mean(x[among], weight[among])
  auc_of <- function(y, x) pROC::auc(y, x, levels = c(FALSE, TRUE), direction = "<")
  priority <- if (anyNA(risk)) ave(score, splits, FUN = function(x) rank(x) / length(x)) else risk
  at_or_above <- function(x) rank(-x, ties.method = "max")
  found <- c(
    auc = mean(mapply(auc_of, split(case, splits), split(score, splits))),
    cvAUC = cvAUC::cvAUC(split(score, splits), split(case, splits))$cvAUC,
    average_precision = mean(at_or_above(priority[case]) / at_or_above(priority)[case]),
    sensitivity = share(called, case), specificity = share(!called, !case),
    ppv = if (any(called) || n_classes == 2) share(case, called) else 0,
    npv = share(!case, !called), brier = NA, calibration_intercept = NA, calibration_slope = NA
  )
  if (anyNA(risk)) return(found)
  logit <- qlogis(pmin(pmax(risk, 1e-12), 1 - 1e-12))
  excess <- function(shift) share(plogis(logit + shift) - case)
  found["brier"] <- share((risk - case)^2)
  found["calibration_intercept"] <- uniroot(excess, c(-60, 60), tol = 1e-12)$root
  overlap <- min(logit[case]) < max(logit[!case]) && min(logit[!case]) < max(logit[case])
  if (overlap && sd(logit) >= 1e-4) {
    line <- glm(case ~ logit, quasibinomial, weights = weight, epsilon = 1e-12, maxit = 100)
    found["calibration_slope"] <- coef(line)[[2]]
  }
  found
}

# labimbalance's own formula: DeLong's variance, summed by patient and widened by its allowance for
# the training rows. The 95% CI is Wilson's, at the sample size that has this variance.
auc_interval <- function(truth, scores, splits, patient, auc, allowance) {
  influence <- 0
  trials <- NULL
  for (i in seq_along(judged)) {
    case <- truth == judged[i]
    peers <- ave(splits, splits, case, FUN = length)  # Rows of the same class in the same split.
    others <- tabulate(splits)[splits] - peers
    below <- ave(scores[, i], splits, FUN = rank) - ave(scores[, i], splits, case, FUN = rank)
    placement <- ifelse(case, below / others, 1 - below / others)
    weight <- 1 / (max(splits) * peers)
    kish <- function(among) 1 / sum(rowsum(weight[among], patient[among])^2)  # Effective patients.
    n <- ifelse(case, kish(case), kish(!case))
    deviation <- placement - sum((weight * placement)[case])
    influence <- influence + weight * deviation * sqrt(n / pmax(n - 1, 1))
    trials <- c(trials, 3 / (1 / kish(case) + 1 / kish(!case)))
  }
  trials <- length(judged)^2 / sum(1 / trials)  # They keep the interval open near an AUC of 1.
  variance <- sum(rowsum(influence / length(judged), patient)^2) * (1 + allowance)
  size <- (auc * (1 - auc) + 0.5 / trials) / (variance + 0.5 / trials^2)
  ends <- suppressWarnings(prop.test(auc * size, size, correct = FALSE))$conf.int
  c(auc_low = ends[1], auc_high = ends[2])
}

for (number in recipes$recipe) {
  about <- subset(recipes, recipe == number)
  cat("\n", number, ". ", encodeString(about$name), "\n", sep = "")
  if (!number %in% completed) {
    cat("  It has no figures.", encodeString(about$failure), "\n")
    next
  }
  held <- subset(predictions, recipe == number)
  is_whole <- identical(paste(held$split, held$row), paste(tested$split, tested$row))
  if (!check("The predictions are of the test rows", is_whole)) next
  if (calibrated) {
    follow <- sapply(split(held, held$split), function(part) {
      curves <- subset(calibration, recipe == number & split == part$split[1])
      near(risks_from(columns(part, "score"), curves), columns(part, "risk")) &&
        near(calls_from(columns(part, "risk"), curves, part$incomplete), part$call)
    })
    check("Risks and calls follow from the scores", all(follow))
  }
  truth <- outcome[held$row]
  weight <- 1 / tabulate(held$row)[held$row]
  by_class <- sapply(seq_along(judged), function(i) {
    figures_of(truth == judged[i], columns(held, "score")[, i], columns(held, "risk")[, i],
               held$call == judged[i], held$split, weight)
  })
  ours <- unlist(subset(reported, recipe == number))
  ours["cvAUC"] <- ours["auc"]
  in_r <- c(rowMeans(by_class, na.rm = TRUE), accuracy = weighted.mean(held$call == truth, weight))
  in_r <- append(in_r, after = 2, auc_interval(truth, columns(held, "score"), held$split,
                                               tested$patient, in_r[["auc"]], ours[["allowance"]]))
  cat(sprintf("  %56s%12s\n", "labimbalance", "R"))
  for (name in names(in_r)[!is.na(in_r) | !is.na(ours[names(in_r)])]) {
    check(name, near(ours[name], in_r[name]), sprintf("%12.6f%12.6f", ours[name], in_r[name]))
  }
  once <- held$split < min(tested$split[duplicated(tested$patient)], Inf)  # No patient recurs.
  if (n_classes == 2 && any(once)) {
    own <- cvAUC::ci.cvAUC(held$score[once], truth[once], folds = held$split[once])$ci
    cat(sprintf("  For comparison, cvAUC's own 95%% CI from %d of the splits is %.3f to %.3f.\n",
                max(held$split[once]), own[1], own[2]))
  }
}
