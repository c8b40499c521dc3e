"""The gateway as a process, a namespace with real accounts, and a stand-in for the operator's writes."""

import json
import secrets
import ssl
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import httpx
from playwright.sync_api import Page

from research_core.api.base import API_VERSION, GROUP
from research_core.api.evidence import Claim, Evidence, Source
from research_core.api.published import Step
from research_core.kube import artifacts
from research_core.report import changes
from tests.support import warm
from tests.support.control_plane import ControlPlane
from tests.support.fork_server import Fork, Hook
from tests.support.processes import Process, eventually, free_port

PATIENCE = 90
VIEW = ("get", "list", "watch")
EDIT = (*VIEW, "create", "patch", "delete")

PASSAGE = (
    "PostgreSQL ends idle sessions with the idle_session_timeout setting, which was added in version 14."
)
REPORT = """# Idle sessions

The setting was added in version 14 [1]. It defaults to 90 seconds [1] [⚠ unsupported].

## Sources

- [1] The manual — <https://docs.example/idle>
"""
SOURCE = Source(
    id=1, url="https://docs.example/idle", title="The manual", fetched_at=datetime.now(UTC), sha256="0" * 64
)
EVIDENCE = Evidence(
    sources=[SOURCE],
    claims=[
        Claim(text="The setting was added in version 14.", sources=[1], verdict="supported", passage=PASSAGE),
        Claim(text="It defaults to 90 seconds.", sources=[1], verdict="unsupported", reason="No 90 there."),
    ],
)


class Gateway(Process):
    def __init__(
        self, kubeconfig: Path, folder: Path, *args: str, port: int = 0, before: Hook | None = None
    ) -> None:
        self._before = before
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        log = folder / f"gateway-{secrets.token_hex(2)}.log"
        super().__init__(["--port", str(self.port), *args], log, env={"KUBECONFIG": str(kubeconfig)})
        self._clients: list[httpx.Client] = []
        self.wait_until(lambda: "listening" in self.output(), PATIENCE)

    def _spawn(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None) -> Fork:
        return warm.GATEWAY.start_logging_to(self.log, command, env, before=self._before)

    def __exit__(self, *_: object) -> None:
        for client in self._clients:
            client.close()
        self.stop()
        assert "Traceback" not in self.output(), self.output()[-5000:]

    def client(self, token: str | None = None, **headers: str) -> httpx.Client:
        if token is not None:
            headers["Authorization"] = f"Bearer {token}"
        # The URL is plain HTTP, and loading the trusted certificates takes longer than most requests.
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False, verify=False
        )
        self._clients.append(client)
        return client


