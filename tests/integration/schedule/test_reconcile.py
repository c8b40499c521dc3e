"""Passes over a schedule on a real API server. The test plays the operator's cache and clock."""

from datetime import UTC, datetime, timedelta

import pytest

from research_core.kube.client import EVENTS, SCHEDULES, TASKS, ApiError, Kube
from research_operator.schedule.reconcile import reconcile
from tests.support.installation import install_crds


def at(clock: str) -> datetime:
    """Far ahead, since the API server sets the creation time."""
    return datetime.fromisoformat(f"2090-06-01 {clock}").replace(tzinfo=UTC)


class Driver:
    def __init__(self, kube: Kube, namespace: str) -> None:
        self.kube, self.namespace = kube, namespace

    async def create(self, name="news", **spec):
        self.name = name
        spec = {"schedule": "@hourly", "taskTemplate": {"spec": {"prompt": "News?"}}} | spec
        body = {"apiVersion": SCHEDULES.api_version, "kind": "ResearchSchedule", "metadata": {"name": name}}
        return await self.kube.create(SCHEDULES, self.namespace, body | {"spec": spec})

    async def edit(self, **spec):
        await self.kube.patch(SCHEDULES, self.namespace, self.name, {"spec": spec})

    async def schedule(self):
        return await self.kube.get(SCHEDULES, self.namespace, self.name)

    async def status(self):
        return (await self.schedule())["status"]

    async def tasks(self):
        return [task async for task in self.kube.list(TASKS, self.namespace)]

    async def names(self):
        return [task["metadata"]["name"] for task in await self.tasks()]

    async def events(self):
        return sorted([event["reason"] async for event in self.kube.list(EVENTS, self.namespace)])

    async def tick(self, clock):
        return await reconcile(self.kube, await self.schedule(), await self.tasks(), at(clock))

    async def finish(self, name, phase, clock):
        task = await self.kube.get(TASKS, self.namespace, name)
        status = {"phase": phase, "completionTime": at(clock).isoformat()}
        await self.kube.replace(TASKS, task | {"status": status}, "status")


@pytest.fixture(scope="module")
def plane(control_plane):
    install_crds(control_plane)
    return control_plane


@pytest.fixture
async def driver(plane):
    namespace = plane.create_namespace()
    async with Kube.connect(kubeconfig=str(plane.kubeconfig)) as kube:
        yield Driver(kube, namespace)


async def test_a_due_run_is_made_from_the_template_and_recorded(driver, plane):
    template = {"metadata": {"labels": {"team": "db"}}, "spec": {"prompt": "News?", "depth": "deep"}}
    schedule = await driver.create(taskTemplate=template)

    assert await driver.tick("09:00:01") == at("10:00")

    [task] = await driver.tasks()
    assert task["metadata"]["name"] == "news-20900601-0900"
    assert task["metadata"]["labels"] == {"team": "db", "research-operator.dev/schedule": "news"}
    assert task["metadata"]["ownerReferences"][0]["uid"] == schedule["metadata"]["uid"]
    assert task["spec"]["depth"] == "deep"
    status = await driver.status()
    assert (status["active"], status["lastScheduleTime"]) == (["news-20900601-0900"], "2090-06-01T09:00:00Z")
    assert await driver.events() == ["TaskCreated"]
    assert "2090-06-01T10:00:00Z" in plane.kubectl("get", "rsched", "-n", driver.namespace).stdout


async def test_a_rule_that_cannot_match_is_warned_of_once_and_stops_no_run(driver):
    template = {"spec": {"prompt": "News?", "sources": {"excludeDomains": ["wikipedia.*"]}}}
    await driver.create(taskTemplate=template)
    await driver.tick("09:00:01")
    await driver.tick("10:00:01")

    ready, sources = (await driver.status())["conditions"]
    assert (ready["status"], sources["type"], sources["status"]) == ("True", "SourcesValid", "False")
    assert "wikipedia.*" in sources["message"]
    assert await driver.events() == ["SourceWarning", "TaskCreated", "TaskCreated"]

    await driver.edit(taskTemplate={"spec": {"sources": {"excludeDomains": ["wikipedia.org"]}}})
    await driver.tick("10:00:02")
    assert [it["type"] for it in (await driver.status())["conditions"]] == ["Ready"]


