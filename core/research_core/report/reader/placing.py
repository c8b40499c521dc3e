"""Decide which words each citation vouches for."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from research_core.prose import sentences
from research_core.prose.sentences import CLOSERS, STOPS, Span
from research_core.report.reader.line import Cite, Line, is_cited
from research_core.report.reader.markdown import Node
from research_core.report.reader.markers import label_ids

_MOST_SHARED = 20
_CITED_STOP = re.compile(rf"[{STOPS}][{CLOSERS}]{{0,3}}\Z")
_DOTTED_END = re.compile(r"\.[^\W\d]?\.\Z")
_LETTER = re.compile(r"[^\W_]")


def has_words(text: str) -> bool:
    return _LETTER.search(text) is not None


def _is_label(text: str) -> bool:
    """Whether text is no more than "Source:"."""
    return not has_words(text) or label_ids(text.strip(" :：.()"), ()) == []


def sentences_of(line: Line) -> list[Span]:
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


def assign(line: Line, spans: list[Span]) -> list[list[Cite]]:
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
        carried = distinct(lead) or ([] if group else carried)
        group += [replace(cite, at=before_stop(line, span)) for cite in carried]
    return groups


def before_stop(line: Line, span: Span) -> int:
    start, end = span
    in_literal = (at := bisect_left(line.literals, (end, 0))) > 0 and line.literals[at - 1][1] >= end
    is_its_own = in_literal or _DOTTED_END.search(line.text, max(start, end - 4), end)  # as in "U.S."
    return end - 1 if end - start > 1 and line.text[end - 1] in STOPS and not is_its_own else end


def attach_lone_citations(blocks: list[Node[Line]]) -> None:
    """Give a paragraph of nothing but citations to the block before or after it."""
    kept: list[Node[Line]] = []
    settled: set[Node[Line]] = set()  # nothing in these is left to cite, so none is searched twice
    for at, block in enumerate(blocks):
        if not (block.kind == "paragraph" and is_cited(block) and _is_label(block.lines[0].text)):
            kept.append(block)
            continue
        before = kept[-1:] if not kept or kept[-1].kind not in ("code", "math") else kept[-2:-1]
        shared = distinct(block.lines[0].cites)
        for other in before + blocks[at + 1 : at + 2]:
            bare = [] if other in settled else _uncited(other)
            settled.add(other)
            if bare:
                for part in bare:
                    cite_all(part, shared)
                break
    blocks[:] = kept


def _uncited(block: Node[Line]) -> list[Node[Line]]:
    """The paragraphs and table rows in a block that cite nothing."""
    if block.kind in ("paragraph", "row"):
        return [] if is_cited(block) else [block]
    children = block.children[1:] if block.kind == "table" else block.children
    return [part for child in children for part in _uncited(child)]


def cite_all(block: Node[Line], cites: Sequence[Cite]) -> None:
    line = block.lines[-1]
    offsets = (
        [len(line.text)] if block.kind == "row" else [before_stop(line, span) for span in sentences_of(line)]
    )
    line.cites += [replace(cite, at=at) for at in offsets for cite in cites]


def distinct(cites: Sequence[Cite]) -> list[Cite]:
    """One citation for each source, and only so many, since they are copied to many claims."""
    return list({cite.source or cite.url: cite for cite in cites}.values())[:_MOST_SHARED]
