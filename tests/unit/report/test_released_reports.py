"""A report that a release published is rendered for as long as its ConfigMap lives."""

import lxml.html
import pytest

from research_core.api.evidence import Evidence
from research_core.report import render_page
from tests.support import citations, releases


@pytest.fixture(params=releases.recorded("published"), ids=releases.label)
def published(request):
    evidence = Evidence.model_validate_json((request.param / "evidence.json").read_bytes())
    markdown = (request.param / "report.md").read_text(encoding="utf-8")
    return render_page(title="A report", markdown=markdown, evidence=evidence), evidence


def test_each_citation_opens_its_own_claim(published):
    citations.assert_each_opens_its_own_claim(*published)


def test_the_page_tells_of_no_check_that_the_evidence_does_not_record(published):
    html, evidence = published
    text = lxml.html.fromstring(html).xpath("string(//article)")
    assert ("checked by" in text) == any(claim.checked_by for claim in evidence.claims)
    assert ("inferred" in text) == any(claim.basis == "inferred" for claim in evidence.claims)


def test_the_report_keeps_its_structure(published):
    page = lxml.html.fromstring(published[0])

    def texts(path):
        return [element.text_content().strip() for element in page.xpath(path)]

    assert {"Summary", "他の言語", "Unanswered", "Sources"} <= set(texts("//h2"))
    assert texts("//table//th") == ["Setting", "Added in", "Source"]
    assert "idle sessions" in texts("//strong")
    assert "disables" in texts("//em")
    assert texts("//pre") == ["SELECT (ARRAY['10min', '1h'])[1];"]
    assert (len(texts("//ol/li")), len(texts("//ul/li/ul/li"))) == (2, 1)


def test_an_unsupported_mark_opens_the_claim_that_failed(published):
    html, evidence = published
    page = lxml.html.fromstring(html)
    marks = [mark for mark in page.xpath("//*[@popovertarget]") if "unsupported" in mark.text_content()]
    failed = [claim for claim in evidence.claims if claim.verdict == "unsupported"]
    assert failed
    for mark, claim in zip(marks, failed, strict=True):
        assert claim.reason in page.get_element_by_id(mark.get("popovertarget")).text_content()
