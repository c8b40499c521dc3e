"""Whether a claim stands, on pages that went through the real HTML reader."""

import random
import textwrap

import pytest

from research_runner.comparison import Comparison
from tests.support.html_pages import LINES, PROSE, page, read

FACT = "The mooring fee is 40 euros a night for visiting yachts."
CLAIM = "Visiting yachts pay a mooring fee of 40 euros a night."
FEE = f"<p>The quay lies behind the old lighthouse. {FACT} Water comes free of charge.</p>"

BOILERPLATE = [
    ("Last updated: 3 May 2024", "Last updated: 17 November 2025"),
    ("Updated 2024-05-03T10:15:00Z", "Updated 2025-11-17T08:01:59Z"),
    ("This page was last edited on 3 May 2024, at 10:15 (UTC).", "This page was last edited on 4 June 2025."),
    (
        "Posted by Jo Marsh on Friday, May 3rd, 2024 at 9:15 a.m.",
        "Posted by Al Reed on Monday, June 2nd, 2025",
    ),
    (
        "By Jo Marsh · 3 days ago · 1,234 views · 4 min read",
        "By Jo Marsh · 2 weeks ago · 2.1k views · 5 min read",
    ),
    ("Updated yesterday", "Updated just now"),
    ("05/03/2024", "11/17/2025"),
    ("Friday 3 May 2024", "Monday 17 November 2025"),
    ("Today is Friday, 3 May 2024.", "Today is Monday, 17 November 2025."),
    ("Views: 40", "Views: 41"),
    ("This article has been viewed 1,234 times.", "This article has been viewed 1,301 times."),
    ("You are visitor number 004512.", "You are visitor number 004977."),
    ("12 people are reading this right now.", "1 person is reading this right now."),
    ("No comments", "3 comments"),
    (
        "Our little counter has logged 512 hits since spring.",
        "Our little counter has logged 600 hits since spring.",
    ),
    ("Page generated in 0.031 seconds.", "Page generated in 0.27 seconds."),
    ("Request ID: 7f3a9c21e0", "Request ID: b81d44fa07"),
    ("© 2024 Harbour Trust. All rights reserved.", "© 2025 Harbour Trust. All rights reserved."),
    ("Home | News | Tides | Contact", "Home | Events | Yachts | Shop | Contact"),
    ("Home › Harbours › Fees", "Home › Visiting yachts › Mooring fee"),
    ("We use cookies to improve your experience.", "This site uses cookies for statistics."),
    ("Sign up for our weekly newsletter!", "Subscribe today and save 20%."),
    ("Naposledy upraveno 3. 5. 2024.", "Naposledy upraveno 9. 6. 2025."),
    ("Weather: 12°C, cloudy", "Weather: 19°C, sunny"),
    ("Zuletzt aktualisiert am 3. Mai 2024 um 10:15 Uhr.", "Zuletzt aktualisiert am 7. Oktober 2025."),
    ("Mis à jour le 3 mai 2024 à 10h15.", "Mis à jour il y a 2 jours."),
    ("Última actualización: 3 de mayo de 2024.", "Última actualización: 9 de enero de 2025."),
    ("Обновлено 3 мая 2024 г. Просмотров: 120.", "Обновлено 9 июня 2025 г. Просмотров: 345."),
    ("最后更新：2024年5月3日。阅读 120 次。", "最后更新：2025年11月17日。阅读 345 次。"),
    ("最終更新日：2024年5月3日", "最終更新日：2025年11月17日"),
    ("입력 2024.05.03 10:15 조회수 120", "입력 2025.11.17 08:01 조회수 345"),
    ("آخر تحديث: ٣ مايو ٢٠٢٤.", "آخر تحديث: ٩ يونيو ٢٠٢٥."),
    ("अंतिम अपडेट: 3 मई 2024।", "अंतिम अपडेट: 9 जून 2025।"),
]
PLACES = [
    "<p>{it}</p>{fee}",
    "{fee}<div>{it}</div>",
    "{fee}<ul><li>{it}</li></ul>",
    "<header>{it}</header>{fee}<footer>{it}</footer>",
    f"<p>{FACT}<br>{{it}}</p>",
    f"<p>{FACT} <small>{{it}}</small></p>",
]


def saved(body, whole=False):
    html = page(f"<main><article><h1>Harbours</h1>{body}<h2>History</h2>{PROSE}</article></main>")
    return read(html, frugal=True, whole=whole).text


def stands(before, after, claim=CLAIM, focus=FACT):
    """The passage is the whole short page. The answer must not depend on having a focus."""
    old, new = saved(before), saved(after)
    assert old != new
    assert focus in old
    comparison = Comparison(old, new)
    (answer,) = {comparison.stands(claim, [old], focus), comparison.stands(claim, [old])}
    return answer


