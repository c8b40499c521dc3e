"""Show a cell's number as its format does, in a form that still means the same as plain text.

openpyxl names a format but does not apply it. Libraries that do copy Excel's display, which drops the sign of
a loss shown in red, rounds long numbers to 1.23457E+12 and writes dates that read in two ways.
"""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from openpyxl.utils.datetime import WINDOWS_EPOCH, from_excel

_TOKEN = re.compile(
    r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|[0#?,.]*[0#?][0#?,.]*|.',
    re.IGNORECASE | re.DOTALL,
)
_DIGITS = re.compile(r"[0#?,.]*[0#?][0#?,.]*")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_CLOCK = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]")
_LONGEST = 255  # Excel's own limit
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)


def displayed(value: float, code: str, epoch: datetime = WINDOWS_EPOCH) -> str:
    if code in ("General", "@", "") or not math.isfinite(value):
        return _general(value)
    tokens, signed = _section(value, _sections(code[:_LONGEST]))
    if _is_clock(tokens):
        try:
            return _moment(value, tokens, epoch)
        except (OverflowError, ValueError):
            return _general(value)
    text = " ".join(_number(abs(value), tokens).split())
    return f"-{text}" if signed and value < 0 and re.search("[1-9]", text) else text


def _general(value: float) -> str:
    """Excel shows eleven digits, which hides the noise of binary arithmetic."""
    if isinstance(value, int):
        return str(value)
    digits = 15 if abs(value) >= 1e9 else 11
    return f"{Decimal(f'{value:.{digits}g}'):f}" if 1e-10 < abs(value) < 1e21 else f"{value:.6G}"


@lru_cache(maxsize=1000)
def _sections(code: str) -> list[tuple[str, ...]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tuple(it) for it in sections[:3] if "@" not in it] or [("General",)]


def _section(value: float, sections: list[tuple[str, ...]]) -> tuple[tuple[str, ...], bool]:
    """The part of `positive;negative;zero` that applies, and whether a minus must still be written."""
    conditions = [_condition(it) for it in sections]
    if any(conditions):
        for section, condition in zip(sections, conditions, strict=True):
            if not condition or _COMPARE[condition[1]](value, float(condition[2])):
                return section, not {"-", "\\-", "(", "\\("}.intersection(section)
    elif value < 0 and len(sections) > 1:
        # Where only a colour marks a loss, text needs the minus.
        return sections[1], _plain(sections[1]) == _plain(sections[0])
    elif value == 0 and len(sections) > 2:
        return sections[2], False
    return sections[0], True


@lru_cache(maxsize=1000)
def _condition(tokens: tuple[str, ...]) -> re.Match[str] | None:
    return next(filter(None, map(_CONDITION.fullmatch, tokens)), None)


@lru_cache(maxsize=1000)
def _is_clock(tokens: tuple[str, ...]) -> bool:
    has_digits = any(_DIGITS.fullmatch(it) and it[0] != "." for it in tokens)  # `0 USD` has no day in it
    return any(_CLOCK.fullmatch(it.lower()) for it in tokens) and not has_digits


def _plain(tokens: tuple[str, ...]) -> str:
    return "".join(map(_literal, tokens)).strip()


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency, then a locale: [$€-407]
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "[_*":  # a colour, or padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


@lru_cache(maxsize=1000)
def _slots(tokens: tuple[str, ...]) -> list[int]:
    return [at for at, it in enumerate(tokens) if _DIGITS.fullmatch(it)]


