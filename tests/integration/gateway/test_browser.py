"""The pages in Chromium, with a stand-in operator so that a test sets the pace."""

import pytest
from playwright.sync_api import expect

from research_core.api.evidence import Claim, Evidence
from tests.integration.gateway.harness import EDIT, PASSAGE, SOURCE, Gateway, sign_in
from tests.support.browser import watched_page

MARKUP = '<img src="http://evil.example/x" onerror="alert(1)"></textarea></title><script>alert(2)</script>'


@pytest.fixture
def page(browser, gateway, team):
    """On one screen, since nothing here depends on its size."""
    with watched_page(browser, gateway.url) as opened:
        sign_in(opened, team.token(*EDIT))
        yield opened


def test_a_running_task_updates_in_place_and_turns_into_its_report(page, team, operator):
    page.goto(f"{team.pages}/{team.create('one')}")
    page.get_by_role("button", name="Suspend").focus()
    operator.status("one", phase="Running", progress={"stage": "research", "pages": 2})
    operator.history("one", "searched for idle sessions")
    expect(page.locator(".timeline")).to_contain_text("searched for idle sessions")
    expect(page.locator("[aria-current=step]")).to_have_text("Research")
    expect(page.get_by_role("button", name="Suspend")).to_be_focused()
    page.get_by_role("button", name="Delete…").click()
    page.evaluate("""() => {
        const { close } = EventSource.prototype;
        EventSource.prototype.close = function () { close.call(this); document.title = "The stream ended" };
    }""")
    operator.finish("one")
    expect(page).to_have_title("The stream ended")
    page.get_by_role("button", name="Keep it").click()  # the report waits for an open dialog
    expect(page.get_by_role("heading", name="Idle sessions")).to_be_visible()
    expect(page.locator("mark.doubt")).to_contain_text("It defaults to 90 seconds")


def test_the_buttons_suspend_resume_and_after_asking_delete(page, team):
    page.goto(f"{team.pages}/{team.create('one')}")
    page.get_by_role("button", name="Suspend").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert team.specs()["one"]["suspend"] is True
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("button", name="Suspend")).to_be_visible()
    page.get_by_role("button", name="Delete…").click()
    assert team.specs()["one"]["suspend"] is False
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("There are no tasks")).to_be_visible()


def test_a_page_says_when_its_task_is_deleted(page, team):
    with page.expect_response("**/live"):
        page.goto(f"{team.pages}/{team.create('one')}")
    team.send("DELETE", f"{team.resources}/one")
    expect(page.get_by_role("alert")).to_contain_text("one was deleted")


def test_a_page_that_may_not_watch_says_so(browser, gateway, team):
    with watched_page(browser, gateway.url) as page:
        sign_in(page, team.token("get", "list"))
        page.goto(f"{team.pages}/{team.create('one')}")
        expect(page.get_by_role("alert")).to_contain_text("may not watch")


def test_a_page_whose_token_is_gone_leads_to_the_form_and_back(page, team):
    url = f"{team.pages}/{team.create('one')}"
    with page.expect_response("**/live"):
        page.goto(url)
    page.context.clear_cookies(name="research_token")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # as on coming back to the tab
    page.get_by_label("Token").fill(team.token(*EDIT))
    page.keyboard.press("Enter")
    expect(page).to_have_url(url)


def test_a_page_carries_on_across_a_restart_of_the_gateway(browser, plane, team, operator, tmp_path):
    with Gateway(plane.kubeconfig, tmp_path) as first, watched_page(browser, first.url) as page:
        sign_in(page, team.token(*EDIT))
        with page.expect_response("**/live"):
            page.goto(f"{team.pages}/{team.create('one')}")
        first.stop()
        expect(page.get_by_role("alert")).to_contain_text("Reconnecting")
        operator.finish("one")
        with Gateway(plane.kubeconfig, tmp_path, port=first.port):
            expect(page.get_by_role("heading", name="Idle sessions")).to_be_visible()


def test_a_citation_opens_and_closes_from_the_keyboard(page, team, operator):
    operator.finish(team.create("one"))
    page.goto(f"{team.pages}/one")
    citation = page.get_by_role("button", name="Source 1, supported")
    page.get_by_label("Print the passages too").focus()
    page.keyboard.press("Tab")
    expect(citation).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(PASSAGE)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(citation).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close").focus()
    page.keyboard.press("Shift+Tab")
    expect(citation).to_be_focused()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_markup_and_script_links_stay_text_on_every_page(page, team, operator):
    def shows_it_as_text(selector):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
        assert page.locator("main img, main script, [href^='javascript' i]").count() == 0

    page.goto(f"{team.pages}/{team.create('one', prompt=MARKUP)}")
    operator.status(
        "one", phase="Running", message=MARKUP, plan=[MARKUP], assumptions=[MARKUP], outline=[MARKUP]
    )
    operator.history("one", MARKUP)
    for selector in ("h1", ".state", ".plan", ".assumptions", ".outline", ".timeline"):
        shows_it_as_text(selector)
    source = SOURCE.model_copy(update={"url": "javascript:alert(3)", "title": MARKUP})
    claim = Claim(text="A claim.", sources=[1], verdict="matched", passage=MARKUP, reason=MARKUP)
    report = f"{MARKUP}\n\n[link](javascript:alert(4)) ![image](http://evil.example/y)\n\nA claim [1]."
    operator.finish("one", report, Evidence(sources=[source], claims=[claim]))
    page.get_by_role("button", name="Source 1, matched").click()
    for selector in (".report", ".card blockquote", ".card .origin"):
        shows_it_as_text(selector)
    page.goto(team.pages)
    shows_it_as_text(".tasks")
    page.goto(f"/namespaces/{team.namespace}/new")
    page.get_by_label("What do you want to know?").fill(MARKUP + " " * 16_000 + "x")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("16000")
    shows_it_as_text("#prompt")


def test_the_apis_html_report_is_styled_under_the_policy(browser, gateway, team, operator):
    operator.finish(team.create("one"))
    headers = {"Authorization": f"Bearer {team.token(*EDIT)}"}
    with watched_page(browser, gateway.url, extra_http_headers=headers) as page:
        page.goto(f"{team.api}/one/report")
        expect(page.locator("body")).to_have_css("margin-left", "0px")


def test_long_words_do_not_widen_a_phones_page(page, team, operator):
    word = "w" * 200
    operator.status(team.create(word, prompt=word), phase="Running", message=word, plan=[word])
    operator.history(word, word)
    operator.finish(team.create("done", prompt=word), f"# {word}\n\n| {word} |\n|-|\n| a |")
    page.set_viewport_size({"width": 320, "height": 640})
    for url in (
        team.pages,
        f"{team.pages}/{word}",
        f"{team.pages}/done",
        f"/namespaces/{team.namespace}/new",
    ):
        page.goto(url)
        assert page.locator("html").evaluate("root => root.scrollWidth") == 320, url
