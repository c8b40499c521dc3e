"""What the HTML gives a reader: each source's card, the failed claims, the contents and the languages."""

from dataclasses import replace

import pytest
from lxml import html

from research_core.api.evidence import Claim, Evidence, Passage
from research_core.report import highlights, render_report
from research_core.report.publication import Publication
from research_core.report.writers.html import export
from tests.support import publications


@pytest.fixture(params=["with its tree", "without a tree"])
def page_of(request):
    def render(publication):
        if request.param == "without a tree":
            publication = replace(
                publication, evidence=publication.evidence.model_copy(update={"tree": None})
            )
        return html.fromstring(export(publication))

    return render


def written(markdown, sources=3, **verdicts):
    return publications.publication("Why?", markdown, [f"Page {n + 1}" for n in range(sources)], **verdicts)


def with_claim(publication, **changes):
    claims = [publication.evidence.claims[0].model_copy(update=changes)]
    return replace(publication, evidence=publication.evidence.model_copy(update={"claims": claims}))


def card_of(page, source):
    return page.get_element_by_id(page.xpath(f"string(//button[.='{source}']/@popovertarget)"))


def listed(card):
    return [int(it) for it in card.xpath(".//*[@class='source-id']/text()")]


def targets(page, within):
    return [
        page.get_element_by_id(it[1:]) for it in page.xpath(f"//*[contains(@class, '{within}')]//a/@href")
    ]


def declared(element):
    return tuple(element.xpath(f"string(ancestor-or-self::*[@{it}][1]/@{it})") for it in ("lang", "dir"))


def holding(page, words, within="//*[@class='text']"):
    return page.xpath(f"{within}//*[text()[contains(., $words)]]", words=words)[0]


@pytest.mark.parametrize(
    "text", ["Boats sail daily [1][2][3].", "| A | B |\n|-|-|\n| Boats [1][2] | daily [3] |"]
)
def test_a_citation_opens_its_own_source_above_the_others(page_of, text):
    page = page_of(written(text))
    assert [listed(card_of(page, n)) for n in (1, 2, 3)] == [[1, 2, 3], [2, 1, 3], [3, 1, 2]]
    assert card_of(page, 3).xpath("string(.//blockquote[not(ancestor::details)])") == "What source 3 says."


def test_a_source_without_a_passage_comes_first_and_says_so(page_of):
    page = page_of(with_claim(written("Boats sail daily [1][2][3].", sources=2), more_passages=None))
    for source, words in [(2, "no passage of this source"), (3, "Not among the fetched pages")]:
        first = card_of(page, source).find_class("excerpt")[0]
        assert (listed(first), first.xpath(".//blockquote")) == ([source], [])
        assert words in first.text_content()


def test_another_source_opens_on_its_closest_sentence_which_is_not_put_down_to_the_judge():
    more = [
        Passage(source=2, text="Welcome aboard.", location="page 1"),
        Passage(source=2, text="It is windy. A boat sails at noon. Bring a coat.", location="page 9"),
    ]
    page = html.fromstring(export(with_claim(written("Boats sail daily [1][2]."), more_passages=more)))
    first, second = card_of(page, 2).find_class("excerpt")
    assert first.xpath(".//mark[@autofocus]/text()") == ["A boat sails at noon."]
    assert first.xpath(".//*[@class='provenance']/bdi/text()") == ["page 9"]
    assert first.xpath("details/blockquote/text()") == ["Welcome aboard."]
    assert ["judge relied" in it.text_content() for it in (first, second)] == [False, True]


@pytest.mark.parametrize(
    ("claim", "passage", "expected"),
    [
        ("The fare is 120 kroner.", "Hello.\nFares start at 120. Bye.", "Fares start at 120."),
        ("自転車は無料です。", "犬は有料。自転車の持ち込みは無料。", "自転車の持ち込みは無料。"),
        ("The fare is on the board.", "It is on the way to the fare.", None),
        ("The fare is low.", "الأجرة منخفضة.", None),
    ],
)
def test_a_highlight_needs_key_words_in_common(claim, passage, expected):
    _, span = highlights.closest(highlights.terms(claim), [passage])
    assert (span and passage[slice(*span)]) == expected


@pytest.mark.parametrize(("last", "expected"), [("The fare.", 2), ("The end.", 1)])
def test_without_a_highlight_the_likeliest_passage_leads_and_not_a_bare_heading(last, expected):
    passages = ["## 20.3.", "Tickets are sold on board.", last]
    assert highlights.closest(highlights.terms("The fare is low."), passages) == (expected, None)


def test_the_page_grows_in_step_with_the_sources_of_a_claim():
    def page(count):
        return export(written(f"Boats sail {''.join(f'[{n + 1}]' for n in range(count))}.", count))

    small, medium, large = map(page, (10, 20, 40))
    assert len(large) - len(medium) < 2.1 * (len(medium) - len(small))
    last = card_of(html.fromstring(large), 40)
    assert listed(last) == [40, 1, 2, 3, 4]
    assert "It cites 35 more" in last.text_content()


def test_each_failed_claim_is_listed_with_its_reason_and_leads_to_its_place(page_of):
    text = (
        "# Farm\n\nBoats sail [1]. Cats **fly, and** swim [1]. Dogs fly all day.\n\n"
        "## Cows fly as far as birds\n\n| A | B |\n|-|-|\n| Pigs | fly [2] |\n\n- Hens fly far [3]"
    )
    page = page_of(written(text, failed=["fly"]))
    places = targets(page, "failures")
    assert [it.text_content().split()[0] for it in places] == ["Cats", "Dogs", "Cows", "Pigs", "Hens"]
    assert [it.getparent().tag for it in places] == ["p", "p", "h2", "td", "li"]
    assert places[0].text_content().startswith("Cats fly, and swim 1")
    assert page.xpath("//*[@class='failures']//li/p/text()") == ["No source says so."] * 5


