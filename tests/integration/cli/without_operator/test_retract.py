"""`retract`: which reports it lists, and what `--reissue` creates."""

import json
import subprocess
from dataclasses import replace

import pytest

from research_core.api.base import API_VERSION
from research_core.api.names import SCHEDULE_LABEL
from research_core.kube.client import TASKS
from research_core.kube.schedules import SCHEDULED_AT_ANNOTATION
from tests.support.retractions import evidence_of
from tests.support.tools import ROOT

BAD, OTHER, GOOD = "https://www.bad.example/study/", "https://docs.bad.example/a", "https://notbad.example/"
CITING = evidence_of([BAD, GOOD, OTHER], {"Alone.": [1], "Both.": [1, 2], "Elsewhere.": [2]})


@pytest.fixture
def publish(operator):
    def publish(name, evidence=CITING, **spec):
        operator.task(name, **spec)
        operator.finish(name, "# Report", evidence=evidence)

    return publish


@pytest.fixture
def stored(api, research):
    return lambda: {
        it["metadata"]["name"]: it for it in api.get(TASKS.path(research.namespace)).json()["items"]
    }


def reissues(tasks):
    return {it["spec"]["from"]["task"]: it for it in tasks.values() if "from" in it["spec"]}


def test_it_lists_the_claims_that_rest_on_the_source_and_changes_nothing(research, operator, publish, stored):
    publish("cites")
    publish("only-read", evidence_of([BAD, GOOD], {"Elsewhere.": [2]}))
    publish("lost")
    operator.kubectl("delete", "configmap", "lost")
    operator.task("running", {"phase": "Running"})
    before = stored()

    done = research("retract", "<BAD.example/study?utm_source=mail>.")
    assert done.stdout.splitlines() == [
        "cites: Why?",
        f"  Cites [1] {BAD}",
        "  1 claim rests on it alone:",
        "    - Alone.",
        "  1 claim cites it beside another source.",
        "",
    ]
    assert "lost could not be searched: lost has no evidence: the ConfigMap lost is missing" in done.stderr
    assert "Not finished, and so not searched: running." in done.stderr
    assert "Searched 2 reports: 1 cites it. 1 could not be searched." in done.stderr

    home = research("retract", "https://www.bad.example/")
    assert home.stdout == ""
    assert "the home page https://www.bad.example/\nFor the whole site, give bad.example" in home.stderr
    assert stored() == before


def test_a_report_of_the_first_release_is_searched(research, publish):
    publish("old", json.loads((ROOT / "tests/fixtures/0.1.0/published/evidence.json").read_bytes()))
    [report] = research.json("retract", "stand-in-web.invalid/idle-in-transaction")["reports"]
    assert [claim["sources"] for claim in report["claims"]] == [[2], [2]]
    assert report["sharedClaims"] == 1


def test_a_reissue_excludes_all_that_was_read_of_a_domain_and_is_made_once(
    research, operator, publish, stored
):
    publish("one", profile="big", budget={"steps": 3}, depth="deep", sources={"includeDomains": ["example"]})
    before = stored()["one"]
    created = research("retract", "bad.example", "--reissue", input="y\n").stdout
    new = reissues(stored())["one"]
    name = new["metadata"]["name"]
    assert created.endswith(f"/{name} created\n")
    assert new["spec"]["from"] == {"task": "one"}
    assert {key: it for key, it in new["spec"]["sources"].items() if it} == {"excludeUrls": [BAD, OTHER]}
    assert (new["spec"]["profile"], new["spec"]["budget"]) == ("big", {"steps": 3})

    assert f"Already reissued as {name} (Pending)." in research("retract", BAD, "--reissue").stdout
    assert stored().keys() == {"one", name}

    operator.status(name, phase="Failed")
    [report] = research.json("retract", "bad.example", "--reissue", "--yes")["reports"]
    assert report["reissue"]["created"]
    assert stored().keys() - {"one", name} == {report["reissue"]["task"]}
    assert stored()["one"] == before

    operator.finish(report["reissue"]["task"], "# Report", evidence=evidence_of([GOOD], {"Elsewhere.": [1]}))
    listed = research("retract", GOOD, "--reissue", "--yes").stdout
    assert f"Replaced by {report['reissue']['task']}, so it gets no" in listed
    assert len(reissues(stored())[report["reissue"]["task"]]["metadata"]["name"]) == len(name)


