"""The language tag and direction to declare for a text, on which fonts, hyphens and screen readers depend."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from research_core.prose import languages
from research_core.prose.scripts import length_in_words

_RIGHT_TO_LEFT = {"ARABIC", "HEBREW", "SYRIAC", "THAANA", "NKO"}
_ONLY_LANGUAGE = {
    "KANA": "ja",
    "HANGUL": "ko",
    "HEBREW": "he",
    "GREEK": "el",
    "THAI": "th",
    "LAO": "lo",
    "KHMER": "km",
    "MYANMAR": "my",
    "BENGALI": "bn",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "KANNADA": "kn",
    "MALAYALAM": "ml",
    "SINHALA": "si",
    "TAMIL": "ta",
    "TELUGU": "te",
    "ARMENIAN": "hy",
    "GEORGIAN": "ka",
    "ETHIOPIC": "am",
    "THAANA": "dv",
}
# Of languages that share a script or their function words, what is common in one and rare in the others.
# The first is taken where there is no sign.
_SIGNS = {
    "ARABIC": {"ar": "[ةيكىإ]", "fa": "[یکپچژگ]", "ur": "[یکپچژگٹڈڑںےہھ]"},
    "CYRILLIC": {"ru": "[ыэё]", "uk": "[іїєґ]", "bg": "ъ", "sr": "[ђјљњћџ]", "kk": "[әғқңөұүыі]"},
    "DEVANAGARI": {"hi": "है|और", "mr": "आहे|आणि|ळ", "ne": "छ।|छन्|हरू"},
    "scandinavian": {"sv": "[äö]", "da": r"\b(?:af|at|efter)\b|øj", "nb": r"\b(?:av|å|etter)\b|øy"},
}
_LONGEST = 3000  # characters, which are enough to tell the language
_LATIN_WORD = re.compile("[0-9A-Za-z_À-ÖØ-öø-ɏḀ-ỿ]+")
_NOT_PROSE = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Locale:
    tag: str = ""
    """As in BCP 47, such as `ar` or `zh-Hant`. Empty if the text does not tell."""
    script: str = field(default="LATIN", compare=False)
    """The first word of its letters' Unicode names, such as ARABIC or CJK."""
    direction: Literal["ltr", "rtl"] = "ltr"

    def of_own_text(self, text: str) -> "Locale":
        """The locale of a heading, paragraph or cell, in a report that has this one.

        One word in the report's script keeps it there, however many Latin names it has, and whichever comes
        first. A line of names alone has no tag.
        """
        own, text = of(text), text[:_LONGEST]
        if own is None:
            return self
        if own.script == self.script:
            # A sentence is too short to tell two languages of a script apart, but our notices are English.
            hits = languages.function_words_in(text) if own.tag == "en" else Counter[str]()
            return own if hits["en"] > hits[self.tag] + 2 else self
        is_ours = _is_mostly_latin(text) if self.script == "LATIN" else _has_letters_of(text, self.script)
        return self if is_ours else own

    def of_quotation(self, text: str) -> "Locale":
        """The locale of a source's title or passage, which may be in any language."""
        own = of(text)
        # A Japanese title often has no kana to tell it from Chinese.
        if own is None or (own.script, self.script) == ("CJK", "KANA"):
            return self
        return own


ENGLISH = Locale("en")


def of(text: str) -> Locale | None:
    """None for a text without letters."""
    text = _NOT_PROSE.sub(" ", text[:_LONGEST])
    script = _script(text)
    return None if script is None else _in_script(script, text)


def of_most(paragraphs: Iterable[str]) -> Locale:
    """The locale of most of the words. A paragraph counts as a whole, so quotations and names do not win."""
    texts: dict[str, list[str]] = {}
    votes: Counter[str] = Counter()
    for paragraph in (_NOT_PROSE.sub(" ", it[:_LONGEST]) for it in paragraphs):
        if script := _script(paragraph):
            texts.setdefault(script, []).append(paragraph)
            is_only_names = script == "LATIN" and not languages.function_words_in(paragraph)
            votes[script] += 1 if is_only_names else 1 + length_in_words(paragraph)
    if not votes:
        return Locale()
    script = votes.most_common(1)[0][0]
    return _in_script(script, " ".join(texts[script])[: 10 * _LONGEST])


def as_asked(found: Locale, question: str, headings: Iterable[str]) -> Locale:
    """`found`, unless a report's headings and table headers show that it is in the question's language.

    Its claims may be little but Latin names and figures, or Japanese without kana.
    """
    asked, text = of(question), " ".join(headings)[:_LONGEST]
    if asked is None or found.script not in ("LATIN", "CJK") or asked.script in ("LATIN", found.script):
        return found
    agrees = of(text) is not None and asked.of_quotation(text).script == asked.script
    # A Chinese answer to a Japanese question has simplified characters, which Japanese encodings lack.
    is_chinese = found.script == "CJK" and _size_in(text, "gb2312") > _size_in(text, "cp932")
    return asked if agrees and not is_chinese else found


def _script(text: str) -> str | None:
    """The script of the sentence itself, leaving aside names and identifiers, which are Latin anywhere."""
    rest = _LATIN_WORD.sub(" ", text)
    # Korean and Japanese both borrow Chinese characters.
    other = min(languages.scripts_of(rest) - {"LATIN"}, key=lambda it: (it == "CJK", it), default=None)
    latin = [word for word in _LATIN_WORD.findall(text) if not word.isdigit()]
    if other is None or not latin:
        return other or ("LATIN" if any(map(str.isalpha, text)) else None)
    ordinary = {word for word in latin if word.isalpha() and word.islower()}
    is_a_sentence = bool(languages.function_words_in(" ".join(latin)))
    # One letter by itself is a symbol, such as π.
    others = length_in_words(" ".join(re.findall(r"[^\W\d_]{2,}", rest)))
    return "LATIN" if not others or (len(latin) if is_a_sentence else len(ordinary)) > others else other


def _in_script(script: str, text: str) -> Locale:
    return Locale(_tag(script, text), script, "rtl" if script in _RIGHT_TO_LEFT else "ltr")


def _tag(script: str, text: str) -> str:
    if script == "CJK":
        return "zh-Hant" if _size_in(text, "big5") > _size_in(text, "gb2312") else "zh"
    group = script
    if script == "LATIN":
        group = next((name for name, _ in languages.function_words_in(text).most_common(1)), "")
        if group not in _SIGNS:
            return group
    signs = _SIGNS.get(group)
    if signs is None:
        return _ONLY_LANGUAGE.get(script, "")
    return max(signs, key=lambda tag: len(re.findall(signs[tag], text)))


def _size_in(text: str, encoding: str) -> int:
    """The more of the text's characters an encoding has, the likelier is its language."""
    return len(text.encode(encoding, "ignore"))


def _has_letters_of(text: str, script: str) -> bool:
    names = ("HIRAGANA", "KATAKANA", "CJK") if script == "KANA" else (script,)
    return any(char.isalpha() and unicodedata.name(char, "").startswith(names) for char in set(text))


def _is_mostly_latin(text: str) -> bool:
    return len(_LATIN_WORD.findall(text)) > length_in_words(_LATIN_WORD.sub("", text))
