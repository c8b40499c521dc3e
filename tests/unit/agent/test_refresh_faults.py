"""A refresh that is stopped, or runs out of budget or of a service, loses nothing."""

import asyncio

import pytest

from research_core.api.evidence import Evidence
from research_runner.errors import Draining
from tests.support.gazette import PROMPT, Gazette, mending, refreshed
from tests.support.model import Reply
from tests.support.scripts import FILLER, always, judges, writes

DOWN = Reply.error(401, "bad key")


@pytest.fixture
def gazette(agent):
    return Gazette(agent)


def failing(kind):
    return lambda call: DOWN if call.kind == kind else mending(call)


def test_a_failed_search_is_told_and_repeated_next_time(agent, gazette):
    agent.succeeds()
    agent.web.add_page("/search", "", status=503)
    changes = Evidence.model_validate(refreshed(agent).evidence).changes
    assert (changes.failed_searches, changes.is_news) == ([PROMPT], True)
    agent.web.remove_page("/search")
    gazette.publish(4)
    assert refreshed(agent).changes == {"added": 3}


@pytest.mark.parametrize("goes_on", ["fork", "refresh"])
def test_what_a_small_budget_leaves_undone_is_done_by_a_retry_or_the_next_refresh(agent, gazette, goes_on):
    agent.succeeds()
    gazette.publish(1, after_the_facts="<p>Berths are no longer let by the night at this harbour.</p>")
    gazette.publish(4)
    agent.spec["budget"] = {"tokens": 100}
    done = refreshed(agent)
    assert (done.phase, done.reason, done.spent.tokens) == ("Partial", "BudgetExhausted", 0)
    assert done.changes == {"unchecked": 3}
    agent.spec["budget"] = {"tokens": 100_000}
    getattr(agent, goes_on)()
    judges(agent, lambda call, claim: {"supported": "101 crowns" not in claim})
    done = agent.succeeds()
    assert (done.changes, "research" in agent.model.kinds()) == ({"changed": 1, "added": 3}, False)


def test_a_judge_that_is_down_leaves_touched_claims_unchecked_and_that_is_news(agent, gazette):
    agent.succeeds()
    gazette.raise_fee(1)
    agent.model.before = failing("judge")
    changes = Evidence.model_validate(refreshed(agent).evidence).changes
    assert (changes.counts.changed, changes.counts.unchecked, changes.unjudged) == (1, 2, 2)
    agent.model.before = mending
    done = refreshed(agent)
    assert (done.reason, set(done.verdicts)) == ("NothingChanged", {"supported"})


@pytest.mark.parametrize("killed_at", range(5))
def test_a_killed_refresh_repeats_only_the_call_in_flight(agent, gazette, killed_at):
    first = agent.succeeds()
    gazette.raise_fee(1)
    gazette.publish(4)
    agent.refresh()
    agent.run_until(lambda call: len(agent.model.calls) > killed_at)
    done = agent.succeeds()
    assert (done.changes, len(agent.model.calls)) == ({"changed": 1, "added": 3}, 6)
    assert first.report.partition("## South")[0].replace("101 c", "601 c") in done.report
    assert len(agent.web.targets("page")) == 5


@pytest.mark.parametrize("at", [1, 4, 6, 8])
@pytest.mark.parametrize("how", ["killed", "drained"])
def test_a_refresh_that_is_stopped_at_a_fetch_numbers_its_new_sources_as_they_were_found(
    agent, gazette, how, at
):
    agent.succeeds()
    gazette.raise_fee(1)
    gazette.publish(6)
    gazette.publish(4)
    agent.refresh()
    if how == "killed":
        agent.run_until(lambda call: len(agent.web.calls) == at, agent.web)
    else:
        agent.web.before = lambda call: len(agent.web.calls) == at and agent.stopping.set()
        with pytest.raises(Draining):
            agent.run()
        agent.web.before = None
    done = agent.succeeds()
    assert done.changes == {"changed": 1, "added": 6}
    assert [it["url"] for it in done.evidence["sources"][4:]] == [gazette.url(6), gazette.url(4)]
    assert refreshed(agent).report == done.report


