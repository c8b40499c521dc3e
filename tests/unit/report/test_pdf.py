"""The PDF, as a reader's software sees it, made on a machine without fonts."""

import ctypes
import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pypdfium2
import pytest
from pypdfium2 import raw

from research_core.api.evidence import Evidence
from research_core.report import tree
from research_core.report.formats import ExportError
from research_core.report.publication import Publication
from research_core.report.tree import Block, Inline
from research_core.report.writers.pdf import export, limits, memory, process
from research_core.report.writers.pdf.content import content
from tests.support import publications

MIB = 2**20
RELEASED = Path(__file__).parents[2] / "fixtures/0.1.0/published"


@pytest.fixture(autouse=True)
def no_system_fonts(tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))


class Pdf:
    def __init__(self, publication):
        self.bytes = export(publication)
        self.document = pypdfium2.PdfDocument(self.bytes)
        self.pages = [page.get_textpage() for page in self.document]
        self.texts = [page.get_text_range() for page in self.pages]
        self.text = " ".join(" ".join(self.texts).split())

    def left_of(self, text):
        """Where the first occurrence on the first page starts."""
        index, _ = self.pages[0].search(text, match_case=True).get_next()
        return self.pages[0].get_charbox(index)[0]

    def from_the_left(self):
        """The first page's ASCII characters in the order in which they stand, line by line."""
        page, lines = self.pages[0], {}
        for at in range(page.count_chars()):
            x, y = ctypes.c_double(), ctypes.c_double()
            raw.FPDFText_GetCharOrigin(page, at, x, y)
            if "!" <= (char := chr(raw.FPDFText_GetUnicode(page, at))) <= "~":
                lines.setdefault(round(y.value), []).append((x.value, char))
        return ["".join(char for _, char in sorted(line)) for line in lines.values()]

    def links(self):
        found = set()
        for page in self.document:
            position, link, url = ctypes.c_int(), raw.FPDF_LINK(), ctypes.create_string_buffer(4096)
            while raw.FPDFLink_Enumerate(page, position, link):
                if raw.FPDFAction_GetURIPath(self.document, raw.FPDFLink_GetAction(link), url, len(url)):
                    found.add(url.value.decode())
        return found

    def stays_on_its_pages(self):
        boxes = [page.get_rect(at) for page in self.pages for at in range(page.count_rects())]
        return all(left > 55 and right < 540 and bottom > 30 for left, bottom, right, _ in boxes)


def of_blocks(*blocks):
    report = tree.Report(sections=tree.in_sections(blocks), sha256=sha256(b"").hexdigest())
    return Publication("A question", "", Evidence(sources=[], claims=[], tree=report))


def words(text):
    return tree.paragraph(Inline(text=text))


def table(*rows):
    cells = [[Block(kind="cell", inlines=[Inline(text=text)]) for text in row] for row in rows]
    return Block(kind="table", children=[Block(kind="row", children=row) for row in cells])


def cited_table(rows):
    lines = "".join(f"| Boat {row} | It costs {row} [1] |\n" for row in range(rows))
    return publications.publication("Fares?", f"| Name | Fare |\n|-|-|\n{lines}", ["Fares"])


def test_a_report_keeps_its_structure_notes_and_marks():
    pdf = Pdf(publications.english())

    assert pdf.document.get_metadata_value("Title") == "Ferries to Skarvøy"
    bookmarks = [(it.level, it.get_title()) for it in pdf.document.get_toc()]
    assert bookmarks == [(0, "Timetable"), (0, "Before you go"), (1, "Booking from a script"), (0, "Sources")]
    assert pdf.links() == {"https://ferries.example/1", "https://ferries.example/2"}
    assert "1 [1] Fares and times (ferries.example, dated 2024-05-17, fetched 2025-01-01)" in pdf.text
    assert re.search(r"has a restaurant ?3 \[unsupported\]", pdf.text)
    for text in ("3. Book a day ahead", "4. Show the code SKV-7", "ferry book --route", "$$f = 120 n$$"):
        assert text in pdf.text
    assert pdf.texts[0].endswith(f"1 / {len(pdf.pages)}")
    assert "Opening of source" not in pdf.text


def test_only_an_unsupported_claim_is_highlighted():
    runs = content(publications.english())["body"][0]["runs"]

    doubted = [run["pieces"] for run in runs if isinstance(run, dict) and "doubt" in run.get("styles", ())]
    assert doubted == [["The evening boat has a restaurant"]]


