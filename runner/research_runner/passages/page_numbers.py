"""Find the terms of every number that a page's text may stand for. `numbers.py` does so for a claim."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from research_runner.passages import measures, numerals
from research_runner.passages.identifiers import Identifiers
from research_runner.passages.numbers import DATE, YEAR, YEARS, last_year, text_term, value_term
from research_runner.passages.rounding import Ranges
from research_runner.passages.rows import Rows

_DIGIT = re.compile(r"\d")
_MAY_BE_A_DATE = re.compile(r"[-–—/.'] ?\d|[月월]")  # spares most texts the slower patterns
_WORD = re.compile(r"[^\W\d_]+")
_SHORT_YEAR = re.compile(r"(?:(?<![\d/])\d\d?/\d\d?/|(?<!\S)')(\d\d)(?![\d/'])")  # 8/24/16, or '16
_STRUCK = re.compile(r"(?<!~)~~(?![\s~])[^~\n]{1,500}(?<!\s)~~(?!~)")
_UNAMBIGUOUS = re.compile(r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,2})?")  # 3.800 may be 3,800
_PLAIN = re.compile(r"\d{1,30}(?:\.\d{1,30})?")


class PageNumbers:
    """Give it a page's pieces in order. Of the terms for ranges, it looks only for the `wanted` ones."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self._ranges, self._rows = Ranges(wanted), Rows()

    def terms_in(self, text: str, folded: str) -> Iterator[str]:
        if "~~" in text:  # a figure that the page strikes out is not one that it states
            text, folded = _STRUCK.sub(" ", text), _STRUCK.sub(" ", folded)
        for line in folded.split("\n"):
            if cells := self._rows.cells(line):
                yield from self._parts(cells)
        folded = folded.replace("\n", " ")
        if _DIGIT.search(folded):
            yield from self._in_digits(text, folded)
        yield from self._in_words(folded)

    def terms_of_bare_number(self, text: str) -> list[str]:
        """A shortcut for `terms_in`, for a text such as 4310 or 12.75. Nothing for any other text."""
        if not _UNAMBIGUOUS.fullmatch(text) or YEAR.fullmatch(text):
            return []
        value = f"#{text.rstrip('0').rstrip('.')}" if "." in text else f"#{text}"
        return [value, *self._ranges.holding(float(text)), *([text_term(text)] if "." in text else [])]

    def _in_digits(self, text: str, folded: str) -> Iterator[str]:
        identifiers = Identifiers(text, folded)
        for match in numerals.DIGITS.finditer(folded):
            if "." in match[1] and identifiers.includes(match):
                parts = match[1].split(".")  # 3.11.7 is a release of 3.11, and of 3
                yield from (text_term(".".join(parts[: at + 1])) for at in range(len(parts)))
            else:
                yield from self._numeral(match, folded)
        if _MAY_BE_A_DATE.search(folded):
            yield from self._in_dates(folded)

    def _in_dates(self, folded: str) -> Iterator[str]:
        for date in DATE.finditer(folded):
            yield from map(text_term, re.findall(r"\d+", date[0]))
        for years in YEARS.finditer(folded):
            yield text_term(last_year(years))
        for short in _SHORT_YEAR.findall(folded):
            yield from (f"#19{short}", f"#20{short}")

    def _in_words(self, folded: str) -> Iterator[str]:
        words = numerals.WORDS.intersection(_WORD.findall(folded))
        if not words and folded.isascii():
            return
        yield from map(value_term, numerals.hinted(folded, words))
        yield from (f"#month{numerals.MONTH_OF[word]}" for word in words & numerals.MONTH_OF.keys())
        if numerals.may_spell(words):
            for match, value in numerals.spelled(folded):
                yield from self._amount(Decimal(value), measures.unit_at(folded, match.end()))

    def _numeral(self, match: re.Match[str], folded: str) -> Iterator[str]:
        digits, scale = match.groups()
        unit = measures.unit_at(folded, match.end())
        if YEAR.fullmatch(match[0]) and not unit:  # 2019 is not "about 2,000"
            yield from (f"#{digits}", f"#{digits[:3]}0s")
            return
        if not (scale or unit) and (plain := self.terms_of_bare_number(digits)):
            yield from plain
            return
        values = numerals.readings(digits, scale)
        for value in values:
            yield from self._amount(value, unit)
        if not values:  # a list without spaces, which a claim's reader splits in the same way
            yield from map(text_term, re.split("[ ,]", digits))
        if scale:  # a claim's "3 to 4 million" leaves the first scale out, and "m" may be metres
            for value in numerals.readings(digits):
                yield value_term(value)
                yield from self._converted(float(value), measures.unit_at(folded, match.end(1)))
        if "." in digits:
            yield text_term(digits)
        if " " in digits:  # perhaps neighbouring cells
            yield from self._parts(digits.split())

    def _parts(self, parts: Iterable[str]) -> Iterator[str]:
        for part in filter(_PLAIN.fullmatch, parts):
            yield text_term(part)
            if not YEAR.fullmatch(part):
                yield from self._amount(Decimal(part), ())

    def _amount(self, value: Decimal, unit: measures.Unit) -> Iterator[str]:
        yield value_term(value)
        yield from self._ranges.holding(float(value))
        yield from self._converted(float(value), unit)

    def _converted(self, value: float, unit: measures.Unit) -> Iterator[str]:
        for dimension, size in unit:
            yield from self._ranges.holding(value, dimension, size)
