"""From a draft to verdicts: the checks in code, the judge, and the one revision."""

import json

import pytest

from tests.support.model import Reply

TRUE = "The idle_session_timeout setting was added in version 14 [1]."
FALSE = "The idle_session_timeout setting was added in version 11 [1]."
UNFETCHED = "Idle sessions end after a while [7]."


def writes(agent, *drafts, judge=None):
    def before(call):
        if call.kind == "write":
            draft = drafts[min(agent.model.kinds().count("write"), len(drafts)) - 1]
            return draft if isinstance(draft, Reply) else Reply.message(draft)
        return judge if call.kind == "judge" else None

    agent.model.before = before


def test_without_a_judge_claims_are_matched_and_only_two_kinds_of_request_are_made(agent):
    agent.profile["citations"] = {"judge": False}
    writes(agent, f"{TRUE} This sentence is an opinion that cites nothing at all.")
    done = agent.run()
    assert (done.verdicts, done.evidence["uncited"]) == (["matched"], 1)
    assert agent.model.kinds() == ["research"] * 4 + ["write"]


def test_a_failed_claim_is_revised_and_the_others_are_not_judged_again(agent):
    other = "A value without units is taken as milliseconds [1]."
    writes(agent, f"{FALSE} {other}", f"{TRUE} {other}")
    done = agent.run()
    assert done.verdicts == ["supported", "supported"]
    assert agent.model.kinds()[4:] == ["write", "judge", "write", "judge"]
    assert "version 11" in agent.model.calls[-2].text
    assert agent.model.calls[-1].text.count("Claim ") == 1


def test_claims_that_still_fail_are_marked_and_counted(agent):
    writes(agent, f"{TRUE} {FALSE} {UNFETCHED} ![x](http://127.0.0.1:9/x.png) <script>alert(1)</script>")
    done = agent.run()
    assert agent.model.kinds().count("write") == 2
    assert done.verdicts == ["supported", "unsupported", "unsupported"]
    assert done.report.count("[⚠ unsupported]") == 2
    assert "![" not in done.report
    assert "<script" not in done.report


def test_the_judge_can_fail_a_claim_that_code_passed(agent):
    no = {"verdicts": [{"claim": 1, "supported": False, "reason": "The passage says otherwise."}]}
    writes(
        agent,
        "The timeout applies to a session inside a transaction [1].",
        judge=Reply.message(json.dumps(no)),
    )
    (claim,) = agent.run().evidence["claims"]
    assert (claim["verdict"], claim["reason"]) == ("unsupported", "The passage says otherwise.")


@pytest.mark.parametrize("judge", [Reply.message("All good!"), Reply.error(401, "no")])
def test_a_judge_that_makes_no_sense_or_fails_never_supports_a_claim(agent, judge):
    writes(agent, TRUE, judge=judge)
    assert agent.run().verdicts == ["matched"]


def test_a_revision_that_fails_leaves_the_first_draft(agent):
    writes(agent, f"{TRUE} {FALSE}", Reply.error(401, "no"))
    assert agent.run().verdicts == ["supported", "unsupported"]


def test_a_report_that_cites_nothing_says_so(agent):
    writes(agent, "Sessions end when they have been idle for too long.")
    done = agent.run()
    assert agent.model.kinds().count("write") == 2
    assert "This report cites no source" in done.report
    assert "cites no source" in done.message


def test_a_language_without_spaces_is_checked(agent):
    page = "東京タワーは1958年に完成した電波塔です。高さは333メートルで、港区にあります。"
    url = agent.web.add_page("/tower", page, content_type="text/plain; charset=utf-8")
    agent.spec |= {"prompt": "東京タワーの高さは？", "sources": {"urls": [url]}}
    writes(agent, "東京タワーの高さは333メートルです【1】。東京タワーは1964年に完成しました[1]。")
    assert agent.run().verdicts == ["supported", "unsupported"]


def test_a_revision_that_stays_cut_off_is_not_paid_to_be_judged(agent):
    writes(agent, FALSE, Reply.message(TRUE, finish="length"))
    assert agent.run().verdicts == ["unsupported"]
    assert agent.model.kinds()[-1] == "write"
