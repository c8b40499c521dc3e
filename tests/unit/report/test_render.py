from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from research_core.api.evidence import Claim, Evidence, Passage, Source
from research_core.report import STYLESHEET, render_page, render_report
from tests.support.reports import parse, published

SOURCE = Source(
    id=1, url="https://a.example/", title="Cats", fetched_at=datetime(2025, 1, 1, tzinfo=UTC), sha256=""
)


def claim(text, passage="", verdict="matched", **fields):
    return Claim(text=text, sources=[1], verdict=verdict, passage=passage, **fields)


def rendered(markdown, *claims, **fields):
    return html.fromstring(render_report(markdown, Evidence(sources=[SOURCE], claims=list(claims), **fields)))


def cards(article):
    """The card that each citation in the text opens."""
    buttons = article.xpath("//button[starts-with(@aria-label, 'Source')]")
    return [article.get_element_by_id(button.get("popovertarget")) for button in buttons]


def passages(article):
    return [card.xpath("string(.//blockquote)") for card in cards(article)]


def test_each_citation_opens_its_own_claim():
    article = rendered(
        "Cats **purr** [1]. Cats `nap`. [1] Cats purr [1].\n\n| A | B |\n|-|-:|\n| Cats [1] | 4 |",
        claim("Cats purr.", "first"),
        claim("Cats nap.", "second"),
        claim("Cats purr.", "third"),
        claim("Cats | 4", "fourth"),
    )
    assert passages(article) == ["first", "second", "third", "fourth"]


def test_a_card_has_the_verdict_reason_source_and_passages():
    more = [Passage(source=1, text="Elsewhere.")]
    full = claim(
        "Cats purr.",
        "Yes. Cats do purr.",
        "supported",
        reason="It says so.",
        focus="Cats do purr.",
        more_passages=more,
    )
    [card] = cards(rendered("Cats purr [1].", full))
    for text in ("supported", "It says so.", "Yes. Cats do purr.", "Elsewhere.", "2025-01-01"):
        assert text in card.text_content()
    assert card.xpath(".//a/@href") == [SOURCE.url]
    assert card.xpath(".//mark/text()") == ["Cats do purr."]


def test_an_unsupported_claim_stands_out_and_is_counted():
    article = rendered(
        "Cats purr [1]. Fish *can* fly [1] [⚠ unsupported]. So there.",
        claim("Cats purr."),
        claim("Fish can fly.", verdict="unsupported"),
        uncited=1,
    )
    assert "".join(article.xpath("//mark[@class='doubt']/text()")) == "Fish can fly"
    assert article.xpath("//button[@class='flag']/@popovertarget") == ["claim-2"]
    summary = " ".join(article.xpath("string(//summary)").split())
    assert summary == "2 cited claims 1 matched 1 unsupported 1 uncited sentence"


def test_a_card_and_the_summary_say_what_was_inferred_and_who_checked():
    inferred = claim(
        "Cats purr.", "They hum.", "supported", basis="inferred", checked_by="judge", focus="hum"
    )
    article = rendered("Cats purr [1]. Cats nap [1].", inferred, claim("Cats nap.", checked_by="words"))
    assert [card.xpath("string(.//*[@class='how'])") for card in cards(article)] == [
        "inferred from its sources · checked by the judge, a model",
        "checked by the rule on words",
    ]
    assert "The judge relied on" in cards(article)[0].text_content()
    assert "1 supported (1 inferred)" in article.xpath("string(//summary)")
    assert "inferred" in article.xpath("//dt//text()")


