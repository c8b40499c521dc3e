"""What a page holds besides its text: pictures, lines through words, and filled form fields."""

import ctypes
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from pypdfium2 import raw

from research_runner.tools.extract.pdf.words import Box, Word

_MOST_OBJECTS = 20_000
_MOST_ANNOTATIONS = 1000
_THICKEST_LINE = 2.5
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


@dataclass
class Drawn:
    picture_area: float = 0
    paths: int = 0
    has_recognised_text: bool = False
    """OCR lays invisible text over a scan."""
    rules: list[Box] = field(default_factory=list)
    borders: list[Box] = field(default_factory=list)
    """Rules are horizontal lines, and borders vertical ones."""
    entries: list[Word] = field(default_factory=list)
    """What was typed or ticked into the page."""


def drawn_on(page: Any, form: Any) -> Drawn:
    drawn = Drawn()
    for at in range(min(raw.FPDFPage_CountObjects(page), _MOST_OBJECTS)):
        item = raw.FPDFPage_GetObject(page, at)
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            if drawn.picture_area or not at:
                mode = raw.FPDFTextObj_GetTextRenderMode(item)
                drawn.has_recognised_text |= mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            continue
        left, bottom, right, top = box = _bounds(item)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            drawn.paths += 1
            if top - bottom <= _THICKEST_LINE < right - left:
                drawn.rules.append(box)
            elif right - left <= _THICKEST_LINE < top - bottom:
                drawn.borders.append(box)
        elif _is_picture(item):
            drawn.picture_area += (right - left) * (top - bottom)
    for at in range(min(raw.FPDFPage_GetAnnotCount(page), _MOST_ANNOTATIONS)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        _add_annotation(annotation, form, drawn)
        raw.FPDFPage_CloseAnnot(annotation)
    return drawn


def strike(words: list[Word], rules: list[Box]) -> None:
    """Mark words as struck where a rule runs through them and, unlike a chart's grid, ends with them."""
    upright = sorted((it for it in words if not it.turns), key=lambda it: it.baseline) if rules else []
    baselines = [it.baseline for it in upright]
    for left, bottom, right, top in rules[: _MOST_ANNOTATIONS * 2]:
        y = (bottom + top) / 2
        crossed = [
            it
            for it in upright[bisect_left(baselines, y - 15) : bisect_right(baselines, y)]
            if 0.15 < (y - it.baseline) / it.size < 0.5
            and min(right, it.right) - max(left, it.left) > 0.6 * (it.right - it.left)
        ]
        if sum(it.right - it.left + 0.6 * it.size for it in crossed) > 0.9 * (right - left):
            for word in crossed:
                word.struck = True


def divide(words: list[Word], borders: list[Box]) -> None:
    """Mark each word that follows a cell's border, since the gap there can be as narrow as a space."""
    borders = sorted(borders, key=lambda it: it[0] + it[2])
    middles = [(it[0] + it[2]) / 2 for it in borders]
    for before, word in pairwise(words if borders else ()):
        between = borders[bisect_left(middles, before.right - 0.5) : bisect_right(middles, word.left + 0.5)]
        word.follows_border = not word.turns and any(it[1] < word.baseline < it[3] for it in between)


def with_entries(words: list[Word], entries: list[Word]) -> list[Word]:
    """Insert each form entry after its label: the nearest word to its left, or else above it."""
    for entry in sorted(entries, key=lambda it: (-it.baseline, it.left)):
        level = [at for at, it in enumerate(words) if abs(it.baseline - entry.baseline) < 0.8 * it.size]
        if before := [at for at in level if words[at].left < entry.left]:
            at = max(before, key=lambda at: words[at].left)
            entry.baseline, entry.size = words[at].baseline, words[at].size
            words.insert(at + 1, entry)
        elif level:
            at = min(level, key=lambda at: words[at].left)
            entry.baseline, entry.size = words[at].baseline, words[at].size
            words.insert(at, entry)
        else:
            above = [
                at for at, it in enumerate(words) if it.baseline > entry.baseline and it.left < entry.right
            ]
            words.insert(min(above, key=lambda at: (words[at].baseline, -at), default=-1) + 1, entry)
    return words


def _bounds(item: Any) -> Box:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    return left.value, bottom.value, right.value, top.value


def _is_picture(item: Any, depth: int = 3) -> bool:
    """An image, or a group that holds one."""
    kind = raw.FPDFPageObj_GetType(item)
    if kind != raw.FPDF_PAGEOBJ_FORM or not depth:
        return bool(kind == raw.FPDF_PAGEOBJ_IMAGE)
    members = range(min(raw.FPDFFormObj_CountObjects(item), 10))
    return any(_is_picture(raw.FPDFFormObj_GetObject(item, at), depth - 1) for at in members)


def _add_annotation(annotation: Any, form: Any, drawn: Drawn) -> None:
    kind, text = raw.FPDFAnnot_GetSubtype(annotation), ""
    if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        drawn.rules += _struck_areas(annotation)
    elif kind == raw.FPDF_ANNOT_FREETEXT:
        text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    elif kind == raw.FPDF_ANNOT_WIDGET and form:
        control = raw.FPDFAnnot_GetFormFieldType(form, annotation)
        is_password = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        if control in _TICKED:
            text = "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
        elif control in _TYPED and not is_password:
            text = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    if text := " ".join(text.split()):
        box = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, box)
        baseline = max((box.bottom + box.top) / 2, box.top - 10) - 3
        drawn.entries.append(Word(text, box.left, box.right, baseline, 10, follows_space=True))


def _struck_areas(annotation: Any) -> Iterator[Box]:
    for at in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), _MOST_ANNOTATIONS)):
        area = raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, area)
        xs, ys = (area.x1, area.x2, area.x3, area.x4), (area.y1, area.y2, area.y3, area.y4)
        yield min(xs), min(ys), max(xs), max(ys)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "ignore").rstrip("\0")
