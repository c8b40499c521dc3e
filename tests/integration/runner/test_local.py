"""`research-runner local`, as its user sees it."""

import hashlib
import os
import subprocess

import pytest

from tests.support.collector import StandInCollector
from tests.support.gate import Gate
from tests.support.local import RUNNER
from tests.support.model import Reply
from tests.support.processes import free_port, run


def test_a_run_prints_its_report_and_saves_its_evidence(local):
    done = run(*local.command(), env=local.env)
    out = local.folder / local.name
    assert done.stdout == (out / "report.md").read_text()
    assert 'searched "How does PostgreSQL end idle sessions?": 8 results' in done.stderr
    assert f"read {local.web.url}/idle-session-timeout" in done.stderr

    local.forget_calls()
    again = local.run_forked()
    assert local.calls() == []
    assert again.report == done.stdout
    assert again.status["phase"] == "Succeeded"
    assert (
        again.status["progress"] | {"stage": "done", "steps": 4, "searches": 1, "pages": 2}
        == again.status["progress"]
    )
    assert again.status["citations"] == {
        "total": 6,
        "supported": 6,
        "matched": 0,
        "unsupported": 0,
        "inferred": 0,
        "uncited": 0,
    }
    assert again.status["report"]["sha256"] == hashlib.sha256(done.stdout.encode()).hexdigest()
    for source in again.evidence["sources"]:
        assert (
            hashlib.sha256((out / f"sources/{source['id']}.md").read_bytes()).hexdigest() == source["sha256"]
        )
    for claim in again.evidence["claims"]:
        assert claim["passage"]
        assert claim["passage"] in (out / f"sources/{claim['sources'][0]}.md").read_text()


def test_a_failed_run_is_resumed_once_its_cause_is_mended(local):
    report, calls = local.undisturbed()
    local.model.before = lambda call: call.kind == "write" and Reply.error(401, "bad key")
    failed = local.run_here()
    assert (failed.code, failed.status["phase"], failed.status["reason"]) == (1, "Failed", "ModelRefused")
    assert failed.status["progress"]["pages"] == 2
    assert not (failed.out / "report.md").exists()
    local.model.before = None
    assert local.run_here().report == report
    assert len(local.calls()) == len(calls) + 1


def test_a_run_that_found_nothing_tries_again(local):
    local.web.add_page("/search", "down", status=503)
    failed = local.run_here()
    assert (failed.code, failed.status["reason"]) == (1, "SearchUnavailable")
    local.web.remove_page("/search")
    local.model.searches = 2
    assert "idle_session_timeout" in local.run_here().report


def test_another_question_under_the_same_name_is_another_thread(local):
    first = local.run_here().status["threadId"]
    local.spec["budget"] = {"steps": 30}
    local.spec["prompt"] += "\n"
    assert local.run_here().status["threadId"] == first
    local.spec["prompt"] = "What does PgBouncer do?"
    assert local.run_here().status["threadId"] != first


