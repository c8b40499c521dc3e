"""Read a numeral in any format: grouped digits, scale words, English words and Han characters.

number-parser and text2num need to be told the language, and give one value where "3.800" has two.
"""

import re
from collections.abc import Iterator, Set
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
_HINTS = {word: value for value, word in enumerate(_ORDINALS.split())}
_HINTS |= {"both": 2, "pair": 2, "couple": 2, "twice": 2, "double": 2, "triple": 3, "trio": 3}
_HINTS |= {"decade": 10, "dozen": 12, "century": 100, "ii": 2, "iii": 3, "iv": 4}
_HINTS |= {fold(word): value for words in _FOREIGN for value, word in enumerate(words.split(), 2)}
MONTH_OF = {name: at for at, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])}
_HAN_DIGITS = dict(zip("〇零一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_ENGLISH_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}
WORDS = frozenset({*_CARDINALS, *_HINTS, *_ENGLISH_SCALES, *MONTH_OF})
"""Every word that may stand for a number."""

_SCALE = "|".join(sorted(_SCALES, key=len, reverse=True))
DIGITS = re.compile(
    r"(\d{1,3}(?:[ ']\d{3}){1,6}(?!\d)(?:[.,]\d{1,9})?|\d{1,30}(?:[.,]\d{1,30}){0,8})"
    rf"(?:[ -]{{0,2}}({_SCALE})(?![a-zа-я]))?"
)
GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])(?:\d\d,)*\d{3})(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_SPELLED_WORD = "|".join(sorted([*_CARDINALS, *_ENGLISH_SCALES], key=len, reverse=True))
_SPELLED = re.compile(
    rf"\b(?:half an? )?(?:{_SPELLED_WORD})\b(?:(?:[ -]|(?<=hundred) and )(?:{_SPELLED_WORD})\b){{0,9}}",
)
_HAN = re.compile(f"[{''.join([*_HAN_DIGITS, *_HAN_SCALES])}]{{1,16}}")


def readings(digits: str, scale: str | None = None) -> list[Decimal]:
    """The values that a match of `DIGITS` may have, likeliest first, each with its written precision."""
    digits = digits.replace(" ", "").replace("'", "")
    marks = digits.count(",") + digits.count(".")
    if marks and (grouped := GROUPED.fullmatch(digits)):
        whole = digits[: grouped.start(2) - 1] if grouped[2] else digits
        texts = [re.sub("[.,]", "", whole) + (f".{grouped[2]}" if grouped[2] else "")]
        if marks == 1 and (scale or ("." in digits and not digits.endswith("000"))):
            is_likelier = "." in digits and bool(scale or digits[-1] != "0")  # 3.142, but not 3.800
            texts.insert(0 if is_likelier else 1, digits.replace(",", "."))
    else:
        texts = [digits.replace(",", ".")] if marks <= 1 else []
    plain = list(map(Decimal, texts))
    if not scale:
        return plain
    scaled = [value.scaleb(_SCALES[scale]) for value in plain]
    return scaled + plain if scale in ("k", "m", "b") else scaled  # these may be units instead


def spelled(folded: str) -> Iterator[tuple[re.Match[str], int]]:
    """The numbers that are written in English words."""
    for match in _SPELLED.finditer(DIGITS.sub(lambda digits: "#" * len(digits[0]), folded)):
        yield match, _spelled(match[0])


def hinted(folded: str, words: Set[str]) -> Iterator[int]:
    """Numbers that a page may imply, though no claim is held to them: "third", "dozen", "drei", 三."""
    yield from (_HINTS[word] for word in words & _HINTS.keys())
    if not folded.isascii():
        yield from (_han(match[0]) for match in _HAN.finditer(folded))
    if "-" in folded and may_spell(words):
        for match, _ in spelled(folded):
            if len(parts := re.split("[ -]", match[0])) == 2 and parts[0] in _CARDINALS and " " in match[0]:
                yield _CARDINALS[parts[0]]  # "twenty five-year terms"


def may_spell(words: Set[str]) -> bool:
    return not (words.isdisjoint(_CARDINALS) and words.isdisjoint(_ENGLISH_SCALES))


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
    return (total + group) // (2 if phrase.startswith("half") else 1)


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
