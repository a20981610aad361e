
score_table <- function(data) {
  data <- as.data.frame(data, optional = TRUE)
  blocks <- split(seq_len(nrow(data)), (seq_len(nrow(data)) - 1) %/% 5000)
  found <- lapply(blocks, function(rows) eval(working, list(data = data[rows, , drop = FALSE])))
  found <- unname(do.call(rbind, c(list(matrix(0, 0, 2)), found)))
  call <- calls[findInterval(found[, 1], call_from)]
  call[!is.na(call) & found[, 2] == 1] <- "Incomplete"
  data.frame(risk = found[, 1], call = call)
}

predict_risk <- function(data) score_table(data)$risk

verify_model <- function() {
  found <- score_table(cases)
  is_close <- abs(found$risk - expected$expected_risk) <= tolerance
  passed <- (is_close & found$call == expected$expected_call) %in% TRUE |
    is.na(found$risk) & is.na(expected$expected_risk)
  if (!all(passed)) stop("These verification cases failed: ", toString(which(!passed)))
  message("Model ", fingerprint, " passed all ", length(passed), " verification cases.")
  invisible(TRUE)
}

# read.csv changes names, unless it is given check.names = FALSE.
column_of <- function(data, name) {
  found <- which(names(data) == name)
  if (length(found) == 0 && sum(make.names(names(cases)) == make.names(name)) == 1) {
    found <- which(names(data) == make.names(name))
  }
  if (length(found) != 1) stop("The data need one column named '", name, "'.", call. = FALSE)
  data[[found]]
}

as_number <- function(cells) {
  if (is.factor(cells)) cells <- as.character(cells)
  suppressWarnings(as.numeric(cells))
}

is_text <- function(cells) {
  if (is.numeric(cells)) return(logical(length(cells)))
  is.na(as_number(cells)) & !trimws(cells) %in% c(NA, "", "NA")
}

# A level's position from 0; or -1 for a missing value, and -2 for a grade that is not listed.
as_level <- function(cells, table) {
  if (is.logical(cells) && !"false" %in% table$labels) {
    cells <- ifelse(cells, "T", "F") # read.csv takes a column of nothing but F for FALSE.
  }
  key <- chartr("A-Z", "a-z", trimws(gsub("[ \t\n\r\u00a0_]+", " ", enc2utf8(as.character(cells)))))
  place <- match(key, table$labels)
  unlisted <- ifelse(table$is_graded == 1 & grepl("[0-9+]", key), -2, -1)
  ifelse(is.na(place), unlisted, table$meanings[place])
}

# Takes a condition, its value, another condition, its value, and so on; then a last resort.
first_of <- function(...) {
  parts <- list(...)
  size <- max(lengths(parts))
  result <- rep_len(parts[[length(parts)]], size)
  for (i in seq(length(parts) - 2, 1, by = -2)) {
    rows <- which(rep_len(parts[[i]], size))
    result[rows] <- rep_len(parts[[i + 1]], size)[rows]
  }
  result
}

along_curve <- function(x, table) {
  x <- pmin(pmax(x, min(table$knots)), max(table$knots))
  low <- findInterval(x, table$knots)
  table$heights[low] + (x - table$knots[low]) * table$slopes[low]
}

sum_of_trees <- function(x, table) {
  sums <- numeric(nrow(x))
  for (root in table$roots) {
    node <- rep(root, nrow(x))
    while (length(rows <- which(table$left[node] != node)) > 0) {
      at <- node[rows]
      value <- x[cbind(rows, table$variables[at])]
      goes_right <- value > table$cuts[at]
      by_levels <- table$by_levels[table$variables[at]] == 1
      goes_right[by_levels] <- floor(table$cuts[at[by_levels]] / 2^value[by_levels]) %% 2 == 0
      node[rows] <- ifelse(goes_right, table$right[at], table$left[at])
    }
    sums <- sums + table$outputs[node]
  }
  sums
}

sum_of_kernels <- function(x, table) {
  x <- (t(x) - table$centres) * table$multipliers
  points <- matrix(table$points, nrow = nrow(x))
  products <- crossprod(x, points)
  values <- switch(table$name,
    linear = products,
    polynomial = (table$gamma * products + table$coef0)^table$degree,
    sigmoid = tanh(table$gamma * products + table$coef0),
    radial = exp(-table$gamma * (outer(colSums(x^2), colSums(points^2), "+") - 2 * products))
  )
  drop(values %*% table$weights)
}