def _number(value: float, tokens: tuple[str, ...]) -> str:
    parts = [_general(value) if it.lower() == "general" else _literal(it) for it in tokens]
    if not (slots := _slots(tokens)):
        return "".join(parts)
    first, last = slots[0], slots[-1]
    exact = Decimal(f"{value:.15g}").scaleb(2 * tokens.count("%"))
    if "/" in tokens[first:]:
        return "".join(parts[:first]) + _fraction(value, tokens)
    if any(it.lower() in ("e+", "e-") for it in tokens):
        mantissa, _, power = f"{exact:.{len(tokens[first].partition('.')[2])}E}".partition("E")
        parts[first : last + 1] = [f"{mantissa}E{int(power) if exact else 0:+03}"]
    elif len(slots) == 1:
        parts[first] = _fixed(exact, tokens[first])
    elif "." in tokens[last] or any(len(tokens[at]) == 3 and tokens[at][0] == "#" for at in slots):
        # Groups set apart by hand, as in `# ##0.00`.
        pattern = tokens[last] if "," in tokens[last].rstrip(",") else f"#,{tokens[last]}"
        parts[first : last + 1] = [_fixed(exact, pattern)]
    else:  # a code with marks between its digits, as in `000-00-0000`
        digits = _fixed(exact, "".join(tokens[at] for at in slots).replace(",", ""))
        for at in reversed(slots[1:]):
            digits, parts[at] = digits[: -len(tokens[at])], digits[-len(tokens[at]) :]
        parts[first] = digits
    return "".join(parts)


def _fixed(value: Decimal, pattern: str) -> str:
    bare = pattern.rstrip(",")
    whole, _, decimals = bare.partition(".")
    value = value.scaleb(-3 * (len(pattern) - len(bare)))  # each comma at the end divides by 1,000
    value = _EXACT.quantize(value, Decimal(1).scaleb(-len(decimals)))
    before, _, after = f"{value:{',' if ',' in whole else ''}f}".partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    if before == "0" and not after and "0" not in whole:
        return ""
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _fraction(value: float, tokens: tuple[str, ...]) -> str:
    bar = tokens.index("/")
    below = re.match(r"[\d?#]*", "".join(tokens[bar + 1 :]))
    pattern = below[0][:6] if below else ""
    if pattern.isdecimal() and int(pattern):
        share = Fraction(round(value * int(pattern)), int(pattern))
    else:
        share = Fraction(value).limit_denominator(10 ** max(len(pattern), 1) - 1)
    whole, rest = divmod(share, 1)
    return f"{whole} {rest}" if whole and rest else str(share)


def _moment(value: float, tokens: tuple[str, ...], epoch: datetime) -> str:
    tokens = tuple(it for it in tokens if not _DIGITS.fullmatch(it))  # parts of a second
    codes = [it.lower() for it in tokens]
    seconds = round(abs(value) * 86400)
    if any(it[0] == "[" and _CLOCK.fullmatch(it) for it in codes):  # a duration
        clock = f"{'-' * (value < 0)}{seconds // 3600}:{seconds // 60 % 60:02}"
        return f"{clock}:{seconds % 60:02}" if any("s" in it for it in codes) else clock
    moment = from_excel(value, epoch) if value >= 1 else epoch + timedelta(seconds=seconds)
    moment = (moment + timedelta(milliseconds=500)).replace(microsecond=0)
    fields = [at for at, it in enumerate(codes) if _CLOCK.fullmatch(it)]
    letters = "".join(codes[at][0] for at in fields)
    letters = re.sub("(?<=h)m|m(?=s)", "n", letters)  # there m stands for minutes
    if {"y", "m", "d"} <= set(letters) and not any(it.startswith("mmm") for it in codes):
        # 01/02/2024 is two different days to two readers.
        clock = " %H:%M:%S" if "s" in letters else " %H:%M" if "h" in letters else ""
        return str(moment.strftime(f"%Y-%m-%d{clock}"))
    is_twelve = "am/pm" in codes or "a/p" in codes
    parts = [moment.strftime("%p") if it.lower() in ("am/pm", "a/p") else _literal(it) for it in tokens]
    for at, letter in zip(fields, letters, strict=True):
        parts[at] = _field(moment, letter, len(codes[at]), is_twelve)
    return "".join(parts).strip()


def _field(moment: datetime, letter: str, length: int, is_twelve: bool) -> str:
    if letter == "y":
        return moment.strftime("%Y" if length > 2 else "%y")
    if length > 2 and letter in "md":
        name = moment.strftime("%B" if letter == "m" else "%A")
        return name[:3] if length == 3 else name
    hour = (moment.hour % 12 or 12) if is_twelve else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}
    return str(numbers[letter]).zfill(min(length, 2))
