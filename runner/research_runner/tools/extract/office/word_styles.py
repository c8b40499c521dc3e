"""What a Word style means for the text: a heading, a list, hidden, raised or struck."""

import re
from dataclasses import dataclass, field

from docx.oxml.parser import element_class_lookup

from research_runner.tools.extract.office.package import Element, Part, name_of
from research_runner.tools.extract.office.word_xml import W, setting

_HEADING = re.compile(r"heading ([1-9])|title")
_LONGEST_CHAIN = 20  # styles can be based on each other in a circle
_WATCHED = [W + it for it in ("vanish", "strike", "dstrike", "vertAlign", "position", "rFonts")]


@dataclass
class Style:
    is_contents: bool = False
    outline: int | None = None
    """The heading level, from 0. Level 9 is body text."""
    list_name: str | None = None
    list_depth: int | None = None
    font: dict[str, str] = field(default_factory=dict)

    def apply(self, properties: Element) -> None:
        """Take over the paragraph properties (`pPr`) of a paragraph or of a style."""
        if properties is None:
            return
        if outline := setting(properties, "outlineLvl"):
            self.outline = int(outline)
        for numbering in properties.iterchildren(f"{W}numPr"):
            self.list_name = setting(numbering, "numId") or self.list_name
            if depth := setting(numbering, "ilvl"):
                self.list_depth = int(depth)


class Styles:
    def __init__(self, document: Part) -> None:
        roots = (it.tree(element_class_lookup) for it in document.related("styles"))
        self._elements = {it.styleId: it for root in roots for it in root.style_lst}
        self._resolved: dict[str | None, Style] = {}

    def __getitem__(self, key: str | None) -> Style:
        if key not in self._resolved:
            self._resolved[key] = self._resolve(key)
        return self._resolved[key]

    def _resolve(self, key: str | None) -> Style:
        chain: list[Element] = []
        while key in self._elements and len(chain) < _LONGEST_CHAIN:
            chain.insert(0, self._elements[key])
            key = chain[0].basedOn_val
        style = Style()
        for element in chain:
            # The names of built-in styles are stored in English, whatever Word's language.
            name = (element.name_val or "").lower()
            if heading := _HEADING.fullmatch(name):
                style.outline = int(heading[1] or 1) - 1
            style.is_contents = bool(re.fullmatch(r"toc (?:\d|heading)", name))
            style.apply(element.pPr)
            style.font |= font_of(element.rPr)
        return style


def font_of(properties: Element) -> dict[str, str]:
    """The settings of a run that bear on its meaning."""
    found = () if properties is None else properties.iterchildren(*_WATCHED)
    return {name_of(it): it.get(f"{W}ascii") or it.get(f"{W}val", "1") for it in found}
