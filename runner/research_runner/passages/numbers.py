"""Find the numbers in a text and give each the values that it may stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from research_core.prose.scripts import fold

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTHS = "january february march april may june july august september october november december"
# Two to twelve in German, French, Spanish, Portuguese, Italian and Russian.
_FOREIGN = (
    "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "deux trois quatre cinq six sept huit neuf dix onze douze",
    "dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "dois três quatro cinco seis sete oito nove dez onze doze",
    "due tre quattro cinque sei sette otto nove dieci undici dodici",
    "два три четыре пять шесть семь восемь девять десять одиннадцать двенадцать",
)
_SCALE_WORDS = {
    2: "hundred 百",
    3: "thousand k tausend mille mil тыс тысяч тысячи 千 천",
    4: "万 萬 만",
    5: "lakh",
    6: "million millions m mn mio millionen millón millones milhão milhões milioni miljoen млн миллион "
    "миллиона миллионов 百万",
    7: "crore 千万",
    8: "亿 億 억",
    9: "billion billions b bn mrd milliard milliards milliarde milliarden miliardi bilhões млрд миллиарда "
    "миллиардов",
    12: "trillion tn 万亿 兆 조",
}
_SCALES = {fold(word): power for power, words in _SCALE_WORDS.items() for word in words.split()}
_CARDINALS = {word: value for value, word in enumerate(_SMALL.split())}
_CARDINALS |= {word: 20 + 10 * at for at, word in enumerate(_TENS.split())}
_HINTS = {word: value for value, word in enumerate(_ORDINALS.split())} | {"dozen": 12, "twice": 2}
_HINTS |= {fold(word): value for words in _FOREIGN for value, word in enumerate(words.split(), 2)}
_MONTH_OF = {name: at for at, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])}
_HAN_DIGITS = dict(zip("〇零一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_ENGLISH_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_SCALE = "|".join(sorted(_SCALES, key=len, reverse=True))
_DIGITS = re.compile(
    r"(\d{1,3}(?:[ ']\d{3}){1,6}(?!\d)(?:[.,]\d{1,9})?|\d{1,30}(?:[.,]\d{1,30}){0,8})"
    rf"(?:[ -]?({_SCALE})(?![a-zа-я]))?"
)
_DATE = re.compile(r"(?<![\d.])(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4})(?!\d)|\d\d? ?[月월]")
_YEARS = re.compile(r"(?<!\d)([12]\d)\d\d ?[-–—/] ?(\d\d)(?![\d/-])")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])(?:\d\d,)*\d{3})(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_SPELLED_WORD = "|".join(sorted([*_CARDINALS, *_ENGLISH_SCALES], key=len, reverse=True))
_SPELLED = re.compile(
    rf"\b(?:{_SPELLED_WORD})\b(?:(?:[ -]|(?<=hundred) and )(?:{_SPELLED_WORD})\b){{0,9}}",
)
_HAN = re.compile(f"[{''.join([*_HAN_DIGITS, *_HAN_SCALES])}]{{1,16}}")
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Number:
    """A number that a claim states. It is on a page that has any one of its values."""

    written: str
    values: frozenset[str]
    spelled: bool = False


def stated(folded: str) -> list[Number]:
    """The numbers that a claim commits to."""
    numbers = []
    dates = [match.span() for match in _DATE.finditer(folded)]
    years = {match.start(2): match[1] + match[2] for match in _YEARS.finditer(folded)}
    in_date = {at for start, end in dates for at in range(start, end)}
    for match in _DIGITS.finditer(folded):
        if match.start() in in_date:
            for part in re.findall(r"\d+", match[1]):
                numbers.append(Number(part, frozenset({_key(part), f"#month{int(part)}"})))
            continue
        values = set(_values(match))
        if match.start() in years:
            values.add(_key(years[match.start()]))
        parts = re.split("[ ,]", match[1])
        if not values:  # a list without spaces, such as 1,2,3
            numbers += [Number(part, frozenset({_key(part)})) for part in parts]
        else:
            numbers.append(Number(match[0], frozenset(values)))
    for match in _SPELLED.finditer(_DIGITS.sub("#", folded)):
        value = _spelled(match[0])
        if value > 1:  # "one" and "zero" are seldom counts
            numbers.append(Number(match[0], frozenset({_key(str(value))}), spelled=True))
    return numbers


def offered(folded: str) -> Iterator[str]:
    """Every value that a page's text may stand for."""
    for match in _DIGITS.finditer(folded):
        yield from _values(match)
        digits = match[1]
        if match[2]:
            yield from _values(match, scaled=False)
        if " " in digits or (digits.count(",") + digits.count(".") > 1 and not _GROUPED.fullmatch(digits)):
            # Neighbouring cells, a list, a date or a version.
            yield from map(_key, re.split("[ ,.]", digits))
            yield from map(_key, re.split("[ ,]", digits))
            yield _key(".".join(digits.split(".")[:2]))
        elif re.fullmatch(r"\d+,\d+", digits) and not _GROUPED.fullmatch(digits):
            yield from map(_key, digits.split(","))
    for match in _YEARS.finditer(folded):
        yield _key(match[1] + match[2])
    found = set(_WORD.findall(folded))
    yield from (f"#{_HINTS[word]}" for word in found & _HINTS.keys())
    yield from (f"#month{_MONTH_OF[word]}" for word in found & _MONTH_OF.keys())
    if not (found.isdisjoint(_CARDINALS) and found.isdisjoint(_ENGLISH_SCALES)):
        for match in _SPELLED.finditer(_DIGITS.sub("#", folded)):
            yield f"#{_spelled(match[0])}"
            if len(parts := re.split("[ -]", match[0])) == 2 and parts[0] in _CARDINALS:
                yield f"#{_CARDINALS[parts[0]]}"  # "two five-year terms"
    if not folded.isascii():
        yield from (f"#{_han(match[0])}" for match in _HAN.finditer(folded))


