"""A line at the top of a page, shown once. Across a redirect only its key travels, in a cookie."""

from fastapi import Request, Response

from research_gateway.pages import cookies

TEXTS = {
    "not-done": "Your sign-in had expired, so nothing was done. Press the button again if you still want it.",
    "task-gone": "That task has been deleted meanwhile, so nothing was done.",
    "watch-gone": "That watch has been ended meanwhile, so nothing was done.",
    "watch-started": "This report is now watched. Each refresh is listed here, with what it changed.",
    "watched-already": "This report already has this watch, so no second one was made.",
    "watch-ended": "The watch has ended. Its reports are kept, and you find them among the tasks.",
    "not-your-form": "The form was opened under another user's sign-in, so it was not sent and is not shown.",
    "not-your-page": (
        "You may not open the page that was asked for before you signed in. "
        "If you need it, ask your cluster's admin for rights in its namespace."
    ),
}


def show(request: Request, text: str) -> None:
    """On the page that answers this request."""
    request.state.notice = text


def leave(request: Request, redirect: Response, key: str) -> Response:
    """For the next page."""
    cookies.keep_notice(request, redirect, key)
    return redirect


def of(request: Request) -> str:
    return getattr(request.state, "notice", "") or TEXTS.get(cookies.notice(request), "")
