"""Publishing keeps a report's text, and mending changes only the claims that failed."""

import re
from collections import defaultdict

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from research_core.api.evidence import UNSUPPORTED_MARK
from research_core.report.mending import ClaimTexts, MendedDraft
from research_core.report.reader.known_sources import KnownSources
from tests.support.drafts import URLS, drafts
from tests.support.reports import parse, published

examples = settings(max_examples=80)
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
INTRUDERS = [
    *("# New heading here [1]", "- A new item [1]", "1. A new item [1]", "> A new quote [1]", "***", "[1]"),
    *("One is new [1].\n\n## Two\n\n- Three [2].", "a | b | c [1]", "| a | b [1] |\n|-|-|\n| c | d [1] |"),
    *(
        "See [this page](https://no.example/) <img src=x>.",
        "```\ncode [1]\n```",
        "It is **open [1]",
        "`a [1]",
    ),
    *(f"It is forged {UNSUPPORTED_MARK} [1].", "[1]: https://no.example/", "$$x^2$$", "a | <h1>b</h1> [1]"),
]


def rendered(report):
    report = report.replace(r"\(x_i\)", r"\\(x_i\\)")  # as by a renderer that knows formulas
    return lxml.html.fragment_fromstring(RENDERER.render(report), create_parent=True)


def shown(report):
    return " ".join(rendered(report).text_content().split())


def letters(text):
    return re.sub(r"\W", "", text)


def as_shown(text, sources):
    cites = "".join(f"[{it}]" for it in sources)
    return re.sub(r"(\.?)$", rf" {cites}\1" if cites else r"\1", text.replace(" | ", " "), count=1)


def shape(report):
    return [
        it.tag for it in rendered(report).iter() if it.tag not in ("strong", "em", "s", "code", "br", "p")
    ]


def mended(draft, texts):
    replacements = {
        claim: text and ClaimTexts(draft).replacement(claim, text, KnownSources(URLS))
        for claim, text in texts.items()
    }
    return MendedDraft(draft, {it: new for it, new in replacements.items() if new or texts[it] is None})


def assert_the_tree_names_its_claims(evidence):
    texts, sources, marks = defaultdict(str), defaultdict(list), []

    def visit(block):
        for inline in block.inlines:
            texts[inline.claim] += inline.text
            sources[inline.claim] += [inline.source] if inline.kind == "citation" else []
            marks.extend([inline.claim] if inline.kind == "mark" else [])
        for child in block.children:
            visit(child)

    for block in evidence.tree.blocks():
        visit(block)
    assert marks == [it.id for it in evidence.claims if it.verdict == "unsupported"]
    assert [it for it in texts if it] == [it.id for it in evidence.claims]
    for claim in evidence.claims:
        assert letters(texts[claim.id]) == letters(claim.text)
        assert set(sources[claim.id]) == set(claim.sources)


@examples
@given(drafts())
def test_publishing_a_report_whose_claims_all_pass_keeps_its_text(written):
    report, evidence = published(parse(written.markdown, URLS))
    expected = " ".join(as_shown(it.text, it.sources) for it in written.statements)
    assert shown(report).replace("A B ", "") == expected
    assert shape(report) == shape(written.markdown.replace("<", ""))
    assert published(parse(report, URLS))[0] == report
    assert_the_tree_names_its_claims(evidence)


@examples
@given(drafts(), st.data())
def test_mending_changes_only_the_failed_claims(written, data):
    draft, texts, expected = parse(written.markdown, URLS), {}, []
    for claim, statement in zip(draft.statements, written.statements, strict=True):
        fate = data.draw(st.sampled_from(["stays", "goes", "is replaced", "loses its citation", "is split"]))
        words = f"New {abs(claim.id)} | is right" if claim.columns else f"New {abs(claim.id)} is right."
        new = {
            "stays": [(statement.text, statement.sources)],
            "goes": [],
            "loses its citation": [(words, ())],
        }
        parts = new.get(fate, [(words, (2,))] * (2 if fate == "is split" and not claim.columns else 1))
        if fate != "stays":
            texts[claim.id] = " ".join(text + "".join(f" [{n}]" for n in ids) for text, ids in parts) or None
        expected += [(text, ids, claim.id) for text, ids in parts]

    result = mended(draft, texts)
    assert [(letters(it.text), it.sources, result.origins[it.id]) for it in result.statements] == [
        (letters(text), ids, origin) for text, ids, origin in expected
    ]
    failed = {it.id for it in result.statements if data.draw(st.booleans())}
    report, evidence = published(result, failed)
    without_brackets = re.sub(r" ?\[(?:⚠ unsupported|[12])\](?! there|\. B)", "", shown(report))
    assert without_brackets.replace("A B ", "") == " ".join(it[0].replace(" | ", " ") for it in expected)
    assert shown(report).count(UNSUPPORTED_MARK) == len(failed)
    assert_the_tree_names_its_claims(evidence)


