import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from research_core.report.reader.claims import DraftClaim
from research_runner.checks import facts
from research_runner.checks.numbers import missing
from research_runner.passages import Index
from research_runner.passages.page_numbers import PageNumbers
from tests.support.reports import check, document, parse


def lacking(claim, page, *, before="", question=""):
    stated = facts.of(claim)
    found = Index(page, stated.terms).found(stated.terms)
    draft = DraftClaim(1, claim, (1,), (), None, before)
    return [number.written for number in missing(draft, stated.numbers, found, question)]


def pairs(text):
    """Lines of "claim < page"."""
    return [tuple(line.strip().replace("\\n", "\n").split(" < ")) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("claim", "page"),
    pairs("""
        about 3,800 < 3,847
        3,800 < 3847
        nearly 4,000 < 3,847
        more than 3,000 < 3,847
        3,800+ < 3,847
        roughly four thousand < 3,847
        42% < 41.7%
        42 percent < 41,7 %
        about 40% < 41.7%
        Germany 42% < Germany 41.7%
        1.5 million < 1,480,000
        $2bn < $1.96 billion
        half a million < 500,000
        about 4.3 billion < 4,294,950,911
        3.14 < 3.14159
        3.14 < 3.142
        rund 3.800 < 3.847
        约150万 < 1,480,000
        about 2,000 people < 2,019 people
        the 1990s < in 1994
        in 2000 < the 1999–00 season
        in 2016 < on 8/24/16
        at 8:00 < at 8pm
        1.5 seconds < 1500 ms
        2 hours < 120 minutes
        16 GB < 16384 MB
        8.0 km < five miles
        1.2 km < 1,200 m
    """),
)
def test_a_rounded_or_converted_number_stands(claim, page):
    assert lacking(claim, page) == []


@pytest.mark.parametrize(
    ("claim", "page"),
    pairs("""
        about 3,900 < 3,847
        3,848 < 3,847
        4,000 < 3,847
        over 4,000 < 3,847
        nearly 3,800 < 3,847
        about 100 < 149
        41% < 41.7%
        40% < 41.7%
        42.0% < 41.7%
        1.4 million < 1,480,000
        1.5 billion < 1,480,000
        120 connections < 123 connections
        3 options < 3.1 options
        in 2020 < in 2019
        around 1990 < in 1989
        about 2,000 people < in 2019
        the 1980s < in 1994
        on 24 August < 24.3 degrees in August
        port 8080 < port 8081
        15 seconds < 1500 ms
        1.5 kg < 1500 ms
    """),
)
def test_another_number_or_a_wrong_rounding_does_not(claim, page):
    assert lacking(claim, page)


@pytest.mark.parametrize(
    ("claim", "page"),
    pairs("""
        version 3.1 < 3.10
        version 3.10 < 3.1
        3.1 < version 3.10
        3.10 < version 3.1
        Python 3.1 added it < it came with 3.10
        3.1 added it < Python 3.10 added it
        3.1 added it < Python 3.12 added it
        It arrived in 3.1 < 3.10
        It needs 3.1 or later < 3.10
        versions 3.9 and 3.1 < 3.9 and 3.10
        3.1 < Python 3.8, 3.9 and 3.10
        section 4.20 < 4.2
        § 4.2 < 4.20
        v1.0 < 1
        v1.2 < 1.20.3
        numpy==1.2 < 1.20
        Ubuntu 20.1 < 20.10
        PostgreSQL 16 < 15.8
        TLS 1.3 < 1.29
        11 < 3.11.7
    """),
)
def test_identifiers_are_compared_as_text(claim, page):
    assert lacking(claim, page)


@pytest.mark.parametrize(
    ("claim", "page"),
    pairs("""
        version 3.10 < 3.10
        3.10 < Python 3.10
        Python 3.10 < v3.10.4
        Python 3 < Python 3.10
        version 3.10 < name,version\\nzorb,3.10
        it costs 0.50 < 0.5
        Only 0.5 < 0.50
        USD 0.50 < $0.5
        done in 2.50 seconds < 2.5 s
        1000 Euro < Umsatz 1.000 Euro
        24 August 2016 < 24.08.2016
    """),
)
def test_the_same_identifier_or_amount_is_found(claim, page):
    assert lacking(claim, page) == []


@pytest.mark.parametrize(
    "page",
    [
        *["Zorb,120,340", "Zorb;120;340", "Zorb\t120\t340", "120,340,Zorb", "Zorb, 120, 340", "Q1,120,340"],
        *["Zorb Inc,1.5,120,340.0", '"Zorb, Inc",120,340', "2024-01-15,120,340", "Zorb,,120,340,"],
        *["low,high\n110,330\n120,340", "name,low,high\nmodel 1,110,330\nmodel 2,120,340"],
        *["The row Zorb,120,340 shows it, as expected.", "Zorb," + "1.5," * 30 + "120,340"],
    ],
)
def test_the_cells_of_a_row_are_numbers(page):
    assert lacking("Zorb sold 120 and then 340", page) == []


