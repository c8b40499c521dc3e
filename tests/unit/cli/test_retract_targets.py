"""What `retract` takes a pasted address for."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_core.api.evidence import Source
from research_core.retraction.targets import UnreadableTarget, read
from research_runner.tools.urls import DomainRules
from tests.support.retractions import evidence_of

PAGE = "https://www.example.com/Study/"
HOME = "https://example.com/"
SUBDOMAIN = "http://docs.example.com/a?b=1&c=2"
BOOK = "https://xn--bcher-kva.example/%C3%A9_(x)"
COMPANY = "https://wiki.test/Acme_Inc."
WIKI = ["https://wiki.test/app#one", "https://wiki.test/app#two"]
LEASES = ["file:My%20Lease%2Epdf", "file:My%20Lease%2Epdf#2"]
CALLS = ["mcp://wiki/fetch?id=A+b", "mcp://wiki/fetch?id=7"]
URLS = [PAGE, HOME, SUBDOMAIN, BOOK, COMPANY, *WIKI, *LEASES, *CALLS, "file:notes%2Emd"]
URLS += ["https://notexample.com/Study", "https://example.com.test/", "mcp://wiki2/fetch?id=7"]
SOURCES = [Source.model_validate(it) for it in evidence_of(URLS, {})["sources"]]

READINGS = {
    (PAGE,): [
        *(
            "example.com/Study",
            "HTTP://EXAMPLE.COM/Study",
            " <https://example.com/Study>. ",
            "//example.com/Study",
        ),
        *("“example.com/Study/”,", "'https://example.com/Study.'", "[a study](https://example.com/Study)"),
        *(
            "https://example.com.:443/%53tudy?utm_source=x#top",
            "\u200bexample.com/Study\n",
            "(example.com/Study)",
        ),
        "https:/example.com/Study",
    ],
    (HOME,): ["https://example.com/", "http://www.example.com", "https://example.com."],
    (PAGE, HOME, SUBDOMAIN): [
        "example.com",
        "Example.COM.",
        "*.example.com",
        "site:example.com",
        "example.com/",
    ],
    (PAGE, HOME): ["www.example.com"],
    (SUBDOMAIN,): ["docs.example.com", "docs.example.com/a?c=2&b=1"],
    (BOOK,): ["BÜCHER.example", "bücher.example/é_(x)", "xn--bcher-kva.example"],
    (COMPANY,): [COMPANY],
    (WIKI[0],): [WIKI[0]],
    (*WIKI,): ["wiki.test/app"],
    (*LEASES,): [
        "my lease.PDF",
        '"My Lease.pdf".',
        "./docs/My Lease.pdf",
        r"C:\docs\My Lease.pdf",
        LEASES[0],
    ],
    ("file:notes%2Emd",): ["notes.md", "../notes.md", "file:notes.md", "file:///home/me/notes.md"],
    (CALLS[0],): [CALLS[0], "<MCP://Wiki/fetch?id=A+b>."],
    (*CALLS,): ["mcp://wiki", "mcp://wiki/"],
    (): ["example.com/study", "ample.com", "lease.pdf", "example"],
}


@pytest.mark.parametrize(
    ("typed", "expected"), [(it, urls) for urls, all_ in READINGS.items() for it in all_]
)
def test_a_pasted_address_covers_just_the_sources_that_it_means(typed, expected):
    target = read(typed)
    assert tuple(source.url for source in SOURCES if target.covers(source)) == expected


@pytest.mark.parametrize("url", URLS)
def test_the_runner_leaves_out_an_address_as_the_evidence_spells_it(url):
    assert DomainRules(exclude_urls=[url]).excludes(url)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("Example.com", "the domain example.com and its subdomains, or a file of that name"),
        ("https://example.com/", "the home page https://example.com/"),
        ("example.com/?p=1", "the page https://example.com/?p=1"),
        ("lease.pdf", "the file lease.pdf"),
    ],
)
def test_the_reading_is_put_into_words(typed, words):
    assert str(read(typed)) == words


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (" <> ", "Give one URL"),
        ("https://", "valid host"),
        ("ftp://example.com/a", "http or https"),
        ("https://me:hush@example.com/", "no user or password"),
        ("wikipedia.*", "no domain"),
        ("a.example, b.example", "several"),
        ("https://a.example/x https://b.example/y", "several"),
        ("mcp://", "server's name"),
    ],
)
def test_what_names_no_source_is_refused_with_the_cause(typed, words):
    with pytest.raises(UnreadableTarget, match=words) as refusal:
        read(typed)
    assert "hush" not in str(refusal.value)


PIECES = [*"/\\?#%.,:@*[]()<>'\" aé\x00\ud800", "https://", "mcp://", "file:", "site:", "a.example", "::1"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_anything_typed_is_read_or_refused(typed):
    with contextlib.suppress(UnreadableTarget):
        target = read(typed)
        assert str(target).startswith(("the ", "every "))
        assert not all(map(target.covers, SOURCES))
