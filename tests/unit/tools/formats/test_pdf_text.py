import random
import re

import pytest

from research_runner.tools.errors import FetchError
from research_runner.tools.extract.pdf.formulas import with_roots
from research_runner.tools.extract.pdf.phrases import phrases_of
from research_runner.tools.extract.pdf.scripts import in_reading_order
from research_runner.tools.extract.pdf.words import Word
from tests.support.file_reading import by_place, read, rows
from tests.support.files import at, drawn_pdf, pdf

SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"
PROSE = "the harbour was rebuilt after the great storm and"
TABLE = [
    ["Harbour", "In", "Out", "Laid up"],
    ["East", "4310", "", ""],
    ["West", "", "", "7"],
    ["", "", "25", ""],
]


def text_of(*drawings, **options):
    return read(drawn_pdf(*drawings, **options)).text


def grid(table, *, align=0, header_align=None, top=700, by_column=False):
    """In Courier, whose letters are 6 points wide. `align` is 0 for left, 0.5 for centre and 1 for right."""
    cells = [(y, x, text) for y, row in enumerate(table) for x, text in enumerate(row) if text]
    drawing = ""
    for y, x, text in sorted(cells, key=lambda it: it[by_column]):
        share = 0 if not x else align if y or header_align is None else header_align
        drawing += at(50 + 110 * x + share * (90 - 6 * len(text)), top - 14 * y, text, font="C")
    return drawing


@pytest.mark.parametrize(
    "raised",
    [
        "/C 7 Tf 3.6 Ts (6) Tj 0 Ts /C 10 Tf",
        "4 Ts (6) Tj 0 Ts",
        "/C 7 Tf 7.5 Ts (6) Tj 0 Ts /C 10 Tf",
        "/C 7 Tf 30 4 Td (6) Tj /C 10 Tf 4.2 -4 Td",
        ".7 0 0 .7 80 704 Tm (6) Tj 1 0 0 1 84.2 700 Tm",
        "/C 6 Tf 31 5 Td (6) Tj /C 10 Tf 3.6 -5 Td",
    ],
    ids=["Ts", "same size", "high", "Td", "Tm", "after a gap"],
)
@pytest.mark.parametrize(
    "page", ["", "0.5 0 0 0.5 0 0 cm", "0 1 -1 0 750 100 cm"], ids=["", "scaled", "turned"]
)
def test_an_exponent_does_not_join_its_number(raised, page):
    assert text_of(f"{page} BT /C 10 Tf 50 700 Td (Is 10) Tj {raised} ( litres) Tj ET") == "Is 10^6 litres"


@pytest.mark.parametrize(
    ("before", "rise", "small", "after", "text"),
    [
        ("H", -2, "2", "O", "H₂O"),
        ("5 m", 4, "2", " each", "5 m² each"),
        ("10", 4, "-12", " g", "10^(-12) g"),
        ("101", -2, "2", "5", "101₂ 5"),
        ("the 1", 4, "st", " day", "the 1st day"),
        ("740", 4, "b", " ships", "740^b ships"),
        ("", 4, "14", "C dating", "¹⁴C dating"),
        ("It rose.", 4, "3,4", " Then", "It rose.* Then"),
    ],
)
def test_raised_and_lowered_text_keeps_its_meaning(before, rise, small, after, text):
    shifted = f"/F 7 Tf {rise} Ts ({small}) Tj /F 10 Tf 0 Ts"
    assert text_of(f"BT /F 10 Tf 50 700 Td ({before}) Tj {shifted} ({after}) Tj ET") == text


@pytest.mark.parametrize("x", range(50, 62))
def test_raised_text_that_is_drawn_last_finds_its_place(x):
    lines = at(x + 0.5, 600, "Is 10", font="C") + at(x + 40, 600, "litres", font="C") + at(x, 586, "More")
    assert text_of(lines + at(x + 29.5, 604, "6", size=7, font="C")) == "Is 10^6 litres\nMore"


def test_a_tick_that_is_drawn_after_its_line_finds_its_gap():
    line = "BT /C 10 Tf 50 600 Td [(Fuel) -1700 (water) -1700 (ice)] TJ ET "
    assert text_of(line + at(78, 600, "4", font="Z") + at(125, 600, "8", font="Z")) == "Fuel ✔ water ✘ ice"


def test_an_exponent_of_an_exponent_does_not_join_it():
    assert text_of("BT /F 10 Tf 50 600 Td (2) Tj /F 7 Tf 4 Ts (2) Tj /F 5 Tf 7 Ts (10) Tj ET") == "2^(2^10)"


def test_letters_that_are_set_wide_are_still_words():
    line = "BT /C 10 Tf 50 600 Td " + " ".join(f"({it}) Tj 9.5 0 Td" for it in "REPORT 2024") + " ET"
    assert text_of(line) == "REPORT 2024"


