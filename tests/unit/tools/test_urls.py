import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_runner.tools.urls import DomainRules, canonical


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("HTTP://Example.COM", "http://example.com/"),
        (" https://example.com:443/a#part\n", "https://example.com/a"),
        ("http://example.com.:8080/a/../b/./c?", "http://example.com:8080/b/c"),
        ("https://Bücher.example/é?q=é", "https://xn--bcher-kva.example/%C3%A9?q=%C3%A9"),
        ("https://example.com/%7euser/%c3%a9%2f", "https://example.com/~user/%C3%A9%2F"),
        ("https://example.com/100% sure", "https://example.com/100%25%20sure"),
        ("https://example.com/Case?b=1&a=%26", "https://example.com/Case?b=1&a=%26"),
        ("http://good.example\\@evil.example/", "http://good.example/@evil.example/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://2130706433/", "http://127.0.0.1/"),
        ("http://0177.0.0.1./", "http://127.0.0.1/"),
        ("http://[0:0:0:0:0:0:0:1]:80/", "http://[::1]/"),
    ],
)
def test_spellings_of_one_page_share_a_key(spelling, expected):
    assert canonical(spelling) == expected


@pytest.mark.parametrize(
    "url",
    [
        *("", "example.com", "/path", "file:///etc/hosts", "ftp://example.com/", "javascript:alert(1)"),
        *("http://", "http://a b/", "http://[::1/", "http://a..b/", "http://example.com:99999/"),
        *("http://user:secret@example.com/", "http://user@example.com/"),
        *("http://example.com/\x00", "http://example.com/\ud800", "http://example.com/" + "a" * 2000),
    ],
)
def test_unusable_urls_have_no_key(url):
    assert canonical(url) is None


PIECES = [*"/\\?#%.:@[]'|^ aZ0é\t", "%2e", "%2E%2e", "%41", "%2f", "..", "。", "xn--", "0x"]


@settings(max_examples=500)
@given(st.sampled_from(["http://", "https://example.com"]), st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_key_is_its_own_key_and_is_requested_as_it_is(start, rest):
    if key := canonical(start + rest):
        assert canonical(key) == key
        assert str(httpx2.URL(key)) == key


@pytest.mark.parametrize(
    "typed",
    ["bücher.example", " BÜCHER.example. ", "*.bücher.example", "https://xn--bcher-kva.example:8443/shop"],
)
def test_a_domain_covers_its_subdomains_however_it_is_typed(typed):
    for url, covered in {
        "https://bücher.example/": True,
        "http://a.b.XN--BCHER-KVA.example.:81/": True,
        "https://altebücher.example/": False,
        "https://bücher.example.evil.test/bücher.example": False,
    }.items():
        assert DomainRules(include=(typed,)).allows(url) is covered
        assert DomainRules(exclude=(typed,)).allows(url) is not covered


def test_exclusion_wins():
    rules = DomainRules(include=("example.com",), exclude=("ads.example.com",))
    assert rules.allows("https://docs.example.com/")
    assert not rules.allows("https://x.ads.example.com/")


def test_a_mistyped_inclusion_does_not_allow_everything():
    assert not DomainRules(include=("not a domain",)).allows("https://example.com/")
