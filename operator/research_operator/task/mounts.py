"""A task's documents as its pod's volumes, and as the paths that its runner is told."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from research_core.api.launch import Attachment
from research_core.kube import uploads
from research_core.kube.client import Object
from research_core.text import clean

_ROOT = "/var/run/research-documents"
# Linux starts no process with a variable above 128 KiB, and one variable holds the names of 100 files.
_NAME_BYTES = 500
_NAME_END = 19  # characters, which keep the extension


@dataclass(frozen=True)
class FoundDocument:
    """One entry of sources.documents. With no parts, it is a ConfigMap whose keys are files."""

    config_map: str
    file_name: str = ""
    parts: tuple[str, ...] = ()


@dataclass
class Mounts:
    volumes: list[Object] = field(default_factory=list)
    volume_mounts: list[Object] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)

    @classmethod
    def of(cls, documents: Sequence[FoundDocument]) -> "Mounts":
        mounts = cls()
        for document in documents:
            if document.parts:
                paths = [f"{mounts._add(part)}/{uploads.KEY}" for part in document.parts]
                attachment = Attachment(
                    origin=document.config_map, name=_short(document.file_name), parts=paths
                )
            else:
                attachment = Attachment(origin=document.config_map, folder=mounts._add(document.config_map))
            mounts.attachments.append(attachment)
        return mounts

    def _add(self, config_map: str) -> str:
        """Optional, or a ConfigMap that is deleted just now would keep the pod from ever starting."""
        name, folder = f"research-document-{len(self.volumes)}", f"{_ROOT}/{len(self.volumes)}"
        self.volumes.append({"name": name, "configMap": {"name": config_map, "optional": True}})
        self.volume_mounts.append({"name": name, "mountPath": folder, "readOnly": True})
        return folder


def _short(name: str) -> str:
    name = clean(name)
    short, start = name, name[:-_NAME_END][:_NAME_BYTES]
    while len(json.dumps(short, ensure_ascii=False).replace("$", "\\u0024").encode()) > _NAME_BYTES:
        start = start[: len(start) * 3 // 4]
        short = f"{start}…{name[-_NAME_END:]}"
    return short
