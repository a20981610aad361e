"""Run the vignettes, and write each as one self-contained HTML page.

    pip install -e '.[vignettes]'
    python scripts/render_vignettes.py               all of them, into build/vignettes
    python scripts/render_vignettes.py 2 5           some, by number
    python scripts/render_vignettes.py my_study.py   your own copy

docs/reference/data.md says where the public files come from.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import jupytext
from jinja2 import Environment, FileSystemLoader
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter
from traitlets.config import Config

import labimbalance
from labimbalance._core.files import write_atomically
from labimbalance._display import paper

ROOT = Path(__file__).resolve().parent.parent
VIGNETTES = ROOT / "vignettes"
QUICK, DATA = "LABIMBALANCE_QUICK", "LABIMBALANCE_DATA"


def execute(script: Path, folder: Path) -> NotebookNode:
    """Run a script in `folder`, and give it as a notebook with its outputs."""
    if os.environ.get(DATA):  # It may be relative to the present folder.
        os.environ[DATA] = str(Path(os.environ[DATA]).expanduser().resolve())
    # shap asks for a notebook's progress bars, which a page has no use for.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:IProgress not found")
    notebook = jupytext.read(script, fmt="py:percent")
    resources = {"metadata": {"path": str(folder)}}
    with tempfile.TemporaryDirectory() as private:
        # Patients' results should not cross an open port. Windows has no such sockets.
        sockets = {} if os.name == "nt" else {"transport": "ipc", "ip": f"{private}/kernel"}
        config = Config({"KernelManager": sockets})
        client = NotebookClient(notebook, kernel_name="python3", resources=resources, config=config)
        return client.execute()


def render(script: Path, folder: Path) -> Path:
    """Run a script in `folder`, so that any report that it writes lies beside its page."""
    notebook = execute(script, folder)
    # The other templates load scripts from the internet.
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    styles = Path(labimbalance.__file__).parent / "_display" / "templates"
    templates = FileSystemLoader([VIGNETTES, styles])
    template = Environment(loader=templates, autoescape=True).get_template("vignette.html")
    page = template.render(
        title=notebook.cells[0].source.partition("\n")[0].lstrip("# "),
        body=exporter.from_notebook_node(notebook)[0],
        code_style=HtmlFormatter(style="friendly").get_style_defs(".highlight"),
        paper=paper,
        reduced=bool(os.environ.get(QUICK)),
    )
    return write_atomically(folder / f"{script.stem}.html", page.encode())


def script_named(name: str) -> Path:
    found = [*VIGNETTES.glob(f"{int(name):02}_*.py")] if name.isdecimal() else [Path(name)]
    if not found or not found[0].is_file():
        raise argparse.ArgumentTypeError(f"{name!r} is neither a vignette's number nor a file")
    return found[0]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scripts", nargs="*", type=script_named, help="numbers or paths")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "vignettes")
    parser.add_argument("--quick", action="store_true", help=f"reduced size; sets {QUICK}")
    arguments = parser.parse_args()
    if arguments.quick:
        os.environ[QUICK] = "1"
    arguments.output.mkdir(parents=True, exist_ok=True)

    failed = False
    for script in arguments.scripts or sorted(VIGNETTES.glob("[0-9]*.py")):
        start = time.monotonic()
        try:
            page = render(script, arguments.output)
        except CellExecutionError as error:
            # One absent data file should not cost the other pages.
            reason = error.evalue if error.ename == "InputError" else error
            print(f"{script.name} failed: {reason}", file=sys.stderr, flush=True)
            failed = True
        else:
            print(f"{page} ({time.monotonic() - start:.0f} s)", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
