"""Find the claim that a stored report's citation belongs to. The evidence may be trimmed or stale."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from research_core.api.evidence import Claim

_MARKER = re.compile(r"\[\d{1,6}\]")
_PIECE = re.compile(r"([^\W_]+)|[^\w ]")
_CANDIDATES = 200
# Characters compared in all; past this, hostile input gets citations without passages, not a hang.
_EFFORT = 50_000_000


def _letters(text: str) -> str:
    return "".join(_PIECE.findall(text))


def _keys(text: str) -> list[str]:
    """A claim's letters; then without its citations, in case it was stored with them."""
    return [key for key in dict.fromkeys([_letters(text), _letters(_MARKER.sub("", text))]) if key]


@dataclass
class Prose:
    """A paragraph or a row as its letters and digits alone, which no markup can change."""

    parts: list[str] = field(default_factory=list)
    length: int = 0
    edges: set[int] = field(default_factory=lambda: {0})
    """Offsets of punctuation and citations: where a claim may begin or end."""

    def add(self, text: str) -> None:
        for word in _PIECE.findall(text):
            if word:
                self.parts.append(word)
                self.length += len(word)
            else:
                self.edges.add(self.length)


@dataclass(frozen=True)
class ClaimSpan:
    claim: int
    start: int
    end: int


class Matcher:
    """Hands out each claim once, in the order of the report."""

    def __init__(self, claims: Mapping[int, Claim]) -> None:
        self._keys = {number: _keys(claim.text) for number, claim in claims.items()}
        # The unsupported mark is looked up as the source None, since its claim may cite nothing.
        self._wanted_by: dict[int, set[int | None]] = {
            number: {*claim.sources, *([None] if claim.verdict == "unsupported" else [])}
            for number, claim in claims.items()
        }
        self._waiting: dict[int | None, dict[int, None]] = defaultdict(dict)
        for claim, sources in self._wanted_by.items():
            for source in sources:
                self._waiting[source][claim] = None
        self._effort = _EFFORT

    def place(self, prose: Prose, citations: Sequence[tuple[int, int | None]]) -> list[ClaimSpan | None]:
        """The claim of each citation, given as its offset in the prose and its source."""
        text, edges = "".join(prose.parts), prose.edges | {prose.length}
        places: list[ClaimSpan | None] = []
        last: ClaimSpan | None = None
        for at, source in citations:
            if last and at <= last.end and source in self._wanted_by[last.claim]:
                places.append(last)
            else:
                places.append(self._find(text, edges, last.end if last else 0, at, source))
                last = places[-1] or last
        return places

    def _find(self, text: str, edges: set[int], floor: int, at: int, source: int | None) -> ClaimSpan | None:
        for claim in islice(self._waiting[source], _CANDIDATES):
            for key in self._keys[claim]:
                start = max(floor, at - len(key)) - 1
                while self._effort > 0:
                    self._effort -= 100 + len(key)
                    # Only a claim that opens the text may start at its citation: "[1] says that...".
                    start = text.find(key, start + 1, max(at - 1, 0) + len(key))
                    if start < 0:
                        break
                    if start in edges and start + len(key) in edges:
                        for wanted in self._wanted_by[claim]:
                            del self._waiting[wanted][claim]
                        return ClaimSpan(claim, start, start + len(key))
            if self._effort <= 0:
                break
        return None
