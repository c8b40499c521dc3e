"""Schedules with `report: Changes`, through the real operator and plugin. Runners and Slack are stand-ins."""

import json
import threading

import pytest

from research_core.api.base import API_VERSION
from research_core.kube.client import CONFIG_MAPS, EVENTS, PODS, SCHEDULES, SECRETS, TASKS
from research_core.kube.schedules import triggered_task
from tests.integration.cli.plugin import Plugin
from tests.support.installation import PATIENCE, PROMPT
from tests.support.processes import eventually
from tests.support.serving import StandInServer
from tests.support.stand_in_runner import EVIDENCE, StandInRunners

HOOK = "/services/T0/B0/hush-hush"
CHANGE = {"kind": "changed", "before": "It takes 5 s.", "after": "It takes 9 s <!channel>."}


class StandInSlack(StandInServer):
    def __init__(self):
        super().__init__("127.0.0.1")
        self.status, self.posts = 200, []

    def respond(self, method, target, headers, body):
        self.posts.append(json.loads(body)["text"] if target == HOOK else target)
        return self.status, {}, b"ok"


@pytest.fixture
def slack():
    with StandInSlack() as server:
        yield server


def finding(*claims):
    """A script for a refresh or a reissue."""
    changes = {"earlierTask": "earlier", "isRefresh": True, "counts": {"changed": len(claims)}}
    evidence = json.dumps(json.loads(EVIDENCE) | {"changes": changes | {"claims": claims}})

    def script(runner):
        runner.checkpoint()
        runner.finish(evidence=evidence, reason="ReportReady" if claims else "NothingChanged")

    return script


def failing(runner):
    return runner.fail("ModelUnavailable", "The model is down.")


class Watch:
    def __init__(self, installation, name, template, **spec):
        self.installation, self.name = installation, name
        spec = {"schedule": "@yearly", "report": "Changes", "taskTemplate": {"spec": template}} | spec
        body = {"apiVersion": API_VERSION, "kind": "ResearchSchedule", "metadata": {"name": name}}
        installation.request("POST", SCHEDULES.path(installation.namespace), body | {"spec": spec})

    @property
    def status(self):
        return self.installation.get(self.name, SCHEDULES).get("status", {})

    def run(self, name):
        """Make a run from the status, wait until that lists it, and return the run's spec."""
        it = self.installation
        made = it.request(
            "POST", TASKS.path(it.namespace), triggered_task(it.get(self.name, SCHEDULES), name)
        )
        self.lists(name)
        return made["spec"]

    def lists(self, name):
        eventually(lambda: name in [it["task"] for it in self.status.get("pastRuns", [])], PATIENCE)

    def goes_on_from(self, name):
        eventually(lambda: self.status and self.status.get("lastReport") == name, PATIENCE)


def only(installation, *names):
    eventually(lambda: {it["metadata"]["name"] for it in installation.all()} == set(names), PATIENCE)


def test_a_watch_tells_slack_of_news_alone_and_keeps_just_the_report_that_it_needs(install, slack):
    runners = StandInRunners()
    runners.scripts = {"quiet": finding(), "broken": failing, "news": finding(CHANGE), "by-hand": finding()}
    notify = {"format": "slack", "urlSecret": {"name": "slack", "key": "url"}}
    it = install(
        runtime=runners, profiles={"default": {"notify": notify}}, settings={"gatewayUrl": "https://r.test"}
    )
    secret = {"metadata": {"name": "slack"}, "stringData": {"url": f"{slack.url}{HOOK}\n"}}
    it.request("POST", SECRETS.path(it.home), secret)
    limits = {"successfulTasksHistoryLimit": 0, "failedTasksHistoryLimit": 0}
    watch = Watch(it, "idle", {"prompt": PROMPT, "ttlSecondsAfterFinished": 0}, **limits)

    assert watch.run("first")["prompt"] == PROMPT
    origins = [watch.run(name)["from"]["task"] for name in ("quiet", "broken", "news")]
    assert origins == ["first", "quiet", "quiet"]
    only(it, "news")
    assert [(run["task"], run["phase"]) for run in watch.status["pastRuns"]] == [
        ("first", "Succeeded"),
        ("broken", "Failed"),
        ("news", "Succeeded"),
    ]
    it.create("by-hand", from_={"task": "news", "refresh": True})
    eventually(lambda: len(slack.posts) == 4, PATIENCE)
    told = {text.partition(":")[0]: text for text in slack.posts}
    assert told.keys() == {"*Report ready", "*Refresh failed", "*Report changed", "*No claim changed"}
    assert told["*Report changed"].splitlines() == [
        f"*Report changed:* {PROMPT}",
        "Claims: 1 changed.",
        "• Was: It takes 5 s.",
        "   Now: It takes 9 s &lt;!channel&gt;.",
        f"<https://r.test/namespaces/{it.namespace}/tasks/news|Open the report> · "
        f"{it.namespace}/news · schedule idle",
    ]

    it.delete("idle", SCHEDULES)  # this control plane collects no garbage, so it is the TTL that acts
    only(it, "by-hand")


