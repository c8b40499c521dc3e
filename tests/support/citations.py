"""Read a rendered report as its reader does: choose each citation, and see which card opens."""

import re

import lxml.html

from research_core.api.evidence import Evidence


def assert_each_opens_its_own_claim(html: str, evidence: Evidence) -> None:
    page = lxml.html.fromstring(html)
    citations = [button for button in page.xpath("//*[@popovertarget]") if button.text_content().isdecimal()]
    wanted = [(source, claim) for claim in evidence.claims for source in claim.sources]
    assert wanted, "the report cites nothing"
    assert [int(citation.text_content()) for citation in citations] == [source for source, _ in wanted]

    urls = {source.id: source.url for source in evidence.sources}
    for citation, (source, claim) in zip(citations, wanted, strict=True):
        block = citation.xpath("ancestor::*[self::p or self::li or self::tr][1]")[0]
        assert _letters(claim.text) in _letters("".join(block.xpath(".//text()[not(ancestor::button)]")))
        card = page.get_element_by_id(citation.get("popovertarget"))
        assert _letters(claim.text) in _letters(card.text_content())
        assert _letters(claim.passage) in _letters(card.text_content())
        assert re.search(rf"\b{claim.verdict}\b", " ".join(card.itertext()))
        assert source not in urls or urls[source] in card.xpath(".//a/@href")
        assert card.xpath("string(.//*[@class='source-id'])") == str(source)
    assert len({citation.get("popovertarget") for citation in citations}) == len(wanted)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
