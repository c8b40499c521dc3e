"""Take away what a task no longer needs: pods, its login, and once it is deleted its thread."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from research_core.kube.client import PODS
from research_core.store import retention
from research_operator.context import Context
from research_operator.task import logins
from research_operator.task.pods import Runner


@dataclass(frozen=True, kw_only=True)
class Departed:
    """A task that no longer exists."""

    namespace: str
    name: str
    uid: str
    retain: bool


async def remove_pods(context: Context, namespace: str, pods: Iterable[Runner]) -> None:
    for pod in pods:
        if pod.deadline is None:
            context.lease.require()
            if not await context.kube.delete(PODS, namespace, pod.name, uid=pod.uid):
                context.pods.remove(pod.uid)


async def remove_thread(context: Context, task: Departed) -> None:
    """The login goes first, with its sessions, so that no lock of a runner's can hold up the delete."""
    context.lease.require()
    await logins.revoke(context, namespace=task.namespace, name=task.name, uid=task.uid)
    if not task.retain:
        await context.database.run(partial(retention.delete, thread_id=task.uid))
