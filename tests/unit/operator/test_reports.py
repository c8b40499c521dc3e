"""Trimming a report that even gzip cannot fit into a ConfigMap."""

import random

from research_core.api.evidence import Claim, Evidence
from research_core.kube import artifacts
from research_operator.task.reports import trim

noise = random.Random(0).randbytes


def trimmed(markdown, claims):
    content = trim(markdown, Evidence(claims=claims, uncited=7))
    evidence = Evidence.model_validate_json(artifacts.unpack(content, artifacts.EVIDENCE))
    assert (evidence.trimmed, evidence.uncited) == (True, 7)
    return artifacts.unpack(content, artifacts.REPORT), evidence.claims


def test_passages_go_before_any_verdict_does():
    claims = [Claim(text=f"Claim {n}.", verdict="matched", passage=noise(750).hex()) for n in range(2000)]
    markdown, kept = trimmed("Short.", claims)
    assert markdown == "Short."
    assert [(it.text, it.passage) for it in kept] == [(it.text, "") for it in claims]


def test_the_report_is_cut_last_and_says_so():
    whole = noise(1_500_000).hex()
    markdown, kept = trimmed(whole, [Claim(text="Claim.", verdict="matched")])
    start, _, note = markdown.partition("\n\n")
    assert whole.startswith(start)
    assert len(start) > 1_000_000
    assert "did not fit" in note
    assert kept == []
