"""Trimming a report that even gzip cannot fit into a ConfigMap."""

import random

from research_core.api.evidence import Claim, Evidence, Passage
from research_core.kube import artifacts
from research_core.report import tree, trimming
from research_operator.task.reports import trim

noise = random.Random(0).randbytes


def trimmed(markdown, claims, **fields):
    content = trim(markdown, Evidence(claims=claims, uncited=7, **fields))
    evidence = Evidence.model_validate_json(artifacts.unpack(content, artifacts.EVIDENCE))
    assert (evidence.trimmed, evidence.uncited) == (True, 7)
    return artifacts.unpack(content, artifacts.REPORT), evidence.claims


def test_passages_go_before_any_verdict_does():
    claims = [Claim(text=f"Claim {n}.", verdict="matched", passage=noise(750).hex()) for n in range(2000)]
    markdown, kept = trimmed("Short.", claims)
    assert markdown == "Short."
    assert [(it.text, it.passage) for it in kept] == [(it.text, "") for it in claims]


def test_the_tree_goes_before_any_passage_does():
    claims = [Claim(text="Claim.", verdict="matched", passage=noise(600_000).hex())]
    large = tree.Report(sections=tree.in_sections([tree.heading(noise(600_000).hex())]))
    assert trimmed("Short.", claims, tree=large) == ("Short.", claims)


def test_the_report_is_cut_last_and_says_so():
    whole = noise(1_500_000).hex()
    markdown, kept = trimmed(whole, [Claim(text="Claim.", verdict="matched")])
    start, _, note = markdown.partition("\n\n")
    assert whole.startswith(start)
    assert len(start) > 1_000_000
    assert "did not fit" in note
    assert kept == []


def test_a_passage_shrinks_to_its_highlight_before_it_goes():
    claims = [
        Claim(text="Claim.", verdict="matched", passage=noise(750).hex(), focus="It.") for _ in range(2000)
    ]
    assert {claim.passage for claim in trimmed("Short.", claims)[1]} == {"It."}


def test_the_evidence_of_a_thousand_chinese_claims_is_stored_within_the_limit_with_each_passage():
    more = [Passage(source=source, text="文" * 1500) for source in (2, 3, 4)]
    claim = Claim(text="报告。", verdict="matched", passage="文" * 1500, more_passages=more)
    text = trimming.stored_form(Evidence(claims=[claim] * 1000))
    stored = Evidence.model_validate_json(text)
    assert len(text.encode()) <= trimming.MAX_BYTES
    assert (stored.trimmed, [it.passage for it in stored.claims]) == (True, [claim.passage] * 1000)
