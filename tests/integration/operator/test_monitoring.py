"""Webhooks, metrics, logs and health, and the cost of having nothing to do."""

import base64
import json
import time

import psutil
import pytest
from standardwebhooks import Webhook

from research_core.api.names import HEALTH_LABEL
from research_core.api.published import Health
from research_core.kube.client import CONFIG_MAPS, SECRETS, TASKS
from tests.support.processes import eventually
from tests.support.serving import StandInServer
from tests.support.stand_in_runner import Gate, StandInRunners

KEY = "whsec_" + base64.b64encode(b"a key for signing webhooks").decode()


class StandInReceiver(StandInServer):
    def __init__(self):
        super().__init__("127.0.0.1")
        self.url += "/hook?token=private"
        self.status, self.posts = 204, []

    def respond(self, method, target, headers, body):
        self.posts.append((body, dict(headers)))
        return self.status, {}, b""


@pytest.fixture
def receiver():
    with StandInReceiver() as server:
        yield server


def test_webhooks_are_signed_retried_across_a_restart_and_outlast_a_ttl(install, receiver):
    def ask_first(runner):
        run = runner.run()
        if run["approval"] == "Approved":
            runner.finish()
        else:
            runner.propose(questions=[f"Plan {runner.epoch}?"], edit=run["brief"].get("plan", {}))

    notify = {"url": receiver.url, "signingSecret": {"name": "hook", "key": "key"}}
    installation = install(runtime=StandInRunners(ask_first), profiles={"default": {"notify": notify}})
    name = installation.create(approval="Required", ttlSecondsAfterFinished=0)

    def outcomes():
        return [
            (it["state"], it.get("message", "")) for it in installation.status(name).get("notifications", [])
        ]

    unreadable = "Cannot read key of the Secret hook in the operator's namespace."
    eventually(lambda: outcomes() == [("Pending", unreadable)], 60)
    secret = {"metadata": {"name": "hook"}, "stringData": {"key": KEY}}
    installation.request("POST", SECRETS.path(installation.home), secret)
    eventually(lambda: outcomes() == [("Delivered", "")], 60)
    installation.edit(name, plan={"guidance": "Another."})
    eventually(lambda: outcomes() == [("Delivered", "")] * 2, 60)

    receiver.status = 503
    installation.edit(name, approval="Approved")
    eventually(lambda: outcomes()[2:] == [("Pending", "The receiver answered 503.")], 60)
    installation.restart_operator()
    receiver.status = 204
    eventually(lambda: not installation.get(name), 120)

    approval, replanned, *tries = [Webhook(KEY).verify(body, headers) for body, headers in receiver.posts]
    assert (approval["type"], approval["data"]["name"]) == ("researchtask.awaiting_approval", name)
    assert [it["data"]["plan"] for it in (approval, replanned)] == [["Plan 1?"], ["Plan 2?"]]
    assert (tries[0]["type"], tries[0]["data"]["report"]["configMap"]) == (
        "researchtask.succeeded",
        f"{name}-report",
    )
    assert len(tries) > 1
    assert len({(body, headers["webhook-id"]) for body, headers in receiver.posts}) == 3


def test_a_deleted_tasks_pending_webhook_is_still_delivered(install, receiver):
    notify = {"url": receiver.url, "signingSecret": {"name": "hook", "key": "key"}}
    installation = install(runtime=StandInRunners(), profiles={"default": {"notify": notify}})
    secret = {"metadata": {"name": "hook"}, "stringData": {"key": KEY}}
    installation.request("POST", SECRETS.path(installation.home), secret)

    def posted():
        return {Webhook(KEY).verify(body, headers)["data"]["name"] for body, headers in receiver.posts}

    receiver.status = 503
    names = {installation.create(name) for name in ("seen", "unseen")}
    eventually(lambda: posted() == names, 60)
    installation.delete("seen")
    eventually(lambda: "/seen] Deleted" in installation.operator.output())
    installation.operator.kill()
    installation.delete("unseen")
    receiver.status, receiver.posts = 204, []
    installation.restart_operator()
    eventually(lambda: not installation.sql("SELECT 1 FROM research.outbox"), 60)
    assert (posted(), len(receiver.posts)) == (names, 2)


