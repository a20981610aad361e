"""The first default study after installing, with its report: a new process and an empty cache.

The time runs from starting Python to the written report. A second run shows what is left once the
kernels are compiled. `--beside` names a checkout of another release, such as 0.2.0.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from _harness import CORES, HERE, Targets, real_file, use_equal_cores

_LIVER_DISEASE = ["1=Hepatitis", "2=Fibrosis", "3=Cirrhosis"]
STUDIES = {
    "san_raffaele_covid.xlsx": {"outcome": "SWAB"},
    "uci_hcv.csv": {"outcome": "Category", "positive": _LIVER_DISEASE},
}


def cold_and_warm(checkout: Path, name: str) -> tuple[float, float]:
    settings = STUDIES[name] | {"n_jobs": CORES, "progress": False}
    program = (
        "import labimbalance as li; "
        f"li.run_study({str(real_file(name).resolve())!r}, **{settings!r}).report('report.html')"
    )
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"PYTHONPATH": str(checkout.resolve()), "NUMBA_CACHE_DIR": folder}

        def seconds() -> float:
            start, command = perf_counter(), [sys.executable, "-W", "ignore", "-c", program]
            subprocess.run(command, cwd=folder, env=variables, check=True)
            return perf_counter() - start

        return seconds(), seconds()


def medians(checkout: Path, name: str, repeats: int) -> list[float]:
    # As pip does when it installs.
    subprocess.run(
        [sys.executable, "-m", "compileall", "-q", checkout / "labimbalance"], check=True
    )
    runs = [cold_and_warm(checkout, name) for _ in range(repeats)]
    return list(map(median, zip(*runs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, metavar="PATH")
    parser.add_argument("--files", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    use_equal_cores()
    targets = Targets()
    for name in options.files:
        cold, warm = medians(HERE.parent, name, options.repeats)
        print(f"{name}: first run {cold:.1f} s, second run {warm:.1f} s", flush=True)
        if options.beside:
            theirs, their_warm = medians(options.beside, name, options.repeats)
            targets.speed("  first run", cold, options.beside.name, theirs, at_least=2)
            print(f"  {options.beside.name}'s second run {their_warm:.1f} s", flush=True)
    targets.finish()


if __name__ == "__main__":
    main()
