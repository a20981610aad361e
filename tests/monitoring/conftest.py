import pytest
from monitored_rows import QUICK, patients

import labimbalance as li


@pytest.fixture(scope="module")
def model():
    return li.run_study(patients(4000, 0), "y", patient_id="MRN", **QUICK).final_model(n_jobs=1)
