"""The text inside one paragraph of a Word file, as it reads with all changes accepted.

python-docx leaves out tracked insertions, content controls, simple fields, equations and text boxes, so
the runs are walked here.
"""

from dataclasses import dataclass

from research_runner.tools.extract.office.equations import equation
from research_runner.tools.extract.office.package import Element, name_of
from research_runner.tools.extract.office.word_styles import Style, Styles, font_of
from research_runner.tools.extract.office.word_xml import W, is_on, is_placeholder, setting
from research_runner.tools.extract.spans import VERTICAL_ALIGNMENTS, Span, inline
from research_runner.tools.extract.symbols import from_symbol_font

# XML cannot hold these characters, so they can travel in the text until its places are known.
FORCED_BREAK = "\x01"
RENDERED_BREAK = "\x02"
"""Where a page ended when Word last laid the file out."""
PAGE_NUMBER = "\x03"

_CHARACTERS = {"tab": "\t", "ptab": "\t", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = {"pPr", "del", "moveFrom", "sdtPr", "sdtEndPr", "rt", "Fallback"}
_PAGE_FIELDS = {"PAGE", "NUMPAGES", "SECTIONPAGES"}
_LONGEST_SHIFTED = 6  # longer text is moved off the baseline only for looks


@dataclass
class _Field:
    code: str = ""
    shows_result: bool = False

    @property
    def is_page_number(self) -> bool:
        return self.code.strip().partition(" ")[0].upper() in _PAGE_FIELDS


class Runs:
    def __init__(self, paragraph: Element, style: Style, styles: Styles) -> None:
        self.attached: list[Element] = []
        """References to notes, and drawings. Their text follows the paragraph, so as not to break it."""
        self.field_codes: list[str] = []
        self._style, self._styles = style, styles
        self._spans: list[Span] = []
        self._fields: list[_Field] = []
        self._walk(paragraph)
        self.text = inline(self._spans).replace("\xad", "")

    def _walk(self, parent: Element) -> None:
        for child in parent:
            name = name_of(child)
            if name == "r":
                self._run(child)
            elif name in ("oMath", "oMathPara"):
                self._spans.append(Span(equation(child)))
            elif name == "fldSimple" and _Field(child.get(f"{W}instr", "")).is_page_number:
                self._spans.append(Span(PAGE_NUMBER))
            elif name not in _UNSEEN and not is_placeholder(child):
                self._walk(child)

    def _run(self, run: Element) -> None:
        font = self._style.font
        for own in run.iterchildren(f"{W}rPr"):
            font = font | self._styles[setting(own, "rStyle")].font | font_of(own)
        for child in run:
            name = name_of(child)
            if name == "fldChar":
                self._field_mark(child)
            elif name == "instrText" and self._fields:
                self._fields[-1].code += child.text or ""
            elif name == "lastRenderedPageBreak":
                self._spans.append(Span(RENDERED_BREAK))
            elif name != "rPr" and not is_on(font.get("vanish")) and self._shows_text():
                self._content(child, name, font)

    def _shows_text(self) -> bool:
        return all(it.shows_result and not it.is_page_number for it in self._fields)

    def _content(self, child: Element, name: str, font: dict[str, str]) -> None:
        if name == "t":
            text = (child.text or "").replace("\n", " ")
            self._spans.append(_span(from_symbol_font(text, font.get("rFonts", "")), font))
        elif name == "sym":
            code = int(child.get(f"{W}char", "20"), 16)
            symbol = from_symbol_font(chr(code + 0xF000 * (code < 0x100)), child.get(f"{W}font", ""))
            self._spans.append(_span(symbol, font))
        elif name == "br":
            self._spans.append(Span(f"\n{FORCED_BREAK}" if child.get(f"{W}type") == "page" else "\n"))
        elif name in _CHARACTERS:
            self._spans.append(_span(_CHARACTERS[name], font))
        elif name == "ruby":
            self._walk(child)
        elif name in ("footnoteReference", "endnoteReference", "drawing", "pict", "object"):
            self.attached.append(child)
        elif name == "AlternateContent" and len(child):
            # The same content follows a second time, for older programs.
            self.attached.append(child[0])
            for emoji in child[0].iterchildren("{*}symEx"):
                code = next(value for key, value in emoji.items() if key.endswith("char"))
                self._spans.append(Span(chr(int(code, 16))))

    def _field_mark(self, mark: Element) -> None:
        """A field is: begin, its code, separate, its result, end."""
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            self._spans += map(Span, map(_form_value, mark.iterfind(f"{W}ffData/*")))
            self._fields.append(_Field())
        elif kind == "separate" and self._fields:
            self._fields[-1].shows_result = True
        elif kind == "end" and self._fields:
            field = self._fields.pop()
            self.field_codes.append(field.code)
            if field.is_page_number:
                self._spans.append(Span(PAGE_NUMBER))


def _span(text: str, font: dict[str, str]) -> Span:
    level = VERTICAL_ALIGNMENTS.get(font.get("vertAlign"), "")
    shift = font.get("position", "0")  # in half points
    if not level and shift.lstrip("-").isdecimal() and abs(int(shift)) > 3 and len(text) <= _LONGEST_SHIFTED:
        level = "raised" if int(shift) > 0 else "lowered"
    return Span(text, level, is_on(font.get("strike")) or is_on(font.get("dstrike")))


def _form_value(control: Element) -> str:
    if name_of(control) == "checkBox":
        return "☒" if is_on(setting(control, "checked") or setting(control, "default")) else "☐"
    entries = [it.get(f"{W}val", "") for it in control.iterchildren(f"{W}listEntry")]
    chosen = int(setting(control, "result") or setting(control, "default") or 0) if entries else 0
    return "".join(entries[chosen : chosen + 1])
