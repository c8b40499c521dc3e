"""What went wrong with the task's own sources, for its status and its report."""

import re
from collections.abc import Iterator

from research_core.api.status import Unread
from research_core.text import counted, one_line
from research_runner.agent.attaching import IN_PART
from research_runner.assignment import Assignment
from research_runner.journal.entries import Problems
from research_runner.journal.fold import Knowledge
from research_runner.journal.journal import Journal
from research_runner.tools.urls import canonical

_ADVICE_TO_THE_MODEL = " Try another source."
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")


async def record(task: Assignment, journal: Journal) -> None:
    """Commit the problems for the operator to read, if they have changed."""
    known = journal.known
    if known.thread == task.thread_id and (found := of(task, known)) != known.problems:
        await journal.add("problems", found, _summary(found))


def _summary(found: Problems) -> str:
    unread = [f"could not read {len(found.unread)} of the task's own sources in full"] if found.unread else []
    failed = [f"found that {counted(len(found.warnings), 'MCP server')} failed"] if found.warnings else []
    return ", and ".join([*unread, *failed]) or "no longer has a problem with the task's own sources"


def of(task: Assignment, known: Knowledge) -> Problems:
    return Problems(unread=[*_files(task, known), *_urls(task, known)], warnings=[*_servers(task, known)])


def _files(task: Assignment, known: Knowledge) -> Iterator[Unread]:
    for origin in task.origins:
        files = [file for file in known.library.files.values() if file.origin == origin]
        yield from (Unread(source=file.name, why=file.why) for file in files if file.why)
        if not any(file.url or file.why for file in files):
            yield Unread(source=origin, why="This ConfigMap is empty or gone, and no text of it was saved.")


def _urls(task: Assignment, known: Knowledge) -> Iterator[Unread]:
    library = known.library
    # A URL in the prompt counts only if the model tried it. Punctuation after it may or may not be part of
    # it.
    tried = [url for url in task.urls(in_prompt=True) if url in library.failures]
    read = tuple(url for url in task.urls(in_prompt=True) if url in known.leads_to)
    own = {canonical(typed) or typed: typed for typed in task.sources.urls}
    for url, typed in (own | {it: it for it in tried if it not in own and not _is_misread(it, read)}).items():
        saved, why = known.leads_to.get(url, []), ""
        if saved and known.excluded.issuperset(saved):
            why = "The task's rules for domains or URLs exclude it."
        elif saved:
            why = IN_PART if library.truncated.intersection(saved) else ""
        elif not task.uses_web(library):
            why = "The task does not use the web. Add web to sources.use."
        else:
            why = library.failures.get(url, "").removesuffix(_ADVICE_TO_THE_MODEL)
        if why:
            yield Unread(source=one_line(_LOGIN.sub("", typed, 1), 2000), why=one_line(why, 400))


def _is_misread(url: str, read: tuple[str, ...]) -> bool:
    """Whether it is a URL that was read, plus the punctuation that followed it in the prompt."""
    return any(url.startswith(other) and not url[len(other) :].strip(".,;:!?')]*`") for other in read)


def _servers(task: Assignment, known: Knowledge) -> Iterator[str]:
    for server in task.sources.servers:
        listed = known.library.listings.get(server)
        if why := known.library.faults.get(server) or (listed and listed.error):
            yield one_line(
                f"The MCP server {server} failed, so the research may lack what it holds. {why}", 500
            )
