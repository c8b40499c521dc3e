"""Attached files from the plugin to the report, with the real operator and runner."""

import pytest

from research_core.kube import uploads
from tests.integration.cli.plugin import Plugin
from tests.integration.operator.test_stalls import set_quota
from tests.support.processes import eventually

LEASE = "The lease on the Leeds warehouse ends on 31 March 2031, and either side may end it with notice.\n"
RENT = "The rent for the Leeds warehouse is 48,000 pounds a year, and it is paid at each quarter's start.\n"


@pytest.fixture
def research(installation):
    return Plugin(installation.plane.kubeconfig, installation.namespace)


def test_a_report_cites_attached_files_and_a_follow_up_adds_one(installation, research, tmp_path):
    for name, text in {"Mietvertrag für Leeds.txt": LEASE, "empty.txt": "", "rent.md": RENT}.items():
        (tmp_path / name).write_text(text)
    files = ("--attach", str(tmp_path / "Mietvertrag für Leeds.txt"), "--attach", str(tmp_path / "empty.txt"))
    done = research("run", "When does the Leeds warehouse lease end?", "--name", "lease", *files)

    assert "Mietvertrag für Leeds.txt" in done.stdout
    assert done.stderr.count("Unread: empty.txt") == 1
    assert [it["reason"] for it in installation.events("lease") if it["type"] == "Warning"] == [
        "SourceUnread"
    ]
    eventually(lambda: not installation.uploads())

    question = "What is the rent for the Leeds warehouse, and when does its lease end?"
    research("ask", "lease", question, "--name", "rent", "--watch", "--attach", str(tmp_path / "rent.md"))
    titles = {source["title"] for source in research.json("evidence", "rent")["sources"]}
    assert titles == {"Mietvertrag für Leeds.txt", "rent.md"}
    assert installation.web.calls == []


def test_a_quota_that_fills_half_way_leaves_nothing(installation, research, tmp_path):
    (tmp_path / "large.pdf").write_bytes(bytes(3 * uploads.PART_BYTES))
    set_quota(installation, configmaps="2")
    error = research.error("run", "Why?", "--use", "web", "--attach", str(tmp_path / "large.pdf"))
    assert "exceeded quota" in error
    assert error.endswith("no task is left.")
    assert installation.all() == installation.uploads() == []
