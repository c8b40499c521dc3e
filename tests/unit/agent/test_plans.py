"""The plan, and what the runner makes of the user's edits."""

import json

import pytest

from tests.support.model import Reply

PLAN = {
    "questions": ["idle_session_timeout", "PgBouncer"],
    "assumptions": ["Version 17"],
    "outline": ["Verdict", "Why"],
}


@pytest.fixture
def waiting(agent):
    agent.spec |= {"depth": "deep", "approval": "Required"}
    agent.model.before = lambda call: call.kind == "plan" and Reply.message(json.dumps(PLAN))
    assert agent.run().reason == "AwaitingApproval"
    agent.forget_calls()
    return agent


def researched(agent):
    agent.spec["approval"] = "Approved"
    done = agent.succeeds()
    return done, {call.question for call in agent.model.calls if call.kind == "research"}


def test_the_plans_assumptions_and_outline_reach_the_researchers_and_the_writer(waiting):
    assert waiting.entries("plan") == [PLAN | {"kind": "plan", "parallel": True}]
    done, questions = researched(waiting)
    assert questions == set(PLAN["questions"])
    assert all("- Version 17" in call.text for call in waiting.model.calls if call.kind != "judge")
    assert "## Verdict" in done.report


def test_no_writer_is_offered_headings_that_were_not_made_for_the_question(agent):
    agent.succeeds()
    assert "\n## " not in agent.model.calls[-2].body["messages"][0]["content"]


def test_the_users_questions_and_outline_replace_the_models_with_no_call(waiting):
    waiting.spec |= {"plan": {"questions": ["lock_timeout"], "guidance": "Be blunt."}, "outline": ["Mine"]}
    done, questions = researched(waiting)
    assert questions == {"lock_timeout"}
    assert "plan" not in waiting.model.kinds()
    assert all("Be blunt." in call.text for call in waiting.model.calls if call.kind != "judge")
    assert ("## Mine" in done.report, "## Verdict" in done.report) == (True, False)


def test_guidance_asks_once_for_a_new_plan_which_awaits_approval_too(waiting):
    waiting.spec["plan"] = {"guidance": "Leave out poolers."}
    waiting.model.before = lambda call: call.kind == "plan" and Reply.message('{"questions": ["keepalives"]}')
    assert waiting.run().reason == waiting.run().reason == "AwaitingApproval"
    (asked,) = waiting.model.calls
    assert "Leave out poolers." in asked.text
    assert "- PgBouncer" in asked.text
    assert waiting.entries("plan")[-1]["edit"] == waiting.spec["plan"]
    assert set(waiting.stages()) == {"plan", "approval"}
    assert researched(waiting)[1] == {"keepalives"}


@pytest.mark.parametrize(
    ("reply", "cause"), [(Reply.message("No."), "held no plan"), (Reply.error(401, "Bad key"), "Bad key")]
)
def test_guidance_that_brings_no_plan_is_refused_with_its_cause_and_the_plan_stays(waiting, reply, cause):
    waiting.spec["plan"] = {"guidance": "Leave out poolers."}
    waiting.model.before = lambda call: call.kind == "plan" and reply
    assert waiting.run().reason == "AwaitingApproval"
    assert cause in waiting.entries("plan")[-1]["refusal"]
    assert researched(waiting)[1] == set(PLAN["questions"])
    assert "Leave out poolers." not in waiting.model.calls[-2].text


def test_edited_sources_replace_the_pages_that_were_to_be_read_first(agent):
    agent.spec |= {"approval": "Required", "sources": {"urls": [f"{agent.web.url}/pgbouncer"]}}
    agent.run()
    agent.spec["sources"] = {"urls": [f"{agent.web.url}/lock-timeout"]}
    researched(agent)
    assert agent.web.targets("page") == ["/lock-timeout"]
    assert agent.model.kinds().count("plan") == 1


def test_a_plan_given_from_the_start_is_used_by_a_quick_task_too(agent):
    agent.spec["plan"] = {"questions": ["What of locks?"]}
    agent.succeeds()
    assert "- What of locks?" in agent.model.calls[0].text
    assert "plan" not in agent.model.kinds()
