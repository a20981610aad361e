"""Every step beside its fastest peer, on tables of each size and shape.

The target is twice the peer's speed at 10,000 rows, and no less than it at other sizes or for one
row. A peer that is plainly slower than the target needs is stopped, and its ratio is a lower bound.
Add 100,000 rows with `--rows 300 10000 100000`, which takes several times as long.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from pathlib import Path
from typing import NamedTuple

from _harness import HERE, Targets, median_seconds, run_r, steady_seconds, use_equal_cores
from _steps import STEPS, Data, Work
from _tables import SHAPES, SIZES, grid_table

import labimbalance as li

_HOMES = li, li.discretize, li.impute, li.models, li.prepare, li.sampling


class Cell(NamedTuple):
    step: str
    n_rows: int
    peer: str
    ratio: float
    stopped: bool
    megabytes: float

    @property
    def target(self) -> int:
        return 2 if self.n_rows == 10_000 and self.step != "Score one row" else 1

    def __str__(self) -> str:
        digits = f"{self.ratio:.0f}" if self.ratio >= 9.95 else f"{self.ratio:.1f}"
        text = "over " * self.stopped + digits
        return text if self.ratio >= self.target else f"**{text}**"


class Peers:
    def __init__(self) -> None:
        python = Path(os.environ.get("LABIMBALANCE_PEERS", HERE.parent / ".peers/bin/python"))
        if not python.exists():
            sys.exit("The peers need an environment of their own; see benchmarks/_peers.py.")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([python, HERE / "_peers.py"], text=True, **pipes)
        self._ask("", Path(), 0)  # Nothing is timed while they are imported.

    def _ask(self, step: str, folder: Path, limit: float) -> dict[str, float | None]:
        print(json.dumps([step, str(folder), limit]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def fastest(self, step: str, data: Data, ours: float) -> tuple[str, float, bool]:
        """Its name, its seconds, and whether it was stopped."""
        limit = max(min(12 * ours, 1), 2.2 * ours, 0.25)
        times = self._ask(step, data.folder, limit)
        if step == "RandomForest fit":
            data.mixed.assign(y=data.y).to_csv(data.folder / "filled.csv", index=False)
            answer = run_r("forest_peer.R", data.folder / "filled.csv", limit)
            times["ranger"] = float(answer[0]) if answer else None
        finished = {name: each for name, each in times.items() if each and not math.isnan(each)}
        if finished:
            return *min(finished.items(), key=lambda pair: pair[1]), False
        name = next(iter(times))
        return name, math.nan if times[name] else limit, True


def measure(work: Work, traced: bool) -> tuple[float, float]:
    """Seconds; and if `traced`, the most megabytes held by Python, numpy and our kernels."""
    if traced:
        tracemalloc.start()
    seconds = median_seconds(work, 1, warm_up=False)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    if traced and seconds < 3:  # Otherwise tracing is too small a part to matter.
        seconds = median_seconds(work, 1, warm_up=False)
    return steady_seconds(work, seconds), peak


def warm_up(steps: list[str]) -> None:
    """Load or compile the kernels, so that a slow step needs only one run."""
    for shape in ("narrow numeric", "narrow mixed"):
        with tempfile.TemporaryDirectory() as folder:
            data = Data(grid_table(shape, 200), Path(folder))
            for step in steps:
                STEPS[step](data)()


def print_summary(cells: list[Cell], sizes: list[int]) -> None:
    """For each size, the lowest ratio among the shapes; and the most memory at the largest."""
    headings = [f"{size:,}{' rows' * (size == sizes[0])}" for size in sizes]
    print(f"\n| Step | Fastest peer | {' | '.join(headings)} | Peak MB |")
    print("|---" * (len(sizes) + 3) + "|")
    for step in dict.fromkeys(cell.step for cell in cells):
        own = [cell for cell in cells if cell.step == step]
        timed = [cell for cell in own if not math.isnan(cell.ratio)]
        worst = [
            min((c for c in timed if c.n_rows == size), key=lambda c: c.ratio, default=None)
            for size in sizes
        ]
        peers = ", ".join(dict.fromkeys(cell.peer for cell in worst if cell))
        ratios = " | ".join(str(cell or "not measured") for cell in worst)
        megabytes = math.ceil(max(cell.megabytes for cell in own))
        print(f"| {with_code_type(step)} | {peers} | {ratios} | {megabytes} |")


def with_code_type(step: str) -> str:
    name = re.split("[ ,]", step)[0]
    return step.replace(name, f"`{name}`", 1) if any(name in dir(x) for x in _HOMES) else step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", default=[""], help="parts of the steps' names")
    parser.add_argument("--rows", nargs="+", type=int, default=SIZES)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    options = parser.parse_args()
    use_equal_cores()
    warnings.simplefilter("ignore")
    steps = [step for step in STEPS if any(part in step for part in options.steps)]
    targets, peers, cells = Targets(), Peers(), []
    warm_up(steps)
    for n_rows in options.rows:
        for shape in options.shapes:
            if (table := grid_table(shape, n_rows)) is None:
                continue
            print(f"\n{n_rows:,} rows, {shape}")
            with tempfile.TemporaryDirectory() as folder:
                data = Data(table, Path(folder))
                for step in steps:
                    if (work := STEPS[step](data)) is None:
                        continue
                    ours, megabytes = measure(work, n_rows == max(options.rows))
                    peer, theirs, stopped = peers.fastest(step, data, ours)
                    cells.append(Cell(step, n_rows, peer, theirs / ours, stopped, megabytes))
                    label = f"{peer}, stopped at" if stopped else peer
                    targets.speed(step, ours, label, theirs, cells[-1].target)
    print_summary(cells, options.rows)
    targets.finish()


if __name__ == "__main__":
    main()
