"""Changing a plan, through the pages' forms and through the API."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.integration.gateway.harness import EDIT, fields
from tests.integration.gateway.test_pages import PROOF, main

PLAN = {"plan": ["Who?", "When?"], "assumptions": ["Version 18."], "outline": ["Summary"]}


@pytest.fixture
def visitor(gateway, team):
    return gateway.client(team.token(*EDIT), Accept="text/html", Cookie=f"research_csrf={PROOF}")


@pytest.fixture
def url(team, operator):
    """The page of the task `one`, which awaits approval."""
    team.create("one", approval="Required", depth="deep")
    operator.status("one", phase="AwaitingApproval", observedGeneration=1, **PLAN)
    return f"{team.pages}/one"


def form(response, action):
    """The form's address, and what a browser would send from it."""
    [found] = main(response).xpath(f".//form[contains(@action, '/one/{action}')]")
    return found.action, dict(found.form_values())


def send(visitor, shown, typed=None):
    action, values = shown
    return visitor.post(action, data=values | (typed or {}))


def test_the_page_shows_the_assumptions_the_outline_and_the_review(visitor, url, operator):
    operator.status("one", phase="Running", progress={"stage": "review"})
    page = main(visitor.get(url))
    assert page.xpath(".//*[@class='assumptions' or @class='outline']/li/text()") == [
        "Version 18.",
        "Summary",
    ]
    assert page.xpath(".//li[@class='done' or @aria-current]/text()") == ["Plan", "Research", "Review"]
    assert visitor.get(f"{url}/plan").headers["Location"] == url


def test_only_what_was_edited_is_saved_and_it_can_be_approved_at_once(visitor, url, team, operator):
    send(visitor, form(visitor.get(f"{url}/plan"), "plan"), {"outline": "Costs\r\nRisks", "words": "1,500"})
    spec = team.specs()["one"]
    assert (spec["outline"], spec["words"], spec["approval"]) == (["Costs", "Risks"], 1500, "Required")
    assert "plan" not in spec

    operator.status("one", observedGeneration=2)
    typed = {"plan.questions": "1. Who?\r\n\r\n2. How?", "approve": "true"}
    assert send(visitor, form(visitor.get(f"{url}/plan"), "plan"), typed).headers["Location"] == url
    spec = team.specs()["one"]
    assert (spec["plan"]["questions"], spec["approval"]) == (["Who?", "How?"], "Approved")


def test_a_refused_edit_keeps_its_text_and_approves_nothing(visitor, url, team):
    shown, before = form(visitor.get(f"{url}/plan"), "plan"), team.specs()
    for name, text in (("plan.questions", ""), ("plan.questions", "q" * 501), ("words", "many")):
        response = send(visitor, shown, {name: text, "outline": "Keep me", "approve": "true"})
        assert (response.status_code, main(response).xpath(".//*[@aria-invalid]/@name")) == (422, [name])
        assert form(response, "plan")[1].items() >= {name: text, "outline": "Keep me"}.items()
    assert visitor.post(shown[0], data=shown[1] | {"csrf": "", "words": "900"}).status_code == 403
    assert team.specs() == before


def test_a_plan_that_changed_since_it_was_shown_is_neither_edited_nor_approved(visitor, url, team, operator):
    edit, approve = form(visitor.get(f"{url}/plan"), "plan"), form(visitor.get(url), "approve")
    operator.status("one", plan=["Another?"])
    assert send(visitor, approve).status_code == 409
    refused = send(visitor, edit, {"plan.questions": "Mine?"})
    assert (refused.status_code, team.specs()["one"]["approval"]) == (409, "Required")
    send(visitor, form(refused, "plan"))
    assert team.specs()["one"]["plan"]["questions"] == ["Mine?"]


def test_guidance_asks_for_a_new_plan_and_a_refusal_is_shown_with_the_guidance_kept(
    visitor, url, team, operator
):
    send(visitor, form(visitor.get(f"{url}/plan"), "replan"), {"plan.guidance": "Costs."})
    assert team.specs()["one"]["plan"] == {"questions": [], "guidance": "Costs."}
    assert "Approve the plan" not in visitor.get(url).text

    refused = {"type": "PlanAccepted", "status": "False", "reason": "EditRefused", "message": "No budget."}
    refused["lastTransitionTime"] = "2030-01-01T00:00:00Z"
    operator.status("one", observedGeneration=2, conditions=[refused])
    assert main(visitor.get(url)).xpath(".//*[@id='plan']//*[@role='alert']/text()") == ["No budget."]
    again = send(visitor, form(visitor.get(f"{url}/plan"), "replan"))
    assert "already has this guidance" in main(again).get_element_by_id("plan.guidance-note").text


def test_the_api_changes_a_plan_until_the_research_starts(editor, team, operator):
    url = editor.post(team.api, json={"prompt": "Why?", "words": 500}).headers["Location"]
    edit = {"plan": {"questions": ["Mine?"]}, "outline": ["Costs"], "words": None}
    spec = editor.patch(url, json=edit).json()["spec"]
    assert (spec["plan"]["questions"], spec["outline"], "words" in spec) == (["Mine?"], ["Costs"], False)
    replan = {"questions": [], "guidance": "Risks."}
    assert editor.patch(url, json={"plan": replan}).json()["spec"]["plan"] == replan
    assert fields(editor.patch(url, json={"plan": {"questions": [" "]}})) == ["plan.questions[0]"]

    operator.status(url.rpartition("/")[2], progress={"stage": "research"})
    late = editor.patch(url, json={"plan": None})
    assert "plan" in fields(late)
    assert "the research has started" in late.json()["detail"]


@pytest.mark.parametrize(
    ("action", "typed"),
    [
        ("plan", {"plan.questions": "- Mine?", "outline": "## Costs"}),
        ("plan", {"words": "900", "approve": "true"}),
        ("replan", {"plan.guidance": "Costs."}),
    ],
)
def test_a_double_click_is_no_conflict_but_other_text_is(visitor, url, action, typed):
    shown = form(visitor.get(f"{url}/plan"), action)
    with ThreadPoolExecutor(3) as pool:
        assert {it.status_code for it in pool.map(lambda _: send(visitor, shown, typed), range(3))} == {303}
    assert send(visitor, shown, typed | {"words": "800", "plan.guidance": "Risks."}).status_code == 409


def test_an_analyst_sends_a_plan_back_edits_the_next_and_approves_it(page, url, team, operator):
    page.goto(url)
    page.get_by_role("link", name="Change the plan").click()
    page.get_by_label("Guidance").fill("Only the costs.")
    page.get_by_role("button", name="Ask for a new plan").click()
    page.wait_for_url(url)
    assert team.specs()["one"]["plan"] == {"questions": [], "guidance": "Only the costs."}
    operator.status("one", observedGeneration=2, plan=["What does it cost?"])

    page.get_by_role("link", name="Change the plan").click()
    questions, length = page.get_by_label("Questions to research"), page.get_by_label("Length in words")
    expect(questions).to_have_value("What does it cost?")
    questions.fill("1. What does it cost?\n2. Who pays?")
    length.fill("2 pages")
    page.get_by_role("button", name="Save and approve").click()
    expect(page.get_by_role("alert")).to_have_text("Must be one whole number, such as 1,500.")
    expect(length).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    length.fill("١٬٥٠٠")
    page.get_by_role("button", name="Save and approve").click()
    page.wait_for_url(url)
    spec = team.specs()["one"]
    assert spec["plan"]["questions"] == ["What does it cost?", "Who pays?"]
    assert (spec["words"], spec["approval"]) == (1500, "Approved")
