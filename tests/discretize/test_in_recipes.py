"""Discretizers and samplers together, in either order, on a table of mixed types with gaps."""

import numpy as np
import pandas as pd
import pytest
from imblearn.combine import SMOTETomek
from sklearn.metrics import roc_auc_score

from labimbalance import Recipe
from labimbalance.discretize import ChiMergeDiscretizer, MDLPDiscretizer
from labimbalance.sampling import SMOTE, Adapted, OutlierSMOTE, TrimSBR


@pytest.fixture(scope="module")
def simulated():
    rng = np.random.default_rng(0)
    y = (np.arange(600) % 6 == 0).astype(int)
    X = pd.DataFrame(
        {
            "alt": np.exp(rng.normal(3 + 1.5 * y, 0.5)).round(),
            "hct": np.where(rng.random(600) < 0.1, np.nan, rng.normal(0.4, 0.04, 600)),
            "male": rng.random(600) < 0.5,
            "ward": rng.choice(["ED", "GP", "ICU"], 600),
        }
    )
    return X, y


@pytest.mark.parametrize("model", ["svm", "logistic"])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("discretizer", [MDLPDiscretizer(), ChiMergeDiscretizer()], ids=repr)
@pytest.mark.parametrize(
    "balance",
    ["multiple_downsize", "smote", OutlierSMOTE(), TrimSBR(), Adapted(SMOTETomek())],
    ids=repr,
)
def test_the_signal_survives(balance, discretizer, first, model, simulated):
    X, y = simulated
    recipe = Recipe(balance=balance, discretize=discretizer, discretize_first=first, model=model)
    pipeline = recipe.build(0).fit(X[:300], y[:300])
    assert roc_auc_score(y[300:], pipeline.decision_function(X[300:])) > 0.8


def test_smote_keeps_intervals_whole(simulated):
    X, y = simulated
    binned = ChiMergeDiscretizer().fit_transform(X[["alt", "ward"]], y)
    new_X, _ = SMOTE().fit_resample(binned, y)
    assert new_X.dtypes.equals(binned.dtypes)
    assert new_X.notna().all(axis=None)
