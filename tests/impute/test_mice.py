from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy.special import expit

from labimbalance import InputError
from labimbalance._numeric.streams import new_stream
from labimbalance.impute import MICEImputer
from labimbalance.impute.mice.linear import rank_donors


def pair(n, seed):
    """y = 1 + x / 2 + noise, missing more often where x is high."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    y = 1 + x / 2 + rng.normal(size=n)
    return pd.DataFrame({"x": x, "y": np.where(rng.random(n) < expit(x - 0.7), np.nan, y)})


def mean_and_slope(table):
    x, y = table.to_numpy(float).T
    x, n = x - x.mean(), len(x)
    slope = x @ y / (x @ x)
    errors = y.std(ddof=1) / n**0.5, (y - slope * x).std(ddof=2) / (x @ x) ** 0.5
    return SimpleNamespace(params=[y.mean(), slope], bse=errors, df_resid=n - 2)


def coverage(make_table, truth, method="pmm", n_runs=400):
    covered = []
    for seed in range(n_runs):
        imputer = MICEImputer(1, method=method, random_state=seed)
        pooled = imputer.impute_many(make_table(seed), 5).pool(mean_and_slope)
        covered.append((pooled["low"] < truth) & (truth < pooled["high"]))
    return np.mean(covered, axis=0)


# With 400 runs, a true 95% lands within 3.3 points (three standard errors).
@pytest.mark.parametrize("method", ["pmm", "norm"])
def test_pooled_intervals_cover_the_truth(method):
    found = coverage(lambda seed: pair(300, seed), np.array([1, 0.5]), method)
    assert found == pytest.approx(0.95, abs=0.033)


def test_intervals_cover_when_every_donor_is_tied():
    def two_groups(seed):
        rng = np.random.default_rng(seed)
        x = rng.integers(0, 2, 300)
        y = x + rng.normal(size=300)
        return pd.DataFrame({"x": x, "y": np.where(rng.random(300) < 0.3 + x / 4, np.nan, y)})

    assert coverage(two_groups, np.array([0.5, 1])) == pytest.approx(0.95, abs=0.033)


@pytest.mark.parametrize("method", ["pmm", "norm"])
def test_new_rows_get_the_right_centre_and_scatter(method):
    new = pair(2000, 99).assign(y=np.nan)
    imputers = [MICEImputer(method=method, random_state=i).fit(pair(4000, i)) for i in range(10)]
    drawn = pd.concat(imputer.transform(new) for imputer in imputers).reset_index()
    residuals = drawn["y"] - (1 + drawn["x"] / 2)
    assert (residuals.mean(), residuals.std()) == pytest.approx((0, 1), abs=0.05)
    assert abs(residuals.corr(drawn["x"])) < 0.05


@pytest.mark.parametrize(
    ("n_levels", "ordered", "method"),
    [(2, False, "logreg"), (4, True, "polr"), (4, False, "polyreg"), (10, False, "lda")],
)
def test_each_kind_of_category_gets_a_model_that_recovers_it(n_levels, ordered, method):
    rng = np.random.default_rng(0)
    x = rng.normal(size=6000)
    codes = pd.qcut(2 * x + rng.logistic(size=6000), n_levels, labels=False)
    levels = pd.Categorical.from_codes(codes, [*"jihgfedcba"][:n_levels], ordered=ordered)
    is_gap = rng.random(6000) < expit(x - 1)
    table = pd.DataFrame({"x": x, "kind": pd.Series(levels).mask(is_gap)})
    imputer = MICEImputer(2, random_state=0)
    drawn = imputer.fit_transform(table)["kind"].cat.codes.to_numpy()[is_gap]
    assert imputer.methods_ == {"x": "pmm", "kind": method}
    shares = [np.bincount(each) / is_gap.sum() for each in (drawn, codes[is_gap])]
    assert shares[0] == pytest.approx(shares[1], abs=0.05)
    correlations = np.corrcoef([x[is_gap], drawn, codes[is_gap]])[0]
    assert correlations[1] == pytest.approx(correlations[2], abs=0.07)


@pytest.mark.parametrize("method", ["logreg", "polr", "polyreg", "lda"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_perfectly_separated_classes_are_recovered(method):
    x = np.arange(300.0)
    truth = pd.cut(pd.Series(x), 2 if method == "logreg" else 3)
    truth = truth.cat.rename_categories(str)
    table = pd.DataFrame({"x": x, "kind": truth.mask(x % 5 == 0)})
    filled = MICEImputer(method={"kind": method}, random_state=0).fit_transform(table)
    assert (filled["kind"] == truth)[x % 5 == 0].mean() > 0.8


def test_twin_tests_that_are_missing_together_still_follow_the_rest():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    y = np.where(np.arange(1000) < 300, np.nan, x + rng.normal(size=1000) / 3)
    filled = MICEImputer(random_state=0).fit_transform(np.column_stack([y, 3 * y, x]))[:300]
    assert np.corrcoef(filled.T).min() > 0.85


@pytest.mark.parametrize(
    "predictors", [{"y": []}, np.eye(2), pd.DataFrame({"x": [0]}, index=["y"])], ids=type
)
def test_a_barred_predictor_has_no_say(predictors):
    table = pair(2000, 0).assign(y=lambda each: each["y"] + 3 * each["x"])
    filled = MICEImputer(predictors=predictors, random_state=0).fit_transform(table)
    assert abs(filled[table["y"].isna()].corr().iloc[0, 1]) < 0.15


def test_many_tables_differ_and_depend_only_on_the_seed():
    table, imputer = pair(100, 0), MICEImputer(3, random_state=0)
    many = imputer.impute_many(table, 3)
    assert not hasattr(imputer, "columns_")
    assert len(many) == len({tuple(each["y"]) for each in many}) == 3
    assert_frame_equal(many.complete(2), imputer.impute_many(table, 2).complete(2))
    last = many.trace().iloc[-1]
    drawn = many.complete(3)["y"][table["y"].isna()]
    assert last.tolist() == ["y", 3, 3, pytest.approx(drawn.mean()), pytest.approx(drawn.std())]
    for number in (0, 4):
        with pytest.raises(InputError, match="1"):
            many.complete(number)


def test_ignored_rows_teach_nothing():
    table, ignore = pair(200, 0), np.arange(200) >= 150
    altered = table.copy()
    altered[ignore] *= 1000
    imputer = MICEImputer(random_state=0)
    first, second = (imputer.impute_many(t, 1, ignore=ignore).complete() for t in (table, altered))
    assert_frame_equal(first[~ignore], second[~ignore])
    assert second["y"][table["y"].isna()].isin(table["y"][~ignore]).all()


def test_plots_show_every_chain():
    table = pair(80, 0).assign(sex=[*"FM"] * 39 + ["F", None])
    many = MICEImputer(4, random_state=0).impute_many(table, 3)
    trace, shapes = many.plot_trace(), many.plot_distributions()
    means = many.trace().query("column == 'y' and chain == 2")["mean"]
    assert trace.axes[0].lines[1].get_ydata().tolist() == means.tolist()
    assert [len(axes.lines) + len(axes.collections) for axes in shapes.axes] == [4, 3]
    assert "sex (1 imputed)" in shapes._repr_svg_()
    with pytest.raises(InputError, match="'x' is not among"):
        many.plot_trace("x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_iter": 0}, "max_iter"),
        ({"method": "PMM"}, "Did you mean 'pmm'"),
        ({"method": {"y": "logreg"}}, "cannot impute column 'y'"),
        ({"predictors": {"y": ["X"]}}, "Did you mean 'x'"),
        ({"predictors": np.ones((3, 3))}, "shape"),
        ({"predictors": np.full((2, 2), 2)}, "1 and 0"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        MICEImputer(**options).fit(pair(20, 0))


@given(
    st.lists(st.floats(-1e300, 1e300) | st.floats(1, 1 + 1e-9) | st.sampled_from([0.0, 2.0])),
    st.integers(1, 40),
)
def test_donors_are_sorted_stably(numbers, copies):
    scores = np.tile(np.array([1.0, *numbers]) + 0.0, copies)
    rows = np.arange(len(scores))
    design, slope = scores.reshape(-1, 1), np.ones((1, 1))
    order, ascending = rank_donors(design, rows, rows * 1.0, slope, False, new_stream(0))
    assert order.tolist() == scores.argsort(kind="stable").tolist()
    assert ascending.tolist() == sorted(scores)
