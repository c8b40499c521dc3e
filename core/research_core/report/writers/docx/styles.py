"""The document's look. It is all in styles, so that a reader can change it in one place.

Those that Word has built in keep its names, on which the navigation pane and a table of contents depend.
Lengths are in twips, twentieths of a point.
"""

from collections.abc import Iterator, Sequence

from research_core.prose.locales import Locale
from research_core.report.paper.tables import PADDING, TEXT_SIZES
from research_core.report.writers.docx import languages, numbering
from research_core.report.writers.docx.markup import NOTHING, Xml, element, flag, joined, properties, value

TEXT_WIDTH = 9070
NOTE_INDENT, QUOTE_INDENT, CODE_INDENT = 300, 300, 100
TABLE_SUFFIXES = dict(zip(TEXT_SIZES, ["", "Small", "Smallest"], strict=True))
"""Of a cell's style, by `Table.text_size`. Calibri is narrow, so the styles are a little larger than that."""

_ACCENT, _GREY, _RULE, _TINT, _WARNING = "1F3864", "595959", "BFC5CE", "F2F4F7", "A3260F"
_LINK = "1B5BA8"
_BOLD = [flag("b"), flag("bCs")]
_KEEP = [flag("keepNext"), flag("keepLines")]
_HEADINGS = [(15, 360), (12.5, 280), (11, 220), (11, 200), (10.5, 200), (10.5, 200)]  # points, space above
_BUILT_IN = {
    "FootnoteText": "footnote text",
    "FootnoteReference": "footnote reference",
    "Footer": "footer",
    "TableNormal": "Normal Table",
    "DefaultParagraphFont": "Default Paragraph Font",
    **{f"Heading{level}": f"heading {level}" for level in range(1, 7)},
    **{f"List{kind}": f"List {kind}" for kind in ("Bullet", "Number", "Continue")},
    **{name: name for name in ("Normal", "Title", "Subtitle", "Quote", "Bibliography", "Hyperlink")},
}
_DEFAULTS = {"paragraph": "Normal", "character": "DefaultParagraphFont", "table": "TableNormal"}


def definitions(locale: Locale) -> Iterator[Xml]:
    run = properties("rPr", *languages.defaults(locale), *size(11))
    # Word puts a gap between Latin and East Asian letters, but a Korean particle belongs to its word.
    gaps = [value("autoSpaceDE", 0), value("autoSpaceDN", 0)] if locale.tag == "ko" else []
    paragraph = properties("pPr", flag("widowControl"), _spacing(0, 140, line=269), *gaps)
    yield element("docDefaults", element("rPrDefault", run), element("pPrDefault", paragraph))
    yield from (_style(kind, id, base=None) for kind, id in _DEFAULTS.items())
    yield from _headings()
    yield from _blocks()
    yield from _small_print()
    yield from _characters()
    yield from _tables()


def size(points: float) -> list[Xml]:
    return [value("sz", int(points * 2)), value("szCs", int(points * 2))]


def quote_bars(*sides: str) -> Xml:
    return element("pBdr", *(_border(side, 18, space=10) for side in sides))


def _headings() -> Iterator[Xml]:
    look = [*_BOLD, value("color", _ACCENT)]
    underlined = [*_KEEP, _spacing(0, 160), element("pBdr", _border("bottom", 8, _ACCENT, space=6))]
    yield _paragraph("Title", underlined, [*look, *size(22)], following="Normal")
    yield _paragraph("LongTitle", [], size(13), base="Title", following="Normal")
    yield _paragraph("Subtitle", [_spacing(0, 200), flag("contextualSpacing")], _quiet(9.5))
    for level, (points, above) in enumerate(_HEADINGS):
        formats = [*_KEEP, _spacing(above, 100), value("outlineLvl", level)]
        slant = [flag("i"), flag("iCs")] if level > 2 else []
        yield _paragraph(f"Heading{level + 1}", formats, [*look, *slant, *size(points)], following="Normal")


def _blocks() -> Iterator[Xml]:
    close = element("spacing", after=100)
    yield _paragraph("ListBullet", [close, numbering.membership(numbering.BULLETS)])
    yield _paragraph("ListNumber", [close, numbering.membership(numbering.NUMBERS)])
    yield _paragraph("ListContinue", [close, element("ind", left=numbering.STEP)])
    quote = [quote_bars("left"), element("ind", left=QUOTE_INDENT, right=QUOTE_INDENT)]
    yield _paragraph("Quote", quote, [value("color", "404040")])
    box = element("pBdr", *(_border(it, 4, _TINT, space=4) for it in ("top", "left", "bottom", "right")))
    code = [box, _shading(), _spacing(120, 180), element("ind", left=CODE_INDENT, right=CODE_INDENT)]
    yield _paragraph("Code", code, [*_monospace(), *size(9)])
    yield _paragraph("Formula", [value("jc", "center"), _spacing(120, 180)], [*_monospace(), *size(9.5)])
    yield _paragraph("Rule", [element("pBdr", _border("bottom", 6)), _spacing(0, 200)], size(4))


