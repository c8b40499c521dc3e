"""What a watch's next run is, and which of its runs it keeps and lists."""

from datetime import UTC, datetime, timedelta

import pytest

from research_core.api.schedule import ResearchSchedule
from research_core.api.task import ResearchTask
from research_core.kube.chain import chain_of
from research_core.kube.schedules import WATCH_ANNOTATION, is_run_of, is_watch, triggered_task
from research_operator.schedule.plan import plan, surplus
from research_operator.schedule.runs import Run
from research_operator.schedule.status import next_status

START = datetime(2026, 6, 1, 8, 30, tzinfo=UTC)
FROM_X = {"from": {"task": "x", "refresh": True}}
PAGE = "https://example.com/retracted"


class Watch:
    """A schedule and its namespace's tasks. As the operator would, it writes status after each change."""

    def __init__(self, template=None, **spec):
        self.template, self.tasks, self.now = dict(template or {"prompt": "News?"}), {}, START
        self.body = {
            "metadata": {"name": "news", "namespace": "a", "uid": "1", "creationTimestamp": START},
            "spec": {"schedule": "@hourly", "report": "Changes", "taskTemplate": {"spec": self.template}},
        }
        self.body["spec"] |= spec

    @property
    def schedule(self):
        return ResearchSchedule.model_validate(self.body)

    @property
    def chain(self):
        return chain_of(self.schedule, self.tasks.values())

    @property
    def runs(self):
        return [Run.of(task) for task in self.tasks.values() if is_run_of("1", task)]

    def decide(self):
        chain = self.chain if is_watch(self.body) else None
        return plan(self.schedule, self.runs, self.now + timedelta(hours=1), chain)

    def add(self, name, spec, **metadata):
        self.now += timedelta(seconds=1)
        metadata |= {"name": name, "uid": name, "creationTimestamp": self.now.isoformat()}
        self.tasks[name] = {"metadata": metadata, "spec": dict(spec)}
        ResearchTask.model_validate(self.tasks[name])

    def start(self, name):
        made = triggered_task(self.body, name, self.chain.basis)
        self.add(made["metadata"].pop("name"), made["spec"], **made["metadata"])
        return made["spec"]

    def finish(self, name, phase="Succeeded", reason="ReportReady", **counts):
        self.now += timedelta(seconds=1)
        status = {"phase": phase, "reason": reason, "completionTime": self.now.isoformat()}
        has_changes = "from" in self.tasks[name]["spec"] and phase != "Failed"
        self.tasks[name]["status"] = status | ({"changes": counts} if has_changes else {})
        self.tasks[name]["status"]["question"] = self.template.get("prompt")
        status = next_status(self.schedule.status, self.decide(), self.runs, generation=1, now=self.now)
        self.body["status"] = status.wire()

    def run(self, name, *ending, **counts):
        spec = self.start(name)
        self.finish(name, *ending, **counts)
        return spec

    def reissue(self, name, source, page=PAGE):
        inherited = {key: value for key, value in self.tasks[source]["metadata"].items() if key != "name"}
        self.add(name, {"from": {"task": source}, "sources": {"excludeUrls": [page]}}, **inherited)

    def surplus(self):
        return sorted(run.name for run in surplus(self.schedule.spec, self.runs, self.chain.needed))


def watch_of_x(*ending):
    watch = Watch(FROM_X)
    watch.add("x", {"prompt": "News?"})
    watch.finish("x", *ending)
    return watch


def test_the_first_run_is_the_template_and_later_ones_refresh_with_its_settings():
    kept = {"profile": "big", "budget": {"steps": 9}, "priority": 3, "ttlSecondsAfterFinished": 60}
    kept["sources"] = {"excludeUrls": [PAGE], "maxAge": "week"}
    asked = {"prompt": "News?", "depth": "deep", "outline": ["A"], "words": 99, "plan": {"guidance": "B"}}
    watch = Watch(kept | asked | {"approval": "Required"})
    assert watch.run("a") == watch.template
    assert watch.run("b") == kept | {"from": {"task": "a", "refresh": True}}


def test_a_failed_run_is_passed_over_and_a_partial_one_is_a_good_report():
    watch = Watch()
    watch.run("a", "Failed", "NoEvidence")
    assert watch.run("b") == watch.template
    watch.run("c", "Failed", "ModelUnavailable")
    assert watch.run("d", "Partial", "BudgetExhausted")["from"]["task"] == "b"
    assert watch.chain.last_report == "d"


def test_a_deleted_report_gives_way_to_the_one_before_and_then_to_the_template():
    watch = Watch()
    watch.run("a")
    watch.run("b")
    watch.tasks["b"]["metadata"]["deletionTimestamp"] = START.isoformat()
    assert watch.chain.last_report == "a"
    del watch.tasks["a"]
    assert watch.start("c") == watch.template


