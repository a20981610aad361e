"""Install whatever the tests need, and run them.

    python3 scripts/test.py [pytest arguments]
    python3 scripts/test.py --install-only
    python3 scripts/test.py --record-r        record R's outputs again

The package goes in .venv. R goes in .r-env, from conda-forge, if micromamba, mamba or conda is
there to fetch it. Both are kept until the file that describes them changes.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV, R_ENV = ROOT / ".venv", ROOT / ".r-env"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
R_PACKAGES = ROOT / "r_reference" / "environment.yml"


def fingerprint(description: Path, *settings: object) -> str:
    # Neither kind of environment survives a move, so the folder counts too.
    return hashlib.sha256(description.read_bytes() + repr((ROOT, settings)).encode()).hexdigest()


def is_installed(folder: Path, wanted: str) -> bool:
    stamp = folder / ".installed"
    return stamp.is_file() and stamp.read_text() == wanted


def install_r() -> "str | None":
    """Give the reason if R cannot be had."""
    wanted = fingerprint(R_PACKAGES)
    if is_installed(R_ENV, wanted):
        return None
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if installer is None:
        return "none of micromamba, mamba and conda is on the PATH"
    print("Installing R from conda-forge in .r-env", flush=True)
    shutil.rmtree(R_ENV, ignore_errors=True)
    command = [
        installer,
        "env",
        "create",
        "--quiet",
        "--yes",
        f"--prefix={R_ENV}",
        f"--file={R_PACKAGES}",
    ]
    if subprocess.run(command, env=os.environ | {"CONDA_CHANNELS": "conda-forge"}).returncode:
        return f"{Path(installer).name} could not install it"
    (R_ENV / ".installed").write_text(wanted)
    return None


def r_variables() -> "dict[str, str]":
    # Last on the PATH, because R's environment brings a Python of its own.
    programs = [os.environ["PATH"], str(R_ENV / "bin"), str(R_ENV / "Library" / "bin")]
    return {
        "PATH": os.pathsep.join(programs),
        "R_HOME": str(R_ENV / "lib" / "R"),
        "RPY2_CFFI_MODE": "ABI",
        "LABIMBALANCE_REQUIRE_R": "true",
    }


def run_python(arguments: "list[str]", variables: "dict[str, str]") -> int:
    return subprocess.run([PYTHON, *arguments], cwd=ROOT, env=variables).returncode


def install_package(extras: str, variables: "dict[str, str]") -> None:
    wanted = fingerprint(ROOT / "pyproject.toml", extras)
    if PYTHON.exists() and is_installed(VENV, wanted):
        return
    print("Installing labimbalance in .venv", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    if run_python([*pip, "--editable", f".[{extras}]"], variables):
        sys.exit("pip could not install the package. Its message is above.")
    (VENV / ".installed").write_text(wanted)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what tells an older Python so.
        sys.exit("labimbalance needs Python 3.11 or later.")
    why_no_r = install_r()
    if why_no_r and os.environ.get("CI", "").lower() == "true":
        sys.exit(f"CI must compare with a live R, but {why_no_r}.")
    variables = {**os.environ, **({} if why_no_r else r_variables())}
    # pip compiles nothing here, so without bytecode each of the tests' processes takes seconds.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    install_package("dev" if why_no_r else "dev,r", variables)
    if arguments == ["--install-only"]:
        return 0
    if arguments == ["--record-r"]:
        return run_python(["r_reference/record.py"], variables)
    status = run_python(["-m", "pytest", "--numprocesses", "auto", *arguments], variables)
    if why_no_r:
        print(f"\nR was not installed, because {why_no_r}.")
        print("Agreement with R was checked against its recorded outputs.")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
