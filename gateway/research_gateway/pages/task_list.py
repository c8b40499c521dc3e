"""The list of a namespace's tasks."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.requests import ClientDisconnect

from research_core.api.status import ChangeCounts, Citations, Phase
from research_core.api.task import ResearchTask, RevisionKind
from research_core.kube.rights import may
from research_core.kube.tasks import Tasks
from research_core.text import one_line
from research_gateway import access, listing
from research_gateway.pages import cookies
from research_gateway.pages.rendering import page
from research_gateway.pages.search import Search
from research_gateway.pages.visitor import SignedIn, VisitorsTasks
from research_gateway.questions import Questions

ROWS_A_PAGE = 50
MOST_TASKS = 5000  # the API server sorts only by name, so finding the newest means reading them all

router = APIRouter(prefix="/namespaces/{namespace}")


@dataclass(frozen=True)
class _Row:
    name: str
    question: str
    phase: Phase
    created: datetime
    citations: Citations | None
    kind: RevisionKind | None
    changes: ChangeCounts | None


@router.get("/tasks")
async def task_list(
    request: Request,
    visitor: SignedIn,
    tasks: VisitorsTasks,
    q: str = "",
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> Response:
    rows, complete = await _rows(request, tasks, Search(q))
    gone = await access.why_namespace_is_gone(tasks.kube, tasks.namespace)  # its list is merely empty
    response = page(
        request,
        "tasks.html",
        namespace=tasks.namespace,
        rows=rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE],
        total=len(rows),
        unread_after=None if complete else MOST_TASKS,
        q=q,
        number=number,
        more=len(rows) > number * ROWS_A_PAGE,
        gone=gone,
        may_create=not gone and await may(tasks.kube, "create", tasks.namespace),
    )
    if not gone:
        cookies.remember(request, response, visitor.id, tasks.namespace)
    return response


async def _rows(request: Request, tasks: Tasks, search: Search) -> tuple[list[_Row], bool]:
    """The tasks that the search finds, newest first, and whether every task was read."""
    rows, after, size = list[_Row](), "", 250
    questions = Questions()

    async def search_in(some: Iterable[ResearchTask]) -> list[_Row]:
        if await request.is_disconnected():
            raise ClientDisconnect
        # In a thread, since folding many long questions would hold up every other request.
        return await asyncio.to_thread(lambda: list(_found(some, search)))

    for _ in range(MOST_TASKS // size):
        found = await listing.read_page(tasks, limit=size, after=after)
        rows += await search_in(filter(questions.is_known, found.items))
        if not (after := found.next or ""):
            break
    rows += await search_in(questions.inherited())
    return sorted(rows, key=lambda row: row.created, reverse=True), not after


def _found(tasks: Iterable[ResearchTask], search: Search) -> Iterator[_Row]:
    for task in tasks:
        name, question, status = task.metadata.name, task.question, task.status
        kind = task.revision_kind
        if search.finds(f"{name} {question} {task.phase} {kind or ''}"):
            created = task.metadata.creation_timestamp or datetime.now(UTC)
            short = one_line(question[:1000], 200)
            yield _Row(name, short, task.phase, created, status.citations, kind, status.changes)
