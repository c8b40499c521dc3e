"""Each thread that a release left behind opens, resumes, forks and renders."""

import json
from collections import Counter

import pytest

from research_core.api.evidence import Evidence
from research_core.report import render_page
from tests.support import citations, dumps, releases, threads


def each(pattern):
    return pytest.mark.parametrize("file", releases.recorded(f"runs/{pattern}.json"), ids=releases.label)


def entries(dump, *kinds):
    return [row["body"] for row in dump["tables"]["transcript"] if row["kind"] in kinds]


def paths(urls):
    return {url.removeprefix(dumps.WEB) for url in urls}


def checked(markdown, evidence):
    """The evidence of a report that is cited, and whose citations work."""
    evidence = Evidence.model_validate_json(evidence)
    assert {claim.verdict for claim in evidence.claims} == {"supported"}
    page = render_page(title="A report", markdown=markdown, evidence=evidence)
    citations.assert_each_opens_its_own_claim(page, evidence)
    return evidence


@each("*")
def test_a_run_resumes_to_a_cited_report_and_repeats_no_finished_call(local, file):
    dump = releases.open_run(local, file)
    ending, saved = dump["ending"], paths(page["url"] for page in dump["tables"].get("pages", []))

    markdown, evidence, reason = releases.resume(local)

    evidence = checked(markdown, evidence)
    assert reason == ending["reason"]
    assert set(ending["keptClaims"]) <= {claim.text for claim in evidence.claims}
    assert {local.web.url + path for path in saved} <= {source.url for source in evidence.sources}

    # The release needed exactly these calls to finish, so one more of a kind is a repeat.
    made = Counter("write" if kind == "mend" else kind for kind in local.model.kinds())
    assert made <= Counter(ending["modelCalls"])
    unreadable = paths(entry["requested"] for entry in entries(dump, "unreadable"))
    assert not set(local.web.targets("page")) & (saved | unreadable)
    assert not set(local.web.targets("search")) & {entry["query"] for entry in entries(dump, "search")}


@each("*")
def test_a_run_can_be_rewound_and_followed_up_and_is_left_as_it_was(local, file):
    releases.open_run(local, file)
    name, source = local.name, releases.thread_of(local)
    checkpoints = local.rows("checkpoint_id", "checkpoints", "ORDER BY 1")
    before = local.rows("step, slot, body", "transcript", "ORDER BY 1, 2")
    question = local.spec["prompt"]
    for field in ("approval", "budget"):
        local.spec.pop(field, None)

    for local.name, local.spec["prompt"], checkpoint in (
        ("rewound", question, checkpoints[len(checkpoints) * 2 // 3][0]),
        ("followed-up", "And what is the default timeout?", None),
    ):
        threads.fork(local, source, checkpoint)
        copied = {url for (url,) in local.rows("url", "pages")}
        local.forget_calls()
        evidence = checked(*releases.resume(local)[:2])
        assert copied <= {page.url for page in evidence.sources}
        assert not copied & {local.web.url + path for path in local.web.targets("page")}

    local.name = name
    last_step = max(step for (step,) in local.rows("metadata->'step'", "checkpoints"))
    assert copied == {url for url, step in local.rows("url, step", "pages") if step <= last_step}
    assert local.rows("step, slot, body", "transcript", "ORDER BY 1, 2") == before


@each("finished")
def test_a_finished_run_gives_its_report_again_unchanged(local, file):
    [stored] = releases.open_run(local, file)["tables"]["reports"]
    assert local.run_here().report == stored["markdown"].replace(dumps.WEB, local.web.url)
    assert local.calls() == []


@each("awaiting-approval")
def test_a_run_that_awaits_approval_waits_until_it_is_approved(local, file):
    [plan] = entries(releases.open_run(local, file), "plan")
    threads.attempt(local, releases.thread_of(local))
    assert local.calls() == []
    assert local.rows("1", "reports") == []
    latest = local.rows(
        "checkpoint->'channel_values'->>'stage'", "checkpoints", "ORDER BY checkpoint_id DESC"
    )
    assert latest[0] == ("approval",)

    checked(*releases.resume(local)[:2])
    assert all(question in local.model.calls[0].text for question in plan["questions"])


@each("quick-between-tool-calls")
def test_reasoning_that_was_signed_after_a_rewritten_history_is_kept_and_not_sent_back(local, file):
    """Release 0.1.0 changed a history from turn to turn, so no request can repeat what a thought followed."""
    dump = releases.open_run(local, file)
    releases.resume(local)
    resumed = local.model.calls[0]
    assert "sealed-thought" not in json.dumps(resumed.body)
    assert all(entry["query"] in resumed.text for entry in entries(dump, "search"))
    assert "PostgreSQL ends idle sessions" in resumed.text
    assert "sealed-thought-1" in str(local.rows("body", "transcript"))


def test_the_first_releases_runs_hold_every_kind_of_entry():
    runs = [json.loads(file.read_bytes()) for file in releases.FIXTURES.glob("0.1.0/runs/*.json")]
    assert {row["kind"] for dump in runs for row in dump["tables"]["transcript"]} == {
        *("question", "reopening", "plan", "turn", "search", "read", "unreadable", "refused", "finished"),
        *("cut", "writing", "verdicts"),
    }
    drafts = [entry for dump in runs for entry in entries(dump, "writing")]
    assert any(draft.get("cutOff") for draft in drafts)
    assert {draft["revision"] for draft in drafts} == {False, True}
