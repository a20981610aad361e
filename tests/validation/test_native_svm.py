import numpy as np
import pandas as pd
import pytest

from labimbalance.models import SVM
from labimbalance.validation._folder import REFERENCE


@pytest.mark.parametrize("kernel", ["radial", "linear", "polynomial", "sigmoid"])
def test_decision_values_are_those_of_e1071(live_r, kernel):
    table = pd.read_csv(REFERENCE / "dmwr" / "numeric.csv", dtype={"hbsag": "category"})
    expected = live_r.run(
        f'fit <- e1071::svm(hbsag ~ ., d[1:300, ], kernel = "{kernel}")\n'
        'attr(predict(fit, d, decision.values = TRUE), "decision.values")',
        d=table,
    )
    X, y = table.drop(columns="hbsag"), table["hbsag"]
    found = SVM(kernel=kernel).fit(X[:300], y[:300]).pairwise_decision_values(X)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)
