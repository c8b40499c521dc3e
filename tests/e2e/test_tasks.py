"""A task's life through the chart and real pods."""

import hashlib
import json
import re

import pytest
import yaml

from tests.e2e.release import NAMESPACE
from tests.e2e.servers import PATIENCE
from tests.e2e.tasks import Task
from tests.support.processes import eventually, run

pytestmark = pytest.mark.usefixtures("installed")

# Run in a pod, since only the cluster's own network has its Services and their names.
REQUEST = """
import json, sys, urllib.error, urllib.request
url, headers, body = json.load(sys.stdin)
try:
    reply = urllib.request.urlopen(urllib.request.Request(url, body and body.encode(), headers), timeout=60)
except urllib.error.HTTPError as error:
    reply = error
json.dump([reply.status, reply.read().decode(errors="replace")], sys.stdout)
"""


def request(cluster, url, headers=None, body=None):
    command = ("exec", "-i", "-n", NAMESPACE, "deploy/research-operator", "--", "python", "-c", REQUEST)
    return json.loads(cluster.kubectl(*command, input=json.dumps([url, headers or {}, body])).stdout)


def test_a_task_runs_to_a_report_that_kubectl_can_follow(cluster, namespace, servers):
    with servers.paused() as pause:
        task = Task(cluster, namespace)
        pause.wait()
        running = task.until(lambda status: status.get("progress", {}).get("pages") == 1)
        assert re.search(r"idle-sessions +Running +research +\d+ +1 +\d+", task.kubectl("get", "rt"))
        [pod] = task.pods()
    task.kubectl("wait", "rt", task.name, "--for=condition=Complete", f"--timeout={PATIENCE}s")

    status, report = task.status(), task.report()
    evidence = json.loads(task.get("configmap", "idle-sessions-report")["data"]["evidence.json"])
    fetched = [servers.web.url + path for path in servers.web.targets("page")]
    assert [source["url"] for source in evidence["sources"]] == fetched
    assert all(url in report for url in fetched)
    assert status["report"]["sha256"] == hashlib.sha256(report.encode()).hexdigest()
    assert status["citations"]["supported"] == len(evidence["claims"]) > 0
    assert (status["attempts"], status["progress"]["pages"], status["threadId"]) == (1, 2, task.uid)
    assert status["usage"]["tokens"] == sum(servers.model.billed[-len(servers.model.calls) :])

    log = task.kubectl("logs", "--follow", running["podName"])
    assert all(text in log for text in [*servers.web.targets("search"), *fetched, report.strip()])
    eventually(lambda: "ReportReady" in task.kubectl("events", f"--for=researchtask/{task.name}"), PATIENCE)

    [container] = pod["spec"]["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert container["resources"]["limits"] == {"memory": "512Mi"}
    assert not [it for it in pod["spec"].get("volumes", []) if "kube-api-access" in it["name"]]


def test_a_name_of_253_characters_works(undisturbed, cluster, namespace):
    assert Task(cluster, namespace, "a" * 62 + "." + "b" * 190).report() == undisturbed.report


def test_deleting_a_task_removes_its_pod_objects_thread_and_role(cluster, namespace, release, servers):
    finished = Task(cluster, namespace, "finished")
    finished.report()
    with servers.paused() as pause:
        running = Task(cluster, namespace, "running")
        pause.wait()
        assert all(release.rows("checkpoints", task.uid) for task in (finished, running))
        role = ("SELECT 1 FROM pg_roles WHERE rolname = %s", [f"research_{running.uid}"])
        assert release.postgres.sql(*role)

        running.kubectl("delete", "researchtasks", "--all")

        def left():
            names = set(running.kubectl("get", "pods,configmaps,secrets", "-o", "name").split())
            rows = [
                release.rows(table, task.uid) for table in ("runs", "pages") for task in (finished, running)
            ]
            return names - {"configmap/kube-root-ca.crt"} or any(rows) or release.postgres.sql(*role)

        eventually(lambda: not left(), PATIENCE, interval=0.5, what="everything to go")


def test_an_unknown_profile_shows_in_status(cluster, namespace):
    task = Task(cluster, namespace, profile="typo")
    assert "typo" in task.stalled("ProfileNotFound")
    assert task.pods() == []


def test_an_unschedulable_pod_shows_in_status(cluster, namespace):
    assert "node affinity/selector" in Task(cluster, namespace, profile="nowhere").stalled("Unschedulable")


def test_a_missing_secret_shows_in_status_until_it_is_made(cluster, namespace, servers):
    task = Task(cluster, namespace, profile="keyed")
    assert "research-model" in task.stalled("SecretMissing")
    task.kubectl("create", "secret", "generic", "research-model", "--from-literal=api-key=sk-test")
    task.report()
    assert {call.headers["Authorization"] for call in servers.model.calls} == {"Bearer sk-test"}


def test_the_plugin_runs_a_task(cluster, namespace, servers):
    done = run(
        "kubectl", "research", "run", "What is PgBouncer?", "-n", namespace, env=cluster.env, timeout=PATIENCE
    )
    assert f"{servers.web.url}/pgbouncer" in done.stdout
    [task] = cluster.get("researchtasks", "-n", namespace)["items"]
    assert task["status"]["phase"] == "Succeeded"


def test_the_doctor_finds_the_operator_and_probes_for_a_user_of_one_namespace(cluster, namespace, tmp_path):
    cluster.kubectl(
        "create",
        "rolebinding",
        "analyst",
        "--clusterrole=edit",
        f"--serviceaccount={namespace}:default",
        "-n",
        namespace,
    )
    config = yaml.safe_load(cluster.kubeconfig.read_bytes())
    token = cluster.kubectl("create", "token", "default", "-n", namespace).stdout.strip()
    config["users"][0]["user"] = {"token": token}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    done = run(
        "kubectl",
        "research",
        "doctor",
        "--probe",
        "-n",
        namespace,
        env={"KUBECONFIG": str(tmp_path / "kubeconfig")},
    )
    assert f"is running in {NAMESPACE}" in " ".join(done.stdout.split())
    assert "A runner logs in to Postgres" in done.stdout


def test_the_gateway_serves_a_report_to_a_token_with_the_edit_role(cluster, namespace, servers):
    def kubectl(*args):
        return cluster.kubectl(*args, "-n", namespace).stdout.strip()

    kubectl("create", "serviceaccount", "analyst")
    kubectl("create", "rolebinding", "analyst", "--clusterrole=edit", f"--serviceaccount={namespace}:analyst")
    analyst, stranger = (
        {"Authorization": f"Bearer {kubectl('create', 'token', name)}", "Content-Type": "application/json"}
        for name in ("analyst", "default")
    )
    tasks = f"http://research-gateway.{NAMESPACE}.svc/v1/namespaces/{namespace}/tasks"
    assert [request(cluster, tasks, headers)[0] for headers in ({}, stranger)] == [401, 403]

    status, body = request(cluster, tasks, analyst, json.dumps({"prompt": "What is PgBouncer?"}))
    assert status == 202, body
    name = json.loads(body)["name"]
    kubectl("wait", "rt", name, "--for=condition=Complete", f"--timeout={PATIENCE}s")
    status, report = request(cluster, f"{tasks}/{name}/report", analyst | {"Accept": "text/markdown"})
    assert status == 200
    assert f"{servers.web.url}/pgbouncer" in report

    # The image has no system fonts, its root is read-only, and it loads these libraries only now.
    for format, opening in (("pdf", "%PDF"), ("docx", "PK")):
        status, content = request(cluster, f"{tasks}/{name}/report?format={format}&passages=true", analyst)
        assert (status, content[: len(opening)]) == (200, opening), content
    call = {"name": "get_report", "arguments": {"name": name}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    accepting = analyst | {"Accept": "application/json, text/event-stream"}
    _, answer = request(cluster, f"http://research-gateway.{NAMESPACE}.svc/mcp", accepting, body)
    assert json.loads(answer)["result"]["structuredContent"]["markdown"] == report


def test_the_metrics_service_answers(cluster):
    status, metrics = request(cluster, f"http://research-operator.{NAMESPACE}.svc:8080/metrics")
    assert status == 200
    assert "research_leader 1.0" in metrics
