"""The researchers' notes, with the report's source numbers in place of each researcher's own labels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from research_core.report.reader.markers import MARKER, cited_by
from research_runner.journal.fold import Knowledge
from research_runner.journal.researcher import Researcher
from research_runner.model.size import tokens
from research_runner.passages import terms

_CODE = re.compile("(`[^`]{1,200}`)")


@dataclass(frozen=True)
class Note:
    """One line of them."""

    text: str
    urls: frozenset[str]
    """The documents that it cites."""
    question: str | None
    """Its researcher's."""


def gather(known: Knowledge, withheld: Collection[str]) -> list[Note]:
    """Without those that rest on a page that cannot be quoted."""
    numbers = {url: source.id for url, source in known.sources.items()}
    found = [
        _read(line, researcher, numbers)
        for researcher in known.researchers
        for _, text in researcher.notes
        for line in text.splitlines()
        if line.strip()
    ]
    return [note for note in dict.fromkeys(found) if note.urls.isdisjoint(withheld)]


def without(text: str, researcher: Researcher, withheld: Collection[str]) -> str:
    """A researcher's own text, less the lines that cite a withheld page."""
    lines = text.splitlines()
    return "\n".join(
        it for it in lines if not withheld or _read(it, researcher, {}).urls.isdisjoint(withheld)
    )


def fitting(notes: Sequence[Note], query: str, room: int) -> list[Note]:
    """In their order. Where not all fit, those that bear most on the query."""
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


def _read(line: str, researcher: Researcher, numbers: dict[str, int]) -> Note:
    by_label, urls = {label: url for url, label in researcher.labels.items()}, set[str]()

    def renumber(marker: re.Match[str]) -> str:
        labels = cited_by(marker, by_label)
        if not labels or min(labels) > max([*by_label, *numbers.values()], default=0):
            return marker[0]  # a number in brackets, such as an error code
        cited = [by_label.get(label, "") for label in labels]
        urls.update(filter(None, cited))
        # A label that it made up must not come to mean another researcher's source.
        return "".join(f"[{numbers.get(url, '?')}]" for url in cited)

    pieces = _CODE.split(" ".join(line.split()))
    pieces[::2] = [MARKER.sub(renumber, piece) for piece in pieces[::2]]
    return Note("".join(pieces), frozenset(urls), researcher.question)
