import pytest
from tables_for_tests import base_table

import labimbalance as li


def run(recipe, **settings):
    return li.run_study(
        base_table(600, 90, 1.5), "y", recipes=[recipe], cv=3, progress=False, **settings
    )


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("balance", ["downsize", "multiple_downsize"])
def test_tuning_picks_the_sound_setting_and_refits_with_it(calibrate, balance):
    study = run(li.Recipe(balance=balance, tune={"gamma": [3000, 0.05]}), calibrate=calibrate)
    assert (study.scores["settings"] == "gamma=0.05").all()
    assert study.tuning()["chosen"].tolist() == [0, 1]
    fixed = run(li.Recipe(balance=balance, model=li.models.SVM(gamma=0.05)), calibrate=calibrate)
    assert study.scores["f1"].tolist() == fixed.scores["f1"].tolist()


def test_the_oversampling_rate_can_be_tuned():
    study = run(li.Recipe(balance="smote", model="logistic", tune="over"))
    assert len(study.tuning()) == 5
    rates = study.scores["settings"].str.removeprefix("balance__over=").astype(int)
    assert study.balancing()["achieved"].iloc[1] == pytest.approx(60 * (1 + rates.mean() / 100))


def test_a_candidate_that_fails_never_wins():
    study = run(li.Recipe(balance="downsize", tune={"cost": [-1, 1]}))
    assert study.tuning()["inner_value"].isna().tolist() == [True, False]
    assert (study.scores["settings"] == "cost=1").all()


@pytest.mark.parametrize(
    ("tune", "message"),
    [
        ({"cots": [1, 2]}, "Did you mean 'cost'"),
        ({"cost": 1}, "list of values"),
        ("over", "balance__over"),
        ({"cost": range(1, 100), "gamma": range(1, 100)}, "limit is 500"),
    ],
)
def test_a_bad_grid_is_refused_at_once(tune, message):
    with pytest.raises(li.InputError, match=message):
        li.Recipe(tune=tune)
