"""Pages of a few sentences, where a claim's passage takes in all that stands around it."""

from functools import cache

import pytest

from research_runner.comparison import Comparison
from research_runner.passages import Index, terms
from tests.support.html_pages import page, read

FACT = "The mooring fee is 40 euros a night for yachts."
FIRST, LAST = "The harbour lies behind the old lighthouse.", "Fresh water comes free of charge."
BODY = f"{FIRST} {FACT} {LAST}"
LAYOUTS = [
    f"<main><h1>Harbour</h1><p>{BODY}</p><p>{{}}</p></main>",
    f"<article><h1>Harbour</h1><p>{{}}</p><p>{FACT}</p><p>{LAST}</p></article>",
    f"<h1>Harbour</h1><p>{FIRST}</p><p>{FACT}</p><div>{{}}</div>",
    f"Harbour\n{BODY}\n{{}}\n",
    f"{{}}\n{FACT}\n{LAST}\n",
    f"# Harbour\n\n{BODY}\n\n---\n*{{}}*\n",
]
AROUND = f"<header>{{0}}</header><article><h1>Harbour</h1><p>{BODY}</p></article><aside>{{0}}</aside>"


@cache
def saved(text):
    return read(page(text), frugal=True).text if text.startswith("<") else text


def outcome(before, after, claim=FACT):
    """Whether it stands, and the news. The passage is cut as for a claim that the judge gave no highlight."""
    old, new = saved(before), saved(after)
    window, focus = Index(old, terms(claim)).window(terms(claim), limit=1500)
    comparison, answers, shown = Comparison(old, new), set(), []
    for passage in (old[slice(*window)], old):
        answers.add(comparison.stands(claim, [passage], old[slice(*focus)]))
        shown.append(" ".join(new[slice(*it)] for it in sorted(comparison.news(claim, [passage], limit=900))))
    assert len(answers) == 1
    return answers.pop(), shown


@pytest.mark.parametrize(
    "pair",
    [
        "Good morning! It is Monday, 6 January. => Good evening! It is Friday, 14 February.",
        "The time is now 10:15. => The time is now 18:40.",
        "2025-01-06T10:15:00.123456+00:00 => 2025-02-11T08:01:59.654321+00:00",
        "Rendered 1736158500.123 by node-a => Rendered 1739260919.777 by node-c",
        "Updated two minutes ago. => Updated five hours ago.",
        "This page was last changed on 4 March 2025. => This page was last changed on 11 April 2025.",
        "This was last updated on 4 March 2025. => This was last updated on 11 April 2025.",
        "It has been viewed 88 times. => It has been viewed 412 times.",
        "Only 88 people have seen this page. => Only 412 people have seen this page.",
        "You are our 1,041st visitor! => You are our 2,092nd visitor!",
        "Hit counter: 0001041 => Hit counter: 0002099",
        "Site version v4.2.1, commit a1b2c3d. => Site version v4.3.0, commit 99ffe01.",
        "Session: k3Jx9QpL => Session: Zt71mWq0",
        "Home About Contact => Home About Blog Careers Contact",
        "Home | Archive | Old posts | About => Home | About | Archive",
        "Tides · Boats · Events => Tides · Boats · Regatta 2025 · Jobs",
        "Welcome back, guest. => Hello, guest. Please log in.",
        "Black Friday sale: 30% off all plans! => Spring sale: 20% off all plans!",
        "Buy one, get one free at Acme Boats! => Save big on sails this weekend!",
        "Ad - Acme rope, now 20% off => Ad - Zenith insurance from $9",
        "Tip: press / to search. => Tip: you can switch to dark mode.",
        "Did you know? Seals can sleep under water. => Did you know? Octopuses have three hearts.",
        "Popular this week: Storm hits pier => Popular this week: Seal seen in the bay",
        "We use cookies. => This website stores cookies on your device. Accept or decline.",
        "Thanks for visiting! => Thank you for stopping by!",
    ],
)
def test_boilerplate_costs_no_call_in_html_text_or_markdown(pair):
    for layout in [*LAYOUTS, AROUND]:
        assert outcome(*map(layout.format, pair.split(" => ")))[0], layout


