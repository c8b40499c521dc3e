"""Refreshing and watching in Chromium, without JavaScript."""

import pytest
from playwright.sync_api import expect

from research_core.api.changes import Change, LostSource, Quoted
from tests.integration.gateway.harness import EDIT, sign_in
from tests.integration.gateway.refreshing import (
    DOWN,
    QUESTION,
    every_kind,
    hours_ago,
    refresh,
    reissue,
    run_of,
    schedule,
    schedules,
    with_a_past,
    with_changes,
)
from tests.integration.gateway.test_browser import MARKUP
from tests.support.browser import watched_page


@pytest.fixture
def page(browser, gateway, team, operator, screen):
    operator.finish(team.create("first", prompt=QUESTION))
    with watched_page(browser, gateway.url, java_script_enabled=False, **screen) as opened:
        sign_in(opened, team.token(*EDIT, watches=True))
        yield opened


def fits(page):
    return page.locator("html").evaluate("root => root.scrollWidth") == page.viewport_size["width"]


def test_a_report_is_refreshed_and_each_change_leads_to_its_place(page, team, operator):
    page.goto(f"{team.pages}/first")
    page.get_by_role("button", name="Refresh").click()
    expect(page).to_have_title(f"Refresh: {QUESTION} · Research")
    (name,) = team.specs().keys() - {"first"}
    operator.finish(name, *every_kind())
    page.reload()
    expect(page.get_by_role("link", name="2 changed")).to_be_in_viewport()
    assert fits(page)
    page.get_by_role("link", name="Show in the report").last.click()
    expect(page.locator(".place:target")).to_be_in_viewport()
    page.get_by_role("button", name="Source 2, supported, unchecked").click()
    expect(page.get_by_role("dialog").get_by_text(f"Not checked again: {DOWN}")).to_be_in_viewport()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="the earlier report").click()
    expect(page.get_by_role("link", name="a newer version")).to_be_in_viewport()
    operator.finish(reissue(team, "without", "first"))
    page.reload()
    expect(page.get_by_role("link", name="Read the reissued report")).to_be_in_viewport()


def test_a_report_is_watched_and_its_watch_paused_resumed_and_after_asking_ended(page, team, operator):
    page.goto(f"{team.pages}/first")
    page.get_by_label("How often to watch").select_option("Daily")
    page.get_by_role("button", name="Watch this").click()
    expect(page.get_by_text("Every day at")).to_be_visible()
    (name,) = schedules(team)
    with_a_past(team, operator, name)
    page.get_by_role("link", name="Watches").click()
    expect(page.get_by_role("link", name="1 added")).to_be_visible()
    assert fits(page)
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("Paused")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="End…").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("Its reports are kept")
    assert "deletionTimestamp" not in schedules(team)[name]["metadata"]
    page.get_by_role("button", name="End the watch").click()
    expect(page.get_by_text("There are no watches")).to_be_visible()


def test_markup_in_changes_and_watches_stays_text(page, team, operator):
    source = {"source": 1, "url": "javascript:alert(3)", "title": MARKUP}
    before, after = (Quoted(**source, text=text, location=MARKUP) for text in (MARKUP, f"{MARKUP} <b>a</b>"))
    texts = {"before": MARKUP, "after": f"<b>a</b> {MARKUP}", "why": MARKUP}
    evidence = with_changes(
        Change(kind="changed", **texts, passage_before=before, passage_after=after),
        Change(kind="unchecked", before=MARKUP),
        sources=[LostSource(**source, state="gone", why=MARKUP, since="2026-01-01")],
        failed_searches=[MARKUP],
        earlier=MARKUP,
    )
    operator.finish(refresh(team, "again", "first"), evidence=evidence)
    reissue(team, "without", "first", MARKUP)
    run = run_of(team, schedule(team, "odd", {"prompt": MARKUP}, schedule=MARKUP), "run")
    operator.status(run, phase="Failed", reason=MARKUP, message=MARKUP, completionTime=hours_ago(1))
    for url in (f"{team.pages}/again", f"{team.pages}/first", team.watches, f"{team.watches}/odd"):
        page.goto(url)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main :is(img, script, b, [href^=javascript])").count() == 0
        assert fits(page)
