"""The API reference: a page for each name in the `__all__` of each public package."""

import inspect
import json
import os
from collections import Counter
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import labimbalance

# Only the order is set here. Any other public name follows under "Other".
TOPICS = {
    "Reading an export": "read_table pivot_results join_outcomes LabTable draft_schema "
    "write_table simulate_hepatitis",
    "Running a study": "run_study Study load_study ByDate BySite table_one compare_recipes "
    "compare_studies",
    "Recipes": "Recipe recipe_grid default_recipes strong_recipes paper_recipes",
    "Using a model": "FinalModel load_model Evaluation Monitoring",
}
# What the manual's examples call their objects.
INSTANCES = {"study": "Study", "model": "FinalModel", "table": "LabTable"}
INSTANCES |= {"evaluation": "Evaluation", "monitoring": "Monitoring"}


def exported(package: ModuleType) -> dict[str, Any]:
    return {name: getattr(package, name) for name in package.__all__}


def packages() -> list[ModuleType]:
    inner = filter(inspect.ismodule, exported(labimbalance).values())
    return list(dict.fromkeys([labimbalance, *inner, import_module("labimbalance.validation")]))


def public() -> dict[str, Any]:
    """Each public object under its full name. One that is exported twice has its shorter name."""
    top = exported(labimbalance)
    return {
        f"{package.__name__}.{name}": value
        for package in packages()
        for name, value in exported(package).items()
        if not inspect.ismodule(value) and (package is labimbalance or top.get(name) is not value)
    }


def members(value: Any) -> list[str]:
    """A class's methods and properties, except other libraries' and those marked as internal."""
    kinds = (property, cached_property, classmethod, staticmethod)
    ours = [
        base
        for base in (value.__mro__ if inspect.isclass(value) else ())
        if base.__module__.startswith("labimbalance")
    ]
    names = {
        name
        for base in ours
        for name, member in vars(base).items()
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, kinds))
    }
    return sorted(name for name in names if not _doc(getattr(value, name)).startswith("Internal:"))


def links() -> dict[str, str]:
    """The entry of each name, in each of the ways that the manual writes it."""
    objects = public()
    uses = Counter(path.rpartition(".")[2] for path in objects)
    found = {f"li.{_short(each.__name__)}": f"api/{each.__name__}.md" for each in packages()[1:]}
    for path, value in objects.items():
        name = path.rpartition(".")[2]
        spellings = [path, f"li.{_short(path)}"]
        # A bare word such as `sample` or `smote` is more often an argument or a value.
        if uses[name] == 1 and not (name.isalpha() and name.islower()):
            spellings.append(name)
        found |= dict.fromkeys(spellings, f"api/{path}.md")
        spellings += [word for word, kind in INSTANCES.items() if kind == name]
        for member in members(value):
            entry = f"api/{path}.md#{path}.{member}"
            found |= {f"{spelling}.{member}": entry for spelling in spellings}
    return found


def write(source: Path) -> list[Any]:
    """Write the pages, add their index to api.md, and give their navigation."""
    (source / "api").mkdir()
    objects = public()
    for path, value in objects.items():
        # A class such as Study is returned, never called, so its constructor is of no interest.
        is_called = "Parameters\n---" in _doc(value)
        options = json.dumps(
            {"members": members(value), "heading": _short(path), "merge_init_into_class": is_called}
        )
        page = f"---\ntitle: {_short(path)}\n---\n\n::: {path}\n    options: {options}\n"
        _create(source / "api" / f"{path}.md", page)

    topics = {title: names.split() for title, names in TOPICS.items()}
    placed = {name for names in topics.values() for name in names}
    topics["Other"] = [n for n in _names(labimbalance) if n not in placed]
    index: list[str] = []
    nav: list[Any] = []
    for title, names in topics.items():
        index.append(f"## {title}\n\n{_table(labimbalance, names, objects, 'api/')}")
        nav.append({title: [{name: f"api/labimbalance.{name}.md"} for name in names]})

    rows = []
    for package in packages()[1:]:
        title, page = f"li.{_short(package.__name__)}", f"api/{package.__name__}.md"
        rows.append(f"| [`{title}`]({page}) | {_summary(package)} |")
        options = json.dumps({"members": False, "show_root_heading": False})
        docstring = f"::: {package.__name__}\n    options: {options}"
        table = _table(package, _names(package), objects, "")
        _create(source / page, f"# {title}\n\n{docstring}\n\n{table}\n")
        paths = {name: f"{package.__name__}.{name}" for name in _names(package)}
        own = [{name: f"api/{path}.md"} for name, path in paths.items() if path in objects]
        nav.append({title: [{"Overview": page}, *own]})
    index.append("\n".join(["## Subpackages\n\n| Name | Purpose |\n|---|---|", *rows]))
    with (source / "api.md").open("a", encoding="utf-8") as file:
        file.write("\n" + "\n\n".join(index) + "\n")
    return nav


def variables() -> dict[str, str]:
    """For the process that reads the docstrings, so that it finds this package too."""
    folders = [Path(__file__).parent.parent, Path(labimbalance.__file__).parent.parent]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def _create(file: Path, text: str) -> None:
    # Never over another: on Windows and macOS, names that differ only in case are one file.
    with file.open("x", encoding="utf-8") as opened:
        opened.write(text)


def _short(path: str) -> str:
    return path.removeprefix("labimbalance.")


def _names(package: ModuleType) -> list[str]:
    found = [name for name, value in exported(package).items() if not inspect.ismodule(value)]
    return sorted(found, key=str.lower)


def _doc(value: Any) -> str:
    return inspect.getdoc(value) or ""


def _summary(value: Any) -> str:
    if not (callable(value) or inspect.ismodule(value)):
        return "A constant."
    return " ".join(_doc(value).partition("\n\n")[0].split())


def _table(package: ModuleType, names: list[str], objects: dict[str, Any], folder: str) -> str:
    rows = ["| Name | Purpose |", "|---|---|"]
    for name in names:
        path = f"{package.__name__}.{name}"
        page = path if path in objects else f"labimbalance.{name}"
        rows.append(f"| [`{name}`]({folder}{page}.md) | {_summary(getattr(package, name))} |")
    return "\n".join(rows)
