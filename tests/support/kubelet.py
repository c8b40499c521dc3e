"""A stand-in for the scheduler and the kubelet: each Pod of a real API server runs as a local process."""

import base64
import contextlib
import json
import re
import shutil
import signal
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Protocol, Self

import httpx

from research_core.api.names import TASK_UID_LABEL
from tests.support.control_plane import ControlPlane
from tests.support.forked_runner import CLOCK_SKEW, ForkedRunner

Object = dict[str, Any]


class Container(Protocol):
    @property
    def returncode(self) -> int | None: ...
    def send(self, number: signal.Signals) -> None: ...
    def kill(self) -> int: ...


@dataclass(eq=False)
class Sandbox:
    """One pod on this node."""

    pod: Object
    folder: Path
    env: dict[str, str] = field(default_factory=dict)
    container: Container | None = None
    deleted: threading.Event = field(default_factory=threading.Event)

    @property
    def name(self) -> str:
        return self.pod["metadata"]["name"]

    @property
    def path(self) -> str:
        return f"/api/v1/namespaces/{self.pod['metadata']['namespace']}/pods/{self.name}"

    @property
    def running(self) -> bool:
        return self.container is not None and self.container.returncode is None

    def log(self) -> str:
        return _read(self.folder / "runner.log")


def real_runner(sandbox: Sandbox) -> Container:
    args = sandbox.pod["spec"]["containers"][0]["args"]
    return ForkedRunner(args, sandbox.folder / "runner.log", env=sandbox.env, cwd=sandbox.folder)


def waiting(reason: str, message: str = "", *, image: str = "runner") -> Object:
    """The status of a pod whose container cannot start."""
    return _status("Pending", {"waiting": {"reason": reason, "message": message}}, image)


