"""The gallery: a page for each vignette, with its results where it could be run."""

import base64
import hashlib
import os
import re
import shutil
from html import escape
from pathlib import Path
from textwrap import indent
from typing import Any

import jupytext
import nbformat
from environments import ROOT
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from render_vignettes import QUICK, VIGNETTES, execute

import labimbalance

_NOT_RUN = "This page shows the code without its results"
_PICTURES = {"image/svg+xml": "svg", "image/png": "png"}
# A row of the table in docs/gallery.md: a link to a vignette, and a description.
_ROW = re.compile(r"^\| \[(.+?)\]\(\.\./vignettes/(\w+)\.\w+\) \| (.+) \|\n", re.M)


def write(source: Path, kept: Path, *, run: bool) -> list[Any]:
    """Write the pages, turn the table in gallery.md into cards, and give their navigation.

    A vignette that the table lacks is then missing from the navigation, which is reported.
    """
    folder, index = source / "gallery", source / "gallery.md"
    folder.mkdir()
    inputs = _digest_of_inputs()
    thumbnails = {}
    for script in sorted(VIGNETTES.glob("[0-9]*")):
        notebook, note = _notebook(script, kept, inputs, run)
        thumbnails[script.stem] = write_page(script, notebook, note, folder)

    text = index.read_text(encoding="utf-8")
    rows = _ROW.findall(text)
    cards = "".join(
        f"-   {thumbnails[stem]}\n\n    **[{title}](gallery/{stem}.md)**\n\n    {about}\n\n"
        for title, stem, about in rows
    )
    grid = f'<div class="grid cards gallery" markdown>\n\n{cards}</div>\n'
    index.write_text(re.sub(r"(^\|.*\n)+", lambda _: grid, text, flags=re.M), encoding="utf-8")
    return [{title: f"gallery/{stem}.md"} for title, stem, _ in rows]


def _digest_of_inputs() -> bytes:
    """Changes with the package's code, and with the data files that are here."""
    sources = sorted((ROOT / "labimbalance").rglob("*.py"))
    settings = labimbalance.datasets.sources().to_csv(), os.environ.get(QUICK), shutil.which("R")
    return hashlib.sha256(
        b"".join(map(Path.read_bytes, sources)) + repr(settings).encode()
    ).digest()


def _notebook(script: Path, kept: Path, inputs: bytes, run: bool) -> tuple[NotebookNode, str]:
    """The vignette, and what its reader should know about its results."""
    if script.suffix == ".R":
        return _from_r(script), f"{_NOT_RUN}, because it is run in R."
    saved = kept / f"{script.stem}-{hashlib.sha256(inputs + script.read_bytes()).hexdigest()[:12]}"
    note = f"{_NOT_RUN}, because the site was built with `--no-run`."
    if run and not saved.exists():
        print(f"Running {script.name}", flush=True)
        (kept / "files").mkdir(parents=True, exist_ok=True)
        try:
            notebook = execute(script, kept / "files")
        except CellExecutionError as error:
            if "It is published by" not in error.evalue:
                raise
            note = (
                f"{_NOT_RUN}, because it needs [public data](../reference/data.md) that was "
                "absent when the site was built."
            )
        else:
            for outdated in kept.glob(f"{script.stem}-*"):
                outdated.unlink()
            nbformat.write(notebook, saved)
    if not saved.exists():
        return jupytext.read(script, fmt="py:percent"), note
    reduced = "This run was at a reduced size, to check the code. Do not use its figures."
    return nbformat.read(saved, as_version=4), reduced if os.environ.get(QUICK) else ""


def _from_r(script: Path) -> NotebookNode:
    code = script.read_text(encoding="utf-8")
    title = code.partition("\n")[0].partition(". ")[0]
    cells = [nbformat.v4.new_markdown_cell(title), nbformat.v4.new_code_cell(code)]
    return nbformat.v4.new_notebook(cells=cells)


def write_page(script: Path, notebook: NotebookNode, note: str, folder: Path) -> str:
    """Write the page, its pictures and a copy of the script. Give its thumbnail, as HTML."""
    shutil.copy(script, folder)
    pictures: list[str] = []

    def shown(output: NotebookNode) -> str:
        data = output.get("data", {})
        if kind := next((kind for kind in _PICTURES if kind in data), None):
            pictures.append(f"{script.stem}-{len(pictures) + 1}.{_PICTURES[kind]}")
            content = base64.b64decode(data[kind]) if kind == "image/png" else data[kind].encode()
            (folder / pictures[-1]).write_bytes(content)
            return f"![Figure {len(pictures)}, drawn by the code above]({pictures[-1]})"
        text = output.get("text") or data.get("text/plain", "")
        html = data.get("text/html") or f"<pre>{escape(text)}</pre>"
        return f'<div class="output" data-search-exclude>\n{html}\n</div>'

    language = "r" if script.suffix == ".R" else "python"
    opening, *cells = notebook.cells
    parts = [opening.source, f'<a href="{script.name}" download>Download {script.name}</a>']
    if note:
        parts.append(f'!!! note ""\n\n{indent(note, "    ")}')
    for cell in cells:
        if cell.cell_type == "code":
            mark = ' title="Wrong: do not copy"' if "wrong" in cell.metadata.get("tags", ()) else ""
            parts += [f"```{language}{mark}\n{cell.source}\n```", *map(shown, cell.outputs)]
        else:
            parts.append(cell.source)
    (folder / f"{script.stem}.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")

    if pictures:
        return f'<img class="thumbnail" src="gallery/{pictures[-1]}" alt="">'
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    calls = list(dict.fromkeys(re.findall(r"\b(?:li|r|study|model)[.$][\w.]+(?=\()", code)))
    lines = "<br>".join(f"{call}()" for call in calls[:6])
    return f'<span class="thumbnail" data-search-exclude>{lines}</span>'
