"""Read asterisks as a model means them, where CommonMark would not.

CommonMark sees no emphasis in `これは**「重要」**です` or `**Note:**text`, since its rules count on spaces
between words. And it sees some in `2*3*4`, which would be published as 234.
"""

import re
from collections.abc import Callable

from markdown_it.rules_inline import StateInline

from research_core.prose.scripts import is_unspaced

Rule = Callable[[StateInline, bool], bool]

_WIDE_PUNCTUATION = re.compile("[\u3001-\u303f\uff01-\uff65]")
_PRODUCT = re.compile(r"[A-Za-z\d]\*[A-Za-z\d]|[A-Za-z\d]\*\*\d|\d\*\*[A-Za-z]", re.ASCII)
_CLOSES_A_PHRASE = re.compile(r"[:.!?%)\"”»]\*{2,3}[^\W\d]")


def as_meant(rule: Rule) -> Rule:
    """Wrap markdown-it's rule for a run of delimiters, and correct what it says the run can do."""

    def corrected(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        run = state.src[start : state.pos]
        before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
        is_wide = run[0] != "_" and any(
            is_unspaced(it) or _WIDE_PUNCTUATION.match(it) for it in before + after
        )
        is_product = _PRODUCT.fullmatch(before + run + after) is not None
        closes_a_phrase = _CLOSES_A_PHRASE.fullmatch(before + run + after) is not None
        for delimiter in state.delimiters[known:]:
            delimiter.open = (delimiter.open or (is_wide and not after.isspace())) and not is_product
            delimiter.close = delimiter.close or (is_wide and not before.isspace()) or closes_a_phrase
        return True

    return corrected
