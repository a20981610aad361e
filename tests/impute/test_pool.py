from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import mnlogit, ols

from labimbalance import InputError
from labimbalance.impute import pool

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RNG.normal(size=60), "y": RNG.integers(0, 3, 60)})


def fit(**terms):
    return SimpleNamespace(params=pd.Series(terms), bse=pd.Series(1.0, list(terms)))


def test_rubins_rules_by_hand_with_terms_matched_by_name():
    row = pool([fit(a=1, b=0), fit(b=0, a=2), fit(a=3, b=0)]).loc["a"]
    assert row[["estimate", "within", "between"]].tolist() == [2, 1, 1]
    assert row["std_error"] ** 2 == pytest.approx(7 / 3)
    assert row["df"] == pytest.approx(2 * (7 / 4) ** 2)


@pytest.mark.filterwarnings("error")
def test_identical_fits_pool_to_themselves():
    one = ols("y ~ x", TABLE).fit()
    pooled = pool([one, one])
    assert pooled["std_error"].tolist() == pytest.approx(one.bse.tolist())
    assert pooled["df"].tolist() == pytest.approx([58 * 59 / 61] * 2)
    unlimited = pool([fit(a=0.0)] * 2, confidence=0.9).loc["a"]
    assert unlimited[["high", "p_value"]].tolist() == pytest.approx([1.644853627, 1])


def test_a_model_with_a_table_of_coefficients():
    one = mnlogit("y ~ x", TABLE).fit(disp=False)
    assert pool([one, one]).loc[("x", 1), "estimate"] == one.params.loc["x", 1]


@pytest.mark.parametrize(
    ("fits", "message"),
    [([fit(a=1)], "at least 2"), ([fit(a=1), fit(a=1, b=1)], "'b'"), ([TABLE] * 2, "statsmodels")],
)
def test_unpoolable_fits_are_explained(fits, message):
    with pytest.raises(InputError, match=message):
        pool(fits)
