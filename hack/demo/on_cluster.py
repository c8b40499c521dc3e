"""The demo as a user would do it: install the chart, apply a task, watch it and read the report."""

import os
import subprocess
import threading
from pathlib import Path
from typing import Any

import yaml

from hack.demo.console import DemoError, say
from hack.demo.profiles import KEY_SECRET
from tests.support.cluster import Cluster
from tests.support.processes import eventually
from tests.support.tools import ROOT, require

NAMESPACE = "research-system"
PATIENCE = 3600


def install(cluster: Cluster, profile: dict[str, Any], database_url: str) -> None:
    if "apiKeySecret" in profile["model"]:
        key = {KEY_SECRET["key"]: os.environ["OPENAI_API_KEY"]}
        cluster.apply(
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": KEY_SECRET["name"]},
                "stringData": key,
            }
        )

    say("helm install research charts/research-operator")
    cluster.create_namespace(NAMESPACE)
    try:
        cluster.install_chart(
            {"database": {"url": database_url}, "profiles": {"default": profile}}, namespace=NAMESPACE
        )
    except AssertionError as error:
        raise DemoError(f"{error}\n{cluster.diagnose(NAMESPACE)}") from None


def open_shell() -> None:
    say("This shell's kubectl uses the demo's cluster. `exit` removes the cluster and its database.")
    # Without the user's start-up files, which could point KUBECONFIG at a real cluster.
    subprocess.call(["bash", "--norc"], env={**os.environ, "PS1": "(demo) $ "})


def run(cluster: Cluster, task_file: Path) -> None:
    name = yaml.safe_load(task_file.read_bytes())["metadata"]["name"]
    say(f"kubectl apply -f {task_file.relative_to(ROOT)}")
    print(cluster.kubectl("apply", "-f", task_file).stdout, end="")
    say("kubectl get researchtasks --watch")
    status = _watch(cluster, name)
    if status["phase"] == "Failed":
        failure = next(it for it in status["conditions"] if it["type"] == "Failed")
        raise DemoError(
            f"the task failed: {failure['reason']}: {failure['message']}\n{cluster.diagnose('default')}"
        )

    config_map = status["report"]["configMap"]
    say(f"kubectl get configmap {config_map} -o jsonpath='{{.data.report\\.md}}'")
    print(cluster.get("configmap", config_map)["data"]["report.md"])


def _watch(cluster: Cluster, name: str) -> dict[str, Any]:
    """Show kubectl's own table until the task finishes, and return its last status."""
    shown = threading.Event()
    finished = {"Succeeded", "Partial", "Failed"}

    def echo(rows) -> None:
        for row in rows:
            print(row, end="", flush=True)
            if finished & set(row.split()):
                shown.set()

    def final_status() -> dict[str, Any] | None:
        status = cluster.get("researchtask", name).get("status", {})
        for condition in status.get("conditions", []):
            if (condition["type"], condition["status"]) == ("Stalled", "True") and status[
                "phase"
            ] not in finished:
                raise DemoError(f"the task is stalled: {condition['message']}")
        return status if status.get("phase") in finished else None

    with subprocess.Popen(
        [require("kubectl"), "get", "researchtasks", "--watch"], stdout=subprocess.PIPE, text=True
    ) as watch:
        threading.Thread(target=echo, args=[watch.stdout], daemon=True).start()
        try:
            status = eventually(final_status, PATIENCE, interval=3, what="the task to finish")
            shown.wait(5)
            return status
        finally:
            watch.terminate()
