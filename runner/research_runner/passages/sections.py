"""Choose whole sections of a page that is too long to show whole."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from research_core.prose.scripts import fold
from research_core.prose.sentences import Span
from research_runner.passages.headings import headings
from research_runner.passages.index import select, terms
from research_runner.passages.ranking import idf
from research_runner.passages.words import word_terms

_PARAGRAPH = re.compile(r"\n(?=\n)(?<=[^\n]{80}[^\n:]\n)")
_TABLE_HEADER = re.compile(r"^\|.*\n\|[-:| ]+$", re.MULTILINE)
_MOST_HEADINGS = 2000  # past these, a page is cut by length alone
_LEAST_LIMIT = 2400  # characters; under this limit, single sentences are chosen instead
_PARTS = 6  # a section that is too long is cut into parts of a sixth of the limit
_LEAST_PART = 800  # characters
_RELEVANT = 0.4  # with a focus, a section needs this share of the best section's score
_MOST_VARIED, _MOST_IDENTIFIERS = 40, 20
_IDENTIFIER = re.compile(r"(?<![\w-])(?:--?\w[\w-]*|\w+_\w+)")
_K1, _B, _HEADING_WEIGHT = 1.2, 0.6, 3  # BM25's


@dataclass(frozen=True)
class Section:
    """From a heading to the next, or a part of that if it is long."""

    start: int
    end: int
    title: str
    headings: tuple[Span, ...]
    """Its own heading and the headings above that, outermost first."""
    header: Span | None = None
    """The table's header, if the section starts in the middle of a table."""


@dataclass(frozen=True)
class Selection:
    spans: list[Span]
    other_sections: list[str]
    """The headings of what is neither chosen nor skipped, those that bear most on the query first."""


def choose(text: str, query: str, *, limit: int, focus: str = "", skip: Collection[Span] = ()) -> Selection:
    """At most `limit` characters outside `skip`, in page order. A `focus` may name headings."""
    if not skip and len(text) <= limit:
        return Selection([(0, len(text))] if text.strip() else [], [])
    if limit < _LEAST_LIMIT:
        return Selection(select(text, focus or query, limit=limit, skip=skip), [])
    seen = merged(skip)
    unseen = [section for section in split(text, limit) if not _is_within(section, seen)]
    ranked = _ranked(text, unseen, query)
    wanted = (_asked_for(text, unseen, focus) if focus else []) or [section for section, _ in ranked]
    if not skip and not focus and unseen and unseen[0].end < limit // _PARTS:
        wanted.insert(1, unseen[0])  # the opening says what the page is about, and often how old it is
    spans: set[Span] = set()
    for section in wanted:
        needed = {(section.start, section.end), *(it for it in section.headings if it[0] < section.start)}
        needed.update([section.header] if section.header else [])
        if sum(end - start for start, end in merged(spans | needed)) <= limit:
            spans |= needed
    chosen = merged(spans)
    others = (section.title for section, _ in ranked if section.title and not _is_within(section, chosen))
    return Selection(chosen, list(dict.fromkeys(others)))


def split(text: str, limit: int) -> Iterator[Section]:
    """Sections of at most `limit` characters, with the headings above them."""
    start, title = 0, ""
    above: dict[int, Span] = {}
    for heading in islice((it for it in headings(text) if len(it[0]) <= 300), _MOST_HEADINGS):
        yield from _parts(text, Section(start, heading.start(), title, tuple(above.values())), limit)
        start, title, level = heading.start(), heading[2].strip(), len(heading[1])
        above = {at: span for at, span in above.items() if at < level} | {level: heading.span()}
    yield from _parts(text, Section(start, len(text), title, tuple(above.values())), limit)


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or nearly touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1] + 2:
            result[-1] = (result[-1][0], max(result[-1][1], end))
        else:
            result.append((start, end))
    return result