class StandInKubelet:
    """`runtime` starts a pod's container. While `hold` gives a status for a pod, it shows that instead."""

    def __init__(
        self,
        plane: ControlPlane,
        folder: Path,
        *,
        namespaces: Sequence[str] = (),
        runtime: Callable[[Sandbox], Container] = real_runner,
    ) -> None:
        self.runtime = runtime
        self.hold: Callable[[Object], Object | None] = lambda pod: None
        self.clock_skew = 0
        """The seconds by which this node's clock is ahead, for the pods that start from now on."""
        self.poll_seconds = 0.05
        """How often it looks whether a container has ended. Each pod has a thread, so raise it for many."""
        self.sandboxes: dict[str, Sandbox] = {}
        self._plane, self._api = plane, plane.client()
        self._folder, self._namespaces = folder, namespaces
        self._closed = threading.Event()
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for thread in list(self._threads):
            thread.join(10)
        self._api.close()

    def of_task(self, uid: str) -> list[Sandbox]:
        """Every pod that a task has ever had, oldest first."""
        sandboxes = list(self.sandboxes.values())
        return [it for it in sandboxes if it.pod["metadata"]["labels"][TASK_UID_LABEL] == uid]

    def _watch(self) -> None:
        # A client of its own: a socket closed under a blocked read lets that read steal from the next one.
        with self._plane.client() as api:
            while not self._closed.wait(0.1):
                with contextlib.suppress(httpx.HTTPError):
                    self._follow(api)

    def _follow(self, api: httpx.Client) -> None:
        # With no version, a server on an old etcd waits for its cache and then gives up.
        params = {"watch": "1", "resourceVersion": "0", "labelSelector": TASK_UID_LABEL}
        with api.stream("GET", "/api/v1/pods", params=params, timeout=None) as response:
            response.raise_for_status()
            for sandbox in list(self.sandboxes.values()):
                if sandbox.running and api.get(sandbox.path).status_code == 404:
                    sandbox.deleted.set()
            for event in map(json.loads, response.iter_lines()):
                if self._closed.is_set() or event["type"] == "ERROR":
                    return
                self._on_event(event["type"], event["object"])

    def _on_event(self, kind: str, pod: Object) -> None:
        metadata = pod["metadata"]
        if self._namespaces and metadata["namespace"] not in self._namespaces:
            return
        if (sandbox := self.sandboxes.get(metadata["uid"])) is None:
            sandbox = self.sandboxes[metadata["uid"]] = Sandbox(pod, self._folder / metadata["uid"])
            thread = threading.Thread(target=self._serve, args=(sandbox,), daemon=True)
            thread.start()
            self._threads.append(thread)
        sandbox.pod = pod
        if kind == "DELETED" or "deletionTimestamp" in metadata:
            sandbox.deleted.set()

    def _serve(self, sandbox: Sandbox) -> None:
        sandbox.folder.mkdir(parents=True)
        # The API server deletes a pod that has no node at once, with no grace period.
        binding = {"metadata": {"name": sandbox.name}, "target": {"name": "stand-in"}}
        self._call("POST", f"{sandbox.path}/binding", binding)
        shown = None
        while not sandbox.deleted.is_set() and not self._closed.is_set():
            if (obstacle := self.hold(sandbox.pod) or self._prepare(sandbox)) is None:
                self._run(sandbox)
                break
            if obstacle != shown:
                self._report(sandbox, shown := obstacle)
            sandbox.deleted.wait(0.2)
        if sandbox.deleted.is_set():
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": sandbox.pod["metadata"]["uid"]}}
            self._call("DELETE", sandbox.path, options)

    def _prepare(self, sandbox: Sandbox) -> Object | None:
        """Resolve the environment, with volumes as folders; or give the status of what is missing."""
        spec, namespace = sandbox.pod["spec"], sandbox.pod["metadata"]["namespace"]
        container = spec["containers"][0]
        env = {"TERMINATION_LOG": str(sandbox.folder / "termination-log")}
        try:
            for variable in container.get("env", []):
                if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                    env[variable["name"]] = self._secret(namespace, source["name"], source["key"])
                else:
                    env[variable["name"]] = _expand(variable.get("value", ""), env)
            volumes = {volume["name"]: volume for volume in spec.get("volumes", [])}
            for mount in container.get("volumeMounts", []):
                if source := volumes[mount["name"]].get("configMap"):
                    folder = sandbox.folder / "volumes" / mount["name"]
                    _lay_out(folder, self._config_map(namespace, source))
                    path = re.compile(re.escape(mount["mountPath"]) + r"(?![\w.-])")
                    env = {name: path.sub(str(folder), it) for name, it in env.items()}
                elif secret := volumes[mount["name"]].get("secret"):
                    for item in secret.get("items", []):
                        text = self._secret(namespace, secret["secretName"], item["key"])
                        (sandbox.folder / item["path"]).write_text(text)
                    env = {
                        name: it.replace(mount["mountPath"], str(sandbox.folder)) for name, it in env.items()
                    }
        except LookupError as error:
            return waiting("CreateContainerConfigError", str(error))
        sandbox.env = env | {"TMPDIR": str(sandbox.folder), CLOCK_SKEW: str(self.clock_skew)}
        return None

    def _config_map(self, namespace: str, source: Object) -> dict[str, bytes]:
        found = self._call("GET", f"/api/v1/namespaces/{namespace}/configmaps/{source['name']}")
        if found is None and not source.get("optional"):
            raise LookupError(f'configmap "{source["name"]}" not found')
        files = {key: text.encode() for key, text in (found or {}).get("data", {}).items()}
        return files | {
            key: base64.b64decode(it or "") for key, it in (found or {}).get("binaryData", {}).items()
        }

    def _secret(self, namespace: str, name: str, key: str) -> str:
        if (secret := self._call("GET", f"/api/v1/namespaces/{namespace}/secrets/{name}")) is None:
            raise LookupError(f'secret "{name}" not found')
        if key not in secret.get("data", {}):
            raise LookupError(f"couldn't find key {key} in Secret {namespace}/{name}")
        return base64.b64decode(secret["data"][key]).decode()

    def _run(self, sandbox: Sandbox) -> None:
        container = sandbox.container = self.runtime(sandbox)
        started, kill_at = self._time(), None  # only now, since the first fork waits for its server's imports
        self._report(sandbox, _status("Running", {"running": {"startedAt": started}}))
        while (code := container.returncode) is None:
            if sandbox.deleted.is_set() and kill_at is None:
                container.send(signal.SIGTERM)
                kill_at = time.monotonic() + max(
                    sandbox.pod["metadata"].get("deletionGracePeriodSeconds", 0), 2
                )
            if self._closed.wait(self.poll_seconds) or (kill_at and time.monotonic() > kill_at):
                container.kill()
        end = {
            "exitCode": 128 - code if code < 0 else code,
            "reason": "Error" if code else "Completed",
            "message": _read(sandbox.folder / "termination-log") or (sandbox.log()[-2048:] if code else ""),
            "startedAt": started,
            "finishedAt": self._time(),
        }
        self._report(sandbox, _status("Failed" if code else "Succeeded", {"terminated": end}))

    def _time(self) -> str:
        return f"{datetime.fromisoformat(_now()) + timedelta(seconds=self.clock_skew):%Y-%m-%dT%H:%M:%SZ}"

    def _report(self, sandbox: Sandbox, status: Object) -> None:
        self._call("PATCH", f"{sandbox.path}/status", {"status": status})

    def _call(self, method: str, path: str, body: Object | None = None) -> Object | None:
        """Outwait a restart of the API server. None if the object is gone."""
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        while not self._closed.is_set():
            with contextlib.suppress(httpx.TransportError):
                response = self._api.request(method, path, json=body, headers=headers)
                if response.status_code in (404, 409):
                    return None
                if response.status_code != 429 and not response.is_server_error:
                    assert response.is_success, response.text
                    return response.json()
            self._closed.wait(0.2)
        return None


def _lay_out(folder: Path, files: dict[str, bytes]) -> None:
    """As the kubelet does: the files are in a dated folder, and each key is a link to it through `..data`."""
    shutil.rmtree(folder, ignore_errors=True)
    dated = folder / f"{datetime.now(UTC):..%Y_%m_%d_%H_%M_%S.%f}"
    dated.mkdir(parents=True)
    (folder / "..data").symlink_to(dated.name)
    for key, content in files.items():
        (dated / key).write_bytes(content)
        (folder / key).symlink_to(f"..data/{key}")


def _status(phase: str, state: Object, image: str = "runner") -> Object:
    ready = phase == "Running"
    container = {"name": "runner", "image": image, "imageID": "", "ready": ready, "restartCount": 0}
    return {
        "phase": phase,
        "conditions": [{"type": "Ready", "status": str(ready)}],
        "containerStatuses": [container | {"state": state}],
    }


def _expand(value: str, env: dict[str, str]) -> str:
    return re.sub(r"\$\$|\$\((\w+)\)", lambda it: env.get(it[1], it[0]) if it[1] else "$", value)


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
