import random
import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import get_args

import pytest

from research_core.api.evidence import Evidence
from research_core.report import tree
from research_core.report.publication import Publication
from research_core.report.tree import Block, BlockKind, Inline, InlineKind, Report, Section
from research_core.report.writers.docx import footnotes, numbering
from research_core.report.writers.docx.styles import TEXT_WIDTH
from tests.support import publications
from tests.support.word import Word, find, text

RELEASED = Path(__file__).parents[2] / "fixtures/0.1.0/published"


@pytest.fixture(scope="module")
def english():
    return Word(publications.english(with_passages=True))


def written(markdown, **options):
    return Word(replace(publications.publication("Why?", markdown, ["One", "Two"]), **options))


def of_tree(*blocks, lists_sources=False):
    """For shapes that no Markdown gives, but evidence.json can hold."""
    report = Report(
        sections=[Section(blocks=list(blocks), lists_sources=lists_sources)], sha256=sha256().hexdigest()
    )
    evidence = publications.english().evidence.model_copy(update={"tree": report})
    return Word(Publication("Why?", "", evidence, with_passages=True))


def table_of(*rows):
    cells = ([Block(kind="cell", inlines=[Inline(text=it)]) for it in row] for row in rows)
    return Block(kind="table", children=[Block(kind="row", children=it) for it in cells])


def list_of(word, words):
    """The list of this paragraph, its level, and what that level counts in and from."""
    id, level = (find(word.paragraph(words), f"string(.//w:{it}/@w:val)") for it in ("numId", "ilvl"))
    definition = f"w:abstractNum[@w:abstractNumId=../w:num[@w:numId={id}]/w:abstractNumId/@w:val]"
    start, kind = find(word.numbering, f"{definition}/w:lvl[@w:ilvl={level}]/*[position() < 3]/@w:val")
    return id, int(level), kind, int(start)


def test_headings_have_words_own_styles_from_the_first_level(english):
    styled = [(it.style.name, it.text) for it in english.opened.paragraphs]
    assert styled[0] == ("Title", "Ferries to Skarvøy")
    assert {("Heading 1", "Timetable"), ("Heading 2", "Booking from a script")} <= set(styled)
    assert find(english.styles, "w:style[@w:styleId='Heading2']//w:outlineLvl/@w:val") == ["1"]


def test_the_properties_are_the_reports_and_the_pages_are_numbered(english):
    properties = english.opened.core_properties
    assert (properties.title, properties.language, properties.author) == ("Ferries to Skarvøy", "en", "")
    assert "word/theme/theme1.xml" in english.files
    assert not any(b"python-docx" in it for it in english.files.values())
    assert find(english.parts["word/footer1.xml"], "//w:instrText/text()") == [" PAGE "]
    assert len(written("# " + "Boats " * 200).opened.core_properties.title) == 255


def test_citations_are_footnotes_that_link_to_their_sources(english):
    assert len(english.notes) == 11
    assert "Fares and times (ferries.example, dated 2024-05-17, fetched 2025-01-01)" in text(english.notes[0])
    targets = [english.targets("footnotes")[id] for id in find(english.notes[0], ".//w:hyperlink/@r:id")]
    assert targets == ["https://ferries.example/1", "https://ferries.example/2"]
    assert english.in_style("Bibliography")[1] == "[2]\tHarbour notices — https://ferries.example/2"


def test_an_unsupported_claim_is_highlighted_and_marked_in_words(english):
    highlighted = [text(it) for it in find(english.body, "//w:r[w:rPr/w:highlight]")]
    assert highlighted == ["The evening boat has a restaurant", "The island has 412 inhabitants"]
    assert "restaurant [⚠ unsupported]." in text(english.paragraph("restaurant"))


def test_styles_code_math_and_quotes_are_kept(english):
    for tag, words in {"bCs": "120 kroner", "iCs": "40 minutes", "strike": "hat"}.items():
        assert text(find(english.body, f"//w:r[w:rPr/w:{tag}]")[0]) == words
    assert english.in_style("Formula") == ["$$f = 120 n$$"]
    assert english.in_style("Quote") == ["The crossing is closed in a storm."]
    code = "if a < b:\n\n\tgo  on"
    assert of_tree(Block(kind="code", text=code)).in_style("Code") == [code]


