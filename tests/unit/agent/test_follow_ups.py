"""A task that starts from another: what it is shown, and that its own rules for sources hold."""

import json

import pytest

from tests.support.model import Reply
from tests.support.scripts import GOOD, first

FOLLOW_UP = "And which port does the pooler use?"
SECRET = "PgBouncer is a connection pooler for PostgreSQL that listens on port 6432 by default"


@pytest.fixture
def other(agent):
    """A finished task that read one page on 127.0.0.1, and this one on localhost."""
    other = f"http://localhost:{agent.web.port}/pgbouncer"
    agent.spec["sources"] = {"urls": [other, f"{agent.web.url}/idle-session-timeout"]}
    notes = Reply.calls(
        ("write_report", {"notes": "It came in version 14 [2].\nFrom [1]:\n- It listens on 6432"})
    )
    report = Reply.message(f"{SECRET} [1]. {GOOD.replace('[1]', '[2]')} So set it. It came in 1871 [2].")
    replies = [notes, report]
    agent.model.before = lambda call: (
        (call.kind == "mend" and Reply.message("?")) or (replies and replies.pop(0))
    )
    assert agent.succeeds().verdicts == ["supported", "supported", "unsupported"]
    agent.model.before = None
    return other


def test_a_follow_up_sees_the_earlier_report_without_its_failed_claims_and_fetches_nothing(agent, other):
    agent.fork(prompt=FOLLOW_UP, depth="deep", sources={})
    done = agent.succeeds()
    for call in agent.model.calls:
        if call.kind in ("plan", "research", "write"):
            assert f"<notes>\n{SECRET} [1]. {GOOD.replace('[1]', '[2]')} So set it.\n</notes>" in call.text
    assert agent.web.calls == []
    assert done.evidence["sources"][0]["url"] == other


@pytest.mark.parametrize(
    "rules", [{"excludeDomains": ["localhost"]}, {"includeDomains": ["127.0.0.1"]}], ids=str
)
@pytest.mark.parametrize("question", [{"prompt": FOLLOW_UP}, {}], ids=["follow-up", "same question"])
def test_an_inherited_page_that_the_rules_forbid_is_never_shown_or_cited(agent, other, rules, question):
    agent.fork(sources=rules, **question)
    done = agent.succeeds()
    assert not any(
        "6432" in json.dumps(call.body).replace(str(agent.web.port), "") for call in agent.model.calls
    )
    assert "localhost" not in done.report
    assert [source["id"] for source in done.evidence["sources"]] == [2]
    assert set(done.verdicts) == {"supported"}


def test_a_rerun_of_a_follow_up_under_stricter_rules_loses_the_earlier_claims_too(agent, other):
    agent.fork(prompt=FOLLOW_UP, sources={})
    agent.succeeds()
    agent.fork(sources={"excludeDomains": ["localhost"]})
    agent.succeeds()
    assert not any(SECRET in call.text for call in agent.model.calls)
    assert "So set it." in agent.model.calls[0].text


def test_a_model_that_asks_for_such_a_page_or_cites_it_gets_nowhere(agent, other):
    agent.fork(prompt=FOLLOW_UP, sources={"excludeDomains": ["localhost"]})
    replies = [
        Reply.calls(("fetch_url", {"url": other})),
        Reply.calls(("write_report", {})),
        Reply.message(f"{SECRET} [1]. It [pools connections]({other}) well."),
    ]
    agent.model.before = lambda call: replies.pop(0) if replies else Reply.message("?")
    done = agent.run()
    assert "not allowed for this task" in agent.model.calls[1].text
    assert done.verdicts == ["unsupported", "unsupported"]
    assert "localhost" not in done.report


def test_a_follow_up_that_may_use_no_inherited_page_finds_its_own(agent, other):
    agent.spec["sources"] = {"urls": [other]}
    agent.fork(prompt=FOLLOW_UP, sources={"includeDomains": ["example.org"]})
    first(agent.model, "research", Reply.calls(("write_report", {})))
    assert agent.run().reason == "NoEvidence"
    assert agent.web.targets("search")
    agent.forget_calls()
    agent.run()
    assert agent.model.kinds()[0] == "research"
