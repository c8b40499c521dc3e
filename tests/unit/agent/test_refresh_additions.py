"""What a refresh finds by searching again, and adds."""

import re

import pytest

from tests.support.gazette import PROMPT, Gazette, refreshed, sections
from tests.support.model import Reply
from tests.support.scripts import always


@pytest.fixture
def gazette(agent):
    return Gazette(agent)


def test_a_url_of_the_task_that_can_now_be_read_is_added_and_no_longer_listed_as_unread(agent, gazette):
    agent.spec["sources"] = {"urls": [gazette.url(n) for n in (0, 4, 5)]}
    first = agent.succeeds()
    assert refreshed(agent).report == first.report
    for n, left in ((4, [gazette.url(5)]), (5, [])):
        gazette.publish(n)
        done = refreshed(agent)
        assert (done.changes, re.findall("`(http.*)`", done.report)) == ({"added": 3}, left)
        assert ("were not read" in done.report, agent.web.targets("search")) == (bool(left), [])


def test_a_deep_task_repeats_the_searches_of_all_its_researchers_in_their_order(agent):
    agent.spec["depth"] = "deep"
    first, searches = agent.succeeds(), agent.web.targets("search")
    for _ in range(2):
        assert (refreshed(agent).report, agent.model.calls) == (first.report, [])
        assert agent.web.targets("search") == searches


def test_only_results_that_were_never_listed_are_read_and_each_only_once(agent, gazette):
    agent.model.pages = 2
    agent.succeeds()
    gazette.publish(4)
    mirror = agent.web.add_page("/mirror", agent.web.page(gazette.path(0)), searchable=False)
    tracked, down = f"{gazette.url(3)}?utm_source=feed", agent.web.add_page("/down", "", status=503)
    agent.web.searches[PROMPT] += [{"url": url, "title": "More"} for url in (mirror, tracked, down)]
    cited = [gazette.path(0), gazette.path(1)]
    assert refreshed(agent).changes == {"added": 3}
    assert sorted(agent.web.targets("page")) == sorted([*cited, gazette.path(4), "/mirror", "/down"])
    for again in (["/down"], []):
        assert (refreshed(agent).reason, agent.model.calls) == ("NothingChanged", [])
        assert sorted(agent.web.targets("page")) == sorted([*cited, gazette.path(4), *again])


@pytest.mark.parametrize(
    "reply",
    [
        "NOTHING",
        "## North\n\nThe quay of Elwick is 9999 metres long [5].",
        "## North\n\nThe quay of Alwick is 1200 metres long [1][5]. That is very long indeed.",
        "## Other\n\nA museum tells of the fishing fleet and of its long decline [1].",
    ],
)
def test_what_is_false_repeated_or_not_from_a_new_source_is_not_added(agent, gazette, reply):
    first = agent.succeeds()
    gazette.publish(4)
    always(agent.model, "write", Reply.message(reply))
    done = refreshed(agent)
    assert (done.reason, done.report) == ("NothingChanged", first.report)


@pytest.mark.parametrize(
    ("heading", "changed"),
    [("## east\n", "East"), ("## Cranes\n", "Cranes"), ("", "North"), ("# New\n", "North")],
)
def test_an_addition_goes_under_the_heading_that_it_names(agent, gazette, heading, changed):
    before = sections(agent.succeeds().report)
    gazette.publish(4)
    always(agent.model, "write", Reply.message(f"{heading}Its crane at Elwick lifts 44 tonnes [5]."))
    after = sections(refreshed(agent).report)
    assert [name for name in after if before.get(name) != after[name]] == [changed, "Sources"]


@pytest.mark.parametrize("budget", range(500, 2600, 300))
def test_no_budget_loses_a_part_of_a_new_source(agent, gazette, budget):
    agent.succeeds()
    gazette.publish(4)
    agent.spec["budget"] = {"tokens": budget}
    added = refreshed(agent).changes.get("added", 0)
    agent.spec["budget"] = {"tokens": 100_000}
    assert added + refreshed(agent).changes.get("added", 0) == 3
