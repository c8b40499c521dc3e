"""From a draft to verdicts: the judge decides, code confirms its evidence, and code decides without one."""

import json
import re

import pytest

from tests.support.model import Reply
from tests.support.scripts import FALSE, NEEDLE, TRUE, add_long_pages, judges, writes

ROUNDED = "It came about a dozen or 15 versions in [1]."
ADVICE = "You should set it before launch."


def label(call, words):
    return int(re.search(rf"<s(\d+)>[^<]*{words}", call.text)[1])


def judge_calls(agent):
    return [call for call in agent.model.calls if call.kind == "judge"]


def test_without_a_judge_claims_are_matched_and_only_two_kinds_of_request_are_made(agent):
    agent.profile["citations"] = {"judge": False}
    writes(agent, f"{TRUE} This sentence is an opinion that cites nothing at all.")
    done = agent.run()
    assert (done.verdicts, done.evidence["uncited"]) == (["matched"], 1)
    assert agent.model.kinds() == ["research"] * 4 + ["write"]
    assert "judged" not in done.report


def test_the_judge_sees_the_question_and_codes_doubts_and_overrules_them(agent):
    writes(agent, f"{TRUE} {ROUNDED}")
    judges(agent, lambda call, claim: {"supported": True})
    done = agent.run()
    (asked,) = judge_calls(agent)
    assert agent.spec["prompt"] in asked.text
    assert "Hint: Numbers missing from source 1: 15." in asked.text
    assert asked.text.count("A value without units") == 1
    found = [(it["verdict"], it["basis"], it["checkedBy"]) for it in done.evidence["claims"]]
    assert found == [("supported", "stated", "judge"), ("supported", "inferred", "judge")]


def test_code_alone_settles_an_unfetched_source_and_a_missing_quotation(agent):
    writes(agent, f'{TRUE} Idle sessions end [7]. It is "quite the best thing" [1].')
    judges(agent, lambda call, claim: {"supported": True})
    assert [it["checkedBy"] for it in agent.run().evidence["claims"]] == ["judge", "source", "quotations"]


@pytest.mark.parametrize(
    "pointing",
    [
        lambda call: [label(call, "The default value"), label(call, "A value without")],
        lambda call: f"s{label(call, 'The default value')}-s{label(call, 'A value without')}",
        lambda call: ["the default value is 0, which disables the timeout", "A value without units is taken"],
    ],
    ids=["labels", "range", "quotations"],
)
def test_the_sentences_that_the_judge_relies_on_become_the_highlight(agent, pointing):
    writes(agent, TRUE)
    judges(agent, lambda call, claim: {"supported": True, "basis": "inferred", "evidence": pointing(call)})
    (claim,) = agent.run().evidence["claims"]
    focus = (
        "The default value is 0, which disables the timeout. A value without units is taken as milliseconds."
    )
    assert (claim["focus"], claim["basis"], claim["passageSource"]) == (focus, "inferred", 1)
    assert focus in claim["passage"] in agent.storage.saved_text(f"{agent.web.url}/idle-session-timeout")


@pytest.mark.parametrize(
    "pointing",
    [
        lambda call: [999],
        lambda call: ["The page never says these words."],
        lambda call: [label(call, "9.6")],
    ],
    ids=["no such label", "no such words", "another source"],
)
def test_evidence_that_is_not_in_the_cited_source_supports_nothing(agent, pointing):
    writes(agent, f"{TRUE} It ends a session that stays idle inside an open transaction [2].")

    def rule(call, claim):
        is_first_look = len(judge_calls(agent)) == 1
        return (
            {"supported": True, "evidence": pointing(call) if is_first_look else [999]}
            if "14" in claim
            else {"supported": True}
        )

    judges(agent, rule)
    claim = agent.run().evidence["claims"][0]
    assert claim["verdict"] == "unsupported"
    assert "not in the cited sources" in claim["reason"]


def test_a_claim_that_fails_gets_a_second_look_at_more_of_its_page(agent):
    agent.spec |= {"prompt": "What of gardens?", "sources": {"urls": add_long_pages(agent.web, 1)}}
    writes(agent, "Pouched animals from gardens get little time [1].")
    looking_for = {"supported": False, "reason": "Nothing on a marsupial timeout."}
    judges(agent, lambda call, claim: {"supported": True} if NEEDLE in call.text else looking_for)
    assert agent.run().verdicts == ["supported"]
    first, second = judge_calls(agent)
    assert len(first.text) < len(second.text) < 25_000
    assert "mend" not in agent.model.kinds()


def test_the_judge_can_fail_a_claim_that_code_passed(agent):
    writes(agent, "The timeout applies to a session inside a transaction [1].")
    judges(agent, lambda call, claim: {"supported": False, "reason": "The passage says otherwise."})
    (claim,) = agent.run().evidence["claims"]
    assert (claim["verdict"], claim["reason"]) == ("unsupported", "The passage says otherwise.")
    assert "basis" not in claim


