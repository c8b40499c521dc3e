"""Read the model's inline Markdown into a Line: links become citations; images and HTML go."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from markdown_it.token import Token

from research_core.prose.sentences import STOPS
from research_core.report.reader.line import Cite, Line
from research_core.report.reader.markdown import STYLES
from research_core.report.reader.markers import MARKER, cited_by, label_ids
from research_core.report.reader.tags import without_html
from research_core.report.tree import Style
from research_core.text import clean

_URL = re.compile(r"(?:https?://|\bwww\.)[^\s<>\"`\[\]\u3000-\u303f\uff00-\uffef]{1,2000}", re.IGNORECASE)
_STOPS = tuple(STOPS)
_OPENER = re.compile(r"[(（\[【] ?(?:(?:see|sources?|cf\.|via):? ?)?\Z", re.IGNORECASE)
_CLOSER = re.compile(r" ?[)）\]】]")
_BETWEEN = re.compile(r" ?(?:[,;，、]|and|, and)? ?")


class KnownSources:
    """The sources that a draft may cite, by each address that led to them."""

    def __init__(
        self,
        addresses: Mapping[str, int],
        canonical: Callable[[str], str | None] = str,
        titles: Mapping[int, str] | None = None,
    ) -> None:
        self.ids = frozenset(addresses.values())
        self.titles = titles or {}
        self._canonical = canonical
        self._by_address = {canonical(address) or address: source for address, source in addresses.items()}

    def find(self, url: str) -> int | None:
        url = f"https://{url}" if url.lower().startswith("www.") else url
        return self._by_address.get(self._canonical(url) or url)


def read(tokens: Sequence[Token], sources: KnownSources) -> Line:
    builder = _Builder(sources)
    for token, following in pairwise([*without_html(tokens), Token("softbreak", "", 0)]):
        builder.add(token, following)
    return builder.finish()


class _Builder:
    def __init__(self, sources: KnownSources) -> None:
        self.sources = sources
        self.line = Line()
        self.chars: list[str] = []
        self.link: tuple[int, str] | None = None
        self.opener = ""  # a bracket that was taken out, since it has held only citations so far

    def add(self, token: Token, following: Token) -> None:
        # An entity may have smuggled in a control character or a line break.
        content = re.sub(r"\s", _space, clean(token.content))
        if token.type == "text":
            self._prose(content)
        elif token.type == "code_inline":
            self._code(content)
        elif token.type == "math":
            self._math(content)
        elif token.type in ("softbreak", "hardbreak"):
            self._break(hard=token.type == "hardbreak")
        elif token.type == "link_open":
            self.link = (len(self.chars), str(token.attrs["href"]))
        elif token.type == "link_close":
            self._close_link(last=following.type.endswith("break") or bool(_CLOSER.match(following.content)))
        elif token.tag in STYLES:
            self._style(STYLES[token.tag], opens=token.nesting > 0)

    def finish(self) -> Line:
        self._close_link(last=True)
        while self.chars and self.chars[-1] in " \n" and len(self.chars) > self._floor():
            self._cut(len(self.chars) - 1)
        self.line.text = "".join(self.chars)
        return self.line

    def _prose(self, text: str) -> None:
        if self.link:
            self._text(text)
            return
        done = 0
        for match in _URL.finditer(text):
            url = _trim_url(match[0])
            self._markers(text[done : match.start()])
            self._url(url)
            done = match.start() + len(url)
        self._markers(text[done:])

    def _markers(self, text: str) -> None:
        done = 0
        for match in MARKER.finditer(text):
            if ids := cited_by(match, self.sources.ids):
                self._text(text[done : match.start()])
                for source in ids:
                    self._cite(Cite(0, source))
                done = match.end()
        self._text(text[done:])

    def _url(self, url: str) -> None:
        if source := self.sources.find(url):
            self._cite(Cite(0, source, url, "url"))
        else:
            self._code(url)  # as code, no renderer makes a link of it

    def _close_link(self, *, last: bool) -> None:
        if self.link is None:
            return
        (start, url), self.link = self.link, None
        start = min(start, len(self.chars))
        label, source = "".join(self.chars[start:]), self.sources.find(url)
        is_code = self._floor() > start
        ids = None if is_code else label_ids(label, self.sources.ids)
        before = "".join(self.chars[max(0, start - 4) : start]).rstrip(" (")
        if last and not is_code and ids is None and before.endswith(_STOPS) and not label.endswith(_STOPS):
            ids = []  # a page's name after the sentence that it backs
        if not is_code and _URL.fullmatch(label):
            self._cut(start)
            self._url(url if source else label)
        elif ids is not None:
            self._cut(start)
            if source or (not ids and _URL.match(url)):
                self._cite(Cite(0, source, url, "link"))
            else:
                for cited in ids:
                    self._cite(Cite(0, cited, url, "link"))
        elif source or _URL.match(url):
            self.line.cites.append(Cite(len(self.chars), source, url, "link", len(label)))

    def _cite(self, cite: Cite) -> None:
        """Put a citation against the word before it, without the "(see " or ", " that led up to it."""
        floor, cites = self._floor(), self.line.cites
        tail = "".join(self.chars[max(floor, len(self.chars) - 12) :])
        if (
            cites
            and len(self.chars) - cites[-1].at < 8
            and _BETWEEN.fullmatch("".join(self.chars[cites[-1].at :]))
        ):
            self._cut(max(floor, cites[-1].at))
        elif opener := _OPENER.search(tail):
            self.opener = opener[0]
            self._cut(len(self.chars) - len(opener[0]))
        if self.chars and self.chars[-1] == " " and len(self.chars) > floor:
            self._cut(len(self.chars) - 1)
        cites.append(replace(cite, at=len(self.chars)))

    def _text(self, text: str) -> None:
        if self.opener and not _BETWEEN.fullmatch(text):
            closer = _CLOSER.match(text)
            text = text[closer.end() :] if closer else f" {self.opener[0]}{text.lstrip(' ,;:')}"
            self.opener = ""
        for char in text:
            if char != " " or (self.chars and self.chars[-1] not in " \n"):
                self.chars.append(char)

    def _code(self, code: str) -> None:
        if not code.strip():
            self._text(code)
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

    def _math(self, tex: str) -> None:
        start = len(self.chars)
        self.chars += tex
        self.line.literals.append((start, len(self.chars)))
        self.line.math_starts.add(start)

    def _marked_at(self, at: int) -> bool:
        styles, cites = self.line.styles, self.line.cites
        return bool((styles and styles[-1][0] == at) or (cites and cites[-1].at == at))

    def _break(self, *, hard: bool) -> None:
        if self.chars and self.chars[-1] == " " and len(self.chars) > self._floor():
            self._cut(len(self.chars) - 1)
        if self.chars and self.chars[-1] != "\n":
            if hard:
                self.line.hard_breaks.add(len(self.chars))
            self.chars.append("\n")

    def _style(self, style: Style, *, opens: bool) -> None:
        styles = self.line.styles
        if not opens and styles and styles[-1] == (len(self.chars), style, True):
            styles.pop()  # it held only a citation or an image
        else:
            styles.append((len(self.chars), style, opens))

    def _floor(self) -> int:
        return self.line.literals[-1][1] if self.line.literals else 0

    def _cut(self, length: int) -> None:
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


def _space(match: re.Match[str]) -> str:
    return match[0] if match[0] in "\u00a0\u202f" else " "


def _trim_url(url: str) -> str:
    """Leave the punctuation after a URL to its sentence."""
    unopened = url.count(")") - url.count("(")
    while url[-1] in ".,;:!?'*" or (url[-1] == ")" and unopened > 0):
        unopened -= url[-1] == ")"
        url = url[:-1]
    return url
