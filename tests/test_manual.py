"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import labimbalance
from labimbalance.cli import parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# An example that needs the reader's own file, R or a cluster follows the line <!-- not run -->.
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.S | re.M)
# A small file that the reader is told to save, such as "save it as `results.csv`:".
SHOWN_FILE = re.compile(r"`([\w.-]+)`:\n\n```(?:csv|toml)\n(.*?)^```", re.S | re.M)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def tutorial_files(tmp_path_factory):
    """Small stand-ins for the files that the tutorial leaves, which the guides start from."""
    li, folder = labimbalance, tmp_path_factory.mktemp("tutorial")
    table, today = li.simulate_hepatitis(300, 50), li.simulate_hepatitis(200, 4, random_state=1)
    li.write_table(table, folder / "simulated.xlsx")
    li.write_table(today.drop(columns="HBsAg"), folder / "today.xlsx")
    recipes = li.recipe_grid(model=["points", "equation"])
    study = li.run_study(table, "HBsAg", recipes=recipes, practice=["ALT > 40"], cv=2)
    study.save(folder / "hbsag.study")
    study.final_model("Points score").save(folder / "hbsag.model")
    return folder


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=lambda p: p.name
)
def test_examples_run_from_top_to_bottom(page, tutorial_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tutorial_files, tmp_path / "tutorial"))
    for name, content in SHOWN_FILE.findall(text_of(page)):
        Path(name).write_text(content, encoding="utf-8")
    namespace = {}
    for example in EXAMPLE.findall(text_of(page)):
        exec(compile(example, page.name, "exec"), namespace)
    assert len(namespace) > 1


def test_the_commands_shown_are_accepted():
    text = "".join(map(text_of, PAGES)).replace("\\\n", "")
    scripts = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.S | re.M))
    commands, accepted = re.findall(r"^labimbalance (.*)", scripts, re.M), parser()
    assert commands
    for command in commands:
        accepted.parse_args(shlex.split(command, comments=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_citation_is_of_this_version():
    assert f"\nversion: {labimbalance.__version__}\n" in text_of(ROOT / "CITATION.cff")
