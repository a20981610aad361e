"""Where compiled kernels are kept, when the package's own folder cannot be written to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import labimbalance

DRAW = """
from labimbalance import _streams
assert 0 < _streams.uniform(_streams.new_stream(0)) < 1
print(_streams.__file__, bool(_streams.uniform.stats.cache_hits), sep="\\n")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The user's cache folder is set by XDG.")
@pytest.mark.parametrize("has_user_cache", [True, False])
def test_a_read_only_installation_compiles_into_the_users_cache(tmp_path, has_user_cache):
    package, cache = tmp_path / "labimbalance", tmp_path / "cache"
    source = Path(labimbalance.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in the way stops even root, which permissions would not.
    (package / "__pycache__").touch()
    cache.mkdir() if has_user_cache else cache.touch()
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    variables |= {"XDG_CACHE_HOME": str(cache), "PYTHONPATH": str(tmp_path)}
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", DRAW], cwd=tmp_path, env=variables, text=True
        )
        for _ in range(2)
    ]
    assert [run.splitlines() for run in runs] == [
        [str(package / "_streams.py"), str(was_cached)] for was_cached in (False, has_user_cache)
    ]
