"""The whole product without a node: Postgres, an API server, the operator, and stand-ins for the rest."""

import contextlib
import json
import re
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import psycopg

from research_core.api import crd
from research_core.api.base import API_VERSION
from research_core.api.names import DOCUMENT_LABEL, TASK_LABEL, UPLOAD_LABEL, label_value
from research_core.kube import artifacts
from research_core.kube.client import CONFIG_MAPS, EVENTS, PODS, TASKS, Kind
from tests.support import warm
from tests.support.control_plane import ControlPlane
from tests.support.kubelet import Container, Object, Sandbox, StandInKubelet, real_runner
from tests.support.model import StandInModel
from tests.support.operator_process import ForkedOperator, Operator, grant
from tests.support.processes import eventually
from tests.support.web import StandInWeb

PROMPT = "How does PostgreSQL end idle sessions?"
FINISHED = ("Succeeded", "Partial", "Failed")
PATIENCE = 120


def install_crds(plane: ControlPlane) -> None:
    """Install them unless they are there, and wait until discovery lists them."""

    def served() -> bool:
        return {"ResearchTask", "ResearchSchedule"} <= plane.resources(API_VERSION).keys()

    if not served():
        plane.apply(*crd.manifests())
        eventually(served, PATIENCE)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Object:
    return dict(base) | {
        key: merged(base[key], value)
        if isinstance(base.get(key), dict) and isinstance(value, dict)
        else value
        for key, value in changes.items()
    }


def conditions(status: Object) -> dict[str, str]:
    return {condition["type"]: condition["status"] for condition in status["conditions"]}


