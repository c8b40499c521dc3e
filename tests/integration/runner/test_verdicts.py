"""From a draft to verdicts: the checks in code, the judge, and the one revision."""

import json

from tests.support.model import Reply

TRUE = "The idle_session_timeout setting was added in version 14 [1]."
FALSE = "The idle_session_timeout setting was added in version 11 [1]."
UNFETCHED = "Idle sessions end after a while [7]."


def writes(local, *drafts, judge=None):
    def before(call):
        if call.kind == "write":
            draft = drafts[min(local.model.kinds().count("write"), len(drafts)) - 1]
            return draft if isinstance(draft, Reply) else Reply.message(draft)
        return judge if call.kind == "judge" else None

    local.model.before = before


def verdicts(done):
    return [claim["verdict"] for claim in done.evidence["claims"]]


def test_without_a_judge_claims_are_matched_and_only_two_kinds_of_request_are_made(local):
    local.profile["citations"] = {"judge": False}
    writes(local, f"{TRUE} This sentence is an opinion that cites nothing at all.")
    done = local.run_here()
    assert (verdicts(done), done.evidence["uncited"]) == (["matched"], 1)
    assert local.model.kinds() == ["research"] * 4 + ["write"]


def test_a_failed_claim_is_revised_and_the_others_are_not_judged_again(local):
    other = "A value without units is taken as milliseconds [1]."
    writes(local, f"{FALSE} {other}", f"{TRUE} {other}")
    done = local.run_here()
    assert verdicts(done) == ["supported", "supported"]
    assert local.model.kinds()[4:] == ["write", "judge", "write", "judge"]
    assert "version 11" in local.model.calls[-2].text
    assert local.model.calls[-1].text.count("Claim ") == 1


def test_claims_that_still_fail_are_marked_and_counted(local):
    writes(local, f"{TRUE} {FALSE} {UNFETCHED} ![x](http://127.0.0.1:9/x.png) <script>alert(1)</script>")
    done = local.run_here()
    assert local.model.kinds().count("write") == 2
    assert done.status["citations"] == {"total": 3, "supported": 1, "matched": 0, "unsupported": 2}
    assert done.report.count("[⚠ unsupported]") == 2
    assert "![" not in done.report
    assert "<script" not in done.report


def test_the_judge_can_fail_a_claim_that_code_passed(local):
    no = {"verdicts": [{"claim": 1, "supported": False, "reason": "The passage says otherwise."}]}
    writes(
        local,
        "The timeout applies to a session inside a transaction [1].",
        judge=Reply.message(json.dumps(no)),
    )
    (claim,) = local.run_here().evidence["claims"]
    assert (claim["verdict"], claim["reason"]) == ("unsupported", "The passage says otherwise.")


def test_a_judge_that_makes_no_sense_or_fails_never_supports_a_claim(local):
    for name, judge in [("garbled", Reply.message("All good!")), ("refused", Reply.error(401, "no"))]:
        local.name = name
        local.forget_calls()
        writes(local, TRUE, judge=judge)
        assert verdicts(local.run_here()) == ["matched"]


def test_a_revision_that_fails_leaves_the_first_draft(local):
    writes(local, f"{TRUE} {FALSE}", Reply.error(401, "no"))
    assert verdicts(local.run_here()) == ["supported", "unsupported"]


def test_a_report_that_cites_nothing_says_so(local):
    writes(local, "Sessions end when they have been idle for too long.")
    done = local.run_here()
    assert local.model.kinds().count("write") == 2
    assert "This report cites no source" in done.report
    assert "cites no source" in done.status["message"]


def test_a_language_without_spaces_is_checked(local):
    page = "東京タワーは1958年に完成した電波塔です。高さは333メートルで、港区にあります。"
    url = local.web.add_page("/tower", page, content_type="text/plain; charset=utf-8")
    local.spec |= {"prompt": "東京タワーの高さは？", "sources": {"urls": [url]}}
    writes(local, "東京タワーの高さは333メートルです【1】。東京タワーは1964年に完成しました[1]。")
    assert verdicts(local.run_here()) == ["supported", "unsupported"]


def test_a_revision_that_stays_cut_off_is_not_paid_to_be_judged(local):
    writes(local, FALSE, Reply.message(TRUE, finish="length"))
    assert verdicts(local.run_here()) == ["unsupported"]
    assert local.model.kinds()[-1] == "write"
