"""Whenever the runner dies, the report is the same and only calls in flight are repeated."""

import signal
from collections import Counter

import pytest

from tests.support.gate import Gate
from tests.support.killer import run_under_kills
from tests.support.model import Reply
from tests.support.processes import eventually


def assert_transcript_is_whole(local):
    entries = local.rows("kind, body", "transcript")
    assert [kind for kind, _ in entries].count("question") == 1
    asked = [call["id"] for _, body in entries for call in body.get("calls", [])]
    assert sorted(asked) == sorted(body["call"] for _, body in entries if "call" in body)
    assert all(
        call.text.count(local.spec["prompt"]) == 1 for call in local.model.calls if call.kind == "research"
    )


@pytest.mark.parametrize(("when", "depth", "others"), [("after", "quick", 0), ("before", "deep", 2)])
def test_sigkill_at_every_step_boundary_repeats_only_the_other_researchers_calls(local, when, depth, others):
    local.spec |= {"depth": depth, "budget": {"steps": 100}}
    report, calls = local.undisturbed()
    kills, survived = run_under_kills(local, when)
    assert kills >= len(local.rows("1", "checkpoints")) - 1
    assert survived == report
    assert set(local.calls()) == set(calls)
    assert len(local.calls()) <= len(calls) + kills * others
    assert_transcript_is_whole(local)


@pytest.mark.parametrize(
    ("seed", "depth"),
    [
        (1, "quick"),
        *(pytest.param(n, ("quick", "deep")[n % 2], marks=pytest.mark.chaos) for n in range(2, 12)),
    ],
)
def test_sigkill_at_random_moments_repeats_only_calls_in_flight(local, seed, depth):
    local.model.pages = 4
    local.spec |= {"depth": depth, "budget": {"steps": 100}}
    report, calls = local.undisturbed()
    kills, survived = run_under_kills(local, f"random:{seed}")
    repeated = len(local.calls()) - len(calls)
    print(f"{depth}: {kills} kills, {repeated} of {len(calls)} calls repeated")
    assert kills > 0
    assert survived == report
    assert set(local.calls()) == set(calls)
    assert repeated <= kills * (3 if depth == "deep" else 1)
    assert_transcript_is_whole(local)


def test_of_three_parallel_fetches_only_the_unfinished_one_repeats(local):
    local.model.pages = local.model.parallel = 3
    report, _ = local.undisturbed()
    # The first call is the one held, so numbering sources by their answers would change the report.
    local.web.before = gate = Gate(lambda call: call.target == "/idle-session-timeout")
    with local.start() as runner:
        gate.wait()
        eventually(lambda: len(local.rows("1", "pages")) == 2)
        runner.kill()
    assert local.run_here().report == report
    assert sorted(Counter(local.web.targets("page")).values()) == [1, 1, 2]
    assert local.web.targets("page")[-1] == "/idle-session-timeout"


def test_each_researcher_resumes_by_itself(local):
    local.spec["depth"] = "deep"
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(lambda call: call.kind == "research" and "PgBouncer" in call.question, 2)
    with local.start() as runner:
        gate.wait()
        eventually(lambda: len(local.rows("1", "transcript", "AND kind = 'finished'")) == 2)
        runner.kill()
    assert local.run_here().report == report
    (repeated,) = (Counter(local.calls()) - Counter(calls)).elements()
    assert "Your part: What part does PgBouncer play?" in repeated


def test_sigterm_finishes_the_step_and_lets_go(local):
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(nth=2)
    with local.start() as runner:
        gate.wait()
        runner.send(signal.SIGTERM)
        eventually(lambda: "stopping at the end of this step" in runner.output())
        gate.open()
        runner.wait()
    assert len(local.model.calls) == 2
    assert local.rows("held", "holders") == [(False,)]
    assert local.run_here().report == report
    assert Counter(local.calls()) == Counter(calls)


def test_sigterm_lets_every_researchers_call_finish(local):
    local.spec["depth"] = "deep"
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(lambda call: call.kind == "research" and "PgBouncer" in call.question, 2)
    with local.start() as runner:
        gate.wait()
        runner.send(signal.SIGTERM)
        eventually(lambda: "stopping at the end of this step" in runner.output())
        gate.open()
        runner.wait()
    assert local.run_here().report == report
    assert Counter(local.calls()) == Counter(calls)


def test_text_that_postgres_refuses_does_not_stop_a_run(local):
    poison = "\x00\ud800\x1b[2J"
    local.spec["prompt"] = f"What is a zebra{poison} quokka?"
    page = b"A zebra\x00 quokka is an animal that lives \xed\xa0\x80in stripes on one island."
    url = local.web.add_page("/zebra", page, content_type="text/plain; charset=utf-8")

    def poisoned(call):
        if call.kind == "write":
            reply = Reply.message(f"A zebra quokka{poison} is an animal [1].")
        elif call.kind == "judge":
            reply = Reply.message(
                '{"verdicts": [{"claim": 1, "supported": true, "reason": "\\u0000\\ud800"}]}'
            )
        elif len(local.model.calls) == 1:
            arguments = {"query": f"zebra{poison}", "limit": float("nan")}
            reply = Reply.calls(
                ("web_search", arguments), extra_content={poison: float("nan")}, reasoning=poison
            )
        else:
            return None
        return Reply(
            reply.body | {"usage": {"prompt_tokens": float("nan"), "completion_tokens": float("inf")}}
        )

    local.model.before = poisoned
    done = local.run_here()
    assert done.status["phase"] == "Succeeded", done.log
    assert url in done.report
    assert not set(poison[:3]) & set(done.report + done.log)
