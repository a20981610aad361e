"""R, through rpy2, in a process of its own. `labimbalance.validation.RSession` starts it.

conda's R needs a newer C++ library than some systems have, and cannot load once numpy has loaded
the older one. So this file imports nothing but rpy2 and the standard library.

Each pickled request on standard input is R code, with the tables that it uses. Each reply is
("value", result) or ("error", message).
"""

import os
import pickle
import sys
from array import array
from typing import Any

# With levels, a column's values are positions from 0. A gap is NaN in every kind of column,
# because rpy2 can turn a missing integer into a number.
_MAKE_COLUMN = """function(values, levels, ordered, logical) {
  values[is.nan(values)] <- NA
  if (logical) return(as.logical(values))
  if (length(levels) == 0) return(values)
  factor(values, seq_along(levels) - 1, levels, ordered = ordered)
}"""
_MAKE_TABLE = "function(names, ...) list2DF(setNames(list(...), names))"

# Factors become their labels, and a matrix a list of its rows.
_PLAIN = """function(value) {
  plain <- function(x) {
    if (is.matrix(x)) return(lapply(seq_len(nrow(x)), function(i) plain(x[i, ])))
    if (is.list(x)) return(lapply(x, plain))
    if (is.factor(x) || is.character(x)) as.character(x) else as.numeric(x)
  }
  plain(value)
}"""


def to_python(r: Any, value: Any) -> Any:
    if isinstance(value, r.ListSexpVector):
        items = [to_python(r, item) for item in value]
        return items if value.names is r.NULL else dict(zip(value.names, items, strict=True))
    if isinstance(value, r.StrSexpVector):
        return [None if text is r.NA_Character else text for text in value]
    return value.memoryview().tolist() if len(value) else []


def evaluate(r: Any, code: str, tables: dict[str, dict[str, Any]]) -> Any:
    scope = r.evalr("new.env()")
    make_column = r.evalr(_MAKE_COLUMN)
    for name, table in tables.items():
        columns = [
            make_column(
                r.FloatSexpVector.from_memoryview(memoryview(array("d", values))),
                r.StrSexpVector(levels),
                *flags,
            )
            for values, levels, *flags in table.values()
        ]
        scope[name] = r.evalr(_MAKE_TABLE)(r.StrSexpVector(list(table)), *columns)
    return to_python(r, r.evalr(_PLAIN)(r.evalr(f"{{\n{code}\n}}", envir=scope)))


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever R prints must stay out of the replies.
    import rpy2.rinterface as r

    r.initr()
    while True:
        try:
            code, tables = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = "value", evaluate(r, code, tables)
        except Exception as error:
            reply = "error", str(error).strip()
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
