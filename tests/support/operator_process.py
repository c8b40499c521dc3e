"""The real operator as a local process, with no more rights than the chart gives it."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from research_core.api.base import GROUP
from tests.support import warm
from tests.support.control_plane import ControlPlane
from tests.support.fork_server import Fork
from tests.support.processes import Process, free_port
from tests.support.tools import require

_SERVED = (
    (GROUP, "researchtasks", "get list watch create delete"),
    (GROUP, "researchschedules", "get list watch"),
    (GROUP, "researchtasks/status researchschedules/status", "update"),
    (GROUP, "researchtasks/finalizers researchschedules/finalizers", "update"),
    ("", "pods", "get list watch create delete"),
    ("", "secrets", "create update delete"),
    ("", "configmaps", "get create update delete"),
    ("", "events", "create"),
)
_AT_HOME = (
    ("coordination.k8s.io", "leases", "get create update"),
    ("", "configmaps", "get create update"),
    ("", "secrets", "get"),
)


def grant(plane: ControlPlane, home: str, namespaces: Sequence[str]) -> str:
    """Make the operator's service account in `home`, and return its token. No namespaces means all."""
    account = {"kind": "ServiceAccount", "name": "operator", "namespace": home}
    objects = [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "operator", "namespace": home}}
    ]
    for namespace, rights in [
        (home, _AT_HOME),
        *((namespace, _SERVED) for namespace in namespaces or [None]),
    ]:
        kind = "Role" if namespace else "ClusterRole"
        metadata = {"name": f"operator-{secrets.token_hex(4)}", "namespace": namespace}
        common = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": metadata}
        rules = [{"apiGroups": [it[0]], "resources": it[1].split(), "verbs": it[2].split()} for it in rights]
        reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": metadata["name"]}
        objects.append(common | {"kind": kind, "rules": rules})
        objects.append(common | {"kind": f"{kind}Binding", "roleRef": reference, "subjects": [account]})
    plane.apply(*objects)
    return plane.token_for("operator", home)


class Operator(Process):
    """One replica. Another with the same `identity` is the same pod, restarted."""

    def __init__(self, config: Path, *, identity: str, env: Mapping[str, str]) -> None:
        self.identity = identity
        self.port = free_port()
        command = [require("research-operator"), "run", "--config", config]
        command += ["--host", "127.0.0.1", "--port", str(self.port)]
        super().__init__(command, config.parent / f"{identity}.log", env={**env, "POD_NAME": identity})

    def probe(self, path: str) -> int | None:
        """The HTTP status; None if nothing listens."""
        try:
            return self._get(path).status_code
        except httpx.TransportError:
            return None

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self._get("/metrics").text)
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def _get(self, path: str) -> httpx.Response:
        return httpx.get(f"http://127.0.0.1:{self.port}{path}", trust_env=False, timeout=30, verify=False)


class ForkedOperator(Operator):
    """Forked from a process that has done its imports."""

    def _spawn(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None) -> Fork:
        return warm.OPERATOR.start_logging_to(self.log, command[1:], env, cwd=cwd)
