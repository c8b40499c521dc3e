"""Tell numbers in brackets that are a sentence's own, such as `[404]` or `x[1]`, from a citation.

A source's number is a citation unless its neighbours show otherwise. Any other number is one only where
a citation would stand, so that a source that the model made up still fails its claim.
"""

import re
from collections.abc import Collection, Sequence

from research_core.prose.sentences import CLOSERS, STOPS

CONTEXT = 60
"""How many characters on either side matter."""

_NEAR = 5  # past the last source: a model that miscounts, or a page that has since been excluded
_IMPLAUSIBLE = 100
_PLAIN = re.compile(r"\[[\d ,;–—~-]+\](?: ?[–-] ?\[\d+\])?")
_MORE_MARKERS = re.compile(r"(?:,? ?\[[\d ,;–-]{1,20}\])*")
_CITED_ITSELF = re.compile(r"(?:\[\d+\])* \[\d")
_ENDS_A_CLAUSE = re.compile(
    rf" ?(?:\Z|[{STOPS}{CLOSERS},;:，、；：—(]|\n(?![a-z])"
    r"|(?:and|but|while|whereas|although|because|which|so)\b)"
)
_AFTER_A_SENTENCE = re.compile(rf"[{STOPS}][{CLOSERS}]{{0,3}} ?\Z")
_IDENTIFIER = re.compile(r"(?<![\w'’/.-])(?<!\d )[A-Za-z_][A-Za-z_\d.]*(?<!\.)\Z")
_VARIABLE = re.compile(r"[a-z]|(?:\w+\.)*(?:arr|argv|args|xs|ys|vec|buf|lst|nums|idx|df)\d?")
_INDEXED = re.compile(r"[A-Za-z_](?:\[(?:\d+|[ijk])\])+\Z")
_OPERATOR = re.compile(r" ?(?:[=+*<>]=?) ?[\w\"'(-]|\.[a-z_]{2,}[(_]")
_IN_A_MATRIX = re.compile(r"\[\[[\d ,.\[\]-]+\],? ?\Z")
_SURELY_VALUES = re.compile(
    r"(?:\b(?:an?|the) (?:scale|interval|range|array|vector|tuple)"
    r"|\b(?:scale|range|interval|shape) of|=) ?\Z",
    re.IGNORECASE,
)
_LIKELY_VALUES = re.compile(
    r"\b(?:scale|interval|range|array|list|vector|tuple|shape|set|sequence|ports|values|indices|returns|"
    r"prints|gives|yields|is|are|be|becomes) \Z",
    re.IGNORECASE,
)
_NAMES_A_NUMBER = re.compile(
    r"\b(?:is|was|equals|(?<!according )to|of|at|returns|prints|port|code|error|status|exit|index|element|"
    r"item|line|row|column|pin|bit|byte|slot|field|value|number|key|option|step|tag|label) \Z",
    re.IGNORECASE,
)
_PREPOSITION = re.compile(r"\b(?:in|with|as|than|between) \Z")
_RATING = re.compile(r"\[1 ?[-–] ?(?:5|7|10)\]")


def is_own_text(
    marker: str, ids: Sequence[int], known: Collection[int], *, before: str, after: str, is_spaced: bool
) -> bool:
    """`is_spaced` says that the line has a citation with a space before it, as an index has not."""
    if not _PLAIN.fullmatch(marker):
        return False  # no one writes a value as [^1] or 【1】
    beyond = after[next(_MORE_MARKERS.finditer(after)).end() :]
    ends_a_clause = _ENDS_A_CLAUSE.match(beyond) is not None
    is_cited_itself = _CITED_ITSELF.match(after) is not None
    has_words_after = beyond[:2].strip().isalpha()
    if _is_an_index(before, after, may_be_any_word=is_spaced and (has_words_after or is_cited_itself)):
        return True
    if len(ids) > 1 and _are_values(marker, ids, before, after, goes_on=is_cited_itself or not ends_a_clause):
        return True
    unknown, last = [it for it in ids if it not in known], max(known, default=0)
    if not unknown or max(unknown) < last:
        return False
    if max(unknown) >= max(_IMPLAUSIBLE, 2 * last):
        return True
    if _AFTER_A_SENTENCE.search(before) or not before.strip():
        return max(unknown) > last + _NEAR and after[:2].strip().islower()
    if max(unknown) <= last + _NEAR:
        return not ends_a_clause and _NAMES_A_NUMBER.search(before) is not None
    is_far_list = len(ids) > 1 and max(unknown) > last + 4 * _NEAR and min(ids) > last + _NEAR
    is_named = bool(_NAMES_A_NUMBER.search(before) or _PREPOSITION.search(before))
    return is_far_list or not ends_a_clause or (is_named and (is_cited_itself or beyond[:1] != "."))


def _is_an_index(before: str, after: str, *, may_be_any_word: bool) -> bool:
    if _INDEXED.search(before):
        return True
    name = _IDENTIFIER.search(before)
    if name is None:
        return False
    is_a_word = name[0].istitle() and len(name[0]) > 1
    return bool(_VARIABLE.fullmatch(name[0]) or _OPERATOR.match(after) or (may_be_any_word and not is_a_word))


def _are_values(marker: str, ids: Sequence[int], before: str, after: str, *, goes_on: bool) -> bool:
    is_a_row = (before.endswith("[") and re.match(r",? ?\[", after)) or _IN_A_MATRIX.search(before)
    if _RATING.fullmatch(marker) and before.endswith("scale ") and not before.endswith(" at scale "):
        return True
    is_printed = "  " in marker or (len(ids) > 2 and len(set(ids)) < len(ids))
    return bool(
        is_a_row or is_printed or _SURELY_VALUES.search(before) or (goes_on and _LIKELY_VALUES.search(before))
    )
