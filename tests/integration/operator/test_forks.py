"""spec.from: rewind, retry, top up and follow up."""

from tests.support.model import Reply
from tests.support.processes import eventually

TABLES = ("runs", "checkpoints", "checkpoint_blobs", "checkpoint_writes", "transcript", "pages", "ledger")


def rows(installation, uid):
    query = "SELECT t::text FROM research.{} t WHERE thread_id = %s ORDER BY 1"
    return {table: installation.sql(query.format(table), uid) for table in TABLES}


def brief(installation, name):
    return installation.sql("SELECT brief FROM research.runs WHERE thread_id = %s", installation.uid(name))[
        0
    ][0]


def test_a_rewind_goes_on_from_its_checkpoint_and_outlives_its_unchanged_source(installation):
    source = installation.create()
    original = installation.wait(source, "Succeeded")
    report, before = installation.report(source), rows(installation, original["threadId"])
    first_page = installation.web.targets("page")[0]
    step = next(
        it for it in installation.history(source) if any(first_page in line for line in it["actions"])
    )

    fork = installation.create(from_={"task": source, "checkpoint": step["checkpointId"]}, suspend=True)
    copied = installation.wait(fork, "Suspended", progress={"pages": 1, "steps": 0}, usage={"tokens": 0})
    assert copied["progress"]["checkpointId"] == step["checkpointId"]
    copy = rows(installation, copied["threadId"])
    assert (len(copy["pages"]), copy["checkpoint_writes"], copy["ledger"]) == (1, [], [])
    assert rows(installation, original["threadId"]) == before

    installation.delete(source)
    eventually(lambda: not rows(installation, original["threadId"])["runs"])
    installation.web.calls.clear()
    installation.edit(fork, suspend=False)
    assert 0 < installation.wait(fork, "Succeeded")["usage"]["tokens"] < original["usage"]["tokens"]
    assert installation.report(fork).split("## Sources")[0] == report.split("## Sources")[0]
    assert not installation.web.targets("search")
    assert first_page not in installation.web.targets("page")


def test_a_follow_up_reuses_the_pages_and_keeps_only_the_rules_for_sources(installation):
    sources = {"excludeDomains": ["example.org"]}
    source = installation.create(outline=["Summary"], sources=sources)
    installation.wait(source, "Succeeded")
    installation.web.calls.clear()
    name = installation.create(from_={"task": source}, prompt="What is the default timeout?")
    installation.wait(name, "Succeeded", progress={"pages": 2}, question="What is the default timeout?")
    assert not installation.web.calls
    assert brief(installation, name) == {"prompt": "What is the default timeout?", "sources": sources}


def test_a_failed_task_can_be_retried_and_the_retry_has_its_question(installation):
    installation.model.before = lambda call: Reply.error(401, "bad key")
    prompt = "How does PostgreSQL end idle sessions? " + "é" * 300
    source = installation.create(prompt=prompt)
    installation.wait(source, "Failed", reason="ModelRefused", attempts=1, question=prompt[:300])
    installation.model.before = None
    retry = installation.create(from_={"task": source})
    installation.wait(retry, "Succeeded", question=prompt[:300])
    installation.delete(source)
    installation.wait(installation.create(from_={"task": retry}, suspend=True), question=prompt[:300])


def test_a_source_that_failed_before_it_had_a_thread_gives_its_brief(installation, runners):
    source = installation.create(profile="capped", budget={"steps": 51}, prompt="Why?", depth="deep")
    installation.wait(source, "Failed")
    name = installation.create(from_={"task": source})
    installation.wait(name, "Succeeded")
    assert brief(installation, name) == {"prompt": "Why?", "depth": "deep"}


def test_an_unknown_checkpoint_fails_and_leaves_no_rows(installation, runners):
    source = installation.create()
    installation.wait(source, "Succeeded")
    name = installation.create(from_={"task": source, "checkpoint": "nope"})
    status = installation.wait(name, "Failed", reason="CheckpointNotFound")
    assert not rows(installation, status["threadId"])["runs"]


def test_another_namespaces_task_and_the_task_itself_are_no_source(installation, runners):
    elsewhere = installation.plane.create_namespace()
    installation.wait(installation.create("theirs", namespace=elsewhere), "Succeeded", namespace=elsewhere)
    for name in (
        installation.create(from_={"task": "theirs"}),
        installation.create("me", from_={"task": "me"}),
    ):
        installation.wait(name, "Failed", reason="SourceNotFound")


def test_a_source_may_be_created_just_after_its_fork(installation, runners):
    name = installation.create(from_={"task": "late"})
    installation.create("late", suspend=True)
    installation.wait(name, "Succeeded")
