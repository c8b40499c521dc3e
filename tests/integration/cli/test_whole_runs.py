"""Each command as a user meets it, with the real operator and runner. The model and web are stand-ins."""

import hashlib
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from research_core.api.base import API_VERSION
from research_core.kube.client import PODS, SCHEDULES
from tests.integration.cli.plugin import PATIENCE, Plugin
from tests.support.gate import Gate
from tests.support.installation import PROMPT
from tests.support.model import Reply
from tests.support.processes import eventually

UNDISTURBED = ["research"] * 4 + ["write", "judge"]


@pytest.fixture
def research(installation):
    return Plugin(installation.plane.kubeconfig, installation.namespace)


def create_schedule(installation, namespace, name, **spec):
    body = {"apiVersion": API_VERSION, "kind": "ResearchSchedule", "metadata": {"name": name}, "spec": spec}
    installation.request("POST", SCHEDULES.path(namespace), body)


@pytest.fixture(scope="module", autouse=True)
def minutely(shared_installation):
    """A schedule that is made first and looked at last, so that the other tests run during its minute."""
    namespace = shared_installation.plane.create_namespace()
    spec = {"schedule": "* * * * *", "concurrencyPolicy": "Forbid"}
    template = {"spec": {"prompt": PROMPT, "suspend": True}}
    create_schedule(shared_installation, namespace, "minutely", **spec, taskTemplate=template)
    yield namespace
    shared_installation.delete("minutely", SCHEDULES, namespace=namespace)


def test_a_run_prints_its_report_and_the_other_verbs_read_it(installation, research):
    done = research("run", PROMPT, "--name", "idle")

    status = installation.status("idle")
    assert hashlib.sha256(done.stdout.encode()).hexdigest() == status["report"]["sha256"]
    assert "idle: Succeeded (4/40 steps, 1 search, 2 pages" in done.stderr
    assert "\x1b" not in done.stderr
    assert installation.model.kinds() == UNDISTURBED
    assert research("report", "idle").stdout == done.stdout

    claims = research.json("evidence", "idle")["claims"]
    assert len(claims) == status["citations"]["total"] > 0
    assert f"supported: {claims[0]['text']}\n  > " in research("evidence", "idle").stdout
    page = research("report", "idle", "-o", "html").stdout
    assert page.lower().startswith("<!doctype html>")
    assert claims[0]["reason"] in page

    header, *rows = research("history", "idle").stdout.splitlines()
    assert header.split()[:4] == ["STEP", "CHECKPOINT", "TIME", "TOKENS"]
    assert sum(int(row.split()[3]) for row in rows) == status["usage"]["tokens"]
    for page in installation.web.targets("page"):
        assert page in "".join(rows)
        assert page in done.stderr


def test_a_rewind_and_a_follow_up_reuse_the_saved_pages_and_leave_the_source_alone(installation, research):
    installation.wait(installation.create("idle"), "Succeeded")
    source, history = installation.get("idle"), research.json("history", "idle")
    first_page, second_page = installation.web.targets("page")
    [step] = [step for step in history if first_page in "".join(step["actions"])]

    installation.web.calls.clear()
    rewound = research.json("rewind", "idle", "--to", str(step["step"]), "--name", "again", "--watch")
    assert rewound["spec"]["from"] == {"task": "idle", "checkpoint": step["checkpointId"]}
    assert (installation.web.targets("search"), installation.web.targets("page")) == ([], [second_page])
    assert 0 < rewound["status"]["usage"]["tokens"] < source["status"]["usage"]["tokens"]

    installation.web.calls.clear()
    answer = research("ask", "idle", "What is the default?", "--watch").stdout
    assert answer.startswith("# What is the default?")
    assert first_page in answer
    assert installation.web.calls == []
    assert (installation.get("idle"), installation.history("idle")) == (source, history)


def test_suspend_frees_the_pod_and_resume_repeats_no_call(installation, research):
    installation.model.before = gate = Gate(nth=3)
    with research.start("run", PROMPT, "--name", "idle") as running:
        gate.wait()
        assert research("suspend", "idle").stdout.endswith("/idle suspended\n")
        running.says("finish its step")
        gate.open()
        running.says(f"To go on: kubectl research resume idle -n {research.namespace}")
        eventually(lambda: not installation.pods("idle"), PATIENCE)

        research("resume", "idle", "--steps", "77")
        assert running.wait() == 0
        assert "4/77 steps" in running.stderr
    assert installation.model.kinds() == UNDISTURBED
    assert len(installation.web.targets("search") + installation.web.targets("page")) == 3


def test_a_run_that_awaits_approval_shows_its_plan_and_goes_on_once_approved(installation, research):
    with research.start("run", PROMPT, "--name", "idle", "--approval", "Required") as running:
        running.says(f"To approve this plan: kubectl research approve idle -n {research.namespace}")
        assert "Plan 1: What part does idle_session_timeout play?" in running.stderr
        assert (installation.model.kinds(), installation.web.calls) == (["plan"], [])

        research("approve", "idle")
        assert running.wait() == 0
        assert running.stdout == installation.report("idle")
    assert installation.model.kinds().count("plan") == 1


