from dataclasses import replace

import pytest

from research_core.api.evidence import Evidence, Passage
from research_core.report.paper import Paper
from research_core.report.paper.notes import Note, NoteNumber
from research_core.report.paper.tables import fit
from research_core.report.publication import Publication
from research_core.report.tree import Block, Report
from tests.support import publications


def paper_of(markdown, titles=("One", "Two"), **verdicts):
    return Paper(publications.publication("Why?", markdown, titles, **verdicts))


def inlines(paper):
    return [it for block in Report(sections=paper.sections).blocks() for it in block.all_inlines()]


def notes(paper):
    lines = (it.lines for it in inlines(paper) if isinstance(it, Note))
    return [["".join(it.text for it in line.inlines) for line in note] for note in lines]


def shown(line):
    return "".join(f"^{it.number}" if isinstance(it, Note) else it.text for it in line)


def with_first_claim(publication, **changes):
    first, *rest = publication.evidence.claims
    claims = [first.model_copy(update=changes), *rest]
    return replace(publication, evidence=publication.evidence.model_copy(update={"claims": claims}))


def test_a_run_of_citations_is_one_note_with_each_source_and_its_dates():
    found = notes(Paper(publications.english()))
    fares = "[1] Fares and times (ferries.example, dated 2024-05-17, fetched 2025-01-01)"
    assert found[0] == [fares, "[2] Harbour notices (ferries.example, fetched 2025-01-01)"]
    assert found[1][1].startswith("Inferred")
    assert found[2][1] == "Unsupported: No source says so."
    assert found[4] == ["[3] fares.xlsx (sheet Fares, read 2025-01-01)"]
    assert found[-1] == ["Unsupported: No source says so."]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("The boat is slow [1] [2]. It is cheap [2].", "The boat is slow^1. It is cheap^2."),
        ("The fare is 120 [1].", "The fare is 120\u00a0^1."),
        ("המחיר עלה 45% [1].", "המחיר עלה 45%\u00a0^1."),
        ("| Boat | Source |\n|-|-|\n| Slow | [1][2] |", "BoatSourceSlow[1][2]^1"),
        ("船は遅いです[1]。\n運賃は安いです[2]。", "船は遅いです^1。運賃は安いです^2。"),
    ],
)
def test_a_notes_number_touches_its_word_but_never_a_digit_and_never_stands_alone(markdown, expected):
    assert shown(paper_of(markdown).sections[0].blocks[0].all_inlines()) == expected


def test_a_note_numbers_the_sources_that_it_has_no_room_to_name():
    paper = paper_of("It sails " + "".join(f"[{it}]" for it in range(1, 33)) + ".", ["Title"] * 32)
    assert notes(paper)[0][30:] == ["Also [31][32]"]


def test_the_question_is_the_title_unless_the_report_has_its_own():
    titled, untitled = paper_of("# Boats\n\nIt sails [1]."), paper_of("## Boats\n\nIt sails [1].")
    assert (titled.title.prose(), titled.preamble[0].prose()) == ("Boats", "Why?")
    assert titled.sections[0].heading is None
    assert (untitled.title.prose(), untitled.sections[0].heading.prose()) == ("Why?", "Boats")
    assert "Why?" not in [it.prose() for it in untitled.preamble]


def test_a_report_that_lost_its_evidence_keeps_its_notes_and_marks():
    paper = Paper(Publication("Why?", publications.english().markdown, Evidence(trimmed=True), True))
    assert "trimmed" in paper.preamble[-1].prose()
    assert notes(paper)[2][0] == "[2] This copy of the evidence does not list this source."
    assert notes(paper)[2][1].startswith("Unsupported: ")
    assert [it.kind for it in inlines(paper)].count("mark") == 2
    assert paper.appendix == []


def test_a_note_gives_the_place_in_each_of_its_sources():
    more = [Passage(source=2, text="a", location="page 9"), Passage(source=2, text="b", location="page 1")]
    made = with_first_claim(publications.english(), location="page 4", more_passages=more)
    first, second = notes(Paper(made))[0]
    assert ", page 4, dated" in first
    assert ", page 9, fetched" in second