@pytest.mark.parametrize(
    "budget", [{"tokens": 300}, {"tokens": 1600}, {"tokens": 2600}, {"tokens": 3400}, {"cost": "0.002"}]
)
def test_wherever_the_budget_ends_the_next_refresh_finishes_the_work(agent, gazette, budget):
    agent.profile["model"]["price"] = {"input": "1", "output": "1"}
    agent.succeeds()
    gazette.raise_fee(1)
    gazette.publish(4)
    gazette.publish(5)
    agent.spec["budget"] = budget
    done = refreshed(agent)
    assert done.reason == "BudgetExhausted"
    assert done.spent.tokens <= budget.get("tokens", 2000)
    agent.spec["budget"] = {}
    done = refreshed(agent)
    assert ("601 crowns" in done.report, done.verdicts) == (True, ["supported"] * 18)
    assert (refreshed(agent).reason, agent.model.calls) == ("NothingChanged", [])


def test_a_new_result_that_there_was_no_time_for_stays_new(agent, gazette):
    async def slowly():
        await asyncio.sleep(20)
        yield "Too late."

    agent.succeeds()
    gazette.publish(4)
    agent.web.add_page(gazette.path(4), slowly)
    agent.spec["budget"] = {"time": "10s"}
    assert [refreshed(agent).reason for _ in range(2)] == ["BudgetExhausted"] * 2
    gazette.publish(4)
    assert refreshed(agent).changes == {"added": 3}


def test_a_retry_of_a_retry_still_goes_on_with_the_refresh(agent, gazette):
    agent.succeeds()
    gazette.publish(4)
    agent.spec["budget"] = {"tokens": 100}
    assert refreshed(agent).phase == "Partial"
    agent.fork(budget={})
    always(agent.model, "write", DOWN)
    assert agent.run().phase == "Failed"
    agent.fork()
    agent.model.before = mending
    assert agent.succeeds().changes == {"added": 3}


def test_a_refused_search_fails_the_refresh_and_a_retry_finishes_it(agent, gazette):
    agent.succeeds()
    gazette.raise_fee(1)
    gazette.publish(4)
    agent.web.add_page("/search", "", status=403)
    agent.refresh()
    assert agent.run().reason == "SearchRefused"
    agent.web.remove_page("/search")
    agent.fork()
    assert agent.succeeds().changes == {"changed": 1, "added": 3}


def test_a_correction_that_came_while_the_judge_was_down_is_shown_to_it_later(agent, gazette):
    filler = "".join(f"<p>{FILLER.format(n=n)}</p>" for n in range(150))
    notice = "Correction: every figure above was a misprint."
    gazette.publish(1, after_the_facts=filler)
    agent.succeeds()
    gazette.publish(1, after_the_facts=f"{filler}<p>{notice}</p>{filler}")
    agent.model.before = failing("judge")
    assert [refreshed(agent).changes for _ in range(2)] == [{"unchecked": 3}] * 2
    agent.model.before = mending
    refreshed(agent)
    assert notice in agent.model.calls[0].text


def test_conclusions_and_additions_that_the_judge_missed_are_taken_up_by_the_next_refresh(agent, gazette):
    writes(agent, f"# Dues\n\nBranwick is cheap to stay at.\n\n## Fees\n\n{gazette.fee(1)[:-1]} [2].")
    agent.succeeds()
    gazette.raise_fee(1)
    gazette.publish(4)
    reworded = Reply.message("Heavy cargo gets hoisted ashore without trouble there [5].")
    agent.model.before = lambda call: {"judge": DOWN, "write": reworded}.get(call.kind) or mending(call)
    assert refreshed(agent).changes == {"changed": 1}
    agent.model.before = lambda call: reworded if call.kind == "write" else mending(call)
    judges(agent, lambda call, claim: {"supported": "cheap" not in claim})
    done = refreshed(agent)
    assert (done.changes, "cheap" in done.report) == ({"added": 1, "removed": 1}, False)
    assert (refreshed(agent).reason, agent.model.calls) == ("NothingChanged", [])
