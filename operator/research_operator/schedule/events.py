"""Events on a schedule."""

import logging
from datetime import datetime

from research_core.api.base import API_VERSION
from research_core.api.names import child_name
from research_core.kube.client import EVENTS, ApiError, Kube, Object
from research_operator.schedule.reasons import Finding

log = logging.getLogger(__name__)


async def post(kube: Kube, schedule: Object, finding: Finding, now: datetime) -> None:
    """An Event is a courtesy: losing one fails nothing."""
    metadata = schedule["metadata"]
    about = {key: metadata[key] for key in ("name", "namespace", "uid")}
    event = {
        "metadata": {"generateName": child_name(metadata["name"], "-", limit=58)},
        "involvedObject": {"apiVersion": API_VERSION, "kind": "ResearchSchedule", **about},
        "type": "Warning" if finding.warning else "Normal",
        "reason": finding.reason,
        "message": finding.message,
        "source": {"component": "research-operator"},
        "firstTimestamp": now.isoformat(timespec="seconds"),
        "lastTimestamp": now.isoformat(timespec="seconds"),
        "count": 1,
    }
    try:
        await kube.create(EVENTS, metadata["namespace"], event)
    except ApiError as error:
        log.warning("Lost an Event on the schedule %s/%s: %s", metadata["namespace"], metadata["name"], error)
