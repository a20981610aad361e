import pandas as pd
import pytest


@pytest.fixture(scope="session")
def r_table(live_r):
    """One of R's own tables, with its rows numbered from 1 as they are there."""

    def fetch(name):
        columns = live_r.run(f"as.list({name})")
        levels = live_r.run(f"lapply(Filter(is.factor, {name}), levels)") or {}
        kinds = {column: pd.CategoricalDtype(own) for column, own in levels.items()}
        return pd.DataFrame(columns).astype(kinds).rename(index=lambda row: row + 1)

    return fetch


@pytest.fixture(scope="session")
def iris(r_table):
    return r_table("iris")


@pytest.fixture(scope="session")
def same(live_r):
    """Run R code that ends in a named list, and check each part against ours."""

    def check(code, tolerance=1e-9, tables=None, **ours):
        libraries = "suppressMessages({library(randomForest); library(e1071); library(mice)})"
        as_cells = "function(x) if (is.data.frame(x)) lapply(unname(x), as.vector) else x"
        theirs = live_r.run(f"{libraries}\nlapply({{\n{code}\n}}, {as_cells})", **tables or {})
        assert list(theirs) == list(ours)
        for name, value in ours.items():
            found, wanted = (pd.DataFrame(x) for x in (_with_rows(value), theirs[name]))
            if isinstance(theirs[name][0], list) and wanted.shape != found.shape:
                wanted = wanted.T  # A data frame comes by columns.
            found, wanted = (_plain(x) for x in (found, wanted))
            pd.testing.assert_frame_equal(found, wanted, atol=tolerance, rtol=0, obj=name)

    return check


def _with_rows(value):
    return value if pd.api.types.is_list_like(value) else [value]


def _plain(table):
    table = pd.DataFrame(table.astype(object).mask(table.isna()).to_numpy()).infer_objects()
    return table.astype(dict.fromkeys(table.select_dtypes("number"), float))
