"""from.refresh and reissues, through the operator and a real runner with its own database role."""

import json

import pytest

from tests.support.model import Reply


def test_a_refresh_waits_for_its_source_and_publishes_what_changed(installation):
    source = installation.create(suspend=True)
    name = installation.create(from_={"task": source, "refresh": True})
    installation.wait(name, "Pending", reason="AwaitingSource")
    installation.edit(source, suspend=False)
    quiet = installation.wait(name, "Succeeded", reason="NothingChanged", usage={"tokens": 0})
    assert quiet["changes"] == {"changed": 0, "added": 0, "removed": 0, "unchecked": 0}
    assert installation.report(name) == installation.report(source)

    page = "/idle-session-timeout"
    installation.web.add_page(page, installation.web.page(page).replace("version 14", "version 15"))
    later = installation.create(from_={"task": name, "refresh": True})
    installation.wait(later, "Succeeded", reason="ReportReady", changes={"removed": 1})
    listed = installation.report(later, "changes.md")
    assert listed.index("version 14") < listed.index("version 15")
    actions = [line for step in installation.history(later) for line in step["actions"]]
    assert actions[0] == f"took over the report of {name}"
    assert any("again: " in line for line in actions)
    assert not any("finished the research" in line for line in actions)


def test_to_exclude_a_page_with_no_prompt_reissues_the_report(installation):
    source = installation.create()
    installation.wait(source, "Succeeded")
    cited = json.loads(installation.report(source, "evidence.json"))
    url = cited["sources"][0]["url"]
    installation.web.calls.clear()
    name = installation.create(from_={"task": source}, sources={"excludeUrls": [url]})
    changes = installation.wait(name, "Succeeded")["changes"]
    assert changes["removed"] + changes["changed"] == sum(it["sources"] == [1] for it in cited["claims"])
    assert (url in installation.report(name), url in installation.report(source)) == (False, True)
    assert not installation.web.calls


def test_a_task_without_a_report_cannot_be_refreshed(installation):
    installation.model.before = lambda call: Reply.error(401, "bad key")
    source = installation.create()
    name = installation.create(from_={"task": source, "refresh": True})
    assert source in installation.wait(name, "Failed", reason="NothingToRefresh")["message"]


def test_a_refresh_that_ended_after_the_backup_is_still_a_refresh_once_restored(installation):
    source = installation.create()
    name = installation.create(from_={"task": source, "refresh": True})
    installation.wait(name, "Succeeded")
    installation.operator.stop()
    installation.restore(name, phase="Running", reason="Running", report=None, changes=None)
    installation.restart_operator()
    installation.wait(name, "Succeeded", threadId=installation.uid(name), reason="NothingChanged")


def test_a_refresh_of_a_task_that_failed_before_it_had_a_question_has_nothing_to_refresh(installation):
    installation.create("empty", from_={"task": "empty", "refresh": True})
    installation.wait("empty", "Failed")
    name = installation.create(from_={"task": "empty", "refresh": True})
    installation.wait(name, "Failed", reason="NothingToRefresh")


@pytest.mark.parametrize("ring", [["alone"], ["one", "other"]])
def test_refreshes_that_wait_for_themselves_fail(installation, ring):
    for name, source in zip(ring, [*ring[1:], ring[0]], strict=True):
        installation.create(name, from_={"task": source, "refresh": True})
    for name in ring:
        installation.wait(name, "Failed", reason="NothingToRefresh")
