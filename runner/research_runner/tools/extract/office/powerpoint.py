"""A presentation as one section for each slide that is shown, with its speaker notes."""

from collections.abc import Iterator
from typing import Any

from pptx.oxml import element_class_lookup
from pptx.shapes.shapetree import BaseShapeFactory
from pptx.table import Table

from research_runner.tools.extract import tables
from research_runner.tools.extract.office import drawings
from research_runner.tools.extract.office.drawings import A
from research_runner.tools.extract.office.package import RELATIONSHIP, Element, Part, name_of
from research_runner.tools.extract.output import Output

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"

_TITLES = ("title", "ctrTitle")
_REPEATED = ("sldNum", "dt", "ftr", "hdr", "sldImg")


def read_slides(presentation: Part, output: Output) -> str:
    first_title = ""
    for number, entry in enumerate(presentation.tree().iterfind(f"{P}sldIdLst/{P}sldId"), 1):
        if output.must_stop():
            break
        slide = presentation.by_id(entry.get(f"{RELATIONSHIP}id"))
        if slide is None or (root := slide.tree(element_class_lookup)).get("show") in ("0", "false"):
            output.truncated = True
            continue
        shapes = list(_shapes(root.find(f"{P}cSld/{P}spTree")))
        heading = next((it for it in shapes if _role(it) in _TITLES), None)
        title = "" if heading is None else " ".join(drawings.text_of(heading).split())
        lines = [line for it in shapes if it is not heading for line in _lines(it, slide, output)]
        lines += _notes(slide)
        if title or lines:
            output.begin(f"slide {number}")
            output.write(f"## {title or 'Slide'}\n\n")
            output.write_all(lines)
            output.links += slide.links()
        first_title = first_title or title
    return first_title


def _shapes(group: Element) -> Iterator[Element]:
    """In PowerPoint's own reading order, which is that of the file."""
    for child in group:
        name = name_of(child)
        if name == "grpSp":
            yield from _shapes(child)
        elif name == "AlternateContent" and len(child):
            yield from _shapes(child[0])
        elif name in ("sp", "graphicFrame") and _role(child) not in _REPEATED and not _is_hidden(child):
            yield child


def _role(shape: Element) -> str | None:
    return next((it.get("type") for it in shape.iterfind(f"*/{P}nvPr/{P}ph")), None)


def _is_hidden(shape: Element) -> bool:
    return any(it.get("hidden") in ("1", "true") for it in shape.iterfind(f"*/{P}cNvPr"))


def _lines(element: Element, slide: Part, output: Output) -> Iterator[str]:
    shape: Any = BaseShapeFactory(element, None)  # type: ignore[arg-type]
    if name_of(element) == "sp":
        if text := drawings.text_of(element):
            yield f"{text}\n\n"
    elif shape.has_table:
        yield from tables.table(_rows(shape.table, output))
    else:
        for data in element.iter(f"{A}graphicData"):
            yield from drawings.graphic(data, slide)


def _rows(table: Table, output: Output) -> list[tables.Row]:
    rows: list[tables.Row] = []
    for source in table._tbl.tr_lst:
        row = {}
        for column, cell in enumerate(source.tc_lst):
            above = rows[-1].get(column, "") if rows else ""
            if cell.vMerge:
                text = "" if tables.is_value(above) else above
            else:
                text = tables.MERGED if cell.hMerge else drawings.text_of(cell)
            if text:
                row[column] = text
        rows.append(row)
        output.count(row.values())
    return rows


def _notes(slide: Part) -> list[str]:
    trees = (it.tree().find(f"{P}cSld/{P}spTree") for it in slide.related("notesSlide"))
    texts = [text for tree in trees for shape in _shapes(tree) if (text := drawings.text_of(shape))]
    return ["Speaker notes: " + "\n".join(texts) + "\n\n"] if texts else []
