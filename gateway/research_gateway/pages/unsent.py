"""A form that was sent but not acted on, packed so that the browser can carry it through a sign-in.

The gateway keeps no state, and a long question fits in neither a cookie nor a URL. So it travels in one
hidden input. Unpacking it only ever fills a form in, so it needs no signature.
"""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Annotated, Self

from fastapi import Request
from pydantic import BaseModel, Field

from research_core.api.task import NAME_PATTERN
from research_gateway import guard
from research_gateway.access import NAMESPACE_PATTERN
from research_gateway.pages import cookies, csrf
from research_gateway.pages.rendering import tasks_url, watches_url
from research_gateway.problems import Problem

INPUT = "unsent"
BUTTONS = ("approve", "suspend", "resume", "continue", "refresh", "delete")
WATCH_BUTTONS = ("pause", "resume", "end")

_ACTION = re.compile("/namespaces/(?P<namespace>[^/]+)/tasks(?:/(?P<task>[^/]+)/(?P<action>[^/]+))?")
_WATCH_ACTION = re.compile("/namespaces/(?P<namespace>[^/]+)/watches/(?P<watch>[^/]+)/(?P<action>[^/]+)")
_MOST_BYTES = guard.MAX_BODY_BYTES - 32 * 1024  # the token and the other inputs need room too
_NOT_TYPED = (
    "nonce",
    "revision",
    "approve",
    "approval",
    "depth",
    "web",
    "withoutFiles",
    "sources.maxAge",
    "cadence",
    "from",
)
_LABELS = {
    "prompt": "Question",
    "outline": "Headings of the report",
    "words": "Length in words",
    "plan.questions": "Questions to research",
    "plan.guidance": "Guidance",
    "attached": "Files",
    "sources.use": "MCP servers",
    "sources.documents": "ConfigMaps of documents",
    "sources.urls": "Pages to read first",
    "sources.excludeUrls": "Pages to leave out",
    "sources.includeDomains": "Only these domains",
    "sources.excludeDomains": "Never these domains",
}


class Unsent(BaseModel):
    namespace: Annotated[str, Field(pattern=NAMESPACE_PATTERN)]
    task: Annotated[str, Field(pattern=f"^$|{NAME_PATTERN}", max_length=253)] = ""
    """Empty for a new question, and for a watch's button."""
    watch: Annotated[str, Field(pattern=f"^$|{NAME_PATTERN}", max_length=253)] = ""
    action: str = ""
    """The end of the address that it was sent to, such as `follow-up`."""
    values: dict[str, str]
    leftover: str = ""
    """What became of an upload whose token was refused halfway."""
    author: str | None = None
    """The `Visitor.id` of the person for whom the form was drawn, if that is known."""

    @classmethod
    def of(cls, request: Request, problem: Problem | None = None) -> Self | None:
        """The form that this request sends or carries. Never one from another site."""
        if (sent := csrf.own_form(request)) is None:
            return None
        try:
            if INPUT in sent:
                return cls.model_validate_json(urlsafe_b64decode(sent[INPUT]))
            path = request.scope["path"]
            if not (address := _ACTION.fullmatch(path) or _WATCH_ACTION.fullmatch(path)):
                return None
            return cls(
                **address.groupdict(""),
                values={name: text for name, text in sent.items() if name != "csrf"},
                leftover=problem.leftover if problem else "",
                author=csrf.author_of(sent["csrf"]) or cookies.person(request),
            )
        except ValueError:  # no page of ours sends such an address or such an input
            return None

    def packed(self) -> str:
        """The hidden input's value. Empty if it is too long to be sent back, as no valid form is."""
        packed = urlsafe_b64encode(self.model_dump_json().encode()).decode()
        return packed if len(packed) <= _MOST_BYTES else ""

    def is_from(self, person: str) -> bool:
        return self.author in (None, person)

    @property
    def is_button(self) -> bool:
        return bool(self.watch) or self.action in BUTTONS

    @property
    def address(self) -> str:
        """The address of the page that has the form."""
        if self.watch:
            return watches_url(self.namespace, self.watch)
        if not self.task:
            return f"/namespaces/{self.namespace}/new"
        return tasks_url(self.namespace, self.task) + ("/plan" if self.action in ("plan", "replan") else "")

    @property
    def texts(self) -> dict[str, str]:
        """What was typed, by label."""
        return {
            _LABELS.get(name) or name.replace(".", ": ").capitalize(): text
            for name, text in self.values.items()
            if text and name not in _NOT_TYPED
        }
