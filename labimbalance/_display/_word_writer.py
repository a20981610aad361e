"""Our own HTML as a Word file, so that each page's content is written once."""

import base64
import io
import re
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt, RGBColor
from docx.table import Table, _Cell
from docx.text.paragraph import Paragraph
from lxml import html
from lxml.html import HtmlElement

from labimbalance._display import paper
from labimbalance._display._word_styles import COLOURS, STYLE_NAMES, WASH, restyle, word_xml

_SPACES = re.compile(r"[ \t\r\n]+")
_WIDEST_WORD, _WIDEST_CELL = 110, 190
_SMALL_TYPE = 7
_LONG_TABLE = 20  # Rows. A shorter table is kept on one page.


def as_word(markup: str, footer: str) -> bytes:
    page = html.document_fromstring(markup)
    document = docx.Document()
    restyle(document)
    properties = document.core_properties
    properties.title = (page.findtext("head/title") or "")[:255]
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    # A table that stands alone may turn the page on its side.
    needed = [sum(_column_widths(table)[0]) for table in page.findall("body/table")]
    width = _set_page(document, max(needed, default=0) > paper.WIDTH, footer)
    _Writer(document, width).blocks(page.body)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _set_page(document: Document, is_wide: bool, footer: str) -> float:
    section = document.sections[0]
    width, height = paper.A4[:: -1 if is_wide else 1]
    section.orientation = WD_ORIENT.LANDSCAPE if is_wide else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = Pt(width), Pt(height)
    section.top_margin = section.bottom_margin = Pt(paper.MARGINS[0])
    section.left_margin = section.right_margin = Pt(paper.MARGINS[1])
    section.header_distance = section.footer_distance = Pt(paper.MARGINS[0] / 2)
    if footer:
        line = section.footer.paragraphs[0]
        line.style, line.alignment = STYLE_NAMES["note"], WD_ALIGN_PARAGRAPH.RIGHT
        for words, field in ((f"{footer} · Page ", "PAGE"), (" of ", "NUMPAGES")):
            line.add_run(words)
            line._p.append(word_xml("fldSimple", "<w:r><w:t>1</w:t></w:r>", instr=field))
    return width - 2 * paper.MARGINS[1]


class _Writer:
    def __init__(self, document: Document, width: float) -> None:
        self.document, self.width = document, width
        self.starts_page = self.follows_table = False

    def blocks(self, parent: HtmlElement) -> None:
        for element in parent:
            self.starts_page |= "new-page" in element.classes
            if element.tag in paper.PARAGRAPHS:
                self.text(element)
            elif element.tag == "table":
                self.table(element)
            elif element.tag == "dl":
                self.table(_as_table(element))
            elif element.find("img") is not None:
                self.pictures(element.findall("img"), "fixed" in element.classes)
                self.blocks(element)
            elif element.tag != "nav":
                self.blocks(element)

    def paragraph(self, style: str) -> Paragraph:
        paragraph = self.document.add_paragraph(style=STYLE_NAMES[style])
        paragraph.paragraph_format.page_break_before = self.starts_page or None
        self.starts_page = self.follows_table = False
        return paragraph

    def text(self, element: HtmlElement) -> None:
        kind, box = paper.type_of(element), paper.box_of(element)
        style = element.tag if element.tag in ("li", "pre") else kind
        paragraph = self.paragraph("headline" if box and kind == "h2" else box or style)
        if element.tag == "pre":
            paragraph.add_run(element.text_content())
        else:
            _add_text(paragraph, element, False)
            if getattr(element.getprevious(), "tag", None) in ("h2", "h3"):
                paragraph.paragraph_format.keep_with_next = True

    def pictures(self, images: list[HtmlElement], has_fixed_height: bool) -> None:
        paragraph = self.paragraph("picture")
        size = {"width": Pt(self.width / len(images) - 4)}
        for image in images:
            content = io.BytesIO(base64.b64decode(image.get("src").partition(",")[2]))
            shape = paragraph.add_run().add_picture(
                content, **({"height": Pt(paper.FIGURE_HEIGHT)} if has_fixed_height else size)
            )
            shape._inline.docPr.set("descr", image.get("alt"))
            for side in "TBLR":  # Or LibreOffice adds margins, and a pair no longer fits a line.
                shape._inline.set(f"dist{side}", "0")

    def table(self, element: HtmlElement) -> None:
        if self.follows_table:  # Word joins tables that touch.
            self.paragraph("note")
        widths = [self.width * share for share in _shares(element, self.width)]
        table = self.document.add_table(0, len(widths), STYLE_NAMES["table"])
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        rows = list(element.iter("tr"))
        for source in rows:
            is_head = source.getparent().tag == "thead"
            stays = is_head or (len(rows) < _LONG_TABLE and source is not rows[-1])
            _add_row(table, source, is_head, stays)
        self.follows_table = True


