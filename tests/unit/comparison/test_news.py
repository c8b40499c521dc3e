"""What the judge is shown of a long page holds whatever kept the claim from standing."""

import pytest

from research_runner.comparison import Comparison

FACT = "The mooring fee is 40 euros a night for yachts."
ROW = "| Mooring | 40 | 900 |"
LIMIT = 1200


def filler(verb, count=60):
    names = (f"{a}{b}" for a in "BCDFGHJKLM" for b in ("ay", "ex", "im", "or", "un", "yl"))
    return "\n\n".join(
        [f"The {name} channel {verb} past the reef and the lighthouse." for name in names][:count]
    )


def long_page(middle, verb="runs"):
    return f"# Harbour\n\n{filler(verb)}\n\n## Dues\n\n{middle}\n\n## Waters\n\n{filler(verb)}"


def table(header, last=""):
    rows = "".join(f"| Service {number} | 1 | 2 |\n" for number in range(100))
    return f"| Item | {header} |\n|---|---|---|\n{rows}{ROW}\n{last}"


def news(old, new, passage=FACT, claim=FACT):
    comparison = Comparison(old, new)
    assert not comparison.stands(claim, [passage], passage)
    spans = comparison.news(claim, [passage], limit=LIMIT)
    assert sum(end - start for start, end in spans) <= LIMIT
    return "\n".join(new[start:end] for start, end in spans)


@pytest.mark.parametrize("verb", ["runs", "winds"], ids=["alone", "amid other edits"])
@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        (f"{FACT} That ended in March.", "That ended in March."),
        (f"{FACT}\n\nMembers are let off.", "Members are let off."),
        (f"For the past season only.\n\n{FACT}", "For the past season only."),
        (FACT.replace("40", "45"), "45 euros"),
        ("Nobody is charged any more.", "Nobody is charged any more."),
        (f"### Withdrawn in spring\n\n{FACT}", "Withdrawn in spring"),
        (f"### Dues in 2019\n\n{FACT}", "Dues in 2019"),
    ],
)
def test_it_has_the_text_beside_the_passage_or_in_its_place(middle, cause, verb):
    assert cause in news(long_page(FACT), long_page(middle, verb))


@pytest.mark.parametrize(
    "far",
    [
        "Correction follows. The sum that we gave was too low.",
        "From June, yachts pay no mooring fee.",
        "The mooring fee was abolished.",
    ],
)
def test_it_has_a_correction_or_a_contradiction_from_anywhere(far):
    old = long_page(FACT)
    assert far in news(old, f"{old}\n\n{far}").replace("\n", " ")


def test_many_notices_do_not_crowd_out_what_is_beside_the_passage():
    notices = filler("bends").replace("The ", "Correction: the ")
    assert "Members are let off." in news(
        long_page(FACT), notices + long_page(f"{FACT} Members are let off.")
    )


def test_a_sentence_longer_than_the_limit_is_cut_and_not_left_out():
    assert "That ended for" in news(
        long_page(FACT), long_page(f"{FACT} That ended for {'boats, ' * 400}too.")
    )


def test_it_has_the_heading_that_the_passage_has_moved_under():
    assert "Waters" in news(
        long_page(f"Pay at the quay. {FACT}"), f"{long_page('Pay at the quay.')}\n\n{FACT}"
    )


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        (table("Month | Night"), "Month | Night"),
        (table("Night | Month").replace("| 40 |", "| 45 |"), "| Mooring | 45 |"),
        (table("Night | Month").replace("| Service 0 ", "| Surcharge | 5 | 5 |\n| Service 0 "), "Surcharge"),
        (table("Night | Month", "\nTaxes come on top."), "Taxes come on top."),
    ],
    ids=["header", "cell", "distant row", "note"],
)
def test_it_has_what_changed_in_a_long_table(after, cause):
    old = long_page(table("Night | Month"))
    assert cause in news(old, long_page(after), ROW, "Mooring costs 40 a night.")


def test_without_a_passage_it_has_all_that_is_new():
    assert news(long_page(FACT), long_page(f"{FACT} Seals rest here."), "Not there.") == "Seals rest here."


def test_it_leaves_out_dates_and_counters():
    old, new = f"{FACT}\n\n12 views", f"{FACT}\n\n13 views\n\nThat ended."
    assert news(old, new) == "That ended."
