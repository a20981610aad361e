"""Gather the written and the generated pages in one folder, and run Zensical on it."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from environments import ROOT

import labimbalance
from docs_site import api, gallery
from docs_site.checks import faults_in_site
from docs_site.pages import adapted

HERE = Path(__file__).parent


def build(folder: Path, *, run_vignettes: bool, strict: bool) -> list[str]:
    """Write `folder`/site, and give whatever is wrong with it."""
    project, site = folder / "site-source", folder / "site"
    source = project / "docs"
    for old in (project, site):
        shutil.rmtree(old, ignore_errors=True)
    shutil.copytree(ROOT / "docs", source)
    shutil.copytree(HERE / "assets", source / "assets")
    shutil.copy(ROOT / "CHANGELOG.md", source / "changelog.md")
    sections = {"gallery.md": gallery.write(source, folder / "gallery", run=run_vignettes)}
    links = api.links()
    for page in source.rglob("*.md"):
        text = adapted(page.read_text(encoding="utf-8"), page.relative_to(source), links)
        page.write_text(text, encoding="utf-8")
    sections["api.md"] = api.write(source)

    settings = yaml.safe_load((HERE / "zensical.yml").read_text(encoding="utf-8"))
    settings["nav"] = _expanded(settings["nav"], sections)
    settings["copyright"] = f"labimbalance {labimbalance.__version__}"
    (project / "mkdocs.yml").write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
    problems = navigation_faults(settings["nav"], source)

    command = [sys.executable, "-m", "zensical", "build", *(["--strict"] if strict else [])]
    if subprocess.run(command, cwd=project, env=api.variables()).returncode:
        return [*problems, "Zensical stopped. Its messages are above."]
    shutil.move(project / "site", site)
    return problems + faults_in_site(site)


def _expanded(nav: list[dict[str, Any]], sections: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Each page that leads a generated section gains that section."""
    return [
        {title: [target, *sections[target]] if str(target) in sections else target}
        for entry in nav
        for title, target in entry.items()
    ]


def _pages_in(nav: Any) -> set[str]:
    if isinstance(nav, str):
        return {nav}
    return set().union(*map(_pages_in, nav.values() if isinstance(nav, dict) else nav))


def navigation_faults(nav: Any, source: Path) -> list[str]:
    listed = _pages_in(nav)
    found = {page.relative_to(source).as_posix() for page in source.rglob("*.md")}
    where = "the navigation in scripts/docs_site/zensical.yml"
    return [f"docs/{page} is not in {where}." for page in sorted(found - listed)] + [
        f"docs/{page} is in {where}, but does not exist." for page in sorted(listed - found)
    ]
