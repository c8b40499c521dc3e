"""How a request to an MCP server fails."""

from typing import Literal

from research_core.redaction import redact
from research_core.text import clean, one_line

Cause = Literal["unreachable", "token", "endpoint", "busy", "slow", "oversized", "malformed", "tools"]

_LONGEST_QUOTE = 600


class ServerFault(Exception):
    """The server gave no usable answer.

    `why` holds none of the server's text, so status and reports may show it. `said` is the server's text.
    """

    def __init__(self, cause: Cause, why: str, said: str = "") -> None:
        super().__init__(why)
        self.cause, self.why, self.said = cause, why, _quotable(said)


class SessionLost(ServerFault):
    """The server turned the request away without running it, since it no longer knows the session."""

    def __init__(self) -> None:
        super().__init__("busy", "The server does not keep its sessions.")


class ToolError(Exception):
    """The server works, and answered with an error. What it `said` is untrusted."""

    def __init__(self, said: str) -> None:
        self.said = _quotable(said)


def _quotable(said: str) -> str:
    return one_line(redact(clean(said)), _LONGEST_QUOTE)
