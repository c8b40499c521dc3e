"""What a run was asked to do. It stays the same once research has begun."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from hashlib import sha256
from pathlib import PureWindowsPath

from research_core.api.launch import Attachment
from research_core.api.task import WEB, Brief, PlanEdit, Sources
from research_core.prose.scripts import fold
from research_runner.journal.entries import File
from research_runner.journal.fold import Knowledge
from research_runner.journal.library import Library
from research_runner.tools.urls import DomainRules, canonical

_URL = re.compile(r"https?://[^\s<>\"。，、]+", re.IGNORECASE)
_ON_A_SITE = re.compile(r"\w+://|[\w-]+(?:\.[\w-]+)+(?::\d+)?/")  # with a scheme or without


@dataclass(frozen=True)
class Assignment:
    thread_id: str
    brief: Brief
    today: date
    """The day on which the task was made, so that a resumed run asks the same."""
    attachments: Sequence[Attachment] = ()

    @property
    def prompt(self) -> str:
        return self.brief.prompt or ""

    @property
    def sources(self) -> Sources:
        return self.brief.sources or Sources()

    @cached_property
    def domains(self) -> DomainRules:
        sources = self.sources
        return DomainRules(sources.include_domains, sources.exclude_domains, sources.exclude_urls)

    @property
    def origins(self) -> list[str]:
        """Where the task's own files are from."""
        return list(dict.fromkeys([*self.sources.config_maps, *(it.origin for it in self.attachments)]))

    @property
    def plan_edit(self) -> PlanEdit:
        return self.brief.plan or PlanEdit()

    @property
    def fingerprint(self) -> str:
        """It changes when the user edits the task."""
        return sha256(self.brief.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]

    @property
    def report_fingerprint(self) -> str:
        """It changes when the task asks for another report, and not with its sources."""
        asked = self.brief.model_dump_json(exclude={"sources"}, exclude_defaults=True)
        return sha256(asked.encode()).hexdigest()[:16]

    def uses_web(self, library: Library) -> bool:
        """A page could talk the model into searching for private text, so then only `use` opens the web."""
        if self.sources.use is None:
            return not (self.origins or library.private)
        return WEB in self.sources.use

    def allows(self, address: str, *, is_private: bool = False) -> bool:
        """Whether a document may be read and cited. includeDomains narrows only the web."""
        is_web = _URL.match(address) and not is_private
        return self.domains.allows(address) if is_web else not self.domains.excludes(address)

    def excludes_saved(self, url: str, known: Knowledge) -> bool:
        """Whether excludeUrls names a saved document, by any of the addresses that led to it."""
        addresses = (asked for asked, led_to in known.leads_to.items() if led_to == [url])
        return bool(self.sources.exclude_urls) and any(map(self.domains.excludes_url, addresses))

    def excludes_file(self, file: File) -> bool:
        """Whether excludeUrls has its name or title, in any case and after any path."""
        typed = (it.strip() for it in self.sources.exclude_urls if not _ON_A_SITE.match(it.strip()))
        names = {fold(PureWindowsPath(it).name) for it in typed}  # which splits at either kind of slash
        return not names.isdisjoint([fold(file.name), fold(file.title)])

    def urls(self, *, in_prompt: bool) -> list[str]:
        urls = list(self.sources.urls)
        if in_prompt:
            # Whether the punctuation after a URL belongs to it is unknown, so both readings count.
            for url in _URL.findall(self.prompt):
                urls += [url, url.rstrip(".,;:!?'"), url.rstrip(".,;:!?')]*`")]
        return [canonical(url) or url for url in urls]
