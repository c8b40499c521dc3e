"""What a real API server accepts, refuses and prints."""

import json
import re
import sys
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from research_core.api.base import API_VERSION
from research_core.api.schedule import ResearchSchedule
from research_core.api.task import MAX_PROMPT, MUTABLE_FIELDS, PLANNING_FIELDS, ResearchTask, TaskSpec
from tests.support.processes import eventually
from tests.support.tools import ROOT

SPACES = "".join(character for character in map(chr, range(sys.maxunicode + 1)) if character.isspace())
FULL = {
    "prompt": "Why?",
    "profile": "other",
    "depth": "deep",
    "outline": ["One"],
    "words": 500,
    "plan": {"questions": ["Who?"], "guidance": "Be brief."},
    "sources": {"urls": ["https://example.com/a"], "maxAge": "day"},
    "from": {"task": "earlier", "checkpoint": "1f0"},
    "deletionPolicy": "Retain",
    "budget": {"steps": 4, "tokens": 10**12, "cost": "0.50", "time": "1h30m"},
    "approval": "Required",
    "suspend": True,
    "priority": -5,
    "ttlSecondsAfterFinished": 0,
}
FROZEN = [field for field in FULL if field not in (*MUTABLE_FIELDS, *PLANNING_FIELDS)]
EDITED = {"outline": ["Two"], "words": 900, "plan": {"guidance": "Costs."}, "sources": {"maxAge": "year"}}


