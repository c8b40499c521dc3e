"""The cookies that hold the visitor's Kubernetes token, the last user and namespace, and a notice.

They are plain cookies. Starlette's sessions would need a signing key that every replica shares.
"""

import re
from urllib.parse import quote, unquote

from fastapi import Request, Response

from research_gateway import origins
from research_gateway.access import NAMESPACE_PATTERN
from research_gateway.problems import Problem

_TOKEN = "research_token"
# A browser takes a cookie of this name only from this very host, over HTTPS.
_SECURE_TOKEN = f"__Host-{_TOKEN}"
_PERSON = "research_person"
_NAMESPACE = "research_namespace"
_NOTICE = "research_notice"
_MOST_BYTES = 4096  # of a name and its value; a browser silently drops a longer cookie
_YEAR = 365 * 24 * 3600


def token(request: Request) -> str | None:
    value = request.cookies.get(_SECURE_TOKEN) or (None if _secure(request) else request.cookies.get(_TOKEN))
    return unquote(value) if value else None


def keep_token(request: Request, response: Response, value: str) -> None:
    name, value = _SECURE_TOKEN if _secure(request) else _TOKEN, quote(value, safe="")
    if len(name) + len(value) > _MOST_BYTES:
        raise Problem(422, "this token is too long for a cookie; sign in through an OIDC proxy instead")
    put(request, response, name, value)


def forget_token(request: Request, response: Response) -> None:
    for name in (_TOKEN, _SECURE_TOKEN):
        if name in request.cookies:
            response.delete_cookie(name, secure=name == _SECURE_TOKEN, httponly=True)


def namespace(request: Request) -> str | None:
    value = request.cookies.get(_NAMESPACE, "")
    return value if re.fullmatch(NAMESPACE_PATTERN, value) else None


def person(request: Request) -> str | None:
    """The `Visitor.id` of whoever last used this browser and did not sign out."""
    return request.cookies.get(_PERSON) or None


def remember(request: Request, response: Response, person: str | None, namespace: str | None) -> None:
    for name, value in ((_PERSON, person), (_NAMESPACE, namespace)):
        if value or name in request.cookies:
            put(request, response, name, value or "", max_age=_YEAR if value else 0)


def notice(request: Request) -> str:
    return request.cookies.get(_NOTICE, "")


def keep_notice(request: Request, response: Response, key: str) -> None:
    if key or notice(request):
        put(request, response, _NOTICE, key, max_age=60 if key else 0)


def _secure(request: Request) -> bool:
    """Whether the browser speaks HTTPS. Anyone may claim so: it only makes their own cookies stricter."""
    return (
        request.scope["scheme"] == "https"
        or origins.first_value(request, "X-Forwarded-Proto") == "https"
        or request.headers.get("Origin", "").startswith("https://")  # a TCP balancer adds no header
    )


def put(request: Request, response: Response, name: str, value: str, max_age: int | None = None) -> None:
    # Lax, not Strict, so that a link to a report in a chat or a mail opens signed in.
    response.set_cookie(name, value, max_age, secure=_secure(request), httponly=True, samesite="lax")
