"""Log lines as text or JSON, each with the task that it concerns, and the secrets that none may hold."""

import json
import logging
import re
import sys
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cache

from research_core.text import clean

current_task: ContextVar[str | None] = ContextVar("current_task", default=None)
_secrets: set[str] = set()


def hide(secret: str | None) -> None:
    """Keep a key or password out of logs, messages and what is stored, even if a server echoes it."""
    if secret and len(secret) >= 6:  # masking a shorter one would garble ordinary words
        _secrets.add(secret)


def redact(text: str) -> str:
    """Mask every secret in a log line or a message."""
    return _mask(text, _secrets)


def redact_content(text: str) -> str:
    """Mask secrets in a page, a search result or a model's reply, before it is cut or stored.

    A password such as `postgres` is left: here it is far likelier a word, and the gaps would give it away.
    """
    return _mask(text, {secret for secret in _secrets if not _may_be_a_word(secret)})


def _may_be_a_word(secret: str) -> bool:
    if secret.isalpha() and (secret.islower() or secret.isupper() or secret.istitle()):
        return len(secret) < 16
    return len(secret) < (8 if any(map(str.isdigit, secret)) else 12)


def _mask(text: str, secrets: set[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):  # one may be the start of another
        text = _spellings(secret).sub("***", text)
    return text


@cache
def _spellings(secret: str) -> re.Pattern[str]:
    """Match the secret, also where it is escaped for JSON (even nested), Markdown, a URL or HTML."""

    def spellings_of(character: str) -> str:
        plain, code = re.escape(character), ord(character)
        percent = character.encode(errors="replace").hex("%")
        escapes = rf"\\\\{{0,3}}u(?i:{code:04x})|%(?i:{percent})|&#(?:0*{code}|(?i:x0*{code:x}));"
        return rf"(?:{plain}|{escapes})" if character.isalnum() else rf"(?:\\{{0,7}}{plain}|{escapes})"

    return re.compile("".join(map(spellings_of, secret)))


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = clean(redact(super().format(record)))
        time = datetime.fromtimestamp(record.created, UTC)
        task = current_task.get()
        if self._as_json:
            stamp = time.isoformat(timespec="milliseconds")
            line = {"time": stamp, "level": record.levelname.lower(), "task": task, "message": message}
            return json.dumps(line, ensure_ascii=False)
        level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        return f"{time:%H:%M:%S} {f'[{task}] ' if task else ''}{level}{message}"


def configure(log_format: str) -> None:
    """Send our own lines, and the libraries' errors, to standard error."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(as_json=log_format == "json"))
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for program in ("core", "operator", "runner", "gateway"):
        logging.getLogger(f"research_{program}").setLevel(logging.INFO)
