"""A problem as a page."""

from urllib.parse import urlencode

from fastapi import Request, Response

from research_gateway import access
from research_gateway.pages import cookies
from research_gateway.pages.rendering import page, see
from research_gateway.problems import Problem

_HEADINGS = {
    401: "The cluster does not accept your sign-in",
    403: "That is not allowed",
    404: "There is nothing here",
    409: "That is not ready",
    413: "That is too large",
    503: "The cluster is unavailable",
}


def response(request: Request, problem: Problem) -> Response:
    # A proxy's token would win over any that was typed, so the sign-in form could not help.
    if problem.status == 401 and access.bearer_token(request) is None:
        return _to_sign_in(request)
    heading = _HEADINGS.get(problem.status, "That did not work")
    answer = page(request, "error.html", status=problem.status, heading=heading, problem=problem)
    answer.headers.update(problem.headers)
    return answer


def _to_sign_in(request: Request) -> Response:
    path: str = request.scope["path"]
    # A form's address is no page to come back to, but what it is under is one.
    query = {"next": path if request.method == "GET" else path.rpartition("/")[0]}
    if cookies.token(request):
        query["expired"] = "true"
    answer = see("/sign-in" if query == {"next": "/"} else f"/sign-in?{urlencode(query)}")
    cookies.forget_token(request, answer)
    return answer
