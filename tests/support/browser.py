"""Headless Chromium, with tabs that remember what a page should never do."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pytest
from playwright.sync_api import Browser, Page, Route, expect, sync_playwright

from tests.support import tools

PATIENCE_MS = 90_000
SCREENS = {
    "desktop": {},
    "phone": {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True},
}
on_one_screen = pytest.mark.parametrize("screen", [SCREENS["desktop"]], ids=["desktop"])
"""For a test in which nothing depends on the screen's size."""
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Whatever the browser itself wants, no name resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_REPORT_VIOLATIONS = """document.addEventListener("securitypolicyviolation",
    (event) => window.reportViolation(`${event.violatedDirective} ${event.blockedURI}`))"""


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """Playwright runs an event loop in this thread, so close this before any async test starts."""
    path = tools.chromium()
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextlib.contextmanager
def watched_page(browser: Browser, origin: str, **options: Any) -> Iterator[Page]:
    """A page in a fresh profile. A policy violation, an outside request, an alert or an error fails it."""
    offences: list[str] = []

    def refuse(route: Route) -> None:
        offences.append(f"outside request: {route.request.url}")
        route.abort()

    with browser.new_context(base_url=origin, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith(f"{origin}/"), refuse)
        context.expose_function("reportViolation", lambda what: offences.append(f"policy violation: {what}"))
        context.add_init_script(_REPORT_VIOLATIONS)
        page = context.new_page()
        page.on("pageerror", lambda error: offences.append(f"script error: {error}"))
        page.on("dialog", lambda dialog: (offences.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        yield page
    assert not offences
