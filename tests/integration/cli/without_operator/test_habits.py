"""What the plugin owes to anyone who knows kubectl."""

import json
import signal
import subprocess
from dataclasses import replace

import yaml

from tests.support.processes import free_port, run
from tests.support.proxy import Proxy
from tests.support.tools import require


def test_the_context_gives_the_namespace_and_flags_count_on_either_side_of_the_verb(
    plane, research, tmp_path
):
    config = json.loads(plane.kubeconfig.read_text())
    team = {"cluster": "test", "user": "test", "namespace": research.namespace}
    config["contexts"].append({"name": "team", "context": team})
    (path := tmp_path / "config").write_text(json.dumps(config))

    words = ["research", "--kubeconfig", path, "run", "Why is it so?", "--detach", "--context=team"]
    created = run(require("kubectl"), *words, env={"KUBECONFIG": str(tmp_path / "none")}).stdout

    [task] = plane.get("rt", "-n", research.namespace)["items"]
    assert created == f"researchtask.research-operator.dev/{task['metadata']['name']} created\n"
    assert task["metadata"]["name"].startswith("why-is-it-so-")


def test_a_dry_run_makes_nothing_and_prints_what_kubectl_applies(plane, research):
    printed = research("run", "--dry-run", "-", "--name=why", "--cost=0.5", input="Why?\nAnd how?\n").stdout
    assert research.json("run", "Why?", "--dry-run=server")["spec"]["profile"] == "default"
    assert "metadata.name" in research.error("run", "Why?", "--dry-run=server", "--name=No_Good", status=2)
    assert plane.get("rt", "-n", research.namespace)["items"] == []

    plane.kubectl("apply", "-f", "-", input=printed)
    assert plane.get("rt", "why", "-n", research.namespace)["spec"]["prompt"] == "Why?\nAnd how?"


def test_a_copy_keeps_the_profile_the_budget_and_an_approval_not_yet_given(research, operator):
    budget = {"steps": 3, "time": "5m"}
    operator.task("first", {"phase": "Failed"}, profile="big", budget=budget, approval="Required")
    spec = yaml.safe_load(research("retry", "first", "--steps=9", "--dry-run").stdout)["spec"]
    assert spec == {
        "from": {"task": "first"},
        "profile": "big",
        "budget": {"steps": 9, "time": "5m"},
        "approval": "Required",
    }


def test_what_cannot_be_done_is_one_line_that_says_why(research, operator):
    operator.task("running", {"phase": "Running"})
    operator.task("done")
    operator.finish("done", "# Done\n")

    assert '"nothing" not found' in research.error("watch", "nothing")
    assert "no report yet: it is Running" in research.error("report", "running")
    assert "does not ask for approval" in research.error("approve", "running")
    assert "has not finished" in research.error("retry", "running")
    assert "has no step 9" in research.error("rewind", "done", "--to", "9")
    assert f"retry done -n {research.namespace}" in research.error("suspend", "running", "done")
    assert operator.kubectl("get", "rt", "running", "-o", "jsonpath={.spec.suspend}").stdout == "false"


def test_a_refused_login_a_missing_right_and_a_dead_server_are_one_line_each(plane, research, operator):
    operator.kubectl("create", "serviceaccount", "nobody")
    for kubeconfig, words in [
        (plane.write_kubeconfig("wrong"), "log in again"),
        (plane.kubeconfig_for("nobody", research.namespace), "cannot get resource"),
        (plane.write_kubeconfig(plane.token, server=f"https://127.0.0.1:{free_port()}"), "cannot reach"),
    ]:
        assert words in replace(research, kubeconfig=kubeconfig).error("history", "any")


def test_ctrl_c_and_a_timeout_leave_the_task_running_and_say_how_to_return(research, operator):
    with research.start("run", "Why?", "--name=why") as running:
        running.says("Waiting for the operator")
        running.process.send_signal(signal.SIGINT)
        assert running.wait() == 130
        assert running.stderr.endswith(f"again: kubectl research watch why -n {research.namespace}\n")
        assert "Traceback" not in running.stderr
    assert "error: timed out" in research("watch", "why", "--timeout=1s", status=3).stderr
    assert "why" in operator.kubectl("get", "rt").stdout


def test_a_reader_that_leaves_early_causes_no_complaint(research, operator):
    operator.task("long")
    operator.finish("long", "A line of the report.\n" * 30_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(research.command("report", "long"), env=research.env, **pipes) as child:
        assert child.stdout.readline() == b"A line of the report.\n"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_watch_outlasts_an_outage_of_the_api_server(plane, research, operator):
    operator.task("why", {"phase": "Running"})
    with Proxy(plane.host, plane.port) as proxy:
        through = plane.write_kubeconfig(plane.token, server=proxy.url(plane.url))
        with replace(research, kubeconfig=through).start("watch", "why") as watching:
            watching.says("why: Running")
            proxy.cut()
            watching.says("Still trying")
            operator.finish("why", "# Because\n")
            proxy.restore()
            assert (watching.wait(), watching.stdout) == (0, "# Because\n")


def test_watch_ends_when_its_task_is_deleted_even_if_a_namesake_follows(plane, research, operator):
    operator.task("why", {"phase": "Running"})
    with Proxy(plane.host, plane.port) as proxy:
        through = plane.write_kubeconfig(plane.token, server=proxy.url(plane.url))
        with (
            research.start("watch", "why") as direct,
            replace(research, kubeconfig=through).start("watch", "why") as cut_off,
        ):
            direct.says("why: Running")
            cut_off.says("why: Running")
            proxy.cut()
            operator.kubectl("delete", "rt", "why")
            operator.task("why", {"phase": "Running"})
            proxy.restore()
            for watching in (direct, cut_off):
                assert watching.wait() == 1
                assert watching.stderr.endswith("error: why was deleted before it finished\n")


def test_kubectl_completes_verbs_flags_and_task_names(plane, research, operator):
    operator.task("idle-sessions", {"phase": "Running"})
    operator.task("other")

    def offered(*words):
        lines = plane.kubectl("__complete", "research", *words).stdout.splitlines()
        assert lines.pop() == ":4"
        return lines

    verbs = ["refresh", "replan", "report", "resume", "retract", "retry", "rewind"]
    assert [line.split()[0] for line in offered("re")] == verbs
    assert offered("changes", "-n", research.namespace, "id") == ["idle-sessions\tRunning"]
    assert offered("report", "x", "-o", "h") == ["html"]
    assert offered("watch", "-n", research.namespace, "id") == ["idle-sessions\tRunning"]
    assert offered("watch", "--context", "") == ["test"]
    assert offered("watch", "--context", "missing", "") == []


def test_a_plan_taller_than_the_terminal_is_shown_whole_while_it_awaits_approval(research, operator):
    plan = [f"Part {n}: " + "and so on, " * 25 + f"end-{n}." for n in range(20)]
    operator.task("why", {"phase": "AwaitingApproval", "plan": plan})
    sent = research.on_terminal("watch", "why", until="kubectl research approve why")
    assert [n for n in range(20) if f"end-{n}." not in sent] == []
    assert sent.rindex("\x1b[?25h") > sent.rindex("\x1b[?25l"), "the cursor is back"