async def test_a_pass_with_no_news_writes_nothing_even_if_the_cache_lacks_the_new_task(driver):
    await driver.create()
    await driver.tick("09:00")
    written = await driver.schedule()
    await driver.tick("09:10")
    await reconcile(driver.kube, written, [], at("09:20"))
    assert await driver.schedule() == written
    assert await driver.events() == ["TaskCreated"]


async def test_a_deleted_run_is_not_made_again_even_from_a_stale_cache(driver):
    stale = await driver.create()
    await driver.tick("09:00")
    await driver.kube.delete(TASKS, driver.namespace, "news-20900601-0900")
    await reconcile(driver.kube, stale, [], at("09:01"))
    await driver.tick("09:02")
    assert await driver.names() == []
    assert (await driver.status())["active"] == []


async def test_a_run_whose_status_write_was_lost_is_neither_repeated_nor_pruned_unrecorded(
    driver, monkeypatch
):
    schedule = await driver.create(concurrencyPolicy="Replace", successfulTasksHistoryLimit=0)

    write = driver.kube.replace

    async def outage(kind, *rest):
        if kind == SCHEDULES:
            raise ApiError(503, "ServiceUnavailable", "down")
        return await write(kind, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(driver.kube, "replace", outage)
        with pytest.raises(ApiError):
            await driver.tick("09:00")
        [task] = await driver.tasks()
        with pytest.raises(ApiError):
            await reconcile(driver.kube, schedule, [], at("09:01"))
        await driver.finish("news-20900601-0900", "Succeeded", "09:02")
        with pytest.raises(ApiError):
            await driver.tick("09:03")
    assert [kept["metadata"]["uid"] for kept in await driver.tasks()] == [task["metadata"]["uid"]]
    assert await driver.events() == []

    await driver.tick("09:04")
    await driver.tick("09:05")
    assert await driver.names() == []
    assert (await driver.status())["lastSuccessfulTime"] == "2090-06-01T09:02:00Z"


async def test_a_stale_schedule_never_overwrites_status(driver):
    stale = await driver.create(suspend=True)
    await driver.edit(suspend=False)
    await driver.tick("09:00")
    status = await driver.status()
    assert await reconcile(driver.kube, stale, [], at("09:01")) == at("09:01:01")
    assert await driver.status() == status


async def test_forbid_waits_for_a_run_that_the_cache_has_not_seen_and_says_so_once(driver):
    await driver.create(concurrencyPolicy="Forbid")
    await driver.tick("09:00")
    await reconcile(driver.kube, await driver.schedule(), [], at("10:00"))
    await driver.tick("10:05")
    assert await driver.names() == ["news-20900601-0900"]
    assert await driver.events() == ["RunPostponed", "TaskCreated"]

    await driver.finish("news-20900601-0900", "Partial", "10:10")
    await driver.tick("10:10")
    assert (await driver.status())["active"] == ["news-20900601-1000"]


async def test_replace_deletes_the_unfinished_run(driver):
    await driver.create(concurrencyPolicy="Replace")
    await driver.tick("09:00")
    await driver.tick("10:00")
    assert await driver.names() == (await driver.status())["active"] == ["news-20900601-1000"]
    assert await driver.events() == ["TaskCreated", "TaskCreated", "TaskReplaced"]


async def test_a_run_past_its_deadline_is_skipped_with_one_warning(driver):
    await driver.create(startingDeadlineSeconds=60)
    await driver.tick("09:30")
    assert await driver.tick("09:31") == at("10:00")
    assert (await driver.names(), await driver.events()) == ([], ["RunMissed"])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [({"schedule": "0 25 * * *"}, "InvalidSchedule"), ({"timeZone": "Nowhere"}, "UnknownTimeZone")],
)
async def test_a_bad_expression_or_zone_shows_in_status_until_it_is_mended(driver, bad, reason):
    await driver.create(**bad)
    assert await driver.tick("09:00") is None
    await driver.tick("09:01")
    [ready] = (await driver.status())["conditions"]
    assert (ready["status"], ready["reason"]) == ("False", reason)
    assert (await driver.names(), await driver.events()) == ([], [reason])

    await driver.edit(schedule="@hourly", timeZone="Asia/Kolkata")
    assert await driver.tick("09:02") == at("09:30")
    assert (await driver.status())["conditions"][0]["status"] == "True"


