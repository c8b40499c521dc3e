"""Domain rules and excluded URLs, as people type them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core import domains
from research_core.api.task import Sources
from research_runner.tools.urls import DomainRules


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "example.org",
            " Example.ORG. ",
            ".example.org",
            "*.example.org",
            "*example.org",
            "www.example.org",
        ),
        *("https://example.org/", "http://www.example.org:8080/a/b?c#d", "example.org/*", "//example.org"),
        *("*://*.example.org/*", "||example.org^", "site:example.org", "-site:example.org", "@example.org"),
        *('"example.org"', "“example.org”", "<https://example.org>", "[Example](https://example.org/a)"),
        *("example.org,", "a.test, example.org", "a.test;example.org", "a.test example.org", "- example.org"),
        *("a.test OR example.org", "ｅｘａｍｐｌｅ．ｏｒｇ", "example。org", "\ufeffexample.org\u200b\u00a0"),
        *("https://example.org/a,b", "https://a.test/,https://example.org/", "https:/example.org"),
        *("site: example.org", "example.org:*", "['example.org']", "a.test\nexample.org\n"),
    ],
)
def test_a_rule_works_as_it_was_meant(typed):
    for url, is_covered in {
        "https://example.org/x": True,
        "https://www.example.org/": True,
        "https://counterexample.org/": False,
        "https://example.org.evil.test/": False,
    }.items():
        assert DomainRules(include=[typed]).allows(url) is is_covered
        assert DomainRules(exclude=[typed]).allows(url) is not is_covered
    assert domains.warnings(Sources(include_domains=[typed])) == []


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (".gov", "https://www.nasa.gov/"),
        ("*.museum", "https://art.museum/"),
        ("de", "https://zeit.de/"),
        ("localhost:8080", "http://localhost/"),
        ("10.1.2.3", "http://10.1.2.3/"),
        ("[::1]:80", "http://[::1]/"),
        ("::1", "http://[::1]/"),
        ("भारत.भारत", "http://भारत.भारत/"),
    ],
)
def test_endings_addresses_and_other_scripts_match_without_a_warning(typed, url):
    assert DomainRules(include=[typed]).allows(url)
    assert domains.warnings(Sources(include_domains=[typed])) == []


@pytest.mark.parametrize(
    "typed",
    [
        "wikipedia.*",
        "*.wikipedia.*",
        "*wikipedia*",
        "wiki*.org",
        "*",
        "a..org",
        "10.0.0.0/8",
        "https://",
        "a+b.org",
    ],
)
def test_a_rule_that_can_never_match_is_named_and_allows_nothing(typed):
    sources = Sources(exclude_domains=["example.org", typed])
    [warning] = domains.warnings(sources)
    assert "sources.excludeDomains can never match" in warning
    assert domains.refusal(sources) == warning
    assert not DomainRules(include=[typed]).allows("https://wikipedia.org/")
    assert not DomainRules(include=[typed]).allows("http://10.0.0.0/")


def test_a_name_without_its_ending_gets_a_warning_and_is_not_refused():
    sources = Sources(exclude_domains=["Wikipedia"])
    assert "such as wikipedia.org" in domains.warnings(sources)[0]
    assert domains.refusal(sources) is None


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"*./:@,;[]()<> \n-", "a", "org", "https", "site:", "1", "é", "\0"])).map(
        "".join
    )
)
def test_whatever_is_typed_never_opens_the_whole_web(typed):
    assert not typed.strip() or not DomainRules(include=[typed]).allows("https://unrelated.test/")
    assert all("\n" not in it for it in domains.warnings(Sources.model_construct(include_domains=[typed])))


@pytest.mark.parametrize(
    "typed",
    [
        *("https://example.org/a/é?x=1&y=2", "http://www.Example.org/a/%C3%A9/?y=2&x=1#part"),
        *("example.org/a/é?x=1&y=2&utm_source=mail", " <https://example.org/a/é?x=1&y=2>"),
        "https://example.org/a/é?x=1&y=2.",
    ],
)
def test_an_excluded_url_covers_that_page_and_no_other(typed):
    rules = DomainRules(exclude_urls=[typed])
    assert not rules.allows("https://example.org/a/%C3%A9?x=1&y=2")
    for other in ("/a/%C3%A9", "/a/%C3%A9?x=2&y=2", "/a/%C3%A9/b?x=1&y=2", "/"):
        assert rules.allows(f"https://example.org{other}")


@pytest.mark.parametrize("typed", ["file:Q3%20plan.docx", "file:Q3 plan.docx"])
def test_a_file_is_excluded_by_its_address(typed):
    rules = DomainRules(exclude_urls=[typed])
    assert rules.excludes("file:Q3%20plan.docx")
    assert not rules.excludes("file:Q3%20plan.docx#2")


def test_a_fragment_tells_apart_the_pages_of_a_server_that_uses_it_so():
    rules = DomainRules(exclude_urls=["https://wiki.test/#/pooling", "https://wiki.test/old"])
    assert [rules.excludes(f"https://wiki.test/{it}") for it in ("#/pooling", "#/other", "old#2")] == [
        True,
        False,
        True,
    ]
