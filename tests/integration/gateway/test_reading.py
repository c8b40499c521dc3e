"""Reading a report in Chromium, at a desk and on a phone, on the gateway's page and as a file."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect
from pypdfium2 import PdfDocument

from research_core.api.evidence import Evidence
from research_core.report.publication import Publication
from tests.integration.gateway.harness import EDIT, VIEW
from tests.support import publications, releases
from tests.support.browser import on_one_screen, watched_page

FILLER = "Nothing in this sentence bears on the matter. " * 15
# Whether each line of the element is what a finger would touch there: neither scrolled away nor covered.
LINES_IN_VIEW = """it => [...it.getClientRects()].filter(line => line.width > 2).map(line =>
    it.contains(document.elementFromPoint(line.left + line.width / 2, line.top + line.height / 2)))"""


@pytest.fixture
def page(browser, gateway, team, screen):
    """Without JavaScript, which none of this may need. The header also opens the API's HTML."""
    headers = {"Authorization": f"Bearer {team.token(*EDIT)}"}
    options = {"java_script_enabled": False, "extra_http_headers": headers, **screen}
    with watched_page(browser, gateway.url, **options) as opened:
        opened.emulate_media(reduced_motion="reduce")
        yield opened


@pytest.fixture
def views(page, team, operator):
    def visit(name, publication):
        """Goes to the gateway's page, and then to the standalone one."""
        operator.finish(
            team.create(name, prompt=publication.title), publication.markdown, publication.evidence
        )
        for url in (f"{team.pages}/{name}", f"{team.api}/{name}/report"):
            page.goto(url)
            yield url

    return visit


def changed(publication, change):
    claims = [claim.model_copy(update=change(claim)) for claim in publication.evidence.claims]
    return replace(publication, evidence=publication.evidence.model_copy(update={"claims": claims}))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def press(page, screen, point):
    (page.touchscreen.tap if screen.get("has_touch") else page.mouse.click)(*point)


def printed(page):
    return " ".join(
        word for it in PdfDocument(page.pdf()) for word in it.get_textpage().get_text_range().split()
    )


def test_a_citation_opens_its_source_with_the_highlight_in_view(page, views):
    def lengthened(claim):
        focus = FILLER * 2 if claim.id == 2 else claim.focus
        passage = f"{'Far above. ' * 60}{focus} {'Far below. ' * 30}"
        return {"passage": passage, "focus": focus, "reason": FILLER, "text": claim.text + FILLER}

    card = page.get_by_role("dialog")
    for _ in views("one", changed(publications.english(), lengthened)):
        second = page.get_by_role("button", name="Source 2, supported").first
        second.click()
        expect(card.locator(".source-id")).to_have_text(["2", "1"])
        expect(card.get_by_text("What source 2 says.")).to_be_in_viewport()
        page.keyboard.press("Escape")
        expect(second).to_be_focused()

        for _ in ("fresh", "after scrolling away"):
            page.get_by_role("button", name="Source 1, supported").first.click()
            assert all(card.locator("mark").evaluate(LINES_IN_VIEW))
            expect(card.get_by_role("link", name="Fares and times")).to_be_in_viewport()
            expect(card.locator(".claim")).to_be_in_viewport()
            card.get_by_text("What source 2 says.").scroll_into_view_if_needed()
            card.get_by_role("button", name="Close").click()

        page.get_by_role("button", name="Source 1, supported, inferred").click()
        assert card.locator("mark").evaluate(LINES_IN_VIEW)[0], "a highlight taller than the card"
        card.get_by_role("button", name="Close").click()
        expect(page.get_by_role("button", name="inferred: show why")).to_have_text("inferred")