@examples
@given(drafts(), st.sampled_from(INTRUDERS), st.data())
def test_a_replacement_brings_in_no_structure(written, intruder, data):
    draft = parse(written.markdown, URLS)
    claim = data.draw(st.sampled_from(draft.statements))
    report, evidence = published(mended(draft, {claim.id: intruder}))
    assert shape(report) == shape(published(draft)[0])
    assert UNSUPPORTED_MARK not in report
    others = (it for it, read in zip(written.statements, draft.statements, strict=True) if read != claim)
    assert all(as_shown(it.text, it.sources) in shown(report) for it in others)
    assert_the_tree_names_its_claims(evidence)


@examples
@given(drafts())
def test_a_claim_that_is_given_back_as_it_was_shown_changes_nothing(written):
    draft = parse(written.markdown, URLS)
    texts = ClaimTexts(draft)
    same = {it.id: texts.replacement(it.id, texts.of(it.id), KnownSources(URLS)) for it in draft.statements}
    assert shown(published(MendedDraft(draft, same))[0]) == shown(published(draft)[0])


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Good [1]. Bad [2]. Good [1].", "Good [1]. Good [1]."),
        ("**Good [1]. Bad [2].** Good [1].", "**Good [1].** Good [1]."),
        ("Good [1].  \nBad [2].  \nGood [1].  \nBad [2].", "Good [1].\\\nGood [1]."),
        ("- Bad [2]\n  - Good [1]\n- Good [1]", "- Good [1]\n- Good [1]"),
        ("# T\n\n## A\n\nBad [2].\n\n## B\n\nGood [1].", "# T\n\n## B\n\nGood [1]."),
        ("# T\n\nBad [2].", "# T"),
        ("## A\n\n### B\n\n- Bad [2]\n\n***\n\n## C\n\nGood [1].", "## C\n\nGood [1]."),
        ("## A\n\nBad [2].\n\n### B\n\nGood [1].", "## A\n\n### B\n\nGood [1]."),
        ("## A\n\n### B\n\nBad [2].\n\n### C\n\nGood [1].", "## A\n\n### C\n\nGood [1]."),
        ("Good [1].\n\n## What the cats do all day\n\n| A |\n|-|\n| Bad [2] |", "Good [1]."),
        ("## Empty\n\n## B\n\nBad [2]. Good [1].", "## Empty\n\n## B\n\nGood [1]."),
        ("## Cats do sleep all day long [1]\n\nBad [2].", "## Cats do sleep all day long [1]"),
    ],
)
def test_a_removal_leaves_no_hole(markdown, expected):
    draft = parse(markdown, URLS)
    result = MendedDraft(draft, {it.id: None for it in draft.claims if it.sources == (2,)})
    assert published(result)[0] == f"{expected}\n"
    assert [it.text for it in result.statements] == [it.text for it in parse(expected, URLS).statements]


def test_a_replacement_without_a_full_stop_does_not_run_into_the_next_sentence():
    result = mended(parse("Bad [2]. Good [1].", URLS), {1: "Better [2]"})
    assert published(result)[0] == "Better [2]. Good [1].\n"


def test_uncited_counts_the_sentences_that_are_left_and_whatever_is_marked():
    draft = parse("It has these parts:\n\nOne has no source. Nor has two.\n\n| A |\n|-|\n| 5 |", URLS)
    assert published(mended(draft, {-1: None, -2: "One has a source [1]."}))[1].uncited == 1
    assert published(draft, failed={-2, -4})[1].uncited == 3
