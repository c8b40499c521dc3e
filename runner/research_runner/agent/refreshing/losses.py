"""A source that cannot be read again, and whether it is gone for good."""

import re
from typing import Literal

from research_core.redaction import redact
from research_core.text import one_line

_NOT_FOUND = re.compile(
    r"not[ _]?found|no such|no (?:\w+ )?(?:page|document|record)|unknown (?:id|page|document)|"
    r"does(?: not|n't) exist|no longer exists|deleted|\b(?:404|410)\b",
    re.IGNORECASE,
)


class Lost(Exception):
    def __init__(self, state: Literal["unreachable", "gone"], why: str) -> None:
        self.state, self.why = state, one_line(redact(why).rstrip(".") + ".", 400)


def state_of(said: str) -> Literal["unreachable", "gone"]:
    """Tell from a site's or a server's error text whether the page is gone for good."""
    return "gone" if _NOT_FOUND.search(said) else "unreachable"