def test_metrics_count_what_a_task_did(installation, runners):
    runners.default = lambda runner: runner.finish() if runner.epoch > 1 else 1
    metric, here = installation.operator.metric, {"namespace": installation.namespace}
    crashes, durations = (
        metric("research_attempts_total", cause="crashed"),
        metric("research_task_duration_seconds_count"),
    )
    installation.wait(installation.create(profile="typo"), reason="ProfileNotFound")
    installation.wait(installation.create(), "Succeeded")
    eventually(
        lambda: metric("research_tasks_finished_total", phase="Succeeded", profile="default", **here) == 1
    )
    assert metric("research_tasks", phase="Succeeded", **here) == 1
    assert metric("research_tasks_stalled", reason="ProfileNotFound", **here) == 1
    assert metric("research_queue_wait_seconds_count", **here) == 1
    assert metric("research_tokens_total", direction="input", **here) == 100
    assert metric("research_cost_total", **here) == 0.01
    assert metric("research_claims_total", verdict="matched", **here) == 1
    assert metric("research_attempts_total", cause="crashed") >= crashes + 1
    assert metric("research_task_duration_seconds_count") >= durations + 1


def test_health_lists_the_secrets_that_each_profile_needs(installation):
    (config_map,) = eventually(
        lambda: installation.all(CONFIG_MAPS, namespace=installation.home, labelSelector=HEALTH_LABEL)
    )
    health = Health.model_validate_json(config_map["data"]["health.json"])
    assert health.database_reachable
    assert [secret.name for secret in health.profiles["keyed"].secrets] == ["research-model"]


def test_json_logs_name_the_task_and_nothing_is_written_without_a_change(install):
    runners = StandInRunners()
    runners.scripts["running"] = Gate()
    settings = {"logFormat": "json", "maxConcurrentTasks": 1, "timing": {"sweep": "500ms"}}
    installation = install(runtime=runners, settings=settings)
    installation.wait(installation.create("finished"), "Succeeded")
    installation.wait(installation.create("running"), "Running", progress={"steps": 1})
    installation.wait(installation.create("queued"), "Queued")
    installation.wait(installation.create("suspended", suspend=True), "Suspended")
    eventually(lambda: installation.events("suspended") and len(installation.all(SECRETS)) == 1)

    before = installation.writes()
    installation.restart_operator()
    eventually(lambda: installation.operator.metric("research_database_up"))
    time.sleep(5)  # for the first pass over every task, several sweeps and a listing
    assert installation.writes() == before

    lines = [json.loads(line) for line in installation.operator.output().splitlines()]
    assert {line["task"] for line in lines if "ReportReady" in line["message"]} == {
        f"{installation.namespace}/finished"
    }


@pytest.mark.chaos
def test_5000_finished_tasks_cost_little_memory_and_no_writes(install, record_property):
    installation = install(runtime=StandInRunners(), forked=False)
    status = installation.wait(installation.create(), "Succeeded")
    installation.operator.kill()
    for _ in range(5000):
        path = TASKS.path(installation.namespace, installation.create(), "status")
        installation.request("PATCH", path, {"status": status})
    installation.restart_operator()
    installation.wait(installation.create(), "Succeeded")
    eventually(lambda: not installation.all(SECRETS))
    before = installation.writes()
    time.sleep(20)
    assert installation.writes() == before
    assert installation.operator.metric("research_tasks", phase="Succeeded") == 5002
    mebibytes = psutil.Process(installation.operator.pid).memory_info().rss / 2**20
    record_property("mebibytes", round(mebibytes))
    assert mebibytes < 250
