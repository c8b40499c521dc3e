"""Evidence for the tests of `retract`."""


def evidence_of(urls, claims, **fields):
    """`urls` are numbered from 1, and `claims` gives the numbers that each text cites."""
    saved = {"title": "A title", "fetchedAt": "2026-01-01T00:00:00Z", "sha256": "0"}
    return {
        "sources": [{"id": number, "url": url, **saved} for number, url in enumerate(urls, 1)],
        "claims": [
            {"text": text, "sources": cited, "verdict": "supported"} for text, cited in claims.items()
        ],
        **fields,
    }