@pytest.mark.parametrize(
    ("beside", "text"),
    [(at(50, 600, "r =", font="C"), "r = (a+1)/365"), ("", "a+1\n365")],
    ids=["in a formula", "a sum"],
)
def test_a_bar_makes_a_fraction_only_within_a_line(beside, text):
    parts = at(72, 607, "a+1", font="C") + "0.4 w 72 602.5 m 90 602.5 l S " + at(72, 593, "365", font="C")
    assert text_of(beside + parts) == text


def test_a_root_stands_on_its_line_with_its_index():
    words = [Word("√", 10, 18, 8, 10), Word("3", 12, 15, 4, 5), Word("27", 18, 28, 0, 10)]
    assert [it.text for it in phrases_of(with_roots(words))] == ["³√27"]


@pytest.mark.parametrize(("drawn", "typed"), [("a \u0338= b", "a ≠ b"), ("25◦C", "25°C")])
def test_signs_that_tex_builds_from_parts_are_the_typed_signs(drawn, typed):
    assert phrases_of([Word(drawn, 0, 30, 0, 10)])[0].text == typed


def test_a_fraction_with_a_slash_is_no_exponent():
    parts = "(1) Tj /F 7 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts (/) Tj /F 7 Tf -2 Ts (2) Tj"
    assert text_of(f"BT /F 10 Tf 50 600 Td {parts} ET") == "1 1/2"


def test_a_stacked_fraction_is_a_fraction():
    parts = at(50, 600, "Add 1", font="C") + at(81, 604, "3", 7, "C") + at(81, 596.5, "4", 7, "C")
    assert text_of(parts + at(91, 600, "cups", font="C")) == "Add 1 3/4 cups"


def test_a_footnote_is_a_sign_and_waits_for_the_end_of_a_sentence():
    mark = "/F 6 Tf 4 Ts (2) Tj 0 Ts"
    first = f"BT /F 10 Tf 50 700 Td (It had 740) Tj {mark} /F 10 Tf ( ships) Tj ET " + at(50, 688, "in the")
    note = f"BT 50 120 Td {mark} /F 8 Tf (By count.) Tj ET"
    assert by_place(read(drawn_pdf(first + note, at(50, 700, "spring.") + at(50, 688, "More.")))) == [
        ("page 1", "It had 740† ships\nin the"),
        ("page 2", "spring."),
        ("page 1", "† By count."),
        ("page 2", "More."),
    ]


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        ("[(d) -111 (´) 444 (ej) -111 (`) 444 (a vu)] TJ", "déjà vu"),
        ("[(gar) -83 (¸) 416 (con M) -111 (¨) 444 (uller)] TJ", "garçon Müller"),
        ("[(cafe) 444 (´) -111 ( noir)] TJ", "café noir"),
        ("(an ) Tj 2.5 Ts [-167 (´) 500] TJ 0 Ts (Ecole here) Tj", "an École here"),
        ("(a^b and `c` in ~/x) Tj", "a^b and `c` in ~/x"),
    ],
)
def test_an_accent_joins_the_letter_that_it_is_drawn_over(drawing, text):
    assert text_of(f"BT /F 10 Tf 50 700 Td {drawing} ET") == text


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ("the har-\nbour", "the harbour"),
        ("of COVID-\n19 cases", "of COVID-19 cases"),
        ("the Anglo-\nSaxons", "the Anglo-Saxons"),
        ("deep-water and deep-\nwater", "deep-water and deep-water"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("pages 10-\n12", "pages 10-\n12"),
    ],
)
def test_a_hyphen_goes_only_where_it_broke_a_word(lines, text):
    assert read(pdf([lines])).text == text


@pytest.mark.parametrize(
    "options",
    [{}, {"align": 0.5}, {"align": 1}, {"align": 1, "header_align": 0}, {"align": 1, "by_column": True}],
    ids=["left", "centre", "right", "header apart", "column by column"],
)
def test_each_value_stays_under_its_header(options):
    drawing = at(50, 730, PROSE) + grid(TABLE, **options) + at(50, 630, PROSE)
    assert rows(read(drawn_pdf(drawing))) == TABLE


@pytest.mark.parametrize(("align", "header_align"), [(0, 0.5), (1, 0.5), (1, 0)])
def test_values_that_touch_no_header_find_theirs(align, header_align):
    table = [["Port", "A", "B", "C"], ["East", "", "7", ""], ["West", "", "25", ""], ["Ayr", "", "", "9"]]
    assert rows(read(drawn_pdf(grid(table, align=align, header_align=header_align)))) == table
    single = [table[0], ["East", "1", "", "25"]]
    assert rows(read(drawn_pdf(grid(single, align=1, header_align=header_align)))) == single