async def test_a_refused_task_shows_in_status_and_is_tried_again(driver):
    await driver.create(taskTemplate={"metadata": {"labels": {"team": "no spaces"}}, "spec": {"prompt": "?"}})
    assert await driver.tick("09:00") == at("09:00") + timedelta(seconds=30)
    [ready] = (await driver.status())["conditions"]
    assert ready["reason"] == "TaskRefused"
    assert "no spaces" in ready["message"]

    await driver.edit(taskTemplate={"metadata": None})
    await driver.tick("09:00:30")
    assert await driver.names() == ["news-20900601-0900"]


async def test_a_strangers_task_with_the_runs_name_is_left_alone(driver):
    schedule = await driver.create()
    body = {"apiVersion": TASKS.api_version, "kind": "ResearchTask", "spec": {"prompt": "Mine"}}
    stranger = await driver.kube.create(
        TASKS, driver.namespace, body | {"metadata": {"name": "news-20900601-0900"}}
    )
    await reconcile(driver.kube, schedule, [], at("09:00"))
    assert await driver.tasks() == [stranger]
    assert ((await driver.status())["active"], await driver.events()) == ([], ["RunMissed"])


async def test_a_schedule_with_the_longest_name_runs(driver):
    await driver.create("a." * 126 + "a")
    await driver.tick("09:00")
    [name] = await driver.names()
    assert name.endswith("-20900601-0900")
    assert await driver.events() == ["TaskCreated"]


async def test_a_deleted_schedule_makes_no_run(driver):
    stale = await driver.create()
    await driver.kube.delete(SCHEDULES, driver.namespace, "news")
    assert await reconcile(driver.kube, stale, [], at("09:00")) is None
    assert await driver.names() == []


async def test_a_due_run_lists_no_tasks_so_that_reads_grow_in_line_with_the_schedules(driver, monkeypatch):
    schedule, paths, request = await driver.create(), [], driver.kube.request

    async def recording(method, path, *rest, **options):
        paths.extend([path] if method == "GET" else [])
        return await request(method, path, *rest, **options)

    monkeypatch.setattr(driver.kube, "request", recording)
    await reconcile(driver.kube, schedule, [], at("09:00"))
    assert paths == [
        SCHEDULES.path(driver.namespace, "news"),
        TASKS.path(driver.namespace, "news-20900601-0900"),
    ]


async def test_a_watch_goes_on_from_the_report_that_is_there_whatever_its_cache_says(driver):
    async def origin(name):
        return (await driver.kube.get(TASKS, driver.namespace, name))["spec"]["from"]["task"]

    await driver.create(report="Changes")
    await driver.tick("09:00")
    await driver.finish("news-20900601-0900", "Succeeded", "09:05")
    await driver.tick("10:00")
    stale = await driver.schedule(), await driver.tasks()
    await driver.finish("news-20900601-1000", "Succeeded", "10:05")
    await reconcile(driver.kube, stale[0], stale[1][:1], at("11:00"))
    assert await origin("news-20900601-1100") == "news-20900601-1000"

    await driver.finish("news-20900601-1100", "Succeeded", "11:05")
    await driver.tick("11:05")
    stale = await driver.schedule(), await driver.tasks()
    await driver.kube.delete(TASKS, driver.namespace, "news-20900601-1100")
    await reconcile(driver.kube, *stale, at("12:00"))
    assert await origin("news-20900601-1200") == "news-20900601-1000"


async def test_a_watch_deletes_no_report_for_one_that_only_its_cache_still_has(driver):
    await driver.create(report="Changes", successfulTasksHistoryLimit=0)
    for hour in ("09", "10"):
        await driver.tick(f"{hour}:00")
        await driver.finish(f"news-20900601-{hour}00", "Succeeded", f"{hour}:05")
    stale = await driver.schedule(), await driver.tasks()
    await driver.kube.delete(TASKS, driver.namespace, "news-20900601-1000")
    await reconcile(driver.kube, *stale, at("10:06"))
    assert await driver.names() == [(await driver.status())["lastReport"]] == ["news-20900601-0900"]
