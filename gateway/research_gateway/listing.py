"""Read a namespace's tasks a page at a time."""

from dataclasses import dataclass

from research_core.api.task import ResearchTask
from research_core.kube.client import TASKS, ApiError
from research_core.kube.tasks import Tasks, parse_each
from research_gateway.problems import Problem


@dataclass(frozen=True)
class Page:
    items: list[ResearchTask]
    next: str | None


async def read_page(tasks: Tasks, *, limit: int, after: str = "", labels: str = "") -> Page:
    """In the API server's order, which is by name. `after` is the `next` of the page before."""
    params = {"limit": str(limit), "continue": after, "labelSelector": labels}
    try:
        page = await tasks.kube.request("GET", TASKS.path(tasks.namespace), params=params)
    except ApiError as error:
        if error.status == 410:
            raise Problem.naming([("continue", "has expired; list again from the start")], 410) from None
        if error.status == 400 and after and "continue" in str(error):
            raise Problem.naming([("continue", "is not a token from an earlier page")]) from None
        if error.status == 400 and labels:
            raise Problem.naming([("labelSelector", str(error))]) from None
        raise
    return Page(parse_each(ResearchTask, page["items"]), page["metadata"].get("continue") or None)
