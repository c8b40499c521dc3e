"""Make a server's text fit to store. Secrets are masked before it is cut, or half of one would stay."""

from research_core.redaction import redact_content
from research_core.text import clean, one_line


def masked(text: str) -> str:
    return redact_content(clean(text))


def line(text: str, limit: int) -> str:
    return one_line(masked(text).lstrip()[: 20 * limit], limit)
