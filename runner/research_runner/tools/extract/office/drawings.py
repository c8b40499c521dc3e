"""Text boxes, charts and SmartArt, which have the same markup in all three programs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from research_runner.tools.extract import tables
from research_runner.tools.extract.office.equations import equation
from research_runner.tools.extract.office.numbering import numeral
from research_runner.tools.extract.office.package import RELATIONSHIP, Element, Part, name_of
from research_runner.tools.extract.spans import Level, Span, inline
from research_runner.tools.extract.symbols import from_symbol_font

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"

_SCHEMES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}


def text_of(body: Element) -> str:
    """A line for each paragraph."""
    lines = []
    counts: Counter[int] = Counter()
    for paragraph in body.iter(f"{A}p"):
        if text := inline(_spans(paragraph)).strip():
            level = next((min(int(it.get("lvl", 0)), 8) for it in paragraph.iterchildren(f"{A}pPr")), 0)
            lines.append("  " * level + _label(paragraph, level, counts) + text)
    return "\n".join(lines)


def graphic(element: Element, part: Part) -> Iterator[str]:
    """The lines of the chart or the SmartArt that a `graphicData` element refers to."""
    for child in element:
        if name_of(child) == "chart" and (chart := part.by_id(child.get(f"{RELATIONSHIP}id"))):
            yield from _chart(chart.tree())
        elif name_of(child) == "relIds" and (diagram := part.by_id(child.get(f"{RELATIONSHIP}dm"))):
            yield f"{text_of(diagram.tree())}\n\n"


def _label(paragraph: Element, level: int, counts: Counter[int]) -> str:
    numbered = paragraph.find(f"{A}pPr/{A}buAutoNum")
    for ended in range(level + (numbered is not None), 9):
        counts[ended] = 0
    if numbered is None:
        return ""
    counts[level] += 1
    number = int(numbered.get("startAt", 1)) + counts[level] - 1
    return f"{numeral(number, _SCHEMES.get(numbered.get('type', '')[:7], 'decimal'))}. "


def _spans(paragraph: Element) -> Iterator[Span]:
    for child in paragraph:
        name = name_of(child)
        if name == "br":
            yield Span("\n")
        elif name == "m":
            yield Span(equation(child))
        elif name == "AlternateContent" and len(child):
            yield from _spans(child[0])
        elif name in ("r", "fld") and child.get("type") != "slidenum":
            text, font = child.findtext(f"{A}t") or "", child.find(f"{A}rPr")
            if font is None:
                yield Span(text)
                continue
            for face in font.iterchildren(f"{A}latin", f"{A}sym"):
                if name_of(face) == "latin" or any("\uf000" <= it <= "\uf0ff" for it in text):
                    text = from_symbol_font(text, face.get("typeface", ""))
            shift = float(font.get("baseline", "0").rstrip("%"))
            level: Level = "raised" if shift > 0 else "lowered" if shift < 0 else ""
            yield Span(text, level, font.get("strike", "noStrike") != "noStrike")


def _chart(root: Element) -> Iterator[str]:
    """From the copy of its data that a chart keeps. python-pptx knows only some types of chart."""
    titles = (text_of(it) or it.findtext(f".//{C}v") for it in root.iter(f"{C}title"))
    if title := ", ".join(filter(None, titles)):
        yield f"Chart: {title}\n\n"
    # Series share a table if they share their categories, which those of a scatter chart may not.
    groups: dict[tuple[tuple[int, str], ...], list[tuple[str, tables.Row]]] = {}
    for series in root.iter(f"{C}ser"):
        name = " ".join(it.text or "" for it in series.iterfind(f"{C}tx//{C}v")).strip()
        categories = tuple(_points(series, "cat", "xVal").items())
        groups.setdefault(categories, []).append((name or "Value", _points(series, "val", "yVal")))
    for categories, group in groups.items():
        rows = {at: {0: name} for at, name in categories}
        for column, (_, values) in enumerate(group, 1):
            for at, value in values.items():
                rows.setdefault(at, {})[column] = value
        header = dict(enumerate(["Category", *(name for name, _ in group)]))
        yield from tables.table([header, *(rows[at] for at in sorted(rows))])


def _points(series: Element, *tags: str) -> tables.Row:
    # Only a file with a chart pays for importing openpyxl.
    from research_runner.tools.extract.office.number_formats import displayed

    points: tables.Row = {}
    for data in series.iterchildren(*(C + tag for tag in tags)):
        code = data.findtext(f".//{C}formatCode") or ""
        for point in data.iter(f"{C}pt"):
            at, text = int(point.get("idx", 0)), (point.findtext(f"{C}v") or "").strip()
            if name_of(point.getparent()).startswith("num"):
                with suppress(ValueError):  # such as #N/A
                    text = displayed(float(text), point.get("formatCode", code))
            # Categories in tiers list the innermost first.
            points[at] = f"{text} {points.get(at, '')}".strip()
    return {at: text for at, text in points.items() if text}
