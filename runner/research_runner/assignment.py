"""What a run was asked to do. It stays the same once research has begun."""

import re
from dataclasses import dataclass
from datetime import date
from hashlib import sha256

from research_core.api.task import Brief, PlanEdit, Sources
from research_runner.tools.urls import DomainRules, canonical

_URL = re.compile(r"https?://[^\s<>\"。，、]+", re.IGNORECASE)


@dataclass(frozen=True)
class Assignment:
    thread_id: str
    brief: Brief
    today: date
    """The day on which the task was made, so that a resumed run asks the same."""

    @property
    def prompt(self) -> str:
        return self.brief.prompt or ""

    @property
    def sources(self) -> Sources:
        return self.brief.sources or Sources()

    @property
    def domains(self) -> DomainRules:
        return DomainRules(self.sources.include_domains, self.sources.exclude_domains)

    @property
    def plan_edit(self) -> PlanEdit:
        return self.brief.plan or PlanEdit()

    @property
    def fingerprint(self) -> str:
        """It changes when the user edits the task."""
        return sha256(self.brief.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]

    def allows(self, address: str) -> bool:
        """Whether a saved document may be cited. Domain rules say nothing of other schemes."""
        return not _URL.match(address) or self.domains.allows(address)

    def urls(self, *, in_prompt: bool) -> list[str]:
        urls = list(self.sources.urls)
        if in_prompt:
            # Whether the punctuation after a URL belongs to it is unknown, so both readings count.
            for url in _URL.findall(self.prompt):
                urls += [url, url.rstrip(".,;:!?'"), url.rstrip(".,;:!?')]*`")]
        return [canonical(url) or url for url in urls]
