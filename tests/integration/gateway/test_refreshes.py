"""Starting a refresh, and what a refresh or a reissue says that it changed."""

import pytest
from lxml import html

from research_core.api.changes import Change
from tests.integration.gateway.harness import EDIT, VIEW, fields, problem
from tests.integration.gateway.mcp_client import connected
from tests.integration.gateway.refreshing import (
    DOWN,
    QUESTION,
    every_kind,
    hours_ago,
    quoted,
    refresh,
    reissue,
    with_changes,
)
from tests.integration.gateway.visiting import form_in, send, words

REFRESH = {"task": "first", "refresh": True}


@pytest.fixture(autouse=True)
def first(team, operator):
    operator.finish(team.create("first", prompt=QUESTION, profile="strong", budget={"steps": 7}))


@pytest.fixture
def refreshed(team, operator):
    operator.finish(refresh(team, "again", "first"), *every_kind())


def section(response, id="changes"):
    return html.fromstring(response.text).get_element_by_id(id)


def text(element):
    return " ".join(element.text_content().split())


def test_the_button_starts_one_refresh_however_often_it_is_clicked(visitor, token, team):
    shown = form_in(visitor.get(f"{team.pages}/first"), "/refresh")
    once, twice = send(visitor, shown), send(visitor, shown)
    (name,) = team.specs().keys() - {"first"}
    assert once.url.path == twice.url.path == f"{team.pages}/{name}"
    spec = team.specs()[name]
    assert (spec["from"], spec["profile"], spec["budget"]) == (REFRESH, "strong", {"steps": 7})
    assert html.fromstring(once.text).findtext(".//title").startswith(f"Refresh: {QUESTION}")


def test_the_api_starts_a_refresh_with_or_without_a_body(editor, team):
    url, key = f"{team.api}/first/refresh", {"Idempotency-Key": "monday"}
    once, twice = editor.post(url, headers=key), editor.post(url, headers=key)
    assert (once.status_code, twice.headers["Idempotent-Replayed"]) == (202, "true")
    assert editor.get(once.headers["Location"]).json()["spec"]["from"] == REFRESH
    name = editor.post(url, json={"budget": {"tokens": 5000}}).json()["name"]
    assert team.specs()[name]["budget"] == {"steps": 7, "tokens": 5000}
    assert len(team.specs()) == 3


async def test_a_refresh_of_a_reissued_report_comes_with_a_warning(gateway, editor, team, operator):
    operator.finish(reissue(team, "without", "first"))
    assert "refresh without instead" in editor.post(f"{team.api}/first/refresh").json()["warning"]
    assert "warning" not in editor.post(f"{team.api}/without/refresh").json()
    async with connected(gateway, team.token(*EDIT)) as call:
        assert "refresh without instead" in (await call("refresh_research", name="first"))["warning"]


def test_a_refresh_that_cannot_work_is_refused_with_the_cause(gateway, editor, team, operator):
    operator.status(team.create("failed"), phase="Failed")
    assert "no report to refresh" in problem(editor.post(f"{team.api}/failed/refresh"), 409)["detail"]
    problem(editor.post(f"{team.api}/absent/refresh"), 404)
    url = f"{team.api}/first/refresh"
    assert fields(editor.post(url, json={"prompt": "Else?"})) == ["prompt"]
    problem(editor.post(url, headers={"Sec-Fetch-Site": "cross-site"}), 403)
    assert "may not start tasks" in problem(gateway.client(team.token(*VIEW)).post(url), 403)["advice"]
    assert set(team.specs()) == {"first", "failed"}


def test_the_changes_come_as_json_and_as_markdown(editor, visitor, token, team, refreshed):
    assert editor.get(f"{team.api}/again/changes").json() == every_kind()[1].changes.wire()
    markdown, saved = (
        editor.get(f"{team.api}/again/changes.md"),
        visitor.get(f"{team.pages}/again/changes.md"),
    )
    assert markdown.text.startswith("# What changed since first")
    assert saved.text == markdown.text
    assert saved.headers["Content-Disposition"] == 'attachment; filename="again-changes.md"'
    refresh(team, "running", "again")
    for route in ("changes", "changes.md"):
        assert "neither a refresh" in problem(editor.get(f"{team.api}/first/{route}"), 409)["detail"]
        assert "yet" in problem(editor.get(f"{team.api}/running/{route}"), 409)["detail"]


