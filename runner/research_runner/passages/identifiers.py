"""Tell the numbers that name something, such as a version or a section, from those that measure it.

As amounts 3.1 and 3.10 are equal, and 3.12 rounds to both. As names all three differ.
"""

import re

from research_core.prose.scripts import fold
from research_runner.passages import measures, rounding
from research_runner.passages.numerals import GROUPED
from research_runner.passages.words import is_function_word

_LABELS = """v ver version release build patch revision rev edition update section subsection sec chapter
    clause article paragraph rule appendix annex figure fig table step item part page port error code no
    issue rfc iso api sdk kernel firmware abschnitt kapitel artikel chapitre seccion versao versione версия
    версии раздел"""
_LABEL = re.compile(
    rf"(?:\b(?:{'|'.join(map(fold, _LABELS.split()))})(?:e?s)?[.:]?"
    rf"|[§#]|版本|{fold('バージョン')}|第) ?[`*]{{0,2}}\Z"
)
# A dotted number after these is seldom an amount, unless a unit follows.
_WEAK_LABEL = re.compile(
    r"(?:\b(?:in|since|until|(?:up|down)grad[a-z]{1,3} (?:to|from)) |[a-z][-/@]?|[=>]=)\Z"
)
_SUFFIX = re.compile(
    r"\.x\b|\.\*|-?(?:rc|alpha|beta)| (?:lts|release|series|(?:or|and) (?:later|newer|earlier))\b"
)
_NAMED = re.compile(r"(?<![A-Za-z])([A-Za-z]{1,30})[+#`*]{0,2}[ \xa0-](\d{1,9}(?:\.\d{1,9})?)(?![.,]?\d| \d)")
_JOINER = re.compile(r",? (?:and|or|to|through|vs\.?|und|et) |, | ?[-–/] ?")
_CURRENCIES = frozenset("usd eur gbp jpy cny rmb chf cad aud inr rs sek nok dkk brl".split())  # noqa: SIM905
_CURRENCY = re.compile(rf"(?:[$€£¥₹]|\b(?:{'|'.join(sorted(_CURRENCIES))})) ?\Z")
_MONEY = re.compile(r" ?(?:[$€£¥₹×]|x\b|(?:times|dollars?|euros?|cents?|usd|eur)\b)")
_REACH = 24


class Identifiers:
    """Recognises the identifiers of one text.

    Ask about its numbers in order: in "versions 3.9 and 3.10", the second is known by the first.
    """

    def __init__(self, text: str, folded: str) -> None:
        self._text, self._folded = text, folded
        self._named: set[str] | None = None
        self._last_end = -_REACH

    def includes(self, number: re.Match[str]) -> bool:
        """Whether a match of `numerals.DIGITS` is an identifier."""
        start, end = number.span(1)
        if number[2] or "," in number[1] or " " in number[1]:
            return False
        if number[1].count(".") > 1:
            is_one = not GROUPED.fullmatch(number[1])
        else:
            is_one = self._is_labelled(number[1], start, end) and not is_measured(self._folded, start, end)
        if is_one:
            self._last_end = end
        return is_one

    def _is_labelled(self, digits: str, start: int, end: int) -> bool:
        folded, reach = self._folded, max(0, start - _REACH)
        if _LABEL.search(folded, reach, start):
            return True
        # in German, "Haus 1.000" is a noun and a thousand, and no product's name
        if GROUPED.fullmatch(digits):
            return False
        if "." in digits and (
            _WEAK_LABEL.search(folded, reach, start)
            or _SUFFIX.match(folded, end)
            or (self._last_end >= reach and _JOINER.fullmatch(folded, self._last_end, start))
        ):
            return True
        if self._named is None:
            self._named = {number for word, number in _NAMED.findall(self._text) if _is_name(word)}
        return digits in self._named


def is_measured(folded: str, start: int, end: int) -> bool:
    """Whether a unit, a currency or a percent sign goes with the number."""
    return bool(
        measures.is_percent_at(folded, end)
        or measures.unit_at(folded, end)
        or _MONEY.match(folded, end)
        or _CURRENCY.search(folded, max(0, start - 4), start)
    )


def _is_name(word: str) -> bool:
    lower = word.lower()
    return word != lower and not is_function_word(lower) and not rounding.is_hedge(lower)