def test_a_banner_above_the_title_may_say_anything_that_does_not_bear_on_the_claim():
    layout = f"{{}}\n\n# Harbour\n\n{BODY}"
    old = layout.format("Fair winds to all who sail.")

    def stands(banner):
        return Comparison(old, layout.format(banner)).stands(FACT, [old], FACT)

    assert stands("The regatta was a great success.")
    assert not stands("Prices have gone up!")
    assert not stands("Yachts now pay no mooring fee.")


@pytest.mark.parametrize(
    "added",
    [
        "This no longer applies.",
        "That was changed in March.",
        "That was updated yesterday.",
        "This was revised on 3 May 2024.",
        "From 2027 it is 50.",
        "From 2027: 50",
        "From 1 March 2027",
        "As of today, 50.",
        "Revised to 50.",
        "Now 50",
        "For visitors, 50.",
        "Members: 30",
        "Weekdays 9:00-17:00",
        "Plus VAT",
        "Fees Abolished",
        "THIS HAS CHANGED",
        "Under review",
        "Tip: members pay half.",
        "Related: the fee was abolished last week.",
        "Next: the fee rises to 55.",
        "Subscribe to the annual plan and pay nothing.",
        "Welcome to the new tariff, which starts at 55.",
        "Thanks for your patience; mooring is suspended.",
    ],
)
def test_what_overturns_or_limits_the_claim_is_noticed_and_shown(added):
    for layout in LAYOUTS:
        stands, shown = outcome(layout.format(""), layout.format(added))
        assert not stands, layout
        assert all(added in it for it in shown), layout


@pytest.mark.parametrize(
    ("added", "stands"),
    [("That was changed in March.", False), ("Members: 30", False), ("Seals rest on the sandbank.", True)],
)
def test_a_few_short_paragraphs_away_only_what_may_limit_the_claim_counts(added, stands):
    old = f"{FACT}\n\n{FIRST}\n\n{LAST}"
    assert Comparison(old, f"{old}\n\n{added}").stands(FACT, [FACT], FACT) is stands


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("It ends on 3 May 2027.", "It ends on 9 May 2025."),
        ("From 2027 it is 50.", "From 2025 it is 45."),
        ("Valid until 2027-03-31", "Valid until 2024-03-31"),
        ("Prices in EUR", "Prices in USD"),
        ("(EUR)", "(USD)"),
    ],
)
def test_a_limit_whose_figure_or_unit_changes_is_no_ticking_stamp(before, after):
    for layout in LAYOUTS:
        stands, shown = outcome(layout.format(before), layout.format(after))
        assert not stands, layout
        assert all(after in it for it in shown), layout


@pytest.mark.parametrize(
    ("claim", "before", "after"),
    [
        ("The link carries 40 Mb a second.", "The link carries 40 Mb/s.", "The link carries 40 MB/s."),
        ("Ada Berg runs the office.", "Ada Berg runs the office.", "Ida Berg runs the office."),
        ("The season opens on 3 May.", "The season opens on 3 May.", "The season opens on 3 June."),
        ("Dogs may come.", "Dogs are allowed.", "Dogs aren't allowed."),
        ("The site had 1,200 visitors.", "The site had 1,200 visitors.", "The site had 2,100 visitors."),
        (
            "The site had 90 visitors.",
            "The site had 90 visitors.",
            "The site had 90 visitors. That is wrong.",
        ),
        (
            "The park's record year drew about a thousand visitors.",
            "The park had a record year (1,020 visitors).",
            "The park had a record year (5,400 visitors).",
        ),
        ("The newsletter is weekly.", "Our newsletter is weekly.", "Our newsletter is monthly."),
        ("The sale takes 30% off.", "Spring sale: 30% off!", "Spring sale: 20% off!"),
    ],
)
def test_a_changed_figure_date_name_unit_or_negation_is_noticed_and_shown(claim, before, after):
    for layout in LAYOUTS:
        stands, shown = outcome(layout.format(before), layout.format(after), claim)
        assert not stands, layout
        assert all(after.rpartition(". ")[2] in it for it in shown), layout


def test_each_passage_of_a_worked_out_claim_counts():
    old = f"{FACT}\n\n## Lifting\n\nAdd 25 for the crane."
    claim, passages = "A night's mooring and a lift come to 65 euros.", [FACT, "Add 25 for the crane."]
    assert not Comparison(old, old.replace("25", "30")).stands(claim, passages, FACT)
