"""A task's sources: what it inherits, what its pod is given, and what its status says of them."""

import json
from dataclasses import replace

import pytest
from pydantic import ValidationError

from research_core.api.inheritance import inherit
from research_core.api.settings import Settings
from research_core.api.status import Unread
from research_core.api.task import MAX_EXCLUDED_URLS, MAX_FILES, Brief, ResearchTask
from research_operator.task import events, manifests, states
from research_operator.task.mounts import FoundDocument
from research_operator.task.observed import Obstacle
from research_operator.task.plan import plan
from research_operator.task.status import build
from tests.unit.operator.test_plan import NOW, PROFILE, SETTINGS, new, pod, running, task, thread

CONTRACTS, NOTES = [{"configMap": "contracts"}], [{"configMap": "notes"}]
RULES = {"includeDomains": ["a.test"], "maxAge": "day"}
CHOSEN = {"use": ["wiki"], "documents": CONTRACTS, "excludeUrls": ["a.test/1"]}
NEVER_MATCHES = {"sources": {"excludeDomains": ["wikipedia.*"]}}


def follow_up(sources):
    return task({"from": {"task": "a"}, "sources": sources}).spec


@pytest.mark.parametrize(
    ("own", "inherited"),
    [
        (None, RULES | CHOSEN),
        ({}, CHOSEN),
        ({"maxAge": "year"}, CHOSEN | {"maxAge": "year"}),
        ({"use": ["web"], "urls": []}, RULES | CHOSEN | {"use": ["web"]}),
        ({"use": [], "documents": []}, RULES | CHOSEN | {"use": [], "documents": []}),
        ({"documents": NOTES}, RULES | CHOSEN | {"documents": NOTES}),
        (
            {"excludeUrls": ["a.test/2", "a.test/1"]},
            RULES | CHOSEN | {"excludeUrls": ["a.test/1", "a.test/2"]},
        ),
        (
            {"use": ["web"], "excludeDomains": ["b.test"]},
            CHOSEN | {"use": ["web"], "excludeDomains": ["b.test"]},
        ),
    ],
)
def test_a_fork_inherits_the_sources_that_it_does_not_set(own, inherited):
    assert inherit({"prompt": "Earlier?", "sources": RULES | CHOSEN}, follow_up(own))["sources"] == inherited


def test_a_task_that_inherits_nothing_has_the_brief_of_its_spec():
    spec = task({"sources": {"excludeUrls": ["a.test/1", "a.test/1"]}}).spec
    assert inherit({}, spec) == spec.brief()


def test_excluded_urls_add_up_past_a_specs_limit_and_a_runner_still_reads_the_brief():
    brief = {}
    for generation in range(3):
        urls = [f"a.test/{generation}/{number}" for number in range(MAX_EXCLUDED_URLS)]
        brief = inherit(brief, follow_up({"excludeUrls": urls}))
    assert len(Brief.model_validate(brief).sources.exclude_urls) == 3 * MAX_EXCLUDED_URLS
    with pytest.raises(ValidationError, match="at most 200"):
        follow_up({"excludeUrls": [*urls, "a.test/more"]})


def environment(made):
    return {it["name"]: it.get("value") for it in made["spec"]["containers"][0]["env"]}


@pytest.mark.parametrize(
    ("annotations", "servers", "given"),
    [({}, [], []), ({}, ["b"], ["b"]), ({"research-operator.dev/probe": "true"}, [], ["a", "b"])],
)
def test_a_pod_gets_only_the_servers_that_its_task_uses_and_a_probe_all(annotations, servers, given):
    server = {"url": "http://mcp.test", "tools": ["search"], "tokenSecret": {"name": "s", "key": "k"}}
    profile = PROFILE | {"mcp": {"a": server, "b": server}}
    settings = Settings.model_validate({"runnerImage": "runner", "profiles": {"default": profile}})
    body = {"metadata": {"name": "t", "annotations": annotations}, "spec": {"prompt": "Why?"}}
    made = manifests.pod(ResearchTask.model_validate(body), settings, epoch=1, with_ca=False, servers=servers)
    variables = environment(made)
    assert list(json.loads(variables["RESEARCH_LAUNCH"])["profile"]["mcp"]) == given
    assert [it for it in variables if "MCP" in it] == [f"MCP_TOKEN_{name.upper()}" for name in given]


