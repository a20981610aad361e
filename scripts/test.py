"""Install whatever the tests need, and run them.

    python3 scripts/test.py [pytest arguments]
    python3 scripts/test.py --coverage [pytest arguments]
    python3 scripts/test.py --install-only
    python3 scripts/test.py --record-r        record R's outputs again

The package goes in .venv. R goes in .r-env, from conda-forge, if micromamba, mamba or conda is
there to fetch it.
"""

import os
import sys

from environments import PYTHON, install_package, install_r, run

COVERAGE = ["--cov", "--cov-report=term", "--cov-report=html:build/coverage"]
# Every core has a worker already, so a library's idle threads should sleep, not spin.
IDLE_THREADS = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}


def main(arguments: list[str]) -> int:
    why_no_r = install_r()
    if why_no_r and os.environ.get("CI", "").lower() == "true":
        sys.exit(f"CI must compare with a live R, but {why_no_r}.")
    # Elsewhere rpy2 may need a compiler, so R is reached through Rscript.
    install_package("dev,r" if not why_no_r and sys.platform == "linux" else "dev")
    if arguments == ["--install-only"]:
        return 0
    if arguments == ["--record-r"]:
        return run([PYTHON, "r_reference/record.py"])
    options = [new for old in arguments for new in (COVERAGE if old == "--coverage" else [old])]
    # Each worker keeps to its own run of files, so few fixtures and kernels are made twice.
    workers = ["--numprocesses=auto", "--dist=worksteal"]
    status = run([PYTHON, "-m", "pytest", *workers, *options], IDLE_THREADS)
    if why_no_r:
        print(f"\nR was not installed, because {why_no_r}.")
        print("Agreement with R was checked against its recorded outputs.")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
