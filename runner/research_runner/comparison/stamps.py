"""Recognise stamps: lines that change while a page says the same, such as dates, counters and menus."""

import re
from collections.abc import Sequence

from research_core.prose.scripts import HIRAGANA, fold, length_in_words
from research_core.prose.sentences import STOPS
from research_runner.comparison import vocabulary as known
from research_runner.passages.words import is_function_word

AMOUNT = re.compile(r"[$€£¥₹%]|\d ?(?:usd|eur|gbp|chf|euros?|dollars?|percent)\b")
_LONGEST = 300
_CLOCK = re.compile(  # dates in figures, times, years and machine-made ids
    r"\b(?=[a-f-]{0,30}\d)(?=[\d-]{0,30}[a-f])[\da-f-]{7,40}\b|\d{1,4}([-/.])\d\d?\1\d{1,4}t?"
    r"|\d\d?[:h]\d\d(?::\d\d(?:\.\d+)?)?(?: ?[-+]\d\d:?\d\d)?|\d\d? ?[ap]\.?m\b|(?<!\d)(?:19|20)\d\d(?!\d)"
    r"|\d\d?\. \d\d?\. \d{4}"
)
_NUMBER = re.compile(r"\d+(?:[.,' ]\d{3})*(?:[.,]\d+)?")
_WORD = re.compile(rf"[^\W\d_{HIRAGANA}]{{2,}}")
_AUTHOR = re.compile(r"\b(?:[Bb]y|[Vv]on|[Pp]ar|[Pp]or|[Dd]oor):?(?: [A-ZÀ-Ý][\w.'’-]*| admin){1,4}")
_PRONOUNS = frozenset({"it", "they", "he", "she", "we", "its", "their", "es", "elle"})
_SEPARATOR = re.compile(r" ?[|·•›»→] ?| [>/–—-] ")


def is_stamp(text: str) -> bool:
    """One has hardly any other words, so "Updated 3 May: the fee is now 50" is none."""
    folded = fold(text).strip("*_ ")
    if len(text) > _LONGEST or "~~" in text or known.NOTICE.search(folded):
        return False
    if known.FURNITURE.search(folded) or is_menu(_SEPARATOR.split(folded)) or is_teaser_title(folded):
        return True
    if AMOUNT.search(folded):
        return False
    rest, clocks = _CLOCK.subn(" ", fold(_AUTHOR.sub(" ", text)))
    rest, counts = known.COUNTED.subn(" ", rest)
    rest, dated = known.DATED.subn(" ", rest)
    if not (counts or dated) and text[-1] in STOPS:
        return False
    rest = known.FILLER.sub(" ", rest)
    rest, times = known.TIME.subn(" ", rest)
    if any(word in _PRONOUNS or not is_function_word(word) for word in _WORD.findall(rest)):
        return False
    numbers = len(_NUMBER.findall(rest))
    # A bare "30 days" or "2019" is a value. A date has more parts.
    is_date = clocks + times + numbers > 2 or bool(clocks and (times or len(folded) > 7))
    if not (counts or dated or is_date) or known.LABEL.search(folded):
        return False
    # Each number must belong to a date or a counter. One more is a fact, as in "Updated 3 May: now 50".
    has_bare_number = (is_date and not dated) or (dated and not (times or clocks or ":" in text))
    return numbers <= times + 2 * counts + bool(has_bare_number)


def is_menu(entries: Sequence[str]) -> bool:
    """The entries are folded."""
    if any(length_in_words(it) > 4 or AMOUNT.search(it) for it in entries[:-1]):
        return False
    usual = [bool(known.MENU.fullmatch(it.strip("[]*: "))) for it in entries]
    return any(usual) and (usual[0] or sum(usual) > 1) and not known.LABEL.search(entries[-1])


def is_teaser_title(folded: str) -> bool:
    return known.TEASERS.fullmatch(re.split("[:：]", folded)[0].strip("*.!… ")) is not None


def is_dated_or_counted(text: str) -> bool:
    """Whether it may be a stamp in words that we do not know."""
    folded = fold(text)
    return not AMOUNT.search(folded) and bool(known.DATED.search(folded) or known.COUNTED.search(folded))


def is_phrase(text: str, shortest: int) -> bool:
    """Whether a short line reads as a statement, unlike a name, a figure or a row of links."""
    words = _WORD.findall(text)
    if len(words) == 1 and words[0].endswith("ed"):
        return True
    plain = sum(not word[0].isupper() for word in words[1:])
    is_long = length_in_words(" ".join(words)) >= shortest
    return is_long and 2 * plain >= len(words) - 1 and len(_SEPARATOR.findall(text)) < 2


def without_figures(text: str) -> str:
    return known.TIME.sub(" ", _NUMBER.sub(" ", _CLOCK.sub(" ", fold(text))))
