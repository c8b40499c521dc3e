"""What the pages hold and their forms do, without a browser."""

import pytest
from lxml import html

from research_gateway.pages.task_list import ROWS_A_PAGE
from tests.integration.gateway.harness import EDIT, PASSAGE, REPORT, VIEW

PROOF = "a" * 32


@pytest.fixture
def visitor(gateway, team):
    return gateway.client(team.token(*EDIT), Accept="text/html", Cookie=f"research_csrf={PROOF}")


def send(visitor, url, values=None):
    return visitor.post(url, data={"csrf": PROOF, "nonce": "n", **(values or {})})


def started(response, team):
    assert response.status_code == 303, response.text
    return team.specs()[response.headers["Location"].rpartition("/")[2]]


def main(response):
    return html.fromstring(response.text).get_element_by_id("main")


def test_every_input_of_the_form_reaches_the_spec(visitor, team):
    values = {
        "prompt": "Line one\r\nline two",
        "depth": "deep",
        "approval": "Required",
        "profile": "large",
        "outline": "Summary\r\n\r\nRisks, in short",
        "sources.urls": "https://a.example/x,y\r\nhttps://b.example",
        "sources.includeDomains": "a.example, b.example",
        "sources.excludeDomains": "c.example",
        "sources.maxAge": "week",
        "sources.excludeUrls": "https://a.example/old",
        "sources.documents": "contracts",
        "sources.use": "wiki",
        "web": "yes",
        "words": "1,500",
        "budget.steps": "9",
        "budget.tokens": "200,000",
        "budget.cost": "0.50",
        "budget.time": "5m",
    }
    inputs = main(visitor.get(f"/namespaces/{team.namespace}/new")).xpath(
        ".//*[@type != 'hidden' or not(@type)]/@name"
    )
    assert set(inputs) == {*values, "files"}
    spec = started(send(visitor, team.pages, values), team)
    assert (spec["prompt"], spec["outline"]) == ("Line one\nline two", ["Summary", "Risks, in short"])
    assert (spec["depth"], spec["approval"], spec["profile"]) == ("deep", "Required", "large")
    assert spec["words"] == 1500
    assert spec["budget"] == {"steps": 9, "tokens": 200_000, "cost": "0.50", "time": "5m"}
    assert spec["sources"] == {
        "urls": ["https://a.example/x,y", "https://b.example"],
        "includeDomains": ["a.example", "b.example"],
        "excludeDomains": ["c.example"],
        "excludeUrls": ["https://a.example/old"],
        "documents": [{"configMap": "contracts"}],
        "use": ["web", "wiki"],
        "maxAge": "week",
    }


def test_a_refused_form_keeps_what_was_typed_and_marks_the_inputs(visitor, team):
    response = send(
        visitor, team.pages, {"prompt": "Keep me", "budget.time": "30", "sources.urls": "a.example"}
    )
    page = main(response)
    assert response.status_code == 422
    assert page.xpath(".//details[@open]//*[@aria-invalid]/@name") == ["sources.urls", "budget.time"]
    assert page.get_element_by_id("prompt").text == "Keep me"
    assert "must start with http" in page.get_element_by_id("sources.urls-note").text
    assert not team.specs()


def test_a_domain_rule_that_can_never_match_is_caught_beside_its_input(visitor, team):
    response = send(
        visitor, team.pages, {"prompt": "Why?", "sources.excludeDomains": "a.example wikipedia.*"}
    )
    assert response.status_code == 422
    assert "such as wikipedia.org" in main(response).get_element_by_id("sources.excludeDomains-note").text
    assert not team.specs()


def test_an_oversized_form_gets_a_page_that_says_so(visitor, team):
    response = send(visitor, team.pages, {"prompt": "x" * 600_000})
    assert (response.status_code, main(response).findtext("h1")) == (413, "That is too large")


def test_a_form_sent_twice_starts_one_task_and_an_edited_one_another(visitor, team):
    places = [send(visitor, team.pages, {"prompt": p}).headers["Location"] for p in ("Why?", "Why?", "Why?!")]
    assert places[0] == places[1] != places[2]
    assert len(team.specs()) == 2


def test_the_list_is_paged_and_searched(visitor, team):
    for number in range(ROWS_A_PAGE + 1):
        team.create(f"t{number}", prompt=f"Question {number} of many")
    first = main(visitor.get(team.pages))
    second = main(visitor.get(team.pages + first.xpath(".//a[@rel='next']/@href")[0]))
    shown = [text for page in (first, second) for text in page.xpath(".//li/a/text()")]
    assert len(shown) == len(set(shown)) == ROWS_A_PAGE + 1
    assert main(visitor.get(team.pages, params={"q": "MANY 37"})).xpath(".//li/a/text()") == [
        "Question 37 of many"
    ]


