"""The papers' ensemble on real tables, against figures measured with scikit-learn."""

import pytest

import labimbalance as li

NOT_PREDICTORS = {"participant_id", "cycle", "hbsag", "anti_hbc", "anti_hcv", "hcv_rna"}


@pytest.mark.parametrize(
    ("file", "outcome", "exclude", "auc"),
    [
        ("nhanes_hepatitis.csv.gz", "anti_hcv", NOT_PREDICTORS - {"anti_hcv"}, 0.863),
        ("nhanes_hepatitis.csv.gz", "hbsag", NOT_PREDICTORS - {"hbsag"}, 0.766),
        ("vienna_bacteraemia.csv", "BloodCulture", [], 0.771),
    ],
)
def test_eleven_downsized_svms(real_data, file, outcome, exclude, auc):
    settings = {"recipes": [li.Recipe(balance="multiple_downsize")], "cv": 5, "calibrate": False}
    study = li.run_study(real_data / file, outcome, exclude=exclude, progress=False, **settings)
    assert study.summary()["auc"].item() == pytest.approx(auc, abs=0.02)