def _parts(text: str, section: Section, limit: int) -> Iterator[Section]:
    start, end = section.start, section.end
    fits = end - start + sum(stop - at for at, stop in section.headings) <= limit
    size = end - start if fits else max(limit // _PARTS, _LEAST_PART)
    headers = [] if fits else [it.span() for it in _TABLE_HEADER.finditer(text, start, end)]
    while start < end:
        cut = end if end - start <= size else _cut(text, start + size // 3, start + size)
        if text[start:cut].strip():
            above = bisect_left(headers, (start, 0))
            header = headers[above - 1] if above and text.startswith("|", start) else None
            is_small = header is not None and header[1] - header[0] <= limit // 4
            yield Section(start, cut, section.title, section.headings, header if is_small else None)
        start = cut


def _cut(text: str, low: int, high: int) -> int:
    """Where to cut: after a paragraph if possible, but not after a short line, which is often a title."""
    if ends := [it.end() for it in _PARAGRAPH.finditer(text, low, high)]:
        return ends[-1]
    breaks = (text.rfind(mark, low, high) for mark in ("\n\n", "\n", ". ", "。", " "))
    return next((at + 1 for at in breaks if at > 0), high)


def _is_within(section: Section, spans: Sequence[Span]) -> bool:
    at = bisect_left(spans, (section.start + 3, 0))
    return at > 0 and spans[at - 1][1] >= section.end - 2


def _asked_for(text: str, sections: Sequence[Section], focus: str) -> list[Section]:
    """The sections that the focus names and those under them, then those that bear on the rest of it."""
    names = {heading: _words(text[slice(*heading)]) for section in sections for heading in section.headings}
    # A word that many headings have, as in "Listen Directive", need not be given.
    uses = Counter(word for name in names.values() for word in name)
    asked, common = _words(focus), {word for word, count in uses.items() if count > max(2, len(names) // 4)}
    named = {heading for heading, name in names.items() if name - common and name - common <= asked}
    ranked = _ranked(text, sections, focus, is_focus=True)
    found = [section for section, _ in ranked if named.intersection(section.headings)]
    found.sort(key=lambda section: section.headings[-1] not in named)
    if found:
        given = set[str]().union(*(names[heading] for heading in named))
        rest = " ".join(word for word in focus.split() if not _words(word) <= given)
        ranked = _ranked(text, sections, rest, is_focus=True)
    relevant = [section for section, score in ranked if score and score >= _RELEVANT * ranked[0][1]]
    return list(dict.fromkeys([*found, *relevant]))


def _words(text: str) -> set[str]:
    """The words of a heading or a focus, without its numbers unless it has nothing else."""
    found = set(re.findall(r"\w+", fold(text)))
    return {word for word in found if not word.isdecimal()} or found


def _ranked(
    text: str, sections: Sequence[Section], query: str, *, is_focus: bool = False
) -> list[tuple[Section, float]]:
    """Sections with their BM25 scores, best first, and in page order among equals.

    A focus often lists several topics, so each section that is placed halves the weight of its terms.
    """
    wanted, counts = terms(query), []
    names = list(dict.fromkeys(_IDENTIFIER.findall(fold(query))))[:_MOST_IDENTIFIERS] if is_focus else []
    whole = [term[1:] for term in wanted if re.fullmatch(r"#\d+", term)]
    # A pattern that starts with its digits is much faster than one that starts by looking behind.
    numbers = re.compile("|".join(rf"{it}(?<!\d{it})(?!\d)" for it in whole)) if whole else None
    for section in sections:
        folded = fold(f"{section.title}\n" * _HEADING_WEIGHT + text[section.start : section.end])
        counts.append(Counter(filter(wanted.__contains__, word_terms(folded))))
        counts[-1].update(f"#{digits}" for digits in (numbers.findall(folded) if numbers else ()))
        for name in filter(folded.__contains__, names):
            # A line that starts with an option or a setting mostly defines it.
            is_defined = re.search(rf"^[\W_]{{0,4}}{re.escape(name)}(?![\w-])", folded, re.MULTILINE)
            counts[-1].update([name, *[f"^{name}", f"^^{name}"] * bool(is_defined)])
    having = Counter(term for count in counts for term in count)
    usual = sum(section.end - section.start for section in sections) / max(len(sections), 1)
    weights = {term: idf(n, len(sections)) for term, n in having.items()}

    def score(at: int) -> float:
        damping = _K1 * (1 - _B + _B * (sections[at].end - sections[at].start) / usual)
        return sum(weights[term] * times / (times + damping) for term, times in counts[at].items())

    scores = list(map(score, range(len(sections))))
    order = sorted(range(len(sections)), key=lambda at: -scores[at])
    for place in range(min(len(order), _MOST_VARIED) * is_focus):
        order.insert(place, order.pop(order.index(max(order[place:_MOST_VARIED], key=score))))
        weights |= {term: weights[term] / 2 for term in counts[order[place]]}
    return [(sections[at], scores[at]) for at in order]