@pytest.mark.parametrize(
    ("edit", "last_report"),
    [
        ({"prompt": "Other news?"}, None),
        ({"depth": "deep"}, None),
        ({"outline": ["Summary"]}, None),
        ({"depth": "quick", "outline": []}, "b"),
        ({"budget": {"steps": 5}, "profile": "big", "sources": {"excludeDomains": ["a.org"]}}, "b"),
    ],
)
@pytest.mark.parametrize("before", ["Full", "Changes"])
def test_only_an_edit_of_the_question_starts_a_new_report(before, edit, last_report):
    watch = Watch(report=before)
    watch.run("a")
    watch.run("b")
    watch.body["spec"]["report"] = "Changes"
    watch.template.update(edit)
    assert watch.chain.last_report == last_report


@pytest.mark.parametrize("before", ["Full", "Changes"])
def test_a_run_whose_plan_was_edited_for_approval_stays_in_the_chain(before):
    watch = Watch(report=before)
    watch.run("a")
    watch.tasks["a"]["spec"]["plan"] = {"questions": ["Mine?"]}
    watch.tasks["a"]["metadata"]["generation"] = 3
    assert watch.chain.last_report == "a"


def test_a_schedule_of_full_reports_never_refreshes_and_its_template_cannot_silence_it():
    watch = Watch(report="Full")
    watch.body["spec"]["taskTemplate"]["metadata"] = {"annotations": {WATCH_ANNOTATION: "1"}}
    watch.run("a")
    assert watch.run("b") == watch.template
    assert watch.tasks["b"]["metadata"]["annotations"] == {}
    assert not {"lastReport", "pastRuns"} & watch.body["status"].keys()


def test_the_task_in_the_template_is_the_last_good_report_until_a_run_succeeds():
    watch = watch_of_x()
    assert watch.run("a", "Failed", "ModelUnavailable") == FROM_X
    assert (watch.chain.last_report, watch.chain.needed) == ("x", {"x"})
    watch.run("b")
    del watch.tasks["x"]
    assert (watch.chain.last_report, watch.chain.needed, watch.chain.problem) == ("b", {"b"}, None)


@pytest.mark.parametrize(
    ("phase", "is_deleted", "reason", "words"),
    [
        ("Succeeded", True, "SourceNotFound", "does not exist"),
        ("Failed", False, "NothingToRefresh", "failed"),
        ("Succeeded", False, "SourceNotFound", "lost its research"),
    ],
)
def test_a_watch_with_nothing_to_go_on_from_fails_once_and_then_says_why(phase, is_deleted, reason, words):
    watch = watch_of_x(phase)
    if is_deleted:
        del watch.tasks["x"]
    assert watch.decide().start
    watch.run("a", "Failed", reason)
    del watch.tasks["a"]
    decided = watch.decide()
    assert (decided.start, decided.ready.reason) == (None, "NothingToRefresh")
    assert "The task x" in decided.ready.message
    assert words in decided.ready.message

    watch.template.clear()
    watch.template["prompt"] = "News?"
    assert (bool(watch.decide().start), watch.decide().ready.reason) == (True, "Scheduled")


def test_a_report_whose_thread_is_lost_costs_one_run_however_history_is_trimmed():
    watch = Watch()
    watch.run("a")
    watch.run("b")
    watch.run("c", "Failed", "SourceNotFound")
    assert watch.body["status"]["unrefreshable"] == ["a", "b"]
    del watch.tasks["c"], watch.tasks["b"]
    assert watch.run("d") == watch.template
    assert watch.chain.last_report == "d"


def test_a_new_report_of_the_same_second_as_a_lost_one_is_not_taken_for_lost():
    watch = Watch()
    for name, ending in {"z": (), "fails": ("Failed", "SourceNotFound"), "a": ()}.items():
        watch.now = START
        watch.run(name, *ending)
    assert watch.chain.last_report == "a"


def test_without_a_prompt_to_ask_again_an_older_report_is_tried():
    watch = watch_of_x()
    watch.run("a")
    watch.run("b")
    watch.run("c", "Failed", "SourceNotFound")
    assert watch.chain.last_report == "a"


@pytest.mark.parametrize("policy", ["Allow", "Forbid"])
def test_a_watchs_runs_never_overlap(policy):
    watch = Watch(concurrencyPolicy=policy)
    watch.run("a")
    watch.start("b")
    assert (watch.decide().start, watch.chain.last_report, watch.chain.newest) == (None, "a", "b")


