"""Which of a source's claims its new text touches."""

import re
from collections.abc import Set
from urllib.parse import urlsplit

from research_core.api.evidence import Claim
from research_core.document import Document, is_file
from research_core.text import one_line
from research_runner.agent.refreshing.earlier import passages_of
from research_runner.agent.refreshing.losses import Lost, state_of
from research_runner.checks import facts
from research_runner.comparison import Comparison
from research_runner.journal.refresh_entries import Touch
from research_runner.passages import Index, select, terms

_PLACEHOLDER = 600  # characters; a notice of maintenance or of a missing page is shorter
_MOST_NEW_TEXT = 2500  # characters, for each claim
_ON_TOPIC = 0.4  # of a claim's words


def touched_claims(old: Document, new: Document, source: int, claims: dict[int, Claim]) -> dict[int, Touch]:
    """The claims that the new text touches, by id.

    Raises Lost if another page stands in the source's place.
    """
    comparison, spans = Comparison(old.text, new.text), {}
    for id, claim in claims.items():
        own = [it.text for it in passages_of(claim) if it.source == source]
        own = own or [old.text[slice(*span)] for span in select(old.text, claim.text, limit=500)]
        focus = claim.focus if claim.focus and claim.passage_source == source else ""
        if not comparison.stands(claim.text, own, focus):
            spans[id] = comparison.news(claim.text, own, limit=_MOST_NEW_TEXT)
    if not spans:
        return {}
    _refuse_a_placeholder(old, new, [claims[id] for id in spans], is_all=len(spans) == len(claims))
    wanted = {id: facts.of(claims[id].text).terms for id in spans}
    before, now = (Index(it.text, frozenset().union(*wanted.values())) for it in (old, new))
    lost = {id: _lost_numbers(wanted[id], before, now) for id in spans}
    return {id: Touch(new_spans=spans[id], lost_numbers=lost[id]) for id in spans}


def _lost_numbers(wanted: Set[str], old: Index, new: Index) -> list[str]:
    """The claim's numbers that have left the sentence most like it, even if the page still has them."""
    numbers = {term for term in wanted if term.startswith("#")}

    def amid_its_words(index: Index) -> set[str]:
        _, best = index.window(wanted - numbers, limit=_PLACEHOLDER) or (None, (0, 0))
        return index.found(numbers, [best])

    return sorted(amid_its_words(old) - amid_its_words(new)) if numbers else []


def _refuse_a_placeholder(old: Document, new: Document, touched: list[Claim], *, is_all: bool) -> None:
    """Raise Lost if the site answered 200 with another page, which says nothing about the claims."""
    wanted = [terms(claim.text) for claim in touched]
    index = Index(new.text, frozenset().union(*wanted))
    windows = ((it, index.window(it, limit=_PLACEHOLDER)) for it in wanted)
    is_off_topic = [
        not found or len(index.found(it, found[:1])) < _ON_TOPIC * len(it) for it, found in windows
    ]
    if new.truncated and not old.truncated and any(is_off_topic):
        raise Lost("unreachable", "It is now too long to be read whole")
    if not (is_all and all(is_off_topic)) or new.title == old.title:
        return
    if new.url != old.url and not is_file(old.url) and urlsplit(new.url).scheme in ("http", "https"):
        is_home = not urlsplit(new.url).path.strip("/")
        page = one_line(re.split("[?;#]", new.url)[0], 200)  # the rest may hold a session or a token
        raise Lost("gone" if is_home else "unreachable", f"It redirects to another page, {page}")
    if len(new.text) < _PLACEHOLDER and not is_file(old.url):
        raise Lost(state_of(new.text), f"Another page stands in its place: {one_line(new.text, 150)}")
