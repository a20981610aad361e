"""Make the reference agree with `help()`, where reading the source alone would not."""

import inspect
import re
from itertools import groupby
from typing import Any

import griffe
from environments import ROOT

from docs_site import api

_MANUAL_PAGE = re.compile(r"`?\bdocs/([\w/-]+)\.md(#[\w-]+)?`?")


class AsImported(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        if pkg.name != "labimbalance":
            return
        for package in api.packages()[1:]:
            _set_docstring(pkg.modules_collection[package.__name__], package)
        for path, value in api.public().items():
            if not callable(value):
                continue
            found = _final(pkg.modules_collection[path])
            _set_docstring(found, value)
            _spell_out_defaults(found, value)
            for name in api.members(value):
                member = getattr(value, name)
                if inspect.isfunction(member) and found[name].is_attribute:
                    found.set_member(name, _as_method(name, member, pkg))
                _set_docstring(_final(found[name]), member)


def _final(found: Any) -> Any:
    return found.final_target if found.is_alias else found


def _as_method(name: str, function: Any, package: griffe.Module) -> griffe.Function:
    """A class may take a function from elsewhere, as in `summary = analysis.summary`."""
    source = package.modules_collection[f"{function.__module__}.{function.__name__}"]
    parameters = griffe.Parameters(*list(source.parameters)[1:])
    return griffe.Function(name, parameters=parameters, returns=source.returns)


def _spell_out_defaults(found: Any, value: Any) -> None:
    """A private constant's name means nothing to the reader."""
    for parameter in found.parameters if found.is_function else ():
        if str(parameter.default).startswith("_"):
            parameter.default = repr(inspect.signature(value).parameters[parameter.name].default)


def _set_docstring(found: Any, value: Any) -> None:
    if text := inspect.getdoc(value):
        text = _MANUAL_PAGE.sub(_link, text)
        # Some parameters are documented one by one, and taken as `**options`.
        options: Any = {"warn_unknown_params": False}
        found.docstring = griffe.Docstring(
            text, parent=found, parser="numpy", parser_options=options
        )
        for section in found.docstring.parsed:
            if isinstance(section, griffe.DocstringSectionParameters):
                section.value = _as_written(section.value, text)


def _as_written(parameters: list[Any], text: str) -> list[Any]:
    """griffe parts an entry such as `data, units`, and gives all the first's type and default."""
    entries = []
    for _, (first, *others) in groupby(parameters, lambda each: id(each.description)):
        if others:
            first.name, first.value = ", ".join(each.name for each in (first, *others)), None
            if f"{first.name} : " not in text:
                first.annotation = None
        entries.append(first)
    return entries


def _link(mention: re.Match[str]) -> str:
    """By the page's title. If there is no such page, the check of the built links says so."""
    page = ROOT / "docs" / f"{mention[1]}.md"
    title = page.read_text(encoding="utf-8").partition("\n")[0] if page.exists() else mention[0]
    return f'<a href="../{mention[1]}.html{mention[2] or ""}">{title.lstrip("# ")}</a>'
