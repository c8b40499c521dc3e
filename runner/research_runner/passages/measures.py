"""Read the unit that follows a number, so that 1,500 ms can be compared with 1.5 seconds."""

import re

Unit = tuple[tuple[str, float], ...]
"""The dimensions that a unit may measure, each with its size. A kilobyte is 1,000 or 1,024 bytes."""

_SECONDS = {
    "ns nanosecond": 1e-9,
    "μs microsecond": 1e-6,
    "ms msec millisecond": 1e-3,
    "s sec second": 1,
    "min minute": 60,
    "h hr hour": 3600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}
_METRES = {
    "mm millimetre millimeter": 0.001,
    "cm centimetre centimeter": 0.01,
    "m metre meter": 1,
    "km kilometre kilometer": 1000,
    "inch inche": 0.0254,
    "ft foot feet": 0.3048,
    "mi mile": 1609.344,
}
_GRAMS = {"mg milligram": 0.001, "g gram": 1, "kg kilogram": 1000, "tonne": 1e6, "lb pound": 453.592}
_BYTES = ("byte", "kb kib kilobyte", "mb mib megabyte", "gb gib gigabyte", "tb tib terabyte")

_UNITS: dict[str, Unit] = {
    name: ((dimension, size),)
    for dimension, sizes in (("time", _SECONDS), ("length", _METRES), ("mass", _GRAMS))
    for names, size in sizes.items()
    for name in names.split()
} | {
    name: (("bytes", 1000**power), ("binary", 1024**power))
    for power, names in enumerate(_BYTES)
    for name in names.split()
}
_WORD = re.compile(r"[ -]?([^\W\d_]{1,16})")
_PER = re.compile(r"(?: ?[a-z]{1,20}){0,2}?(?: ?/ ?| (?:per|an?|each|every) )([a-z]{1,12})")
_PERCENT = re.compile(r" ?(?:%|per ?cent|pct\b|prozent|pour cent|por ?ci?ento|процент)")


def unit_at(folded: str, at: int) -> Unit:
    match = _WORD.match(folded, at)
    return _named(match[1]) if match else ()


def period_at(folded: str, at: int) -> float:
    """The seconds in a rate's period, as in " writes per day"; 1 for anything else."""
    match = _PER.match(folded, at)
    return dict(_named(match[1]) if match else ()).get("time", 1)


def is_percent_at(folded: str, at: int) -> bool:
    return _PERCENT.match(folded, at) is not None


def _named(word: str) -> Unit:
    return _UNITS.get(word) or (_UNITS.get(word.removesuffix("s"), ()) if len(word) > 2 else ())
