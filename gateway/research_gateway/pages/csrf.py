"""Guard the forms against cross-site request forgery: each carries a token that must match a cookie.

The middlewares for this look for the token in a header or parse the body themselves, and these forms work
without scripts and stream their files.
"""

import re
import secrets

from fastapi import Depends, Request, Response

from research_gateway import origins
from research_gateway.pages import cookies, forms
from research_gateway.problems import Problem

_COOKIE = "research_csrf"


class ExpiredForm(Problem):
    """The form comes from this site, but its token does not match the cookie."""


def token(request: Request) -> str:
    """The cookie's secret, a dot and the visitor's id. The id tells whose form it was if cookies are lost."""
    value = request.cookies.get(_COOKIE, "")
    secret = value if re.fullmatch("[0-9a-f]{32}", value) else secrets.token_hex(16)
    visitor = getattr(request.state, "visitor", None)
    return f"{secret}.{visitor.id}" if visitor else secret


def author_of(token: str) -> str:
    return token.partition(".")[2]


def keep(request: Request, response: Response, token: str) -> None:
    if request.cookies.get(_COOKIE) != _secret_of(token):
        cookies.put(request, response, _COOKIE, _secret_of(token))


def forget(request: Request, response: Response) -> None:
    cookies.put(request, response, _COOKIE, "", max_age=0)


def require_own_origin(request: Request) -> None:
    """The cookie alone is not enough, since a sibling subdomain can plant one."""
    if origins.is_foreign(request, any_port=True):
        raise Problem(403, "this form was sent from another site, or a proxy changed the Host header")


async def check(request: Request) -> None:
    """Every form needs this, the sign-in form too, and even when a proxy supplies the Kubernetes token."""
    require_own_origin(request)
    values = await forms.values_of(request)
    expired = "this form has expired, or cookies are off; go back, reload and try again"
    if not (sent := values.get("csrf")):
        raise Problem(403, expired)
    request.state.own_form = values
    if not secrets.compare_digest(ascii(_secret_of(sent)), ascii(_secret_of(token(request)))):
        raise ExpiredForm(403, expired)


CHECKED = [Depends(check)]
"""The `dependencies` of a route that takes a form."""


def own_form(request: Request) -> dict[str, str] | None:
    """The text of the request's form, once `check` has found that it comes from this site."""
    return getattr(request.state, "own_form", None)


def _secret_of(token: str) -> str:
    return token.partition(".")[0]