def test_the_failed_claims_and_the_contents_lead_to_their_places(page, views):
    parts = "".join(f"## Part {n}\n\nThe boat number {n} sinks [1].\n\n" for n in range(40))
    text = f"# Boats\n\nThey sail daily [1].\n\n{parts}| Boat | Fate |\n|-|-|\n| Terna | sinks [1] |"
    for _ in views("one", publications.publication("Why?", text, ["Boats"], failed=["sinks"])):
        failures = page.locator(".failures")
        expect(failures.get_by_role("listitem")).to_have_count(41)
        expect(failures.get_by_role("listitem").first).to_contain_text("No source says so.")
        assert failures.bounding_box()["height"] < 0.6 * page.viewport_size["height"]
        for name, marked in [("number 30", ".place"), ("Terna", "tr")]:
            place = page.locator(marked, has_text=name)
            expect(place).to_have_css("outline-style", "none")
            failures.get_by_role("link", name=name).click()
            expect(place).to_be_in_viewport()
            expect(place).to_have_css("outline-style", "solid")
        page.get_by_role("navigation", name="Contents").get_by_role("link", name="Part 25").click()
        expect(page.get_by_role("heading", name="Part 25", exact=True)).to_be_in_viewport()
        assert page.url.endswith("#section-part-25")


def test_a_report_of_the_first_release_reads_the_same_way(page, views):
    folder = releases.recorded("published")[0]
    evidence = Evidence.model_validate_json((folder / "evidence.json").read_bytes())
    card = page.get_by_role("dialog")
    for _ in views("old", Publication("Why?", (folder / "report.md").read_text("utf-8"), evidence)):
        page.get_by_role("button", name="Source 2, supported").first.click()
        expect(card.locator(".source-id")).to_have_text(["2", "1"])
        assert all(card.locator("mark").first.evaluate(LINES_IN_VIEW))
        page.keyboard.press("Escape")
        page.locator(".failures").get_by_role("link", name="PgBouncer").click()
        expect(page.locator("ol :target")).to_be_in_viewport()
        expect(page.locator(".text p:lang(ja)")).to_contain_text("アイドル状態")


def test_text_runs_in_its_own_language_and_direction(page, views, team, operator):
    for _ in views("arabic", arabic := publications.arabic()):
        for words in ("FerryLink: أي", "FerryLink هي", "Wi-Fi"):
            text = page.locator(":is(p, li):lang(ar)", has_text=words).first
            expect(text).to_have_css("direction", "rtl")
        expect(page.locator("html")).to_have_attribute("lang", "ar")
        expect(page.locator(".summary:lang(en)")).to_have_css("direction", "ltr")
        first, second = page.get_by_role("columnheader").all()[:2]
        assert middle(first) > middle(second)
        assert page.locator("html").evaluate("root => root.scrollWidth") == page.viewport_size["width"]
    for _ in views("japanese", publications.japanese()):
        expect(page.locator("h1:lang(ja), h2:lang(ja)")).to_have_text(
            ["島へのフェリー", "時刻表", "出発の前に"]
        )

    steps = ["FerryLink Go Premium Plus ما هو؟"]
    team.create("planned", prompt=arabic.title)
    operator.status("planned", phase="AwaitingApproval", plan=steps, assumptions=steps, outline=steps)
    page.goto(f"{team.pages}/planned")
    expect(page.locator(".bar:lang(en)")).to_have_css("direction", "ltr")
    for selector in ("h1", ".plan li", ".assumptions li", ".outline li"):
        expect(page.locator(f"{selector}:lang(ar)")).to_have_css("direction", "rtl")


@on_one_screen
def test_print_is_short_until_the_passages_are_asked_for(page, views):
    page.emulate_media(color_scheme="dark")
    for _ in views("one", publications.english()):
        left, *_ = PdfDocument(page.pdf())[0].get_textpage().get_charbox(0)
        assert left > 28, "a margin of a centimetre, in points"
        short = printed(page)
        assert short.count("C3") == 2, "a failed claim, in the list and in the text"
        assert "Harbour notices" in short
        for words in ("C2", "Evidence", "What source 2", "Print the", "Save as", "follow-up", "Contents"):
            assert words not in short
        page.get_by_label("Print the passages too").check()
        text, _, appendix = printed(page).partition("Evidence")
        assert text.count("C2") == appendix.count("C2") == 1
        assert appendix.count("What source 2 says.") == 1
        page.get_by_role("button", name="Source 1, supported").first.click()
        first_page = PdfDocument(page.pdf())[0].get_textpage().get_text_range()
        assert ["What source 2" in first_page, "Skarvøy" in first_page] == [True, False], "an open card"
    page.emulate_media(media="print")
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(255, 255, 255)")