class Team:
    """A namespace, as the cluster's admin sees it."""

    def __init__(self, plane: ControlPlane, namespace: str = "") -> None:
        self.admin = httpx.Client(
            base_url=plane.url,
            headers={"Authorization": f"Bearer {plane.token}"},
            verify=ssl.create_default_context(cafile=plane.ca_file),
            timeout=PATIENCE,
            trust_env=False,
        )
        self.namespace = namespace or f"team-{secrets.token_hex(4)}"
        if not namespace:
            self.send("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        self.api = f"/v1/namespaces/{self.namespace}/tasks"
        self.pages = f"/namespaces/{self.namespace}/tasks"
        self.core = f"/api/v1/namespaces/{self.namespace}"
        self.resources = f"/apis/{API_VERSION}/namespaces/{self.namespace}/researchtasks"
        self.schedules = f"/apis/{API_VERSION}/namespaces/{self.namespace}/researchschedules"
        self.watches = f"/namespaces/{self.namespace}/watches"

    def send(self, method: str, path: str, body: dict | None = None) -> dict:
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self.admin.request(method, path, json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def token(self, *verbs: str, reports: bool = True, name: str = "", watches: bool = False) -> str:
        """A new service account's. It may do `verbs` to tasks, or to schedules too, and read ConfigMaps."""
        metadata = {"metadata": {"name": (name := name or f"user-{secrets.token_hex(3)}")}}
        resources = ["researchtasks", "researchschedules"] if watches else ["researchtasks"]
        rules = [{"apiGroups": [GROUP], "resources": resources, "verbs": verbs}]
        if reports:
            rules.append({"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]})
        rbac = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{self.namespace}"
        self.send("POST", f"{self.core}/serviceaccounts", metadata)
        if verbs:
            self.send("POST", f"{rbac}/roles", metadata | {"rules": rules})
            subject = {"kind": "ServiceAccount", "name": name, "namespace": self.namespace}
            binding = {"roleRef": {"kind": "Role", "name": name}, "subjects": [subject]}
            self.send("POST", f"{rbac}/rolebindings", metadata | binding)
            eventually(lambda: self._may(name, verbs[0]), PATIENCE)
        return self.send("POST", f"{self.core}/serviceaccounts/{name}/token", {"spec": {}})["status"]["token"]

    def _may(self, account: str, verb: str) -> bool:
        what = {"group": GROUP, "resource": "researchtasks", "verb": verb, "namespace": self.namespace}
        spec = {"user": f"system:serviceaccount:{self.namespace}:{account}", "resourceAttributes": what}
        review = self.send("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})
        return review["status"]["allowed"]

    def create(self, name: str, *, labels: dict | None = None, **spec: object) -> str:
        metadata = {"name": name, "labels": labels or {}}
        body = {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": metadata}
        self.send("POST", self.resources, body | {"spec": {"prompt": "Why?", **spec}})
        return name

    def specs(self) -> dict[str, dict]:
        return {task["metadata"]["name"]: task["spec"] for task in self.send("GET", self.resources)["items"]}


class StandInOperator:
    """Writes what the operator would, at the moment that a test chooses."""

    def __init__(self, team: Team) -> None:
        self._team = team

    def status(self, name: str, **status: object) -> None:
        self._team.send("PATCH", f"{self._team.resources}/{name}/status", {"status": status})

    def history(self, name: str, *actions: str) -> None:
        began = datetime(2025, 1, 1, tzinfo=UTC)
        steps = [
            Step(
                step=n,
                checkpoint_id=f"c{n}",
                time=began + timedelta(seconds=7 * n),
                stage="research",
                actions=[a],
            )
            for n, a in enumerate(actions)
        ]
        self.files(f"{name}-history", {artifacts.HISTORY: json.dumps([step.wire() for step in steps])})
        self.status(name, history={"configMap": f"{name}-history"})

    def finish(
        self, name: str, report: str = REPORT, evidence: Evidence = EVIDENCE, **status: object
    ) -> None:
        files = {artifacts.REPORT: report, artifacts.EVIDENCE: json.dumps(evidence.wire())}
        if evidence.changes:
            files[artifacts.CHANGES] = changes.write(evidence.changes)
            status = {"changes": evidence.changes.counts.wire()} | status
        self.files(f"{name}-report", files)
        content = report.encode()
        published = {
            "configMap": f"{name}-report",
            "bytes": len(content),
            "sha256": sha256(content).hexdigest(),
        }
        self.status(name, **{"phase": "Succeeded", "report": published} | status)

    def files(self, config_map: str, files: dict[str, str]) -> None:
        path, body = (
            f"{self._team.core}/configmaps",
            {"metadata": {"name": config_map}, **artifacts.pack(files)},
        )
        if self._team.admin.post(path, json=body).status_code == 409:
            self._team.send("PUT", f"{path}/{config_map}", body)


def problem(response: httpx.Response, status: int) -> dict:
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["title"]
    assert body["detail"]
    return body


def fields(response: httpx.Response, status: int = 422) -> list[str]:
    return [error["field"] for error in problem(response, status)["errors"]]


def events(response: httpx.Response) -> Iterator[tuple[str, dict]]:
    """Each event's name and data, without the keep-alives."""
    assert response.status_code == 200, response.read()
    name = ""
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def sign_in(page: Page, token: str) -> None:
    page.goto("/")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Tasks").wait_for()
