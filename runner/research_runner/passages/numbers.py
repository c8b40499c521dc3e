"""Find the numbers that a claim states, and the terms under which a page may have each.

A number's term starts with `#`: `#3.1` is an amount, `#=3.10` an identifier, `#month3` is March and `#1990s`
a decade. `rounding.py` adds terms for ranges, and `page_numbers.py` finds the terms of a page.
"""

import re
from dataclasses import dataclass
from decimal import Decimal

from research_core.prose.scripts import fold
from research_runner.passages import measures, numerals, rounding
from research_runner.passages.identifiers import Identifiers, is_measured

DATE = re.compile(r"(?<![\d.])(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4})(?!\d)|\d\d? ?[月월]")
YEARS = re.compile(r"(?<!\d)([12]\d\d\d) ?[-–—/] ?(\d\d)(?![\d/-])")
YEAR = re.compile(r"(?:1[7-9]|20)\d\d")
_DECADE = re.compile(r"(?:(?:1\d|20)\d0)'?s\b")
_POSITION = re.compile(rf"(?:st|nd|rd|th)\b|:\d| (?:{'|'.join(numerals.MONTH_OF)})\b")


@dataclass(frozen=True)
class Amount:
    """A number that can be rounded and computed with."""

    value: float
    bounds: rounding.Range
    """The exact values that it may stand for."""
    is_count: bool = False
    """A whole number with no unit, scale or hedge."""
    is_percent: bool = False
    is_year: bool = False
    unit: measures.Unit = ()
    period: float = 1
    """For a rate such as "per day", the period in seconds."""


@dataclass(frozen=True)
class Number:
    """A number that a claim states. It is on a page that has any one of its terms."""

    written: str
    values: frozenset[str]
    """The terms of the number itself."""
    amount: Amount | None = None
    """None for an identifier or a part of a date."""
    spelled: bool = False

    @property
    def terms(self) -> frozenset[str]:
        """The terms for its exact value, for the values that round to it, and for it in other units."""
        if not (amount := self.amount) or amount.is_year:
            return self.values
        low, high = amount.bounds
        scales = [("", 1.0)] * (low < high) + list(amount.unit)
        return self.values | {rounding.term(amount.value, amount.bounds, *scale) for scale in scales}


def value_term(value: Decimal | int) -> str:
    text = f"{Decimal(value):f}"
    return "#" + (text.rstrip("0").rstrip(".") if "." in text else text)


def text_term(digits: str) -> str:
    """The term of an identifier, in which trailing zeros count: 3.10 is not 3.1."""
    return f"#={digits}" if "." in digits else value_term(int(digits.replace("'", "")))


def last_year(years: re.Match[str]) -> str:
    """The second year of a match of `YEARS`: 2005 for 2004–05, and 2000 for 1999–00."""
    first = int(years[1])
    return str(first + (int(years[2]) - first) % 100)


def stated(text: str) -> list[Number]:
    """The numbers that a claim commits to."""
    folded, numbers = fold(text), []
    identifiers = Identifiers(text, folded)
    years = {match.start(2): last_year(match) for match in YEARS.finditer(folded)}
    in_date = {at for match in DATE.finditer(folded) for at in range(*match.span())}
    for match in numerals.DIGITS.finditer(folded):
        digits, start = match[1], match.start()
        if start in in_date:
            for part in re.findall(r"\d+", digits):
                numbers.append(Number(part, frozenset({text_term(part), f"#month{int(part)}"})))
        elif digits == "00" and folded[start - 1 : start] == ":":
            continue  # 8:00 is 8 o'clock
        elif start in years:
            numbers.append(Number(match[0], _terms(match) | {text_term(years[start])}))
        elif decade := _DECADE.match(folded, start):
            numbers.append(Number(decade[0], frozenset({text_term(digits), f"#{digits}s"})))
        elif not YEAR.fullmatch(digits) and identifiers.includes(match):
            numbers.append(Number(digits, frozenset({text_term(digits)})))
        elif values := numerals.readings(digits, match[2]):
            numbers.append(Number(match[0], _terms(match), _amount(values[0], folded, match)))
        else:  # a list without spaces, such as 1,2,3
            numbers += [Number(part, frozenset({text_term(part)})) for part in re.split("[ ,]", digits)]
    for match, value in numerals.spelled(folded):
        if value > 1:  # "one" and "zero" are seldom counts
            amount = _amount(Decimal(value), folded, match)
            numbers.append(Number(match[0], frozenset({value_term(value)}), amount, spelled=True))
    return numbers


def _terms(match: re.Match[str]) -> frozenset[str]:
    values = map(value_term, numerals.readings(match[1], match[2]))
    # On the page the same digits may follow a name, and so be indexed as an identifier.
    return frozenset([*values, text_term(match[1])] if "." in match[0] and not match[2] else values)


def _amount(value: Decimal, folded: str, match: re.Match[str]) -> Amount | None:
    start, end = match.span()
    if _POSITION.match(folded, end):
        return None
    written, exact = match[0], (float(value), float(value))
    hedge, has_unit = rounding.hedge_of(folded, start, end), is_measured(folded, start, end)
    if YEAR.fullmatch(written) and not has_unit and not (hedge and written.endswith("00")):
        return Amount(float(value), exact, is_year=True)
    # Without "about" or the like, 3,800 counts as rounded, but 120, 4,000 and 8080 count as exact.
    looks_round = not written.isdigit() and value >= 1000 and len(value.normalize().as_tuple().digits) > 1
    is_count = value.as_tuple().exponent == 0 and not has_unit and not hedge
    is_round = bool(hedge) or (looks_round and written[-1].isdigit())
    return Amount(
        value=float(value),
        bounds=exact if is_count and value < 10 else rounding.range_of(value, hedge, is_round=is_round),
        is_count=is_count and not is_round,
        is_percent=measures.is_percent_at(folded, end),
        unit=measures.unit_at(folded, end),
        period=measures.period_at(folded, end),
    )
