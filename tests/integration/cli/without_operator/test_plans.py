"""`approve --edit` and `replan`, with a shell script as a stand-in editor."""

import json
from pathlib import Path

import pytest

from tests.support.tools import require

PLAN = {"plan": ["Who?", "When?"], "assumptions": ["Version 18."], "outline": ["Summary", "Risks"]}
AWAITING = {"phase": "AwaitingApproval", "reason": "AwaitingApproval", "progress": {"stage": "approval"}}
REFUSED = {
    "type": "PlanAccepted",
    "status": "False",
    "reason": "EditRefused",
    "message": "The plan stays: the budget is spent.",
    "lastTransitionTime": "2030-01-01T00:00:00Z",
}


@pytest.fixture
def spec(operator):
    """Of the task `why`, which awaits approval."""
    operator.task("why", AWAITING | PLAN | {"observedGeneration": 1}, approval="Required")
    return lambda: json.loads(operator.kubectl("get", "rt", "why", "-o", "json").stdout)["spec"]


def saving(text):
    return f"printf '{text}' > \"$1\""


def patching(research, *arguments):
    return f"{require('kubectl')} -n {research.namespace} patch rt why --type=merge {' '.join(arguments)} >&2"


def test_an_edit_and_its_approval_are_one_change_even_if_the_status_moved_meanwhile(
    research, operator, spec, tmp_path
):
    meanwhile = patching(research, "--subresource=status -p", """'{"status": {"message": "Other."}}'""")
    text = r"Questions:\n1. Who?\n2. How?\nOutline:\nSummary\nWords: 800\n"
    editing = research.with_editor(f'cat "$1" >&2; {meanwhile}; {saving(text)}', tmp_path)
    done = editing("approve", "why", "--edit", "-o", "json")
    assert "#   - Version 18.\n" in done.stderr
    assert json.loads(done.stdout)["metadata"]["generation"] == 2
    edited = {"approval": "Approved", "outline": ["Summary"], "words": 800}
    assert spec().items() >= (edited | {"plan": {"questions": ["Who?", "How?"], "guidance": ""}}).items()
    assert not list(tmp_path.glob("research-plan-*"))


@pytest.mark.parametrize(
    ("script", "status", "cause", "kept"),
    [
        (saving("Words: many"), 2, "words: Input should be a valid integer", "Words: many"),
        (saving("Words: 900") + "; exit 3", 1, "exited with status 3", "Words: 900"),
        ("true", 1, "the file was not saved", None),
    ],
    ids=["unusable", "failed", "cancelled"],
)
def test_an_edit_that_fails_changes_nothing_and_keeps_the_text(
    research, spec, tmp_path, script, status, cause, kept
):
    before = spec()
    error = research.with_editor(script, tmp_path).error("approve", "why", "--edit", status=status)
    assert cause in error
    path = error.partition("Your text is in ")[2]
    assert (Path(path).read_text() if path else None, spec()) == (kept, before)


def test_an_edit_of_a_plan_that_someone_else_has_changed_is_refused(research, spec, tmp_path):
    meanwhile = patching(research, "-p", """'{"spec": {"outline": ["Theirs"]}}'""")
    editing = research.with_editor(f"{meanwhile}; {saving('Words: 900')}", tmp_path)
    assert "someone else changed the plan" in editing("approve", "why", "--edit", status=1).stderr
    assert (spec()["approval"], "words" in spec()) == ("Required", False)


def test_new_guidance_in_the_editor_shows_a_new_plan_and_does_not_approve_it(
    research, operator, spec, tmp_path
):
    with research.with_editor(saving("Guidance: Costs."), tmp_path).start(
        "approve", "why", "--edit"
    ) as running:
        running.says("Waiting for the new plan")
        operator.status("why", plan=["How much?"], observedGeneration=2)
        assert (running.wait(), running.stdout.splitlines()[0]) == (0, "Plan 1: How much?")
    assert (spec()["approval"], spec()["plan"]["guidance"]) == ("Required", "Costs.")


def test_replan_clears_earlier_questions_and_prints_the_new_plan_once_it_is_there(research, operator, spec):
    operator.kubectl(
        "patch", "rt", "why", "--type=merge", "-p", '{"spec": {"plan": {"questions": ["Mine?"]}}}'
    )
    with research.start("replan", "why", "Costs.") as running:
        running.says("Waiting for the new plan")
        operator.status("why", phase="Queued", reason="Queued", message="No slot.", observedGeneration=3)
        running.says("No slot.")
        operator.status("why", **AWAITING, plan=["How \x1b[2Jmuch?"])
        assert running.wait() == 0
        shown = "Plan 1: How [2Jmuch?\nAssumes: Version 18.\nOutline 1: Summary\nOutline 2: Risks\n"
        assert running.stdout == shown
    assert spec()["plan"] == {"questions": [], "guidance": "Costs."}

    again = research("replan", "why", "Costs.")
    assert (again.stdout, "already has this guidance" in again.stderr) == (shown, True)


def test_replan_fails_with_the_cause_of_a_refusal_or_once_the_research_has_started(research, operator, spec):
    with research.start("replan", "why", "Costs.") as running:
        running.says("Waiting for the new plan")
        operator.status("why", conditions=[REFUSED], observedGeneration=2)
        assert (running.wait(), running.stdout) == (1, "")
        assert running.stderr.endswith(f"error: {REFUSED['message']}\n")
    operator.status("why", phase="Running", progress={"stage": "research"})
    assert "the research of why has started" in research.error("replan", "why", "Risks.")


def test_the_live_view_shows_the_stage_and_the_whole_plan_and_a_refused_edit(research, operator):
    status = {"phase": "Running", "progress": {"stage": "review"}, "observedGeneration": 1}
    operator.task("why", PLAN | status | {"conditions": [REFUSED]})
    sent = research.on_terminal("watch", "why", until=REFUSED["message"])
    assert [
        words for words in ("· review", "When?", "Version 18.", "Summary · Risks") if words not in sent
    ] == []
