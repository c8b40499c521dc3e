"""Run a kubeconfig's credential plugin as kubectl does.

The Kubernetes client captures the plugin's stderr, so a user never sees the code or the question that the
plugin waits on. Here the plugin keeps the terminal.
"""

import asyncio
import base64
import contextlib
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_CLUSTER_FIELDS = (
    "server",
    "tls-server-name",
    "insecure-skip-tls-verify",
    "certificate-authority-data",
    "proxy-url",
)
_CLUSTER_EXTENSION = "client.authentication.k8s.io/exec"


class CredentialPluginError(Exception):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the kubeconfig's credential plugin failed: {problem}")


async def credentials(plugin: Mapping[str, Any], cluster: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """The plugin's answer, as fields of a kubeconfig's user. `folder` holds the kubeconfig."""
    mode = plugin.get("interactiveMode")
    interactive = mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
    if mode == "Always" and not interactive:
        raise CredentialPluginError("it needs a terminal on standard input")
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _cluster_info(cluster)
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    env = os.environ | {variable["name"]: variable["value"] for variable in plugin.get("env") or []}
    command = plugin["command"]
    try:
        process = await asyncio.create_subprocess_exec(
            _program(command, folder),
            *plugin.get("args") or [],
            env=env | {"KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        hint = plugin.get("installHint") or ""
        raise CredentialPluginError(f"cannot run {command}: {error.strerror}. {hint}".strip()) from None
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:  # after a timeout or Ctrl-C, it must not go on asking
            process.kill()
            with contextlib.suppress(TimeoutError):  # a child of its own may hold the pipe open
                await asyncio.wait_for(process.wait(), 1)
    if process.returncode:
        raise CredentialPluginError(f"{command} exited with {process.returncode}")
    return _user_fields(output)


def _program(command: str, folder: Path) -> Path | str:
    """A path is relative to the kubeconfig, and a bare name is looked up on PATH."""
    return folder.absolute() / command if os.sep in command else command


def _cluster_info(cluster: Mapping[str, Any]) -> dict[str, Any]:
    info = {field: cluster[field] for field in _CLUSTER_FIELDS if field in cluster}
    for extension in cluster.get("extensions") or []:
        if extension["name"] == _CLUSTER_EXTENSION:
            info["config"] = extension["extension"]
    return info


def _user_fields(output: bytes) -> dict[str, str]:
    try:
        status = json.loads(output)["status"]
        fields = {"token": status["token"]} if status.get("token") else {}
        if status.get("clientCertificateData") or not fields:
            fields["client-certificate-data"] = _base64(status["clientCertificateData"])
            fields["client-key-data"] = _base64(status["clientKeyData"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CredentialPluginError("it printed neither a token nor a certificate and key") from None
    return fields


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
