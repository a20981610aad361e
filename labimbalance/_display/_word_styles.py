"""The house style, as Word's named styles, which a reader can change in one place."""

from typing import Any

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

from labimbalance._display import paper

WASH = "EEF5FA"
COLOURS = {"small": "56616E", "note": "56616E", "failed": "A3261A", "passed": "17692F"}
_INK, _ACCENT = "1C2530", "0B5C8E"
STYLE_NAMES = {
    "p": "Normal",
    "h1": "Title",
    "h2": "Heading 1",
    "h3": "Heading 2",
    "li": "List Bullet",
    "note": "Note",
    "cell": "Table Text",
    "pre": "Formula",
    "picture": "Picture",
    "headline": "Headline",
    "finding": "Finding",
    "caution": "Caution",
    "table": "Report Table",
}
_TYPED_AS = {"headline": "h2", "pre": "cell"}
_BOXES = {"headline": (WASH, _ACCENT), "finding": (WASH, _ACCENT)}
_BOXES |= {"caution": ("FFF6E0", "C77C02")}


def word_xml(tag: str, inside: str = "", **attributes: object) -> Any:
    """An element for which python-docx has no method. None of it is users' text."""
    given = " ".join(f'w:{name}="{value}"' for name, value in attributes.items())
    return parse_xml(f"<w:{tag} {nsdecls('w')} {given}>{inside}</w:{tag}>")


def restyle(document: Document) -> None:
    styles = document.styles
    for style in list(styles):  # Each look-up reads every style, and the template has 160.
        if style.name not in ("Normal", "List Bullet", "Normal Table", "Default Paragraph Font"):
            style.delete()
    for key, name in STYLE_NAMES.items():
        if key == "table":
            styles.add_style(name, WD_STYLE_TYPE.TABLE).element.append(_table_rules())
        elif name in styles:
            _set_type(styles[name], key)
        else:
            is_words_own = key in ("h1", "h2", "h3")
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, is_words_own)
            style.base_style, style.quick_style = styles["Normal"], True
            _set_type(style, key)


def _set_type(style: Any, key: str) -> None:
    kind = paper.TYPES.get(_TYPED_AS.get(key, key), paper.TYPES["p"])
    font, layout, properties = style.font, style.paragraph_format, style.element.get_or_add_pPr()
    if key in _BOXES:
        fill, edge = _BOXES[key]
        line = f'<w:left w:val="single" w:sz="24" w:space="6" w:color="{edge}"/>'
        properties.extend([word_xml("pBdr", line), word_xml("shd", val="clear", fill=fill)])
        layout.left_indent = Pt(paper.BOX_INDENT)
    if key in ("h2", "h3"):
        properties.append(word_xml("outlineLvl", val=int(key[1]) - 2))
    font.name, font.size = "Courier New" if key == "pre" else "Arial", Pt(kind.size)
    font.color.rgb = RGBColor.from_string(COLOURS.get(key, _ACCENT if key == "h2" else _INK))
    font.bold = key in ("h1", "h2", "h3", "headline") or None
    layout.keep_with_next = font.bold or key == "picture" or None
    layout.space_before, layout.space_after = Pt(kind.above), Pt(0)
    layout.line_spacing = 1.0 if key == "picture" else Pt(kind.line)
    if key == "picture":
        layout.alignment = WD_ALIGN_PARAGRAPH.CENTER


def _table_rules() -> Any:
    lines = "".join(
        f'<w:{side} w:val="single" w:sz="4" w:color="D7DCE2"/>' for side in ("bottom", "insideH")
    )
    sides = zip(("top", "left", "bottom", "right"), 2 * paper.CELL_PADDING, strict=True)
    padding = "".join(f'<w:{side} w:w="{Pt(gap).twips}" w:type="dxa"/>' for side, gap in sides)
    return word_xml(
        "tblPr", f"<w:tblBorders>{lines}</w:tblBorders><w:tblCellMar>{padding}</w:tblCellMar>"
    )