@pytest.mark.parametrize("letter", ["a", "$", '"', "契", "😀"])
def test_the_most_files_with_the_longest_names_fit_in_one_variable(letter):
    name = letter * 50_000 + ".xlsx"
    documents = [FoundDocument(f"{number:x>253}", name, ("a", "b")) for number in range(MAX_FILES)]
    made = manifests.pod(task(), SETTINGS, epoch=1, with_ca=False, documents=documents)
    launch = environment(made)["RESEARCH_LAUNCH"]
    assert len(launch.encode()) < 100 * 1024  # the rest is room for a large profile
    assert all(it["name"].endswith(f"{letter}.xlsx") for it in json.loads(launch)["attachments"])


def test_documents_are_mounted_read_only_and_cannot_wedge_a_pod():
    documents = [FoundDocument("contracts"), FoundDocument("up", "Q3 $(HOME).pdf", ("up", "up-2"))]
    made = manifests.pod(task(), SETTINGS, epoch=1, with_ca=False, documents=documents)
    volumes = [it["configMap"] for it in made["spec"]["volumes"] if "configMap" in it]
    assert volumes == [{"name": name, "optional": True} for name in ("contracts", "up", "up-2")]
    assert [it.get("readOnly") for it in made["spec"]["containers"][0]["volumeMounts"]] == [True] * 3
    assert json.loads(environment(made)["RESEARCH_LAUNCH"])["attachments"][1]["name"] == "Q3 $(HOME).pdf"


def test_an_inherited_server_that_the_profile_lacks_stalls_the_task():
    inherited = {"sources": {"use": ["wiki"]}}
    seen = running(thread=thread(brief={"prompt": "Why?"} | inherited, source_brief=inherited))
    state = plan(seen, NOW).state
    assert (state.reason, state.stalled) == ("McpServerNotFound", True)
    assert "profiles.default.mcp" in state.message


def test_a_task_that_waited_for_its_files_and_now_waits_for_a_slot_says_that_it_is_queued():
    assert plan(new(obstacle=Obstacle(states.AWAITING_DOCUMENTS, NOW)), NOW).state == states.QUEUED


def status_of(seen):
    return build(seen, plan(seen, NOW), None, NOW)


def test_a_rule_that_cannot_match_is_warned_of_from_the_first_status_until_it_is_mended():
    for seen in (new(NEVER_MATCHES), new(NEVER_MATCHES, reachable_since=None)):
        [warning] = status_of(seen).warnings
        assert "wikipedia.*" in warning
    mended = status_of(replace(new(), task=task(warnings=[warning]))).wire()
    assert not mended.keys() & {"warnings", "unread"}


def test_each_warning_and_unread_source_gets_one_event_and_outlasts_an_outage():
    unread = [Unread(source="scan.pdf", why="It has no text.")]
    troubled = thread(brief={"prompt": "Why?"} | NEVER_MATCHES, unread=unread, warnings=["The wiki failed."])
    first = status_of(new(NEVER_MATCHES))
    second = status_of(running(pod(), spec=NEVER_MATCHES, status=first.wire(), thread=troubled))
    away = status_of(running(spec=NEVER_MATCHES, status=second.wire(), thread=None, reachable_since=None))
    assert (away.warnings, away.unread) == ([*first.warnings, "The wiki failed."], unread)
    pairs = [(task().status, first), (first, second), (second, away), (away, second)]
    told = [it for pair in pairs for it in events.between(*pair) if it.reason.startswith("Source")]
    assert [it.message for it in told] == [*away.warnings, "scan.pdf: It has no text."]
    assert all(it.warning for it in told)
