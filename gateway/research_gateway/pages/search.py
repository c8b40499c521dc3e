"""Find words in a text, however either was typed.

`prose.scripts.fold` drops every mark. Here only accents and optional vowels go, because in Japanese, Thai and
the Indic scripts another mark makes another word.
"""

import re
import unicodedata

from research_core.prose.scripts import Translation

_OPTIONAL_MARK = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"  # accents
    "\u0591-\u074a\u0898-\u08ff"  # the vowels of Hebrew, Arabic and Syriac
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # variation selectors
)
# What Unicode does not decompose: the form that is compared, and the characters that stand for it.
_VARIANTS = {
    "ae": "æ",
    "d": "đð",
    "h": "ħ",
    "i": "\u0131",
    "l": "ł",
    "o": "ø",
    "oe": "œ",
    "th": "þ",
    "\N{ARABIC LETTER ALEF}": "\u0671\u0672\u0673",
    "\N{ARABIC LETTER HEH}": "\u0629\u06be\u06c1\u06c3\u06d5",
    "\N{ARABIC LETTER KAF}": "\u06a9\u06aa",
    "\N{ARABIC LETTER YEH}": "\u0649\u06cc",
    "\u3099": "\u309b",  # kana's voicing marks, typed as characters of their own
    "\u309a": "\u309c",
    "'": "\u2018\u2019\u201a\u201b\u2032\u02bb\u02bc\u05f3\u00b4`",
    "-": "\N{MINUS SIGN}",
    "?": "\N{ARABIC QUESTION MARK}",
    ",": "\N{ARABIC COMMA}\N{IDEOGRAPHIC COMMA}",
    "": '"“”„‟«»\u2033\u05f4「」『』\N{ARABIC TATWEEL}',
}
_PLAIN = {char: plain for plain, variants in _VARIANTS.items() for char in variants}
_MANY_MARKS = re.compile(r"[^\w\s]{30}")


def _fold_character(char: str) -> str:
    if char in _PLAIN:
        return _PLAIN[char]
    if (parts := unicodedata.normalize("NFKD", char)) != char:
        return unicodedata.normalize("NFC", "".join(map(_fold_character, parts)))
    match unicodedata.category(char):
        case "Nd":
            return str(unicodedata.digit(char))
        case "Pd":
            return "-"
        case "Cf":
            return ""
        case "Mn" | "Me" if _OPTIONAL_MARK.match(char):
            return ""
    lower = char.casefold()
    return char if lower == char else "".join(map(_fold_character, lower))


_FOLDING = Translation(_fold_character)


def fold(text: str) -> str:
    folded = text.translate(_FOLDING)
    if unicodedata.is_normalized("NFC", folded):
        return folded
    # Composing joins a kana to its voicing mark. It takes quadratic time in a run of marks, so those are cut.
    return unicodedata.normalize("NFC", _MANY_MARKS.sub("\\g<0>\N{COMBINING GRAPHEME JOINER}", folded))


class Search:
    def __init__(self, query: str) -> None:
        self._words = set(fold(query).split())

    def finds(self, text: str) -> bool:
        """Whether the text has every word, whole or as part of a longer one."""
        folded = fold(text) if self._words else ""
        return all(word in folded for word in self._words)
