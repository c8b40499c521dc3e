"""Read numbers and lists as people type them.

What cannot be read with certainty is passed on as it is, for the spec's model to refuse.
"""

import re
import unicodedata
from decimal import Decimal

_ABOUT = r"(?:(?:about|around|roughly|approx(?:imately|\.)?|ca\.?|[~≈〜約约]|حوالي) ?)?"
# Only what means a word, a step or a token: "2 pages" and "3000 characters" are other lengths.
_UNIT = (
    "(?: ?(?:words?|steps?|tokens?|wörter|worte|mots|palabras|palavras|parole|woorden|слов[ао]?"
    "|単語|語|ワード|[词詞]|단어|كلمة|كلمات))?"
)
_GROUPED = r"[1-9]\d{0,2}(?P<mark>[,. _'\u2019\u066c\u060c\u3001])(?:\d{2,3}(?P=mark)){0,4}\d{3}"
_SCALED = r"(?P<scaled>\d{1,6}(?:[.,]\d\d?)?) ?(?P<scale>[km])"
_COUNT = re.compile(rf"{_ABOUT}(?:(?P<whole>\d{{1,18}}|{_GROUPED})|{_SCALED}){_UNIT}")
_SCALES = {"k": 10**3, "m": 10**6}
_TIME_UNITS = {"h": "hours?|hrs?", "m": "minutes?|mins?", "s": "seconds?|secs?"}
_BULLET = re.compile(r"(?:[-*+•]|#{1,6})\s+")
_LIST_MARKER = re.compile(r"[-*+•]|\d{1,3}[.)]")
_URL = re.compile("https?://", re.IGNORECASE)


def count(text: str) -> int | str:
    """Such as "1,500", "1.500", "about 1 500 words" or "200k", in any script's digits."""
    if not (found := _COUNT.fullmatch(_plain(text))):
        return text
    if found["whole"]:
        return int(re.sub(r"\D", "", found["whole"]))
    return int(Decimal(found["scaled"].replace(",", ".")) * _SCALES[found["scale"]])


def amount(text: str) -> str:
    """Such as "0,50" or ".5". "1,000" may be one or a thousand, and stays as it is."""
    plain = _plain(text).replace("\u066b", ".")
    if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain):
        plain = plain.replace(",", ".")
    return f"0{plain}" if plain.startswith(".") else plain


def duration(text: str) -> str:
    """Such as "30 min" or "1 hour 30 minutes"."""
    plain = re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", _plain(text))
    for unit, spellings in _TIME_UNITS.items():
        plain = re.sub(rf"(?:{spellings})\.?", unit, plain)
    return re.sub(r" (?=[hms])|(?<=[hms]),? (?:and )?", "", plain)


def headings(text: str) -> list[str]:
    """One a line, without bullets. A number may belong to its heading, and stays."""
    lines = (line.strip() for line in text.splitlines())
    return [line[bullet.end() :] if (bullet := _BULLET.match(line)) else line for line in lines if line]


def urls(text: str) -> list[str]:
    """Apart by spaces or lines. A comma ends a URL only if no more of it follows."""
    words = (word.rstrip(",;").strip('<>"“”') for word in _visible(text).split())
    return [word for word in words if word and not _LIST_MARKER.fullmatch(word)]


def addresses(text: str) -> list[str]:
    """URLs, and the names of files. A name may hold spaces, and so has a line of its own."""
    return [it for line in headings(text) for it in (urls(line) if _URL.search(line) else [line])]


def names(text: str) -> list[str]:
    """Of servers or ConfigMaps, which have only small letters."""
    words = re.split("[ ,;\u3001\u060c]+", _plain(text))
    return list(dict.fromkeys(word for it in words if (word := it.strip("\"'`[]"))))


def _visible(text: str) -> str:
    """Without the marks of direction and the zero-width spaces that come along with pasted text."""
    return "".join(it for it in text if unicodedata.category(it) != "Cf")


def _plain(text: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", _visible(text)).lower().split())
    return re.sub(r"\d", lambda digit: str(int(digit[0])), folded)
