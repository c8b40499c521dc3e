"""Ways to break a pod or the node of the test cluster."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from tests.support.cluster import Cluster
from tests.support.processes import eventually, run

Pod = dict[str, Any]

# The memory belongs to the container but to no process, so the kernel picks the runner as its victim.
_FILL_MEMORY = (
    "import os; file = os.memfd_create('fill'); [os.write(file, bytes(2**20)) for _ in range(1024)]"
)
_SIGNAL = """
pids=$(grep -ls "$2" /proc/[0-9]*/cgroup | cut -d/ -f3)
[ -n "$pids" ] && { kill -s "$1" $pids || true; }
"""


def _address(pod: Pod) -> tuple[str, ...]:
    return pod["metadata"]["name"], "-n", pod["metadata"]["namespace"]


def evict(cluster: Cluster, pod: Pod) -> bool:
    """As `kubectl drain` does. Like the next two, it returns whether the pod was still there."""
    name, _, namespace = _address(pod)
    eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
    path = f"/api/v1/namespaces/{namespace}/pods/{name}/eviction"
    return cluster.kubectl("create", "--raw", path, "-f", "-", input=eviction, check=False).returncode == 0


def force_delete(cluster: Cluster, pod: Pod) -> bool:
    return (
        cluster.kubectl("delete", "pod", *_address(pod), "--force", "--wait=false", check=False).returncode
        == 0
    )


def kill(cluster: Cluster, pod: Pod, signal: str = "KILL") -> bool:
    """Signal the processes of the pod's container from the node. From inside, its first one is immune."""
    container = pod["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2]
    assert container, "an empty id would match every process of the node"
    node = ("docker", "exec", os.environ["KIND_NODE"]) if cluster.kind == "kind" else ()
    return run(*node, "sh", "-c", _SIGNAL, "sh", signal, container, check=False).returncode == 0


def exhaust_memory(cluster: Cluster, pod: Pod) -> None:
    cluster.kubectl("exec", *_address(pod), "--", "python", "-c", _FILL_MEMORY, check=False)


def taint_as_unreachable(cluster: Cluster, pod: Pod) -> None:
    """What the node controller does after 50 silent seconds. Until then it takes the taint off again."""
    taint = "node.kubernetes.io/unreachable:NoExecute"
    cluster.kubectl("taint", "node", pod["spec"]["nodeName"], taint, "--overwrite")


@contextmanager
def lost_node(cluster: Cluster, pod: Pod) -> Iterator[None]:
    """Stop the kubelet. The node takes no pod until its taint is gone, or that one would be evicted too."""
    node = pod["spec"]["nodeName"]
    cluster.kubectl("cordon", node)
    try:
        with cluster.frozen_kubelet():
            yield
    finally:
        eventually(lambda: "NoExecute" not in str(cluster.get("node", node)["spec"]), 120, interval=0.5)
        cluster.kubectl("uncordon", node)


@contextmanager
def stand_in_node(cluster: Cluster) -> Iterator[None]:
    """A healthy node that takes no pods. When every node is lost, the node controller evicts nothing."""
    done = threading.Event()

    def beat() -> None:
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": f"{datetime.now(UTC):%FT%TZ}"}
        patch = json.dumps({"status": {"conditions": [ready]}})
        cluster.kubectl("patch", "node", "stand-in", "--subresource=status", "-p", patch)

    def keep_beating() -> None:
        while not done.wait(5):
            beat()

    cluster.apply(
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": "stand-in"},
            "spec": {"unschedulable": True},
        }
    )
    beat()
    heart = threading.Thread(target=keep_beating)
    heart.start()
    try:
        yield
    finally:
        done.set()
        heart.join()
        cluster.kubectl("delete", "node", "stand-in")