def test_the_passages_start_on_a_new_page():
    pdf = Pdf(publications.english(with_passages=True))

    assert any(text.startswith("Appendix") for text in pdf.texts[1:])
    assert "Opening of source 1. Two adults pay 240 kroner" in pdf.text


def test_arabic_runs_from_the_right_and_can_be_searched():
    pdf = Pdf(publications.arabic())

    assert re.search(rb"/Lang ?\(ar\)", pdf.bytes)
    assert "يوجد مطعم في رحلة المساء" in pdf.text
    assert "الأجرة" in pdf.text  # lam and alef, which most fonts join into one glyph
    assert pdf.left_of("Wi") > 450  # the first word of its line
    assert pdf.left_of("Havørn") > pdf.left_of("95")  # the second column and the third
    assert pdf.left_of("This") < 70  # an English notice


def test_names_numbers_and_titles_keep_their_order_in_arabic():
    lines = [
        "لغة C++ هنا",
        "يوم 2024-05-17 هنا",
        "عددها 10 000 فقط",
        "نفذ `--force` هنا",
        "منها S3، EC2، RDS هنا",
    ]
    markdown = "\n\n".join(
        [
            *lines,
            "هذه هي الجملة التي تحدد لغة التقرير كله [1]",
            "- هذه هي الجملة\n- Oracle Cloud\n- This is in English.",
        ]
    )
    pdf = Pdf(publications.publication("ما هي؟", markdown, ["تقرير عن Azure"]))

    shown = pdf.from_the_left()
    assert {"C++", "2024-05-17", "10000", "--force", "RDSEC2S3"} <= set(shown)
    assert any("2025-01-01" in line.partition("Azure")[0] for line in shown if "Azure" in line)
    assert min(pdf.left_of("Oracle"), pdf.left_of("English")) > 400  # beside their bullets


def test_a_long_word_in_a_crowded_table_is_not_broken():
    pdf = Pdf(of_blocks(table(["Datenschutzgrundverordnung", *["Verfügbarkeit"] * 9], ["ja"] * 10)))

    assert "Datenschutzgrundverordnung" in pdf.text


def test_a_short_row_is_not_broken_across_pages():
    rows = [[f"First{at} " + "word " * 60 + f"Last{at}", "b"] for at in range(30)]
    texts = Pdf(of_blocks(table(["A", "B"], *rows))).texts

    assert len(texts) > 2
    assert all(re.findall(r"First(\d+)", it) == re.findall(r"Last(\d+)", it) for it in texts)


def test_japanese_has_its_own_glyphs_and_can_be_searched():
    pdf = Pdf(publications.japanese())

    assert re.search(rb"/Lang ?\(ja\)", pdf.bytes)
    assert b"NotoSansCJKjp" in pdf.bytes
    assert "FerryLinkは2019年からこの航路を運航しています" in pdf.text


def test_other_scripts_have_glyphs():
    samples = ["Ελληνικά", "Русский", "Tiếng Việt", "한국어", "简体", "שלום", "ภาษา", "भारत", "≥", "→", "✅"]
    pdf = Pdf(of_blocks(*map(words, samples)))

    assert [text for text in samples if text not in pdf.text] == []
    for font in (b"NotoSansCJKkr", b"NotoSansCJKsc", b"Hebrew", b"Thai", b"Devanagari", b"NotoEmoji"):
        assert font in pdf.bytes


def test_markup_stays_text_and_only_web_addresses_are_links():
    pdf = Pdf(publications.hostile(with_passages=True))

    assert '#panic("x") ]] \\ $ &' in pdf.text
    assert pdf.links() == {"https://ferries.example/1", "https://ferries.example/2"}


def test_a_bookmark_does_not_hold_its_headings_note():
    heading = Block(
        kind="heading", number=2, inlines=[Inline(text="Fares"), Inline(kind="citation", source=1)]
    )

    assert [it.get_title() for it in Pdf(of_blocks(heading)).document.get_toc()] == ["Fares"]


def test_nothing_runs_off_the_page_or_is_lost():
    long = ["W" * 200, "https://a.example/" + "b" * 300, "." * 400, "ب" * 300, "ก" * 300]
    pdf = Pdf(
        of_blocks(
            tree.heading("M" * 100),
            *map(words, long),
            tree.paragraph(*[Inline(text="ab", styles=("strong",)), Inline(text="cd")] * 60),
            Block(kind="code", text="y" * 300),
            table(["Address", "Name"], [long[1], long[0]]),
            table([f"Column{at}" for at in range(30)], ["First", *["1,234.56"] * 29]),
            table(["header " * 900, "B"], ["cell " * 1200 + "END", "b"]),
        )
    )

    assert pdf.stays_on_its_pages()
    assert [pdf.text.count(it) for it in ("W", "1,234.56", "header", "END")] == [400, 29, 900, 1]
    assert pdf.text.count("First") > 1  # each part of the wide table names its rows


