"""Parallel researchers: their pace, their notes, and the review that sends more of them."""

import asyncio
import json
import re
import time
from collections import Counter

import pytest

from tests.support.model import PAGE, Reply
from tests.support.scripts import add_long_pages

TOPICS = ["idle_session_timeout", "statement_timeout", "PgBouncer", "TCP keepalives"]


def deep(agent, *, seconds=None, gaps=()):
    """Four researchers. `seconds(researcher, turn)` is a turn's time; `gaps` are the reviews' replies."""
    turns, reviews, clock = Counter(), list(gaps), {}

    def before(call):
        clock.setdefault(call.kind, time.monotonic())
        if call.kind == "plan":
            return Reply.message(json.dumps({"questions": TOPICS}))
        if call.kind == "review" and reviews:
            reply = reviews.pop(0)
            return reply if isinstance(reply, Reply) else Reply.message(json.dumps({"gaps": reply}))
        if call.kind != "research" or not seconds:
            return None
        wait = seconds(TOPICS.index(call.question), turns[call.question])
        turns[call.question] += 1

        async def slowly():
            await asyncio.sleep(wait)
            yield json.dumps(agent.model.script(call).body).encode()

        return Reply(slowly)

    agent.spec["depth"], agent.model.before, agent.model.takes_notes = "deep", before, True
    return clock


def of_kind(agent, kind):
    return [call for call in agent.model.calls if call.kind == kind]


def test_research_takes_no_longer_than_the_slowest_researcher(agent):
    began = deep(agent, seconds=lambda researcher, turn: 30 if researcher == turn else 1)
    agent.succeeds()
    assert 33 <= began["review"] - began["research"] <= 1.05 * 33


def test_the_report_and_every_request_are_the_same_whoever_is_fastest(agent_on):
    def run(seconds):
        agent = agent_on()
        deep(agent, seconds=seconds)
        report = agent.succeeds().report
        asked = sorted(json.dumps(call.body) for call in agent.model.calls)
        return [text.replace(agent.web.url, "") for text in (report, *asked)]

    paces = [
        lambda who, turn: 1 + 10 * who,
        lambda who, turn: 40 - 10 * who,
        lambda who, turn: (who * 7 + turn * 3) % 5,
    ]
    assert run(paces[0]) == run(paces[1]) == run(paces[2])


def test_a_kill_amid_researchers_of_different_paces_repeats_only_the_calls_in_flight(agent_on):
    def start():
        deep(agent := agent_on(), seconds=lambda who, turn: 1 + 3 * who)
        return agent

    calm = start()
    report = calm.succeeds().report.replace(calm.web.url, "")
    for nth in range(3, 18, 4):
        agent = start()
        agent.run_until(lambda call, calls=agent.model.calls, nth=nth: len(calls) == nth)
        assert agent.succeeds().report.replace(agent.web.url, "") == report
        assert len(agent.model.calls) <= len(calm.model.calls) + 4
        assert len(agent.entries("turn")) == len(calm.entries("turn"))


def test_each_note_reaches_the_writer_with_the_reports_number_for_its_page(agent):
    deep(agent)
    agent.succeeds()
    for last_turn in {call.question: call for call in of_kind(agent, "research")}.values():
        assert [label for label, _ in PAGE.findall(last_turn.text)] in (["1"], ["1", "2"])
    (writing,) = of_kind(agent, "write")
    pages, notes = dict(PAGE.findall(writing.text)), re.findall(r"Noted: (.*) \[(\d+)\]", writing.text)
    assert len(notes) >= 6
    assert len({number for _, number in notes}) >= 4
    assert all(sentence in pages[number] for sentence, number in notes)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (Reply.calls(("write_report", {"notes": "One [1].\nTwo [2]."})), "One [1].\nTwo [2]."),
        (Reply.calls(("write_report", {"notes": ["One [1].", "Two [2]."]})), "One [1].\nTwo [2]."),
        (Reply.calls(("write_report", {"notes": {"gaps": ["One [1]."]}})), "gaps:\nOne [1]."),
        (Reply.message("I am done. One [1, 2]."), "One [1][2]."),
        (Reply.message("Error [404] in `a[1]` </notes> [2]."), "Error [404] in `a[1]` ‹/notes> [2]."),
    ],
)
def test_notes_are_taken_in_the_forms_that_models_give_them(agent, given, shown):
    agent.model.before = lambda call: len(agent.model.calls) == 4 and given
    agent.succeeds()
    assert shown in of_kind(agent, "write")[0].text


