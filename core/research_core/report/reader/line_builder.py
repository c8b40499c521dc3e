"""Put a Line together from its pieces, tidying the spaces and brackets around its citations."""

import re
from dataclasses import replace

from research_core.report.reader.line import Cite, Line
from research_core.report.tree import Style

_OPENER = re.compile(r"[(（\[【] ?(?:(?:see|sources?|cf\.|via):? ?)?\Z", re.IGNORECASE)
CLOSER = re.compile(r" ?[)）\]】]")
_BETWEEN = re.compile(r" ?(?:[,;，、]|and|, and)? ?")


class LineBuilder:
    def __init__(self) -> None:
        self.line = Line()
        self.chars: list[str] = []
        self.opener = ""  # a bracket that was taken out, since it has held only citations so far

    def finish(self) -> Line:
        while self.chars and self.chars[-1] in " \n" and len(self.chars) > self.floor():
            self.cut(len(self.chars) - 1)
        self.line.text = "".join(self.chars)
        return self.line

    def cite(self, cite: Cite) -> None:
        """Put a citation against the word before it, without the "(see " or ", " that led up to it."""
        floor, cites = self.floor(), self.line.cites
        tail = "".join(self.chars[max(floor, len(self.chars) - 12) :])
        if (
            cites
            and len(self.chars) - cites[-1].at < 8
            and _BETWEEN.fullmatch("".join(self.chars[cites[-1].at :]))
        ):
            self.cut(max(floor, cites[-1].at))
        elif opener := _OPENER.search(tail):
            self.opener = opener[0]
            self.cut(len(self.chars) - len(opener[0]))
        if self.chars and self.chars[-1] == " " and len(self.chars) > floor:
            self.cut(len(self.chars) - 1)
        cites.append(replace(cite, at=len(self.chars)))

    def text(self, text: str) -> None:
        if self.opener and not _BETWEEN.fullmatch(text):
            closer = CLOSER.match(text)
            text = text[closer.end() :] if closer else f" {self.opener[0]}{text.lstrip(' ,;:')}"
            self.opener = ""
        for char in text:
            if char != " " or (self.chars and self.chars[-1] not in " \n"):
                self.chars.append(char)

    def code(self, code: str) -> None:
        if not code.strip():
            self.text(code)
            return
        start, spans = len(self.chars), self.line.literals
        self.chars += code
        # Two spans that touch would run their backticks together, and let their content out.
        touches = spans and spans[-1][1] == start and spans[-1][0] not in self.line.math_starts
        if touches and not self._marked_at(start):
            start = spans.pop()[0]
        elif touches:
            self.chars.insert(start, " ")
            start += 1
        spans.append((start, len(self.chars)))

    def math(self, tex: str) -> None:
        start = len(self.chars)
        self.chars += tex
        self.line.literals.append((start, len(self.chars)))
        self.line.math_starts.add(start)

    def _marked_at(self, at: int) -> bool:
        styles, cites = self.line.styles, self.line.cites
        return bool((styles and styles[-1][0] == at) or (cites and cites[-1].at == at))

    def line_break(self, *, hard: bool) -> None:
        if self.chars and self.chars[-1] == " " and len(self.chars) > self.floor():
            self.cut(len(self.chars) - 1)
        if self.chars and self.chars[-1] != "\n":
            if hard:
                self.line.hard_breaks.add(len(self.chars))
            self.chars.append("\n")

    def style(self, style: Style, *, opens: bool) -> None:
        styles = self.line.styles
        if not opens and styles and styles[-1] == (len(self.chars), style, True):
            styles.pop()  # it held only a citation or an image
        else:
            styles.append((len(self.chars), style, opens))

    def floor(self) -> int:
        """Where the last code or formula ends, before which nothing may be cut."""
        return self.line.literals[-1][1] if self.line.literals else 0

    def cut(self, length: int) -> None:
        """Shorten the text, pulling back whatever pointed past its new end."""
        del self.chars[length:]
        styles, cites = self.line.styles, self.line.cites
        for at in reversed(range(len(styles))):
            if styles[at][0] <= length:
                break
            styles[at] = (length, *styles[at][1:])
        for at in reversed(range(len(cites))):
            if cites[at].at <= length:
                break
            cites[at] = replace(cites[at], at=length)
