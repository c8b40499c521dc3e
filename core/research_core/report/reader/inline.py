"""Read the model's inline Markdown into a Line: links become citations; images and HTML go."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from markdown_it.token import Token

from research_core.prose.sentences import STOPS
from research_core.report.reader import brackets, math
from research_core.report.reader.known_sources import KnownSources
from research_core.report.reader.line import Cite, Line
from research_core.report.reader.line_builder import CLOSER, LineBuilder
from research_core.report.reader.markdown import STYLES
from research_core.report.reader.markers import MARKER, cited_by, label_ids
from research_core.report.reader.tags import without_html
from research_core.text import clean

_URL = re.compile(r"(?:https?://|\bwww\.)[^\s<>\"`\[\]\u3000-\u303f\uff00-\uffef]{1,2000}", re.IGNORECASE)
_STOPS = tuple(STOPS)
_SPACED_MARKER = re.compile(r" \[\d{1,3}[\],]")


def read(tokens: Sequence[Token], sources: KnownSources) -> Line:
    tokens = list(_joined(without_html(tokens)))
    is_spaced = any(token.type == "text" and _SPACED_MARKER.search(token.content) for token in tokens)
    reader = _Reader(sources, is_spaced=is_spaced)
    for at, token in enumerate(tokens):
        reader.add(token, tokens[at + 1 : at + 5])
    return reader.finish()


def _joined(tokens: Iterator[Token]) -> Iterator[Token]:
    """Text that only a tag divided is one piece, in which a citation can be seen whole."""
    for is_text, group in groupby(tokens, key=lambda token: token.type == "text"):
        run = list(group)
        yield from [Token("text", "", 0, content="".join(it.content for it in run))] if is_text else run


class _Reader:
    def __init__(self, sources: KnownSources, *, is_spaced: bool) -> None:
        self.sources = sources
        self.is_spaced = is_spaced
        self.out = LineBuilder()
        self.link: tuple[int, str] | None = None

    def add(self, token: Token, following: Sequence[Token]) -> None:
        ahead = "".join("\n" if it.type.endswith("break") else it.content[:20] for it in following)
        # An entity may have smuggled in a control character or a line break.
        content = re.sub(r"\s", _space, clean(token.content))
        if token.type == "text":
            self._prose(content, ahead)
        elif token.type == "math" or (token.type == "code_inline" and math.is_written_as_code(content)):
            self.out.math(content)
        elif token.type == "code_inline":
            self.out.code(content)
        elif token.type in ("softbreak", "hardbreak"):
            self.out.line_break(hard=token.type == "hardbreak")
        elif token.type == "link_open":
            self.link = (len(self.out.chars), str(token.attrs["href"]))
        elif token.type == "link_close":
            self._close_link(last=ahead[:1] in "\n" or bool(CLOSER.match(ahead)))
        elif token.tag in STYLES:
            self.out.style(STYLES[token.tag], opens=token.nesting > 0)

    def finish(self) -> Line:
        self._close_link(last=True)
        return self.out.finish()

    def _prose(self, text: str, ahead: str) -> None:
        if self.link:
            self.out.text(text)
            return
        done = 0
        for match in _URL.finditer(text):
            url = _trim_url(match[0])
            self._markers(text[done : match.start()], "")
            self._url(url)
            done = match.start() + len(url)
        self._markers(text[done:], ahead)

    def _markers(self, text: str, ahead: str) -> None:
        done = 0
        for match in MARKER.finditer(text):
            ids = cited_by(match, self.sources.ids)
            if ids and not self._is_own_text(match, ids, done, ahead):
                self.out.text(text[done : match.start()])
                for source in ids:
                    self.out.cite(Cite(0, source))
                done = match.end()
        self.out.text(text[done:])

    def _is_own_text(self, match: re.Match[str], ids: list[int], done: int, ahead: str) -> bool:
        (start, end), most = match.span(), brackets.CONTEXT
        before = "".join(self.out.chars[-most:]) + match.string[max(done, start - most) : start]
        if start == done and self.out.floor() == len(self.out.chars) > 0:
            before += "`"  # what follows code is no part of it
        after = match.string[end : end + most] + ahead
        return brackets.is_own_text(
            match[0], ids, self.sources.ids, before=before[-most:], after=after, is_spaced=self.is_spaced
        )

    def _url(self, url: str) -> None:
        if source := self.sources.find(url):
            self.out.cite(Cite(0, source, url, "url"))
        else:
            self.out.code(url)  # as code, no renderer makes a link of it

    def _close_link(self, *, last: bool) -> None:
        if self.link is None:
            return
        (start, url), self.link = self.link, None
        start = min(start, len(self.out.chars))
        label, source = "".join(self.out.chars[start:]), self.sources.find(url)
        is_code = self.out.floor() > start
        ids = None if is_code else label_ids(label, self.sources.ids)
        before = "".join(self.out.chars[max(0, start - 4) : start]).rstrip(" (")
        if last and not is_code and ids is None and before.endswith(_STOPS) and not label.endswith(_STOPS):
            ids = []  # a page's name after the sentence that it backs
        if not is_code and _URL.fullmatch(label):
            self.out.cut(start)
            self._url(url if source else label)
        elif ids is not None:
            self.out.cut(start)
            if source or (not ids and _URL.match(url)):
                self.out.cite(Cite(0, source, url, "link"))
            else:
                for cited in ids:
                    self.out.cite(Cite(0, cited, url, "link"))
        elif source or _URL.match(url):
            self.out.line.cites.append(Cite(len(self.out.chars), source, url, "link", len(label)))


def _space(match: re.Match[str]) -> str:
    return match[0] if match[0] in "\u00a0\u202f" else " "


def _trim_url(url: str) -> str:
    """Leave the punctuation after a URL to its sentence."""
    unopened = url.count(")") - url.count("(")
    while url[-1] in ".,;:!?'*" or (url[-1] == ")" and unopened > 0):
        unopened -= url[-1] == ")"
        url = url[:-1]
    return url
