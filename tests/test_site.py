"""The parts of the documentation site that a clean build does not exercise."""

import sys
from pathlib import Path

import pytest
from nbformat import v4

import labimbalance as li

sys.path.append(str(Path(__file__).parent.parent / "scripts"))

from docs_site import api, gallery
from docs_site.build import navigation_faults
from docs_site.checks import faults_in_site
from docs_site.pages import adapted


def test_the_navigation_must_list_exactly_the_pages(tmp_path):
    for name in ("index.md", "forgotten.md"):
        (tmp_path / name).touch()
    forgotten, gone = navigation_faults([{"Home": "index.md"}, {"More": ["gone.md"]}], tmp_path)
    assert forgotten.startswith("docs/forgotten.md is not in the navigation")
    assert gone.startswith("docs/gone.md is in the navigation")


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ('<a href="https://example.org">a</a><a href="#top">b</a><img src="data:,">', None),
        ('<script src="https://example.org/a.js"></script>', "from a network"),
        ('<link rel="stylesheet" href="//example.org/a.css">', "from a network"),
        ("<style>@import 'https://example.org/a.css';</style>", "from a network"),
        ("<style>a { background: url(https://example.org/a.png) }</style>", "from a network"),
        ('<img src="absent.png">', "not in the site"),
        ('<a href="index.html#absent">a</a>', "not in the site"),
    ],
)
def test_the_built_files_are_checked(content, fault, tmp_path):
    (tmp_path / "index.html").write_text(f'<h1 id="top">Top</h1>{content}')
    assert [fault in each for each in faults_in_site(tmp_path)] == ([True] if fault else [])


@pytest.mark.parametrize(
    ("written", "built"),
    [
        ("`li.run_study(table)`", "[`li.run_study(table)`](../api/labimbalance.run_study.md)"),
        ("`study.save`", "[`study.save`](../api/labimbalance.Study.md#labimbalance.Study.save)"),
        ("[8](../../vignettes/08_rule.py)", "[8](../gallery/08_rule.md)"),
        ("[Changes](../../CHANGELOG.md)", "[Changes](../changelog.md)"),
        (r"| `a \| b` |", "| `a | b` |"),
        ("## `run_study`", None),
        ("[`run_study`](other.md)", None),
        ("```text\n`run_study`\n```", None),
        ("`smote`", None),
    ],
)
def test_a_page_for_github_is_adapted(written, built):
    assert adapted(written, Path("how-to/page.md"), api.links()) == (built or written)


def test_a_new_public_name_gets_a_page_and_a_place_in_the_index(tmp_path, monkeypatch):
    for package in (li, li.models):
        monkeypatch.setattr(package, "__all__", [*package.__all__, "novel"])
        monkeypatch.setattr(package, "novel", lambda: None, raising=False)
    nav = api.write(tmp_path)
    assert navigation_faults(["api.md", *nav], tmp_path) == []
    for page in ("api.md", "api/labimbalance.models.md"):
        assert "[`novel`]" in (tmp_path / page).read_text(encoding="utf-8")
    assert (tmp_path / "api/labimbalance.models.novel.md").exists()


@pytest.fixture
def build_gallery(tmp_path, monkeypatch):
    """With one vignette, whose run is the given function. Gives the index and its page."""
    (tmp_path / "01_a.py").write_text("# %% [markdown]\n# # Title\n\n# %%\nli.run_study()\n")
    monkeypatch.setattr(gallery, "VIGNETTES", tmp_path)

    def build(name, execute):
        monkeypatch.setattr(gallery, "execute", execute)
        (source := tmp_path / name).mkdir()
        (source / "gallery.md").write_text("| [A](../vignettes/01_a.py) | About. |\n")
        assert gallery.write(source, tmp_path / "kept", run=True) == [{"A": "gallery/01_a.md"}]
        return [(source / page).read_text() for page in ("gallery.md", "gallery/01_a.md")]

    return build


def test_a_vignettes_results_are_shown_and_kept(build_gallery):
    outputs = [
        v4.new_output("stream", text="CRP <1"),
        v4.new_output("display_data", {"image/svg+xml": "<svg/>"}),
    ]
    cells = [v4.new_markdown_cell("# Title"), v4.new_code_cell("pass", outputs=outputs)]
    index, page = build_gallery("first", lambda *_: v4.new_notebook(cells=cells))
    assert 'src="gallery/01_a-1.svg"' in index
    assert "<pre>CRP &lt;1</pre>" in page
    assert build_gallery("second", lambda *_: pytest.fail("It ran again.")) == [index, page]


def test_only_absent_data_lets_the_build_go_on(build_gallery, tmp_path):
    def load(name):
        with pytest.raises(li.InputError) as raised:
            li.datasets.find(name, tmp_path)
        raise gallery.CellExecutionError("", "InputError", str(raised.value))

    index, page = build_gallery("absent", lambda *_: load("einstein_covid.xlsx"))
    assert "li.run_study()" in index
    assert "li.run_study()" in page
    assert "needs [public data]" in page
    with pytest.raises(gallery.CellExecutionError):
        build_gallery("mistyped", lambda *_: load("mistyped.csv"))
