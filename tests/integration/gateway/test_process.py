"""The gateway as a process: its start, its stop, and a cluster that goes away."""

import json
import signal

import psutil
import pytest

from tests.integration.gateway.harness import EDIT, PATIENCE, Gateway, events, problem
from tests.support.processes import eventually, run
from tests.support.proxy import Proxy


@pytest.fixture
def link(plane):
    with Proxy(plane.host, plane.port) as proxy:
        yield proxy


@pytest.fixture
def own_gateway(plane, link, tmp_path):
    kubeconfig = plane.write_kubeconfig(plane.token, server=link.url(plane.url))
    with Gateway(kubeconfig, tmp_path, "--log-format", "json") as running:
        yield running


def test_an_outage_is_503_and_an_open_stream_outlasts_it(own_gateway, link, team, operator):
    client = own_gateway.client(team.token(*EDIT))
    with client.stream("GET", f"{team.api}/{team.create('one')}/events") as response:
        stream = events(response)
        next(stream)
        link.cut()
        for refused in (client.get(team.api), client.post(team.api, json={"prompt": "x"})):
            assert str(link.port) not in problem(refused, 503)["detail"]
            assert refused.headers["Retry-After"]
        page = client.get(team.pages, headers={"Accept": "text/html"})
        assert (page.status_code, "The cluster is unavailable" in page.text) == (503, True)
        assert [client.get(probe).status_code for probe in ("/healthz", "/readyz")] == [200, 200]
        operator.finish("one")
        link.restore()
        assert [name for name, _ in stream] == ["status", "end"]
    assert any("cannot reach" in json.loads(line)["message"] for line in own_gateway.output().splitlines())


def test_a_client_that_leaves_takes_its_watch_with_it(own_gateway, link, team, operator):
    def connections():
        own = psutil.Process(own_gateway.pid).net_connections()
        return [c for c in own if c.raddr and c.raddr.port == link.port and c.status == "ESTABLISHED"]

    client, url = own_gateway.client(team.token(*EDIT)), f"{team.api}/{team.create('one')}/events"
    for turn in range(1, 11):
        with client.stream("GET", url) as response:
            stream = events(response)
            next(stream)
            operator.status("one", attempts=turn)
            next(stream)
    eventually(lambda: len(connections()) < 5, PATIENCE)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_closes_open_streams_and_exits_cleanly(own_gateway, team, number):
    client = own_gateway.client(team.token(*EDIT))
    with client.stream("GET", f"{team.api}/{team.create('one')}/events") as response:
        stream = events(response)
        next(stream)
        own_gateway.send(number)
        assert list(stream) == []  # a stream that was broken off would raise
    assert own_gateway.wait(PATIENCE) == 0
    assert {json.loads(line)["level"] for line in own_gateway.output().splitlines()} == {"info"}


def test_without_a_cluster_it_says_what_to_set(tmp_path):
    done = run("research-gateway", env={"KUBECONFIG": str(tmp_path / "none")}, check=False)
    assert done.returncode == 1
    assert "set KUBECONFIG" in done.stderr
    assert "Traceback" not in done.stderr
