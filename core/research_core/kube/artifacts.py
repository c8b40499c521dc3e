"""Files in a ConfigMap: plain where they fit, gzipped where they must be."""

import base64
import gzip
import zlib

from research_core.api.base import GROUP
from research_core.kube.client import Object

REPORT = "report.md"
EVIDENCE = "evidence.json"
CHANGES = "changes.md"
HISTORY = "history.json"
HEALTH = "health.json"

# Present when a ConfigMap is compressed or trimmed, and says how.
NOTE_ANNOTATION = f"{GROUP}/note"

CAPACITY = 1_000_000  # of 1 MiB, leaving room for the metadata
MAX_FILE_BYTES = 64 * 2**20


class DamagedFileError(ValueError):
    """Anyone who may edit ConfigMaps can spoil one."""


def pack(files: dict[str, str]) -> Object | None:
    """A ConfigMap's `data` and `binaryData`, gzipping the last files first; None if they cannot fit."""
    plain = {name: text.encode() for name, text in files.items()}
    zipped: dict[str, bytes] = {}
    while sum(map(len, [*plain.values(), *zipped.values()])) > CAPACITY:
        if not plain:
            return None
        name, content = plain.popitem()
        zipped[f"{name}.gz"] = gzip.compress(content, 6, mtime=0)
    return {
        "data": {name: files[name] for name in plain},
        "binaryData": {name: base64.b64encode(content).decode() for name, content in zipped.items()},
    }


def unpack(config_map: Object, name: str) -> str | None:
    """One file's text, or None if the ConfigMap does not hold it."""
    if zipped := (config_map.get("binaryData") or {}).get(f"{name}.gz"):
        try:
            content = zlib.decompressobj(wbits=31).decompress(base64.b64decode(zipped), MAX_FILE_BYTES)
        except zlib.error as error:
            raise DamagedFileError(f"{name}.gz is damaged: {error}") from None
        return content.decode(errors="replace")
    text: str | None = (config_map.get("data") or {}).get(name)
    return text
