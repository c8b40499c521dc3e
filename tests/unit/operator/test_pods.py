"""Making a runner's pod, and reading what became of it."""

import json

import pytest
from psycopg.conninfo import conninfo_to_dict

from research_core.api.settings import Settings
from research_core.api.task import ResearchTask
from research_operator.task import logins, manifests
from research_operator.task.pods import Runner

TASK = ResearchTask.model_validate({"metadata": {"name": "t", "uid": "12345678"}, "spec": {"prompt": "Why?"}})
MODEL = {"baseURL": "http://model.test/v1", "name": "m"}
TIME = "2030-01-01T00:00:00Z"


def build(profile=None, **settings):
    profiles = {"default": {"model": MODEL} | (profile or {})}
    parsed = Settings.model_validate({"runnerImage": "runner", "profiles": profiles} | settings)
    return manifests.pod(TASK, parsed, epoch=3, with_ca=False)


def environment(pod):
    return {variable["name"]: variable.get("value") for variable in pod["spec"]["containers"][0]["env"]}


def test_the_launch_holds_nothing_that_kubernetes_would_expand_and_nothing_of_the_admins():
    notify = {"url": "http://hook.test/private", "signingSecret": {"name": "a", "key": "b"}}
    model = MODEL | {"parameters": {"stop": "$(DATABASE_URL) $$ \\$"}}
    text = environment(build({"model": model, "notify": notify}))["RESEARCH_LAUNCH"]
    assert "$" not in text
    assert "hook.test" not in text
    assert json.loads(text)["profile"]["model"]["parameters"] == model["parameters"]


def test_a_profiles_pod_settings_add_to_the_shared_ones_and_cannot_replace_the_operators():
    shared = {
        "resources": {"requests": {"cpu": "1"}, "limits": {"memory": "1Gi"}},
        "env": [{"name": "A", "value": "shared"}, {"name": "B", "value": "shared"}],
    }
    own = {
        "resources": {"limits": {"memory": "2Gi"}},
        "env": [{"name": "B", "value": "own"}, {"name": "DATABASE_URL", "value": "own"}],
        "labels": {"research-operator.dev/task-uid": "own"},
        "tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists"}],
    }
    pod = build({"pod": own}, runner=shared)
    assert pod["spec"]["containers"][0]["resources"] == {
        "requests": {"cpu": "1"},
        "limits": {"memory": "2Gi"},
    }
    assert [environment(pod)[name] for name in ("A", "B", "DATABASE_URL")] == ["shared", "own", None]
    assert pod["metadata"]["labels"]["research-operator.dev/task-uid"] == "12345678"
    assert [it.get("tolerationSeconds") for it in pod["spec"]["tolerations"]] == [None, 60]


def test_a_plain_pod_has_no_volume_to_wait_for_and_an_admin_can_give_it_one_for_temporary_files():
    assert (build()["spec"]["volumes"], environment(build())["TMPDIR"]) == ([], "/dev/shm")
    assert (
        environment(build(runner={"env": [{"name": "TMPDIR", "value": "/scratch"}]}))["TMPDIR"] == "/scratch"
    )


def test_a_runner_has_no_token_and_time_to_drain():
    pod = build()
    assert pod["spec"]["automountServiceAccountToken"] is False
    drain = json.loads(environment(pod)["RESEARCH_LAUNCH"])["drainSeconds"]
    assert drain < pod["spec"]["terminationGracePeriodSeconds"]


@pytest.mark.parametrize("host", ["db.test", "::1", "one.test,two.test", "/run/postgresql"])
def test_a_login_survives_being_written_as_a_url(host):
    settings = {"host": host, "port": "5432", "user": "a@b", "password": "p/:@ %+?", "dbname": "d b"}
    settings["options"] = "-c a=b"
    assert conninfo_to_dict(logins.url_of(settings | {"sslkey": "/the/operators"})) == settings


def ended(**end):
    return {"containerStatuses": [{"name": "runner", "state": {"terminated": end}}]}


@pytest.mark.parametrize(
    ("status", "disrupted", "error"),
    [
        (ended(exitCode=137, reason="OOMKilled"), False, "OOMKilled"),
        (ended(exitCode=1, message="Traceback\nKeyError: 'x'\n"), False, "code 1: KeyError: 'x'"),
        (ended(exitCode=137) | {"phase": "Failed", "reason": "Evicted"}, True, "SIGKILL"),
        (ended(exitCode=143) | {"conditions": [{"type": "DisruptionTarget", "status": "True"}]}, True, "143"),
        (ended(exitCode=137, reason="ContainerStatusUnknown"), True, "137"),
        ({"phase": "Failed", "reason": "OutOfcpu"}, True, ""),
    ],
)
def test_the_end_of_a_pod_is_its_own_fault_or_the_clusters(status, disrupted, error):
    runner = Runner.of({"metadata": {"uid": "u", "name": "n", "creationTimestamp": TIME}, "status": status})
    assert (runner.live, runner.disrupted) == (False, disrupted)
    assert error in runner.last_error
