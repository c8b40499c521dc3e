"""Fill the templates. Everything is escaped, except the report that its own renderer has escaped."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from research_core.document import is_file
from research_core.kube import plans
from research_core.report.changes import state_of
from research_core.report.formats import FORMATS
from research_core.report.quoting import is_web_url
from research_core.text import clean, one_line
from research_gateway.pages import assets, cookies, directions, notices


def tasks_url(namespace: str, name: str = "") -> str:
    return f"/namespaces/{namespace}/tasks/{name}".removesuffix("/")


def watches_url(namespace: str, name: str = "") -> str:
    return f"/namespaces/{namespace}/watches/{name}".removesuffix("/")


def ago(moment: datetime, now: datetime | None = None) -> str:
    seconds = int(((now or datetime.now(UTC)) - moment).total_seconds())
    if seconds >= 7 * 86400:
        return f"{moment.day} {moment:%b %Y}"
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{plural(seconds // size, unit)} ago"
    return "just now"


def ahead(moment: datetime, now: datetime | None = None) -> str:
    seconds = (moment - (now or datetime.now(UTC))).total_seconds()
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"in {plural(round(seconds / size), unit)}"
    return "now"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clock(elapsed: timedelta) -> str:
    minutes, seconds = divmod(max(int(elapsed.total_seconds()), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def _words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).capitalize()


def _sentence(text: str) -> str:
    """A message as a sentence. A first word that may be a name or a field keeps its case."""
    text = re.sub("^[a-z]+ ", lambda word: word[0].capitalize(), text)
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


_ENVIRONMENT = Environment(
    loader=PackageLoader("research_gateway.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: clean(value) if type(value) is str else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(
    directions.FILTERS,
    ago=ago,
    ahead=ahead,
    clock=clock,
    number="{:,}".format,
    one_line=one_line,
    plural=plural,
    refusal=plans.refusal,
    revision=plans.revision,
    sentence=_sentence,
    state_of=state_of,
    words=_words,
)
_ENVIRONMENT.tests.update(file=is_file, on_offer=plans.on_offer, web_url=is_web_url)
_ENVIRONMENT.globals.update(
    formats=FORMATS,
    asset=assets.url,
    tasks_url=tasks_url,
    watches_url=watches_url,
    nonce=lambda: secrets.token_hex(16),
)


def fragment(template: str, **context: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(context)


def page(request: Request, template: str, *, status: int = 200, **context: Any) -> HTMLResponse:
    proof = cookies.proof(request)
    frame = {
        "csrf": proof,
        "visitor": getattr(request.state, "visitor", None),
        "namespace": None,
        "status": status,
        "banner": notices.of(request),
        "own_address": getattr(request.state, "address", None),  # if it is not the request's
    }
    response = HTMLResponse(fragment(template, **frame | context), status)
    cookies.keep_proof(request, response, proof)
    cookies.keep_notice(request, response, "")
    return response


def see(url: str) -> RedirectResponse:
    return RedirectResponse(url, 303)