class Installation:
    """Use as a context manager, on a control plane that has the CRDs.

    It serves `namespaces`, or all if there are none. `settings` changes the configuration file, and each of
    `profiles` is a change to one that uses the stand-in model and web. Helpers work in `namespace`.
    With `forked` the operator starts sooner, but its memory is not what it would be in a pod.
    """

    def __init__(
        self,
        plane: ControlPlane,
        database_url: str,
        *,
        namespaces: Sequence[str] = (),
        settings: Mapping[str, Any] | None = None,
        profiles: Mapping[str, Mapping[str, Any]] | None = None,
        runtime: Callable[[Sandbox], Container] = real_runner,
        forked: bool = False,
    ) -> None:
        self._operator_class = ForkedOperator if forked else Operator
        self.plane, self.database_url, self.namespaces = plane, database_url, namespaces
        self.home = plane.create_namespace()
        self.namespace = namespaces[0] if namespaces else plane.create_namespace()
        self.folder = Path(tempfile.mkdtemp(prefix="installation-"))
        self.config = self.folder / "config.yaml"
        self.api = plane.client()
        self.web, self.model = StandInWeb(), StandInModel()
        self.kubelet = StandInKubelet(plane, self.folder / "pods", namespaces=namespaces, runtime=runtime)
        self.token = grant(plane, self.home, namespaces)
        self.operator_env = {
            "DATABASE_URL": database_url,
            "KUBECONFIG": str(plane.write_kubeconfig(self.token)),
        }
        self.settings: Object = {
            "namespace": self.home,
            "runnerImage": "research-runner:test",
            "watchNamespaces": list(namespaces),
            "timing": {"lease": "120s", "crashBackoff": "100ms"},  # a busy machine must not cost the Lease
        }
        self.configure(settings, profiles={"default": {}, **(profiles or {})})
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as self._stack:
            self._stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            for part in (self.api, self.web, self.model, self.kubelet):
                self._stack.enter_context(part)
            migrated = self.migrate("--config", self.config)
            assert migrated.returncode == 0, migrated.stderr
            self.operator = self.start_replica("operator")
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def configure(
        self, settings: Mapping[str, Any] | None = None, *, profiles: Mapping[str, Any] | None = None
    ) -> None:
        """Change the configuration file. The operator reads it when it starts."""
        profile = {
            "model": {"baseURL": self.model.url, "name": "stand-in", "price": {"input": "1", "output": "2"}},
            "search": {"provider": "searxng", "url": self.web.url},
            "fetch": {"allowPrivate": ["127.0.0.0/8"]},
        }
        named = {name: merged(profile, changes) for name, changes in (profiles or {}).items()}
        self.settings = merged(self.settings, settings or {})
        self.settings["profiles"] = self.settings.get("profiles", {}) | named
        self.config.write_text(json.dumps(self.settings))

    def migrate(self, *flags: str | Path) -> subprocess.CompletedProcess[str]:
        return warm.OPERATOR.run("migrate", *flags, env=self.operator_env)

    def start_replica(self, identity: str) -> Operator:
        operator = self._operator_class(self.config, identity=identity, env=self.operator_env)
        self._stack.callback(operator.kill)
        operator.wait_until(lambda: operator.probe("/readyz") == 200, PATIENCE)
        return operator

    def restart_operator(self) -> None:
        """SIGKILL the operator, if it still runs, and start it again."""
        self.operator.kill()
        self.operator = self.start_replica(self.operator.identity)

    def restore(self, name: str, *, namespace: str = "", **status: Any) -> None:
        """Bring a task back under a new UID, as from a backup of the cluster. Stop the operator first."""
        namespace, saved = namespace or self.namespace, self.get(name, namespace=namespace)
        for sandbox in self.kubelet.of_task(saved["metadata"]["uid"]):
            if sandbox.container:
                sandbox.container.kill()
        self.delete(name, namespace=namespace)
        made = self.request("POST", TASKS.path(namespace), saved | {"metadata": {"name": name}})
        self.request(
            "PUT", TASKS.path(namespace, name, "status"), made | {"status": saved["status"] | status}
        )

    def health(self) -> Object:
        config_map = self.get("research-operator-health", CONFIG_MAPS, namespace=self.home)
        return json.loads(config_map.get("data", {}).get(artifacts.HEALTH, "{}"))

    def create(self, name: str = "", *, namespace: str = "", **spec: Any) -> str:
        """Create a task and return its name. Write `from_` for `from`; the prompt has a default."""
        name = name or f"task-{secrets.token_hex(4)}"
        spec = {key.rstrip("_"): value for key, value in spec.items()}
        spec = spec if "from" in spec else {"prompt": PROMPT} | spec
        body = {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": {"name": name}, "spec": spec}
        self.request("POST", TASKS.path(namespace or self.namespace), body)
        return name

    def document(self, name: str, files: Mapping[str, str], *, label: str | None = "true") -> None:
        """Create a ConfigMap whose keys are files."""
        metadata = {"name": name, "labels": {DOCUMENT_LABEL: label} if label else {}}
        self.request("POST", CONFIG_MAPS.path(self.namespace), {"metadata": metadata, "data": files})

    def uploads(self) -> list[str]:
        """The names of the attached files' parts."""
        return [it["metadata"]["name"] for it in self.all(CONFIG_MAPS, labelSelector=UPLOAD_LABEL)]

    def edit(self, name: str, *, namespace: str = "", **spec: Any) -> None:
        self.request("PATCH", TASKS.path(namespace or self.namespace, name), {"spec": spec})

    def delete(self, name: str, kind: Kind = TASKS, *, namespace: str = "", **options: Any) -> None:
        self.request("DELETE", kind.path(namespace or self.namespace, name), options)

    def get(self, name: str, kind: Kind = TASKS, *, namespace: str = "") -> Object:
        """Empty if there is no such object."""
        response = self.api.get(kind.path(namespace or self.namespace, name))
        return {} if response.status_code == 404 else response.raise_for_status().json()

    def all(self, kind: Kind = TASKS, *, namespace: str = "", **selectors: str) -> list[Object]:
        return self.api.get(kind.path(namespace or self.namespace), params=selectors).json()["items"]

    def request(self, method: str, path: str, body: Object | None = None) -> Object:
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self.api.request(method, path, json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def uid(self, name: str, *, namespace: str = "") -> str:
        return self.get(name, namespace=namespace)["metadata"]["uid"]

    def status(self, name: str, *, namespace: str = "") -> Object:
        return self.get(name, namespace=namespace).get("status", {})

    def wait(
        self, name: str, phase: str = "", *, namespace: str = "", timeout: float = PATIENCE, **fields: Any
    ) -> Object:
        """Wait for a phase and other values in the status, and return it. A wrong end fails at once."""
        wanted = fields | ({"phase": phase} if phase else {})

        def check() -> Object:
            status = self.status(name, namespace=namespace)
            if merged(status, wanted) == status:
                return status
            assert status.get("phase") in set(FINISHED) - {phase}, status
            raise RuntimeError(f"{name} ended as {status}, not {wanted}")

        try:
            return eventually(check, timeout, what=f"{name} to have {wanted}")
        except (AssertionError, RuntimeError) as error:
            pods = self.kubelet.of_task(self.get(name, namespace=namespace).get("metadata", {}).get("uid"))
            logs = [f"{pod.name}:\n{pod.log()[-2000:]}" for pod in pods[-2:]]
            raise AssertionError("\n".join([str(error), self.operator.output()[-3000:], *logs])) from None

    def report(self, name: str, file: str = artifacts.REPORT, *, namespace: str = "") -> str:
        """report.md, or evidence.json, of a task that has finished."""
        return self._file(name, "report", file, namespace)

    def history(self, name: str, *, namespace: str = "") -> list[Object]:
        return json.loads(self._file(name, "history", artifacts.HISTORY, namespace))

    def pods(self, name: str, *, namespace: str = "") -> list[Object]:
        return self.all(PODS, namespace=namespace, labelSelector=f"{TASK_LABEL}={label_value(name)}")

    def events(self, name: str) -> list[Object]:
        return self.all(EVENTS, fieldSelector=f"involvedObject.name={name}")

    def sandboxes(self, name: str) -> list[Sandbox]:
        """Every pod that the task has had, with its process and its log."""
        return self.kubelet.of_task(self.uid(name))

    def writes(self) -> int:
        """How many times anybody has written a task's status, a pod, a Secret, a ConfigMap or an Event."""
        sample = r'^apiserver_request_total\{.*resource="(%s)".*verb="(POST|PUT|PATCH|DELETE)".*\} (\d+)$'
        kinds = "researchtasks|pods|secrets|configmaps|events"
        found = re.findall(sample % kinds, self.api.get("/metrics").text, re.MULTILINE)
        return sum(int(count) for *_, count in found)

    def sql(self, query: str, *params: object) -> list[tuple[Any, ...]]:
        """Run a statement as the database's owner."""
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(query.encode(), params or None)
            return cursor.fetchall() if cursor.description else []

    def _file(self, name: str, field: str, file: str, namespace: str) -> str:
        config_map = self.status(name, namespace=namespace)[field]["configMap"]
        text = artifacts.unpack(self.get(config_map, CONFIG_MAPS, namespace=namespace), file)
        assert text is not None, f"{config_map} has no {file}"
        return text
