"""The words in which the page and the plugin tell of a report's checks."""

from research_core.api.evidence import Claim
from research_core.text import one_line

# Reports of release 0.1.0 are shown with these too, so none may imply that uncited sentences were checked.
MEANINGS = {
    "supported": "A model judged that its sources back it.",
    "matched": "It passed the rules in code. No model judged whether its sources mean the same.",
    "unsupported": "The checks found no backing for it. It may still be true.",
}
_CHECKERS = {
    "judge": "the judge, a model",
    "source": "the rule on sources",
    "quotations": "the rule on quotations",
    "numbers": "the rule on numbers",
    "words": "the rule on words",
}


def checker_of(claim: Claim) -> str:
    """Empty for evidence that names none, as that of release 0.1.0."""
    name = one_line(claim.checked_by or "", 40)
    return name and f"checked by {_CHECKERS.get(name, name)}"


def why_unchecked(claim: Claim) -> str:
    """Empty unless a refresh had to leave the claim as it was."""
    why = one_line(claim.unchecked or "", 500)
    return why and f"Not checked again: {why}"


def is_inferred(claim: Claim) -> bool:
    return claim.verdict == "supported" and claim.basis == "inferred"
