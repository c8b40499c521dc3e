"""The tools that search and read the user's own files, whose text was saved when the run began."""

import asyncio
from urllib.parse import unquote

from research_core.document import FILE_SCHEME
from research_core.prose.scripts import fold
from research_runner.journal.entries import Hit
from research_runner.model.messages import Parameter, ToolSpec
from research_runner.passages import sections, select, terms
from research_runner.prompts import research as prompts
from research_runner.tools.tool import Arguments, Hits, Outcome, Refusal, Tool, ToolContext

_MOST_HITS = 8
_PASSAGE, _SNIPPET = 4000, 200  # characters


class SearchFiles(Tool):
    spec = ToolSpec(
        "search_files",
        "Find which of the asker's own files deal with something.",
        {"query": Parameter("A few keywords, as the files would spell them")},
    )
    role = "search"

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return len(context.journal.known.files) > 1

    async def call(self, arguments: Arguments) -> Outcome:
        journal, query = self.context.journal, arguments["query"]
        found = []
        for url, title in journal.known.files.items():
            document = await journal.document(url)
            shared, snippet = await asyncio.to_thread(_best_passage, title, document.text, query)
            found.append(
                (shared, Hit(url=url, title=title, snippet=snippet, published=document.published_at))
            )
        return Hits([hit for shared, hit in sorted(found, key=lambda it: -it[0])[:_MOST_HITS] if shared])


def _best_passage(title: str, text: str, query: str) -> tuple[int, str]:
    """How many of the query's terms a file's best sections have, and a snippet from them."""
    passage = "\n".join(text[start:end] for start, end in sections.choose(text, query, limit=_PASSAGE).spans)
    snippet = "\n".join(passage[start:end] for start, end in select(passage, query, limit=_SNIPPET))
    return len(terms(query) & terms(f"{title}\n{passage}")), snippet


class ReadFile(Tool):
    spec = ToolSpec(
        "read_file",
        "Read more of one of the asker's own files, or of another saved page.",
        {
            "url": Parameter("The file's name or URL", longest=2000),
            "focus": Parameter(
                "Optional: headings, words or a page, such as page 3", required=False, longest=300
            ),
        },
    )
    role = "read"

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return bool(context.journal.known.files)

    def subject(self, arguments: Arguments) -> str:
        known, typed = self.context.journal.known, arguments["url"]
        if typed in known.leads_to:
            return typed
        names = {fold(it.removeprefix(FILE_SCHEME).lstrip("/")) for it in (typed, unquote(typed))}
        # An unknown name gets the default subject, so that it is not taken for a URL that fetch_url reads.
        return next((url for url, it in known.files.items() if fold(it) in names), super().subject(arguments))

    async def call(self, arguments: Arguments) -> Outcome:
        """Whatever is saved is answered from the journal, so only a name that matches nothing gets here."""
        return Refusal(prompts.UNKNOWN_FILE)
