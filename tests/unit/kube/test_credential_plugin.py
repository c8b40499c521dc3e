"""Each stand-in plugin is a shell script beside its kubeconfig."""

import asyncio
import json
import os
import pty
import sys
from pathlib import Path

import psutil
import pytest

from research_core.kube.access import load_access
from research_core.kube.credential_plugin import CredentialPluginError
from tests.support.api_server import write_kubeconfig

SERVER = {"server": "https://127.0.0.1:1"}


@pytest.fixture
def log_in(tmp_path):
    def log_in(script, **fields):
        (tmp_path / "plugin").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "plugin").chmod(0o700)
        plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin"} | fields
        return load_access(write_kubeconfig(tmp_path, SERVER, {"exec": plugin}), None, anonymous=False)

    return log_in


def printing(**status):
    return f"echo '{json.dumps({'status': status})}'"


async def test_a_prompt_shows_while_the_plugin_waits_and_a_timeout_ends_the_plugin(log_in, capfd):
    waiting = asyncio.create_task(log_in("echo $$ >&2; exec sleep 60"))
    async with asyncio.timeout(30):
        while not (shown := capfd.readouterr().err):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    waiting.cancel()
    await asyncio.wait([waiting])
    assert not psutil.pid_exists(int(shown))


@pytest.mark.parametrize(("mode", "interactive"), [("IfAvailable", True), ("Never", False)])
async def test_the_plugin_is_told_of_the_terminal_and_the_cluster(
    log_in, capfd, monkeypatch, mode, interactive
):
    ours, theirs = pty.openpty()
    with os.fdopen(ours), os.fdopen(theirs) as terminal:
        monkeypatch.setattr(sys, "stdin", terminal)
        found = await log_in(
            f'echo "$KUBERNETES_EXEC_INFO" >&2; test "$1 $B" = "a b" && {printing(token="t")}',
            args=["a"],
            env=[{"name": "B", "value": "b"}],
            interactiveMode=mode,
            provideClusterInfo=True,
        )
    assert found.configuration.api_key == {"BearerToken": "Bearer t"}
    assert json.loads(capfd.readouterr().err)["spec"] == {"interactive": interactive, "cluster": SERVER}


async def test_a_plugin_may_give_a_certificate(log_in):
    found = (await log_in(printing(clientCertificateData="public", clientKeyData="private"))).configuration
    assert list(map(Path.read_text, map(Path, [found.cert_file, found.key_file]))) == ["public", "private"]


@pytest.mark.parametrize(
    ("script", "fields", "words"),
    [
        ("exit 3", {}, "exited with 3"),
        ("echo hush", {}, "neither a token nor"),
        (printing(clientCertificateData="hush"), {}, "neither a token nor"),
        ("", {"command": "./gone", "installHint": "Install it so."}, "Install it so."),
        ("", {"interactiveMode": "Always"}, "needs a terminal"),
    ],
)
async def test_a_failure_says_why_and_quotes_no_output(log_in, monkeypatch, script, fields, words):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(CredentialPluginError, match=words) as failure:
        await log_in(script, **fields)
    assert "hush" not in str(failure.value)
