import pandas as pd
import pytest

import labimbalance as li
from labimbalance.impute import KNNImputer, MICEImputer


@pytest.mark.parametrize("source", ["Vienna", "San Raffaele"])
def test_both_imputers_run_once_a_split_on_real_data(real_data, monkeypatch, source):
    if source == "Vienna":
        data = pd.read_csv(real_data / "vienna_bacteraemia.csv", nrows=2000).drop(columns="ID")
        outcome, positive = "BloodCulture", "yes"
    else:
        data, outcome, positive = real_data / "san_raffaele_covid.xlsx", "SWAB", 1
    seen = []
    for imputer in (KNNImputer, MICEImputer):

        def learn(self, values, columns, original=imputer._learn):
            seen.append(columns.names)
            original(self, values, columns)

        monkeypatch.setattr(imputer, "_learn", learn)
    recipes = li.recipe_grid(impute=["knn", "mice"], balance=[None, "smote"], model=["logistic"])
    options = {"cv": 3, "calibrate": False, "n_jobs": 1, "progress": False}
    study = li.run_study(data, outcome, positive=positive, recipes=recipes, **options)
    assert (study.summary()["auc"] > 0.65).tolist() == [True] * 4
    assert len(seen) == 2 * 3
    assert not any(outcome in names for names in seen)