def _add_row(table: Table, source: HtmlElement, is_head: bool, stays_with_next: bool) -> None:
    row, start = table.add_row(), 0
    if "signature" in source.classes:
        row.height = Pt(paper.SIGNATURE_HEIGHT)
    for mark in ["cantSplit"] + ["tblHeader"] * is_head:
        row._tr.get_or_add_trPr().append(word_xml(mark))
    cells, is_best = row.cells, "best" in source.classes
    has_labels = "facts" in next(source.iterancestors("table")).classes
    for element in source:
        end = start + int(element.get("colspan", 1))
        cell = cells[start].merge(cells[end - 1]) if end > start + 1 else cells[start]
        _decorate(cell, is_head, is_best)
        paragraph = cell.paragraphs[0]
        paragraph.style = STYLE_NAMES["cell"]
        layout = paragraph.paragraph_format
        layout.keep_with_next = stays_with_next or None
        if not (has_labels or "text" in element.classes or (element.tag, start) == ("th", 0)):
            layout.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        if "level" in element.classes:
            layout.left_indent = Pt(paper.BOX_INDENT)
        is_label = element.tag == "th" and (is_best or has_labels)
        _add_text(paragraph, element, is_head or is_label)
        start = end


def _decorate(cell: _Cell, is_head: bool, is_best: bool) -> None:
    if is_head:
        line = '<w:bottom w:val="single" w:sz="6" w:color="1C2530"/>'
        cell._tc.get_or_add_tcPr().extend(
            [word_xml("tcBorders", line), word_xml("vAlign", val="bottom")]
        )
    elif is_best:
        cell._tc.get_or_add_tcPr().append(word_xml("shd", val="clear", fill=WASH))


def _add_text(
    paragraph: Paragraph, element: HtmlElement, is_bold: bool, colour: str | None = None
) -> None:
    """The element's words, with white space treated as a browser treats it."""
    is_bold |= element.tag == "b" or "clear" in element.classes
    marks = [element.tag, *element.classes]
    colour = next((COLOURS[mark] for mark in marks if mark in COLOURS), colour)

    def add(text: str | None) -> None:
        text, runs = _SPACES.sub(" ", text or ""), paragraph.runs
        if not runs or runs[-1].text.endswith((" ", "\n")):
            text = text.lstrip(" ")
        if text:
            run = paragraph.add_run(text)
            run.bold = is_bold or None
            run.font.size = Pt(_SMALL_TYPE) if element.tag == "small" else None
            if colour:
                run.font.color.rgb = RGBColor.from_string(colour)

    add(element.text)
    for child in element:
        if child.tag == "br" or (child.tag, element.tag) == ("small", "td"):
            paragraph.add_run().add_break()
        _add_text(paragraph, child, is_bold and child.tag != "small", colour)
        add(child.tail)


def _as_table(terms: HtmlElement) -> HtmlElement:
    table = html.fragment_fromstring(
        '<table class="facts"><col width="22%"><col width="78%"></table>'
    )
    for term, meaning in zip(terms.findall("dt"), terms.findall("dd"), strict=True):
        term.tag, meaning.tag = "th", "td"
        table.append(row := html.Element("tr"))
        row.extend([term, meaning])
    return table


def _shares(table: HtmlElement, width: float) -> list[float]:
    """As in a browser, each column gets what it needs, and the rest goes where it is wanted."""
    if stated := paper.stated_shares(table):
        return stated
    least, most = _column_widths(table)
    spare = min(max(width - sum(least), 0) / max(sum(most) - sum(least), 1), 1)
    widths = [low + spare * (high - low) for low, high in zip(least, most, strict=True)]
    return [each / sum(widths) for each in widths]


def _column_widths(table: HtmlElement) -> tuple[list[float], list[float]]:
    """The width that each column needs, and the width at which nothing in it would wrap."""
    least: dict[int, float] = {}
    most: dict[int, float] = {}
    padding = 2 * paper.CELL_PADDING[1] + 1
    for row in table.iter("tr"):
        place = 0
        for cell in row:
            span = int(cell.get("colspan", 1))
            lines = [" ".join(text.split()) for text in cell.itertext()] * (span == 1)
            wraps = cell.tag == "th" or "text" in cell.classes
            size = _SMALL_TYPE if not wraps and len(lines) > 1 else 1.08 * paper.TYPES["cell"].size
            parts = " ".join(lines).split() if wraps else lines
            for found, texts, limit in ((least, parts, _WIDEST_WORD), (most, lines, _WIDEST_CELL)):
                widest = max((paper.text_width(text, size) for text in texts), default=0)
                for column in range(place, place + span):
                    found[column] = max(found.get(column, 0), min(widest, limit) + padding)
            place += span
    return list(least.values()), list(most.values())
