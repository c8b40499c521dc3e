"""The names and bytes of a task's own files, within the limits on their number and size."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from research_core.api.launch import Attachment
from research_core.api.task import MAX_FILES, MAX_FILES_BYTES
from research_core.redaction import redact_content
from research_core.text import counted, one_line
from research_runner.tools.limits import MIB

DELETED = "It was deleted before it could be opened."
_TOO_LARGE = f"It is too large: a task's files may have {MAX_FILES_BYTES // MIB} MiB together."
_TOO_MANY = f"A task may have at most {MAX_FILES} files."


@dataclass
class Loaded:
    origin: str
    name: str
    data: bytearray = field(default_factory=bytearray)
    sha256: str = ""
    why: str = ""
    """Why it has no data."""
    is_kept: bool = False
    """It is in a ConfigMap that users keep."""


def load(attachments: Sequence[Attachment]) -> list[Loaded]:
    found = [(it.origin, name, paths) for it in attachments for name, paths in _files_of(it)]
    loaded, room = [], MAX_FILES_BYTES
    kept = {it.origin for it in attachments if it.folder is not None}
    for origin, name, paths in found[:MAX_FILES]:
        loaded.append(replace(_load(origin, name, paths, room), is_kept=origin in kept))
        room -= len(loaded[-1].data)
    if rest := found[MAX_FILES:]:
        (origin, name, _), others = rest[0], counted(len(rest) - 1, "more file")
        loaded.append(Loaded(origin, f"{name} and {others}" if rest[1:] else name, why=_TOO_MANY))
    return loaded


def _files_of(attachment: Attachment) -> Iterator[tuple[str, list[Path]]]:
    if attachment.folder is None:
        yield _shown(attachment.name), [Path(part) for part in attachment.parts]
        return
    for path in sorted(Path(attachment.folder).glob("*")):
        if not path.name.startswith(".."):  # the kubelet's own folders
            yield _shown(path.name), [path]


def _shown(name: str) -> str:
    """macOS spells an accent in a file's name as a character of its own."""
    line = redact_content(one_line(unicodedata.normalize("NFC", name), 1000)) or "unnamed"
    return line if len(line) <= 150 else f"{line[:130]}…{line[-19:]}"


def _load(origin: str, name: str, paths: Sequence[Path], limit: int) -> Loaded:
    try:
        if sum(path.stat().st_size for path in paths) > limit:
            return Loaded(origin, name, why=_TOO_LARGE)
        data = bytearray().join(path.read_bytes() for path in paths)
    except OSError:
        return Loaded(origin, name, why=DELETED)
    return Loaded(origin, name, data, sha256(data).hexdigest())