@pytest.mark.parametrize(("before", "after"), BOILERPLATE)
def test_boilerplate_that_changes_comes_or_goes_is_no_change(before, after):
    for place in PLACES:
        for pair in ((before, after), ("", after), (before, "")):
            if "little counter" in before and not all(pair):
                continue  # a sentence in unusual words is known by its ticking figure alone
            old, new = (saved(place.format(it=it, fee=FEE), whole=True) for it in pair)
            assert Comparison(old, new).stands(CLAIM, [old], FACT), (place, pair)


def listed(*items, tag="ul"):
    return f"<{tag}>{''.join(f'<li>{it}</li>' for it in items)}</{tag}>"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (listed("Home", "Tides", "Contact") + FEE, listed("Home", "Yachts", "Old boats", "Contact") + FEE),
        (
            f"{FEE}<p>Most read</p>{listed('Storm hits pier.')}",
            f"{FEE}<p>Most read</p>{listed('Seal seen.')}",
        ),
        (f"<h2>Fees (updated 3 May 2024)</h2>{FEE}", f"<h2>Fees (updated 9 June 2025)</h2>{FEE}"),
        (f"<p>3 days ago · {FACT}</p>", f"<p>5 weeks ago · {FACT}</p>"),
        (f"{FEE}<p>Atnaujinta 2024-05-03.</p>", f"{FEE}<p>Atnaujinta 2025-06-09.</p>"),
        (FEE, f"<h2>Mooring</h2>{FEE}"),
        (listed("Tides", "Boats") + FEE, listed("Tides", "Events", "Our boats") + FEE),
        (FEE, FEE.replace("lighthouse. ", "lighthouse.</p><p>")),
        (
            f"<h2>A</h2>{FEE}<h2>B</h2><p>Seals rest here.</p>",
            f"<h2>B</h2><p>Seals rest here.</p><h2>A</h2>{FEE}",
        ),
    ],
)
def test_menus_stamps_in_a_line_and_layout_are_no_change(before, after):
    assert stands(before, after)


@pytest.mark.parametrize(
    "added",
    [
        "Updated 3 May: the fee is now 50",
        "Updated 3 May 2025: now 50.",
        "This no longer applies.",
        "It was raised in June.",
        "Members are exempt.",
        "Subscribe buttons were the cause, it emerged.",
        "Sign-up closes on 3 May.",
        "Copyright lasts for 70 years.",
        "Applies to members in Ohio",
        "(Overturned)",
        "Deprecated",
        "Sold out",
        "Now €50",
        "Ausverkauft",
        "该费用已取消。",
    ],
)
def test_new_text_beside_the_passage_is_a_change(added):
    for after in (f"{FEE}<p>{added}</p>", f"<p>{added}</p>{FEE}", f"{FEE}<p>12 views</p><p>{added}</p>"):
        assert not stands(FEE, after)


@pytest.mark.parametrize(
    "after",
    [
        FEE.replace("40", "45"),
        FEE.replace("is 40", "is not 40"),
        FEE.replace("yachts.", "yachts, except in winter."),
        FEE.replace(FACT, f"<del>{FACT}</del>"),
        FEE.replace(FACT, ""),
        FEE.replace("free of charge", "at a price"),
        f"<h2>Deprecated</h2>{FEE}",
        f"<h2>Fees in 2019</h2>{FEE}",
    ],
)
def test_an_edit_to_the_passage_is_a_change(after):
    assert not stands(FEE, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [("-5", "5"), ("1.5", "15"), ("<5", ">5"), ("≠ 5", "= 5"), ("$5", "€5"), ("5%", "5"), ("10⁶", "106")],
)
def test_signs_decimals_and_symbols_count(before, after):
    old, new = (f"The reading was {it} at the pier." for it in (before, after))
    assert not Comparison(old, new).stands("The pier has a reading.", [old])


def table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split(",")) for row in rows)
    return f"<table>{''.join(f'<tr>{it}</tr>' for it in cells)}</table>"


def lines(*texts):
    return "".join(it if it.startswith("<") else f"<p>{it}</p>" for it in texts)


HEAD, BASIC, PRO = "Plan,Monthly,Yearly", "Basic,$10,$100", "Pro,$20,$200"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (lines("Basic", "$10", "Pro", "$20"), lines("Basic", "$20", "Pro", "$10")),
        (lines("Basic", "$10", "Pro", "$20"), lines("Basic", "$10", "Sold out", "Pro", "$20")),
        (listed("Basic", "$10", "Pro", "$20"), listed("Basic", "$20", "Pro", "$10")),
        (
            lines("Basic", "It is $10.", "Pro", "It is $20."),
            lines("Basic", "It is $20.", "Pro", "It is $10."),
        ),
        (
            lines("<h2>Basic</h2>", "It is $10.", "<h2>Pro</h2>", "It is $20."),
            lines("<h2>Basic</h2>", "It is $20.", "<h2>Pro</h2>", "It is $10."),
        ),
        (lines("<h2>Plans</h2>", "Basic is $10."), lines("<h2>Partner plans</h2>", "Basic is $10.")),
        (table(HEAD, BASIC, PRO), table("Plan,Yearly,Monthly", BASIC, PRO)),
        (table(HEAD, BASIC, PRO), table(HEAD, "Basic,$100,$10", PRO)),
        (table(HEAD, BASIC, PRO), table(HEAD, BASIC, PRO, "Setup,$5,$5")),
        (listed("Basic: $10", "Pro: $20"), listed("Basic: $10", "Pro: $20", "Taxes extra")),
        (
            listed(f"Basic{listed('$10')}", f"Pro{listed('$20')}"),
            listed(f"Basic{listed('$20')}", f"Pro{listed('$10')}"),
        ),
    ],
)
def test_a_value_that_now_means_something_else_is_a_change(before, after):
    assert not stands(before, after, "Basic costs $10 monthly.", "$10")