@pytest.mark.parametrize("judge", [Reply.message("All good!"), Reply.error(401, "no")])
def test_a_judge_that_makes_no_sense_or_fails_leaves_codes_verdicts_and_the_report_says_so(agent, judge):
    writes(agent, f"{TRUE} {FALSE}", judge=judge)
    done = agent.run()
    assert done.verdicts == ["matched", "unsupported"]
    assert "No unmarked claim in this report was judged" in done.report
    assert "no verdict on 1 of them" in done.message


def test_when_the_judge_runs_out_midway_the_report_names_the_claims_that_it_did_not_judge(agent):
    claims = [f"The timeout is a setting for idle sessions{', idle' * n} [1]." for n in range(22)]
    writes(agent, " ".join([*claims, ADVICE]))
    usual = agent.model.before
    agent.model.before = lambda call: Reply.error(401, "no") if len(judge_calls(agent)) > 1 else usual(call)
    done = agent.succeeds()
    assert done.verdicts == ["supported"] * 20 + ["matched"] * 2
    notice = done.report.partition("These claims were not judged")[2]
    assert notice.count("\n- The timeout is a setting") == 2
    assert "did not look at 1 sentence with no citation" in notice


@pytest.mark.parametrize(
    "fact",
    [
        "Oracle invented the setting in 1871.",
        "- Oracle invented the setting in 1871",
        f"- {TRUE} Oracle invented the setting in 1871.",
        "| Maker | Year |\n|-|-|\n| Oracle | 1871 |",
        "> Oracle invented the setting in 1871.",
        "## Oracle invented this very setting in 1871\n\nSo be careful.",
        "Oracle invented these in 1871:\n\n- one",
    ],
)
@pytest.mark.parametrize("judge", [True, False], ids=["judge", "code"])
def test_an_uncited_fact_is_marked_wherever_it_stands_and_advice_is_not(agent, fact, judge):
    agent.profile["citations"] = {"judge": judge}
    writes(agent, f"{TRUE} {ADVICE}\n\n{fact}")
    judges(agent, lambda call, claim: {"supported": "Oracle" not in claim})
    done = agent.succeeds()
    (flagged,) = (claim for claim in done.evidence["claims"] if claim["verdict"] == "unsupported")
    assert ("1871" in flagged["text"], flagged["sources"]) == (True, [])
    assert flagged["checkedBy"] == ("judge" if judge else "numbers")
    assert re.search(r"1871:? \[⚠ unsupported\]", done.report)
    assert done.report.count("unsupported") == 1
    assert [claim["id"] for claim in done.evidence["claims"]] == list(range(1, len(done.verdicts) + 1))


def test_without_a_judge_an_uncited_number_from_a_source_or_the_question_stands(agent):
    agent.profile["citations"] = {"judge": False}
    agent.spec["prompt"] += " We have 4,321 clients."
    writes(agent, f"{TRUE} So upgrade to 14 for your 4,321 clients. There are three ways.")
    assert agent.succeeds().verdicts == ["matched"]


def test_the_same_words_about_two_things_get_a_verdict_each(agent):
    writes(
        agent,
        "\n\n".join(f"## The {it} timeout\n\nIt is off by default [1]." for it in ("idle", "lock")),
    )

    def by_heading(call):
        headings = re.findall("not to be judged: The (.*) timeout", call.text)
        verdicts = [{"claim": n, "supported": it == "idle"} for n, it in enumerate(headings, 1)]
        return Reply.message(json.dumps({"verdicts": verdicts}))

    usual = agent.model.before
    agent.model.before = lambda call: by_heading(call) if call.kind == "judge" else usual(call)
    assert agent.succeeds().verdicts == ["supported", "unsupported"]


def test_a_claim_that_failed_does_not_back_an_uncited_sentence(agent):
    writes(agent, f"**It is there since version 11.** {FALSE} {TRUE}")
    agent.succeeds()
    (asked,) = (call.text for call in judge_calls(agent) if "cite no source" in call.text)
    assert re.findall(r"\((\w+).*\) The idle.* (\d+)", asked) == [("failed", "11"), ("cited", "14")]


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


def test_the_report_lists_the_sources_that_it_cites_and_the_evidence_all_that_were_read(agent):
    writes(agent, TRUE)
    done = agent.run()
    assert done.report.count(agent.web.url) == 1
    assert len(json.loads(done.published.evidence)["sources"]) == 2


def test_without_a_judge_exponents_corrections_and_marks_are_read_as_the_page_means_them(agent):
    page = (
        "<article><p>The basin holds 10<sup>12</sup> litres of water.<sup><a href='#note-1'>[1]</a></sup> "
        "A berth in the harbour costs <del>50</del> <ins>40</ins> euros a night.</p></article>"
    )
    agent.spec["sources"] = {"urls": [agent.web.add_page("/basin", page)]}
    agent.profile["citations"] = {"judge": False}
    berth = "A berth in the harbour costs {} euros a night [1]."
    writes(agent, f"The basin holds 10¹² litres of water [1]. {berth.format(40)} {berth.format(50)}")
    done = agent.succeeds()
    assert done.verdicts == ["matched", "matched", "unsupported"]
    assert "berth" not in done.evidence["claims"][0]["focus"]
