"""A page's ETag and Last-Modified, with which a later request asks whether it has changed."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Self

import httpx2

from research_core.redaction import redact_content

_SENDABLE = re.compile(r"[!-~][ -~]{0,198}[!-~]")
# A date has whole seconds, and clocks differ, so a page this young could change and keep its date (RFC 9110).
_SETTLED = timedelta(seconds=60)


@dataclass(frozen=True)
class Validators:
    etag: str = ""
    last_modified: str = ""

    @classmethod
    def of(cls, response: httpx2.Response) -> Self:
        etag, modified = (_sendable(response.headers.get(name, "")) for name in ("ETag", "Last-Modified"))
        return cls(etag, modified if _has_settled(modified) else "")

    def headers(self) -> dict[str, str]:
        both = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in both.items() if value}


def _sendable(value: str) -> str:
    return value if _SENDABLE.fullmatch(value) and redact_content(value) == value else ""


def _has_settled(modified: str) -> bool:
    try:
        time = parsedate_to_datetime(modified)
        # Static hosts that do not know a file's age give the start of 1970, or of 1980, for ever.
        return time.year > 1980 and time.replace(tzinfo=time.tzinfo or UTC) < datetime.now(UTC) - _SETTLED
    except (ValueError, OverflowError):
        return False
