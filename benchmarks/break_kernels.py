"""Break each compiled function in turn, and show that `validate` then fails.

Every fault is written into one copy of the package, behind a switch that is read as the code runs,
so the copy compiles only once. Each fault then gets a forked process. It needs no R.
"""

import argparse
import ast
import multiprocessing
import os
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

from _faults import FAULTS
from _harness import HERE, Targets

_COMPILERS = {"kernel", "helper", "inlined", "pasted", "allocating", "fused"}
_PATIENCE = 60
_SWITCH = """
import llvmlite.binding, numba, numpy
from numba.core import cgutils

switch = numpy.full(1, -1)
llvmlite.binding.add_symbol("labimbalance_fault", switch.ctypes.data)

@numba.extending.intrinsic
def _read(_):
    def load(context, builder, *_):
        name, module = "labimbalance_fault", builder.module
        kind = context.get_value_type(numba.int64)
        place = module.globals.get(name) or cgutils.add_global_variable(module, kind, name)
        return builder.load(place)
    return numba.int64(), load

def fault():
    return switch[0]

numba.extending.overload(fault)(lambda: lambda: _read())
"""


class Planter(ast.NodeTransformer):
    """Turns the first `sound` expression into one that is `broken` while the switch says so."""

    def __init__(self, number: int, sound: str, broken: str) -> None:
        self.sound = ast.unparse(ast.parse(sound))
        self.switched = ast.parse(f"({broken}) if fault() == {number} else ({sound})", mode="eval")
        self.is_planted = False

    def visit(self, node: ast.AST) -> ast.AST:
        is_read = isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", 0), ast.Store)
        if is_read and not self.is_planted and ast.unparse(node) == self.sound:
            self.is_planted = True
            return self.switched.body
        return self.generic_visit(node)


def plant_faults(package: Path) -> list[str]:
    """Rewrite the copy, and name its faults in the order of their numbers."""
    names: list[str] = []
    for file, lines in FAULTS.items():
        module = ast.parse((package / file).read_text(encoding="utf-8"))
        compiled = {
            node.name: node
            for node in module.body
            if isinstance(node, ast.FunctionDef)
            for marker in node.decorator_list
            if _COMPILERS & {getattr(part, "id", "") for part in ast.walk(marker)}
        }
        for line in lines.strip().splitlines():
            function, sound, broken = line.strip().split(" | ")
            planter = Planter(len(names), sound, broken)
            planter.visit(compiled.pop(function))
            if not planter.is_planted:
                sys.exit(f"{function} in {file} no longer holds {sound}. Update _faults.py.")
            names.append(f"{Path(file).stem}.{function}")
        if compiled:
            sys.exit(f"Give {list(compiled)} in {file} a fault in _faults.py.")
        text = f"from _switch import fault\n{ast.unparse(module)}"
        (package / file).write_text(text, encoding="utf-8")
    return names


def first_failure(fault: int) -> str | None:
    """The first case that fails, trying a method at a time to save running the rest."""
    import _switch

    from labimbalance.validation import _cases, _run, validate

    _switch.switch[0] = fault
    warnings.simplefilter("ignore")
    for name in _cases.FAMILY_NAMES:
        _run.FAMILY_NAMES = (name,)
        for check in validate(None, live=False).checks.query("not passed").itertuples():
            return f"{name}: {check.case}{' (did not run)' if check.problem else ''}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", help="only these, such as _small_nodes.find_cuts")
    options, targets = parser.parse_args(), Targets()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        for name in ("labimbalance", "r_reference", "data_schemas"):
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(HERE.parent / name, copy / name, ignore=unwanted)
        (copy / "_switch.py").write_text(_SWITCH)
        names = plant_faults(copy / "labimbalance")
        os.environ["NUMBA_CACHE_DIR"] = str(copy / "kernels")
        sys.path.insert(0, str(copy))
        if failure := first_failure(-1):
            sys.exit(f"With no fault, validate already fails: {failure}")
        print(f"With no fault, validate passes. There are {len(names)} faults.")
        for number, name in enumerate(names):
            if options.functions and name not in options.functions:
                continue
            with multiprocessing.get_context("fork").Pool(1) as process:
                try:
                    failure = process.apply_async(first_failure, [number]).get(_PATIENCE)
                except multiprocessing.TimeoutError:
                    targets.check(name, "validate hung or crashed, and gave no verdict", False)
                    continue
            targets.check(name, failure or "validate passed", failure is not None)
    targets.finish()


if __name__ == "__main__":
    main()
