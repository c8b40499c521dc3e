"""The page, its footer, and the document's settings. Lengths are in twips, twentieths of a point."""

from collections.abc import Iterator

from research_core.prose.locales import Locale
from research_core.report import tree
from research_core.report.writers.docx import languages, markup
from research_core.report.writers.docx.footnotes import SEPARATORS
from research_core.report.writers.docx.markup import Xml, element, flag, run
from research_core.report.writers.docx.runs import Runs
from research_core.report.writers.docx.styles import TEXT_WIDTH
from research_core.text import one_line

FOOTER_ID = "rIdFooter"
_WIDTH, _HEIGHT = 11906, 16838  # A4


def section(locale: Locale) -> Xml:
    side = (_WIDTH - TEXT_WIDTH) // 2
    return element(
        "sectPr",
        element("footerReference", type="default", r_id=FOOTER_ID),
        element("pgSz", w=_WIDTH, h=_HEIGHT),
        element("pgMar", top=1300, right=side, bottom=1400, left=side, header=680, footer=680, gutter=0),
        languages.direction(locale),
    )


def footer(title: str, locale: Locale) -> Xml:
    short = one_line(title, 40 if languages.EAST_ASIAN.search(title) else 80)
    words = Runs(locale).line(tree.paragraph(tree.plain(short)), locale)
    tab = run(flag("tab"), flag("rtl", locale.direction == "rtl"))
    number = markup.field("PAGE", run(markup.text("1")))
    return markup.paragraph("Footer", [*words, tab, number], languages.direction(locale))


def settings(locale: Locale) -> Iterator[Xml]:
    yield element("defaultTabStop", val=720)
    yield element("footnotePr", *(element("footnote", id=id) for id in SEPARATORS))
    # Without this, Word opens it in the compatibility mode of 2007.
    mode = element(
        "compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15
    )
    yield element("compat", flag("useFELayout", languages.slot(locale) == "eastAsia"), mode)
    yield element("themeFontLang", **languages.tags(locale))
