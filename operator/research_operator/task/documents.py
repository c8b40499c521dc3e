"""Find the ConfigMaps in a task's sources.documents before its pod is made, or say why the task waits.

The operator asks for each by name, and only for its metadata: it never holds a file.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from research_core.api.names import DOCUMENT_LABEL, UPLOAD_LABEL
from research_core.api.task import MAX_FILES, Sources
from research_core.kube import uploads
from research_core.kube.client import CONFIG_MAPS, Object
from research_core.store import progress
from research_operator.context import Context
from research_operator.task import states
from research_operator.task.mounts import FoundDocument
from research_operator.task.observed import Observed, Obstacle
from research_operator.task.states import TaskState

# One `kubectl apply` may create a task just before its ConfigMap.
_PATIENCE = timedelta(seconds=5)
# Counted from the last part that came. A client gives each request 30 seconds.
_UPLOAD_PATIENCE = timedelta(seconds=35)
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(seconds=0.2), timedelta(seconds=15)
# No honest uploads have more, and each is a volume of the pod.
_MOST_PARTS = MAX_FILES + uploads.NAMESPACE_BYTES // uploads.PART_BYTES


class _Missing(Exception):
    pass


class _Refused(Exception):
    def __init__(self, state: TaskState) -> None:
        self.state = state


async def find(context: Context, seen: Observed, *, was_restored: bool) -> list[FoundDocument] | Obstacle:
    """What to mount. Of a document that is left out, the runner uses the saved text, or reports it unread."""
    names, thread = seen.sources.config_maps, seen.thread
    if not names:
        return []
    saved, inherited = set[str](), list[str]()
    if thread:
        saved = await context.database.run(partial(progress.saved_origins, thread_id=seen.task.metadata.uid))
        inherited = Sources.model_validate(thread.source_brief.get("sources", {})).config_maps
    is_researching = bool(thread and thread.progress and thread.progress.past_planning)
    assert seen.task.metadata.creation_timestamp
    lookup = _Lookup(context, seen.task.metadata.namespace, seen.task.metadata.creation_timestamp)
    for name in names:
        # Until the research starts, an edit may take a saved file away and a later one bring it back.
        is_done_with = name in saved and (is_researching or name in inherited)
        try:
            await lookup.add(name, unless_uploaded=is_done_with)
        except _Refused as refusal:
            return lookup.obstacle(refusal.state)
        except _Missing:
            if not (name in saved or name in inherited or is_researching or was_restored):
                return lookup.obstacle(lookup.missing(name))
    return lookup.found


@dataclass
class _Lookup:
    context: Context
    namespace: str
    last_arrival: datetime
    """When the task or the latest of its ConfigMaps was created."""
    found: list[FoundDocument] = field(default_factory=list)

    async def add(self, name: str, *, unless_uploaded: bool) -> None:
        first = await self._labelled(name)
        if first["labels"].get(UPLOAD_LABEL) != "true":
            self.found.append(FoundDocument(name))
        elif not unless_uploaded:
            parts = uploads.parts_of(first)
            if parts is None or len(parts) + sum(len(it.parts) for it in self.found) > _MOST_PARTS:
                raise _Refused(states.upload_damaged(name))
            for part in parts[1:]:
                await self._labelled(part)
            file_name = first["annotations"].get(uploads.NAME_ANNOTATION, name)
            self.found.append(FoundDocument(name, file_name, tuple(parts)))

    def missing(self, name: str) -> TaskState:
        is_upload = uploads.is_upload(name)
        if self.context.now() < self.last_arrival + (_UPLOAD_PATIENCE if is_upload else _PATIENCE):
            return states.AWAITING_DOCUMENTS
        return states.upload_missing(name) if is_upload else states.document_missing(name)

    def obstacle(self, state: TaskState) -> Obstacle:
        """Nothing announces a ConfigMap, so it looks again: soon at first, and then less and less often."""
        now = self.context.now()
        # Timestamps are cut to the second, which would make a ConfigMap that has just come seem older.
        quiet_for = now - self.last_arrival - timedelta(seconds=1)
        return Obstacle(state, now + min(max(quiet_for / 5, _SHORTEST_WAIT), _LONGEST_WAIT))

    async def _labelled(self, name: str) -> Object:
        metadata = await self.context.kube.metadata(CONFIG_MAPS, self.namespace, name)
        if metadata is None:
            raise _Missing
        if metadata.get("labels", {}).get(DOCUMENT_LABEL) != "true":
            raise _Refused(states.document_not_labelled(name, self.namespace))
        self.last_arrival = max(self.last_arrival, datetime.fromisoformat(metadata["creationTimestamp"]))
        return metadata
