"""What holds for any Markdown that a model may write."""

import re

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from research_core.api.evidence import Evidence
from research_core.report import render_report
from research_core.report.publishing import publish
from research_core.report.writers.escaping import escape
from research_core.report.writers.markdown import write
from research_core.text import clean
from tests.support.reports import check, document, parse

PIECES = [
    *[
        "Cats purr",
        "dogs",
        "猫叫",
        "12",
        ". ",
        ".",
        "。",
        " ",
        " ",
        ": ",
        ", ",
        "\n",
        "\n\n",
        "  \n",
        "    ",
        "\t",
    ],
    *[
        "[1]",
        " [2]",
        "[9]",
        "【1】",
        "[^1]",
        "[",
        "]",
        "(",
        ")",
        "!",
        "\\",
        "*",
        "**",
        "_",
        "~~",
        "`",
        "``",
        "```",
    ],
    *[
        "# ",
        "- ",
        "1. ",
        "> ",
        "|",
        "\n\n| a | b |\n|-|-|\n| ",
        "---",
        "=",
        "Source:",
        "&lt;",
        "&#10;",
        "&",
        "<",
        ">",
    ],
    *[
        "<img src=x>",
        "`<img src=x>`",
        "<b>",
        "<script>",
        "</script>",
        "<!-- -->",
        "![a](https://no.example/i)",
    ],
    *[
        "[a](javascript:x)",
        "[a](https://a.example/)",
        "https://a.example/",
        "https://no.example/",
        "](x)",
        "\x00",
    ],
    *[
        "<a href='https://a.example/'>",
        "</a>",
        "\u00a0",
        "`a\\|<b>`",
        "$",
        "$$",
        "\\(",
        "\\)",
        "\\[",
        "\\]",
        "x^2",
        "<a@b>",
        "\\begin{align}",
        "\\end{align}",
        "<sup>2</sup>",
    ],
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
examples = settings(max_examples=300)
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def token_types(markdown):
    return {token.type for block in READER.parse(markdown) for token in [block, *(block.children or [])]}


def published(markdown, text="Cats purr."):
    saved = document(text)
    draft = parse(markdown, {saved.url: 1})
    return publish(draft, check(draft, {1: saved}), [])


def inlines(blocks):
    for block in blocks:
        yield from block.inlines
        yield from inlines(block.children)


@examples
@given(texts)
@example("(  \n[1]`<b>`")
@example("~~~~a~~~~\n\n```\n~~~~\n<b>\n```")
@example("`a`<i>`<b>`")
@example("$x^2<a@b>$")
def test_no_html_image_or_link_survives(markdown):
    report, _ = published(markdown)
    assert token_types(report).isdisjoint({"html_inline", "html_block", "image", "link_open"})


@examples
@given(texts)
def test_every_citation_opens_a_claim_and_every_claim_has_a_citation(markdown):
    report, evidence = published(markdown)
    opened = re.findall(
        r'<button[^>]*aria-label="(?:Source|unsupported)', html := render_report(report, evidence)
    )
    assert 'id="source-' not in html
    assert "Claims not found" not in html
    assert len(opened) >= len(evidence.claims)


@examples
@given(texts, st.lists(texts, max_size=20).map("\n".join))
def test_passages_are_verbatim(markdown, text):
    for claim in published(f"{markdown} Cats purr [1].", text)[1].claims:
        assert claim.passage in text
        assert len(claim.passage) <= 1500
        assert (claim.focus or "") in claim.passage
        assert all(more.text in text for more in claim.more_passages or [])
        assert bool(claim.passage) == (1 in claim.sources and bool(text.strip()))


@examples
@given(texts | st.text())
def test_escaped_text_reads_back_as_itself(text):
    expected = " ".join(clean(text).split())
    children = [child for token in READER.parse(escape(text)) for child in token.children or []]
    assert "".join(child.content for child in children) == expected
    assert token_types(escape(text)) <= {"paragraph_open", "inline", "text", "paragraph_close"}


@examples
@given(texts)
def test_the_stored_tree_gives_the_report_and_names_each_claim_by_its_id(markdown):
    report, evidence = published(markdown)
    stored = Evidence.model_validate(evidence.wire())
    assert write(stored.tree) + "\n" == report
    ids = [claim.id for claim in stored.claims]
    assert ids == list(range(1, len(ids) + 1))
    marked = {inline.claim for inline in inlines(stored.tree.blocks()) if inline.kind == "mark"}
    assert marked == {claim.id for claim in stored.claims if claim.verdict == "unsupported"}
    assert {inline.claim for inline in inlines(stored.tree.blocks())} - {None} == set(ids)
