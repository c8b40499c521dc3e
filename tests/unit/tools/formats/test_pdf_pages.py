"""A PDF's pages as wholes: margins, scans and the date."""

import random
import re

import pytest

from research_runner.tools.errors import FetchError
from tests.support.file_reading import by_place, pdf_text, read
from tests.support.files import at, drawn_pdf, pdf

SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"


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
    text = pdf_text(*(at(50, 760, f"Article {n}") + at(50, 600, "Text.") for n in (1, 2, 3)))
    assert " ".join(text.split()) == "Article 1 Text. Article 2 Text. Article 3 Text."


@pytest.mark.parametrize(
    ("numbers", "text"), [((412, 97), "Ships 412 Ships 97"), ((211, 212), "Ships Ships")]
)
def test_a_number_in_the_margin_goes_only_if_it_counts_the_pages(numbers, text):
    assert pdf_text(*(at(50, 600, "Ships") + at(50, 40, str(it)) for it in numbers)).split() == text.split()


def test_lines_that_differ_in_their_figures_are_no_footer():
    text = pdf_text(*(at(50, 600, "Invoice") + at(50, 40, f"Total {total}") for total in (120, 95, 310)))
    assert " ".join(text.split()) == "Invoice Total 120 Invoice Total 95 Invoice Total 310"


@pytest.mark.parametrize(
    "stamp", ["", at(300, 30, "1"), at(50, 780, "Scanned with an app " * 5), at(200, 400, "RECEIVED 3 MAY")]
)
def test_a_scan_is_a_scan_whatever_is_stamped_on_it(stamp):
    with pytest.raises(FetchError, match=r"scan.*OCR"):
        read(drawn_pdf(SCAN + stamp, SCAN + stamp))


def test_a_short_statement_on_a_picture_is_read():
    assert pdf_text(SCAN + at(50, 600, "Revenue rose 12%")) == "Revenue rose 12%"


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
        assert set(re.findall(r"[wW]?\d+", pdf_text("".join(drawn)))) == set(words)
