# Prints the median seconds that mice takes. Arguments: a CSV file, m, and the number of repeats.
arguments <- commandArgs(trailingOnly = TRUE)
d <- read.csv(arguments[1], stringsAsFactors = TRUE)
impute <- function(d, m) suppressWarnings(mice::mice(d, m = m, seed = 1, printFlag = FALSE))

invisible(impute(mice::nhanes, 2))  # Loading the package is not timed.
seconds <- replicate(
  as.integer(arguments[3]),
  system.time(mice::complete(impute(d, as.integer(arguments[2])), "all"))[["elapsed"]]
)
cat(median(seconds), "\n")
