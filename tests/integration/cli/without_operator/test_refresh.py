"""`refresh` and `changes`, and how a refresh's end is shown."""

import yaml

CHANGED = {
    "earlierTask": "first",
    "isRefresh": True,
    "counts": {"changed": 1, "unchecked": 2},
    "claims": [{"kind": "changed", "before": "It costs 5.", "after": "It costs 7.\x1b[2J"}],
}
NOTHING = {"earlierTask": "first", "isRefresh": True, "counts": {"changed": 0}}
REFRESH = {"prompt": None, "from": {"task": "first", "refresh": True}}


def test_a_refresh_keeps_the_profile_and_takes_the_flags_of_a_retry(research, operator):
    operator.task("first", profile="big", budget={"steps": 3, "time": "5m"}, depth="deep", words=500)
    operator.finish("first", "# Report", phase="Partial")
    assert yaml.safe_load(research("refresh", "first", "--steps=9", "--dry-run").stdout)["spec"] == {
        "from": {"task": "first", "refresh": True},
        "profile": "big",
        "budget": {"steps": 9, "time": "5m"},
    }
    assert research("refresh", "first", "--name=second").stdout.endswith("/second created\n")


def test_a_task_without_a_report_is_not_refreshed(plane, research, operator):
    operator.task("running", {"phase": "Running"})
    operator.task("failed", {"phase": "Failed"})
    assert "no report to refresh yet: it is Running" in research.error("refresh", "running")
    assert "it failed. To go on from there: kubectl research retry" in research.error("refresh", "failed")
    assert len(plane.get("rt", "-n", research.namespace)["items"]) == 2


def test_refreshing_a_reissued_report_warns_of_the_withdrawn_source(research, operator):
    operator.task("first")
    operator.finish("first", "# Report")
    sources = {"excludeUrls": ["https://bad.example/"]}
    operator.task("without", prompt=None, sources=sources, **{"from": {"task": "first"}})
    assert "warning: first was reissued as without" in research("refresh", "first").stderr


def test_waiting_for_a_refresh_ends_with_what_changed(research, operator):
    operator.task("first")
    operator.finish("first", "# Old report")
    with research.start("refresh", "first", "--name=second", "--watch") as refresh:
        refresh.says("Waiting for the operator")
        operator.finish("second", "# New report", changes=CHANGED)
        assert refresh.wait() == 0
        assert "Changes: 1 changed, 2 unchecked." in refresh.stderr
        assert "For the whole report: kubectl research report second" in refresh.stderr
        assert refresh.stdout.startswith("# What changed since first")
        assert refresh.stdout == research("changes", "second").stdout
    shown = research.on_terminal("watch", "second")
    assert all(words in shown for words in ("Changes: 1 changed, 2 unchecked.", "It costs 5.", "It costs 7."))
    assert "\x1b[2J" not in shown
    assert research.json("changes", "second")["claims"][0]["before"] == "It costs 5."


def test_that_nothing_changed_is_good_news(research, operator):
    operator.task("second", **REFRESH)
    operator.finish("second", "# Report", changes=NOTHING, reason="NothingChanged")
    assert "Nothing has changed: the report still stands." in research("watch", "second").stderr
    assert "\x1b[32mNothing has changed" in research.on_terminal("watch", "second")


def test_a_task_without_changes_says_why(research, operator):
    operator.task("first")
    operator.finish("first", "# Report")
    operator.task("second", {"phase": "Running"}, **REFRESH)
    refusal = research.error("changes", "first", "-o", "json")
    assert "neither a refresh nor a reissue" in refusal
    assert "kubectl research refresh first --watch" in refusal
    assert "no changes yet: it is Running" in research.error("changes", "second")


def test_evidence_says_why_a_claim_was_not_checked_again(research, operator):
    claim = {"text": "Cats hum.", "sources": [1], "verdict": "supported", "unchecked": "Its source is down."}
    operator.task("second", **REFRESH)
    operator.finish("second", "Text.", evidence={"claims": [claim]})
    assert "  unchecked: Its source is down.\n" in research("evidence", "second").stdout
