# Fitting 100 trees in ranger, on two threads. Arguments: the table, a limit in seconds.
# Prints the median seconds, or nothing if the limit came first.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE)
x <- table[names(table) != "y"]
y <- factor(table$y)
grow <- function(rows, n_trees) {
  start <- Sys.time()
  ranger::ranger(x = x[rows, ], y = y[rows], num.trees = n_trees, importance = "impurity",
                 num.threads = 2, verbose = FALSE)
  as.numeric(Sys.time() - start, units = "secs")
}
invisible(grow(1:300, 1))
job <- parallel::mcparallel(median(replicate(if (nrow(x) < 1000) 9 else 1, grow(TRUE, 100))))
seconds <- parallel::mccollect(job, wait = FALSE, timeout = as.numeric(arguments[2]) + 0.5)
if (is.null(seconds)) invisible(tools::pskill(job$pid, tools::SIGKILL)) else cat(seconds[[1]], "\n")