def _small_print() -> Iterator[Xml]:
    hanging = element("ind", left=NOTE_INDENT, hanging=NOTE_INDENT)
    yield _paragraph("FootnoteText", [_spacing(0, 10), hanging], size(9))
    yield _paragraph("Bibliography", [_spacing(0, 70), element("ind", left=520, hanging=520)], size(9.5))
    yield _paragraph("AppendixText", [_spacing(0, 70)], size(9.5))
    yield _paragraph("Passage", [_spacing(0, 110)], size(9), base="Quote")
    at_the_end = element("tabs", element("tab", val="right", pos=TEXT_WIDTH))
    yield _paragraph("Footer", [at_the_end, _spacing(0, 0)], _quiet(8.5))


def _characters() -> Iterator[Xml]:
    looks = {
        "Hyperlink": [value("color", _LINK), value("u", "single")],
        "FootnoteReference": [value("color", _LINK), value("vertAlign", "superscript")],
        "InlineCode": _monospace(),
        "UnsupportedMark": [*_BOLD, value("color", _WARNING)],
    }
    for id, look in looks.items():
        yield _style("character", id, properties("rPr", *look), base=_DEFAULTS["character"])


def _tables() -> Iterator[Xml]:
    # Unless a cell's style names its font, LibreOffice shows the code in it in the table's.
    font = element("rFonts", ascii=languages.TEXT_FONT, hAnsi=languages.TEXT_FONT)
    yield _paragraph("TableText", [flag("keepLines"), _spacing(50, 50)], [font, *size(9.5)])
    yield _paragraph("TableHeading", [flag("keepNext")], [*_BOLD, value("color", _ACCENT)], base="TableText")
    for base in ("TableText", "TableHeading"):
        yield _paragraph(f"{base}Small", [], size(9), base=base)
        yield _paragraph(f"{base}Smallest", [], size(8), base=base)
    rules = element(
        "tblBorders", _border("top", 8, _ACCENT), _border("bottom", 8, _ACCENT), _border("insideH", 4)
    )
    padding = element(
        "tblCellMar", *(element(side, w=PADDING * 20, type="dxa") for side in ("left", "right"))
    )
    header = element("tcPr", element("tcBorders", _border("bottom", 6, _ACCENT)), _shading())
    first_row = element("tblStylePr", header, type="firstRow")
    yield _style("table", "ReportTable", element("tblPr", rules, padding), first_row, base=_DEFAULTS["table"])


def _paragraph(
    id: str, formats: Sequence[Xml], look: Sequence[Xml] = (), *, base: str = "Normal", following: str = ""
) -> Xml:
    content = properties("pPr", *formats), properties("rPr", *look)
    return _style("paragraph", id, *content, base=base, following=following)


def _style(kind: str, id: str, *content: Xml, base: str | None, following: str = "") -> Xml:
    name = _BUILT_IN.get(id) or "".join(f" {char}" if char.isupper() else char for char in id).strip()
    header = [
        value("name", name),
        value("basedOn", base) if base else NOTHING,
        value("next", following) if following else NOTHING,
        flag("qFormat", kind == "paragraph"),
    ]
    custom, default = None if id in _BUILT_IN else 1, None if base else 1
    return element(
        "style", joined(header), *content, type=kind, default=default, customStyle=custom, styleId=id
    )


def _spacing(before: int, after: int, line: int = 240) -> Xml:
    return element("spacing", before=before, after=after, line=line, lineRule="auto")


def _border(side: str, eighths: int, color: str = _RULE, *, space: int = 0) -> Xml:
    return element(side, val="single", sz=eighths, space=space, color=color)


def _shading() -> Xml:
    return element("shd", val="clear", color="auto", fill=_TINT)


def _quiet(points: float) -> list[Xml]:
    return [value("color", _GREY), *size(points)]


def _monospace() -> list[Xml]:
    return [element("rFonts", ascii=languages.CODE_FONT, hAnsi=languages.CODE_FONT), flag("noProof")]