def test_a_slack_message_is_the_same_after_a_restart_and_a_deletion_and_its_url_stays_secret(install, slack):
    runners = StandInRunners()
    runners.scripts["news"] = finding(CHANGE)
    it = install(
        runtime=runners, profiles={"default": {"notify": {"format": "slack", "url": slack.url + HOOK}}}
    )
    it.wait(it.create("first"), "Succeeded")
    eventually(lambda: slack.posts, PATIENCE)
    slack.status, slack.posts = 429, []
    it.create("news", from_={"task": "first", "refresh": True})
    eventually(lambda: any(sent["tries"] for sent in it.status("news").get("notifications", [])), PATIENCE)
    assert it.status("news")["notifications"][0]["message"] == "The receiver answered 429."
    shown = [it.all(kind) for kind in (TASKS, PODS, EVENTS, CONFIG_MAPS)]
    assert "hush-hush" not in json.dumps([*shown, it.health(), it.operator.output()])

    it.operator.kill()
    it.delete("news-report", CONFIG_MAPS)
    before = len(slack.posts)
    it.restart_operator()
    eventually(lambda: len(slack.posts) > before, PATIENCE)
    it.delete("news")
    eventually(lambda: "/news] Deleted" in it.operator.output(), PATIENCE)
    slack.status = 200
    eventually(lambda: not it.sql("SELECT 1 FROM research.outbox"), PATIENCE)
    [text] = {text for text in slack.posts if not text.startswith("*Report ready")}
    assert "Now: It takes 9 s" in text
    assert text.endswith(f"`kubectl research changes news -n {it.namespace}`")


def test_a_watch_holds_another_schedules_report_and_goes_on_from_its_reissue(installation, runners):
    it = installation
    runners.scripts = {"reissue": finding(CHANGE), "refresh": finding()}
    full = Watch(it, "full", {"prompt": PROMPT}, report="Full", successfulTasksHistoryLimit=0)
    watch = Watch(it, "watch", {"from": {"task": "x", "refresh": True}})

    def ready():
        return next(iter(watch.status.get("conditions", [])), {})

    eventually(lambda: ready().get("reason") == "NothingToRefresh", PATIENCE)
    assert "The task x, which the template's `from` names, does not exist" in ready()["message"]
    it.request("POST", TASKS.path(it.namespace), triggered_task(it.get("full", SCHEDULES), "x"))
    eventually(lambda: full.status.get("lastSuccessfulTime"), PATIENCE)
    watch.goes_on_from("x")
    assert ready()["status"] == "True"

    excluding = {"excludeUrls": ["https://example.com/retracted"]}
    it.create("reissue", from_={"task": "x"}, sources=excluding, ttlSecondsAfterFinished=0)
    watch.goes_on_from("reissue")
    only(it, "reissue")
    assert watch.run("refresh")["from"] == {"task": "reissue", "refresh": True}
    only(it, "refresh")


def test_a_report_that_postgres_has_lost_fails_one_run_and_the_next_starts_afresh(installation, runners):
    watch = Watch(installation, "idle", {"prompt": PROMPT}, failedTasksHistoryLimit=0)
    watch.run("first")
    uid = installation.uid("first")
    installation.sql("DELETE FROM research.checkpoints WHERE thread_id = %s", uid)
    watch.run("fails")
    assert (watch.status["unrefreshable"], watch.status.get("lastReport")) == (["first"], None)
    only(installation, "first")
    assert watch.run("afresh")["prompt"] == PROMPT
    watch.goes_on_from("afresh")


def test_trigger_refreshes_the_last_report_or_queues_behind_a_run_and_follows_an_edit(installation, runners):
    def held(runner):
        runner.wait_for(gate)
        finding(CHANGE)(runner)

    gate, research = threading.Event(), Plugin(installation.plane.kubeconfig, installation.namespace)
    runners.scripts = {"second": held, "third": finding()}
    watch = Watch(installation, "idle", {"prompt": PROMPT, "budget": {"steps": 7}})
    watch.run("first")
    spec = research.json("trigger", "idle", "--name", "second")["spec"]
    assert (spec["from"], spec["budget"]) == ({"task": "first", "refresh": True}, {"steps": 7})
    assert "second has not finished" in research("trigger", "idle", "--name", "third").stderr
    assert installation.get("third")["spec"]["from"]["task"] == "second"
    gate.set()
    watch.goes_on_from("third")

    edit = {"spec": {"taskTemplate": {"spec": {"prompt": "And now?"}}}}
    installation.request("PATCH", SCHEDULES.path(installation.namespace, "idle"), edit)
    assert research.json("trigger", "idle", "--dry-run=client")["spec"]["prompt"] == "And now?"
