"""The cluster that hack/with-cluster started, whichever kind it is."""

import json
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.kubectl import Kubernetes
from tests.support.processes import run
from tests.support.tools import ROOT, MissingToolError

CHART = ROOT / "charts" / "research-operator"


class Cluster(Kubernetes):
    """Pods can reach any server that is bound to `host`."""

    def __init__(self) -> None:
        # KUBECONFIG alone is not enough: it may be someone's real cluster.
        if "CLUSTER_HOST" not in os.environ:
            raise MissingToolError("there is no test cluster: use `make test-e2e`")
        super().__init__(Path(os.environ["KUBECONFIG"]))
        self.kind = os.environ["CLUSTER"]
        self.host = os.environ["CLUSTER_HOST"]
        self.operator_image = os.environ["OPERATOR_IMAGE"]
        self.runner_image = os.environ["RUNNER_IMAGE"]

    @property
    def image_values(self) -> dict[str, Any]:
        """The chart's `images` value for the images that the node has."""
        images = {"operator": self.operator_image, "runner": self.runner_image}
        values = {
            name: dict(zip(("repository", "tag"), image.rsplit(":", 1), strict=True))
            for name, image in images.items()
        }
        return {**values, "pullPolicy": "IfNotPresent"}

    def install_chart(
        self, values: Mapping[str, Any], *, namespace: str, release: str = "research", chart: Path = CHART
    ) -> str:
        """Install or upgrade the chart with the built images, wait for it, and return what Helm printed."""
        return self.helm(
            *("upgrade", "--install", release, chart, "--namespace", namespace, "--create-namespace"),
            *("--values", "-", "--wait", "--timeout", "5m"),
            input=json.dumps({"images": self.image_values, **values}),
        ).stdout

    def freeze_kubelet(self) -> None:
        """Lose the node as far as the API server can tell. Its pods run on."""
        self._signal_kubelet(signal.SIGSTOP)

    def thaw_kubelet(self) -> None:
        self._signal_kubelet(signal.SIGCONT)
        self.kubectl("wait", "nodes", "--all", "--for=condition=Ready", "--timeout=2m")

    @contextmanager
    def frozen_kubelet(self) -> Iterator[None]:
        self.freeze_kubelet()
        try:
            yield
        finally:
            self.thaw_kubelet()

    def diagnose(self, namespace: str) -> str:
        """A namespace's pods, events and the end of each pod's log, to explain a failure."""
        commands = [("get", "pods"), ("events",)]
        for pod in self.kubectl("get", "pods", "-n", namespace, "-o", "name", check=False).stdout.split():
            commands.append(("logs", pod, "--all-containers", "--ignore-errors", "--tail=40"))
        parts = []
        for command in commands:
            done = self.kubectl(*command, "-n", namespace, "--request-timeout=10s", check=False)
            parts.append(f"$ kubectl {' '.join(command)} -n {namespace}\n{done.stdout}{done.stderr}")
        return "\n".join(parts)

    def _signal_kubelet(self, number: signal.Signals) -> None:
        if self.kind == "kind":
            run(
                "docker",
                "exec",
                os.environ["KIND_NODE"],
                "systemctl",
                "kill",
                f"--signal={number.name}",
                "kubelet",
            )
        else:
            os.kill(int(os.environ["KUBELET_PID"]), number)
