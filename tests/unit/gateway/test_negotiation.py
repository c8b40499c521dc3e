import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_gateway.negotiation import best_type

MARKDOWN, HTML = OFFERS = ("text/markdown", "text/html")


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        (None, MARKDOWN),
        ("", MARKDOWN),
        ("*/*", MARKDOWN),
        ("text/html, text/markdown", MARKDOWN),
        ("TEXT/HTML; charset=utf-8", HTML),
        ("text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", HTML),
        ("text/html;q=0.5, text/markdown;q=0.51", MARKDOWN),
        ("text/markdown;variant=GFM; q=.1, text/html;q=.2", HTML),
        ("text/*, text/markdown;q=0", HTML),
        ("text/html;q=nonsense", HTML),
        ("*/*, text/*;q=0", None),
        ("application/json", None),
    ],
)
def test_the_most_specific_range_sets_each_offers_quality(accept, chosen):
    assert best_type(accept, OFFERS) == chosen


@given(st.lists(st.sampled_from([HTML, "*/*", ";", ",", "q=", ".", "0", "1", "9", " ", '"'])).map("".join))
def test_any_header_gives_an_offer_or_none(accept):
    assert best_type(accept, OFFERS) in (*OFFERS, None)
