"""Tell a report from a reply in which the model declines to write one, in any language."""

import re

from research_core.prose.scripts import length_in_words
from research_runner.passages import terms

_SHORT = 200  # words
_OPENING = 300  # characters
_SHARED_WORDS = 0.5
_REGRETS = re.compile(
    r"\b(?:i(?:['’]m| am)? (?:\w+ )?(?:sorry|afraid|apologi[sz]e|unable|not able)|sorry,|as an ai\b"
    r"|i (?:can(?:['’]|no)t|won['’]t|will not|must decline|have to decline|do(?:n['’]t| not) feel)"
    r"|tut mir leid|kann ich (?:\w+ ){0,4}nicht|ich kann (?:\w+ ){0,6}nicht|désolée?|je ne (?:peux|suis) pas"
    r"|lo siento|no puedo|desculpe|não posso|mi dispiace|non posso|het spijt me|nie mogę|не могу|извините"
    r"|üzgünüm|maaf)|抱歉|对不起|對不起|我(?:无法|無法|不能)|申し訳|お(?:手伝い|答え|応え)できません"
    r"|죄송|عذر|لا يمكنني",
    re.IGNORECASE,
)


def opens_with_regrets(text: str) -> bool:
    return _REGRETS.search(text, 0, _OPENING) is not None


def is_declining(text: str, *, claims: int, sources: str) -> bool:
    """Whether two signs of a refusal agree. One is not enough: a report may cite nothing, or admit a gap."""
    regrets = opens_with_regrets(text)
    if not regrets and claims:
        return False
    words = terms(text)
    is_empty = length_in_words(text) < _SHORT and len(words & terms(sources)) < _SHARED_WORDS * len(words)
    return (regrets and not claims) or (is_empty and claims <= 1)
