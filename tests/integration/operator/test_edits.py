"""Edits of the plan, with stand-in runners that write plan entries as the real one does."""

import threading

from tests.support.installation import PROMPT, conditions
from tests.support.processes import eventually

PROPOSED = {"questions": ["Who?"], "assumptions": ["Version 18."], "outline": ["Summary"]}


def planner(runner):
    """It follows guidance, refuses "No." and overlooks "Unheard."; once approved, it finishes."""
    run = runner.run()
    edit = run["brief"].get("plan", {})
    if run["approval"] != "Required":
        runner.finish()
    elif edit.get("guidance") == "No.":
        runner.propose(**PROPOSED, edit=edit, refusal="The model's \x1b[31mreply held no plan.")
    elif edit.get("guidance") != "Unheard.":
        runner.propose(**PROPOSED | ({"questions": [edit["guidance"]], "edit": edit} if edit else {}))


def brief(installation, name):
    query = "SELECT brief FROM research.runs WHERE thread_id = %s"
    return installation.sql(query, installation.uid(name))[0][0]


def settled(installation, name, **edit):
    """The first status that offers a plan after the edit."""
    installation.edit(name, **edit)
    generation = installation.get(name)["metadata"]["generation"]
    return installation.wait(name, "AwaitingApproval", observedGeneration=generation)


def test_only_an_edit_of_the_plan_itself_takes_a_runner(installation, runners):
    runners.default = planner
    name = installation.create(approval="Required")
    installation.wait(
        name, "AwaitingApproval", plan=["Who?"], assumptions=["Version 18."], outline=["Summary"]
    )

    status = settled(installation, name, outline=["Mine"], words=500)
    assert (status["outline"], status["attempts"]) == (["Mine"], 1)
    assert brief(installation, name) == {"prompt": PROMPT, "outline": ["Mine"], "words": 500}
    assert settled(installation, name, outline=None)["outline"] == ["Summary"]

    status = settled(installation, name, plan={"guidance": "Costs?"})
    assert (status["plan"], status["attempts"]) == (["Costs?"], 2)
    installation.edit(name, approval="Approved")
    assert "crashes" not in installation.wait(name, "Succeeded", attempts=3)


def test_an_edit_that_is_refused_or_overlooked_leaves_the_plan_and_says_why(installation, runners):
    runners.default = planner
    name = installation.create(approval="Required")
    installation.wait(name, "AwaitingApproval")

    status = settled(installation, name, plan={"guidance": "No."})
    assert (status["plan"], conditions(status)["PlanAccepted"]) == (["Who?"], "False")
    assert "the plan stays: The model's [31mreply held no plan." in status["message"]
    eventually(
        lambda: ("Warning", "EditRefused") in [(e["type"], e["reason"]) for e in installation.events(name)]
    )

    status = settled(installation, name, plan={"guidance": "Unheard."})
    assert "without answering" in status["message"]
    assert settled(installation, name, priority=1)["attempts"] == status["attempts"] == 3
    assert "PlanAccepted" not in conditions(settled(installation, name, plan=None))


def test_a_live_runner_never_sees_an_approval_without_the_epoch_that_stops_it(installation, runners):
    at_the_gate = []

    def plan_slowly(runner):
        if runner.epoch > 1:
            return planner(runner)
        runner.checkpoint("plan")
        at_the_gate.append(eventually(lambda: (run := runner.run())["approval"] == "Approved" and run))
        return None

    runners.default = plan_slowly
    name = installation.create(approval="Required")
    installation.wait(name, "Running", progress={"stage": "plan"})
    installation.edit(name, plan={"questions": ["Mine?"]}, approval="Approved")
    assert "crashes" not in installation.wait(name, "Succeeded", attempts=2)
    [run] = eventually(lambda: at_the_gate)
    assert (run["epoch"], run["brief"]["plan"]) == (2, {"questions": ["Mine?"]})


def test_an_edit_that_passes_the_crd_too_late_is_ignored(installation, runners):
    go_on = threading.Event()
    runners.default = lambda runner: (runner.checkpoint("plan"), runner.wait_for(go_on), runner.finish())[-1]
    name = installation.create()
    installation.wait(name, "Running", progress={"stage": "plan"})
    installation.operator.kill()  # so the status stays behind the runner
    installation.sandboxes(name)[0].container.checkpoint("research")
    installation.edit(name, words=500)
    installation.restart_operator()
    installation.wait(name, "Running", observedGeneration=2)
    go_on.set()
    status = installation.wait(name, "Succeeded", attempts=1)
    assert [it["reason"] for it in status["conditions"] if it["type"] == "PlanAccepted"] == ["EditTooLate"]
    assert brief(installation, name) == {"prompt": PROMPT}


def test_a_forks_edit_keeps_what_it_inherits_and_removing_it_brings_that_back(installation, runners):
    inherited = {"depth": "deep", "outline": ["Theirs"], "words": 300}
    source = installation.create(**inherited)
    thread = installation.wait(source, "Succeeded")["threadId"]
    name = installation.create(from_={"task": source}, outline=["Mine"], suspend=True)
    installation.wait(name, "Suspended", outline=["Mine"])
    installation.delete(source)
    eventually(lambda: not installation.sql("SELECT FROM research.runs WHERE thread_id = %s", thread))

    installation.edit(name, outline=None, words=900)
    installation.wait(name, "Suspended", outline=["Theirs"])
    assert brief(installation, name) == {"prompt": PROMPT} | inherited | {"words": 900}
    installation.edit(name, suspend=False)
    assert "PlanAccepted" not in conditions(installation.wait(name, "Succeeded", attempts=1))
