"""Which source a fetched document is: one that is saved already, or a new one."""

import asyncio
from dataclasses import dataclass, replace

from research_core.document import Document
from research_runner.assignment import Assignment
from research_runner.fingerprints import fingerprint
from research_runner.journal.entries import Read
from research_runner.journal.journal import Journal

# A server's short answer, such as "Yes" or a ticket from a template, means something else under each title.
_SHORT_ANSWER = 1000  # characters


@dataclass(frozen=True)
class Identified:
    document: Document
    fingerprint: str = ""
    """Set only for a document that is not saved yet."""
    is_copy: bool = False


@dataclass(frozen=True)
class Saving:
    task: Assignment
    journal: Journal

    def leads_to(self, subject: str) -> list[str]:
        """The saved documents that a subject or an address has led to, in this step or an earlier one."""
        for read in self.journal.in_step(Read):
            urls = [excerpt.url for excerpt in read.excerpts]
            if subject == read.requested or subject in urls:
                return [subject] if subject in urls else urls
        return self.journal.known.leads_to.get(subject, [])

    def allows(self, url: str, *, from_server: bool) -> bool:
        known = self.journal.known
        is_private = from_server or url in known.library.private
        return url not in known.excluded and self.task.allows(url, is_private=is_private)

    async def identify(self, document: Document, subject: str, *, from_server: bool) -> Identified:
        """Match a fetched document to a saved one, by address or by text, or else fingerprint it as new.

        The caller must hold a lock until its result is committed, or two copies could both pass for new.
        """
        if self._is_saved(document.url):
            saved = await self.journal.document(document.url)
            # Of a page, the first text is the one that can be cited. A server may give many under one URL.
            if not from_server or saved.sha256 == document.sha256:
                return Identified(saved)
            document = replace(document, url=f"{document.url.partition('#')[0]}#{document.sha256[:12]}")
            if self._is_saved(document.url):
                return Identified(await self.journal.document(document.url))
        is_short = from_server and len(document.text) < _SHORT_ANSWER
        text = f"{document.title}\n{document.text}" if is_short else document.text
        digest = await asyncio.to_thread(fingerprint, text, ignore_credits=not from_server)
        if original := self._original(digest):
            return Identified(await self.journal.document(original), is_copy=True)
        dates = self.journal.known.library.dates
        published = document.published_at or dates.get(document.url) or dates.get(subject)
        return Identified(replace(document, published_at=published), digest)

    def _is_saved(self, url: str) -> bool:
        return self.leads_to(url) == [url]

    def _original(self, digest: str) -> str | None:
        """The address of the saved document with this fingerprint, if there is one."""
        known = self.journal.known
        fresh = (
            it.url for read in self.journal.in_step(Read) for it in read.excerpts if it.fingerprint == digest
        )
        original = next(fresh, known.library.by_fingerprint.get(digest))
        # A page that excludeUrls names stays out under any address. A domain rule is about the site alone.
        if original in known.excluded and not self.task.excludes_saved(original, known):
            return None
        return original
