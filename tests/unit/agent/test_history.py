"""A researcher's request, for any history and any window."""

import json
from datetime import date
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from research_core.document import Document
from research_runner.agent.researching.allowance import Allowance
from research_runner.agent.researching.answers import Answers
from research_runner.agent.researching.excerpts import Excerpts
from research_runner.agent.researching.history import History
from research_runner.journal import entries
from research_runner.journal.calls import Call
from research_runner.journal.fold import Knowledge
from research_runner.model import chat_api
from research_runner.tools.registry import TOOLS
from tests.support.model import Reply, malformed
from tests.support.scripts import add_long_pages
from tests.support.services import StandInClaude

PROMPT = "What is the question?"
SPECS = [tool.spec for tool in TOOLS]
TEXT = st.builds(
    lambda unit, times: unit * times, st.sampled_from(["word ", "語", '"\n']), st.integers(0, 2500)
)
TURNS = st.lists(st.tuples(TEXT, st.lists(st.tuples(st.booleans(), TEXT), max_size=10)), max_size=15)


def requests(turns, room):
    """The request before each turn, and the one after the last. Asked for notes, the model gives many."""
    known, excerpts = Knowledge(), Excerpts(None)
    known.add(entries.Question(thread="t", prompt=PROMPT))
    allowance = Allowance(room=room, tokens=10**7, tokens_left=10**7, turns_left=1000, is_late=False)

    def request():
        answers = Answers(known.researchers[0], excerpts, ())
        return History(known, answers, PROMPT, date(2030, 1, 2), SPECS, allowance).request(SPECS, server="s")

    for n, (reasoning, results) in enumerate(turns):
        yield (asked := request())
        calls = [Call(id=f"{n}-{k}", name="fetch_url", arguments={}) for k in range(len(results))]
        fields = {"reasoning_content": reasoning} if reasoning else {}
        answers = {"history_from": asked.history_from, "request_hash": asked.hash, "reminder": asked.reminder}
        notes = f"Note {n} [1].\n" * 400 if asked.reminder else ""
        known.add(entries.Turn(researcher=0, text=notes, calls=calls, provider_fields=fields, **answers))
        for call, (is_page, text) in zip(calls, results, strict=True):
            url, whose = f"https://example.org/{call.id}", {"researcher": 0, "call": call.id}
            hits = [entries.Hit(url=url, title="A title", snippet=text[:200])] * 8
            excerpt = entries.Excerpt(url=url, title="A title", spans=[(0, len(text))], more=True)
            excerpts.keep(excerpt, Document.new(url, "A title", text))
            read = entries.Read(**whose, requested=url, excerpts=[excerpt])
            known.add(read if is_page else entries.Searched(**whose, query=url, hits=hits))
    yield request()


@settings(max_examples=40)
@given(TURNS, st.sampled_from([2048, 3072, 8000, 24_000]))
@example([("I reason.", [(False, "word " * 40)]), ("", [(False, "word " * 33)])], 2048)
@example([("I reason.", [(True, "word " * 2000)]), *[("", [(True, "word " * 2000)])] * 2], 3072)
def test_a_request_fits_holds_the_question_and_shows_reasoning_only_after_what_it_followed(turns, room):
    made = list(requests(turns, room))
    for n, request in enumerate(made):
        assert request.tokens <= room
        assert PROMPT in request.messages[1].text
        assert malformed(chat_api.invocation(request, {})[1]["extra_body"]["messages"]) is None
        replies = [at for at, message in enumerate(request.messages) if message.role == "assistant"]
        for turn, at in enumerate(replies, n - len(replies)):
            if request.messages[at].provider_fields:
                assert request.messages[:at] == made[turn].messages
    for before, after in pairwise(made):
        if before.history_from == after.history_from:
            assert after.messages[: len(before.messages)] == before.messages


@pytest.mark.parametrize("reasons", ["yn", "ynn", "yyn", "nyn", "yny"])
def test_a_model_that_reasons_only_on_some_turns_is_always_shown_its_last_results(reasons):
    turns = [("Hm." * (it == "y"), [(True, f"Page{n} " + "word " * 2000)]) for n, it in enumerate(reasons)]
    for n, request in enumerate(list(requests(turns, 3072))[1:]):
        assert request.tokens <= 3072
        assert f"Page{n} word" in request.messages[-1].text


def test_a_request_stops_growing():
    sizes = [request.tokens for request in requests([("", [(True, "word " * 2000)])] * 120, 100_000)]
    assert max(sizes[80:]) < 1.1 * max(sizes[:80]) < 55_000


def long_research(agent):
    add_long_pages(agent.web, 8, "Line {n} of this page tells of gardens, of weather and of little else.")
    agent.spec["prompt"], agent.model.pages, agent.model.takes_notes = "quokka?", 8, True
    return agent


@pytest.mark.parametrize("model", [None, StandInClaude], ids=["plain", "signed reasoning"])
def test_before_pages_leave_the_history_the_researcher_notes_them_for_itself_and_the_writer(agent_on, model):
    agent = long_research(agent_on(model and model()))
    agent.succeeds()
    turns = [call for call in agent.model.calls if call.kind == "research"]
    grew = [b.body["messages"][: len(a.body["messages"])] == a.body["messages"] for a, b in pairwise(turns)]
    asked = ["Write your notes" in call.body["messages"][-1]["content"] for call in turns[:-1]]
    assert [not it for it in grew] == asked
    assert 1 <= sum(asked) <= 3
    assert "Noted: " in turns[-1].body["messages"][1]["content"]
    (writing,) = (call.text for call in agent.model.calls if call.kind == "write")
    assert writing.count("Noted: ") >= 5


def test_notes_that_come_with_no_call_do_not_end_the_research(agent):
    def notes_alone(call):
        is_asked = call.kind == "research" and "Write your notes" in call.body["messages"][-1]["content"]
        return is_asked and Reply.message("Quokkas like gardens [2].")

    long_research(agent).model.before = notes_alone
    assert len(agent.succeeds().evidence["sources"]) == 8
    assert "Quokkas like gardens [2]." in next(
        call.text for call in agent.model.calls if call.kind == "write"
    )


def test_the_journal_holds_no_copy_of_what_was_shown(agent):
    long_research(agent).model.pages = 2
    agent.succeeds()
    assert len(json.dumps(agent.entries("read"))) < 1000