def test_a_failed_claim_is_listed_though_the_text_or_the_evidence_lacks_it():
    evidence = Evidence(claims=[Claim(text="Dogs bark.", verdict="unsupported")], trimmed=True)
    page = html.fromstring(render_report("Fish fly [1] [⚠ unsupported].", evidence))
    assert page.xpath("//*[@class='failures']//a/text()") == ["Dogs bark.", "Fish fly"]
    assert [it.text_content() for it in targets(page, "failures")] == [
        "Dogs bark. unsupported",
        "unsupported",
    ]


def test_a_short_report_that_passed_has_neither_list():
    page = html.fromstring(export(written("# Boats\n\n## Times\n\nBoats sail daily [1].")))
    assert page.find_class("failures") + page.find_class("contents") == []


def test_headings_get_readable_ids_that_clash_with_nothing(page_of):
    headings = {
        "Main": "main",
        "Claim 1": "claim-1",
        "Fares & `times`": "fares-times",
        "Plan": "plan",
        "Plan 2": "plan-2",
        "plan!": "plan-3",
        "時刻表": "時刻表",
        "किराया": "किराया",
        "???": "untitled",
        "🚢": "untitled-2",
    }
    page = page_of(written("".join(f"## {it}\n\nBoats sail daily [1].\n\n" for it in headings)))
    expected = [f"section-{it}" for it in [*headings.values(), "sources"]]
    assert [it.get("id") for it in targets(page, "contents")] == expected
    assert len(ids := page.xpath("//@id")) == len(set(ids))


def test_the_contents_have_two_levels_and_no_title_citation_or_empty_heading():
    text = "# Title\n\n### Early\n\n## Boats sail [1]\n\n#### Skips\n\n##### Deep\n\n##\n\n## End"
    page = html.fromstring(export(Publication("", text, Evidence())))
    entries = [(it.get("aria-level"), it.text_content()) for it in page.xpath("//nav//li")]
    assert entries == [("1", "Early"), ("1", "Boats sail"), ("2", "Skips"), ("1", "End")]


def test_an_inference_says_so_once_after_its_citations(page_of):
    page = page_of(written("Boats sail [1]. Two pay 240 kroner [1][2].", inferred=["240"]))
    assert page.xpath("//*[@class='text']//button/@aria-label") == [
        "Source 1, supported",
        "Source 1, supported, inferred",
        "Source 2, supported, inferred",
        "inferred: show why",
    ]
    assert page.xpath("string(//*[@class='inference'])").startswith("Two pay 240 kroner")


def test_a_claim_has_one_number_in_the_text_and_the_same_on_its_card(page_of):
    page = page_of(publications.english())
    numbers = page.xpath("//*[@class='text']//@data-number")
    assert numbers == [str(n + 1) for n in range(11)]
    assert [page.xpath(f"string(//*[@id='claim-{n}']//@data-number)") for n in numbers] == numbers


@pytest.mark.parametrize("wanted", [True, False])
def test_the_passages_are_set_to_print_only_on_request(wanted):
    page = html.fromstring(export(publications.english(with_passages=wanted)))
    assert page.get_element_by_id("print-passages").checked == wanted


def test_each_part_of_an_arabic_report_declares_its_language(page_of):
    page, arabic, english = page_of(publications.arabic()), ("ar", "rtl"), ("en", "ltr")
    assert {declared(it) for it in page.xpath("/html | //title | //h1 | //table | //ol")} == {arabic}
    for words in ("FerryLink هي", "Wi-Fi", "الصباح", "الأجور والمواعيد"):
        assert declared(holding(page, words)) == arabic
    for words in ("cut off", "Sources"):
        assert declared(holding(page, words)) == english
    assert declared(holding(page, "MS Terna")) == ("", "ltr")
    for part in ("//*[@class='failures']", "//*[@id='claim-3']"):
        assert declared(holding(page, "مطعم", part)) == arabic
        assert declared(holding(page, "No source says", part)) == english
    assert declared(card_of(page, 2).xpath(".//blockquote")[0])[1] == "ltr"


@pytest.mark.parametrize(
    ("block", "tag"),
    [
        ("## Terna", "h2"),
        ("Terna (2019)", "p"),
        ("- Terna\n- Havørn", "li"),
        ("> Terna", "p"),
        ("| Terna | SKV |\n|-|-|\n| 1 | 2 |", "th"),
    ],
)
def test_a_block_of_latin_names_keeps_to_the_side_of_an_arabic_report(page_of, block, tag):
    name = holding(page_of(written(f"يوجد مطعم في رحلة المساء [1].\n\n{block}")), "Terna")
    assert declared(name) == ("", "ltr")
    assert (name.getparent().tag, declared(name.getparent())) == (tag, ("ar", "rtl"))


def test_a_rules_reason_is_english_whatever_it_quotes():
    reason = 'Not found: "يوجد مطعم في رحلة المساء".'
    page = html.fromstring(export(with_claim(publications.arabic(), reason=reason, checked_by="quotations")))
    assert declared(page.find_class("reason")[0]) == ("en", "ltr")
