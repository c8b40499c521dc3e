"""The operator, the API server and the database each go away, and no task is lost or run twice."""

import random
import signal
import threading
import time

import pytest

from research_core.kube.client import LEASES, PODS
from tests.support.installation import conditions
from tests.support.processes import eventually
from tests.support.proxy import Proxy
from tests.support.stand_in_runner import Gate, StandInRunners


def leader(installation):
    return installation.get("research-operator", LEASES, namespace=installation.home)["spec"][
        "holderIdentity"
    ]


def thread_exists(installation, uid):
    return bool(installation.sql("SELECT 1 FROM research.runs WHERE thread_id = %s", uid))


@pytest.mark.parametrize("kills", [4, pytest.param(40, marks=pytest.mark.chaos)])
def test_the_operator_can_be_killed_at_any_point(install, kills):
    chance, installation = random.Random(kills), install(runtime=StandInRunners())
    finished = {}
    for _ in range(kills):
        first = installation.create()
        for _ in range(5):
            installation.create()
        eventually(lambda first=first: installation.status(first), 60, interval=0.01)
        time.sleep(chance.uniform(0, 0.6))
        installation.restart_operator()
        for task in installation.all():
            if task.get("status", {}).get("phase") == "Succeeded":
                finished.setdefault(task["metadata"]["name"], task["status"])
    for task in installation.all():
        name = task["metadata"]["name"]
        status = installation.wait(name, "Succeeded", attempts=1)
        assert finished.get(name, status) == status
        assert installation.report(name)
    assert len(installation.kubelet.sandboxes) == 6 * kills
    eventually(lambda: not installation.sql("SELECT 1 FROM research.logins"), 60)


def test_a_real_run_goes_on_through_a_restart_of_the_api_server(install, plane):
    reached, release = threading.Event(), threading.Event()
    installation = install(forked=False)  # one test starts the command as a pod does
    installation.model.before = lambda call: (reached.set(), release.wait(240))
    name = installation.create()
    assert reached.wait(120)
    plane.stop_api_server()
    try:
        release.set()
        eventually(lambda: installation.sql("SELECT 1 FROM research.reports"), 120)
    finally:
        plane.start_api_server()
    installation.wait(name, "Succeeded", attempts=1)
    installation.kubelet.runtime = StandInRunners()
    installation.wait(installation.create(), "Succeeded")
    assert len(installation.kubelet.sandboxes) == 2


def test_deletions_during_a_gap_in_the_watches_are_noticed(install, plane):
    installation = install(runtime=StandInRunners(Gate()))
    with Proxy(plane.host, plane.port) as proxy:
        kubeconfig = plane.write_kubeconfig(installation.token, server=proxy.url(plane.url))
        installation.operator_env["KUBECONFIG"] = str(kubeconfig)
        installation.restart_operator()
        gone, evicted = (
            installation.wait(installation.create(name), "Running") for name in ("gone", "evicted")
        )
        proxy.cut()
        installation.delete("gone")
        installation.delete(evicted["podName"], PODS, gracePeriodSeconds=0)
        plane.restart_api_server()  # it forgets the events that a watch could have caught up on
        proxy.restore()
        installation.wait("evicted", "Running", attempts=2)
        eventually(lambda: not thread_exists(installation, gone["threadId"]), 60)


@pytest.mark.parametrize("fault", [Proxy.cut, pytest.param(Proxy.silence, marks=pytest.mark.chaos)])
def test_while_the_database_is_away_progress_is_unknown_and_nothing_fails(install, postgres, fault):
    url, gate = postgres.create_database(), Gate()
    with Proxy(postgres.host, postgres.port) as proxy:
        installation = install(proxy.url(url), runtime=StandInRunners(gate))
        installation.database_url = url
        installation.wait(installation.create("running"), "Running", progress={"steps": 1})
        deleted = installation.wait(installation.create("deleted"), "Running")["threadId"]

        fault(proxy)
        status = installation.wait("running", "Running", reason="DatabaseUnavailable", progress={"steps": 1})
        assert status["message"].startswith("Progress is unknown")
        assert conditions(status) == {"Ready": "Unknown", "Reconciling": "True", "Stalled": "False"}
        eventually(lambda: installation.health().get("databaseReachable") is False)
        installation.delete("deleted")
        assert not installation.get("deleted")
        eventually(lambda: not installation.pods("deleted"), 120)
        installation.wait(installation.create("new"), "Pending", reason="DatabaseUnavailable")
        assert installation.operator.probe("/healthz") == 200
        assert installation.operator.metric("research_database_up") == 0
        assert thread_exists(installation, deleted)

        proxy.restore()
        gate.set()
        for name in ("running", "new"):
            installation.wait(name, "Succeeded", attempts=1)
        eventually(lambda: not thread_exists(installation, deleted))
        eventually(lambda: installation.health()["databaseReachable"])

        proxy.cut()
        installation.restart_operator()
        installation.wait(installation.create("later"), reason="DatabaseUnavailable")
        proxy.restore()
        installation.wait("later", "Succeeded")


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)], ids=["killed", "frozen"]
)
def test_a_standby_takes_over_with_no_second_runner(install, number):
    gate = Gate()
    installation = install(runtime=StandInRunners(gate), settings={"timing": {"lease": "15s"}})
    first, standby = installation.operator, installation.start_replica("standby")
    installation.wait(installation.create("running"), "Running")
    assert (first.metric("research_leader"), standby.metric("research_leader")) == (1, 0)

    first.send(number)
    installation.create("new")
    eventually(lambda: leader(installation) == "standby", 30)
    installation.wait("new", "Running")
    first.send(signal.SIGCONT)
    assert first.wait() != 0
    assert number == signal.SIGKILL or "could not renew the Lease" in first.output()
    gate.set()
    for name in ("running", "new"):
        installation.wait(name, "Succeeded", attempts=1)
    assert len(installation.kubelet.sandboxes) == 2
    assert leader(installation) == "standby"


def test_a_leader_that_is_asked_to_stop_hands_over_without_the_wait(install):
    installation = install(runtime=StandInRunners(), settings={"timing": {"lease": "1h"}})
    installation.wait(installation.create(), "Succeeded")
    installation.start_replica("standby")
    assert installation.operator.stop(timeout=60) == 0
    assert "Traceback" not in installation.operator.output()
    installation.wait(installation.create(), "Succeeded")
