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
_VERB = r"(?:is|was|are|were|has|have|had|will|does|did|now|no|only|\w+ed|\w+[^\Ws]s)"
_NOW = r" (?:now )?(?:\d\d?:\d\d|\w+day\b|-?\d+ ?°)"
_REFERS_BACK = re.compile(  # unlike "this page" and "it is Monday"
    rf"(?:^\W*|[,:;] |\d )(?:th(?:is|at|ese|ose|ey)|it) {_VERB}\b(?!{_NOW}| last )|\bthe above\b"
)
_SETS_A_VALUE = re.compile(r"\b(?:to|at|now) \d{1,3}(?:[.,]\d\d?)?\W*\Z")
_TELLS_THE_TIME = re.compile(rf"\W*(?:it|the time) is{_NOW}")
_HOURS = re.compile(r"(?<![\d:])\d\d?:\d\d ?[-–] ?\d\d?:\d\d")
_SHORT_DATE = re.compile(r"\d\d?/\d\d?/\d\d")
_LAST_NUMBER = re.compile(r"(?:(,|\bto|\bor)|:|\bis|\bare|\bnow) \d[\d.,]*\W*\Z")
_TITLE_END = re.compile(r"[:：?]| [–—-] ")
_PERIOD = re.compile(r" (?:now|today|(?:of the|this) (?:day|week|month))\Z")
_ID = re.compile(r"\b(?=\w{6})[a-z]*\d+[a-z]+\d\w*|(?<=[a-z\d]-)[a-z]\b")
_SEPARATOR = re.compile(r" ?[|·•›»→] ?| [>/–—-] ")


def is_stamp(text: str) -> bool:
    """Whether a line is only boilerplate. "Updated 3 May" is, and "Updated 3 May: the fee is 50" is not."""
    folded = fold(text).strip("*_ ")
    if len(text) > _LONGEST or "~~" in text or known.NOTICE.search(folded):
        return False
    if is_menu(_SEPARATOR.split(folded)):
        return True
    if known.FURNITURE.search(folded) or is_teaser_title(folded):
        return not may_overturn(known.FURNITURE.sub(" ", folded))
    if AMOUNT.search(folded) or _REFERS_BACK.search(folded):
        return False
    rest, clocks = _CLOCK.subn(" ", fold(_AUTHOR.sub(" ", text)))
    last_number = _LAST_NUMBER.search(rest)
    rest, counts = known.COUNTED.subn(" ", rest)
    rest, dated = known.DATED.subn(" ", rest)
    if not (counts or dated) and (text[-1] in STOPS or known.SINCE.search(folded) or _HOURS.search(folded)):
        return False
    if last_number and (last_number[1] or not counts):  # "Revised to 50", but not "Views: 50"
        return False
    rest = known.FILLER.sub(" ", rest)
    rest, times = known.TIME.subn(" ", rest)
    if any(word in _PRONOUNS or not is_function_word(word) for word in _WORD.findall(rest)):
        return False
    numbers = len(_NUMBER.findall(rest))
    # A bare "30 days" or "2019" is a value. A date has more parts.
    is_date = clocks + times + numbers > 2 or bool(
        clocks and (times or len(folded) > 7 or _SHORT_DATE.match(folded))
    )
    if not (counts or dated or is_date) or is_label(folded):
        return False
    # Each number must belong to a date or a counter. One more is a fact, as in "Updated 3 May: now 50".
    has_bare_number = (is_date and not dated) or (dated and not (times or clocks or ":" in text))
    return numbers <= times + 2 * counts + bool(has_bare_number)


def is_apart(line: str) -> bool:
    """Whether a line without a full stop is whole, and not the start of a wrapped sentence."""
    folded = fold(line)
    return is_stamp(line) or is_aside_title(folded) or len(_SEPARATOR.findall(folded)) > 1


def is_menu(entries: Sequence[str]) -> bool:
    """Whether these entries, which must be folded, make up a navigation menu."""
    if any(length_in_words(it) > 4 or AMOUNT.search(it) for it in entries[:-1]):
        return False
    usual = [bool(known.MENU.fullmatch(it.strip("[]*: "))) for it in entries]
    is_labelled = is_label(entries[-1]) and not (usual[-1] and len(entries) > 1)
    return any(usual) and (usual[0] or sum(usual) > 1) and not is_labelled


def is_teaser_title(folded: str) -> bool:
    return known.TEASERS.fullmatch(_title(folded)) is not None


def is_site_talk(folded: str) -> bool:
    return bool(known.SITE_TALK.search(folded) or _TELLS_THE_TIME.match(folded))


def is_aside_title(folded: str) -> bool:
    """Whether a line starts with a title such as "Did you know?", which makes it all an aside."""
    return bool(_TITLE_END.search(folded) and known.ASIDES.fullmatch(_title(folded)))


def _title(folded: str) -> str:
    return _PERIOD.sub("", _TITLE_END.split(folded, 1)[0].strip("*_.!… "))


def tells_of_a_change(folded: str) -> bool:
    return known.CHANGE.search(folded.replace("last changed", "")) is not None


def is_label(folded: str) -> bool:
    """Whether a line has a word that ends or limits something, such as "deprecated" or "only"."""
    return tells_of_a_change(folded) or known.QUALIFIER.search(folded) is not None


def is_specific(folded: str) -> bool:
    return any(map(str.isdigit, folded)) or is_label(folded)


def may_overturn(folded: str) -> bool:
    """Whether a line may undo the text before it without sharing a word, as "This has ended" does."""
    return tells_of_a_change(folded) or bool(_REFERS_BACK.search(folded) or _SETS_A_VALUE.search(folded))


def is_dated_or_counted(text: str) -> bool:
    """Whether a text has a word such as "updated" or "views", and no price or percentage."""
    folded = fold(text)
    return not AMOUNT.search(folded) and bool(known.DATED.search(folded) or known.COUNTED.search(folded))


def is_phrase(text: str, shortest: int) -> bool:
    """Whether a short line reads as a statement, unlike a name, a figure or a row of links."""
    words = _WORD.findall(text)
    if 0 < len(words) < 4 and words[-1].lower().endswith("ed"):
        return True
    plain = sum(not word[0].isupper() for word in words[1:])
    is_long = length_in_words(" ".join(words)) >= shortest
    return is_long and 2 * plain >= len(words) - 1 and len(_SEPARATOR.findall(text)) < 2


def is_qualifier(text: str) -> bool:
    """Whether a short line gives a figure, a unit or a remark, as "Members: 30" and "(USD)" do."""
    is_one_entry = len(_SEPARATOR.findall(text)) < 2 and "://" not in text
    return is_one_entry and re.search(r"\d|\b[A-Z]{3}\b|\b[Pp]er |^\W{0,2}\(", text) is not None


def without_figures(text: str) -> str:
    return known.TIME.sub(" ", _NUMBER.sub(" ", _CLOCK.sub(" ", _ID.sub(" ", fold(text)))))
