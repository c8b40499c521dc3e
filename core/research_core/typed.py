"""Read numbers and lists as people type them.

What cannot be read with certainty is passed on as it is, and validation then refuses it. Parsers such as
Babel's need to be told the locale, which a form does not know.
"""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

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
# A sign that can also begin a word needs a space after it. Word's own bullets are in the private use area.
BULLET = r"[-*+·\u2013\u2014](?:\s+|$)|[•◦▪‣●■・\uf0a7\uf0b7]\s*"
_HEADING_MARKER = re.compile(rf"{BULLET}|#{{1,6}}\s+")
_LIST_MARKER = re.compile(rf"{BULLET}|\(?\d{{1,3}}[.)](?:\s+|$)")
_URL = re.compile("https?://", re.IGNORECASE)
_BEFORE_NEXT_URL = re.compile("[,;\u3001\u060c](?=https?://)", re.IGNORECASE)
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\((https?://[^\s\[\]]+)\)", re.IGNORECASE)
JOINERS = "\u200c\u200d"  # part of the spelling in Persian and the Indic scripts
_BLANKS = " \t\u00a0\u3000\u200b\u200e\u200f\u2060\ufeff"
_PIECE_LENGTH = 500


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


def trimmed(line: str) -> str:
    """Without the spaces at its ends, the invisible ones of pasted text too."""
    return line.strip().strip(_BLANKS).strip()


def headings(text: str) -> list[str]:
    """One a line, without bullets. A number may belong to its heading, and stays."""
    lines = (_without(_HEADING_MARKER, trimmed(line)) for line in text.splitlines())
    return [line for line in lines if line]


def urls(text: str) -> list[str]:
    """Split at spaces and lines. A comma splits only at a word's end, or before another URL."""
    words = _MARKDOWN_LINK.sub(r" \1 ", visible(text, keep=JOINERS)).split()
    pieces = (_without(_LIST_MARKER, it) for word in words for it in _adjoining_urls(word))
    return [url for it in pieces if (url := it.rstrip(",;\u3001\u060c").strip(f'<>"“”{JOINERS}'))]


def domains(text: str) -> list[str]:
    """Split at commas, spaces and lines. A lone "*" or "or" stays, for the check of domain rules to name."""
    lines = (_without(_LIST_MARKER, line) or line for line in map(trimmed, text.splitlines()))
    words = " ".join(lines).replace(",", " ").split()
    return [it for at, it in enumerate(words, 1) if it.lower() not in ("and", "or") or at in (1, len(words))]


def addresses(text: str) -> list[str]:
    """URLs, and the names of files. A name may hold spaces, and so has a line of its own."""
    return [it for line in headings(text) for it in (urls(line) if _URL.search(line) else [line])]


def names(text: str) -> list[str]:
    """The names of MCP servers or ConfigMaps, in lower case."""
    words = re.split("[ ,;\u3001\u060c]+", _plain(text))
    return list(dict.fromkeys(word for it in words if (word := it.strip("\"'`[]"))))


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Normalize piece by piece, since a long run of combining marks takes quadratic time."""
    pieces = (text[at : at + _PIECE_LENGTH] for at in range(0, len(text), _PIECE_LENGTH))
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)


def _without(marker: re.Pattern[str], line: str) -> str:
    return line[found.end() :] if (found := marker.match(line)) else line


def _adjoining_urls(word: str) -> list[str]:
    """A URL that has another in its query may have a list of them there."""
    pieces = _BEFORE_NEXT_URL.split(word)
    return [word] if pieces[0].count("://") > 1 else pieces


def visible(text: str, keep: str = "") -> str:
    """Without the marks of direction and the zero-width spaces that come along with pasted text."""
    return "".join(it for it in text if it in keep or unicodedata.category(it) != "Cf")


def _plain(text: str) -> str:
    folded = " ".join(normalized("NFKC", visible(text)).lower().split())
    return re.sub(r"\d", lambda digit: str(int(digit[0])), folded)
