"""The measurements of a printed page, in points, which a browser and Word both follow."""

import math
import re
import unicodedata
from itertools import accumulate
from typing import NamedTuple

from lxml import html
from lxml.html import HtmlElement


class Type(NamedTuple):
    size: float
    line: float
    above: float


TYPES = {
    "h1": Type(16, 20, 0),
    "h2": Type(11, 14, 9),
    "h3": Type(10, 13, 7),
    "p": Type(9, 12, 4),
    "note": Type(8, 10, 3),
    "cell": Type(8.5, 11, 0),
}
CELL_PADDING = (1.5, 4)  # Above and below; at each side.
BOX_INDENT = 9
SIGNATURE_HEIGHT = 30
FIGURE_HEIGHT = 184
MARGINS = (45, 40)  # Top and bottom; sides.
A4 = (595.3, 841.9)
#: A4 is the narrower paper, and Letter the shorter.
WIDTH, HEIGHT = A4[0] - 2 * MARGINS[1], 792 - 2 * MARGINS[0]
PARAGRAPHS = ("h1", "h2", "h3", "p", "li", "figcaption", "pre")
# Upper bounds on the widths of Arial's letters, as shares of the type's size.
_LETTER_WIDTHS = {
    letter: width
    for letters, width in {
        "ijl'’": 0.23,
        "ft \xa0.,:;!/I[]": 0.28,
        'r()-“”"*·': 0.39,
        "cksvxyzJ": 0.5,
        "abdeghnopqu0123456789_–?#$L": 0.56,
        "ABEFKPSTVXYZ&+<=>−≥≤": 0.67,
        "CDGHNOQRUw": 0.78,
        "mM%": 0.89,
    }.items()
    for letter in letters
}
_BOLD = 1.1


def type_of(element: HtmlElement) -> str:
    if element.tag == "figcaption" or {"note", "subtitle"} & set(element.classes):
        return "note"
    return element.tag if element.tag in TYPES else "p"


def box_of(element: HtmlElement) -> str | None:
    """The shaded box, if any, that a paragraph is in."""
    around = {name for parent in element.iterancestors() for name in parent.classes}
    return next((name for name in ("finding", "caution") if name in around), None)


def text_width(text: str, size: float) -> float:
    letters = (x for x in unicodedata.normalize("NFD", text) if not unicodedata.combining(x))
    return size * sum(_LETTER_WIDTHS.get(letter, 1.05) for letter in letters)


def shortened(text: str, letters: int) -> str:
    """No wider than this many ordinary letters, with an ellipsis if it was cut."""
    widths = accumulate(text_width(letter, 2) for letter in text)
    end = next((place for place, width in enumerate(widths) if width > letters), None)
    return text if end is None else f"{text[:end].rstrip(' ,;')}…"


def stated_shares(table: HtmlElement) -> list[float]:
    """Each column's share of the width, if the table has `<col width="30%">`."""
    return [float(column.get("width").removesuffix("%")) / 100 for column in table.iter("col")]


def fits_one_page(markup: str) -> bool:
    """Whether this prints on one sheet of A4 or Letter. Its tables must state their widths."""
    return sum(map(_height, html.fragment_fromstring(markup, "div").iter())) <= HEIGHT


def _height(element: HtmlElement) -> float:
    if "fixed" in element.classes:  # A row of pictures.
        return FIGURE_HEIGHT + TYPES["p"].above + 3
    if element.tag == "table":
        shares = stated_shares(element)
        follows_table = getattr(element.getprevious(), "tag", None) == "table"
        above = TYPES["p"].above + TYPES["note"].line * follows_table  # Word needs a line between.
        return above + sum(_row_height(row, shares) for row in element.iter("tr"))
    if element.tag not in PARAGRAPHS:
        return 0
    kind, is_boxed = TYPES[type_of(element)], bool(box_of(element))
    width = WIDTH - 2 * BOX_INDENT * (is_boxed or element.tag == "li")
    return kind.above + 2 * is_boxed + kind.line * _count_lines(element, kind.size, width)


def _row_height(row: HtmlElement, shares: list[float]) -> float:
    kind, start, lines = TYPES["cell"], 0, 1
    for cell in row:
        end = start + int(cell.get("colspan", 1))
        width = WIDTH * sum(shares[start:end]) - 2 * CELL_PADDING[1]
        lines, start = max(lines, _count_lines(cell, kind.size, width)), end
    least = SIGNATURE_HEIGHT * ("signature" in row.classes)
    return max(lines * kind.line, least) + 2 * CELL_PADDING[0] + 0.75


def _count_lines(element: HtmlElement, size: float, width: float) -> int:
    is_bold = element.tag in ("h1", "h2", "h3", "th") or "clear" in element.classes
    bold_words = " ".join(part.text_content() for part in element.iter("b")).split()
    lines, used, space = 1, 0.0, text_width(" ", size)
    for word in re.findall(r"[^ \n]+", element.text_content()):
        length = text_width(word, size) * (_BOLD if is_bold or word in bold_words else 1)
        if used and used + length > width:
            lines, used = lines + 1, 0
        lines += math.ceil(length / (width - size)) - 1 if length > width else 0
        used += min(length, width) + space
    return lines
