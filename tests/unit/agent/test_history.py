"""A researcher's request, for any history and any window."""

from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from research_runner.agent.history import History
from research_runner.journal import entries
from research_runner.journal.fold import Knowledge
from research_runner.model import chat_api
from research_runner.tools.registry import TOOLS
from tests.support.model import malformed

PROMPT = "What is the question?"
SPECS = [tool.spec for tool in TOOLS]
TEXT = st.builds(
    lambda unit, times: unit * times, st.sampled_from(["word ", "語", '"\n']), st.integers(0, 2500)
)
TURNS = st.lists(st.tuples(TEXT, st.lists(st.tuples(st.booleans(), TEXT), max_size=10)), max_size=15)


def requests(turns, room):
    """The request before each turn, and the one after the last."""
    known = Knowledge()
    known.add(entries.Question(thread="t", prompt=PROMPT))

    def request():
        return History(known, known.researchers[0], date(2030, 1, 2), SPECS, (), room).request(
            SPECS, server="s"
        )

    for n, (reasoning, results) in enumerate(turns):
        yield (asked := request())
        calls = [entries.Call(id=f"{n}-{k}", name="fetch_url", arguments={}) for k in range(len(results))]
        fields = {"reasoning_content": reasoning} if reasoning else {}
        answers = {"history_from": asked.history_from, "request_hash": asked.hash}
        known.add(entries.Turn(researcher=0, calls=calls, provider_fields=fields, **answers))
        for call, (is_page, text) in zip(calls, results, strict=True):
            url, whose = f"https://example.org/{call.id}", {"researcher": 0, "call": call.id}
            hits = [entries.Hit(url=url, title="A title", snippet=text[:200])] * 8
            excerpt = entries.Excerpt(url=url, title="A title", spans=[(0, 1)], text=text, more=True)
            read = entries.Read(**whose, requested=url, excerpts=[excerpt])
            known.add(read if is_page else entries.Searched(**whose, query=url, hits=hits))
    yield request()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(TURNS, st.sampled_from([2048, 3072, 24_000]))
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


def test_a_request_stops_growing():
    sizes = [request.tokens for request in requests([("", [(True, "word " * 500)])] * 120, 100_000)]
    assert max(sizes[60:]) < 1.1 * max(sizes[:60]) < 30_000