@pytest.mark.parametrize(("width", "height"), [(42, 12), (110, 45)], ids=["tight", "padded"])
def test_a_table_is_found_however_it_is_spaced(width, height):
    table = [["Port", "In 2021", "In 2022"], ["East", "", "7"], ["West", "25", ""]]
    cells = (
        at(50 + width * x, 700 - height * y, it) for y, row in enumerate(table) for x, it in enumerate(row)
    )
    assert rows(read(drawn_pdf("".join(cells)))) == table


def test_rows_with_only_a_label_do_not_end_a_table():
    table = [TABLE[0], *([it, "", "", ""] for it in ("Ayr", "Oban", "Leith")), *TABLE[1:3]]
    assert rows(read(drawn_pdf(grid(table)))) == table


def test_a_currency_sign_belongs_to_the_amount_after_it():
    cells = ((50, "Fees"), (160, "$"), (200, "120"), (221, "$"), (270, "95"))
    drawing = "".join(at(x, y, it, font="C") for y in (700, 686) for x, it in cells)
    assert rows(read(drawn_pdf(drawing))) == [["Fees", "$ 120", "$ 95"]] * 2


def test_the_lines_of_a_cell_stay_together():
    wrapped = at(50, 686, "East", font="C") + at(50, 675, "quay", font="C") + at(270, 686, "25", font="C")
    found = rows(read(drawn_pdf(grid([["Port", "In", "Out"]]) + wrapped + grid([["West", "7"]], top=660))))
    assert found == [["Port", "In", "Out"], ["East quay", "", "25"], ["West", "7", ""]]


def test_borders_part_cells_that_nearly_touch():
    cells = "".join(at(x, y, "abc", font="C") for y in (700, 686) for x in (50, 72, 94))
    assert rows(read(drawn_pdf(f"{cells} 70 680 m 70 710 l S 92 680 m 92 710 l S"))) == [["abc"] * 3] * 2


@pytest.mark.parametrize("header", [[], TABLE[:1]], ids=["bare", "header repeated"])
def test_a_table_goes_on_over_the_page(header):
    more = [["North", "", "", "8"], ["South", "9", "", ""]]
    document = read(drawn_pdf(grid(TABLE, top=200), grid(header + more)))
    assert rows(document) == TABLE + more
    assert by_place(document)[1] == ("page 2", "| North |  |  | 8 |\n| South | 9 |  |  |")


@pytest.mark.parametrize("across", [False, True])
def test_two_columns_of_prose_are_read_one_after_the_other(across):
    lines = [(x, y) for x in (50, 320) for y in range(700, 630, -12)]
    drawn = sorted(lines, key=lambda it: -it[1]) if across else lines
    text = text_of("".join(at(x, y, f"{PROSE} x{x}y{y}") for x, y in drawn))
    assert text == "\n".join(f"{PROSE} x{x}y{y}" for x, y in lines)


def test_a_list_is_no_table():
    assert (
        text_of(grid([["1.", "Moor"], ["2.", "Unload"], ["3.", "Leave"]])) == "1. Moor\n2. Unload\n3. Leave"
    )


def test_headers_and_page_numbers_break_no_sentence():
    bodies = ["The number of ships in the harbour rose to", "740 in the spring, and fell in the au-", "tumn."]
    pages = (
        at(50, 770, "Annual report") + at(50, 600, it) + at(50, 30, f"Zorb | Page {n} of 3")
        for n, it in enumerate(bodies, 1)
    )
    document = read(drawn_pdf(*pages))
    assert " ".join(document.text.split()).startswith(
        "The number of ships in the harbour rose to 740 in the spring, and fell in the autumn."
    )
    assert by_place(document)[2:] == [("page 3", "tumn."), ("header or footer", "Annual report\nZorb")]


def test_headings_that_count_with_the_pages_are_no_header():
    text = text_of(*(at(50, 760, f"Article {n}") + at(50, 600, "Text.") for n in (1, 2, 3)))
    assert " ".join(text.split()) == "Article 1 Text. Article 2 Text. Article 3 Text."


@pytest.mark.parametrize(
    ("numbers", "text"), [((412, 97), "Ships 412 Ships 97"), ((211, 212), "Ships Ships")]
)
def test_a_number_in_the_margin_goes_only_if_it_counts_the_pages(numbers, text):
    assert text_of(*(at(50, 600, "Ships") + at(50, 40, str(it)) for it in numbers)).split() == text.split()


