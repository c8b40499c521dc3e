"""A researcher's share of the budget, and how much it may read on it.

The share is advice: it sizes the reads, and says when to hand in notes. The meter alone enforces the budget.
"""

from dataclasses import dataclass

from research_runner.journal.fold import Knowledge
from research_runner.journal.researcher import Researcher
from research_runner.model.meter import Meter
from research_runner.model.model import Model
from research_runner.prompts.quoting import ROOMY

# Sizes are in tokens as `model.size` estimates them, which for English is a third too high.
WHOLE_PAGE = 5300
_LEAST_READ, _PARAGRAPHS = 400, 1300
_NOTES = 3000
_PAGES_PER_SHARE = 8  # one page may take at most an eighth of a researcher's share
_FIRST_ROUND = 0.8  # of a deep task's research; the rest is kept for the gaps
_LATE = 0.15  # of the time budget


@dataclass(frozen=True)
class Allowance:
    """What one researcher may spend. Sizes are in tokens."""

    room: int
    """The size of the largest request."""
    tokens: int
    tokens_left: int
    turns_left: int
    is_late: bool

    @property
    def is_roomy(self) -> bool:
        return min(self.room, self.tokens // 2) >= ROOMY

    def is_last_turn(self, size: int) -> bool:
        """Whether nothing would be left to hand in notes after a request of this size."""
        return self.is_late or self.turns_left <= 1 or self.tokens_left < 2 * size + min(_NOTES, size)

    def read_limit(self, reads: int, *, beside: int) -> int:
        """How much each of a turn's reads may show, when the next request will also hold `beside` tokens."""
        together = min(self.room, self.tokens_left - _NOTES) - beside
        # Sentences torn from their paragraphs mislead, so with room to spare a share may be passed a little.
        least = min(_PARAGRAPHS, (self.room - beside) // (2 * max(reads, 1))) if self.is_roomy else 0
        return max(self._each(reads, together), least, _LEAST_READ)

    def first_read_limit(self, reads: int) -> int:
        return max(self._each(reads, self.first_reads), _LEAST_READ // 2)

    @property
    def first_reads(self) -> int:
        """The room for all the pages that are read before research begins, which every turn sends again."""
        return min(self.room * 2 // 5, max(self.tokens // _PAGES_PER_SHARE, 2 * _LEAST_READ))

    def _each(self, reads: int, together: int) -> int:
        text = together * 4 // 5 // max(reads, 1)  # the rest is for titles, links and other headings
        return min(text, WHOLE_PAGE, self.room // 4, self.tokens // _PAGES_PER_SHARE)


def allowance_of(researcher: Researcher, known: Knowledge, meter: Meter, model: Model) -> Allowance:
    earlier = [it for it in known.researchers if it.round < researcher.round]
    part = 1 / sum(it.round == researcher.round for it in known.researchers)
    part *= _FIRST_ROUND if researcher.question and not researcher.round else 1
    tokens = int(part * (meter.research_tokens(model.settings.price) - sum(it.paid_tokens for it in earlier)))
    turns = int(part * ((meter.budget.steps or 0) - sum(len(it.paid_turns) for it in earlier)))
    left = min(tokens - researcher.paid_tokens, model.affordable("research"))
    # The budget is spent as the server counts, and requests are sized as we estimate.
    last = researcher.exchanges[-1].turn if researcher.exchanges else None
    scale = min(max(last.request_size / last.input_tokens, 0.5), 1.5) if last and last.input_tokens else 1
    return Allowance(
        room=model.room,
        tokens=tokens,
        tokens_left=int(left * scale),
        turns_left=min(turns - len(researcher.paid_turns), meter.steps_left()),
        is_late=is_late(meter),
    )


def is_late(meter: Meter, *, times: int = 1) -> bool:
    """Whether the time for research is nearly over. `times` widens the margin."""
    return meter.seconds_left("research") < times * _LATE * float(meter.budget.amount("time") or 0)