def test_nothing_is_created_without_a_yes(research, publish, stored):
    publish("one")
    assert "add --yes" in research("retract", BAD, "--reissue", status=1).stderr
    declined = research("retract", BAD, "--reissue", "-o", "json", input="no\n", status=1)
    assert declined.stderr.index("- Alone.") < declined.stderr.index("Reissue 1 report")
    research.on_terminal("retract", BAD, "--reissue", until="[y/N]")
    assert stored().keys() == {"one"}


def test_two_people_who_retract_at_once_make_one_reissue(research, publish, stored):
    publish("one")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(research.command("retract", BAD, "--reissue"), env=research.env, **pipes) as slower:
        assert slower.stdout.readline() == b"one: Why?\n"
        research("retract", BAD, "--reissue", "--yes")
        slower.communicate(b"yes\n")
    assert (slower.returncode, len(stored())) == (0, 2)


def run_of(operator, publish, name, *, report="Changes", last):
    """A finished run of a schedule of its own."""
    spec = {"schedule": "@daily", "report": report, "taskTemplate": {"spec": {"prompt": "Why?"}}}
    kind = {"apiVersion": API_VERSION, "kind": "ResearchSchedule"}
    body = json.dumps(kind | {"metadata": {"name": name}, "spec": spec})
    uid = operator.kubectl("create", "-f", "-", "-o", "jsonpath={.metadata.uid}", input=body).stdout
    status = json.dumps({"status": {"lastReport": last}})
    operator.kubectl("patch", "researchschedule", name, "--subresource=status", "--type=merge", "-p", status)
    publish(name)
    metadata = {
        "ownerReferences": [kind | {"name": name, "uid": uid, "controller": True}],
        "labels": {SCHEDULE_LABEL: name},
        "annotations": {SCHEDULED_AT_ANNOTATION: "2026-01-01T00:00:00Z", "team": "a"},
    }
    operator.kubectl("patch", "rt", name, "--type=merge", "-p", json.dumps({"metadata": metadata}))
    return metadata


def test_only_the_reissue_of_a_watchs_last_report_joins_its_schedule(research, operator, publish, stored):
    kept = run_of(operator, publish, "last", last="last")
    run_of(operator, publish, "older", last="another")
    run_of(operator, publish, "full", report="Full", last="full")
    research("retract", BAD, "--reissue", "--yes")
    made = {name: it["metadata"] for name, it in reissues(stored()).items()}
    assert (made["last"]["ownerReferences"], made["last"]["labels"]) == (
        kept["ownerReferences"],
        kept["labels"],
    )
    assert made["last"]["annotations"]["team"] == "a"
    assert SCHEDULED_AT_ANNOTATION not in made["last"]["annotations"]
    assert not kept.keys() & {*made["older"], *made["full"]}


def test_whoever_refreshes_a_watchs_last_report_is_told_how_to_run_the_watch(research, operator, publish):
    run_of(operator, publish, "last", last="last")
    assert "To run the watch now: kubectl research trigger last" in research("refresh", "last").stderr


def test_a_refusal_stops_no_other_report_and_fails_the_command(plane, research, operator, publish, stored):
    run_of(operator, publish, "a-watched", last="a-watched")
    publish("b-plain")
    publish("c-hidden")
    operator.kubectl("create", "serviceaccount", "user")
    readable = ["--resource-name=a-watched", "--resource-name=b-plain"]
    for role, rule in {
        "tasks": ["--verb=list,create", "--resource=researchtasks"],
        "reports": ["--verb=get", "--resource=configmaps", *readable],
    }.items():
        operator.kubectl("create", "role", role, *rule)
        account = f"--serviceaccount={research.namespace}:user"
        operator.kubectl("create", "rolebinding", role, f"--role={role}", account)
    limited = replace(research, kubeconfig=plane.kubeconfig_for("user", research.namespace))

    assert "the list is incomplete" in limited("retract", BAD, status=1).stderr
    result = limited.json("retract", BAD, "--reissue", "--yes", status=1)
    assert "forbidden" in result["reports"][0]["error"]
    assert [it["task"] for it in result["unreadable"]] == ["c-hidden"]
    assert reissues(stored()).keys() == {"b-plain"}


def test_text_from_a_report_drives_no_terminal_and_forges_no_line(research, publish):
    hostile = "a\x1b[2J\x9b\u202e\nforged: line"
    publish("odd", evidence_of([f"mcp://wiki/{hostile}"], {hostile: [1]}), prompt=hostile)
    shown = research.on_terminal("retract", "mcp://wiki")
    assert shown.count("a[2J forged: line") == 3
    assert all(line.isprintable() for line in shown.split("\n"))
