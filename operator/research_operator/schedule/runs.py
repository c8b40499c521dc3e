"""A schedule's tasks, cut down to what its decisions need."""

import contextlib
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from research_core.api.status import ChangeCounts, Phase
from research_core.kube.client import Object
from research_core.kube.schedules import SCHEDULED_AT_ANNOTATION, reissue_of
from research_core.kube.tasks import parse


@dataclass(frozen=True)
class Run:
    name: str
    uid: str
    phase: Phase = Phase.PENDING
    scheduled_at: datetime | None = None
    """None for a triggered run."""
    completed_at: datetime | None = None
    deleting: bool = False
    reason: str | None = None
    changes: ChangeCounts | None = None
    reissue_of: str | None = None

    @classmethod
    def of(cls, task: Object) -> Self:
        metadata, status = task["metadata"], task.get("status") or {}
        return cls(
            name=metadata["name"],
            uid=metadata["uid"],
            phase=Phase(status.get("phase") or Phase.PENDING),
            scheduled_at=_time((metadata.get("annotations") or {}).get(SCHEDULED_AT_ANNOTATION)),
            completed_at=_time(status.get("completionTime")),
            deleting=bool(metadata.get("deletionTimestamp")),
            reason=status.get("reason"),
            changes=parse(ChangeCounts, status["changes"]) if "changes" in status else None,
            reissue_of=reissue_of(task),
        )

    @property
    def active(self) -> bool:
        return not self.phase.finished and not self.deleting

    @property
    def successful(self) -> bool:
        return self.phase in (Phase.SUCCEEDED, Phase.PARTIAL)


def _time(text: str | None) -> datetime | None:
    with contextlib.suppress(ValueError):  # anyone may edit an annotation
        time = datetime.fromisoformat(text or "")
        return time if time.tzinfo else None
    return None
