"""Tell whether a number is one step of arithmetic away from numbers that are accounted for.

Each further operand or operation lets more invented numbers pass, so a step must make sense for its kinds:
only a percentage is a share, and years are only subtracted.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

from research_runner.passages import rounding
from research_runner.passages.numbers import Amount

_MOST_OPERANDS = 6


def follows(result: Amount, texts: Sequence[Sequence[Amount]]) -> bool:
    """Whether one step leads to `result`.

    `texts` has the operands from each nearby text, the nearest first.
    """
    # Of the many quotients of a few numbers, one will often round to a given count.
    bounds = (result.value, result.value) if result.is_count else result.bounds
    return any(rounding.holds(bounds, value) for value in _results(result, texts))


def _results(result: Amount, texts: Sequence[Sequence[Amount]]) -> Iterator[float]:
    if result.is_year:  # too many years are a small number away from another
        return
    operands = [it for text in texts for it in text if it.value][:_MOST_OPERANDS]
    for a, b in permutations(operands, 2):
        if a.is_year or b.is_year:
            if a.is_year and b.is_year and not result.is_percent:
                yield a.value - b.value
        elif result.is_percent:
            yield from _percentages(a, b)
        else:
            yield from _amounts(result, a, b)
    for a in operands:
        if a.is_percent and result.is_percent:
            yield 100 - a.value
        elif _dimension(a) == _dimension(result) and (a.unit or a.period != result.period):
            yield a.value * _size(a) / _size(result)
    for text in texts:
        if len(parts := [it for it in text if it.is_percent == result.is_percent and not it.is_year]) > 2:
            yield sum(it.value for it in parts)


def _percentages(a: Amount, b: Amount) -> Iterator[float]:
    if a.is_percent and b.is_percent:
        yield from (a.value + b.value, a.value - b.value)
    elif not a.is_percent and not b.is_percent and _dimension(a) == _dimension(b):
        share = 100 * a.value * _size(a) / (b.value * _size(b))
        yield from (share, abs(share - 100))


def _amounts(result: Amount, a: Amount, b: Amount) -> Iterator[float]:
    if a.is_percent and b.is_percent:
        yield from (a.value - b.value, a.value / b.value)  # percentage points, and a ratio
    elif a.is_percent:
        part = b.value * a.value / 100
        yield from (part, b.value + part, b.value - part)
    elif not b.is_percent:
        x, y = a.value * _size(a), b.value * _size(b)
        if len({_dimension(it) for it in (a, b, result)} - {""}) <= 1:
            # A unit is often named once for several numbers.
            is_alike = bool(a.unit and b.unit and result.unit)
            p, q = (x / _size(result), y / _size(result)) if is_alike else (a.value, b.value)
            yield from (p + q, p - q)
        yield from (x * y / _size(result), x / y / _size(result))
        if not (a.unit and b.unit and _dimension(a) == _dimension(b)):
            yield from (a.value * b.value, a.value / b.value)


def _dimension(amount: Amount) -> str:
    return amount.unit[0][0] if amount.unit else ""


def _size(amount: Amount) -> float:
    """The size of the amount's unit in seconds, bytes, metres or grams. For a rate, that is per second."""
    return (amount.unit[0][1] if amount.unit else 1) / amount.period
