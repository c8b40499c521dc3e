"""Fill the templates. Everything is escaped, except the report that its own renderer has escaped."""

import secrets
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from research_core.kube import plans
from research_core.report.changes import state_of
from research_core.report.formats import FORMATS
from research_core.report.writers import html_markup
from research_core.text import counted
from research_gateway.pages import assets, cookies, csrf, filters, notices


def tasks_url(namespace: str, name: str = "") -> str:
    return f"/namespaces/{namespace}/tasks/{name}".removesuffix("/")


def watches_url(namespace: str, name: str = "") -> str:
    return f"/namespaces/{namespace}/watches/{name}".removesuffix("/")


_ENVIRONMENT = html_markup.environment("research_gateway.pages")
_ENVIRONMENT.filters.update(
    ago=filters.ago,
    ahead=filters.ahead,
    clock=filters.clock,
    language=filters.language,
    locale=filters.locale_of,
    number="{:,}".format,
    plural=counted,
    refusal=plans.refusal,
    revision=plans.revision,
    sentence=filters.sentence,
    state_of=state_of,
    words=filters.words,
)
_ENVIRONMENT.tests.update(on_offer=plans.on_offer)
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
    csrf_token = csrf.token(request)
    frame = {
        "csrf": csrf_token,
        "visitor": getattr(request.state, "visitor", None),
        "namespace": None,
        "status": status,
        "banner": notices.of(request),
        "own_address": getattr(request.state, "address", None),  # if it is not the request's
    }
    response = HTMLResponse(fragment(template, **frame | context), status)
    csrf.keep(request, response, csrf_token)
    cookies.keep_notice(request, response, "")
    return response


def see(url: str) -> RedirectResponse:
    return RedirectResponse(url, 303)
