"""What the help pages of mice and complete do, and the calls beside them, against live R."""

import numpy as np
import pandas as pd
import pytest

import labimbalance.r as r
from labimbalance import InputError


@pytest.fixture(scope="module")
def mixed(r_table):
    return r_table("mice::nhanes2")


def test_the_default_call_and_its_parts(r_table, same):
    imp = r.mice(r_table("mice::nhanes"), seed=1, print=False)
    same(
        """i <- mice(nhanes, seed = 1, print = FALSE)
        list(bmi = i$imp$bmi, rows = as.numeric(rownames(i$imp$bmi)), first = complete(i),
             method = i$method, predictors = i$predictorMatrix, nmis = i$nmis)""",
        bmi=imp.imp["bmi"],
        rows=imp.imp["bmi"].index,
        first=imp.complete(),
        method=imp.method,
        predictors=imp.predictorMatrix,
        nmis=imp.nmis,
    )
    assert imp.same_as_r


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    "methods", [["sample", "pmm", "logreg", "norm"], ["pmm"], ["", "sample", "sample", "pmm"]]
)
def test_a_method_for_each_column(mixed, same, methods, seed):
    imp = r.mice(mixed, 2, meth=methods if len(methods) > 1 else methods[0], seed=seed)
    same(
        f"""i <- mice(nhanes2, 2, meth = c({str(methods)[1:-1]}), seed = {seed}, print = FALSE)
        list(long = complete(i, "long")[1:5], u = runif(1))""",
        long=imp.complete("long").iloc[:, :5],
        u=r.runif(1),
    )
    assert imp.same_as_r


def test_every_shape_of_complete(mixed, same):
    imp = r.mice(mixed, print=False, maxit=1, seed=3)
    long = imp.complete("long", include=True, order="first")
    same(
        """i <- mice(nhanes2, print = FALSE, maxit = 1, seed = 3)
        long <- complete(i, "long", include = TRUE, order = "first")
        long$.id <- as.numeric(long$.id)
        wide <- suppressMessages(lapply(c("broad", "repeated"), complete, data = i))
        list(given = complete(i, 0), two = complete(i, c(3, 5)), long = long, names = names(long),
             broad = wide[[1]], repeated = wide[[2]], headings = names(wide[[2]]),
             all = as.numeric(names(complete(i, "all", include = TRUE))),
             fifth = complete(i, c(0, 3, 5), mild = TRUE)[["5"]])""",
        given=imp.complete(0),
        two=imp.complete([3, 5]),
        long=long,
        names=long.columns,
        broad=imp.complete("broad"),
        repeated=imp.complete(action="repeated"),
        headings=imp.complete("repeated").columns,
        all=list(imp.complete("all", include=True)),
        fifth=imp.complete([0, 3, 5], mild=True)[5],
    )
    for wrong in (6, -1, [], "tall"):
        with pytest.raises(InputError):
            imp.complete(wrong)


def test_test_rows_are_imputed_from_training_rows_in_both_ways(mixed, same):
    is_test = r.sample([True, False], size=25, replace=True, prob=[0.3, 0.7], seed=123)
    together = r.mice(mixed, m=2, ignore=is_test, print=False, seed=22112).filter(is_test)
    trained = r.mice(mixed[~is_test], m=2, print=False, seed=22112)
    same(
        """set.seed(123); test <- sample(c(TRUE, FALSE), 25, TRUE, c(0.3, 0.7))
        a <- filter(mice(nhanes2, m = 2, ignore = test, print = FALSE, seed = 22112), test)
        b <- mice(nhanes2[!test, ], m = 2, print = FALSE, seed = 22112)
        list(data = a$data, together = complete(a, 1:2),
             apart = complete(mice.mids(b, newdata = nhanes2[test, ], print = FALSE), 1:2),
             longer = complete(mice.mids(b, maxit = 2, print = FALSE), 1:2), u = runif(1))""",
        data=together.data,
        together=together.complete([1, 2]),
        apart=r.mice_mids(trained, newdata=mixed[is_test]).complete([1, 2]),
        longer=r.mice_mids(trained, maxit=2).complete([1, 2]),
        u=r.runif(1),
    )
    assert r.mice_mids(trained, maxit=2).trace()["iteration"].max() == 7
    one = r.mice_mids(trained, mixed.loc[[4]])
    assert one.complete().notna().all(axis=None)
    assert not one.same_as_r


def test_a_dry_run_gives_settings_to_change(mixed, same):
    dry = r.mice(mixed, maxit=0)
    methods, predictors = dry.method, dry.predictorMatrix
    methods["bmi"] = ""
    with pytest.raises(InputError, match="'bmi' is not imputed"):
        r.mice(mixed, meth=methods)
    predictors["bmi"] = 0
    same(
        """dry <- mice(nhanes2, maxit = 0); m <- dry$method; p <- dry$predictorMatrix
        m["bmi"] <- ""; p[, "bmi"] <- 0
        list(table = complete(mice(nhanes2, meth = m, pred = p, seed = 5, print = FALSE), 5))""",
        table=r.mice(mixed, meth=methods, pred=predictors, seed=5).complete(5),
    )


def test_what_agrees_only_in_distribution_says_so_and_does(live_r):
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=300)
    table = pd.DataFrame({"a": rng.normal(np.array([0, 4, 2])[codes]), "b": rng.normal(size=300)})
    table["ward"] = pd.Categorical.from_codes(np.where(table.index % 3, codes, -1), list("xyz"))
    truth = np.array(list("xyz"))[codes[::3], None]
    for method in ("polyreg", "pmm"):
        imp = r.mice(table, 20, 1, 1, method=method)
        assert not imp.same_as_r
        assert method in repr(imp).splitlines()[1]
        code = f"mice::mice(d, 20, '{method}', maxit = 1, seed = 1, print = FALSE)$imp$ward"
        theirs = np.array(live_r.run(f"as.matrix({code})", d=table))
        # Each share is of 2,000 draws, so their difference has a standard error of about 0.015.
        ours = imp.imp["ward"].to_numpy()
        assert (ours == truth).mean() == pytest.approx((theirs == truth).mean(), abs=0.05)


def test_a_column_that_others_determine_is_not_promised_to_match():
    direct, indirect, alt = np.random.default_rng(0).gamma(2, size=(3, 80)).round(1)
    table = pd.DataFrame({"total": direct + indirect, "direct": direct, "indirect": indirect})
    table = table.mask(table.index.to_series() % 5 == 0, axis=0).assign(alt=alt)
    imp = r.mice(table, m=1, seed=1)
    assert not imp.same_as_r
    assert "a column that others determine" in repr(imp)
    assert r.mice(table.drop(columns="total"), m=1, seed=1).same_as_r