def test_another_rows_figures_count_only_for_a_claim_that_compares():
    before, after = table(HEAD, BASIC, PRO), table(HEAD, BASIC, "Pro,$8,$80")
    assert stands(before, after, "Basic costs $10 monthly.", "| Basic | $10 | $100 |")
    assert not stands(before, after, "Basic is the cheapest plan, at $10.", "| Basic | $10 | $100 |")


@pytest.mark.parametrize(
    ("claim", "before", "after"),
    [
        ("The guide was last updated on 3 May 2024.", "Updated 3 May 2024", "Updated 9 June 2025"),
        ("The guide has about 1,200 views.", "1,234 views", "9,876 views"),
        ("The deadline is 3 May 2024.", "Deadline</p><p>3 May 2024", "Deadline</p><p>9 May 2024"),
        ("Die Frist endet am 3. Mai 2024.", "2024-05-03", "2024-05-09"),
        (
            "The site uses cookies for statistics.",
            "We use cookies for statistics.",
            "We use cookies for ads.",
        ),
    ],
)
def test_a_claim_about_a_stamp_notices_it(claim, before, after):
    assert not stands(lines(before) + FEE, lines(after) + FEE, claim, before.rpartition(">")[2])


@pytest.mark.parametrize(
    ("far", "answer"),
    [
        ("Seals now rest on the sandbank.", True),
        ("Correction: an earlier version gave a wrong figure.", False),
        ("This article has been retracted.", False),
        ("UPDATE: The trust has since dropped the plan.", False),
        ("Update: 3 May 2025.", True),
        ("From June, visiting yachts pay no mooring fee.", False),
    ],
)
def test_far_from_the_passage_only_notices_and_the_claims_own_words_count(far, answer):
    old = saved(FEE)
    assert Comparison(old, f"{old}\n\n{far}").stands(CLAIM, [FACT], FACT) is answer


def test_wrapping_markup_and_typography_are_no_change():
    old = f'{LINES[0]} It\'s "open" on days 1-5. {FACT} {LINES[1]}'
    styled = (
        old.replace('It\'s "open"', "It’s “**open**”").replace("1-5", "1–5").replace(" euros", "\xa0euros")
    )
    for width in range(35, 120, 3):
        assert Comparison(textwrap.fill(old, 72), textwrap.fill(styled, width)).stands(
            CLAIM, [textwrap.fill(old, 72)]
        ), width


@pytest.mark.parametrize("passages", [[], [""], ["Not on the page."]])
def test_without_a_passage_a_claim_stands_only_if_nothing_but_stamps_changed(passages):
    old = f"12 views\n\n{FACT}\n\n{LINES[0]}"
    assert Comparison(old, old.replace("12", "13")).stands(CLAIM, passages)
    assert not Comparison(old, old.replace("tides", "ice")).stands(CLAIM, passages)
    assert not Comparison(old, "").stands(CLAIM, passages)


def test_a_page_of_too_many_lines_stands_only_if_it_is_identical(monkeypatch):
    monkeypatch.setattr("research_runner.comparison.claims._MOST_UNITS", 5)
    old = "\n\n".join(["12 views", FACT, *LINES])
    assert Comparison(old, old).stands(CLAIM, [FACT])
    assert not Comparison(old, old.replace("12", "13")).stands(CLAIM, [FACT])


@pytest.mark.parametrize("seed", range(40))
def test_random_boilerplate_neither_makes_a_change_nor_hides_one(seed):
    chance = random.Random(seed)
    usual = [it for it in BOILERPLATE if "little counter" not in it[0]]

    def dressed(fact):
        blocks = [*LINES[:3], fact, *LINES[3:]]
        for pair in chance.sample(usual, 6):
            blocks.insert(chance.randrange(len(blocks) + 1), chance.choice(pair))
        return "\n\n".join(blocks)

    old = dressed(FACT)
    assert Comparison(old, dressed(FACT)).stands(CLAIM, [old], FACT)
    edited = chance.choice([FACT.replace("40", "41"), f"{FACT} That ends in May.", f"~~{FACT}~~", ""])
    assert not Comparison(old, dressed(edited)).stands(CLAIM, [old], FACT)
