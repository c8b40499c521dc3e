"""The characters of a PDF's lines: raised text, formulas, accents and signs."""

import pytest

from research_runner.tools.extract.pdf.formulas import with_roots
from research_runner.tools.extract.pdf.glyphs import in_reading_order
from research_runner.tools.extract.pdf.phrases import phrases_of
from research_runner.tools.extract.pdf.words import Word
from tests.support.file_reading import by_place, pdf_text, read
from tests.support.files import at, drawn_pdf, pdf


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
    assert pdf_text(f"{page} BT /C 10 Tf 50 700 Td (Is 10) Tj {raised} ( litres) Tj ET") == "Is 10^6 litres"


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
    assert pdf_text(f"BT /F 10 Tf 50 700 Td ({before}) Tj {shifted} ({after}) Tj ET") == text


@pytest.mark.parametrize("x", range(50, 62))
def test_raised_text_that_is_drawn_last_finds_its_place(x):
    lines = at(x + 0.5, 600, "Is 10", font="C") + at(x + 40, 600, "litres", font="C") + at(x, 586, "More")
    assert pdf_text(lines + at(x + 29.5, 604, "6", size=7, font="C")) == "Is 10^6 litres\nMore"


def test_a_tick_that_is_drawn_after_its_line_finds_its_gap():
    line = "BT /C 10 Tf 50 600 Td [(Fuel) -1700 (water) -1700 (ice)] TJ ET "
    assert pdf_text(line + at(78, 600, "4", font="Z") + at(125, 600, "8", font="Z")) == "Fuel ✔ water ✘ ice"


def test_an_exponent_of_an_exponent_does_not_join_it():
    assert pdf_text("BT /F 10 Tf 50 600 Td (2) Tj /F 7 Tf 4 Ts (2) Tj /F 5 Tf 7 Ts (10) Tj ET") == "2^(2^10)"


def test_letters_that_are_set_wide_are_still_words():
    line = "BT /C 10 Tf 50 600 Td " + " ".join(f"({it}) Tj 9.5 0 Td" for it in "REPORT 2024") + " ET"
    assert pdf_text(line) == "REPORT 2024"


@pytest.mark.parametrize(
    ("beside", "text"),
    [(at(50, 600, "r =", font="C"), "r = (a+1)/365"), ("", "a+1\n365")],
    ids=["in a formula", "a sum"],
)
def test_a_bar_makes_a_fraction_only_within_a_line(beside, text):
    parts = at(72, 607, "a+1", font="C") + "0.4 w 72 602.5 m 90 602.5 l S " + at(72, 593, "365", font="C")
    assert pdf_text(beside + parts) == text


def test_a_root_stands_on_its_line_with_its_index():
    words = [Word("√", 10, 18, 8, 10), Word("3", 12, 15, 4, 5), Word("27", 18, 28, 0, 10)]
    assert [it.text for it in phrases_of(with_roots(words))] == ["³√27"]


@pytest.mark.parametrize(("drawn", "typed"), [("a \u0338= b", "a ≠ b"), ("25◦C", "25°C")])
def test_signs_that_tex_builds_from_parts_are_the_typed_signs(drawn, typed):
    assert phrases_of([Word(drawn, 0, 30, 0, 10)])[0].text == typed


def test_a_fraction_with_a_slash_is_no_exponent():
    parts = "(1) Tj /F 7 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts (/) Tj /F 7 Tf -2 Ts (2) Tj"
    assert pdf_text(f"BT /F 10 Tf 50 600 Td {parts} ET") == "1 1/2"


def test_a_stacked_fraction_is_a_fraction():
    parts = at(50, 600, "Add 1", font="C") + at(81, 604, "3", 7, "C") + at(81, 596.5, "4", 7, "C")
    assert pdf_text(parts + at(91, 600, "cups", font="C")) == "Add 1 3/4 cups"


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
    assert pdf_text(f"BT /F 10 Tf 50 700 Td {drawing} ET") == text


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
    assert pdf_text(at(50, 700, "Fee 30 now", font="C") + drawing, page=page) == text


@pytest.mark.parametrize(("font", "yes", "no", "text"), [("Z", "4", "8", "✔ ✘"), ("W", "ü", "û", "✓ ✗")])
def test_ticks_in_symbol_fonts_are_ticks(font, yes, no, text):
    assert (
        pdf_text(at(50, 700, "Fuel") + at(100, 700, yes, font=font) + at(150, 700, no, font=font))
        == f"Fuel {text}"
    )


def test_a_filled_field_follows_its_label():
    fields = (
        "<< /Subtype /Widget /FT /Tx /T (name) /V (Ann Lee) /Rect [120 696 220 710] >>"
        "<< /Subtype /Widget /FT /Btn /T (paid) /V /Yes /AS /Yes /AP << /N << /Yes 5 0 R >> >> "
        "/Rect [120 678 130 688] >>"
    )
    drawing = at(50, 700, "Name:") + at(50, 680, "Paid:")
    text = pdf_text(drawing, page=f"/Annots [{fields}]", catalog="/AcroForm << /Fields [] >>")
    assert text.split() == ["Name:", "Ann", "Lee", "Paid:", "☒"]


@pytest.mark.parametrize(
    ("drawn", "typed"),
    [("םויב 1,250 למנה", "הנמל 1,250 ביום"), ("he said םולש םלוע twice", "he said עולם שלום twice")],
)
def test_right_to_left_text_is_put_in_reading_order(drawn, typed):
    glyphs = [Word(it, 5 * x, 5 * x + 5, 0, 10) for x, it in enumerate(drawn)]
    assert [it.text for it in in_reading_order(glyphs)] == [typed]
