"""WordprocessingML as strings. Only this module makes `Xml`, so no text gets in unescaped."""

import re
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from typing import NewType

from docx.oxml.ns import nsdecls

from research_core.report.paper.spans import legal

Xml = NewType("Xml", str)
NOTHING = Xml("")

_TAG = re.compile(r"\w+")
# Word refuses a file whose properties are not in the schema's order.
_ORDER = {
    "pPr": """pStyle keepNext keepLines pageBreakBefore widowControl numPr pBdr shd tabs autoSpaceDE
        autoSpaceDN bidi spacing ind contextualSpacing jc outlineLvl rPr""".split(),  # noqa: SIM905
    "rPr": """rStyle rFonts b bCs i iCs strike noProof color sz szCs highlight u shd vertAlign rtl cs
        lang""".split(),  # noqa: SIM905
}


def element(tag: str, /, *children: Xml, **attributes: str | int | None) -> Xml:
    """An attribute that is None is left out. `r_id` stands for `r:id`."""
    start = tag
    for name, value in attributes.items():
        if value is not None:
            start += f' {"r:id" if name == "r_id" else f"w:{name}"}="{escape(str(value))}"'
    content = "".join(children)
    return Xml(f"<w:{start}>{content}</w:{tag}>" if content else f"<w:{start}/>")


@lru_cache(maxsize=1000)
def value(tag: str, val: str | int) -> Xml:
    return element(tag, val=val)


def flag(tag: str, is_on: object = True) -> Xml:
    return Xml(f"<w:{tag}/>") if is_on else NOTHING


@lru_cache(maxsize=1000)
def properties(tag: str, *children: Xml) -> Xml:
    """A paragraph's `pPr` or a run's `rPr`, from its children in any order."""
    ordered = sorted(filter(None, children), key=lambda it: _ORDER[tag].index(_TAG.findall(it)[1]))
    return element(tag, *ordered) if ordered else NOTHING


def paragraph(style: str, content: Iterable[Xml] = (), *formats: Xml) -> Xml:
    return element("p", properties("pPr", value("pStyle", style), *formats), *content)


def run(content: Xml, *formats: Xml) -> Xml:
    return element("r", properties("rPr", *formats), content)


def text(words: str) -> Xml:
    """For a run, with its tabs and line breaks."""
    start = '<w:t xml:space="preserve">'
    written = escape(legal(words), quote=False)
    for char, tag in (("\n", "br"), ("\t", "tab")):
        written = written.replace(char, f"</w:t><w:{tag}/>{start}")
    return Xml(f"{start}{written}</w:t>".replace(f"{start}</w:t>", ""))


def field(instruction: str, shown: Xml) -> Xml:
    """Runs whose text Word works out again by itself."""
    begin, separate, end = (run(element("fldChar", fldCharType=it)) for it in ("begin", "separate", "end"))
    code = run(Xml(f'<w:instrText xml:space="preserve"> {escape(instruction)} </w:instrText>'))
    return joined([begin, code, separate, shown, end])


def joined(elements: Iterable[Xml]) -> Xml:
    return Xml("".join(elements))


def document(root: str, content: Iterable[Xml]) -> bytes:
    declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    start = f"{declaration}<w:{root} {nsdecls('w', 'r')}>"
    return b"".join(it.encode() for it in [start, *content, f"</w:{root}>"])
