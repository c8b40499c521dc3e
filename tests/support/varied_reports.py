"""Seeded drafts with every kind of block, in English, Japanese or Arabic. No two sentences are alike."""

import random
from itertools import count

_ENGLISH = [
    "The fare is {} kroner",
    "Boats leave **every {} minutes**",
    "*Dogs* need ticket {}",
    "It follows that $f = {} x$ holds",
    "**Pier {} is closed**",
    'The guide says "book {} days ahead"',
    "The deck (about {} seats) is open",
    "`--at {}` sets the hour",
    "Fares have risen by {}%",
    "“Route {}” is the name of the line",
    "€{} is the fee for a car",
    "Dr. Berg counted {} seals",
]
_JAPANESE = [
    "運賃は{}クローネです",
    "船は**{}分ごと**に出ます",
    "案内には「{}日前」とあります",
    "「第{}便」は運休です",
]
_ARABIC = ["تبلغ الأجرة {} كرونة للشخص", "تغادر العبّارة **كل {} دقيقة** صيفا", "يوجد مطعم في الرحلة {}"]


def varied_report(seed: int) -> str:
    """It cites sources 1 to 3, and its figures count up from 10."""
    chance, figures = random.Random(seed), count(10)
    phrases = [_ENGLISH, _JAPANESE, _ENGLISH, _ARABIC][seed % 4]
    stop, gap = ("。", "") if phrases is _JAPANESE else (".", " ")

    def words() -> str:
        return chance.choice(phrases).format(next(figures))

    def cite() -> str:
        return gap + chance.choice(["[1]", "[2]", "[3]", "[1][2]", "[2][3]"])

    def sentence() -> str:
        return words() + chance.choice([stop, stop + cite(), cite() + stop, cite() + stop])

    def paragraph() -> str:
        text = gap.join(sentence() for _ in range(chance.randint(1, 3)))
        style = "" if "*" in text else chance.choice(["", "*", "**"])
        return f"{style}{text}{style}{gap}{sentence()}"

    def table() -> str:
        rows = (f"| {words()} | {next(figures)}{cite()} |" for _ in range(chance.randint(1, 2)))
        return "\n".join(["| Boat | Fare |", "|:--|--:|", *rows])

    kinds = [
        *[paragraph] * 3,
        table,
        lambda: f"- {paragraph()}\n  - {sentence()}\n  - {words()}{cite()}\n- {sentence()}",
        lambda: f"3. {sentence()}\n4. {paragraph()}",
        lambda: f"> {paragraph()}",
        lambda: chance.choice(["```sh\n# no heading\nbook [1]\n```", "$$f = 120 n$$", "---"]),
    ]
    blocks = []
    for name in "AB":
        cited = f"## The long crossing takes about {next(figures)} minutes in winter{cite()}"
        blocks += [chance.choice([f"## Part {name}", f"### Part {name}", cited])] * (seed % 5 > 0)
        blocks += [chance.choice(kinds)() for _ in range(2)]
    return "\n\n".join(blocks)
