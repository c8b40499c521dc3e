"""The browser's cookies: its token, its proof against CSRF, who last used it and where, and a notice."""

import re
import secrets
from urllib.parse import quote, unquote

from fastapi import Request, Response

from research_gateway import origins
from research_gateway.access import NAMESPACE_PATTERN
from research_gateway.pages import forms
from research_gateway.problems import Problem

_TOKEN = "research_token"
# A browser takes a cookie of this name only from this very host, over HTTPS.
_SECURE_TOKEN = f"__Host-{_TOKEN}"
_PROOF = "research_csrf"
_PERSON = "research_person"
_NAMESPACE = "research_namespace"
_NOTICE = "research_notice"
_MOST_BYTES = 4096  # of a name and its value; a browser drops a longer cookie without a word
_YEAR = 365 * 24 * 3600


def token(request: Request) -> str | None:
    value = request.cookies.get(_SECURE_TOKEN) or (None if _secure(request) else request.cookies.get(_TOKEN))
    return unquote(value) if value else None


def keep_token(request: Request, response: Response, value: str) -> None:
    name, value = _SECURE_TOKEN if _secure(request) else _TOKEN, quote(value, safe="")
    if len(name) + len(value) > _MOST_BYTES:
        raise Problem(422, "this token is too long for a cookie; sign in through an OIDC proxy instead")
    _set(request, response, name, value)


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
            _set(request, response, name, value or "", max_age=_YEAR if value else 0)


def notice(request: Request) -> str:
    return request.cookies.get(_NOTICE, "")


def keep_notice(request: Request, response: Response, key: str) -> None:
    if key or notice(request):
        _set(request, response, _NOTICE, key, max_age=60 if key else 0)


def proof(request: Request) -> str:
    """What a form must carry: the value of a cookie that no other site can read.

    After a dot it says for whom the form was drawn, which is then known even when every cookie is gone.
    """
    value = request.cookies.get(_PROOF, "")
    secret = value if re.fullmatch("[0-9a-f]{32}", value) else secrets.token_hex(16)
    visitor = getattr(request.state, "visitor", None)
    return f"{secret}.{visitor.id}" if visitor else secret


def author_of(proof: str) -> str:
    return proof.partition(".")[2]


def keep_proof(request: Request, response: Response, value: str) -> None:
    if request.cookies.get(_PROOF) != _secret_of(value):
        _set(request, response, _PROOF, _secret_of(value))


def forget_proof(request: Request, response: Response) -> None:
    _set(request, response, _PROOF, "", max_age=0)


class ExpiredForm(Problem):
    """It comes from this site, with a proof that is not the cookie's."""


def require_own_origin(request: Request) -> None:
    """The proof's cookie alone is not enough, since a sibling subdomain can plant one."""
    if origins.is_foreign(request, any_port=True):
        raise Problem(403, "this form was sent from another site, or a proxy changed the Host header")


async def require_proof(request: Request) -> None:
    """For every form: signing in too, and also when a proxy supplies the token from its own cookie."""
    require_own_origin(request)
    values = await forms.values_of(request)
    expired = "this form has expired, or cookies are off; go back, reload and try again"
    if not (sent := values.get("csrf")):
        raise Problem(403, expired)
    request.state.own_form = values
    if not secrets.compare_digest(ascii(_secret_of(sent)), ascii(_secret_of(proof(request)))):
        raise ExpiredForm(403, expired)


def own_form(request: Request) -> dict[str, str] | None:
    """The text of the request's form, once `require_proof` has found that it comes from this site."""
    return getattr(request.state, "own_form", None)


def _secret_of(proof: str) -> str:
    return proof.partition(".")[0]


def _secure(request: Request) -> bool:
    """Whether the browser speaks HTTPS. Anyone may claim so: it only makes their own cookies stricter."""
    return (
        request.scope["scheme"] == "https"
        or origins.first_value(request, "X-Forwarded-Proto") == "https"
        or request.headers.get("Origin", "").startswith("https://")  # a TCP balancer adds no header
    )


def _set(request: Request, response: Response, name: str, value: str, max_age: int | None = None) -> None:
    # Lax, not Strict, so that a link to a report in a chat or a mail opens signed in.
    response.set_cookie(name, value, max_age, secure=_secure(request), httponly=True, samesite="lax")
