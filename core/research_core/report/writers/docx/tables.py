"""A table that has been fitted to the page."""

from collections.abc import Callable

from research_core.prose.locales import Locale
from research_core.report.paper.tables import Table
from research_core.report.tree import Alignment, Block
from research_core.report.writers.docx import styles
from research_core.report.writers.docx.markup import NOTHING, Xml, element, flag, value

_LONGEST_UNBROKEN_ROW = 600  # characters; Word cuts off a row that may not break and is taller than a page


def table(fitted: Table, locale: Locale, indent: int, write_cell: Callable[[Block, str], Xml]) -> Xml:
    """`write_cell` gives a cell's paragraph in a style."""
    widths = [int(share * (styles.TEXT_WIDTH - indent)) for share in fitted.shares]
    rows = []
    for at, row in enumerate(fitted.children):
        style = ("TableText" if at else "TableHeading") + styles.TABLE_SUFFIXES[fitted.text_size]
        cells = [
            element("tc", element("tcPr", element("tcW", w=width, type="dxa")), write_cell(cell, style))
            for cell, width in zip(row.children, widths, strict=True)
        ]
        inlines = list(row.all_inlines())
        is_short = sum(len(it.text) for it in inlines) <= _LONGEST_UNBROKEN_ROW
        # LibreOffice can drop the rest of a table after an unbroken row whose notes do not fit on the page.
        is_unbroken = is_short and not any(it.kind == "citation" for it in inlines)
        formats = element("trPr", flag("cantSplit", is_unbroken), flag("tblHeader", is_short and at == 0))
        rows.append(element("tr", formats, *cells))
    layout = element(
        "tblPr",
        value("tblStyle", "ReportTable"),
        flag("bidiVisual", locale.direction == "rtl"),
        element("tblW", w=sum(widths), type="dxa"),
        element("tblInd", w=indent, type="dxa"),
        element("tblLayout", type="fixed"),
        element("tblLook", val="0620", firstRow=1, noHBand=1, noVBand=1),
    )
    return element("tbl", layout, element("tblGrid", *(element("gridCol", w=it) for it in widths)), *rows)


def alignment(align: Alignment | None, cell: Locale, table: Locale) -> Xml:
    """Markdown's left is the side on which the table starts. Word's is that on which the paragraph does."""
    if align == "center":
        return value("jc", "center")
    is_on_the_right = align == "right" or table.direction == "rtl"
    return NOTHING if is_on_the_right == (cell.direction == "rtl") else value("jc", "right")
