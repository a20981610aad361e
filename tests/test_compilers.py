"""Other processes compile a cold cache. They cost nothing otherwise, and never stop a job."""

import subprocess
import sys
import threading
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from numba.core import event
from sklearn.linear_model import LogisticRegression

import labimbalance as li
from labimbalance._numeric import compilers, jit, streams
from labimbalance.study.rehearsals import rehearsals

NOTICE = "Compiling, once per installation"


@pytest.fixture
def started(monkeypatch, tmp_path):
    """The processes that are started, with the cache empty."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    processes, start = [], compilers._start_process
    monkeypatch.setattr(
        compilers, "_start_process", lambda: processes.append(start()) or processes[-1]
    )
    return processes


def draw():
    """As a new process would, which has loaded nothing."""
    return jit.kernel(streams.uniform.function)(streams.new_stream(0))


def first_number():
    """By numpy's Mersenne Twister."""
    twister = np.random.RandomState()
    twister.set_state(("MT19937", streams.new_stream(0)[:-1], 624))
    return twister.randint(2**32, dtype=np.uint32) / 2**32


def job(n_cores):
    """A job that draws once, and has one rehearsal that draws and one that fails."""
    seen = SimpleNamespace(notices=[], rehearsed=[])
    steps = [lambda: seen.rehearsed.append(draw()), lambda: 1 / 0]
    threads = threading.active_count()
    with (
        compilers.compiling(n_cores, steps, seen.notices.append),
        event.install_recorder("numba:compile") as compiled,
    ):
        assert draw() == first_number()
    assert threading.active_count() <= threads
    seen.compiled_here = any(each.is_start for _, each in compiled.buffer)
    return seen


def test_another_process_compiles_once_and_is_gone_afterwards(started):
    cold = job(2)
    assert not cold.compiled_here
    assert f"{NOTICE} (1 of 2 steps)" in cold.notices
    assert [process.returncode is not None for process in started] == [True]
    assert vars(job(2)) == {"notices": [], "rehearsed": [], "compiled_here": False}
    assert len(started) == 1


def test_one_core_starts_no_process_and_still_counts_the_steps(started):
    seen = job(1)
    assert (started, seen.rehearsed) == ([], [first_number()])
    assert list(dict.fromkeys(seen.notices)) == [
        f"{NOTICE} (0 of 2 steps)",
        f"{NOTICE} (1 of 2 steps)",
        None,
    ]


@pytest.mark.parametrize("executable", [sys.executable, "/absent/python", "/usr/bin/R", None])
def test_without_a_working_process_the_job_compiles_for_itself(started, monkeypatch, executable):
    monkeypatch.setattr(compilers, "_PROGRAM", "print('no numba here')")
    monkeypatch.setattr(sys, "executable", executable)
    assert job(2).compiled_here
    assert len(started) <= 1


def test_nor_does_it_wait_for_ever_on_a_process_that_hangs(started, monkeypatch):
    monkeypatch.setattr(compilers, "_PROGRAM", "import time; time.sleep(600)")
    monkeypatch.setattr(compilers, "_PATIENCE", 0.1)
    assert job(2).compiled_here
    assert all(process.poll() is not None for process in started)


def test_a_compiling_process_loads_scikit_learn_only_for_a_kernel_that_needs_it():
    program = """
import sys
from labimbalance._numeric.compilers import _defer_packages
_defer_packages()
import labimbalance.models.boosting._kernel, labimbalance.models.forest._kernel
import labimbalance.models.svm._solver, labimbalance.sampling.interpolation
assert "sklearn" not in sys.modules
import labimbalance.r._forest.growth, labimbalance.impute.mice.linear
from labimbalance.models import SVM
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_unwritable_cache_starts_nothing(started, monkeypatch):
    monkeypatch.setattr(jit._Kernel, "cached", jit._Kernel._uncached)
    assert vars(job(2)) == {"notices": [NOTICE, None], "rehearsed": [], "compiled_here": True}
    assert not started


def test_an_interrupted_job_leaves_no_process(started, monkeypatch):
    monkeypatch.setattr(compilers, "_PROGRAM", "import time; time.sleep(600)")

    def interrupt(*_):
        while not started:
            threading.Event().wait(0.01)
        raise KeyboardInterrupt

    monkeypatch.setattr(compilers._Compilers, "_wait", interrupt)
    with pytest.raises(KeyboardInterrupt), compilers.compiling(2, [], print):
        draw()
    assert started[0].returncode is not None


def test_each_named_step_is_rehearsed_once_and_no_estimator_of_the_users():
    own = li.Recipe(balance="smote", model=LogisticRegression())
    blend = li.Recipe.blend([own, li.Recipe(balance="smote", model="svm")])
    steps = {each.args for each in rehearsals([own, blend])}
    assert len(rehearsals([own, blend])) == len(steps)
    assert steps == {("impute", "median"), ("balance", "smote"), ("model", "svm")}


def test_the_default_steps_rehearse_without_a_fault_or_a_warning(recwarn):
    for rehearse in rehearsals(li.default_recipes()):
        rehearse()
    assert not recwarn.list