def test_a_table_repeats_its_header_and_keeps_its_alignments_and_notes(english):
    header, first, _ = find(english.body, "//w:tr")
    assert find(english.body, "//w:tr[w:trPr/w:tblHeader]") == [header]
    assert [find(it, "string(.//w:jc/@w:val)") for it in find(first, "w:tc")] == ["", "center", "right"]
    assert find(first, "w:tc[3]//w:footnoteReference/@w:id") == ["4"]


def test_a_row_with_notes_may_break_since_libreoffice_would_lose_the_rows_after_it(english):
    assert [bool(find(it, ".//w:cantSplit")) for it in find(english.body, "//w:tr")] == [True, False, False]


def test_columns_share_the_page_by_what_they_hold():
    word = of_tree(table_of(["No", "Name", "Why"], ["1", "Internationalisation", "a few words " * 30]))
    number, name, why = map(int, find(word.body, "//w:gridCol/@w:w"))
    assert number < 600 < 1900 < name < why
    assert TEXT_WIDTH - 3 <= number + name + why <= TEXT_WIDTH


def test_a_table_too_wide_for_the_page_goes_on_below_and_the_appendix_follows_its_notes():
    rows = [[f"h{at}" for at in range(70)], ["-"] * 70]
    rows += [[f"{name} [1]", *(f"{name}{at}" for at in range(1, 69)), "end [2]"] for name in "ab"]
    word = written("\n".join(f"| {' | '.join(row)} |" for row in rows), with_passages=True)
    tables = word.opened.tables
    assert {table.cell(2, 0).text for table in tables} == {"b"}
    assert [cell.text for table in tables for cell in table.rows[0].cells[1:]] == rows[0][1:]
    assert word.in_style("Heading2") == ["Notes 1, 3: supported", "Notes 2, 4: supported"]


def test_ragged_and_empty_tables_lose_nothing():
    word = of_tree(table_of(), table_of([]), table_of(["a"], [], ["b", "c"]), table_of(["d"]))
    cells = [[[cell.text for cell in row.cells] for row in table.rows] for table in word.opened.tables]
    assert cells == [[["a", ""], ["b", "c"]], [["d"]]]


def test_each_list_counts_from_its_own_start_and_goes_on_after_what_it_holds():
    word = written("3. Aa\n   1. Bb\n      - Cc\n\n   More of it.\n4. Dd\n\nBetween them.\n\n0. Ee")
    outer, inner, bullet, resumed, other = (list_of(word, it) for it in ("Aa", "Bb", "Cc", "Dd", "Ee"))
    assert (outer[1:], inner[1:], other[1:]) == ((0, "decimal", 3), (1, "decimal", 1), (0, "decimal", 0))
    assert bullet[1:3] == (2, "bullet")
    assert resumed == outer
    assert len({outer[0], inner[0], other[0]}) == 3
    assert word.in_style("ListContinue") == ["More of it."]


def test_what_word_cannot_count_is_typed(monkeypatch):
    monkeypatch.setattr(numbering, "_MOST_LISTS", 3)
    monkeypatch.setattr(footnotes, "MOST_FOOTNOTES", 1)
    word = written("32767. Aa\n1. Bb\n\nIt sails [1].\n\n1. Cc\n\nIt is slow [1][2].\n\n5. Dd")
    assert word.in_style("ListContinue") == ["32767.\tAa", "32768.\tBb", "5.\tDd"]
    assert word.in_style("Normal") == ["It sails.", "It is slow[1][2]."]


def test_deep_nesting_stays_on_the_page():
    block = table_of(["the end"])
    for kind in ["bullets", "quote", "numbers"] * 40:
        block = Block(kind=kind, children=[Block(kind="item", children=[block])])
    word = of_tree(block)
    assert word.opened.tables[0].cell(0, 0).text == "the end"
    assert max(map(int, find(word.body, "//w:ind/@w:left | //w:tblInd/@w:w"))) <= TEXT_WIDTH / 2
    assert max(map(int, find(word.body, "//w:ilvl/@w:val"))) == 8


