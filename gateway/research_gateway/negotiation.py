"""Choose a media type by the Accept header, as RFC 9110 section 12.5.1 says.

Werkzeug finds no match for a range with a charset, and python-mimeparse raises on a malformed one.
"""

import re
from collections.abc import Sequence

_QUALITY = re.compile(r";\s*q\s*=\s*([01]?\.?[0-9]*)\s*(?:;|$)")


def best_type(accept: str | None, offers: Sequence[str]) -> str | None:
    """The offer that the caller likes best, the earliest among equals; None if it takes none."""
    ranges = {
        part.partition(";")[0].strip(): _quality(part)
        for part in (accept or "").lower().split(",")
        if part.strip()
    } or {"*/*": 1.0}

    def liking(offer: str) -> float:
        most_specific_first = (offer, f"{offer.partition('/')[0]}/*", "*/*")
        return next((ranges[name] for name in most_specific_first if name in ranges), 0)

    best = max(offers, key=liking)
    return best if liking(best) > 0 else None


def _quality(media_range: str) -> float:
    match = _QUALITY.search(media_range)
    return min(float(match[1]), 1) if match and match[1].strip(".") else 1
