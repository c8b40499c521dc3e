"""The decision for a task whose plan, outline, words or sources were edited."""

from dataclasses import replace

import pytest

from research_core.api.status import PLAN_ACCEPTED
from research_core.api.task import PlanEdit
from research_core.store.progress import StoredPlan
from research_operator.task import edits, retries
from research_operator.task.plan import Action, plan
from research_operator.task.status import build
from tests.unit.operator.test_plan import NOW, ago, exited, pod, running, task, thread

GUIDED = {"plan": {"guidance": "Costs."}}
ANSWER = StoredPlan(questions=["What does it cost?"], edit=PlanEdit(guidance="Costs."))


def awaiting(*pods, edit, stored=None, spec=None, status=None, **facts):
    """A task at the gate. Postgres has `stored`, by default the edit; its epoch was raised for that."""
    brief = {"prompt": "Why?"} | (edit if stored is None else stored)
    facts = {"epoch": 2, "holder_epoch": 1, "approval": "Required"} | facts
    return running(
        *pods,
        spec={"approval": "Required"} | edit | (spec or {}),
        status={"phase": "AwaitingApproval"} | (status or {}),
        thread=thread("approval", brief=brief, **facts),
    )


def outdated(runner):
    brief = {"prompt": "Why?"} | GUIDED
    return running(runner, spec=GUIDED, thread=thread("plan", epoch=2, holder_epoch=1, brief=brief))


def status_of(seen):
    decided = plan(seen, NOW)
    assert decided.action is None
    return build(seen, decided, None, NOW)


ACTIONS = {
    "an edit is stored": (awaiting(edit={"words": 500}, stored={}), Action.STORE_EDIT),
    "its removal is stored": (awaiting(edit={}, stored=GUIDED), Action.STORE_EDIT),
    "it is stored before the approval that came with it": (
        awaiting(edit=GUIDED, stored={}, spec={"approval": "Approved"}),
        Action.STORE_EDIT,
    ),
    "it is stored while suspended": (
        awaiting(edit=GUIDED, stored={}, spec={"suspend": True}),
        Action.STORE_EDIT,
    ),
    "guidance starts a runner": (awaiting(edit=GUIDED), Action.START),
    "so does taking it back": (awaiting(edit={}, plan=ANSWER), Action.START),
    "the runner before the edit has not failed to answer it": (
        awaiting(exited(0), edit=GUIDED),
        Action.START,
    ),
    "nor has one that was evicted": (
        awaiting(exited(0, 2, deadline=ago(-30)), edit=GUIDED, holder_epoch=2),
        Action.START,
    ),
    "a runner that stopped for the edit has not crashed": (outdated(exited(0)), Action.START),
}


@pytest.mark.parametrize(("seen", "action"), ACTIONS.values(), ids=ACTIONS)
def test_the_action_that_an_edit_calls_for(seen, action):
    assert plan(seen, NOW).action is action


@pytest.mark.parametrize(
    "seen",
    [
        awaiting(edit={"outline": ["A"], "words": 500, "sources": {"maxAge": "day"}}),
        awaiting(edit={"plan": {}}),
        awaiting(edit=GUIDED, plan=ANSWER),
        awaiting(edit={"plan": {"guidance": "Cos\x00ts."}}, stored=GUIDED, plan=ANSWER),
    ],
    ids=["no plan in the edit", "an empty plan", "answered", "answered as it was stored"],
)
def test_an_edit_that_leaves_nothing_to_answer_needs_no_runner(seen):
    status = status_of(seen)
    assert (status.phase, status.condition(PLAN_ACCEPTED)) == ("AwaitingApproval", None)
    assert "edit spec.plan" in status.message


def test_the_runner_that_is_to_answer_is_left_to_work():
    decided = plan(awaiting(pod(2), edit=GUIDED, holder_epoch=2), NOW)
    assert (decided.state.phase, decided.remove) == ("Running", ())


def test_a_runner_that_has_the_old_brief_is_replaced():
    decided = plan(outdated(runner := pod()), NOW)
    assert (decided.remove, decided.crashes, decided.slot) == ((runner,), None, True)
    assert retries.cause(outdated(pod(deadline=ago(-30)))) == "resumed"


def test_a_runner_that_does_not_answer_is_followed_by_no_other_until_the_next_edit():
    first = status_of(awaiting(exited(0, 2), edit=GUIDED, holder_epoch=2))
    recorded = {"conditions": first.conditions, "attempts": 2}
    later = status_of(awaiting(edit=GUIDED, holder_epoch=2, status=recorded))
    assert (later.phase, later.condition(PLAN_ACCEPTED).reason) == ("AwaitingApproval", "EditUnanswered")
    assert plan(awaiting(edit=GUIDED, epoch=3, holder_epoch=2, status=recorded), NOW).action is Action.START


def test_a_refusal_is_shown_until_the_plan_is_edited_again():
    refused = replace(ANSWER, refusal="The budget is spent.")
    status = status_of(awaiting(edit=GUIDED, plan=refused))
    assert "the plan stays: The budget is spent. The plan is in" in status.message
    assert status.condition(PLAN_ACCEPTED).reason == "EditRefused"
    assert edits.refusal(awaiting(edit={"plan": {"guidance": "Risks."}}, plan=refused)) is None


def test_an_edit_after_the_research_started_is_ignored_and_an_outage_does_not_hide_that():
    status = status_of(running(pod(), spec={"outline": ["Late"]}))
    assert (status.outline, status.condition(PLAN_ACCEPTED).reason) == (None, "EditTooLate")
    away = running(status={"conditions": status.conditions}, reachable_since=None, thread=None)
    assert status_of(away).condition(PLAN_ACCEPTED) == status.condition(PLAN_ACCEPTED)


@pytest.mark.parametrize(("observed", "phase"), [(0, "AwaitingApproval"), (-1, "Pending")])
def test_while_postgres_is_away_an_edited_task_does_not_offer_its_old_plan(observed, phase):
    seen = awaiting(edit=GUIDED, status={"observedGeneration": observed})
    assert status_of(replace(seen, reachable_since=None, thread=None)).phase == phase


def test_a_follow_ups_edit_keeps_the_inherited_sources_and_takes_no_plan_from_its_source():
    source = {"prompt": "Earlier?", "sources": {"maxAge": "day"}} | GUIDED
    spec = task({"from": {"task": "a"}, "words": 500}).spec
    wanted = {"prompt": "Why?", "sources": {"maxAge": "day"}, "words": 500}
    assert edits.brief(thread(source_brief=source), spec) == wanted
