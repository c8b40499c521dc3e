"""The interface of a checker."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from research_core.api import evidence
from research_core.text import one_line
from research_runner.checks.readings import Case, Documents
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.journal.journal import Journal
from research_runner.model.model import Model

Place = tuple[int, int, int]
"""A source's number, and a span of its saved text."""


@dataclass(frozen=True)
class Highlight:
    """The sentences that a verdict rests on: the main ones (`focus`) within their passage, and any others."""

    passage: evidence.Passage
    focus: str
    elsewhere: list[evidence.Passage]


@dataclass(frozen=True)
class Verdict:
    claim: int
    verdict: evidence.Verdict
    reason: str
    checker: str
    final: bool = True
    """A verdict that is not final is a hint to later checkers, and stands only if none of them decides."""
    basis: evidence.Basis | None = None
    highlight: Highlight | None = None
    """The sentences that the checker relied on, if it can name them."""


@dataclass(frozen=True)
class CheckContext:
    """What every checker is given."""

    journal: Journal
    model: Model | None
    """The judge's model. With None no call is made, and only the journal's verdicts are used."""
    question: str = ""
    """What the user asked. A claim may repeat its facts."""
    stops: list[BudgetSpent | RunFailed] = field(default_factory=list)
    """Collects why claims were left unjudged."""
    highlights: dict[tuple[Place, ...], Highlight | None] = field(default_factory=dict)
    """A cache that outlives one check, because each highlight loads its documents."""


class Checker(ABC):
    name: str
    """The name that `checkedBy` gives in the evidence."""

    def __init__(self, context: CheckContext) -> None:
        self.context = context

    @abstractmethod
    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        """Verdicts on any of the claims that earlier checkers left open."""

    def verdict(self, case: Case, verdict: evidence.Verdict, reason: str, *, final: bool = True) -> Verdict:
        return Verdict(case.claim.id, verdict, reason, self.name, final)


def listed(items: Iterable[str], most: int = 8) -> str:
    """A short list without repeats, for a verdict's reason."""
    unique = [one_line(item, 200) for item in dict.fromkeys(items)]
    return ", ".join(unique[:most]) + (f" and {len(unique) - most} more" if len(unique) > most else "")
