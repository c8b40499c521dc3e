"""The termination message, which the kubelet copies into the pod's status for the operator."""

import contextlib
import os
from pathlib import Path

from research_core.api.launch import ExitNote
from research_core.text import one_line

_MOST_BYTES = 4096  # the kubelet keeps only the end of a longer one


def write(note: ExitNote, error: str = "") -> None:
    limit = 800
    while len(text := _text(note, error, limit)) > _MOST_BYTES and limit > 10:
        limit = limit * 3 // 4
    file = Path(os.environ.get("TERMINATION_LOG", "/dev/termination-log"))
    with contextlib.suppress(OSError):
        if "TERMINATION_LOG" in os.environ or file.exists():  # outside a pod there is none
            file.write_bytes(text)


def _text(note: ExitNote, error: str, limit: int) -> bytes:
    checks = [it.model_copy(update={"detail": one_line(it.detail, limit)}) for it in note.checks]
    first = note.model_copy(update={"checks": checks}).model_dump_json(exclude_defaults=True)
    return f"{first}\n{one_line(error, limit)}".encode()
