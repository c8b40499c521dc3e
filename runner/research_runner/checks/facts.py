"""What code can look for on a page to test a claim: its numbers, quotations and words."""

import re
from dataclasses import dataclass

from research_core.prose.scripts import fold, length_in_words
from research_runner.passages import numbers
from research_runner.passages.english import FILLERS
from research_runner.passages.index import terms
from research_runner.passages.words import is_function_word, words

_QUOTED = re.compile(
    r'(?<![A-Za-z\d])"([^"]{1,1000})"|[“„]([^“”„]{1,1000})[”“]|«([^«»]{1,1000})»|「([^「」]{1,1000})」'
    r"|『([^『』]{1,1000})』|(?<!\w)‘([^‘]{1,1000}?)’(?!\w)|(?<!\w)'(?=\w)([^']{1,1000})'(?!\w)"
)
_OMISSION = re.compile(r"\.\.\.|…|\[[^\[\]]{0,80}\]")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")
_NOT_LETTERS = re.compile(r"[\W_]+")
_NAME = re.compile(r"[A-Za-z][A-Za-z_\d]{2,}")
_SHORTEST_QUOTATION = 2
_CHUNK = 50_000


@dataclass(frozen=True)
class Facts:
    terms: frozenset[str]
    """Everything to look up in an index."""
    words: dict[str, str]
    """Each content word by its term."""
    names: frozenset[str]
    """The terms of words that translation leaves alone: proper names and identifiers."""
    sure_names: frozenset[str]
    """The names that do not owe their capital letter to the start of a sentence or a cell."""
    numbers: list[numbers.Number]
    quotations: list[str]


def of(claim: str) -> Facts:
    stated = numbers.stated(claim)
    quoted = (match[match.lastindex or 0] for match in _QUOTED.finditer(claim))
    names = [match for match in _NAME.finditer(claim) if _is_name(match[0])]
    # Numbers have a rule of their own.
    ignored = FILLERS.union(word for number in stated for _, word in words(number.written))
    return Facts(
        terms=terms(claim).union(*(number.terms for number in stated)),
        words={term: word for term, word in key_words(claim).items() if word not in ignored},
        names=frozenset(term for name in names for term in key_words(name[0])),
        sure_names=frozenset(term for name in names if not _opens(name) for term in key_words(name[0])),
        numbers=stated,
        quotations=[text for text in quoted if _is_quotation(text)],
    )


def key_words(text: str) -> dict[str, str]:
    return {term: word for term, word in words(fold(text)) if not is_function_word(word)}


def _opens(word: re.Match[str]) -> bool:
    """Whether the word begins a sentence or a table cell."""
    before = word.string[max(0, word.start() - 4) : word.start()].rstrip(' "“‘(')
    return not before or before[-1] in ".!?:|"


def _is_quotation(text: str) -> bool:
    """Whether text in quotation marks is someone's words, as opposed to a term or the title of a work."""
    initials = [word[0] for word in text.split() if word[0].isalpha() and not is_function_word(fold(word))]
    initials = [word[0] for word in text.split() if len(word) > 3 and not is_function_word(word)] or initials
    is_title = bool(initials) and not text.isupper() and all(map(str.isupper, initials))
    return length_in_words(text) >= _SHORTEST_QUOTATION and not is_title


def _is_name(word: str) -> bool:
    return "_" in word or not word.islower()


def letters(text: str) -> str:
    """Only the letters and digits, so that spacing, punctuation and markup spoil no quotation."""
    text = _LINK_TARGET.sub("", text)
    return "".join(_NOT_LETTERS.sub("", fold(text[at : at + _CHUNK])) for at in range(0, len(text), _CHUNK))


def is_quoted(quotation: str, page_letters: str) -> bool:
    """Whether the page has the quotation's parts in order; "..." and "[words]" may stand for anything."""
    at = 0
    for part in map(letters, _OMISSION.split(quotation)):
        at = page_letters.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return True
