"""kubectl and helm, pointed at one cluster."""

import json
import secrets
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.support.processes import eventually, run
from tests.support.tools import require


class Kubernetes:
    """What the bare control plane and the full cluster have in common."""

    def __init__(self, kubeconfig: Path) -> None:
        self.kubeconfig = kubeconfig

    @property
    def env(self) -> dict[str, str]:
        """What to add to a child's environment so that it talks to this cluster."""
        return {"KUBECONFIG": str(self.kubeconfig)}

    def kubectl(
        self, *args: str | Path, input: str | None = None, check: bool = True, timeout: float = 300
    ) -> subprocess.CompletedProcess[str]:
        # The default cache is keyed by address, so it would outlive this cluster and describe the next.
        env = {**self.env, "KUBECACHEDIR": str(self.kubeconfig.parent / "kubectl-cache")}
        return run(require("kubectl"), *args, input=input, check=check, env=env, timeout=timeout)

    def helm(
        self, *args: str | Path, input: str | None = None, check: bool = True, timeout: float = 600
    ) -> subprocess.CompletedProcess[str]:
        return run(require("helm"), *args, input=input, check=check, env=self.env, timeout=timeout)

    def get(self, *args: str) -> dict[str, Any]:
        """`kubectl get … -o json`, parsed. Empty if a named object does not exist."""
        done = self.kubectl("get", *args, "--output=json", check=False)
        if "(NotFound)" in done.stderr:
            return {}
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def apply(self, *objects: Mapping[str, Any], namespace: str = "") -> None:
        manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.kubectl("apply", "-f", "-", *(["-n", namespace] if namespace else []), input=manifest)

    def create_namespace(self, name: str = "", *, labels: Mapping[str, str] | None = None) -> str:
        """Make a namespace, by default with a fresh name, and wait until it admits pods."""
        name = name or f"test-{secrets.token_hex(4)}"
        self.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}}
        )
        self._await_service_account(name)
        return name

    def _await_service_account(self, namespace: str) -> None:
        eventually(lambda: self.get("serviceaccount", "default", "-n", namespace), what="the default account")
