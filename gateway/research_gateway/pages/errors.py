"""A problem as a page. The text of a form that met one is kept."""

from urllib.parse import urlencode

from fastapi import Request, Response

from research_core.kube.client import ApiError
from research_gateway import access, problems
from research_gateway.pages import cookies, csrf, returning, sign_in
from research_gateway.pages.rendering import page, see
from research_gateway.pages.unsent import Unsent
from research_gateway.pages.visitor import signed_in
from research_gateway.problems import Problem

_HEADINGS = {
    401: "The cluster does not accept your sign-in",
    403: "That is not allowed",
    404: "There is nothing here",
    409: "That is not ready",
    413: "That is too large",
    503: "The cluster is unavailable",
}


async def response(request: Request, problem: Problem) -> Response:
    # An error page would show the text that the sign-in form carries to whoever is at the keyboard.
    if request.scope["path"] == "/sign-in" and (sent := csrf.own_form(request)):
        is_expired = isinstance(problem, csrf.ExpiredForm)
        error = "this form had expired, or cookies are off; sign in again" if is_expired else str(problem)
        return sign_in.form_page(request, sent.get("next", "/"), error, problem)
    if isinstance(problem, csrf.ExpiredForm):
        return await _expired_form(request, problem)
    # A proxy's token would win over any that was typed, so the sign-in form could not help. Nor could it
    # against an admission webhook, which may refuse with any status.
    if problem.status == 401 and access.bearer_token(request) is None and not problem.refusal:
        return _to_sign_in(request, problem)
    return _error_page(request, problem, Unsent.of(request, problem))


def _error_page(request: Request, problem: Problem, unsent: Unsent | None = None) -> Response:
    heading = _HEADINGS.get(problem.status, "That did not work")
    answer = page(
        request, "error.html", status=problem.status, heading=heading, problem=problem, unsent=unsent
    )
    answer.headers.update(problem.headers)
    return answer


def _to_sign_in(request: Request, problem: Problem) -> Response:
    if unsent := Unsent.of(request):  # a redirect would drop it
        answer = sign_in.form_page(request, unsent.address, sign_in.EXPIRED, problem)
    else:
        asked = f"{request.scope['path']}?{request.url.query}".removesuffix("?")
        query = {"next": asked if request.method == "GET" else "/"}
        if cookies.token(request):
            query["expired"] = "true"
        answer = see("/sign-in" if query == {"next": "/"} else f"/sign-in?{urlencode(query)}")
    cookies.forget_token(request, answer)
    return answer


async def _expired_form(request: Request, problem: Problem) -> Response:
    """A browser that restarts keeps its tabs, and loses the cookie that their forms were made for."""
    if request.scope["path"] == "/sign-out" and not cookies.token(request):
        return see("/sign-in")
    if not (unsent := Unsent.of(request)):
        return _error_page(request, problem)
    try:
        visitor = await signed_in(request)
    except (ApiError, Problem) as error:
        return await response(request, problems.of(error))
    return await returning.form_page(request, visitor, unsent, problem.status)
