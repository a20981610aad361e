# Run once, when R imports labimbalance. reticulate's own conversions lose a vector's names and a
# factor's levels, and turn NA into TRUE, "NA" or -2147483648. So this package's objects, and no
# others, get the class "labimbalance", whose values cross through calls.py.
function() {
  calls <- reticulate::import("labimbalance.r.bridge.calls", convert = FALSE)
  is_ours <- calls$is_ours
  describe <- calls$vector_from_r
  as_table <- calls$table_from_r
  as_callback <- calls$callback
  call_python <- calls$call

  cross <- function(f, ...) reticulate::py_to_r(f(...))
  plain <- function(x) `attributes<-`(x, NULL)

  vector_in <- function(x) {
    if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
    if (!is.atomic(x) || NCOL(x) != 1) return(NULL)
    values <- plain(x)
    absent <- is.na(values)
    if (!is.double(values)) values[absent] <- vector(typeof(values), 1)
    about <- attributes(x)[c("class", "levels", "tzone", "na_values", "na_range")]
    labels <- attr(x, "labels", exact = TRUE)
    about <- c(Filter(length, about), list(codes = plain(labels), labels = names(labels)))
    describe(if (is.character(x)) as.list(values) else array(values), array(absent),
             lapply(about, as.list), as.list(names(x)))
  }

  value_in <- function(x) {
    if (is.null(x) || inherits(x, "python.builtin.object")) return(x)
    if (inherits(x, "formula")) return(paste(deparse(x, 500, backtick = TRUE), collapse = " "))
    if (is.function(x)) {
      for (name in c("na.omit", "na.fail", "na.roughfix")) {
        if (identical(x, get0(name, topenv(environment(x))))) return(name)
      }
      return(as_callback(function(...) value_in(x(...))))
    }
    if (is.matrix(x) && !is.null(colnames(x))) x <- as.data.frame.matrix(x)
    if (is.data.frame(x)) {
      return(as_table(as.list(names(x)), unname(lapply(x, vector_in)),
                      vector_in(attr(x, "row.names"))))
    }
    if (length(dim(x)) > 1) return(if (anyNA(x)) x + 0 else x)
    if (is.atomic(x) || inherits(x, "POSIXlt")) return(vector_in(x))
    if (is.list(x)) lapply(x, value_in) else x
  }

  invoke <- function(f, arguments) {
    names <- if (is.null(names(arguments))) character(length(arguments)) else names(arguments)
    result <- cross(call_python, f, as.list(names), unname(lapply(arguments, value_in)))
    if (is.null(result)) invisible(result) else result
  }

  column_out <- function(x) {
    values <- as.vector(unlist(x$values, use.names = FALSE), x$mode)
    values[as.logical(x$absent)] <- NA
    levels <- as.character(unlist(x$levels))
    switch(x$kind,
      factor = , ordered = factor(levels[values], levels, ordered = x$kind == "ordered"),
      time = .POSIXct(values, "UTC"),
      duration = as.difftime(values, units = "secs"),
      values)
  }

  register <- function(generic, class, method) {
    registerS3method(generic, class, method, asNamespace("reticulate"))
  }
  register("py_to_r", "labimbalance.r.bridge.calls.ForR", function(x) {
    parts <- reticulate::py_to_r(reticulate::py_get_attr(x, "parts"))
    columns <- lapply(parts$columns, column_out)
    labels <- if (!is.null(parts$labels)) column_out(parts$labels)
    result <- if (is.null(parts$names)) stats::setNames(columns[[1]], labels) else {
      structure(columns, names = as.character(unlist(parts$names)), class = "data.frame",
                row.names = if (is.null(labels)) .set_row_names(parts$n_rows) else labels)
    }
    for (name in names(parts$attributes)) attr(result, name) <- parts$attributes[[name]]
    result
  })
  register("py_to_r", "python.builtin.object", function(x) {
    wrapper <- NextMethod()
    if (inherits(wrapper, "labimbalance") || !cross(is_ours, x)) return(wrapper)
    if (is.function(wrapper)) {
      wrapper <- `attributes<-`(function(...) invoke(x, list(...)), attributes(wrapper))
    }
    class(wrapper) <- c("labimbalance", class(wrapper))
    wrapper
  })
  builtins <- reticulate::import_builtins(convert = FALSE)
  get <- function(x, name) invoke(builtins$getattr, list(x, name))
  register("$", "labimbalance", function(x, name) (get(x, name)))
  register("[[", "labimbalance", function(x, name) {
    if (is.character(name) && reticulate::py_has_attr(x, name)) (get(x, name)) else NextMethod()
  })
  register("$<-", "labimbalance", function(x, name, value) {
    invoke(builtins$setattr, list(x, name, value))
    x
  })
  invisible()
}
