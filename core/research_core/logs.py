"""Log lines as text or JSON, each with the task that it concerns and with no secret."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

from research_core.redaction import hide, redact
from research_core.text import clean

__all__ = ["configure", "current_task", "hide", "redact"]  # 0.1.0 had the last two here

current_task: ContextVar[str | None] = ContextVar("current_task", default=None)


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
