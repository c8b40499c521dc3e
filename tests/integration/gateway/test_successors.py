"""An old report's page points to what has superseded it."""

import pytest
from lxml import html

from research_core.kube import successors
from research_core.kube.client import Kube
from research_core.kube.tasks import Tasks
from tests.integration.gateway.harness import EDIT, PATIENCE
from tests.integration.gateway.refreshing import WITHDRAWN, hours_ago, refresh, reissue, with_changes
from tests.integration.gateway.visiting import sign_in, words
from tests.support.processes import eventually

CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/researchtasks.research-operator.dev"


@pytest.fixture(autouse=True)
def first(team, operator):
    operator.finish(team.create("first"))


@pytest.fixture
def offer_selection(team):
    """Lets a test choose whether the API server selects tasks by their origin, which an older one cannot."""
    (version,) = team.send("GET", CRD)["spec"]["versions"]

    def offer(is_offered):
        fields = [{"jsonPath": ".spec.from.task"}] if is_offered else None
        team.send("PATCH", CRD, {"spec": {"versions": [version | {"selectableFields": fields}]}})
        selected = {"fieldSelector": "spec.from.task=a"}
        eventually(lambda: team.admin.get(team.resources, params=selected).is_success == is_offered, PATIENCE)

    yield offer
    offer("selectableFields" in version)


@pytest.fixture
def pointers(visitor, token, team):
    """The tasks that a page links to, under each kind of pointer that it has."""

    def read(name="first"):
        page = html.fromstring(visitor.get(f"{team.pages}/{name}").text)
        found = page.xpath("//*[@id='reissued' or @id='newer']")
        return {it.get("id"): [link.rpartition("/")[2] for link in it.xpath(".//@href")] for it in found}

    return read


def test_a_reissue_is_announced_from_its_start_and_the_old_task_is_untouched(
    visitor, team, operator, pointers
):
    before = team.send("GET", f"{team.resources}/first")
    reissue(team, "without", "first")
    assert "A reissue is under way" in words(visitor.get(f"{team.pages}/first"))
    operator.finish("without", evidence=with_changes(is_refresh=False))
    assert pointers() == {"reissued": ["without"]}
    operator.finish(reissue(team, "without-both", "without", "https://b.example/"))
    assert pointers() == {"reissued": ["without-both"]}
    said = words(visitor.get(f"{team.pages}/first"))
    assert (
        f"were withdrawn. The report below is as it was written, and may still rest on: {WITHDRAWN}" in said
    )
    assert team.send("GET", f"{team.resources}/first") == before


def test_a_chain_of_refreshes_leads_to_its_last_report(visitor, team, operator, pointers):
    operator.finish(refresh(team, "second", "first"), evidence=with_changes(), changes={"changed": 2})
    assert "from just now: 2 changed." in words(visitor.get(f"{team.pages}/first"))
    operator.finish(refresh(team, "third", "second"), evidence=with_changes())
    assert "from just now. " in words(visitor.get(f"{team.pages}/first"))  # not "no claim changed"
    refresh(team, "fourth", "third")
    assert pointers() == {"newer": ["third", "fourth"]}
    # The source that it withdraws may be one that only the refresh found.
    operator.finish(reissue(team, "without", "third"), completionTime=hours_ago(-1))
    assert pointers() == {"newer": ["without", "fourth"]}


def test_the_order_in_which_reissues_finish_does_not_decide_where_a_page_points(team, operator, pointers):
    operator.finish(refresh(team, "second", "first"), completionTime=hours_ago(-1))
    both = {"sources": {"excludeUrls": [WITHDRAWN, "https://b.example/"]}, "from": {"task": "first"}}
    operator.finish(team.create("without-both", prompt=None, **both), completionTime=hours_ago(-2))
    operator.finish(reissue(team, "second-without", "second"), completionTime=hours_ago(-3))
    operator.finish(reissue(team, "without", "first"), completionTime=hours_ago(-4))
    assert pointers() == {"reissued": ["without-both"], "newer": ["second-without"]}


def test_a_reissued_report_offers_no_refresh_or_watch_that_would_cite_the_source_again(visitor, team):
    sign_in(visitor, team.token(*EDIT, watches=True))

    def buttons():
        page = html.fromstring(visitor.get(f"{team.pages}/first").text)
        return {"Refresh", "Watch this"} & set(page.xpath("//button/text()"))

    assert buttons() == {"Refresh", "Watch this"}
    reissue(team, "without", "first")
    eventually(lambda: not buttons(), PATIENCE)


def test_a_failure_replaces_nothing_until_a_retry_finishes_it(team, operator, pointers):
    operator.status(reissue(team, "failed", "first"), phase="Failed")
    operator.status(refresh(team, "failed-too", "first"), phase="Failed")
    assert pointers() == {}
    operator.finish(
        team.create("retry", prompt=None, **{"from": {"task": "failed"}}), evidence=with_changes()
    )
    assert pointers() == {"reissued": ["retry"]}


def test_other_tasks_made_from_it_and_those_of_an_earlier_namesake_are_no_successors(
    team, operator, pointers
):
    operator.finish(
        team.create("follow-up", sources={"excludeUrls": [WITHDRAWN]}, **{"from": {"task": "first"}})
    )
    operator.finish(team.create("further", prompt=None, **{"from": {"task": "first"}}))
    operator.finish(reissue(team, "of-another", "first"), startTime=hours_ago(5))
    operator.finish(refresh(team, "itself", "itself"))
    assert pointers() == pointers("itself") == {}


def test_someone_who_may_not_list_still_gets_the_report(visitor, team, operator):
    operator.finish(reissue(team, "without", "first"))
    sign_in(visitor, team.token("get"))
    response = visitor.get(f"{team.pages}/first")
    assert (response.status_code, "version 14" in response.text, "withdrawn" in response.text) == (
        200,
        True,
        False,
    )


async def test_a_large_namespace_is_never_read_whole_unless_asked(
    plane, team, operator, offer_selection, monkeypatch
):
    monkeypatch.setattr(successors, "PAGE_SIZE", 1)
    monkeypatch.setattr(successors, "MOST_PAGES", 2)
    for number in range(4):
        team.create(f"other-{number}")
    operator.finish(reissue(team, "without", "first"))
    received = []

    class Counting(Kube):
        async def request(self, *args, **kwargs):
            answer = await super().request(*args, **kwargs)
            received.extend(answer.get("items", []))
            return answer

    async with Counting.connect(kubeconfig=str(plane.kubeconfig)) as kube:
        task = await (tasks := Tasks(kube, team.namespace)).get("first")

        async def look(**options):
            received.clear()
            found = await successors.of(tasks, task, **options)
            return found.reissue and found.reissue.task.metadata.name, found.is_complete, len(received)

        offer_selection(True)
        assert await look() == ("without", True, 1)
        offer_selection(False)
        assert await look() == (None, False, 2)
        assert await look(thorough=True) == ("without", True, 6)
