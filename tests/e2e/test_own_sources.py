"""A task on the user's own sources, through the plugin and an eviction."""

import json
import random
import threading
from collections import Counter

from research_core.api.names import DOCUMENT_LABEL, TASK_LABEL
from tests.e2e import faults
from tests.e2e.servers import PATIENCE
from tests.support import files
from tests.support.mcp_server import TOKEN
from tests.support.model import Reply
from tests.support.processes import eventually, run

NOTICE = "Either party may end the hosting contract with 90 days of written notice"
REPORT = (
    f"# Hosting\n\n{NOTICE} [1]. Lyon has 73 servers [2]. "
    "Our production PostgreSQL servers end idle sessions after 45 minutes [3]."
)
TURNS = [("wiki__search", {"query": "idle sessions"}), ("wiki__fetch", {"id": "db-timeouts"})]


def test_an_evicted_task_cites_a_word_file_a_workbook_and_an_mcp_server(
    installed, cluster, namespace, servers, tmp_path, monkeypatch
):
    def kubectl(*args):
        return run("kubectl", *args, "-n", namespace, env=cluster.env, timeout=PATIENCE).stdout

    def items(kind, label):
        return cluster.get(kind, "-l", label, "-n", namespace)["items"]

    half_way, evicted = threading.Event(), threading.Event()

    def script(call):
        if call.kind != "research":
            return call.kind == "write" and Reply.message(REPORT)
        if turn := next((turn for turn in TURNS if not call.made(turn[0])), None):
            return Reply.calls(turn)
        half_way.set()
        evicted.wait(PATIENCE)
        return Reply.calls(("write_report", {}))

    monkeypatch.setattr(servers.model, "before", script)
    contract, fleet = tmp_path / "Hosting contract.docx", tmp_path / "fleet.xlsx"
    contract.write_bytes(files.word(["Signed by both parties.", "\f", "# Notice", f"{NOTICE}."]))
    # The padding makes it travel in two parts.
    book = files.parts_of(
        files.workbook({"Cover": [["Fleet"]], "Sites": [["Site", "Servers"], ["Lyon", 73]]})
    )
    fleet.write_bytes(files.zipped(book | {"xl/media/logo.png": random.Random(0).randbytes(1_200_000)}))
    kubectl("create", "secret", "generic", "wiki", f"--from-literal=token={TOKEN}")
    kubectl(
        *("research", "run", "What do we host, and on what terms?", "--name=hosting", "--detach"),
        *("--profile=own", "--use=wiki", f"--attach={contract}", f"--attach={fleet}"),
    )

    assert half_way.wait(PATIENCE)
    assert len(items("configmaps", DOCUMENT_LABEL)) == 3
    [pod] = items("pods", TASK_LABEL)
    assert faults.evict(cluster, pod)
    eventually(lambda: "SIGTERM" in kubectl("logs", pod["metadata"]["name"]), PATIENCE, interval=0.5)
    evicted.set()
    kubectl("wait", "--for=condition=Complete", "researchtask/hosting", f"--timeout={PATIENCE}s")

    status = cluster.get("researchtask", "hosting", "-n", namespace)["status"]
    assert (status["phase"], status["attempts"], status["citations"]["supported"]) == ("Succeeded", 2, 3)
    evidence = json.loads(kubectl("research", "evidence", "hosting", "-o", "json"))
    titles = {source["id"]: source["title"] for source in evidence["sources"]}
    assert [(titles[claim["passageSource"]], claim.get("location")) for claim in evidence["claims"]] == [
        ("Hosting contract.docx", "page 2"),
        ("fleet.xlsx", "sheet Sites"),
        ("Our PostgreSQL timeouts", None),
    ]
    assert Counter(call.tool for call in servers.wiki.calls) == {"search": 1, "fetch": 1}
    assert (servers.model.kinds().count("research"), servers.web.calls) == (3, [])
    eventually(lambda: not items("configmaps", DOCUMENT_LABEL), PATIENCE, what="the uploads to be deleted")
