"""Turn glyphs as they are drawn into text as it is typed: accents, and right-to-left writing."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from research_runner.tools.extract.pdf.words import ACCENTS, RIGHT_TO_LEFT, Word

_DOTTED = str.maketrans("ıȷ", "ij")
_MIRRORED = str.maketrans("()[]", ")(][")
_LONGEST_LINE = 150  # in pieces of words
_LAM_ALEF = re.compile("ل[اأإآ]")
_LEFT_TO_RIGHT = re.compile(r"[A-Za-zÀ-ÿ\d]")
# These match a string with a letter for each glyph: L is left-to-right, R right-to-left, d a digit.
_LATIN_RUN = re.compile(r"[Ld]+(?:[.,:/-][Ld]+|(?<=L)[^RLd]{1,3}[Ld]+)*")
_ARABIC_RUN = re.compile(r"R+(?:[^RL]{1,20}R+)*")


def with_accents(words: list[Word]) -> list[Word]:
    """Put each loose accent on its letter. TeX draws it separately, and PDFium may list it anywhere."""
    kept: list[Word] = []
    for at, word in enumerate(words):
        if word.text not in ACCENTS or not any(_put_accent(it, word) for it in _nearest(words, at)):
            kept.append(word)
        elif at + 1 < len(words) and words[at + 1].left < word.right:
            words[at + 1].follows_space = word.follows_space
        elif at + 1 < len(words) and at and words[at + 1].left - words[at - 1].right < 0.1 * word.size:
            words[at + 1].follows_space = False
    return kept


def _nearest(words: list[Word], at: int) -> Iterator[Word]:
    yield from words[at + 1 : at + 3]
    yield from reversed(words[max(at - _LONGEST_LINE, 0) : at])


def _put_accent(word: Word, accent: Word) -> bool:
    x = (accent.left + accent.right) / 2
    if not (word.left < x < word.right and abs(word.baseline - accent.baseline) < 0.5 * word.size):
        return False
    at = int((x - word.left) / (word.right - word.left) * len(word.text))
    if min(x - word.left, word.right - x) < 0.45 * word.size:  # letters differ in width
        at = 0 if x - word.left < word.right - x else len(word.text) - 1
    letter = word.text[at : at + 1]
    if not letter.isalpha() or letter in ACCENTS:
        return False
    accented = unicodedata.normalize("NFC", letter.translate(_DOTTED) + ACCENTS[accent.text])
    word.text = word.text[:at] + accented + word.text[at + 1 :]
    return True


def in_reading_order(characters: list[Word]) -> list[Word]:
    """The characters of a line with Arabic or Hebrew, as one word for each stretch between wide gaps."""
    glyphs = [_glyph(list(alike)) for _, alike in groupby(characters, lambda it: (it.left, it.right))]
    stretches: list[list[Word]] = []
    for glyph in sorted(_with_vowels(glyphs), key=lambda it: (it.left + it.right, it.text.isascii())):
        if not stretches or glyph.left - stretches[-1][-1].right > 1.5 * glyph.size:
            stretches.append([glyph])
            continue
        last = stretches[-1][-1]
        is_shifted = abs(glyph.baseline - last.baseline) > 0.2 * glyph.size
        would_fuse = is_shifted and (last.text + glyph.text).isdigit()
        turns_around = {_direction(last.text), _direction(glyph.text)} == {"L", "R"}
        if glyph.left - last.right > 0.2 * glyph.size or would_fuse or turns_around:
            stretches[-1].append(replace(glyph, text=" "))
        stretches[-1].append(glyph)
    words = [replace(it[0], text=_logical(it), right=it[-1].right, follows_space=True) for it in stretches]
    # Three or more are a table's row, which is looked for from left to right.
    return [it for it in (words if len(words) > 2 else words[::-1]) if it.text]


def _glyph(characters: list[Word]) -> Word:
    """Join the letters of one glyph, and undo PDFium's reversal of them in right-to-left text."""
    text = "".join(it.text if it.text >= " " else " " for it in characters)
    is_reversed = RIGHT_TO_LEFT.search(text) and not _LAM_ALEF.fullmatch(text)
    return replace(characters[0], text=text[::-1] if is_reversed else text)


def _with_vowels(glyphs: list[Word]) -> list[Word]:
    """A vowel sign joins the nearest letter."""
    letters = [it for it in glyphs if not unicodedata.combining(it.text[0])]
    for at, sign in enumerate(glyphs):
        if unicodedata.combining(sign.text[0]):
            near = [it for it in glyphs[max(at - 3, 0) : at + 4] if RIGHT_TO_LEFT.match(it.text[0])]
            if near := [it for it in near if it.text[0].isalpha()]:
                min(near, key=lambda it: abs(it.left + it.right - sign.left - sign.right)).text += sign.text
    return letters


def _logical(glyphs: list[Word]) -> str:
    """The line is read in its main direction, and each run of the other direction is turned around."""
    texts = [it.text for it in glyphs]
    kinds = "".join(map(_direction, texts))
    letters = re.sub("[^LR]", "", kinds) or "L"
    is_right_to_left = (
        letters[0] == "R" if letters[0] == letters[-1] else 2 * letters.count("R") >= len(letters)
    )
    for run in (_LATIN_RUN if is_right_to_left else _ARABIC_RUN).finditer(kinds):
        part = slice(*run.span())
        texts[part] = (
            texts[part][::-1] if is_right_to_left else [_logical(glyphs[part])] + [""] * (len(run[0]) - 1)
        )
    text = " ".join("".join(texts[::-1] if is_right_to_left else texts).split())
    # Files differ in whether they store a bracket's shape or its meaning.
    return (
        text.translate(_MIRRORED)
        if is_right_to_left and re.match(r"[^(\[]*[)\]].*[(\[]", text[:500])
        else text
    )


def _direction(text: str) -> str:
    if RIGHT_TO_LEFT.search(text):
        return "R"
    return "d" if text[0].isdigit() else "L" if _LEFT_TO_RIGHT.match(text) else text[0]
