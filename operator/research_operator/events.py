"""Post an Event on a task or a schedule, and log it."""

import logging
import time
from datetime import datetime
from typing import Literal, NamedTuple

from research_core.api.base import API_VERSION
from research_core.api.names import child_name
from research_core.api.task import Metadata
from research_core.kube.client import EVENTS, ApiError, Kube

log = logging.getLogger(__name__)


class Event(NamedTuple):
    reason: str
    message: str
    warning: bool = False


async def post_event(
    kube: Kube,
    subject: Metadata,
    event: Event,
    now: datetime,
    *,
    kind: Literal["ResearchTask", "ResearchSchedule"] = "ResearchTask",
) -> bool:
    """Say whether it was stored. An Event is a courtesy: losing one fails nothing."""
    log.log(logging.WARNING if event.warning else logging.INFO, "%s: %s", event.reason, event.message)
    stamp = now.strftime("%Y-%m-%dT%H:%M:%SZ")
    body = {
        # Named as client-go names them, so that a listing has those of one second in order.
        "metadata": {"name": child_name(subject.name, f".{time.time_ns():x}")},
        "involvedObject": {
            "apiVersion": API_VERSION,
            "kind": kind,
            "namespace": subject.namespace,
            "name": subject.name,
            "uid": subject.uid,
        },
        "type": "Warning" if event.warning else "Normal",
        "reason": event.reason,
        "message": event.message,
        "source": {"component": "research-operator"},
        "firstTimestamp": stamp,
        "lastTimestamp": stamp,
        "count": 1,
    }
    try:
        await kube.create(EVENTS, subject.namespace, body)
    except ApiError as error:
        log.warning("An Event was lost: %s", error)
        return False
    return True
