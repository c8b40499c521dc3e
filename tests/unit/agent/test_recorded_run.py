"""A strong model's run on this project's own manual, replayed: no step may lose or damage its work."""

import re
from contextlib import closing

import pytest

from research_runner.checks.facts import letters
from tests.support.memory import InMemory
from tests.support.recording import replay
from tests.support.tools import ROOT


@pytest.fixture(scope="module")
def run():
    with closing(InMemory()) as agent:
        recording = replay(agent, ROOT / "tests/fixtures/strong-run.json.gz")
        done = agent.succeeds()
        yield recording, done, letters(next(call.text for call in agent.model.calls if call.kind == "write"))


def test_the_same_report_is_published_within_the_default_budget(run):
    recording, done, _ = run
    assert done.report == recording["report"]
    assert "matched" not in done.verdicts
    assert done.spent.tokens < 400_000


def test_all_that_the_researchers_noted_reaches_the_writer(run):
    recording, _, shown = run
    turns = (
        turn for key, turns in recording["answers"].items() if key.startswith("research") for turn in turns
    )
    notes = [arguments.get("notes", "") for turn in turns for _, arguments in turn["calls"]]
    pieces = [piece for line in "\n".join(notes).splitlines() for piece in re.split(r"\[[\d, ]+\]", line)]
    assert len(pieces) > 50
    assert [piece for piece in pieces if letters(piece) not in shown] == []


def test_the_passages_that_the_report_rests_on_reach_the_writer(run):
    _, done, shown = run
    relied_on = [claim["focus"] for claim in done.evidence["claims"] if claim["verdict"] == "supported"]
    assert len(relied_on) > 20
    assert sum(letters(text) in shown for text in relied_on) >= 0.9 * len(relied_on)
