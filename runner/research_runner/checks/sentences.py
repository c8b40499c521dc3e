"""Pages as the judge sees them, with a label on each sentence, and the sentences that it points to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from research_core.api.evidence import Passage
from research_core.document import Document
from research_core.prose.sentences import Span, trim
from research_runner.checks.checker import Highlight, Place
from research_runner.checks.facts import letters
from research_runner.checks.readings import PASSAGE_LIMIT, Documents, passage_at
from research_runner.passages.sections import merged
from research_runner.passages.units import Units
from research_runner.prompts import quoting

_LABELS = re.compile(r"(?:<?s?\d{1,5}>?(?:[-–,; ]{1,3}|$)){1,12}", re.IGNORECASE)
_SHORTEST_QUOTE = 12  # letters
_AROUND = 400  # characters of its paragraph that are shown on each side of a highlight


@dataclass
class Sentences:
    """The pages of one request to the judge, with a label such as <s4> before each sentence."""

    pages: list[str] = field(default_factory=list)
    _labelled: list[tuple[Place, str]] = field(default_factory=list)

    def add(self, source: int, document: Document, spans: Iterable[Span]) -> None:
        stretches = []
        for start, end in merged(spans):
            text, pieces, done = document.text[start:end], [], 0
            units = Units(text)
            for first, last in zip(units.starts, units.ends, strict=True):
                if any(map(str.isalnum, text[first:last])):
                    self._labelled.append(((source, start + first, start + last), text[first:last]))
                    pieces += [text[done:first], f"<s{len(self._labelled)}>"]
                    done = first
            stretches.append("".join([*pieces, text[done:]]).strip())
        shown = "\n…\n".join(stretches)
        self.pages.append(
            quoting.page(source, document.url, document.title, shown, published=document.published_at)
        )

    def find(self, pointer: str) -> list[Place]:
        """The sentences that a label, a range of labels or a quotation points to. Empty if it is made up."""
        if _LABELS.fullmatch(pointer.strip()):
            ranges = re.findall(r"(\d+)(?:>? ?[-–] ?<?[sS]?(\d+))?", pointer)
            labels = (
                n for low, high in ranges for n in range(int(low), min(int(high or low), int(low) + 20) + 1)
            )
            return [self._labelled[n - 1][0] for n in labels if 0 < n <= len(self._labelled)]
        quote = letters(re.sub(r"<s\d+>", "", pointer))
        own = ((place, letters(text)) for place, text in self._labelled)
        return [
            place
            for place, text in own
            if min(len(quote), len(text)) >= _SHORTEST_QUOTE and (quote in text or text in quote)
        ]


async def highlight(places: Sequence[Place], documents: Documents) -> Highlight | None:
    """Highlight the first place and those that adjoin it. The other places become further passages."""
    main, focus, elsewhere = None, "", []
    for source in dict.fromkeys(place[0] for place in places):
        if not (document := await documents(source)):
            continue
        text, own = document.text, [place[1:] for place in places if place[0] == source]
        stretches = _adjoining(text, own)
        if main is None:
            chosen = next(it for it in stretches if it[0] <= own[0][0] < it[1])
            start, end = _surroundings(text, chosen)
            main = Passage(source=source, text=text[start:end], location=document.location_of(*chosen))
            focus = text[slice(*chosen)]
            stretches = [it for it in stretches if it[0] < start or it[1] > end]
        elsewhere += [passage_at(source, document, span) for span in stretches]
    return Highlight(main, focus, elsewhere) if main else None


def _adjoining(text: str, spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(set(spans)):
        if joined and end - joined[-1][0] <= PASSAGE_LIMIT and not text[joined[-1][1] : start].strip():
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _surroundings(text: str, span: Span) -> Span:
    """The span, widened by the whole sentences near it."""
    reach = min(_AROUND, max(PASSAGE_LIMIT - (span[1] - span[0]), 0) // 2)
    low, high = max(span[0] - reach, 0), min(span[1] + reach, len(text))
    units = Units(text[low:high])
    # The slice may have cut its first and last sentences.
    starts = [low + at for at in units.starts[low > 0 :] if low + at <= span[0]]
    ends = [low + at for at in units.ends[: -1 if high < len(text) else None] if low + at >= span[1]]
    return trim(text, min(starts, default=span[0]), max(ends, default=span[1]))
