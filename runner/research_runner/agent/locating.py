"""Name the page, sheet or slide on which each passage stands."""

from collections.abc import Sequence

from research_core.api.evidence import Claim
from research_core.document import Document


def locate(claims: Sequence[Claim], source: int, document: Document) -> list[Claim]:
    """The claims, with a location on each passage that is from this source."""

    def located(claim: Claim) -> Claim:
        more = [
            it.model_copy(update={"location": _place(document, it.text)}) if it.source == source else it
            for it in claim.more_passages or []
        ]
        is_main = claim.passage_source == source
        location = _place(document, claim.passage, claim.focus) if is_main else claim.location
        return claim.model_copy(update={"location": location, "more_passages": more or None})

    return list(map(located, claims) if document.places else claims)


def _place(document: Document, passage: str, focus: str | None = None) -> str | None:
    if not passage or (start := document.text.find(passage)) < 0:
        return None
    part = (focus if focus and focus in passage else passage).strip()
    start += passage.find(part)
    first, last = document.place_at(start), document.place_at(start + len(part) - 1)
    return f"{first} to {last}" if first and last and first != last else first or last