@on_one_screen
def test_a_wide_table_prints_every_column(page, views):
    head, cells = (" | ".join(f"{word}{n}" for n in range(14)) for word in ("Configuration", "x"))
    text = f"Boats sail daily [1].\n\n| {head} |\n{'|-' * 14}|\n| {cells} |"
    for _ in views("wide", publications.publication("Why?", text, ["Boats"])):
        assert cells.replace(" | ", " ") in printed(page)


def test_a_click_outside_a_dialog_only_closes_it(page, screen, views, team, operator):
    dialog = page.locator(":popover-open")

    def assert_only_closes(opener, beneath):
        opener.click()
        press(page, screen, middle(dialog))
        expect(dialog).to_have_count(1)
        beneath.evaluate("it => it.scrollIntoView()")
        url, point, box = page.url, middle(beneath), dialog.bounding_box()
        if box["y"] <= point[1] <= box["y"] + box["height"]:
            point = beneath.bounding_box()["x"] + 3, point[1]  # its edge, which shows beside the dialog
        press(page, screen, point)
        expect(dialog).to_have_count(0)
        expect(opener).to_be_focused()
        assert page.url == url

    for _ in views("done", publications.english()):
        first, other = (page.get_by_role("button", name=f"Source {n}, supported").first for n in (1, 2))
        assert_only_closes(first, other)
        assert_only_closes(first, page.locator(".failures a").first)

    team.create("one", approval="Required")
    operator.status("one", phase="AwaitingApproval", observedGeneration=1, plan=[FILLER] * 3)
    page.goto(f"{team.pages}/one")
    before = team.specs()
    for name in ("Suspend", "Approve the plan"):
        assert_only_closes(page.get_by_role("button", name="Delete…"), page.get_by_role("button", name=name))
    assert team.specs() == before


def test_the_top_of_a_report_has_its_downloads_and_what_could_not_be_read(page, team, operator):
    unread = [{"source": "<b>scan.pdf", "why": "It has no text."}]
    operator.finish(team.create("one"), unread=unread, warnings=["The wiki did not answer."])
    page.goto(url := f"{team.pages}/one")
    for words in ("<b>scan.pdf: It has no text.", "The wiki did not answer."):
        expect(page.get_by_text(words).first).to_be_in_viewport()
    for name, path in [("Save as Word", "report.docx"), ("PDF with passages", "report.pdf?passages=true")]:
        expect(page.get_by_role("link", name=name, exact=True)).to_be_in_viewport()
        expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute("href", f"{url}/{path}")


def test_what_the_report_lists_as_unread_is_not_listed_again_above_it(team, operator, editor):
    unread = [{"source": it, "why": "It has no text."} for it in ("scan.pdf", "photo.pdf")]
    report = "Cats purr.\n\n- `scan.pdf`: It has no text.\n\n**The wiki failed.**\n"
    operator.finish(team.create("one"), report, unread=unread, warnings=["The wiki failed."])
    page = editor.get(f"{team.pages}/one").text
    assert [page.count(it) for it in ("scan.pdf", "photo.pdf", "The wiki failed.")] == [1, 1, 1]
    assert "2 sources could not be read" in page
    assert "The report has the details at its end." in page


def test_a_plan_that_was_sent_back_says_so_beside_what_could_not_be_read(team, operator, editor):
    unread = [{"source": "scan.pdf", "why": "It has no text."}]
    team.create("one", approval="Required")
    operator.status("one", phase="AwaitingApproval", observedGeneration=1, plan=["How?"], unread=unread)
    before = editor.get(f"{team.pages}/one").text
    team.send("PATCH", f"{team.resources}/one", {"spec": {"plan": {"guidance": "Shorter."}}})
    after = editor.get(f"{team.pages}/one").text
    assert ["plan is being updated" in it for it in (before, after)] == [False, True]
    assert "1 source could not be read" in after


def test_a_similar_question_is_offered_to_those_who_may_ask(gateway, team, operator, editor):
    operator.finish(team.create("done"))
    team.create("running")
    viewer = gateway.client(team.token(*VIEW))
    for name in ("done", "running"):
        link = f'href="/namespaces/{team.namespace}/new?like={name}">Ask a similar question'
        assert [link in it.get(f"{team.pages}/{name}").text for it in (editor, viewer)] == [True, False]
