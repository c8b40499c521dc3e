"""`doctor --probe`, with the real operator and runner. The model and the web are stand-ins."""

import pytest

from research_core.kube.client import SECRETS
from tests.integration.cli.plugin import Plugin
from tests.support.kubelet import real_runner
from tests.support.model import Reply
from tests.support.processes import eventually


@pytest.fixture
def probe(installation):
    def run(*args, status=0):
        checks = Plugin(installation.plane.kubeconfig, installation.namespace).json(
            "doctor", "--probe", *args, status=status
        )
        assert not installation.all()
        return {check["name"]: check for check in checks}

    return run


def test_a_probe_logs_in_calls_a_tool_and_searches_once_and_leaves_nothing(installation, probe):
    checks = probe()
    assert [checks[name]["result"] for name in ("runner", "login", "model", "search")] == ["ok"] * 4
    assert (len(installation.model.calls), len(installation.web.calls)) == (1, 1)
    left = "SELECT 1 FROM research.runs WHERE namespace = %s"
    eventually(lambda: not installation.sql(left, installation.namespace))


def test_each_failure_names_its_value_even_when_the_runner_cannot_log_in(installation, probe, monkeypatch):
    def with_a_wrong_password(sandbox):
        sandbox.env["DATABASE_URL"] = sandbox.env["DATABASE_URL"].replace("@", "wrong@")
        return real_runner(sandbox)

    installation.kubelet.runtime = with_a_wrong_password
    installation.model.before = lambda call: Reply.error(401, "Bad key")
    monkeypatch.setattr(installation.web, "has_limiter", True)
    checks = probe(status=1)
    assert "database.isolation" in checks["login"]["remedy"]
    assert "profiles.default.model.apiKeySecret" in checks["model"]["remedy"]
    assert checks["search"]["remedy"].startswith(
        "Check profiles.default.search.provider, profiles.default.search.url"
    )
    assert "server.limiter" in checks["search"]["detail"]


def test_a_runner_that_cannot_start_is_the_finding(probe):
    runner = probe("--profile", "keyed", status=1)["runner"]
    assert (runner["result"], runner["detail"].partition(":")[0]) == ("failed", "SecretMissing")


def test_each_mcp_server_of_the_profile_is_tried(installation, probe):
    for name in ("wiki", "tickets"):
        secret = {"metadata": {"name": name}, "stringData": {"token": "a-token-123"}}
        installation.request("POST", SECRETS.path(installation.namespace), secret)
    checks = probe("--profile", "servers", status=1)
    for name in ("wiki", "tickets"):
        assert "connection refused" in checks[f"mcp.{name}"]["detail"]
        assert checks[f"mcp.{name}"]["remedy"].startswith(f"Check profiles.servers.mcp.{name}.url,")
