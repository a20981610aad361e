# Runs requests from `labimbalance.validation.RSession`, with base R alone.
# A request is one line of standard input: R code, as the hexadecimal digits of its UTF-8 bytes,
# then any columns of numbers, all parted by tabs. A reply is one line: the marker, then JSON.
local({
  marker <- Sys.getenv("LABIMBALANCE_MARKER")

  json_text <- function(text) {
    if (is.na(text)) return("null")
    if (Encoding(text) == "latin1" || !validUTF8(text)) text <- enc2utf8(text)
    points <- utf8ToInt(text)
    above <- points - 0x10000L
    pairs <- sprintf("\\u%04x\\u%04x", 0xD800L + above %/% 1024L, 0xDC00L + above %% 1024L)
    paste0('"', paste(ifelse(above < 0, sprintf("\\u%04x", points), pairs), collapse = ""), '"')
  }

  json_numbers <- function(x) {
    ifelse(is.na(x), "NaN", sub("Inf", "Infinity", sprintf("%.17g", x), fixed = TRUE))
  }

  # Factors become their labels, and a matrix a list of its rows.
  json <- function(x) {
    if (is.matrix(x)) x <- lapply(seq_len(nrow(x)), function(i) x[i, ])
    items <- if (is.list(x)) {
      vapply(x, json, "")
    } else if (is.factor(x) || is.character(x)) {
      vapply(as.character(x), json_text, "")
    } else {
      json_numbers(as.numeric(x))
    }
    if (!is.list(x) || is.null(names(x))) return(paste0("[", paste(items, collapse = ","), "]"))
    paste0("{", paste(vapply(names(x), json_text, ""), items, sep = ":", collapse = ","), "}")
  }

  evaluate <- function(request) {
    fields <- strsplit(request, "\t", fixed = TRUE)[[1]]
    starts <- seq(1, nchar(fields[1]), 2)
    code <- rawToChar(as.raw(strtoi(substring(fields[1], starts, starts + 1), 16L)))
    Encoding(code) <- "UTF-8"
    scope <- new.env(parent = globalenv())
    scope$.sent <- lapply(strsplit(fields[-1], " ", fixed = TRUE), as.numeric)
    eval(parse(text = code, encoding = "UTF-8"), scope)
  }

  requests <- file("stdin", "r")
  while (length(request <- readLines(requests, 1))) {
    reply <- tryCatch(
      json(list(value = evaluate(request))),
      error = function(error) json(list(error = conditionMessage(error)))
    )
    cat("\n", marker, reply, "\n", sep = "")
    flush(stdout())
  }
})
