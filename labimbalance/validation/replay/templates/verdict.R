# ---- The verdict ----

cat("\nR fitted", length(refitted), "of the", nrow(recipes), "recipes again.\n")
writeLines(c("It took as given:", paste("  -", c(
  "the cleaned table, and which rows were called Incomplete",
  "the allowance for the training rows in the AUC's interval",
  if (length(refitted)) given,
  if (length(refitted) < length(completed)) "the scores of each recipe that it did not fit again",
  if (calibrated) "the calibration curves and cut-offs"
  else if (length(refitted) < length(completed)) "those recipes' calls and risks"
))))
if (disagreements) stop("R disagrees in ", disagreements, " of the checks above.", call. = FALSE)
cat("R agrees with labimbalance in every check.\n")