def test_a_live_process_is_taken_over(local):
    report, calls = local.undisturbed()
    local.model.before = gate = Gate(nth=3)
    with local.start() as first:
        gate.wait()
        assert local.run_here().report == report
        assert first.wait() == 1
    assert "taken this run over" in first.output()
    assert len(local.calls()) == len(calls) + 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prompt": "  \n"}, "spec.prompt: must not be blank"),
        ({"prompt": "x" * 16_001}, "spec.prompt"),
        ({"suspend": True}, "spec.suspend needs a cluster"),
        ({"approval": "Required"}, "spec.approval needs a cluster"),
        ({"from": {"task": "other"}}, "spec.from needs a cluster"),
        ({"budget": {"cost": "0.50"}}, "budget.cost needs a price"),
        ({"budget": {"steps": 51}}, "above the profile's limit of 50"),
        ({"budget": {"time": 30}}, "spec.budget.time: must be a duration with its unit"),
        ({"promt": "x"}, "spec.promt: unknown field"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(local, change, message):
    local.spec |= change
    local.profile["limits"] = {"budget": {"steps": 50}}
    refused = local.run_forked()
    assert refused.code == 2
    assert message in refused.log
    assert len(refused.log.splitlines()) == 1
    assert local.calls() == []
    assert local.sql("SELECT to_regnamespace('research')") == [(None,)]


@pytest.mark.parametrize(
    "url", ["postgres:/user:hunter2secret@host", "postgresql://u:hunter2secret@x@127.0.0.1/db"]
)
def test_a_malformed_database_url_is_refused_without_quoting_it(local, url):
    local.env["DATABASE_URL"] = url
    refused = local.run_forked()
    assert refused.code == 2
    assert "DATABASE_URL" in refused.log
    assert "hunter2secret" not in refused.log


def test_a_wrong_password_fails_at_once_and_is_not_shown(local, postgres):
    local.env["DATABASE_URL"] = postgres.url("postgres", "hunter2secret", "postgres")
    failed = local.run_forked()
    assert failed.code == 1
    assert "password authentication failed" in failed.status["message"]
    assert "trying again" not in failed.log
    assert "hunter2secret" not in failed.log


def test_a_key_that_a_server_echoes_is_kept_out_of_logs_status_and_postgres(local):
    key = "sk-not-a-real-key"
    local.env["OPENAI_API_KEY"] = key + "\n"
    local.model.before = lambda call: Reply.error(401, f"Wrong key: {call.headers['Authorization']}")
    failed = local.run_forked()
    assert local.model.calls[0].headers["Authorization"] == f"Bearer {key}"
    assert "Wrong key: Bearer ***" in failed.status["message"]
    stored = local.rows("blob", "checkpoint_writes") + local.rows("failure_message", "holders")
    stored += local.rows("checkpoint, metadata", "checkpoints")
    assert key not in f"{failed.log}{failed.status}{stored}"


def test_run_is_only_for_the_operator():
    refused = run(RUNNER, "run", check=False)
    assert refused.returncode == 2
    assert "use `local`" in refused.stderr


def tracing(url):
    return {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": url, "LANGSMITH_API_KEY": "for-the-collector"}


def test_traces_go_out_only_when_asked_for_and_hold_no_key(local):
    with StandInCollector() as collector:
        local.env |= tracing(collector.url) | {"LANGSMITH_TRACING": "", "OPENAI_API_KEY": "sk-not-a-real-key"}
        assert local.run().code == 0
        assert collector.received == []
        local.name, local.env["LANGSMITH_TRACING"] = "traced", "true"
        assert local.run().code == 0
    traces = b"".join(collector.received)
    assert b'"traced"' in traces
    assert b'"llm"' in traces
    assert b"idle_session_timeout" in traces
    assert b"sk-not-a-real-key" not in traces


def test_an_outage_of_tracing_never_fails_a_run(local):
    local.env |= tracing(f"http://127.0.0.1:{free_port()}")
    assert local.run().status["phase"] == "Succeeded"


def test_a_failed_run_leaves_no_other_runs_report_beside_its_status(local):
    out = local.run_here().out
    (out / "sources" / "mine.md").write_text("Not the runner's.")
    local.spec["prompt"] = "zzzz qqqq"
    assert local.run_here().status["phase"] == "Failed"
    assert {file.name for file in out.rglob("*.*")} == {"status.json", "mine.md"}


def test_a_reader_that_closes_the_pipe_does_not_fail_the_run(local):
    with subprocess.Popen(local.command(), env=os.environ | local.env, stdout=subprocess.PIPE) as runner:
        runner.stdout.close()
    assert runner.returncode == 0
    assert (local.folder / local.name / "report.md").exists()


def test_private_addresses_are_refused_unless_the_profile_allows_them(local):
    del local.profile["fetch"]
    assert local.run_here().status["reason"] == "NoEvidence"
    assert {call.kind for call in local.web.calls} == {"search"}