@pytest.mark.parametrize("has_tree", [True, False])
@pytest.mark.parametrize(
    "text",
    ["Fish can fly far.", "## Fish can fly as far as birds", "| A |\n|-|\n| Fish fly |", "- In the U.S."],
)
def test_the_mark_of_an_uncited_fact_opens_its_reason_and_closest_passage(text, has_tree):
    markdown, evidence = published(parse(f"Cats purr [1].\n\n{text}"), failed={-1})
    found = {"reason": "No page says so.", "passage": "Fish swim.", "passage_source": 1}
    claims = [evidence.claims[0], evidence.claims[1].model_copy(update=found)]
    article = rendered(markdown, *claims, uncited=evidence.uncited, tree=evidence.tree if has_tree else None)
    card = article.get_element_by_id(article.xpath("string(//button[@class='flag']/@popovertarget)"))
    for words in ("No page says so.", "cites no saved source", "closest passage", "Fish swim."):
        assert words in card.text_content()
    assert card.xpath(".//a/@href") == [SOURCE.url]
    summary = " ".join(article.xpath("string(//summary)").split())
    assert summary == "2 claims 1 supported 1 unsupported 1 uncited sentence"


def test_a_citation_whose_claim_was_trimmed_borrows_no_other():
    article = rendered("No cats purr [1]. cats purr [1].", claim("cats purr.", "kept"), trimmed=True)
    assert passages(article) == ["", "kept"]
    assert "trimmed" in cards(article)[0].text_content()
    assert cards(article)[0].xpath(".//a/@href") == [SOURCE.url]


def test_a_claim_that_is_not_in_the_text_is_still_listed():
    assert "Dogs bark." in rendered("Cats purr [1].", claim("Dogs bark.")).xpath(
        "string(//*[@class='unplaced'])"
    )


def test_the_mark_shows_without_any_evidence():
    article = html.fromstring(render_report("Fish fly [1] [⚠ unsupported].", None))
    assert article.xpath("//*[@class='flag']/text()") == ["unsupported"]


def test_code_escapes_and_the_list_of_sources_hold_no_citations():
    article = rendered("`a[1]` \\[1\\]\n\n```\nb[1]\n```\n\n## Sources\n\n- [1] Cats — <https://a.example/>")
    assert cards(article) == []
    assert article.xpath("//ul[@class='sources']//a/@href") == [SOURCE.url]


def test_the_policy_allows_the_stylesheet_and_nothing_else():
    page = html.fromstring(render_page(title="Cats", markdown="Text", evidence=Evidence()))
    [style], [policy] = page.xpath("//style/text()"), page.xpath("//meta[@http-equiv]/@content")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    assert policy == f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    assert style == STYLESHEET
    assert "url(" not in style


@pytest.mark.parametrize(
    ("markdown", "heading"), [("# Own\n\nText", "Own"), ("Text", "Asked"), ("", "Asked")]
)
def test_a_page_has_one_main_heading(markdown, heading):
    page = html.fromstring(render_page(title="Asked", markdown=markdown, evidence=None))
    assert page.xpath("//h1/text()") == [heading]


HOSTILE = [
    *[
        "<script>x</script>",
        "<img src=x onerror=y>",
        "![a](https://x.example/i)",
        "[a](javascript:x)",
        "[1]",
        "a",
    ],
    *[
        "javascript:x",
        "<javascript:x>",
        "[a](data:text/html,x)",
        "https://x.example/",
        '" onclick="x',
        "</title>",
    ],
    *[
        "\n\n",
        "\n\n|a|\n|:-:|\n|",
        '\n```" onclick="x\n',
        "`",
        "*",
        "[",
        "](https://x.example/)",
        "\n\n## Sources\n\n",
    ],
]
hostile = st.lists(st.sampled_from(HOSTILE), max_size=8).map("".join)


@settings(max_examples=200)
@given(hostile, hostile)
def test_markup_in_any_input_stays_text(markdown, text):
    source = SOURCE.model_copy(update={"url": text, "title": text})
    more = [Passage(source=1, text=text)]
    claims = [claim(markdown, text, "unsupported", reason=text, focus=text, columns=text, more_passages=more)]
    evidence = Evidence(sources=[source], claims=claims)
    page = html.fromstring(render_page(title=text, markdown=f"{markdown} [1]", evidence=evidence))
    assert page.xpath("//script | //img | //@src | //@style | //@*[starts-with(name(), 'on')]") == []
    assert all(href.startswith(("https://", "#")) for href in page.xpath("//@href"))
