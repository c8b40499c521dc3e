"""How much each of a researcher's reads may show, and which part of the document."""

import asyncio
from dataclasses import dataclass

from research_core.document import Document
from research_runner.agent import question
from research_runner.agent.researching import excerpts
from research_runner.agent.researching.allowance import allowance_of
from research_runner.agent.researching.excerpts import Excerpts
from research_runner.assignment import Assignment
from research_runner.journal.calls import Call
from research_runner.journal.entries import Excerpt
from research_runner.journal.journal import Journal
from research_runner.journal.researcher import Researcher
from research_runner.model.meter import Meter
from research_runner.model.model import Model
from research_runner.passages.sections import merged
from research_runner.tools.registry import Toolbox

_MOST_READS = 4  # of one page; after that, more of it no longer counts as progress
_RESULTS = 900  # tokens that a search's results take


@dataclass(frozen=True)
class Reads:
    task: Assignment
    journal: Journal
    tools: Toolbox
    meter: Meter
    reader: Model
    """The model that is shown the excerpts."""
    excerpts: Excerpts

    def limit(self, researcher: Researcher) -> int:
        """How many tokens each of the researcher's open calls may show."""
        known = self.journal.known
        if researcher is known.shared:
            allowance = allowance_of(known.researchers[0], known, self.meter, self.reader)
            return allowance.first_read_limit(known.batch_size(researcher))
        allowance = allowance_of(researcher, known, self.meter, self.reader)
        turn = researcher.exchanges[-1].turn
        reads = sum(tool.role == "read" for call in turn.calls if (tool := self.tools.get(call.name)))
        # A history that is compacted first takes at most half of the room.
        will_compact = turn.reminder == "notes" or not allowance.is_roomy
        held = min(turn.request_size, allowance.room // 2) if will_compact else turn.request_size
        return allowance.read_limit(reads, beside=held + _RESULTS * (len(turn.calls) - reads))

    async def excerpt(
        self, researcher: Researcher, call: Call, document: Document, limit: int
    ) -> tuple[Excerpt, bool]:
        """What to show of a document, and whether that counts as something new."""
        known, url = self.journal.known, document.url
        focus, exchanges = call.arguments.get("focus", ""), researcher.exchanges
        seen = [*known.shared.shown.get(url, []), *researcher.shown.get(url, [])]
        # With a focus, it may ask again for what has left its history.
        in_view = exchanges[exchanges[-1].turn.history_from :] if exchanges else []
        still_shown = [span for e in in_view for it in e.excerpts if it.url == url for span in it.spans]
        skip = still_shown if focus else seen
        query = researcher.question or question.topic(self.task, known)
        excerpt = await asyncio.to_thread(
            excerpts.choose, document, query, focus, limit=limit, skip=skip, opened=set(researcher.labels)
        )
        self.excerpts.keep(excerpt, document)
        reads = sum(it.url == url for exchange in exchanges for it in exchange.excerpts)
        is_unseen = merged([*seen, *excerpt.spans]) != merged(seen)
        return excerpt, is_unseen and reads < _MOST_READS and url not in known.withheld
