"""Find the reports of a namespace that cite a source, from their published evidence."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from research_core.api.base import explain
from research_core.api.evidence import Claim, Evidence, Source
from research_core.api.status import Phase
from research_core.api.task import MAX_EXCLUDED_URLS, ResearchTask
from research_core.kube.client import TASKS, ApiError, Object
from research_core.kube.tasks import NotPublishedError, Tasks, is_origin, parse
from research_core.retraction.targets import Target
from research_core.urls import DomainRules

_READS_AT_ONCE = 8

Copies = Mapping[str, Sequence[ResearchTask]]
"""The tasks that were made `from` each task, by its name."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A report that cites the target."""

    task: ResearchTask
    owners: list[Object]
    """The task's ownerReferences."""
    cited: list[Source]
    uncited: list[Source]
    """What else the task read of the target."""
    alone: list[Claim]
    """The claims that have no other source."""
    shared: int
    """How many claims cite it beside another source."""
    reissue: ResearchTask | None
    """The task that already reissues this report without the target."""
    replaced_by: ResearchTask | None
    """A finished reissue that excludes other sources. Reissue that one, or those sources would return."""
    withdrawn: list[str]
    """The pages that other reissues of this report leave out, be they under way or failed."""

    @property
    def name(self) -> str:
        return self.task.metadata.name

    @property
    def is_own_reissue(self) -> bool:
        """Whether the task itself excludes the target, and still cites it in claims it could not mend."""
        return _leaves_out(self.task, self.cited)

    @property
    def needs_reissue(self) -> bool:
        return not (self.reissue or self.replaced_by or self.is_own_reissue)


@dataclass(frozen=True)
class Unsearched:
    """A report that could not be searched, or only in part."""

    task: str
    why: str
    is_refusal: bool = False
    """The API server refused or was away, so trying again may help."""


@dataclass
class Survey:
    findings: list[Finding] = field(default_factory=list)
    searched: int = 0
    unreadable: list[Unsearched] = field(default_factory=list)
    trimmed: list[Unsearched] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    """The tasks that have no report yet, and may come to cite the target."""
    names: set[str] = field(default_factory=set)
    """The names of all the namespace's tasks."""


async def survey(tasks: Tasks, target: Target) -> Survey:
    """Changes nothing. Each list is in the order of the tasks' names."""
    found, reports, copies = Survey(), [], defaultdict(list)
    # Listed to the end first, since the token for the next page expires within minutes.
    async for body in tasks.kube.list(TASKS, tasks.namespace):
        found.names.add(name := body["metadata"]["name"])
        try:
            task = parse(ResearchTask, body)
        except ValidationError as error:
            found.unreadable.append(Unsearched(name, f"this version cannot read the task: {explain(error)}"))
            continue
        if task.spec.from_:
            copies[task.spec.from_.task].append(task)
        if task.is_probe:
            continue
        if not task.status.finished:
            found.unfinished.append(name)
        elif task.status.report or task.status.phase is not Phase.FAILED:
            reports.append((task, body["metadata"].get("ownerReferences") or []))

    waiting = iter(reports)

    async def search_in_turn() -> None:
        for task, owners in waiting:
            name = task.metadata.name
            try:
                evidence = await tasks.evidence(task)
                cited = await _cited(tasks, task, evidence, target)
            except (ApiError, NotPublishedError) as error:
                found.unreadable.append(Unsearched(name, str(error), is_refusal=isinstance(error, ApiError)))
                continue
            except ValueError:
                found.unreadable.append(
                    Unsearched(name, "its evidence.json is damaged, or of a later release")
                )
                continue
            found.searched += 1
            if evidence.trimmed:
                found.trimmed.append(Unsearched(name, _what_was_cut(task, evidence)))
            if cited:
                found.findings.append(_finding(task, owners, evidence, cited, target, copies))

    await asyncio.gather(*(search_in_turn() for _ in range(_READS_AT_ONCE)))
    found.findings.sort(key=lambda finding: finding.name)
    for gaps in (found.unreadable, found.trimmed):
        gaps.sort(key=lambda gap: gap.task)
    return found