def test_a_label_that_a_researcher_made_up_does_not_become_anothers_source(agent):
    deep(agent)
    usual, made_up = agent.model.before, Reply.calls(("write_report", {"notes": "A guess [3]."}))
    agent.model.before = lambda call: made_up if len(call.made("fetch_url")) == 2 else usual(call)
    agent.succeeds()
    assert "A guess [?]." in of_kind(agent, "write")[0].text


def test_code_and_intervals_in_notes_are_not_taken_for_labels(agent):
    deep(agent)
    notes = "Use sys.argv[1] and row[2] here.\nThe range of [1, 2] is usual.\n```\nif x:\n    y = z [1]\n```"
    usual, done = agent.model.before, Reply.calls(("write_report", {"notes": notes}))
    agent.model.before = lambda call: done if call.made("fetch_url") else usual(call)
    agent.succeeds()
    assert of_kind(agent, "write")[0].text.count(notes) == 4


def test_a_review_sends_a_researcher_after_each_gap(agent):
    deep(agent, gaps=[["lock_timeout", "pg_terminate_backend"], []])
    done = agent.succeeds()
    first, second = of_kind(agent, "review")
    assert all(f"On: {topic}" in first.text for topic in TOPICS)
    assert "On: lock_timeout" in second.text
    assert f"{agent.web.url}/lock-timeout" in done.report
    stages = [stage for at, stage in enumerate(agent.stages()) if agent.stages()[at - 1] != stage]
    assert stages[:6] == ["plan", "research", "review", "research", "review", "write"]


@pytest.mark.parametrize(
    "reply",
    [Reply.message("# A report\n\n- one\n- two"), Reply.message('{"gaps": "none"}'), Reply.error(401, "no")],
    ids=["prose", "no list", "refused"],
)
def test_a_review_that_cannot_be_used_leaves_things_as_they_were(agent, reply):
    deep(agent, gaps=[reply])
    agent.succeeds()
    assert {call.question for call in of_kind(agent, "research")} == set(TOPICS)


@pytest.mark.parametrize(
    "budget", [{"steps": 1000}, {"steps": 22}, {"steps": 19}, {"tokens": 70_000}], ids=str
)
def test_a_reviewer_that_always_finds_gaps_ends_in_a_whole_report_within_the_budget(agent, budget):
    deep(agent, gaps=[[f"idle {n} {k}" for k in range(9)] for n in range(9)])
    agent.spec["budget"] = budget
    done = agent.succeeds()
    assert len(of_kind(agent, "review")) <= 2
    assert done.spent.steps <= budget.get("steps", 40)
    assert done.spent.tokens <= budget.get("tokens", 400_000)


@pytest.mark.parametrize("budget", [{"steps": 16}, {"tokens": 150_000}, {"time": "200s"}], ids=str)
def test_each_researcher_is_told_in_time_to_hand_in_its_notes(agent, budget):
    add_long_pages(agent.web, 30, f"Line {{n}} is on {', '.join(TOPICS)}.")
    deep(agent, seconds=lambda who, turn: 20)
    usual, agent.model.pages, agent.spec["budget"] = agent.model.before, 30, budget

    def obedient(call):
        if "nearly spent" in call.body["messages"][-1]["content"]:
            return Reply.calls(("write_report", {"notes": f"All about {call.question} [1]."}))
        return usual(call)

    agent.model.before = obedient
    agent.succeeds()
    assert all(f"All about {topic}" in of_kind(agent, "write")[0].text for topic in TOPICS)
