"""changes.md, as an analyst reads it, and in a ConfigMap that it would not fit."""

import random
from collections import Counter
from datetime import date

import lxml.html
import pytest
from markdown_it import MarkdownIt

from research_core.api.changes import Change, Changes, LostSource, Quoted
from research_core.api.evidence import Claim, Evidence
from research_core.api.status import ChangeCounts
from research_core.kube import artifacts
from research_core.report.changes import write
from research_operator.task.reports import trim
from tests.support import publications
from tests.support.publications import MARKUP

noise = random.Random(0).randbytes


def changes_of(*claims, **fields):
    counts = ChangeCounts(**Counter(it.kind for it in claims))
    return Changes(earlier_task="first", is_refresh=True, counts=counts, claims=claims, **fields)


def quoted(text, **fields):
    return Quoted(
        **{"source": 1, "url": "https://ferries.example/1", "title": "Fares", "text": text} | fields
    )


def shown(changes, claims=()):
    return lxml.html.fromstring(MarkdownIt("commonmark").enable("table").render(write(changes, claims)))


def texts(page, path):
    return [it.text_content() for it in page.xpath(path)]


def test_a_change_says_first_what_happened_and_then_quotes_both_passages():
    change = Change(
        kind="changed",
        before="The fare is 110 kroner.",
        after="The fare is 120 kroner.",
        why="The page now gives 120.",
        passage_before=quoted("Adults pay 110."),
        passage_after=quoted("Adults pay 120.", url="file:fares.pdf", title="fares.pdf", location="page 2"),
    )
    assert texts(shown(changes_of(change, sources_read=3)), "//p") == [
        "Claims: 1 changed. Sources: 3 read again, 0 new.",
        "110 → 120",
        "Before: The fare is 110 kroner.",
        "Now: The fare is 120 kroner.",
        "Why: The page now gives 120.",
        "Passage before: [1] Fares — https://ferries.example/1",
        "Adults pay 110.",
        "Passage now: [1] fares.pdf (page 2)",
        "Adults pay 120.",
    ]


@pytest.mark.parametrize(
    ("before", "after", "first"),
    [
        ("Dogs are allowed on deck.", "Dogs are not allowed on deck.", "With “not”"),
        ("It costs $5 and leaves at 7:15.", "It costs $6 and leaves at 8:15.", "$5 → $6; 7:15 → 8:15"),
        ("運賃は110クローネです。", "運賃は120クローネです。", "110 → 120"),
        ("Dogs are allowed.", "Animals must stay ashore.", "Before: Dogs are allowed."),
    ],
)
def test_the_words_that_differ_come_first_if_they_are_few(before, after, first):
    assert texts(shown(changes_of(Change(kind="changed", before=before, after=after))), "//li/p")[0] == first


@pytest.mark.parametrize(("fails", "fate"), [(True, "marked as unsupported"), (False, "passed the checks")])
def test_a_claim_whose_words_stay_says_what_became_of_it(fails, fate):
    listed = write(changes_of(Change(kind="changed", before="Free.", after="Free.", is_unsupported=fails)))
    assert (listed.count("Free."), fate in listed) == (1, True)


def test_a_passage_keeps_its_lines_lists_and_tables_and_a_row_names_its_columns():
    passage = (
        "## Fares\n\nIt is\nwrapped.\nBasic\n- Dogs\n- Cats\n\n| Boat | Fare |\n|---|--:|\n| Day | 120 |"
    )
    passages = {"passage_before": quoted("| Day | 1\\|0 |"), "passage_after": quoted(passage)}
    change = Change(kind="changed", claim=4, before="Day | 110", after="Day | 120", **passages)
    page = shown(
        changes_of(change), [Claim(id=4, text="Day | 120", verdict="supported", columns="Boat | Fare")]
    )
    assert "Columns: Boat | Fare" in texts(page, "//p")
    assert texts(page, "//blockquote/p | //blockquote//li") == [
        "Fares",
        "It is wrapped.",
        "Basic",
        "Dogs",
        "Cats",
    ]
    assert texts(page, "//th[text()] | //td") == ["Day", "1|0", "Boat", "Fare", "Day", "120"]


@pytest.mark.parametrize("start", ["", "# ", "- ", "| ", "```\n", "> 1. "])
def test_text_from_pages_stays_text(start):
    text = (
        f"{start}{MARKUP} ![a](https://no.example/) [b](x) *c* `d` |\n===\n<script>\n[1]: https://no.example"
    )
    passage = quoted(text, title=text, location=text, url="javascript:alert(1)")
    lost = LostSource(source=2, url=text, title=text, state="gone", why=text, since=date(2026, 3, 2))
    change = Change(kind="changed", before=text, after=f"{text} <b>", why=text, passage_after=passage)
    changes = changes_of(change, sources=[lost], failed_searches=[text])
    page = shown(changes)
    assert not page.xpath("//a | //img | //script | //b | //em | //code | //blockquote//h1 | //li//li//li")
    assert '<img src="x" onerror="alert(1)">' in texts(page, "//blockquote")[0]
    assert not {"\x1b", "\x00"} & set(write(changes))


def packed(markdown, evidence):
    content = trim(markdown, evidence)
    files = (artifacts.REPORT, artifacts.CHANGES, artifacts.EVIDENCE)
    report, listed, stored = (artifacts.unpack(content, name) for name in files)
    return report, listed, Evidence.model_validate_json(stored)


@pytest.fixture
def small_config_map(monkeypatch):
    monkeypatch.setattr(artifacts, "CAPACITY", 20_000)


@pytest.mark.usefixtures("small_config_map")
def test_a_huge_list_is_cut_with_true_counts_and_costs_the_report_nothing():
    made = publications.english()
    kinds = ["unchecked"] * 50 + ["removed"] * 100
    changes = changes_of(
        *(Change(kind=it, before=noise(200).hex(), passage_before=quoted("A.")) for it in kinds)
    )
    report, listed, stored = packed(made.markdown, made.evidence.model_copy(update={"changes": changes}))
    assert (report, stored.claims, stored.tree) == (made.markdown, made.evidence.claims, made.evidence.tree)
    assert stored.changes.counts == changes.counts
    assert {it.kind for it in stored.changes.claims} == {"removed"}
    assert "100 removed, 50 unchecked" in listed
    assert "Not all of them are listed" in listed


@pytest.mark.usefixtures("small_config_map")
def test_a_short_list_outlasts_the_passages_of_a_huge_report():
    changes = changes_of(Change(kind="added", after="More.", passage_after=quoted("There is more.")))
    claims = [Claim(text=f"Claim {n}.", verdict="matched", passage=noise(400).hex()) for n in range(100)]
    assert packed("Short.", Evidence(claims=claims, changes=changes))[2].changes == changes


@pytest.mark.usefixtures("small_config_map")
def test_the_counts_are_there_even_if_the_report_must_be_cut():
    changes = changes_of(Change(kind="added", after="More."))
    report, listed, _ = packed(noise(30_000).hex(), Evidence(changes=changes))
    assert "did not fit" in report
    assert "Claims: 1 added." in listed
