"""Mending replaces the claims that failed, and nothing else."""

import json

import pytest

from tests.support.model import Reply
from tests.support.scripts import FALSE, TRUE, judges, writes

OTHER = "A value without units is taken as milliseconds [1]."
ANALYSIS = "For your pool, that means **setting it** before launch."


def report(claim):
    return f"# Idle\n\n{OTHER} {claim} {ANALYSIS}\n\n## Steps\n\n1. Test it first.".replace("  ", " ")


def mended(text):
    return Reply.message(json.dumps({"mended": [{"claim": 1, "text": text}]}))


def body(done):
    return done.report.partition("\n\n## Sources")[0]


@pytest.mark.parametrize(
    "reply",
    [
        mended(TRUE),
        Reply.message(TRUE),
        Reply.message(f"Sure, here it is:\n\n# Another title\n\n{TRUE} {OTHER}"),
    ],
    ids=["as asked", "the sentence alone", "a shorter report"],
)
def test_a_correction_in_any_form_changes_only_its_claim_and_only_that_is_judged_again(agent, reply):
    writes(agent, report(FALSE), mend=reply)
    done = agent.succeeds()
    assert body(done) == report(TRUE)
    assert done.verdicts == ["supported", "supported"]
    assert agent.model.calls[-1].text.count("Claim ") == 1
    assert "was added in version 14." in next(it.text for it in agent.model.calls if it.kind == "mend")


def test_a_claim_of_which_nothing_can_be_saved_is_removed(agent):
    writes(agent, report(FALSE), mend=mended(""))
    assert body(agent.succeeds()) == report("")


@pytest.mark.parametrize(
    "reply",
    [
        mended(FALSE.replace(" [1]", "")),
        Reply.message(report(FALSE.replace(" [1]", ""))),
        mended(f"{FALSE.replace(' [1]', '')} {TRUE}"),
        mended(FALSE.replace("11", "12")),
        mended(f"# {TRUE}"),
        Reply.message("I can't help with that."),
        Reply.message(TRUE[:40], finish="length"),
        Reply.error(401, "no"),
    ],
    ids=[
        "uncited",
        "uncited in a report",
        "uncited beside a true one",
        "still false",
        "a heading",
        "declined",
        "cut off",
        "down",
    ],
)
@pytest.mark.parametrize("judge", [True, False], ids=["judge", "code"])
def test_a_reply_that_mends_nothing_leaves_the_claim_marked_and_the_rest_as_it_was(agent, reply, judge):
    agent.profile["citations"] = {"judge": judge}
    writes(agent, report(FALSE), mend=reply)
    done = agent.succeeds()
    assert body(done) == report(FALSE.replace("[1]", "[1] [⚠ unsupported]"))
    assert agent.model.kinds().count("mend") == 1


def test_a_claim_that_the_judge_failed_is_not_passed_by_code_once_the_judge_is_gone(agent):
    wrong = "The timeout applies to a session inside a transaction [1]."
    writes(agent, report(wrong), mend=mended(wrong.replace("a session", "each session")))
    judges(agent, lambda call, claim: {"supported": "inside" not in claim})
    usual = agent.model.before
    agent.model.before = lambda call: (
        Reply.error(401, "no") if "mend" in agent.model.kinds()[:-1] else usual(call)
    )
    assert agent.succeeds().verdicts == ["supported", "unsupported"]


def test_without_a_judge_a_false_clause_cannot_be_split_off_without_its_citation(agent):
    agent.profile["citations"] = {"judge": False}
    start = "PostgreSQL ends idle sessions with the idle_session_timeout setting"
    split = mended(f"{start} [1]. It was added in version 9.6.")
    writes(agent, report(f"{start}, which was added in version 9.6 [1]."), mend=split)
    assert agent.succeeds().verdicts == ["matched", "unsupported"]


def test_an_uncited_fact_gets_its_citation_from_the_closest_source(agent):
    fact = "The idle transaction setting reports the error code 25P03"
    writes(agent, report(f"{fact}."), mend=mended(f"{fact} [2]."))
    judges(agent, lambda call, claim: {"supported": "25P03" not in claim or "It cites" in call.text})
    done = agent.succeeds()
    assert '<page source="2"' in next(it.text for it in agent.model.calls if it.kind == "mend")
    assert body(done) == report(f"{fact} [2].")
    assert (done.verdicts, done.evidence["uncited"]) == (["supported", "supported"], 2)


def test_a_table_row_is_replaced_by_a_row(agent):
    table = "| Setting | Version |\n| --- | --: |\n| `idle_session_timeout` | {} [1] |"
    writes(agent, table.format(11), mend=mended("| `idle_session_timeout` | 14 [1] |"))
    assert body(agent.succeeds()) == table.format(14)


def test_a_replacement_brings_in_no_markup(agent):
    writes(
        agent, report(FALSE), mend=mended(f"{TRUE} ![x](http://127.0.0.1:9/x.png) <script>alert(1)</script>")
    )
    assert body(agent.succeeds()) == report(TRUE)


@pytest.mark.parametrize(("premise", "is_marked"), [(TRUE, False), (FALSE, True)])
def test_a_conclusion_that_failed_with_its_premise_is_judged_again_once_that_is_mended(
    agent, premise, is_marked
):
    def answer(call):
        if call.kind == "judge" and "For your pool" in call.text:
            follows = TRUE[:-5] in call.text
            return Reply.message(json.dumps({"verdicts": [{"claim": 1, "supported": follows}]}))
        return {"write": Reply.message(report(FALSE)), "mend": mended(premise)}.get(call.kind)

    agent.model.before = answer
    assert ("before launch [⚠ unsupported]" in agent.succeeds().report) is is_marked