def test_a_tree_of_any_shape_is_exported():
    nested = words("deepest")
    for kind in ["quote", "numbers", "bullets"] * 12:
        nested = Block(kind=kind, number=10**30, children=[Block(kind="item", children=[nested])])
    empty = [Block(kind=kind, number=-5) for kind in ("table", "numbers", "quote", "heading", "code", "row")]
    odd = words("a\ud800\x00\u202e\uffffb " + "e" + "\u0301" * 5000)
    script = tree.paragraph(Inline(kind="link", text="a link", url="javascript:alert(1)"))

    pdf = Pdf(of_blocks(nested, script, *empty, table([]), table([], ["ragged", "rows"], ["short"]), odd))

    assert all(text in pdf.text for text in ("deepest", "ragged rows short", "ab "))
    assert len(pdf.text) < 2000
    assert pdf.links() == set()
    assert pdf.stays_on_its_pages()


def test_an_empty_report_is_one_page():
    assert len(Pdf(Publication("", "", Evidence(sources=[], claims=[]))).pages) == 1


def test_a_report_of_release_0_1_0_is_exported_with_or_without_evidence():
    evidence = Evidence.model_validate_json((RELEASED / "evidence.json").read_text())
    released = Publication("A question", (RELEASED / "report.md").read_text(), evidence, with_passages=True)
    bare = replace(released, evidence=Evidence(sources=[], claims=[]))

    assert f"fetched {evidence.sources[0].fetched_at:%Y-%m-%d}" in Pdf(released).text
    assert "Sources" in Pdf(bare).text


def test_a_table_repeats_its_header_and_has_its_notes_on_each_page():
    texts = [text for text in Pdf(cited_table(35)).texts if "Boat" in text]

    assert len(texts) > 1
    assert all("Name Fare" in text and "[1] Fares (ferries.example" in text for text in texts)


def test_the_notes_of_a_very_long_table_follow_it():
    before, _, after = Pdf(cited_table(60)).text.partition("Boat 59")

    assert "Fares (ferries.example" not in before
    assert re.findall(r"(\d+) \[1\] Fares \(ferries.example", after) == [
        str(number) for number in range(1, 61)
    ]


@pytest.mark.parametrize("unit", limits.MOST)
def test_a_report_past_a_limit_is_refused(unit, monkeypatch):
    monkeypatch.setitem(limits.MOST, unit, 5)

    with pytest.raises(ExportError, match=f"at most 5 {unit}"):
        content(publications.english())


def stand_in_cgroup(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    return folder


@pytest.mark.parametrize(
    ("files", "free"),
    [
        ({"memory.max": 900, "memory.current": 800, "memory.stat": "anon 5\ninactive_file 30"}, 130),
        ({"memory.max": "max", "memory.current": 800, "memory.stat": "anon 5"}, None),
        (
            {
                "memory/memory.limit_in_bytes": 900,
                "memory/memory.usage_in_bytes": 800,
                "memory/memory.stat": "active_file 1\ntotal_active_file 20",
            },
            120,
        ),
        ({}, None),
    ],
)
def test_free_memory_is_the_containers_limit_less_what_cannot_be_dropped(tmp_path, files, free):
    assert memory.free_memory(stand_in_cgroup(tmp_path, files)) == free


def test_an_export_stops_before_the_container_runs_out_of_memory(tmp_path, monkeypatch):
    files = {"memory.max": 384 * MIB, "memory.current": 370 * MIB, "memory.stat": "active_file 0"}
    monkeypatch.setattr(process, "CGROUP", stand_in_cgroup(tmp_path, files))

    with pytest.raises(ExportError, match="more memory"):
        export(publications.english())


def test_a_file_in_the_working_directory_is_never_imported(tmp_path, monkeypatch):
    (tmp_path / "typst.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)

    assert export(of_blocks()).startswith(b"%PDF")


def test_an_export_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(process, "LONGEST_SECONDS", 0)

    with pytest.raises(ExportError, match="not ready"):
        export(publications.english())
