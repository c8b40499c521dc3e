"""Put words back in reading order, where a file draws raised text or symbols after the rest of a line."""

from itertools import product

from research_runner.tools.extract.pdf.words import Word

_TILE = 12  # words are looked up by where they end, in squares of this many points
_LONGEST_LINE = 150  # in words


def with_gaps_filled(words: list[Word]) -> list[Word]:
    """A word that lies in a gap of the line that is being drawn goes into that gap."""
    ordered: list[Word] = []
    for index, word in enumerate(words):
        at, slack = len(ordered), 0.1 * word.size
        if ordered and ordered[-1] is not words[index - 1]:  # the space before it was that of a moved word
            word.follows_space = abs(word.left - ordered[-1].right) > slack
        if not ordered or word.right - slack >= ordered[-1].left:
            ordered.append(word)
            continue
        first = max(at - _LONGEST_LINE, 0)
        while at > first and word.right - slack < ordered[at - 1].left and _is_level(ordered[at - 1], word):
            at -= 1
        before = ordered[at - 1] if at else None
        if at < len(ordered) and before and _is_level(before, word) and before.right - slack < word.left:
            word.follows_space = word.left - before.right > slack
            ordered[at].follows_space = ordered[at].left - word.right > slack
            ordered.insert(at, word)
        else:
            ordered.append(word)
    return ordered


def _is_level(word: Word, other: Word) -> bool:
    return word.turns == other.turns and abs(word.baseline - other.baseline) < 0.1 * word.size


def with_scripts_in_place(words: list[Word]) -> list[Word]:
    # A denominator, or an index under an exponent, is beside the word before the last.
    strays = [
        word
        for at, word in enumerate(words)
        if len(word.text) < 5 and not any(_is_beside(it, word) for it in words[max(at - 2, 0) : at])
    ]
    ends: dict[tuple[int, int], list[Word]] = {}
    for word in words if strays else ():
        ends.setdefault((int(word.right // _TILE), int(word.baseline // _TILE)), []).append(word)
    scripts: dict[int, Word] = {}
    for stray in strays:
        x, y = int(stray.left // _TILE), int(stray.baseline // _TILE)
        for word in (
            it for tile in product((x - 1, x, x + 1), (y - 1, y, y + 1)) for it in ends.get(tile, ())[:20]
        ):
            is_smaller = stray.size < 0.9 * word.size and abs(stray.left - word.right) < 0.2 * word.size
            if is_smaller and _is_beside(word, stray) and id(word) not in scripts:
                scripts[id(word)] = stray
                break
    moved = set(map(id, scripts.values()))
    ordered = []
    for word in words:
        following = None if id(word) in moved else word
        while following is not None:
            ordered.append(following)
            following = scripts.get(id(following))
            if following is not None:
                following.follows_space = False
    return ordered


def _is_beside(before: Word, word: Word) -> bool:
    size = before.size
    return abs(word.baseline - before.baseline) < 0.7 * size and -2 * size < word.left - before.right < size
