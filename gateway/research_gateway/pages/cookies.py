"""The browser's cookies: its token, its proof against CSRF, and the namespace that it last used."""

import re
import secrets
from urllib.parse import quote, unquote, urlsplit

from fastapi import Request, Response

from research_gateway.access import NAMESPACE_PATTERN
from research_gateway.pages import forms
from research_gateway.problems import Problem

_TOKEN = "research_token"
# A browser takes a cookie of this name only from this very host, over HTTPS.
_SECURE_TOKEN = f"__Host-{_TOKEN}"
_PROOF = "research_csrf"
_NAMESPACE = "research_namespace"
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


def keep_namespace(request: Request, response: Response, value: str | None) -> None:
    _set(request, response, _NAMESPACE, value or "", max_age=_YEAR if value else 0)


def proof(request: Request) -> str:
    """What a form must carry: the value of a cookie that no other site can read."""
    value = request.cookies.get(_PROOF, "")
    return value if re.fullmatch("[0-9a-f]{32}", value) else secrets.token_hex(16)


def keep_proof(request: Request, response: Response, value: str) -> None:
    if request.cookies.get(_PROOF) != value:
        _set(request, response, _PROOF, value)


async def require_proof(request: Request) -> None:
    """For every form: signing in too, and also when a proxy supplies the token from its own cookie."""
    if not _from_this_origin(request):
        raise Problem(403, "this form was sent from another site, or a proxy changed the Host header")
    sent = (await forms.values_of(request)).get("csrf")
    if not isinstance(sent, str) or not secrets.compare_digest(ascii(sent), ascii(proof(request))):
        raise Problem(403, "this form has expired, or cookies are off; go back, reload and try again")


def _from_this_origin(request: Request) -> bool:
    """The cookie alone is not enough, since a sibling subdomain can plant one."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    if (origin := request.headers.get("Origin")) is None:
        return True
    # Over plain HTTP a browser sends only Origin. Ports are left out: proxies drop them, cookies ignore them.
    hosts = [_first(request.headers.get(name, "")) for name in ("Host", "X-Forwarded-Host")]
    try:
        return urlsplit(origin).hostname in {urlsplit(f"//{host}").hostname for host in hosts} - {None}
    except ValueError:
        return False


def _secure(request: Request) -> bool:
    """Whether the browser speaks HTTPS. Anyone may claim so: it only makes their own cookies stricter."""
    return (
        request.scope["scheme"] == "https"
        or _first(request.headers.get("X-Forwarded-Proto", "")) == "https"
        or request.headers.get("Origin", "").startswith("https://")  # a TCP balancer adds no header
    )


def _first(header: str) -> str:
    return header.partition(",")[0].strip().lower()


def _set(request: Request, response: Response, name: str, value: str, max_age: int | None = None) -> None:
    # Lax, not Strict, so that a link to a report in a chat or a mail opens signed in.
    response.set_cookie(name, value, max_age, secure=_secure(request), httponly=True, samesite="lax")