def test_the_appendix_comes_on_request_and_refers_to_the_footnotes(english):
    assert find(english.paragraph("Appendix"), "w:pPr/w:pageBreakBefore")
    assert "Opening of source 1" in english.in_style("Passage")[0]
    name = find(english.paragraph("Note 3: unsupported"), "string(.//w:instrText)").split()[1]
    after_bookmark = f"//w:bookmarkStart[@w:name='{name}']/following-sibling::*[1]"
    assert find(english.body, f"{after_bookmark}/w:footnoteReference/@w:id") == ["3"]
    assert "Opening of source" not in text(Word(publications.english()).body)


@pytest.mark.parametrize(
    ("url", "target"),
    [
        ("https://a.example/x?a=1&b=%20#top", "https://a.example/x?a=1&b=%20#top"),
        ('HTTP://[::1]:80/é"<|>\\100%#a#b', "http://[::1]/%C3%A9%22%3C%7C%3E/100%25#a%23b"),
        ("https://straße.example/\x00\uffff", "https://xn--strae-oqa.example/"),
        ("javascript:alert(1)", None),
        ("file:///etc/passwd", None),
        ("https://[a.example/", None),
        ("https://a.example:port/", None),
        ("https://a,b..example/", None),
        ("https://a.example/" + "é" * 400, None),
    ],
)
def test_only_a_well_formed_web_address_is_a_link(url, target):
    word = of_tree(tree.paragraph(Inline(kind="link", text="the page", url=url)))
    ids = find(word.paragraph("the page"), "w:hyperlink/@r:id")
    assert [word.targets("document")[id] for id in ids] == [target] * bool(target)


def test_hostile_text_stays_text():
    word = Word(publications.hostile(with_passages=True))
    for part in (word.body, word.footnotes):
        assert "</w:t> {{ 7*7 }} [31m" in text(part)
    assert list(word.targets("footnotes").values()) == ["https://ferries.example/2"]


@pytest.mark.parametrize("has_evidence", [True, False])
def test_a_report_of_the_first_release_is_written_with_or_without_its_evidence(has_evidence):
    evidence = Evidence.model_validate_json(
        (RELEASED / "evidence.json").read_text() if has_evidence else "{}"
    )
    word = Word(Publication("Why?", (RELEASED / "report.md").read_text(), evidence, with_passages=True))
    assert "version 99 [⚠ unsupported]" in re.sub(" +", " ", text(word.body))
    assert len(word.notes) > 10
    assert bool(word.in_style("Passage")) == has_evidence


def test_an_empty_report_is_its_question():
    assert text(Word(Publication("Why?", "", Evidence(), with_passages=True)).body) == "Why?"


@pytest.mark.parametrize("seed", range(10))
def test_any_tree_gives_a_file_that_keeps_words_rules(seed):
    pick = random.Random(seed).choice
    texts = [
        "",
        " ",
        "a\tb\n",
        "\ud800\ufffe\x0b\u2028",
        "(نص) C++ 5",
        "ש",
        "直",
        "ไทย",
        "\u200f\u0301",
        "<&",
    ]
    numbers = [None, -1, 0, 1, 3, 10**30]

    def inline():
        made = Inline(kind=pick(get_args(InlineKind)), source=pick(numbers), claim=pick(numbers))
        return made.model_copy(update={"text": pick(texts), "url": "https://a" + pick(texts)})

    def block(depth):
        children = [block(depth - 1) for _ in range(pick(range(depth + 1)))]
        inlines = [inline() for _ in range(pick(range(5)))]
        made = Block(kind=pick(get_args(BlockKind)), number=pick(numbers), inlines=inlines, children=children)
        return made.model_copy(update={"text": pick(texts)})

    blocks = [block(3) for _ in range(30)]
    word = of_tree(*blocks, tree.paragraph(Inline(text="The end.")), lists_sources=seed % 3 == 0)
    assert "The end." in word.in_style("Normal")
