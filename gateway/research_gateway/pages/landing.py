"""Where a visitor starts. A browser's cookies and tabs may be an earlier person's, so rights are checked."""

import asyncio
import re
from urllib.parse import parse_qs

from fastapi import Request, Response

from research_core.kube.client import CONFIG_MAPS, SCHEDULES, Kube
from research_core.kube.rights import may, unless_forbidden
from research_gateway import access
from research_gateway.pages import cookies, notices
from research_gateway.pages.rendering import see
from research_gateway.pages.visitor import Visitor

_MOST_NAMESPACES = 500
_REVIEWS_AT_ONCE = 10
_OWN_PAGE = re.compile(r"/namespaces(/[a-z0-9][-a-z0-9.]*)*(\?[!-~]*)?")


def own_page(url: str) -> str:
    """`url` if it is a page of this site, and else "/", so that sign-in is no open redirect."""
    return url if _OWN_PAGE.fullmatch(url) else "/"


async def after_sign_in(request: Request, visitor: Visitor, url: str) -> Response:
    path, _, query = (url := own_page(url)).partition("?")
    parts, parameters = path.split("/")[2:], parse_qs(query)
    if not await _may_open(visitor.kube, parts, parameters):
        return notices.leave(request, see("/"), "not-your-page")
    # A list is probably where the browser's last user left off. A task's page may be a link that was shared.
    is_anothers_list = (
        parts[1:] in (["tasks"], ["watches"])
        and parts[0] != visitor.home
        and is_another_user(request, visitor)
    )
    return see("/" if is_anothers_list and await own_namespaces(request, visitor) else url)


def is_another_user(request: Request, visitor: Visitor) -> bool:
    """Whether someone else is known to have used this browser last."""
    return cookies.person(request) not in (None, visitor.id)


async def own_namespaces(request: Request, visitor: Visitor) -> list[str]:
    """The one last used and a service account's own, as far as they still exist and may be read."""
    last_used = None if is_another_user(request, visitor) else cookies.namespace(request)
    return [
        name
        for name in dict.fromkeys(filter(None, (last_used, visitor.home)))
        if await may(visitor.kube, "list", name)
        and not await access.why_namespace_is_gone(visitor.kube, name)
    ]


async def listed_namespaces(kube: Kube) -> list[str]:
    """The namespaces whose tasks may be read. Empty for someone who may not list namespaces."""
    listed, params = [], {"limit": str(_MOST_NAMESPACES)}
    with unless_forbidden():
        listed = (await kube.request("GET", access.NAMESPACES.path(None), params=params))["items"]
    living = (item["metadata"] for item in listed if "deletionTimestamp" not in item["metadata"])
    names = [it["name"] for it in living if not it["name"].startswith("kube-")]
    if not names or await may(kube, "list", ""):
        return names
    readable: list[str] = []
    for start in range(0, len(names), _REVIEWS_AT_ONCE):
        batch = names[start : start + _REVIEWS_AT_ONCE]
        answers = await asyncio.gather(*(may(kube, "list", name) for name in batch))
        readable += (name for name, allowed in zip(batch, answers, strict=True) if allowed)
    return readable


async def _may_open(kube: Kube, parts: list[str], parameters: dict[str, list[str]]) -> bool:
    """`parts` are those of the path after /namespaces."""
    match parts:
        case [] if "name" in parameters:
            return await may(kube, "list", parameters["name"][-1].strip().lower())
        case [namespace, "tasks"]:
            return await may(kube, "list", namespace)
        case [namespace, "watches"]:
            return await may(kube, "list", namespace, kind=SCHEDULES)
        case [namespace, "watches", name, *_]:
            return await may(kube, "get", namespace, name, kind=SCHEDULES)
        case [namespace, "new"]:
            like = parameters.get("like")
            may_copy = not like or await may(kube, "get", namespace, like[-1])
            return may_copy and await may(kube, "create", namespace)
        case [namespace, "tasks", name, file] if file.startswith(("report.", "changes.")):
            may_read = await may(kube, "get", namespace, name)
            return may_read and await may(kube, "get", namespace, kind=CONFIG_MAPS)
        case [namespace, "tasks", name, *_]:
            return await may(kube, "get", namespace, name)
    return True