@pytest.mark.parametrize(
    "page",
    [
        *["It sold 1,000 units.", "1,000", "It sold 1,500 units,and more, too.", 'Zorb,"1,500",340'],
        *["Zorb;1,500;340", "| Zorb | 1,500 |", "$1,500", "Zorb,120\n\nIt sold 1,500 units."],
    ],
)
def test_a_grouped_number_is_not_cut_up(page):
    assert lacking("It sold 1", page) == ["1"]


def test_a_number_from_the_question_stands():
    question = "We have 2,048 tenants on Python 3.10."
    assert lacking("Your 2048 tenants, about 2,000, run Python 3.10", "", question=question) == []
    assert lacking("Python 3.1 has 77 tenants", "", question=question) == ["3.1", "77"]


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("120 and 340 make {}", "460", "470"),
        ("120, 340 and 75 make {}", "535", "545"),
        ("340 is {} more than 120", "220", "210"),
        ("120 boxes of 340 hold {}", "40,800", "48,000"),
        ("340 is {} times 120", "2.8", "2.6"),
        ("120 of 340 is {}", "35%", "38%"),
        ("from 120 to 340 is a rise of {}", "183%", "173%"),
        ("15% of 340 is {}", "51", "54"),
        ("15% failed and {} passed", "85%", "80%"),
        ("from 1990 to 2015 is {} years", "25", "26"),
        ("120 ms is {} s", "0.12", "1.2"),
        ("120 writes per second is {} per hour", "432,000", "43,200"),
        ("at 120 a second, two billion last roughly {} days", "193", "183"),
    ],
)
def test_arithmetic_stands_only_if_it_is_right(claim, right, wrong):
    page = "We saw 120, 340, 75, 15% and two billion, in 1990 and 2015."
    assert lacking(claim.format(right), page) == []
    assert lacking(claim.format(wrong), page) == [wrong.removesuffix("%")]


def test_operands_come_from_the_claim_the_sentence_before_or_the_question():
    page = "It has 100 slots, and reserves 3."
    assert lacking("With 3 reserved, 97 remain", page, before="It has 100 slots.") == []
    assert lacking("That is 0.25 each", page, question="We have 500 writes and 2,000 tenants.") == []
    assert lacking("So 97 remain", page) == ["97"]
    assert lacking("With 3 reserved, 47 of 50 remain", page) == ["47", "50"]


def test_a_doubted_number_in_the_sentence_before_is_no_operand():
    draft = parse("The pool has 50 slots [1]. The pool reserves 3 slots and has 47 [1].")
    for size, verdict in ((50, "matched"), (60, "unsupported")):
        claims = check(draft, {1: document(f"The pool has {size} slots, and reserves 3.")})
        assert [claim.verdict for claim in claims] == [verdict, verdict]


@pytest.mark.parametrize(("operands", "most"), [(2, 0.02), (4, 0.05), (8, 0.09)])
def test_an_invented_number_seldom_follows_by_chance(operands, most):
    chance, passed = random.Random(0), 0
    for _ in range(1000):
        invented, *known = chance.sample(
            sorted({round(10 ** chance.uniform(0.3, 3.2)) for _ in range(30)}), 9
        )
        page = ", ".join(map(str, known[:operands]))
        passed += not lacking(f"{page} give {invented}", page)
    assert passed / 1000 <= most


PIECES = [
    *"0123456789.,'-:/%\n\" ",
    "000",
    "9" * 30,
    "v",
    "about ",
    " million",
    " ms",
    "万",
    "²",
    "half a ",
    "ten",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@settings(max_examples=500)
@given(TEXTS, TEXTS)
@example("9" * 31 + ".0,0", "")
def test_any_text_has_its_own_numbers(text, other):
    lacking(text, other, before=other, question=other)
    line = text.replace("\n", " ")
    assert lacking(line, line) == []


@settings(max_examples=300)
@given(st.from_regex(r"[0-9]{1,5}(\.[0-9]{1,3})?", fullmatch=True))
def test_the_quick_reading_of_a_cell_agrees_with_the_full_one(cell):
    numbers = PageNumbers(facts.of("about 100, over 2,500 and nearly 7.5").terms)
    assert set(numbers.terms_of_bare_number(cell)) in (set(), set(numbers.terms_in(cell, cell)))
