"""Decide which words each citation vouches for."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from research_core.prose import sentences
from research_core.prose.scripts import length_in_words
from research_core.prose.sentences import CLOSERS, STOPS, Span
from research_core.report.reader.line import Cite, Line, is_cited
from research_core.report.reader.markdown import Node
from research_core.report.reader.markers import label_ids

_SHORTEST_SENTENCE = 3
_SHORTEST_HEADING = 6
_MOST_SHARED = 20
_LONGEST_CONTEXT = 250
_CITED_STOP = re.compile(rf"[{STOPS}][{CLOSERS}]{{0,3}}\Z")
_LETTER = re.compile(r"[^\W_]")


@dataclass(frozen=True)
class DraftClaim:
    """A sentence, list item or table row that has not been checked yet."""

    id: int
    """Cited claims count from 1, and those that cite nothing from -1."""
    text: str
    sources: tuple[int, ...]
    unfetched: tuple[str, ...]
    """URLs that it links to but that the run never read."""
    columns: str | None
    context: str = ""
    """The sentence before it, which its "it" or "this" may mean."""

    @property
    def is_cited(self) -> bool:
        return bool(self.sources or self.unfetched)


class ClaimFinder:
    """Collects the claims of a tree of blocks, moving stray citations to the words that they belong to."""

    def __init__(self) -> None:
        self.statements: list[DraftClaim] = []
        """In the order of the text, whether they cite or not."""
        self.uncited = 0
        self._cited = 0

    def visit(self, blocks: list[Node[Line]], *, in_item: bool = False) -> None:
        _adopt_strays(blocks)
        for block in blocks:
            if block.kind == "paragraph":
                self._paragraph(block.lines[0], in_item)
            elif block.kind == "heading":
                if length_in_words(block.lines[0].text) < _SHORTEST_HEADING:
                    block.lines[0].cites.clear()  # a label claims nothing
                elif block.lines[0].cites or block.number != 1:  # nor does a title, unless it cites
                    self._whole(block.lines, None)
            elif block.kind == "table":
                self._table(block)
            else:
                self.visit(block.children, in_item=block.kind == "item")

    def _table(self, table: Node[Line]) -> None:
        header, *rows = table.children
        shared = _distinct([cite for cell in header.lines for cite in cell.cites])
        for cell in header.lines:
            cell.cites.clear()
        for row in rows:
            _cite_all(row, shared)
            self._whole(row.lines, " | ".join(cell.text for cell in header.lines))

    def _whole(self, cells: Sequence[Line], columns: str | None) -> None:
        cites = [cite for cell in cells for cite in cell.cites]
        text = " | ".join(cell.words(0, len(cell.text)) for cell in cells if cell.text)
        if not _has_words(text):
            for cell in cells:
                cell.cites.clear()
        else:
            last = next(cell for cell in reversed(cells) if cell.text or cell.cites)
            claim = self._add(text, cites, columns)
            last.mark_offsets[claim] = len(last.text)
            for cell in cells:
                cell.claims.append((0, len(cell.text), claim))

    def _paragraph(self, line: Line, in_item: bool) -> None:
        spans = _sentences(line)
        if not spans:
            line.cites.clear()
            return
        groups = _assign(line, spans)
        line.cites = [cite for group in groups for cite in group]
        # A citation in a list item covers the item up to that point.
        covered = max((at for at, cites in enumerate(groups) if cites), default=0) if in_item else 0
        start, before = None, ""
        for at, (span, cites) in enumerate(zip(spans, groups, strict=True)):
            start = span[0] if start is None else start
            if not cites and at < covered:
                continue
            text = line.words(start, span[1])
            is_a_sentence = length_in_words(text) >= _SHORTEST_SENTENCE
            self.uncited += not cites and is_a_sentence and text[-1] not in ":："
            if cites or is_a_sentence or any(map(str.isdigit, text)):
                claim = self._add(text, cites, None, before[-_LONGEST_CONTEXT:])
                line.mark_offsets[claim] = max([_before_stop(line, span), *(cite.at for cite in cites)])
                line.claims.append((start, span[1], claim))
            start, before = None, text

    def _add(self, text: str, cites: Sequence[Cite], columns: str | None, context: str = "") -> int:
        self._cited += bool(cites)
        claim = self._cited if cites else self._cited - len(self.statements) - 1
        for cite in cites:
            cite.claim = claim
        sources = tuple(dict.fromkeys(cite.source for cite in cites if cite.source))
        unfetched = tuple(dict.fromkeys(cite.url for cite in cites if not cite.source))
        self.statements.append(DraftClaim(claim, text, sources, unfetched, columns, context))
        return claim


def _has_words(text: str) -> bool:
    return _LETTER.search(text) is not None


def _is_label(text: str) -> bool:
    """Whether text is no more than "Source:"."""
    return not _has_words(text) or label_ids(text.strip(" :：.()"), ()) == []


def _sentences(line: Line) -> list[Span]:
    text = line.masked()
    cited = {cite.at for cite in line.cites}
    cuts = {*sentences.ends(text), *line.hard_breaks, len(text)}
    # A citation after a full stop settles what an abbreviation or a small letter left open.
    cuts |= {at for at in cited if _CITED_STOP.search(text, max(0, at - 4), at) and _starts_anew(text, at)}
    cuts |= {at + 1 for at in cited if text[at : at + 2] in (". ", ".\n")}
    for match in re.finditer("\n", text):
        at = match.start()
        if (at in cited or (0 in cited and at + 1 in cited)) and not text[at + 1 : at + 2].islower():
            cuts.add(at)
    spans: list[Span] = []
    start = 0
    for cut in sorted(cuts):
        span = sentences.trim(line.text, start, cut)
        if not _is_label(line.text[slice(*span)]):
            spans.append(span)
        start = cut
    return spans


def _starts_anew(text: str, at: int) -> bool:
    abbreviated = "." in text[max(0, at - 4) : at - 1] or text.endswith((" al.", "etc.", "Inc."), 0, at)
    return text[at : at + 1] not in ",;:)" and not (abbreviated and text[at + 1 : at + 2].islower())


def _assign(line: Line, spans: list[Span]) -> list[list[Cite]]:
    """Each sentence's citations. One that comes before its text covers it up to the next citation."""
    starts = [next(_LETTER.finditer(line.text, *span)).start() for span in spans]
    groups: list[list[Cite]] = [[] for _ in spans]
    leading: list[list[Cite]] = [[] for _ in spans]
    # In "[1] One. [2] Two." the second citation looks forward too.
    forward = bool(line.cites) and line.cites[0].at <= starts[0] and line.cites[-1].at < starts[-1] + 1
    for cite in line.cites:
        after = bisect_left(starts, cite.at)
        between = after < len(spans) and (after == 0 or cite.at >= spans[after - 1][1])
        if cite.at == 0 == starts[0] and re.match(r"[a-z]+(?:s|ed) ", line.text):
            groups[0].append(cite)  # "[1] says that..." needs its subject
        elif between and (after == 0 or forward or cite.at > spans[after - 1][1]):
            leading[after].append(cite)
        else:
            own = max(0, bisect_right(starts, cite.at - 1) - 1)
            groups[own].append(replace(cite, at=min(cite.at, spans[own][1])))
    carried: list[Cite] = []
    for span, group, lead in zip(spans, groups, leading, strict=True):
        carried = _distinct(lead) or ([] if group else carried)
        group += [replace(cite, at=_before_stop(line, span)) for cite in carried]
    return groups


