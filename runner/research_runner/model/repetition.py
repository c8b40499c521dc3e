"""Find where a model fell into repeating itself, and keep one copy."""

import re
from dataclasses import dataclass

# A sentence or a line, with the citations after its full stop.
_UNIT = re.compile(r".+?(?:[.!?](?: ?\[\d+\])*(?=\s)|[。！？]|$)\s*|\s+", re.MULTILINE)
_NUMBERING = re.compile(r"\A[\s#*-]*(?:\d+[.)]\s)?")
_TAIL = 40
_SHORTEST_LOOP = 400  # characters
# A text that ran into the output limit is suspect already. One that ended by itself may just repeat a row.
_REPEATS_IF_CUT_OFF, _REPEATS = 4, 20


@dataclass(frozen=True)
class Unlooped:
    text: str
    ends_in_loop: bool
    """Whether the model was still repeating itself when it was cut off."""


def unloop(text: str, *, cut_off: bool) -> Unlooped:
    kept, ends_in_loop = _without_repeated_sentences(text, cut_off=cut_off)
    if cut_off and not ends_in_loop and (start := _periodic_tail(kept)) is not None:
        return Unlooped(kept[:start].rstrip(), True)
    return Unlooped(kept, ends_in_loop)


def _without_repeated_sentences(text: str, *, cut_off: bool) -> tuple[str, bool]:
    units = _UNIT.findall(text)
    unfinished = units.pop() if cut_off and units else ""
    kept: list[str] = []
    seen: set[str] = set()
    repeats: list[tuple[str, str]] = []
    in_code = False

    def is_loop(least: int) -> bool:
        is_long = sum(len(unit) for unit, _ in repeats) >= _SHORTEST_LOOP
        return is_long and len(repeats) >= max(least, 2 * len({key for _, key in repeats}))

    for unit in [*units, None]:
        key = _NUMBERING.sub("", unit or "").strip()
        if unit is not None and key in seen and not key.startswith("```"):
            repeats.append((unit, key))
            continue
        if unit is None and cut_off and is_loop(_REPEATS_IF_CUT_OFF):
            return "".join(kept).rstrip(), True
        if in_code or not is_loop(_REPEATS):
            kept += [repeated for repeated, _ in repeats]
        else:  # the last copy's white space says whether a paragraph ends there
            kept[-1] = kept[-1].rstrip() + repeats[-1][0][len(repeats[-1][0].rstrip()) :]
        repeats.clear()
        seen.add(key)
        kept.append(unit or "")
        in_code ^= key.startswith("```")
    return "".join(kept) + unfinished, False


def _periodic_tail(text: str) -> int | None:
    """Where the second copy begins, if the text ends in a few characters over and over."""
    earlier = text.rfind(text[-_TAIL:], 0, len(text) - 1)
    if earlier < 0:
        return None
    period, start = len(text) - _TAIL - earlier, earlier
    while start and text[start - 1] == text[start - 1 + period]:
        start -= 1
    return start + period if len(text) - start >= max(_SHORTEST_LOOP, _REPEATS_IF_CUT_OFF * period) else None
