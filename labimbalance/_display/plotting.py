"""The look of every figure. None uses pyplot, so drawing changes nothing in a notebook."""

import base64
import io
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.2)))
BLUE, ORANGE = COLOURS[:2]
GREY = "#8a949e"
WIDTH = 9.6
_DOTS_PER_INCH = 170
_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "text.parse_math": False,  # A column may well have a dollar sign in its name.
    "text.usetex": False,
}
_SVG_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "labimbalance"}
# matplotlib has one set of settings for the whole process, so threads take turns with it.
_SETTINGS_LOCK = threading.RLock()


class Picture(Figure):
    """A figure that a notebook shows even when pyplot was never imported."""

    def _repr_svg_(self) -> str:
        return self._saved("svg").decode()

    def as_data_url(self, kind: Literal["svg", "png"] = "svg") -> str:
        """For an `<img>`. Word needs a PNG."""
        content = base64.b64encode(self._saved(kind)).decode()
        return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{content}"

    def _saved(self, kind: str) -> bytes:
        content = io.BytesIO()
        with _SETTINGS_LOCK, matplotlib.rc_context(_SVG_STYLE), warnings.catch_warnings():
            # A browser draws an SVG's text itself. In a PNG, a letter that the font lacks is a box.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            self.savefig(content, format=kind, metadata=blank, dpi=_DOTS_PER_INCH)
        return content.getvalue()


@contextmanager
def new_figure(width: float = WIDTH, height: float = 4.0) -> Iterator[Picture]:
    """A figure in the house style. Draw on it inside the block."""
    with _SETTINGS_LOCK, matplotlib.rc_context(_STYLE):
        yield Picture(figsize=(width, height), layout="constrained")


def label(text: object, width: int = 48) -> str:
    """Users' text, in at most two lines."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return textwrap.fill(printable, width, max_lines=2, placeholder="…")