def test_lines_that_differ_in_their_figures_are_no_footer():
    text = text_of(*(at(50, 600, "Invoice") + at(50, 40, f"Total {total}") for total in (120, 95, 310)))
    assert " ".join(text.split()) == "Invoice Total 120 Invoice Total 95 Invoice Total 310"


@pytest.mark.parametrize(
    ("drawing", "page", "text"),
    [
        ("74 703 m 86 703 l S", "", "Fee ~~30~~ now"),
        (
            "",
            "/Annots [<< /Subtype /StrikeOut /QuadPoints [74 709 86 709 74 697 86 697] >>]",
            "Fee ~~30~~ now",
        ),
        ("74 698.5 m 86 698.5 l S", "", "Fee 30 now"),
        ("0 703 m 600 703 l S", "", "Fee 30 now"),
    ],
    ids=["line", "annotation", "underline", "grid"],
)
def test_only_a_line_through_a_word_strikes_it(drawing, page, text):
    assert text_of(at(50, 700, "Fee 30 now", font="C") + drawing, page=page) == text


@pytest.mark.parametrize(("font", "yes", "no", "text"), [("Z", "4", "8", "✔ ✘"), ("W", "ü", "û", "✓ ✗")])
def test_ticks_in_symbol_fonts_are_ticks(font, yes, no, text):
    assert (
        text_of(at(50, 700, "Fuel") + at(100, 700, yes, font=font) + at(150, 700, no, font=font))
        == f"Fuel {text}"
    )


def test_a_filled_field_follows_its_label():
    fields = (
        "<< /Subtype /Widget /FT /Tx /T (name) /V (Ann Lee) /Rect [120 696 220 710] >>"
        "<< /Subtype /Widget /FT /Btn /T (paid) /V /Yes /AS /Yes /AP << /N << /Yes 5 0 R >> >> "
        "/Rect [120 678 130 688] >>"
    )
    drawing = at(50, 700, "Name:") + at(50, 680, "Paid:")
    text = text_of(drawing, page=f"/Annots [{fields}]", catalog="/AcroForm << /Fields [] >>")
    assert text.split() == ["Name:", "Ann", "Lee", "Paid:", "☒"]


@pytest.mark.parametrize(
    ("drawn", "typed"),
    [("םויב 1,250 למנה", "הנמל 1,250 ביום"), ("he said םולש םלוע twice", "he said עולם שלום twice")],
)
def test_right_to_left_text_is_put_in_reading_order(drawn, typed):
    glyphs = [Word(it, 5 * x, 5 * x + 5, 0, 10) for x, it in enumerate(drawn)]
    assert [it.text for it in in_reading_order(glyphs)] == [typed]


@pytest.mark.parametrize(
    "stamp", ["", at(300, 30, "1"), at(50, 780, "Scanned with an app " * 5), at(200, 400, "RECEIVED 3 MAY")]
)
def test_a_scan_is_a_scan_whatever_is_stamped_on_it(stamp):
    with pytest.raises(FetchError, match=r"scan.*OCR"):
        read(drawn_pdf(SCAN + stamp, SCAN + stamp))


def test_a_short_statement_on_a_picture_is_read():
    assert text_of(SCAN + at(50, 600, "Revenue rose 12%")) == "Revenue rose 12%"


def test_a_partly_scanned_pdf_is_read_in_part():
    document = read(drawn_pdf(at(50, 600, "One"), SCAN + at(300, 30, "2"), at(50, 600, "Three")))
    assert (by_place(document), document.truncated) == ([("page 1", "One"), ("page 3", "Three")], True)
    assert not read(pdf(["One", "", "Three"])).truncated


def test_a_scan_with_recognised_text_is_read():
    document = read(drawn_pdf(SCAN + "3 Tr " + at(50, 600, "Signed in May")))
    assert (document.text, document.truncated) == ("Signed in May", False)


def test_the_date_is_that_of_its_making():
    dates = "/CreationDate (D:20190304120000Z) /ModDate (D:20240101)"
    assert read(drawn_pdf(at(50, 600, "Text"), info=dates)).published == "2019-03-04"


def test_no_word_is_lost_wherever_it_is_drawn():
    chance = random.Random(15)
    for _ in range(40):
        spots = chance.sample([(x, y) for x in range(40, 560, 65) for y in range(500, 600, 12)], 30)
        spots.sort(key=chance.choice([lambda it: 0, lambda it: (-it[1], it[0]), lambda it: (it[0], -it[1])]))
        words = [f"{chance.choice(['', 'w', 'W'])}{1000 + n}" for n in range(len(spots))]
        drawn = (
            at(x + chance.choice([0, 9]), y, it, chance.choice([7, 10]))
            for (x, y), it in zip(spots, words, strict=True)
        )
        assert set(re.findall(r"[wW]?\d+", text_of("".join(drawn)))) == set(words)
