"""Going on in Chromium after a token expires, after someone else, and without the right."""

import pytest
from playwright.sync_api import expect

from tests.integration.gateway.harness import EDIT, VIEW, Team, sign_in
from tests.integration.gateway.visiting import PLAN, TEXT, withdraw
from tests.support.browser import on_one_screen, watched_page


@pytest.fixture
def token(team):
    return team.token(*EDIT, name="ann")


@pytest.fixture
def page(browser, gateway, screen, token):
    with watched_page(browser, gateway.url, **screen) as opened:
        sign_in(opened, token)
        yield opened


def expire(page, gateway):
    page.context.add_cookies([{"name": "research_token", "value": "expired", "url": gateway.url}])


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def enter(page, token):
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")


def test_forms_and_buttons_come_back_after_a_new_sign_in(page, gateway, team, operator, token):
    operator.finish(team.create("done"), "# Long\n\n" + "A paragraph.\n\n" * 60)
    operator.status(team.create("waiting", approval="Required"), **PLAN)
    before = team.specs()

    page.goto(f"{team.pages}/done")
    page.get_by_label("Ask a follow-up").fill(TEXT)
    expire(page, gateway)
    press(page, "Ask")
    enter(page, "wrong")
    enter(page, token)
    expect(page.get_by_label("Ask a follow-up")).to_have_value(TEXT)
    expect(page.get_by_label("Ask a follow-up")).to_be_in_viewport()
    expect(page).to_have_url(f"{team.pages}/done")
    assert page.reload().request.method == "GET"

    page.goto(f"{team.pages}/waiting/plan")
    page.get_by_label("Questions to research").fill(TEXT)
    page.context.clear_cookies()
    press(page, "Save and approve")
    enter(page, token)
    expect(page.get_by_label("Questions to research")).to_have_value(TEXT)

    with page.expect_response("**/live"):
        page.goto(f"{team.pages}/waiting")
    expire(page, gateway)
    press(page, "Approve the plan")
    enter(page, token)
    expect(page).to_have_url(f"{team.pages}/waiting")
    expect(page.get_by_text("nothing was done")).to_be_in_viewport()
    assert team.specs() == before


def test_a_question_comes_back_without_javascript(browser, gateway, screen, team, token):
    prompt = (TEXT + "𠮷" * 50 + "\n") * 150 + "?"
    with watched_page(browser, gateway.url, java_script_enabled=False, **screen) as page:
        sign_in(page, token)
        page.get_by_role("link", name="Ask a question").click()
        page.get_by_label("What do you want to know?").fill(prompt)
        page.get_by_label("Length in words").fill("800")
        page.locator("#files").set_input_files(
            {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Notes"}
        )
        page.context.clear_cookies()
        press(page, "Start the research")
        enter(page, token)
        expect(page.locator("#attached")).to_contain_text("notes.txt")
        assert not team.specs()
        page.get_by_label("Ask without these files").check()
        press(page, "Start the research")
    assert [(spec["prompt"], spec["words"]) for spec in team.specs().values()] == [(prompt, 800)]


@on_one_screen
def test_the_next_person_starts_in_their_own_namespace_and_a_link_still_opens(
    page, gateway, plane, team, operator
):
    other = Team(plane)
    operator.finish(team.create("done"))
    expire(page, gateway)
    page.reload()
    enter(page, other.token(*EDIT))
    expect(page).to_have_url(other.pages)

    expire(page, gateway)
    page.goto(f"{team.pages}/done#main")
    enter(page, team.token(*VIEW))
    expect(page).to_have_url(f"{team.pages}/done#main")
    expect(page.get_by_role("heading", name="Idle sessions")).to_be_visible()


@on_one_screen
def test_the_list_is_searched_however_a_word_is_typed(page, team, operator):
    arabic = "PostgreSQL كَيْفَ يُنْهِي الجلسات الخاملة؟"
    operator.status(team.create("one", prompt="Which café?"), **PLAN)
    team.create("two", prompt=arabic)
    team.create("three", prompt="データベースとは")
    operator.status(team.create("again", prompt=None, **{"from": {"task": "gone"}}), question="Straße")
    page.reload()
    expect(page.get_by_role("link", name=arabic)).to_have_css("direction", "rtl")
    for query, found in (
        ("ＣＡＦＥ\u3000Awaiting approval", "Which café?"),
        ("كيف", arabic),
        ("ﾃﾞｰﾀ", "データベースとは"),
        ("strasse", "Straße"),
    ):
        page.get_by_role("searchbox").fill(query)
        press(page, "Find")
        expect(page.locator(".tasks a")).to_have_text([found])


def test_someone_who_may_only_read_is_told_what_to_do(page, team):
    withdraw(team, "ann", *VIEW)
    page.goto(f"/namespaces/{team.namespace}/new")
    expect(page.get_by_text("You may not start tasks")).to_be_in_viewport()
    page.get_by_label("What do you want to know?").fill(TEXT)
    press(page, "Start the research")
    expect(page.get_by_role("alert")).to_contain_text(
        "Nothing was started or changed. Ask your cluster's admin"
    )
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_label("What do you want to know?")).to_have_value(TEXT)
    assert page.locator("html").evaluate("root => root.scrollWidth") == page.viewport_size["width"]


@on_one_screen
def test_another_try_is_titled_with_its_question(page, team, operator):
    operator.status(
        team.create("failed", prompt="Which ferry?"), phase="Failed", progress={"checkpointId": "c"}
    )
    page.goto(f"{team.pages}/failed")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("link", name="failed", exact=True)).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Which ferry?")  # before any status is written

    team.create("orphan", prompt=None, **{"from": {"task": "deleted"}})
    operator.status("orphan", question="Which bridge?")
    page.goto(team.pages)
    assert sorted(page.locator(".tasks li > a").all_inner_texts()) == ["Which bridge?", *["Which ferry?"] * 2]
