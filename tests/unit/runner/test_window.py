from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from research_runner.agent import entries, window
from research_runner.agent.notes import Notes
from tests.support.model import malformed

PROMPT = "What is the question?"
TEXT = st.builds(
    lambda unit, times: unit * times, st.sampled_from(["word ", "語", '"\n']), st.integers(0, 2500)
)
TURNS = st.lists(st.tuples(TEXT, st.lists(st.tuples(st.booleans(), TEXT), max_size=10)), max_size=25)


def notes_after(turns):
    notes = Notes()
    notes.add(entries.Question(thread="t", prompt=PROMPT))
    for n, (reasoning, results) in enumerate(turns):
        calls = [entries.Call(id=f"{n}-{k}", name="fetch_url", arguments={}) for k in range(len(results))]
        notes.add(entries.Turn(branch=0, calls=calls, echo={"reasoning_content": reasoning}))
        for call, (is_page, text) in zip(calls, results, strict=True):
            url, where = f"https://example.org/{call.id}", {"branch": 0, "call": call.id}
            hits = [entries.Hit(url=url, title="A title", snippet=text[:200])] * 8
            page = {
                "requested": url,
                "url": url,
                "title": "A title",
                "spans": [(0, 1)],
                "excerpt": text,
                "more": True,
            }
            notes.add(
                entries.Read(**where, **page) if is_page else entries.Searched(**where, query=url, hits=hits)
            )
    return notes


@settings(derandomize=True, deadline=None, max_examples=60)
@given(TURNS, st.sampled_from([2048, 3072, 24_000]))
def test_a_request_fits_and_holds_the_question_the_last_turn_and_whole_pairs(turns, room):
    notes = notes_after(turns)
    request = window.request(notes, notes.branches[0], today=date(2030, 1, 2), room=room)
    assert request.tokens <= room
    assert PROMPT in request.messages[1]["content"]
    assert malformed(request.messages) is None
    if turns and turns[-1][1]:
        assert request.messages[-1]["tool_call_id"].startswith(f"{len(turns) - 1}-")


def test_a_request_stops_growing():
    def size(pages):
        notes = notes_after([("", [(True, "word " * 500)])] * pages)
        return window.request(notes, notes.branches[0], today=date(2030, 1, 2), room=100_000).tokens

    assert size(200) < 1.1 * size(20)