def task(spec):
    return {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": {"name": "a"}, "spec": spec}


def schedule(spec):
    own = {"schedule": "@daily", "timeZone": "Europe/London", "taskTemplate": {"spec": spec}}
    return task(own) | {"kind": "ResearchSchedule"}


def without(field):
    return {name: value for name, value in FULL.items() if name != field}


@pytest.fixture
def kubectl(api, namespace):
    return lambda *args: api.kubectl(*args, "-n", namespace).stdout


@pytest.fixture
def apply(api, namespace):
    """Applies a manifest, and returns the refusal: empty if there was none."""

    def apply(manifest, *flags):
        done = api.kubectl(
            "apply", "-n", namespace, "-f", "-", *flags, input=json.dumps(manifest), check=False
        )
        return done.stderr if done.returncode else ""

    return apply


def test_the_full_spec_of_these_tests_has_every_field():
    assert FULL.keys() == TaskSpec.model_validate(FULL).wire().keys()


@pytest.mark.parametrize(
    ("spec", "says"),
    [
        ({}, "prompt is required unless from is set"),
        ({"prompt": None}, "prompt is required unless from is set"),
        ({"prompt": ""}, "prompt must not be blank"),
        ({"prompt": SPACES}, "prompt must not be blank"),
        ({"prompt": " ", "from": {"task": "b"}}, "prompt must not be blank"),
        ({"prompt": "x" * (MAX_PROMPT + 1)}, "prompt: Too long"),
        ({"prompt": "x", "image": "mine"}, "unknown field"),
        ({"prompt": "x", "depth": "thorough"}, '"quick", "deep"'),
        ({"prompt": "x", "budget": {"steps": 0}}, "budget.steps"),
        ({"prompt": "x", "budget": {"cost": "$1"}}, "budget.cost"),
        ({"prompt": "x", "budget": {"time": "30"}}, "budget.time"),
        ({"prompt": "x", "budget": {"time": "30m\n"}}, "budget.time"),
        ({"prompt": "x", "sources": {"urls": ["example.com"]}}, "sources.urls[0]"),
        ({"prompt": "x", "sources": {"urls": ["https://example.com"] * 51}}, "at most 50"),
        ({"from": {"task": "other/b"}}, "from.task"),
    ],
)
def test_a_bad_spec_is_refused_with_the_reason(apply, spec, says):
    assert says in apply(task(spec))
    assert says in apply(schedule(spec))


@pytest.mark.parametrize(
    "spec",
    [
        FULL,
        {"from": {"task": "b"}},
        {"prompt": "😀" * MAX_PROMPT},
        {"prompt": " " * (MAX_PROMPT - 1) + "?"},
        {"prompt": "\x00"},
        {"prompt": "\u200b"},
        {"prompt": "x", "sources": {}, "budget": {}, "outline": []},
        {
            "prompt": "x",
            "sources": {"urls": None},
            "budget": None,
            "outline": None,
            "depth": None,
            "from": None,
        },
        {"prompt": "x", "budget": {"steps": 3.0, "tokens": 1e12}},
        {"prompt": "x", "sources": {"urls": ["HTTP://é\n"], "includeDomains": [" "]}, "outline": [" "]},
    ],
    ids=lambda spec: ascii(spec)[:60],
)
def test_what_is_accepted_fits_the_models_and_can_be_applied_again(apply, kubectl, spec):
    for manifest, model in ((task(spec), ResearchTask), (schedule(spec), ResearchSchedule)):
        assert apply(manifest) == ""
        assert apply(manifest) == ""
        model.model_validate(json.loads(kubectl("get", manifest["kind"], "a", "-o", "json")))


@pytest.mark.parametrize("spec", [FULL, {"prompt": "x", "sources": {}}])
def test_server_side_apply_can_be_repeated_too(apply, spec):
    assert [apply(task(spec), "--server-side") for _ in range(2)] == ["", ""]


@pytest.mark.parametrize("field", FROZEN)
@pytest.mark.parametrize("change", ["added", "removed"])
def test_a_frozen_field_can_be_neither_added_nor_removed(apply, field, change):
    first, second = (without(field), FULL) if change == "added" else (FULL, without(field))
    assert apply(task(first)) == ""
    assert re.findall(r"(\w+) cannot be changed, because", apply(task(second))) == [field]


@pytest.mark.parametrize("change", [{"prompt": "How?"}, {"from": {"task": "earlier"}}])
def test_a_frozen_field_cannot_be_edited(apply, change):
    assert apply(task(FULL)) == ""
    assert f"{next(iter(change))} cannot be changed" in apply(task(FULL | change))


def test_the_other_fields_can_come_and_go(apply):
    frozen = {field: FULL[field] for field in FROZEN}
    assert [apply(task(spec)) for spec in (frozen, FULL, frozen)] == ["", "", ""]


def test_the_plan_can_change_and_be_approved_at_once_until_the_research_starts(apply, kubectl):
    unplanned = {field: value for field, value in FULL.items() if field not in PLANNING_FIELDS}
    assert [apply(task(spec)) for spec in (unplanned, FULL)] == ["", ""]
    set_status(kubectl, "rt", {"phase": "Running", "progress": {"stage": "plan"}})
    assert apply(task(unplanned)) == ""
    set_status(kubectl, "rt", {"phase": "AwaitingApproval", "progress": {"stage": "approval"}})
    assert apply(task(FULL | EDITED | {"approval": "Approved"})) == ""


@pytest.mark.parametrize(
    "status", [{"phase": "Suspended", "progress": {"stage": "research"}}, {"phase": "Failed"}], ids=str
)
def test_the_plan_is_frozen_once_the_research_has_started_or_the_task_has_finished(apply, kubectl, status):
    apply(task(without("words")))
    set_status(kubectl, "rt", status)
    refusal = apply(task(without("plan") | {"outline": ["Two"], "sources": EDITED["sources"]}))
    refused = re.findall(r"spec\.(\w+): Forbidden: \1 cannot be changed, because the research", refusal)
    assert sorted(refused) == sorted(PLANNING_FIELDS)
    assert "Create a new task" in refusal
    assert apply(task(without("words") | {"priority": 1})) == ""


def test_the_largest_brief_is_within_the_cost_limit_of_the_rules(apply, kubectl):
    domains = ["d" * 253] * 100
    sources = {"urls": ["http://" + "u" * 1993] * 50, "includeDomains": domains, "excludeDomains": domains}
    plan = {"questions": [" " * 499 + "?"] * 10, "guidance": "g" * 4000}
    spec = FULL | {"sources": sources, "plan": plan, "outline": ["h" * 200] * 30}
    assert apply(task(spec), "--server-side") == ""
    set_status(kubectl, "rt", {"progress": {"stage": "write"}})
    assert apply(task(spec | {"priority": 1}), "--server-side") == ""


@pytest.mark.parametrize("blank", ["", SPACES, " \x00\x7f\u202e"], ids=["empty", "spaces", "controls"])
def test_a_blank_question_is_refused_by_the_crds_and_the_model_alike(apply, blank):
    spec = {"prompt": "Why?", "plan": {"questions": ["Who?", blank]}}
    for manifest in (task(spec), schedule(spec)):
        assert re.search(r"plan.questions\[1\]: .*a question must not be blank", apply(manifest))
    with pytest.raises(ValidationError, match="must not be blank"):
        TaskSpec.model_validate(spec)


def test_an_approved_task_takes_its_manifest_again(apply, kubectl):
    assert apply(task(FULL)) == ""
    kubectl("patch", "rt", "a", "--type=merge", "-p", '{"spec": {"approval": "Approved"}}')
    assert apply(task(FULL)) == ""


def test_a_schedules_template_is_not_frozen(apply):
    assert [apply(schedule(spec)) for spec in (FULL, {"prompt": "Something else?"})] == ["", ""]


def test_a_manifest_cannot_write_its_own_status(apply, kubectl):
    assert apply(task(FULL) | {"status": {"phase": "Succeeded"}}) == ""
    assert json.loads(kubectl("get", "rt", "a", "-o", "json"))["status"] == {"observedGeneration": -1}


def table(text):
    header, row = (line.split() for line in text.splitlines())
    return {name: cell for name, cell in zip(header, row, strict=True) if name not in ("NAME", "AGE")}


def set_status(kubectl, kind, status):
    kubectl("patch", kind, "a", "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))


def test_kubectl_get_shows_a_tasks_progress(apply, kubectl):
    apply(task(FULL))
    status = {
        "phase": "Succeeded",
        "reason": "ReportReady",
        "progress": {"stage": "done", "steps": 7, "pages": 2},
        "usage": {"tokens": 12_000_000, "cost": "0.12"},
        "citations": {"total": 9, "supported": 5, "matched": 3, "unsupported": 1},
    }
    set_status(kubectl, "rt", status)
    shown = {"PHASE": "Succeeded", "STAGE": "done", "STEPS": "7", "PAGES": "2", "TOKENS": "12000000"}
    shown |= {"SUPPORTED": "5", "MATCHED": "3", "UNSUPPORTED": "1"}
    assert table(kubectl("get", "rt")) == shown
    assert table(kubectl("get", "rt", "-o", "wide")) == shown | {"REASON": "ReportReady", "COST": "0.12"}


def test_kubectl_get_shows_a_schedules_last_and_next_run(apply, kubectl):
    apply(schedule(FULL))
    last, next_ = (f"{datetime.now(UTC) + timedelta(hours=hours):%FT%TZ}" for hours in (-20.5, 3.5))
    set_status(kubectl, "rsched", {"lastScheduleTime": last, "nextScheduleTime": next_})
    shown = {"SCHEDULE": "@daily", "ZONE": "Europe/London", "SUSPEND": "false", "LAST": "20h", "NEXT": next_}
    assert table(kubectl("get", "rsched")) == shown


def test_kubectl_explain_describes_a_field(api):
    # The API server publishes a CRD's schema a moment after it serves the resource.
    explained = eventually(lambda: api.kubectl("explain", "rt.spec.budget.steps").stdout, 60)
    assert "research turns" in explained


@pytest.mark.parametrize("name", ["task", "deep-task", "follow-up", "schedule", "documents"])
def test_an_example_is_accepted(kubectl, name):
    assert "created" in kubectl("apply", "-f", ROOT / "examples" / f"{name}.yaml")
