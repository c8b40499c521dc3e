"""Take away what a task no longer needs: pods, its login, and once it is deleted its thread."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

from pydantic import ValidationError

from research_core.api.task import ResearchTask
from research_core.kube.client import PODS, Object
from research_core.kube.tasks import parse
from research_core.store import retention
from research_operator.context import Context
from research_operator.task import logins
from research_operator.task.pods import Runner


@dataclass(frozen=True, kw_only=True)
class DeletedTask:
    """A task that no longer exists."""

    namespace: str
    name: str
    uid: str
    retain: bool
    inherited: str | None = None
    """The thread that its status named, if that was not its own: it had been restored from a backup."""
    last_seen: ResearchTask | None = None
    """The task itself, kept only if it had webhook messages, which may still have to be delivered."""

    @classmethod
    def of(cls, body: Object) -> Self:
        metadata, status, last_seen = body["metadata"], body.get("status") or {}, None
        if status.get("notifications"):
            with contextlib.suppress(ValidationError):
                last_seen = parse(ResearchTask, body)
        return cls(
            namespace=metadata["namespace"],
            name=metadata["name"],
            uid=metadata["uid"],
            retain=body["spec"].get("deletionPolicy") == "Retain",
            inherited=None if status.get("threadId") == metadata["uid"] else status.get("threadId"),
            last_seen=last_seen,
        )


async def remove_pods(context: Context, namespace: str, pods: Iterable[Runner]) -> None:
    for pod in pods:
        if pod.deadline is None:
            context.lease.require()
            if not await context.kube.delete(PODS, namespace, pod.name, uid=pod.uid):
                context.pods.remove(pod.uid)


async def remove_thread(context: Context, task: DeletedTask) -> None:
    """The login goes first, with its sessions, so that no lock of a runner's can hold up the delete."""
    context.lease.require()
    await logins.revoke(context, namespace=task.namespace, name=task.name, uid=task.uid)
    if not task.retain:
        await context.database.run(partial(retention.delete, thread_id=task.uid))
    if task.inherited and not task.retain:
        delete = partial(
            retention.delete_inherited,
            thread_id=task.inherited,
            installation=context.settings.installation,
            namespace=task.namespace,
            name=task.name,
        )
        await context.database.run(delete)