def test_a_plan_is_made_again_and_edited_and_the_researchers_get_the_edited_questions(
    installation, research, tmp_path
):
    new_plan = {
        "questions": ["Which timeouts exist?"],
        "assumptions": ["Version 18."],
        "outline": ["Timeouts"],
    }
    installation.model.before = lambda call: (
        call.kind == "plan" and "Only timeouts." in call.text and Reply.message(json.dumps(new_plan))
    )
    research("run", PROMPT, "--name", "idle", "--depth", "deep", "--approval", "Required", "--detach")
    installation.wait("idle", "AwaitingApproval")
    shown = research("replan", "idle", "Only timeouts.").stdout
    assert shown == "Plan 1: Which timeouts exist?\nAssumes: Version 18.\nOutline 1: Timeouts\n"

    mine = ["What does idle_session_timeout do?", "What does statement_timeout do?"]
    script = f"""sed -i.old 's/^- Which timeouts exist?/1. {mine[0]}\\\n2. {mine[1]}/' "$1" """
    research.with_editor(script, tmp_path)("approve", "idle", "--edit")
    status = installation.wait("idle", "Succeeded", plan=mine, assumptions=["Version 18."], attempts=3)
    assert "crashes" not in status
    assert installation.model.kinds().count("plan") == 2
    assert {call.question for call in installation.model.calls if call.kind == "research"} == set(mine)


def test_retry_takes_a_failed_task_on_from_its_last_step(installation, research):
    installation.model.before = lambda call: call.kind == "write" and Reply.error(401, "The key is revoked.")
    failed = research("run", PROMPT, "--name", "idle", "--profile", "capped", status=1)
    assert failed.stdout == ""
    assert failed.stderr.splitlines()[-1].startswith("error: idle failed (ModelRefused)")
    assert "kubectl research retry idle" in failed.stderr
    assert installation.web.targets("page")[-1] in research("history", "idle").stdout

    installation.model.before = None
    installation.web.calls.clear()
    assert research("retry", "idle", "--name", "again").stdout.endswith("/again created\n")
    assert research("watch", "again").stdout.startswith(f"# {PROMPT}")
    assert installation.get("again")["spec"]["profile"] == "capped"
    assert installation.web.calls == []


def test_retry_with_a_budget_tops_up_a_partial_task(installation, research):
    partial = research("run", PROMPT, "--name", "idle", "--steps", "2")
    assert "idle: Partial" in partial.stderr
    assert "To go on with a fresh budget" in partial.stderr
    [first_page] = installation.web.targets("page")

    status = research.json("retry", "idle", "--steps", "10", "--watch")["status"]
    assert (status["phase"], status["progress"]["pages"], status["budget"]["steps"]) == ("Succeeded", 2, 10)
    assert installation.web.targets("page").count(first_page) == 1


def test_watch_survives_the_replacement_of_a_pod(installation, research):
    installation.web.before = gate = Gate(lambda call: call.kind == "page", nth=2)
    research("run", PROMPT, "--name", "idle", "--detach")
    with research.start("watch", "idle") as watching:
        gate.wait()
        watching.says("idle: Running")
        installation.delete(installation.status("idle")["podName"], PODS, gracePeriodSeconds=0)
        watching.says("attempt 2")
        gate.open()
        assert watching.wait() == 0
        assert watching.stdout == installation.report("idle")
        steps = re.findall("^  step .*", watching.stderr, re.MULTILINE)
    assert len(steps) == len(set(steps)) > 0


def test_a_stalled_run_says_what_to_do_and_doctors_remedy_mends_it(installation, research):
    with research.start("run", PROMPT, "--profile", "keyed") as running:
        running.says("kubectl research doctor --profile keyed")
        *healthy, secret = research.json("doctor", "--profile", "keyed", status=1)
        assert [check["result"] for check in healthy] == ["ok"] * 5

        installation.plane.kubectl(*secret["remedy"].split()[1:])
        assert running.wait() == 0
    assert "failed" not in research("doctor", "--profile", "keyed").stdout


def test_a_schedule_catches_up_once_and_trigger_adds_a_run(installation, research):
    hour = (datetime.now(UTC) - timedelta(hours=12)).replace(minute=0, second=0, microsecond=0)
    template = {"spec": {"prompt": PROMPT}}
    spec = {"schedule": f"0 {hour.hour} * * *", "successfulTasksHistoryLimit": 1, "taskTemplate": template}
    create_schedule(installation, installation.namespace, "daily", **spec)
    a_year_down = {"status": {"lastScheduleTime": (hour - timedelta(days=365)).isoformat()}}
    installation.request("PATCH", SCHEDULES.path(installation.namespace, "daily", "status"), a_year_down)

    def status():
        return installation.get("daily", SCHEDULES)["status"]

    def names():
        return [task["metadata"]["name"] for task in installation.all()]

    eventually(lambda: status().get("lastSuccessfulTime"), PATIENCE)
    assert names() == [f"daily-{hour:%Y%m%d-%H%M}"]

    assert research("trigger", "daily", "--name", "extra", "--watch").stdout.startswith(f"# {PROMPT}")
    eventually(lambda: names() == ["extra"] and not status()["active"], PATIENCE)
    assert datetime.fromisoformat(status()["lastScheduleTime"]) == hour


def test_the_operator_wakes_by_itself_when_a_schedule_is_due(installation, minutely):
    [task] = eventually(lambda: installation.all(namespace=minutely), PATIENCE)
    made = installation.get("minutely", SCHEDULES, namespace=minutely)["metadata"]["creationTimestamp"]
    due = task["metadata"]["annotations"]["research-operator.dev/scheduled-at"]
    assert made < due <= task["metadata"]["creationTimestamp"]
