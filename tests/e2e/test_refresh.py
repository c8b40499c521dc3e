"""A report is brought up to date after one of its pages has changed."""

from tests.e2e.servers import PATIENCE
from tests.e2e.tasks import Task
from tests.support.processes import run

PAGE = "/idle-session-timeout"


def test_a_refresh_reports_the_one_claim_whose_page_has_changed(installed, cluster, namespace, servers):
    def research(*args):
        return run("kubectl", "research", *args, "-n", namespace, env=cluster.env, timeout=PATIENCE).stdout

    first = Task(cluster, namespace)
    report, page = first.report(), servers.web.page(PAGE)
    assert "version 14" in report

    servers.web.add_page(PAGE, page.replace("version 14", "version 15"))
    try:
        changes = research("refresh", first.name, "--name=again", "--watch")
    finally:
        servers.web.add_page(PAGE, page)

    # The stand-in model mends a claim by removing it.
    counts = first.get("researchtask", "again")["status"]["changes"]
    assert counts == {"changed": 0, "added": 0, "removed": 1, "unchecked": 0}
    assert changes.index("version 14") < changes.index("version 15")
    assert "version 14" not in research("report", "again")
    assert first.report() == report