def _before_stop(line: Line, span: Span) -> int:
    start, end = span
    in_literal = (at := bisect_left(line.literals, (end, 0))) > 0 and line.literals[at - 1][1] >= end
    return end - 1 if end - start > 1 and line.text[end - 1] in STOPS and not in_literal else end


def _adopt_strays(blocks: list[Node[Line]]) -> None:
    """Give a paragraph of nothing but citations to the block before or after it."""
    kept: list[Node[Line]] = []
    for at, block in enumerate(blocks):
        if not (block.kind == "paragraph" and is_cited(block) and _is_label(block.lines[0].text)):
            kept.append(block)
            continue
        before = kept[-1:] if not kept or kept[-1].kind not in ("code", "math") else kept[-2:-1]
        shared = _distinct(block.lines[0].cites)
        for other in before + blocks[at + 1 : at + 2]:
            if bare := _uncited(other):
                for part in bare:
                    _cite_all(part, shared)
                break
    blocks[:] = kept


def _uncited(block: Node[Line]) -> list[Node[Line]]:
    """The paragraphs and table rows in a block that cite nothing."""
    if block.kind in ("paragraph", "row"):
        return [] if is_cited(block) else [block]
    children = block.children[1:] if block.kind == "table" else block.children
    return [part for child in children for part in _uncited(child)]


def _cite_all(block: Node[Line], cites: Sequence[Cite]) -> None:
    line = block.lines[-1]
    offsets = (
        [len(line.text)] if block.kind == "row" else [_before_stop(line, span) for span in _sentences(line)]
    )
    line.cites += [replace(cite, at=at) for at in offsets for cite in cites]


def _distinct(cites: Sequence[Cite]) -> list[Cite]:
    """Citations fit to be copied to many claims: bounded, so that the report cannot blow up."""
    return list({cite.source or cite.url: cite for cite in cites}.values())[:_MOST_SHARED]