def test_a_viewer_is_offered_no_button_that_would_be_refused(gateway, visitor, team, operator):
    waiting = {"phase": "AwaitingApproval", "plan": ["First?"], "observedGeneration": 1}
    operator.status(team.create("waiting", approval="Required"), **waiting)
    operator.finish(team.create("done"))
    viewer = gateway.client(team.token(*VIEW), Accept="text/html", Cookie=f"research_csrf={PROOF}")
    for name in ("waiting", "done"):
        assert main(visitor.get(f"{team.pages}/{name}")).xpath(".//form")
        assert not main(viewer.get(f"{team.pages}/{name}")).xpath(".//form")
    assert send(viewer, f"{team.pages}/waiting/approve").status_code == 403


def test_the_run_is_still_shown_to_one_who_may_not_read_its_report(gateway, team, operator):
    operator.finish(team.create("one"))
    response = gateway.client(team.token(*VIEW, reports=False)).get(f"{team.pages}/one")
    assert "The report cannot be shown" in response.text
    assert "Succeeded" in response.text


def test_a_report_has_one_main_heading_and_shows_its_question_once(visitor, team, operator):
    for number, (opening, heading) in enumerate(
        [("# Title", "Title"), ("# Q & A?", "Q & A?"), ("Text", "Q & A?")]
    ):
        operator.finish(team.create(f"t{number}", prompt="Q & A?"), opening)
        page = main(visitor.get(f"{team.pages}/t{number}"))
        assert (page.xpath(".//h1/text()"), page.text_content().count("Q & A?")) == ([heading], 1)


def test_a_partial_report_says_so_and_can_be_taken_further(visitor, team, operator):
    operator.finish(
        team.create("one"), phase="Partial", message="out of steps", progress={"checkpointId": "c1"}
    )
    assert "This report was cut short. Out of steps." in main(visitor.get(f"{team.pages}/one")).text_content()
    spec = started(send(visitor, f"{team.pages}/one/continue"), team)
    assert (spec["from"], "prompt" in spec) == ({"task": "one"}, False)


def test_a_task_that_failed_before_it_saved_anything_is_tried_again_from_its_question(
    visitor, team, operator
):
    operator.status(team.create("one", prompt="Again?"), phase="Failed", message="the model refused the key")
    assert "The model refused the key." in visitor.get(f"{team.pages}/one").text
    spec = started(send(visitor, f"{team.pages}/one/continue"), team)
    assert (spec["prompt"], "from" in spec) == ("Again?", False)


def test_a_blank_follow_up_is_refused_beside_its_box(visitor, team, operator):
    operator.finish(team.create("one"))
    response = send(visitor, f"{team.pages}/one/follow-up", {"prompt": "  "})
    assert (response.status_code, main(response).get_element_by_id("prompt-note").text) == (
        422,
        "Must not be blank.",
    )


def test_a_report_can_be_saved_in_both_forms(visitor, team, operator):
    operator.finish(team.create("one"))
    markdown, page = (visitor.get(f"{team.pages}/one/report.{kind}") for kind in ("md", "html"))
    assert (markdown.text, PASSAGE in page.text) == (REPORT, True)
    assert page.headers["Content-Disposition"] == 'attachment; filename="one.html"'


def test_pages_and_errors_alike_carry_the_policy(visitor, team):
    for url in (team.pages, f"{team.pages}/missing", "/nothing", "/sign-in", team.api):
        headers = visitor.get(url).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_the_list_gives_only_the_counts_that_were_taken(visitor, team, operator):
    counts = {"total": 3, "supported": 2, "unsupported": 1}
    operator.finish(team.create("old"), citations=counts)
    operator.finish(team.create("new"), citations=counts | {"inferred": 1, "uncited": 4})
    rows = main(visitor.get(team.pages)).find_class("facts")
    assert sorted([span.text_content() for span in row[1:]] for row in rows) == [
        ["3 claims", "1 inferred", "1 unsupported", "4 uncited sentences"],
        ["3 claims", "1 unsupported"],
    ]


def test_a_similar_question_needs_the_name_of_a_task(editor, team):
    for like in ("..", "a/status"):
        assert editor.get(f"/namespaces/{team.namespace}/new", params={"like": like}).status_code == 422
