# A 500-tree forest in ranger, on two threads. Arguments: the table, repeats. Prints median seconds.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE)
x <- table[names(table) != "y"]
y <- factor(table$y)
grow <- function() ranger::ranger(x = x, y = y, importance = "impurity", num.threads = 2, verbose = FALSE)
invisible(ranger::ranger(x = x, y = y, num.trees = 1))
cat(median(replicate(as.integer(arguments[2]), system.time(grow())[["elapsed"]])), "\n")
