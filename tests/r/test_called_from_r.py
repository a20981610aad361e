"""The R vignette and `called_from_r.R`, in one R that holds this Python."""

import os
import subprocess
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import Literal

import pandas as pd
import pytest
from numpy.typing import ArrayLike

import labimbalance as li
from labimbalance.r.bridge._parameters import Given, as_meant
from labimbalance.r.bridge.calls import connect
from labimbalance.tables.io.statistical.variables import Variable

HERE = Path(__file__).parent


def test_a_study_from_r_gives_pythons_risks_in_ordinary_data_frames(live_r, tmp_path):
    (rscript,) = live_r.run('file.path(R.home("bin"), "Rscript")')
    done = subprocess.run(
        [rscript, HERE / "called_from_r.R", HERE.parents[1] / "vignettes/11_called_from_r.R"],
        cwd=tmp_path,
        env=os.environ | {"RETICULATE_PYTHON": sys.executable},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "report.html").exists()
    in_r = pd.read_csv(tmp_path / "risks.csv", index_col=0)["risk"]
    rows = li.simulate_hepatitis(600, 80).iloc[in_r.index - 1]
    risks = li.load_model(tmp_path / "hbsag.model").predict_risk(rows)
    assert in_r.to_numpy() == pytest.approx(risks, abs=1e-12, nan_ok=True)


def test_the_import_survives_a_variable_named_r(monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "r", 0.5, raising=False)
    with pytest.warns(UserWarning, match="import it before assigning to r"):
        connect()


@pytest.mark.parametrize(
    ("values", "names", "annotation", "meant"),
    [
        ([1.0], [], int | None, 1),
        ([1.0], [], float, 1.0),
        ([1.5], [], int, 1.5),
        ([1.0], ["a"], int, 1),
        (["ALT"], [], list[str] | None, ["ALT"]),
        (["all"], [], Literal["all"] | list[str], "all"),
        (["0h", "24h"], [], str | tuple[str, str], ("0h", "24h")),
        (["a", "b"], [], Hashable | ArrayLike, ["a", "b"]),
        ([5.0], ["yes"], dict[str, float] | None, {"yes": 5}),
        ([2.0, 4.0], ["a", "b"], list[int], [2, 4]),
    ],
)
def test_a_parameters_type_says_what_a_vector_means(values, names, annotation, meant):
    assert repr(as_meant(Given(Variable(pd.Series(values)), names), annotation)) == repr(meant)
