"""A refresh mends what the report concluded from a changed fact."""

import pytest

from tests.support.gazette import Gazette, mending, refreshed
from tests.support.model import Reply
from tests.support.scripts import judges, writes


@pytest.fixture
def gazette(agent):
    return Gazette(agent)


@pytest.mark.parametrize("has_judge", [True, False])
def test_a_conclusion_that_rests_on_a_changed_fact_is_mended_too(agent, gazette, has_judge):
    agent.profile["citations"] = {"judge": has_judge}
    answer = "**Branwick is cheap, at 101 crowns.** Book early in the summer."
    writes(agent, f"# Dues\n\n{answer}\n\n## Fees\n\n{gazette.fee(1)[:-1]} [2].")
    first = agent.succeeds()
    gazette.raise_fee(1)

    def before(call):
        if call.kind == "mend" and "Claim 1: **Branwick" in call.text:
            assert f"Now: {gazette.fee(1)}" in call.text
            return Reply.message('{"mended": [{"claim": 1, "text": "**Branwick is dear, at 601 crowns.**"}]}')
        return mending(call)

    agent.model.before = before
    judges(agent, lambda call, claim: {"supported": "101" not in claim})
    done = refreshed(agent)
    assert done.report == first.report.replace("101", "601").replace("cheap", "dear")
    assert done.changes == {"changed": 2}


def test_an_inferred_claim_is_judged_again_when_a_fact_from_another_source_changes(agent, gazette):
    inferred = "Alwick is only 1 crown cheaper, at 100 crowns, so both come to 201 crowns [1]."
    writes(agent, f"# Dues\n\n{gazette.fee(1)[:-1]} [2]. {inferred}")
    judges(
        agent, lambda call, claim: {"supported": True, "basis": "inferred" if "201" in claim else "stated"}
    )
    assert agent.succeeds().evidence["claims"][1]["basis"] == "inferred"
    gazette.next_edition()
    assert (refreshed(agent).reason, agent.model.calls) == ("NothingChanged", [])
    gazette.raise_fee(1)
    agent.model.before = mending
    judges(agent, lambda call, claim: {"supported": "601" in claim})
    done = refreshed(agent)
    assert (done.changes, "201 crowns" in done.report) == ({"changed": 1, "removed": 1}, False)


@pytest.mark.parametrize("hashes", ["", "## "])
def test_a_heading_that_states_a_changed_fact_is_mended(agent, gazette, hashes):
    writes(agent, f"# Dues\n\n## A night at Branwick is only 101 crowns\n\n{gazette.fee(1)[:-1]} [2].")
    first = agent.succeeds()
    gazette.raise_fee(1)
    heading = Reply.message(f'{{"mended": [{{"claim": 1, "text": "{hashes}A night at Branwick is dear"}}]}}')
    agent.model.before = lambda call: (
        heading if call.kind == "mend" and "is only" in call.text else mending(call)
    )
    judges(agent, lambda call, claim: {"supported": "101" not in claim})
    assert refreshed(agent).report == first.report.replace("only 101 crowns", "dear").replace(
        "101 c", "601 c"
    )
