"""Install the package in .venv, and R in .r-env. Each is kept until its description changes."""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Mapping, Sequence
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells an older Python so.
    sys.exit("labimbalance needs Python 3.11 or later.")

ROOT = Path(__file__).resolve().parent.parent
VENV, R_ENV = ROOT / ".venv", ROOT / ".r-env"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
R_PACKAGES = ROOT / "r_reference" / "environment.yml"


def fingerprint(description: Path) -> str:
    # Neither kind of environment survives a move, so the folder counts too.
    return hashlib.sha256(description.read_bytes() + os.fsencode(ROOT)).hexdigest()


def is_current(stamp: Path, description: Path) -> bool:
    return stamp.is_file() and stamp.read_text() == fingerprint(description)


def install_r() -> "str | None":
    """Give the reason if R cannot be had."""
    stamp = R_ENV / ".installed"
    if is_current(stamp, R_PACKAGES):
        return None
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if installer is None:
        return "none of micromamba, mamba and conda is on the PATH"
    print("Installing R from conda-forge in .r-env", flush=True)
    shutil.rmtree(R_ENV, ignore_errors=True)
    create = [installer, "env", "create", "--quiet", "--yes"]
    command = [*create, f"--prefix={R_ENV}", f"--file={R_PACKAGES}"]
    if subprocess.run(command, env=os.environ | {"CONDA_CHANNELS": "conda-forge"}).returncode:
        return f"{Path(installer).name} could not install it"
    stamp.write_text(fingerprint(R_PACKAGES))
    return None


def r_variables() -> dict[str, str]:
    """What a process needs to find the R in .r-env, if there is one."""
    if not is_current(R_ENV / ".installed", R_PACKAGES):
        return {}
    # Last on the PATH, because R's environment brings a Python of its own.
    programs = [os.environ["PATH"], str(R_ENV / "bin")]
    if os.name == "nt":  # Windows finds R's libraries through the PATH too.
        programs += [str(R_ENV / name) for name in ("Library/bin", "Scripts", "lib/R/bin/x64")]
    return {
        "PATH": os.pathsep.join(programs),
        "R_HOME": str(R_ENV / "lib" / "R"),
        "RPY2_CFFI_MODE": "ABI",
        "LABIMBALANCE_REQUIRE_R": "true",
    }


def run(command: Sequence["str | Path"], settings: "Mapping[str, str] | None" = None) -> int:
    variables = {**os.environ, **r_variables(), **(settings or {})}
    # Nothing is compiled on installing, so without bytecode each new process takes seconds.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.run(command, cwd=ROOT, env=variables).returncode


def install_package(extras: str) -> None:
    """With uv if that is on the PATH, because it is several times as quick as pip."""
    stamp, description = VENV / f".installed-{extras}", ROOT / "pyproject.toml"
    if PYTHON.exists() and is_current(stamp, description):
        return
    print("Installing labimbalance in .venv", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if uv := shutil.which("uv"):
        install = [uv, "pip", "install", f"--python={PYTHON}"]
    else:
        install = [str(PYTHON), "-m", "pip", "install", "--no-compile"]
    if run([*install, "--quiet", "--editable", f".[{extras}]"]):
        sys.exit("The package could not be installed. The installer's message is above.")
    stamp.write_text(fingerprint(description))
