"""Watching a report, through the API and through the forms."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import html

from research_core.api.schedule import ResearchSchedule
from research_core.api.task import ResearchTask
from research_core.kube.schedules import is_run_of
from research_core.kube.tasks import parse
from research_core.kube.watches import name_of, starts_from
from tests.integration.gateway.harness import EDIT, VIEW, fields, problem
from tests.integration.gateway.refreshing import (
    QUESTION,
    hours_ago,
    run_of,
    schedule,
    schedule_status,
    schedules,
    with_a_past,
    with_changes,
)
from tests.integration.gateway.visiting import expire, form_in, go_on, restart, send, sign_in, words

REFRESH = {"from": {"task": "first", "refresh": True}}


@pytest.fixture(autouse=True)
def first(team, operator):
    operator.finish(team.create("first", prompt=QUESTION, profile="strong", budget={"steps": 7}))


@pytest.fixture
def token(visitor, team):
    sign_in(visitor, made := team.token(*EDIT, watches=True))
    return made


@pytest.fixture
def editor(gateway, token):
    return gateway.client(token)


@pytest.fixture
def api(team):
    return f"/v1{team.watches}"


def links(response):
    return html.fromstring(response.text).get_element_by_id("main").xpath(".//@href")


def test_the_form_as_it_stands_makes_a_weekly_watch_and_only_one(visitor, token, team):
    shown = form_in(visitor.get(f"{team.pages}/first"), "/watch")
    assert "now watched" in words(send(visitor, shown))
    again = send(visitor, shown, cadence="daily")
    assert "no second one" in words(again)
    ((name, made),) = schedules(team).items()
    spec, template = made["spec"], made["spec"]["taskTemplate"]["spec"]
    assert (spec["report"], spec["concurrencyPolicy"]) == ("Changes", "Forbid")
    assert (spec["successfulTasksHistoryLimit"], spec["schedule"].split()[4].isdigit()) == (30, True)
    assert template.items() >= (REFRESH | {"profile": "strong", "budget": {"steps": 7}}).items()
    assert list(team.specs()) == ["first"]
    report = visitor.get(f"{team.pages}/first")
    assert again.url.path == f"{team.watches}/{name}"
    assert again.url.path in links(report)
    assert "Watch this" not in words(report)
    assert "A watch refreshes this report next" in words(report)  # in the question before deleting it


def test_refresh_on_a_watchs_last_report_runs_the_watch_once(visitor, token, team):
    schedule_status(team, schedule(team, "weekly", REFRESH), lastReport="first")
    shown = form_in(visitor.get(f"{team.pages}/first"), "/refresh")
    (page,) = {send(visitor, shown).url.path for _ in range(2)}
    (name,) = team.specs().keys() - {"first"}
    assert page == f"{team.pages}/{name}"
    assert is_run_of(
        schedules(team)["weekly"]["metadata"]["uid"], team.send("GET", f"{team.resources}/{name}")
    )

    schedule_status(team, "weekly", active=[name])
    assert send(visitor, form_in(visitor.get(f"{team.pages}/first"), "/refresh")).url.path == page


def test_racing_requests_make_one_watch_and_one_first_refresh(gateway, token, team, operator, api):
    operator.finish(team.create("brief", ttlSecondsAfterFinished=3600))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: gateway.client(token).post(api, json={"task": "brief"}), range(4)))
    assert sorted(it.status_code for it in answers) == [200, 200, 200, 201]
    (watch,) = schedules(team).values()
    (name,) = team.specs().keys() - {"first", "brief"}
    run = team.send("GET", f"{team.resources}/{name}")
    assert is_run_of(watch["metadata"]["uid"], run)
    assert run["spec"]["from"] == {"task": "brief", "refresh": True}
    assert "ttlSecondsAfterFinished" not in run["spec"]


def test_a_run_of_a_full_schedule_is_refreshed_at_once(editor, team, operator, api):
    operator.finish(run_of(team, schedule(team, "essays", {"prompt": "Why?"}, report="Full"), "essay"))
    watch = editor.post(api, json={"task": "essay", "cadence": "monthly"}).json()
    assert (watch["state"], len(watch["active"]), watch["question"]) == ("Refreshing", 1, "Why?")
    assert watch["cadence"].startswith("Every month")
    assert [it["name"] for it in editor.get(api).json()["items"]] == [watch["name"]]


def test_a_watch_whose_first_refresh_is_refused_is_taken_back(editor, team, operator, api):
    operator.finish(team.create("brief", ttlSecondsAfterFinished=3600))
    limits = {"count/researchtasks.research-operator.dev": "2"}
    team.send("POST", f"{team.core}/resourcequotas", {"metadata": {"name": "few"}, "spec": {"hard": limits}})
    team.send("PATCH", f"{team.core}/resourcequotas/few/status", {"status": {"hard": limits, "used": limits}})
    assert "quota few is full" in problem(editor.post(api, json={"task": "brief"}), 403)["advice"]
    assert not schedules(team)


def test_a_watch_from_yaml_is_found_from_its_report_and_from_its_runs(editor, visitor, team, operator, api):
    with_a_past(team, operator, schedule(team, "fares", {"prompt": "Fares?"}))
    schedule(team, "yaml", REFRESH)
    for task, watch in (("first", "yaml"), ("third", "fares")):
        assert f"{team.watches}/{watch}" in links(visitor.get(f"{team.pages}/{task}"))
        assert editor.post(api, json={"task": task}).json()["name"] == watch
    assert f"{team.pages}/fourth" in links(visitor.get(f"{team.pages}/third"))


def test_a_later_namesake_of_a_watched_report_is_not_taken_for_it(team, operator):
    with_a_past(team, operator, schedule(team, "fares", REFRESH))
    watch = parse(ResearchSchedule, schedules(team)["fares"])
    body = team.send("GET", f"{team.resources}/first")
    original = parse(ResearchTask, body)
    body["metadata"] |= {"uid": "another", "creationTimestamp": hours_ago(-5)}
    namesake = parse(ResearchTask, body)
    assert (starts_from(watch, original), starts_from(watch, namesake)) == (True, False)
    assert name_of(namesake) != name_of(original)


def test_the_changes_over_time_link_only_the_runs_that_exist(editor, visitor, team, operator, api):
    with_a_past(team, operator, schedule(team, "fares", {"prompt": "Fares?"}, timeZone="Europe/Oslo"))
    watch = editor.get(f"{api}/fares").json()
    assert (watch["state"], watch["problems"], watch["lastReport"]) == ("Watching", [], "fourth")
    runs = [(it["task"], it["exists"]) for it in watch["runs"]]
    assert runs == [("fourth", True), ("third", True), ("second", False), ("oldest", False)]
    for url in (team.watches, f"{team.watches}/fares"):
        response = visitor.get(url)
        for said in (
            "Fares?",
            "Every Monday at 07:30 Europe/Oslo",
            "next run in 3 days",
            "Nothing changed",
            "1 added",
        ):
            assert said in words(response)
        assert "Failed: model unavailable (since deleted)" in words(response)
        assert {it for it in links(response) if "/tasks/" in it} == {
            f"{team.pages}/third",
            f"{team.pages}/fourth",
        }


def test_without_a_status_the_tasks_tell_the_past(editor, team, operator, api):
    schedule(team, "yaml", REFRESH)
    operator.finish(run_of(team, "yaml", "run"), evidence=with_changes(), completionTime=hours_ago(1))
    operator.finish(
        team.create("stray", labels={"research-operator.dev/schedule": "yaml"}), completionTime=hours_ago(0)
    )
    watch = editor.get(f"{api}/yaml").json()
    assert (watch["question"], watch["lastReport"], len(watch["runs"])) == (QUESTION, "run", 1)


def test_each_problem_is_named(editor, team, operator, api):
    condition = {"status": "False", "reason": "Bad", "lastTransitionTime": hours_ago(1)}
    schedule(team, "cron", REFRESH, schedule="often")
    schedule_status(team, "cron", conditions=[condition | {"type": "Ready", "message": "Not five fields."}])
    failed = run_of(team, schedule(team, "failing", REFRESH), "failed")
    operator.status(failed, phase="Failed", message="No model.", completionTime=hours_ago(1))
    stalled = condition | {"type": "Stalled", "status": "True", "message": "No Secret."}
    operator.status(run_of(team, schedule(team, "stuck", REFRESH), "stalled"), conditions=[stalled])
    schedule(team, "orphan", {"from": {"task": "deleted", "refresh": True}})
    listed = editor.get(api).json()["items"]
    assert {it["state"] for it in listed} == {"NeedsAttention"}
    assert {it["name"]: it["problems"] for it in listed} == {
        "cron": ["Not five fields."],
        "failing": ["The last run failed: No model."],
        "stuck": ["The run stalled cannot go on: No Secret."],
        "orphan": ["The report that it starts from was deleted. End this watch, and watch a newer report."],
    }


def test_a_watch_is_paused_resumed_and_ended_without_its_reports(editor, team, operator, api):
    url = editor.post(api, json={"task": "first"}).headers["Location"]
    (name,) = schedules(team)
    schedule_status(team, name, nextScheduleTime=hours_ago(-1))
    paused = editor.patch(url, json={"suspend": True}).json()
    assert (paused["state"], "nextRun" in paused, schedules(team)[name]["spec"]["suspend"]) == (
        "Paused",
        False,
        True,
    )
    assert editor.patch(url, json={"suspend": False}).json()["state"] == "Watching"
    assert editor.delete(url).status_code == 204
    # This cluster has no garbage collector, which would now free the tasks and then drop the schedule.
    assert schedules(team)[name]["metadata"]["finalizers"] == ["orphan"]
    assert editor.get(api).json() == {"items": []}
    problem(editor.get(url), 404)
    assert "still being ended" in problem(editor.post(api, json={"task": "first"}), 409)["detail"]


def test_a_schedule_of_full_reports_is_no_watch_to_change(editor, visitor, team, api):
    schedule(team, "essays", {"prompt": "Why?"}, report="Full")
    before = schedules(team)
    for method in ("GET", "PATCH", "DELETE"):
        assert (
            "no watch"
            in problem(editor.request(method, f"{api}/essays", json={"suspend": True}), 404)["detail"]
        )
    values = form_in(visitor.get(team.watches), "/sign-out")[1]
    assert visitor.post(f"{team.watches}/essays/end", data=values).status_code == 404
    assert schedules(team) == before


def test_bad_requests_name_their_fault(editor, visitor, team, api):
    assert fields(editor.post(api, json={"task": "first", "cadence": "hourly"})) == ["cadence"]
    assert "still Pending" in problem(editor.post(api, json={"task": team.create("new")}), 409)["detail"]
    assert "task absent was not found" in problem(editor.post(api, json={"task": "absent"}), 404)["detail"]
    assert "watch absent was not found" in problem(editor.get(f"{api}/absent"), 404)["detail"]
    problem(editor.post(api, data={"task": "first"}), 415)
    refused = send(visitor, form_in(visitor.get(f"{team.pages}/first"), "/watch"), cadence="hourly")
    assert (refused.status_code, "Choose daily, weekly or monthly" in words(refused)) == (422, True)
    assert not schedules(team)


def test_a_caller_can_do_only_what_its_token_may(gateway, visitor, team, api):
    url = f"{api}/{schedule(team, 'fares', {'prompt': 'Fares?'})}"
    before = schedules(team)
    requests = [("GET", api), ("GET", url), ("POST", api), ("PATCH", url), ("DELETE", url)]

    def answers(token):
        client, bodies = gateway.client(token), {"POST": {"task": "first"}, "PATCH": {"suspend": True}}
        return [client.request(method, path, json=bodies.get(method)) for method, path in requests]

    assert {it.status_code for it in answers(None)} == {401}
    tasks_only = team.token(*EDIT)
    assert {it.status_code for it in answers(tasks_only)} == {403}
    responses = answers(viewer := team.token(*VIEW, watches=True))
    assert [it.status_code for it in responses[:2]] == [200, 200]
    for response, doing in zip(
        responses[2:], ("watch reports", "pause or resume", "end watches"), strict=True
    ):
        assert f"you may not {doing}" in problem(response, 403)["advice"]
    sign_in(visitor, viewer)
    assert not {"Pause", "End…"} & set(words(visitor.get(team.watches)).split())
    sign_in(visitor, tasks_only)
    assert "Watch this" not in words(visitor.get(f"{team.pages}/first"))
    assert "may not see watches" in words(visitor.get(team.watches))
    assert schedules(team) == before


def test_no_form_works_from_another_site_or_without_its_proof(visitor, token, team):
    page = f"{team.watches}/{schedule(team, 'fares', {'prompt': 'Fares?'})}"
    before, (_, values) = schedules(team), form_in(visitor.get(page), "/pause")
    for url in (f"{page}/pause", f"{page}/end", f"{team.pages}/first/watch", f"{team.pages}/first/refresh"):
        assert visitor.post(url, data=values, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        assert visitor.post(url).status_code == 403
    assert (schedules(team), list(team.specs())) == (before, ["first"])


@pytest.mark.parametrize("lose", [expire, restart])
def test_every_form_comes_back_after_a_new_sign_in_and_does_nothing(visitor, token, team, lose):
    watch = f"{team.watches}/{schedule(team, 'fares', {'prompt': 'Fares?'})}"
    paused = f"{team.watches}/{schedule(team, 'paused', {'prompt': 'Fares?'}, suspend=True)}"
    before, report = schedules(team), f"{team.pages}/first"
    for action, page in {"/pause": watch, "/resume": paused, "/end": watch, "/watch": report}.items():
        shown = form_in(visitor.get(page), action)
        lose(visitor)
        back = go_on(visitor, send(visitor, shown, cadence="monthly"), token)
        assert (form_in(back, action)[0], "nothing was done" in words(back)) == (shown[0], True)
        assert visitor.get(shown[0]).headers["Location"] == page
    assert form_in(back, "/watch")[1]["cadence"] == "monthly"
    assert schedules(team) == before


def test_a_button_of_a_watch_that_has_ended_meanwhile_says_so(visitor, token, team):
    shown = form_in(visitor.get(f"{team.watches}/{schedule(team, 'fares', REFRESH)}"), "/end")
    for _ in range(2):
        assert "Its reports are kept" in words(send(visitor, shown))
    expire(visitor)
    assert "has been ended meanwhile" in words(go_on(visitor, send(visitor, shown), token))
