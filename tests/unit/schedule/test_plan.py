from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_core.api.schedule import ResearchSchedule
from research_core.api.status import Phase
from research_core.kube.schedules import scheduled_task, triggered_task
from research_operator.schedule.plan import plan, surplus
from research_operator.schedule.runs import Run


def at(clock: str) -> datetime:
    return datetime.fromisoformat(f"2026-06-01 {clock}").replace(tzinfo=UTC)


def hourly(status=None, *, name="news", **spec) -> ResearchSchedule:
    return ResearchSchedule.model_validate(
        {
            "metadata": {"name": name, "uid": "1", "creationTimestamp": at("08:30")},
            "spec": {"schedule": "@hourly", "taskTemplate": {"spec": {"prompt": "News?"}}, **spec},
            "status": status or {},
        }
    )


RUNNING = Run("old", "2", Phase.RUNNING, at("09:00"))


@pytest.mark.parametrize(
    ("schedule", "runs", "now", "start"),
    [
        pytest.param(hourly(), [], "08:59:59.9", None, id="nothing from before its creation"),
        pytest.param(hourly(), [], "09:00", "09:00", id="on time"),
        pytest.param(hourly(), [], "17:40", "17:00", id="only the latest after downtime"),
        pytest.param(hourly({"lastScheduleTime": at("09:00")}), [], "09:30", None, id="its task was deleted"),
        pytest.param(hourly(), [RUNNING], "09:30", None, id="its status was lost"),
        pytest.param(hourly({"lastScheduleTime": at("11:00")}), [], "10:30", None, id="the clock went back"),
        pytest.param(
            hourly(), [Run("x", "3", scheduled_at=at("23:00"))], "09:00", "09:00", id="a future stamp"
        ),
        pytest.param(hourly(suspend=True), [], "09:00", None, id="suspended"),
        pytest.param(hourly(startingDeadlineSeconds=60), [], "09:01", "09:00", id="within the deadline"),
        pytest.param(hourly(startingDeadlineSeconds=60), [], "09:01:01", None, id="past the deadline"),
        pytest.param(hourly(startingDeadlineSeconds=0), [], "09:00:00.2", "09:00", id="a deadline of zero"),
        pytest.param(hourly(), [RUNNING], "10:00", "10:00", id="Allow"),
        pytest.param(hourly(concurrencyPolicy="Forbid"), [RUNNING], "10:00", None, id="Forbid"),
        pytest.param(
            hourly(concurrencyPolicy="Forbid"),
            [Run("old", "2", Phase.FAILED, at("09:00"))],
            "10:20",
            "10:00",
            id="Forbid starts late once the last has finished",
        ),
    ],
)
def test_a_run_starts_when_a_cronjobs_would(schedule, runs, now, start):
    decided = plan(schedule, runs, at(now))
    assert decided.start == (at(start) if start else None)
    assert not decided.replaced


def test_replace_deletes_only_the_unfinished_runs():
    runs = [RUNNING, Run("done", "3", Phase.SUCCEEDED), Run("going", "4", deleting=True)]
    decided = plan(hourly(concurrencyPolicy="Replace"), runs, at("10:00"))
    assert (decided.start, decided.replaced) == (at("10:00"), [RUNNING])


def test_history_keeps_the_last_to_finish_and_counts_partial_as_success():
    phases = [Phase.SUCCEEDED, Phase.FAILED, Phase.PARTIAL, Phase.FAILED, Phase.SUCCEEDED]
    runs = [Run(f"run-{n}", f"{n}", phase, completed_at=at(f"1{n}:00")) for n, phase in enumerate(phases)]
    spec = hourly(successfulTasksHistoryLimit=2).spec
    assert [run.name for run in surplus(spec, [RUNNING, *runs])] == ["run-0", "run-1"]


@given(st.integers(1, 252), st.sampled_from("a-."))
def test_names_and_labels_fit_and_differ_however_long_the_schedules_name(length, filler):
    stem = ("a" + filler) * 126
    first, second = (hourly(name=stem[:length] + last).wire() for last in "xy")
    tasks = [scheduled_task(first, at("09:00")), scheduled_task(first, at("09:01"))]
    tasks += [scheduled_task(second, at("09:00")), triggered_task(first)]
    names = {task["metadata"]["name"] for task in tasks}
    assert len(names) == 4
    assert max(map(len, [*names, *tasks[0]["metadata"]["labels"].values()])) <= 63
    assert tasks[0]["metadata"]["name"].endswith("-20260601-0900")