def _values(match: re.Match[str], *, scaled: bool = True) -> Iterator[str]:
    digits = re.sub("[ ']", "", match[1])
    if grouped := _GROUPED.fullmatch(digits):
        whole = digits[: grouped.start(2) - 1] if grouped[2] else digits
        readings = [re.sub("[.,]", "", whole) + (f".{grouped[2]}" if grouped[2] else "")]
        if match[2] and len(re.findall("[.,]", digits)) == 1:
            readings.append(digits.replace(",", "."))  # 1.234 million
    elif digits.count(",") + digits.count(".") <= 1:
        readings = [digits.replace(",", ".")]
    else:
        readings = [] if "," in digits else [digits]
    for reading in readings:
        if scaled and match[2] and reading.count(".") <= 1:
            yield _key(f"{Decimal(reading).scaleb(_SCALES[match[2]]):f}")
            if match[2] not in ("k", "m", "b"):  # these may be units instead
                continue
        yield _key(reading)


def _key(number: str) -> str:
    if number.count(".") == 1:
        number = number.rstrip("0").rstrip(".")
    return "#" + (number.lstrip("0") or "0")


def _spelled(phrase: str) -> int:
    total = group = 0
    for word in re.split("[ -]", phrase):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _ENGLISH_SCALES:
            total, group = total + (group or 1) * _ENGLISH_SCALES[word], 0
        elif word in _CARDINALS:
            if group % 10 or 0 < group % 100 < 20:  # a second number has begun
                break
            group += _CARDINALS[word]
    return total + group


def _han(numeral: str) -> int:
    total = group = digits = 0
    for char in numeral:
        if char in _HAN_DIGITS:
            digits = digits * 10 + _HAN_DIGITS[char]
        elif _HAN_SCALES[char] < 10**4:
            group, digits = group + (digits or 1) * _HAN_SCALES[char], 0
        else:
            total, group, digits = total + ((group + digits) or 1) * _HAN_SCALES[char], 0, 0
    return total + group + digits
