"""The researchers' notes, with the report's source numbers in place of each researcher's own labels."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from research_core.report.reader import brackets
from research_core.report.reader.markers import MARKER, cited_by
from research_runner.journal.fold import Knowledge
from research_runner.journal.researcher import Researcher
from research_runner.model.size import tokens
from research_runner.passages import terms

_CODE = re.compile("(`[^`]{1,200}`)")
_BLOCK_OR_LINE = re.compile(r"^ *```[^`\n]*\n(?:[^`]|`(?!``)){0,4000}```.*|^.*", re.MULTILINE)


@dataclass(frozen=True)
class Note:
    """One line of a researcher's notes, or a block of code."""

    text: str
    urls: frozenset[str]
    """The documents that it cites."""
    question: str | None
    """The sub-question of the researcher that wrote it."""


def gather(known: Knowledge, withheld: Collection[str]) -> list[Note]:
    """All researchers' notes, except those that cite a withheld page."""
    numbers = {url: source.id for url, source in known.sources.items()}
    found = [
        note
        for researcher in known.researchers
        for _, text in researcher.notes
        for _, note in _read(text, researcher, numbers)
        if note.text
    ]
    return [note for note in dict.fromkeys(found) if note.urls.isdisjoint(withheld)]


def without(text: str, researcher: Researcher, withheld: Collection[str]) -> str:
    """A researcher's own text, less what rests on a withheld page."""
    if not withheld:
        return text
    return "\n".join(line for line, note in _read(text, researcher, {}) if note.urls.isdisjoint(withheld))


def fitting(notes: Sequence[Note], query: str, room: int) -> list[Note]:
    """The notes that fit in `room` tokens, in their order. Those that bear most on the query are kept."""
    wanted, kept = terms(query), set()
    room -= sum(tokens(question) + 3 for question in {note.question for note in notes})
    for note in sorted(notes, key=lambda note: -len(wanted & terms(note.text))):
        if (size := tokens(note.text) + 1) <= room:
            kept.add(note)
            room -= size
    return [note for note in notes if note in kept]


def text_of(notes: Sequence[Note]) -> str:
    lines, question = [], None
    for note in notes:
        if note.question != question:
            lines.append(f"\nOn: {note.question}")
        lines.append(note.text)
        question = note.question
    return "\n".join(lines).strip()


def _read(text: str, researcher: Researcher, numbers: dict[str, int]) -> Iterator[tuple[str, Note]]:
    """Each line as it was written, and as a note. A line under "From [1]:" counts as citing that page."""
    by_label, above = {label: url for url, label in researcher.labels.items()}, frozenset[str]()
    for line in _BLOCK_OR_LINE.findall(text):
        shown, urls = (line, frozenset[str]()) if "\n" in line else _renumbered(line, by_label, numbers)
        if shown.startswith("#") or shown.rstrip("*").endswith((":", "：")):
            above = urls
        yield line, Note(shown, urls or above, researcher.question)


def _renumbered(line: str, by_label: dict[int, str], numbers: dict[str, int]) -> tuple[str, frozenset[str]]:
    urls: set[str] = set()
    in_use = range(1, max([*by_label, *numbers.values()], default=0) + 1)

    def renumber(marker: re.Match[str]) -> str:
        labels, (start, end), near = cited_by(marker, by_label), marker.span(), brackets.CONTEXT
        before, after = marker.string[max(start - near, 0) : start], marker.string[end : end + near]
        if not labels or brackets.is_own_text(
            marker[0], labels, in_use, before=before, after=after, is_spaced=True
        ):
            return marker[0]
        cited = [by_label.get(label, "") for label in labels]
        urls.update(filter(None, cited))
        # A label that it made up must not come to mean another researcher's source.
        return "".join(f"[{numbers.get(url, '?')}]" for url in cited)

    pieces = _CODE.split(" ".join(line.split()))
    pieces[::2] = [MARKER.sub(renumber, piece) for piece in pieces[::2]]
    return "".join(pieces), frozenset(urls)
