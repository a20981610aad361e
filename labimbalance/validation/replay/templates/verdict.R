# ---- The verdict ----

refitted <- if (exists("steps", inherits = FALSE)) unique(steps$recipe)
cat("\nR fitted", length(refitted), "of the", nrow(recipes), "recipes again.",
    if (length(refitted) < nrow(recipes)) "It took the scores of the others as given.", "\n")
if (disagreements) stop("R disagrees in ", disagreements, " of the checks above.", call. = FALSE)
cat("R agrees with labimbalance in every check.\n")