async def _cited(tasks: Tasks, task: ResearchTask, evidence: Evidence, target: Target) -> list[Source]:
    """The evidence lists all that was read, and only its claims tell what is cited."""
    read = [source for source in evidence.sources if target.covers(source)]
    numbers = {number for claim in evidence.claims for number in claim.sources}
    counts = task.status.citations
    lacks_claims = evidence.trimmed and (counts is None or len(evidence.claims) < counts.total)
    if lacks_claims and any(source.id not in numbers for source in read):
        # The claims that cite it may have been cut, but the report still lists it under Sources.
        report = await tasks.report(task)
        numbers |= {source.id for source in read if f"\n- [{source.id}] " in report}
    return [source for source in read if source.id in numbers]


def _what_was_cut(task: ResearchTask, evidence: Evidence) -> str:
    if task.status.citations is None:
        return "it may lack claims that cite the source"
    total, kept = task.status.citations.total, len(evidence.claims)
    return f"it lacks {total - kept} of {total} claims" if kept < total else "it has all its claims"


def _finding(
    task: ResearchTask,
    owners: list[Object],
    evidence: Evidence,
    cited: list[Source],
    target: Target,
    copies: Copies,
) -> Finding:
    numbers = {source.id for source in cited}
    # A number that stands for no saved source is no support.
    others = {source.id for source in evidence.sources} - numbers
    citing = [claim for claim in evidence.claims if numbers.intersection(claim.sources)]
    alone = [claim for claim in citing if others.isdisjoint(claim.sources)]
    # A reissue excludes at most this many pages. For the rest, its own report is reissued in turn.
    reissues = (it for it in _made_from(task, copies) if _leaves_out(it, cited[:MAX_EXCLUDED_URLS]))
    earlier = [it for it in _made_from(task, copies) if it.spec.is_reissue]
    standing = _standing([*earlier, *_fuller(task, copies)], copies)
    return Finding(
        task=task,
        owners=owners,
        cited=cited,
        uncited=[source for source in evidence.sources if source.id in others and target.covers(source)],
        alone=alone,
        shared=len(citing) - len(alone),
        reissue=next(_standing(list(reissues), copies), None),
        replaced_by=next((it for it in standing if it.status.has_report), None),
        withdrawn=[url for it in earlier for url in it.spec.excluded_urls],
    )


def _fuller(task: ResearchTask, copies: Copies) -> list[ResearchTask]:
    """Other reissues of the same report that exclude more pages, as after two retractions in a row."""
    siblings = copies.get(task.spec.from_.task, ()) if task.spec.from_ and task.spec.is_reissue else ()
    own = set(task.spec.excluded_urls)
    return [it for it in siblings if it.spec.is_reissue and set(it.spec.excluded_urls) > own]


def _made_from(task: ResearchTask, copies: Copies) -> list[ResearchTask]:
    made = task.metadata.creation_timestamp
    return [it for it in copies.get(task.metadata.name, ()) if is_origin(made, it)]


def _leaves_out(task: ResearchTask, sources: Sequence[Source]) -> bool:
    rules = DomainRules(exclude_urls=task.spec.excluded_urls)
    return task.spec.revises_report and all(rules.excludes_url(source.url) for source in sources)


def _standing(attempts: list[ResearchTask], copies: Copies) -> Iterator[ResearchTask]:
    """The attempts that have not failed. A retry of a failed one counts in its place."""
    tried: set[str] = set()
    while attempts:
        task = attempts.pop(0)
        if task.status.phase is not Phase.FAILED and not task.metadata.deletion_timestamp:
            yield task
        elif task.metadata.name not in tried:  # two tasks can name each other in `from`
            tried.add(task.metadata.name)
            attempts += [it for it in _made_from(task, copies) if it.spec.is_retry]
