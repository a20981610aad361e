import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer as PeerImputer

from labimbalance import InputError, read_table
from labimbalance.impute import compare_imputers


def related(n=600):
    rng = np.random.default_rng(0)
    alt = rng.normal(size=n)
    columns = {"alt": alt, "ast": alt + rng.normal(size=n) / 10, "noise": 10 * rng.normal(size=n)}
    return pd.DataFrame(columns).assign(sex=rng.choice(["F", "M"], n))


def test_only_related_analytes_can_be_recovered():
    scores = compare_imputers(related())
    assert list(scores) == ["hidden", "measure", "median", "knn", "mice", "best"]
    assert (scores.loc["alt", ["knn", "mice"]] < scores.loc["alt", "median"] / 2).all()
    assert scores.loc["noise", "best"] == "median"
    assert scores.loc["noise", "median"] == pytest.approx(10 * (2 / np.pi) ** 0.5, rel=0.2)
    assert scores.loc["sex", "measure"] == "share wrong"
    assert scores.loc["sex", "knn"] == pytest.approx(0.5, abs=0.12)
    assert scores.equals(compare_imputers(related()))


def test_tests_that_go_missing_together_are_hidden_together():
    table = related()
    table.loc[:99, ["alt", "ast"]] = np.nan
    scores = compare_imputers(table, hide="panels")
    assert scores.index.tolist() == ["alt", "ast"]
    assert set(scores["best"]) == {"median"}


def test_a_lab_table_is_read_as_its_data():
    table = read_table(related(100))
    assert compare_imputers(table).equals(compare_imputers(table.data))


def test_any_imputer_can_take_part():
    scores = compare_imputers(related().iloc[:, :2].to_numpy(), {"peer": PeerImputer()})
    assert (scores["peer"] < 0.4).all()


@pytest.mark.parametrize("options", [{"share": 10}, {"hide": "panels"}, {"imputers": ["knn"]}])
def test_bad_settings_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        compare_imputers(related(), **options)