def test_the_appendix_names_every_note_of_a_claim():
    made = publications.publication("Why?", "| A | B |\n|-|-|\n| Slow [1] | Cheap [2] |", ["One", "Two"])
    assert Paper(made).appendix == []
    heading = Paper(replace(made, with_passages=True)).appendix[1]
    assert heading.prose() == "Notes 1, 2: supported"
    assert [it.number for it in heading.inlines if isinstance(it, NoteNumber)] == [1, 2]


def test_a_passage_keeps_its_lines_and_what_the_verdict_rests_on_is_strong():
    changes = {"passage": "Before.\r\n\r\n \nIt sails.\n\nDaily. After.", "focus": "It sails.\n\nDaily."}
    paper = Paper(with_first_claim(publications.english(with_passages=True), **changes))
    passage = list(next(it for it in paper.appendix if it.kind == "quote").all_inlines())
    assert "".join(it.text or "/" for it in passage) == "Before./It sails./Daily. After."
    assert [it.text for it in passage if it.styles] == ["It sails.", "Daily."]


@pytest.mark.parametrize(
    ("url", "title", "expected"),
    [
        ("https://www.docs.example/a?b=c", "1. Overview", "1. Overview (docs.example, dated"),
        ("HTTP://me:secret@Docs.Example:8443/", "Overview", "Overview (docs.example, dated"),
        ("https://docs.example/a", "https://docs.example/a", "https://docs.example/a (dated"),
        ("https://[docs.example/", "Overview", "Overview (https://[docs.example/, dated"),
        ("mcp://wiki/get_page?id=7", "Budget", "Budget (mcp://wiki/get_page?id=7, dated"),
        ("mcp://wiki/get_page?id=7", "", "mcp://wiki/get_page?id=7 (dated"),
        ("file:a.pdf", "a.pdf", "a.pdf (dated"),
    ],
)
def test_a_printed_note_says_whose_source_it_is(url, title, expected):
    made = publications.publication("Why?", "It sails [1].", ["One"])
    sources = [made.evidence.sources[0].model_copy(update={"url": url, "title": title})]
    paper = Paper(replace(made, evidence=made.evidence.model_copy(update={"sources": sources})))
    assert notes(paper)[0][0].startswith(f"[1] {expected}")


def test_a_long_question_is_cut_in_the_title_and_whole_below_it():
    question = "We run a small shipyard. " * 60 + "Which ferry is ours?"
    paper = Paper(publications.publication(question, "It sails [1].", ["One"]))
    assert len(paper.title.prose()) == 200
    assert paper.preamble[0].prose() == question


def test_each_part_of_a_wide_table_names_and_marks_its_rows_and_the_notes_stay_in_order():
    name = "The managed database service of the large vendor, edition"
    rows = [["Name", *["Criterion"] * 14], ["-"] * 15]
    rows += [[f"{name} {it} [1]", *["Replication [2]"] * 14] for it in ("Alpha", "Beta")]
    paper = paper_of("\n".join(f"| {' | '.join(row)} |" for row in rows), failed=["Alpha"])

    parts = paper.sections[0].blocks
    assert len(parts) > 1
    for _, alpha, beta in (part.children for part in parts):
        assert beta.children[0].prose().strip() == f"{name} Beta"
        assert [sum(it.kind == "mark" for it in row.all_inlines()) for row in (alpha, beta)] == [1, 0]
    numbers = [it.number for it in inlines(paper) if isinstance(it, Note)]
    assert numbers == list(range(1, len(numbers) + 1))
    assert sum(note[0].startswith("[1]") for note in notes(paper)) == 2


def test_a_ragged_table_is_not_filled_out_to_its_longest_row():
    rows = [Block(kind="row", children=[Block(kind="cell")] * count) for count in [300, *[1] * 300]]
    parts = fit(Block(kind="table", children=rows), depth=0)
    assert sum(len(row.children) for part in parts for row in part.children) < 10_000
