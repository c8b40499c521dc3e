"""Gather the text of one block, and rewrite the inline elements whose markup has a meaning.

There is no tree. An element remembers where its pieces of text begin, and may replace them when it closes.
"""

import re
from typing import Literal

from research_runner.tools.extract.html import formulas, icons, marks
from research_runner.tools.extract.html.elements import Attributes, Element
from research_runner.tools.extract.html.inline import Inline, gap, picture_label, rewritten, rewritten_link
from research_runner.tools.extract.html.styles import Look

_Form = Literal["mathml", "tex", "picture", "glyphs"]

_FORMULA_PICTURE = re.compile(r"\b(?:math|latex|tex|equation|formula)\b")
_SHORT = 200  # characters, and pieces: longer content is not rewritten, which keeps nesting cheap
_DEEPEST_FORMULA = 40
_CODE = frozenset(("code", "pre", "kbd", "samp", "tt"))


class _Formula(str):
    """A formula's text. Pages often give one formula in several forms in a row, of which one is kept."""

    form: _Form


class _Label(str):
    """The text that stands for a picture."""


class Line:
    def __init__(self) -> None:
        self.note_targets: dict[str, str] = {}
        """The label of the mark that points at each id."""
        self.in_cell = False
        self.is_unbreakable = False
        """Formulas and pictures are laid out with block elements, which end no paragraph."""
        self._pieces: list[str] = []
        self._open: list[Inline] = []
        self._struck = self._code = self._math = self._typeset = self._links = 0
        self._svg: Inline | None = None
        # The elements that closed and opened since the last text.
        self._closed: Inline | None = None
        self._opened: Inline | None = None

    def take(self) -> str:
        text = "".join(self._pieces)
        self._pieces.clear()
        for inline in reversed(self._open):
            if inline.start < 0:
                break
            inline.start = -1
        return text

    def open(self, element: Element, attributes: Attributes, look: Look) -> None:
        inline = Inline(element, attributes, look, len(self._pieces))
        if self._svg:
            self._svg.parts.append(attributes.get("href") or attributes.get("xlink:href") or "")
        elif element.tag == "svg":
            self._svg = inline
        if self._opened is None or self._opened.is_a_run:
            self._opened = inline
        self._open.append(inline)
        self._count(inline, 1)

    def add(self, text: str) -> None:
        if self._code:
            text = text.replace("[", marks.CODE_BRACKET)
        elif self._pieces and text and (self._closed or self._opened) and not self.is_unbreakable:
            self._keep_apart(text)
        self._closed = self._opened = None
        self._pieces.append(self._as_shown(text))

    def add_tex(self, source: str) -> None:
        self._add_formula(formulas.from_tex(source), "tex")

    def end_line(self) -> None:
        if self._pieces and not self._pieces[-1].endswith("\n"):
            self._pieces.append("\n")

    def close(self, element: Element) -> None:
        if not self._open or self._open[-1].element is not element:
            return
        inline, math_depth = self._open.pop(), self._math
        if inline is self._svg:
            self._svg = None
        self._count(inline, -1)
        if inline.start < 0 or self._svg:
            return
        if math_depth:
            if math_depth <= _DEEPEST_FORMULA:
                self._close_mathml(inline)
        elif element.tag == "svg":
            self._add_picture(inline, " ".join(self._cut(inline).split()))
        elif formulas.is_typeset(element):
            self._close_typeset(inline)
        elif inline.may_mean_something and len(self._pieces) - inline.start <= _SHORT:
            self._rewrite(inline)
        if self._opened is inline:
            self._opened = None  # it was empty
        elif self._closed is None or self._closed.is_a_run:
            self._closed = inline

    def _count(self, inline: Inline, step: int) -> None:
        tag = inline.element.tag
        if inline.look == "struck":
            self._struck += step
        if self._math or tag == "math" or tag.endswith(":math"):
            self._math += step
        elif tag in _CODE:
            self._code += step
        elif tag == "a":
            self._links += step
        elif formulas.is_typeset(inline.element):
            self._typeset += step
        self.is_unbreakable = bool(self._math or self._typeset or self._svg)

    def _as_shown(self, text: str) -> str:
        return f"{marks.STRUCK}{text}{marks.UNSTRUCK}" if self._struck and not self._math else text

    def _before(self, at: int) -> str:
        return "".join([piece[-icons.LONGEST_LABEL :] for piece in self._pieces[max(0, at - 3) : at]])

    def _cut(self, inline: Inline) -> str:
        text = "".join(self._pieces[inline.start :])
        del self._pieces[inline.start :]
        return text

    def _keep_apart(self, text: str) -> None:
        last, end = self._pieces[-1], len(self._pieces)
        if isinstance(last, _Label) and last.strip() == text.strip():
            self._pieces[-1] = " "  # a flag beside its country's name
        elif isinstance(last, _Formula):
            if text[0].isalnum():
                self._pieces.append(" ")
        elif last and " " not in (last[-1], text[0]):
            between = gap(self._before(end), text, self._closed, self._opened)
            if between:
                self._pieces.append(between)
            if between and self._opened and self._opened.start == end:
                self._opened.start += 1  # the gap is outside it

    def _rewrite(self, inline: Inline) -> None:
        pieces = self._pieces[inline.start :]
        if sum(map(len, pieces)) > _SHORT or _Formula in map(type, pieces):
            return
        raw, element = "".join(pieces), inline.element
        if element.part == "hidden" and element.tag in ("span", "small", "sup", "a"):
            self._cut(inline)
        elif not raw.strip():
            self._add_picture(inline, "")
        elif new := self._rewritten(inline, pieces):
            sign, text = new
            self._cut(inline)
            while sign and self._pieces and not self._pieces[-1].strip():
                self._pieces.pop()
            lead = sign or " " * raw[0].isspace()
            if sign and self._pieces:
                self._pieces[-1] = self._pieces[-1].rstrip()
            self._pieces.append(lead + text + " " * raw[-1].isspace())

    def _rewritten(self, inline: Inline, pieces: list[str]) -> tuple[str, str] | None:
        if inline.element.tag != "a" or self._code:
            return rewritten(inline, pieces, self._before(inline.start))
        is_raised = any(around.look == "sup" for around in (inline, *self._open[-3:]))
        text = rewritten_link(inline, "".join(pieces).strip(), is_raised=is_raised)
        if text and text.startswith(marks.NOTE):
            self.note_targets.setdefault(inline.attributes["href"].partition("#")[2], text[1:-1])
        return None if text is None else ("", text)

    def _add_picture(self, inline: Inline, title: str) -> None:
        if inline.element.tag == "img" and _FORMULA_PICTURE.search(inline.element.names):
            self._add_formula(formulas.from_tex(icons.label_of(inline.attributes)), "picture")
        elif not self._typeset:
            before = self._before(len(self._pieces))
            if label := picture_label(inline, title, before, in_cell=self.in_cell, in_link=self._links > 0):
                self._pieces.append(_Label(f" {label} "))
                self._opened = None

    def _close_mathml(self, inline: Inline) -> None:
        tag = inline.element.tag.rpartition(":")[2]
        text = formulas.from_mathml(tag, inline.attributes, self._cut(inline).strip(), inline.parts)
        if self._math:
            self._open[-1].parts.append(text)
        elif text.strip():
            self._add_formula(text, "mathml")
        else:
            self.add_tex(inline.attributes.get("alttext", ""))

    def _close_typeset(self, inline: Inline) -> None:
        formula = next((it for it in self._pieces[inline.start :] if isinstance(it, _Formula)), None)
        glyphs = self._cut(inline).replace("\u200b", "").strip()
        self._add_formula(formula or glyphs, formula.form if formula else "glyphs")

    def _add_formula(self, text: str, form: _Form) -> None:
        if not text:
            return
        recent = reversed(range(max(len(self._pieces) - 8, 0), len(self._pieces)))
        at = next((at for at in recent if self._pieces[at].strip()), None)
        if at is not None and isinstance(last := self._pieces[at], _Formula):
            if last.form == "glyphs":
                self._pieces[at] = ""
            elif last.form != form:
                return
        if self._pieces and self._pieces[-1][-1:].isalnum():
            self._pieces.append(" ")
        text = text.strip(marks.STRUCK + marks.UNSTRUCK).replace("[", marks.CODE_BRACKET)
        formula = _Formula(self._as_shown(text))
        formula.form = form
        self._pieces.append(formula)
        self._opened = None