def test_replace_deletes_an_unfinished_run_but_waits_for_a_reissue():
    watch = Watch(concurrencyPolicy="Replace")
    watch.run("a")
    watch.start("b")
    assert [run.name for run in watch.decide().replaced] == ["b"]
    watch.reissue("a2", "a")
    assert (watch.decide().start, watch.decide().replaced) == (None, ())


@pytest.mark.parametrize("before", ["Full", "Changes"])
def test_the_watch_goes_on_from_the_reissue_of_its_latest_report_whichever_finishes_last(before):
    watch = Watch(report=before)
    for name in "ab":
        watch.run(name)
    watch.body["spec"]["report"] = "Changes"
    for name in "ba":
        watch.reissue(f"{name}2", name)
        watch.finish(f"{name}2", removed=1)
    assert watch.chain.last_report == "b2"
    del watch.tasks["a"], watch.tasks["b"]
    assert watch.start("c") == {"from": {"task": "b2", "refresh": True}}


def test_a_retraction_is_not_lost_to_a_run_that_was_under_way():
    watch = Watch(successfulTasksHistoryLimit=0)
    watch.run("a")
    watch.start("b")
    watch.reissue("a2", "a")
    watch.finish("a2", removed=1)
    watch.finish("b")
    assert watch.surplus() == []
    assert watch.run("c") == {"from": {"task": "b", "refresh": True}, "sources": {"excludeUrls": [PAGE]}}
    assert watch.surplus() == ["a", "a2", "b"]


def test_a_watch_that_has_not_run_goes_on_from_the_reissue_of_its_task():
    watch = watch_of_x()
    watch.add("follow-up", {"from": {"task": "x"}, "prompt": "Why?", "sources": {"excludeUrls": [PAGE]}})
    watch.finish("follow-up")
    watch.reissue("x2", "x")
    assert watch.decide().start is None
    watch.finish("x2", removed=1)
    del watch.tasks["x"]
    assert watch.run("a") == {"from": {"task": "x2", "refresh": True}}
    assert (watch.chain.last_report, watch.surplus()) == ("a", [])


@pytest.mark.parametrize(
    ("limit", "deleted"), [(0, "abcde"), (1, "abcde"), (2, "acde"), (3, "cde"), (4, "de"), (5, "d")]
)
def test_history_keeps_the_last_report_and_then_those_with_news(limit, deleted):
    watch = Watch(successfulTasksHistoryLimit=limit)
    for name, counts in {
        "a": {},
        "b": {"added": 1},
        "c": {"unchecked": 1},
        "d": {},
        "e": {},
        "f": {},
    }.items():
        watch.run(name, **counts)
    assert watch.surplus() == list(deleted)


def test_history_keeps_what_an_unfinished_task_has_yet_to_copy():
    watch = Watch(successfulTasksHistoryLimit=0)
    watch.run("a")
    watch.start("b")
    watch.template["prompt"] = "Other news?"
    assert watch.surplus() == []
    watch.finish("b")
    assert watch.surplus() == ["a", "b"]


def test_a_reissue_pushes_no_report_out_of_the_history():
    watch = Watch(successfulTasksHistoryLimit=2)
    for name in "ab":
        watch.run(name, changed=1)
        watch.reissue(f"{name}2", name)
        watch.finish(f"{name}2", removed=1)
    assert watch.surplus() == []
    watch.run("c")
    assert watch.surplus() == ["a", "a2"]


def test_past_runs_are_the_latest_and_the_last_50_eventful_ones_even_once_deleted():
    watch = Watch()

    def listed():
        return [it["task"] for it in watch.body["status"]["pastRuns"]]

    watch.run("first")
    watch.run("quiet")
    watch.run("changed", changed=2)
    watch.run("failed", "Failed", "ModelUnavailable")
    watch.run("latest")
    assert listed() == ["first", "changed", "failed", "latest"]
    assert [it.get("changes", {}).get("changed") for it in watch.body["status"]["pastRuns"]] == [
        None, 2, None, 0
    ]  # fmt: skip
    for number in range(49):
        watch.tasks = {"latest": watch.tasks["latest"]}
        watch.run(f"run-{number}", added=1)
    watch.run("last")
    assert listed() == ["failed", *(f"run-{number}" for number in range(49)), "last"]


def test_runs_that_end_in_the_same_second_are_listed_as_they_came_and_stay_so():
    watch = Watch()
    for name, ending in {"z": (), "quiet": (), "failed": ("Failed", "ModelUnavailable")}.items():
        watch.start(name)
        watch.now = START + timedelta(minutes=1)
        watch.finish(name, *ending)
        assert watch.body["status"]["pastRuns"][-1]["task"] == name
    assert [it.task for it in watch.decide().past_runs] == ["z", "failed"]
