"""The definitions from which Word numbers lists."""

from collections.abc import Iterator

from research_core.report.writers.docx.markup import Xml, element, properties, value

BULLETS, NUMBERS = 1, 2
"""The lists that the styles name. All bullets share theirs."""
STEP = 400
"""A level's indent."""
DEEPEST = 8
# Word's limits.
_MOST_LISTS, _HIGHEST_NUMBER = 2046, 32_767


class Numbering:
    def __init__(self) -> None:
        self._lists = [_definition(BULLETS, None), _definition(NUMBERS, (0, 1))]

    def new_list(self, level: int, start: int, length: int) -> int | None:
        """Its id, or None if Word cannot count it. It has its own definition, so it continues no other."""
        if len(self._lists) == _MOST_LISTS or not 0 <= start <= _HIGHEST_NUMBER + 1 - length:
            return None
        self._lists.append(_definition(len(self._lists) + 1, (level, start)))
        return len(self._lists)

    def definitions(self) -> Iterator[Xml]:
        yield from self._lists
        for id in range(1, len(self._lists) + 1):
            yield element("num", value("abstractNumId", id), numId=id)


def membership(id: int, level: int = 0) -> Xml:
    return element("numPr", value("ilvl", level), value("numId", id))


def _definition(id: int, first: tuple[int, int] | None) -> Xml:
    """`first` is the level and number of the first item, or None for bullets."""
    levels = (
        element(
            "lvl",
            value("start", first[1] if first and first[0] == level else 1),
            value("numFmt", "decimal" if first else "bullet"),
            value("lvlText", f"%{level + 1}." if first else "•–"[level % 2]),
            value("lvlJc", "left"),
            properties("pPr", element("ind", left=STEP * (level + 1), hanging=STEP)),
            ilvl=level,
        )
        for level in range(DEEPEST + 1)
    )
    identity = [value("nsid", f"{id:08X}"), value("multiLevelType", "multilevel")]
    return element("abstractNum", *identity, *levels, abstractNumId=id)