def test_the_page_leads_with_each_change_and_each_lost_source(visitor, token, team, refreshed):
    response = visitor.get(f"{team.pages}/again")
    changes = section(response)
    assert response.text.index('id="changes"') < response.text.index("<article")
    assert [text(it) for it in changes.find_class("count")] == [
        "2 changed",
        "1 added",
        "1 removed",
        "1 unchecked",
    ]
    fare = changes.find_class("change")[0]
    assert [it.text for it in fare.iter("del", "ins")] == ["110", "May", "110", "120", "October", "120"]
    places = [text(section(response, link[1:])) for link in changes.xpath(".//@href") if "#place" in link]
    for place, word in zip(places, ["120 kroner", "restaurant", "Bicycles", "storm"], strict=True):
        assert word in place
    for said in (
        DOWN,
        "could not be mended",
        "Gone for good",
        "It answered 410",
        "Could not be read",
        "Left out",
    ):
        assert said in text(changes)
    assert f"{team.pages}/first" in changes.xpath(".//@href")


@pytest.mark.parametrize(
    ("claims", "status", "heading"),
    [
        ([], {}, "Nothing changed"),
        ([Change(kind="unchecked", before="A.")], {}, "Nothing changed in what could be checked"),
        ([], {"phase": "Partial"}, "Nothing changed in what could be checked"),
    ],
)
def test_nothing_changed_is_said_only_of_what_was_checked(
    visitor, token, team, operator, claims, status, heading
):
    operator.finish(refresh(team, "again", "first"), evidence=with_changes(*claims), **status)
    assert section(visitor.get(f"{team.pages}/again")).findtext("h2") == heading


def test_evidence_that_was_trimmed_still_gives_the_counts(visitor, token, team, operator):
    operator.finish(refresh(team, "again", "first"), changes={"changed": 3})
    said = text(section(visitor.get(f"{team.pages}/again")))
    assert "3 changed" in said
    assert "Not all of them are listed" in said


def test_a_deleted_report_is_not_linked_even_if_another_task_has_its_name(visitor, token, team, operator):
    for name, source in (("orphan", "deleted"), ("older", "first")):
        evidence = with_changes(earlier=source)
        operator.finish(refresh(team, name, source), evidence=evidence, startTime=hours_ago(5))
        response = visitor.get(f"{team.pages}/{name}")
        assert "the earlier report, which has been deleted" in words(response)
        assert f'{team.pages}/{source}"' not in response.text


def test_the_list_tells_refreshes_and_reissues_from_the_original(visitor, token, team, operator, refreshed):
    operator.finish(reissue(team, "without", "first"), evidence=with_changes(is_refresh=False))
    rows = html.fromstring(visitor.get(team.pages).text).find_class("tasks")[0]
    facts = {row[0].get("href").rpartition("/")[2]: text(row.find_class("facts")[0]) for row in rows}
    assert facts == {
        "first": "just now",
        "again": "Refresh just now 2 changed, 1 added, 1 removed, 1 unchecked",
        "without": "Reissue just now no claim changed",
    }
    assert (
        len(html.fromstring(visitor.get(team.pages, params={"q": "reissue"}).text).find_class("tasks")[0])
        == 1
    )


async def test_an_agent_starts_a_refresh_once_and_reads_what_changed(gateway, team, operator):
    async with connected(gateway, team.token(*EDIT)) as call:
        name = (await call("refresh_research", name="first"))["name"]
        assert (await call("refresh_research", name="first"))["replayed"]
        assert team.specs()[name]["from"] == REFRESH
        operator.finish(name, *every_kind())
        state, report = await call("get_research", name=name), await call("get_report", name=name)
        assert (state["kind"], state["earlierTask"], state["changes"]["changed"]) == ("refresh", "first", 2)
        assert report["changes"] == state["changes"]
        fare = report["changedClaims"][0]
        assert ("110" in fare["before"], "120" in fare["after"], "passageAfter" in fare) == (
            True,
            True,
            False,
        )
        assert [it["state"] for it in report["lostSources"]] == ["unreachable", "gone", "excluded"]
        assert [it["unchecked"] for it in report["claims"] if "unchecked" in it] == [DOWN]
        one = await call("get_report", name=name, passages=True, claimIds=[fare["claim"]])
        assert ["October" in it["passageAfter"]["text"] for it in one["changedClaims"]] == [True]
        assert not (await call("get_report", name="first")).keys() & {"changes", "changedClaims"}

        long = Change(kind="added", after="x" * 9000, passage_after=quoted("y" * 9000))
        operator.finish(refresh(team, "long", "first"), evidence=with_changes(*[long] * 20))
        parts = [await call("get_report", name="long", passages=True, part=part) for part in (1, 2, 3)]
        assert (parts[0]["parts"], sum(len(it["changedClaims"]) for it in parts)) == (3, 20)
