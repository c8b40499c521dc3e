"""Act on a task that has finished or is deleted: its pods, login, webhooks, ConfigMaps, TTL and thread."""

import logging
from collections.abc import Callable
from datetime import datetime

from research_core.api.budget import seconds
from research_core.api.task import ResearchTask
from research_core.kube.client import TASKS
from research_core.logs import current_task
from research_operator.context import Context
from research_operator.task import cleanup, logins, republishing, status, uploads
from research_operator.task.cleanup import DeletedTask
from research_operator.task.notifier import Notifier
from research_operator.task.teardown import teardown

log = logging.getLogger(__name__)


class Endings:
    def __init__(
        self,
        context: Context,
        notifier: Notifier,
        release: Callable[[str], None],
        is_held: Callable[[str], bool],
    ) -> None:
        """`release` frees a task's slot. `is_held` says whether a watch needs a task past its TTL."""
        self.deleted: dict[str, DeletedTask] = {}
        """Deleted tasks whose threads are yet to be removed."""
        self.logins: set[str] = set()
        """Tasks whose logins are yet to be revoked."""
        self.unpublished: set[str] = set()
        """Finished tasks whose ConfigMaps are to be made again."""
        self._context, self._notifier, self._release, self._is_held = context, notifier, release, is_held

    async def reconcile_finished(self, stored: ResearchTask) -> datetime | None:
        context, metadata, now = self._context, stored.metadata, self._context.now()
        task, uid = self._notifier.results(stored), metadata.uid
        if (new := status.acknowledging(task.status, metadata.generation)) != stored.status:
            await status.write(context, metadata, new)
            return now
        post_due = self._notifier.deliver(task, now)
        pods = context.pods_of(metadata.namespace, uid)
        left = teardown(task, pods, drain=seconds(context.settings.timing.drain), now=now)
        await cleanup.remove_pods(context, metadata.namespace, left.remove)
        if left.quiet:
            self._release(uid)
            if uid in self.logins and context.monitor.reachable_since:
                # Postgres records the login until it is revoked, so this is done once, whatever restarts.
                await uploads.remove_saved(context, task)
                await logins.revoke(context, namespace=metadata.namespace, name=metadata.name, uid=uid)
                self.logins.discard(uid)
        if left.expired and not self._is_held(uid):
            context.lease.require()
            version = metadata.resource_version  # its TTL may have been raised since
            await context.kube.delete(TASKS, metadata.namespace, metadata.name, uid=uid, version=version)
        else:
            new = await republishing.repair(context, task) if uid in self.unpublished else new
            if (new := status.recovered(new)) == stored.status or await status.write(context, metadata, new):
                self.unpublished.discard(uid)
        return min(filter(None, (left.recheck, post_due)), default=None)

    async def reconcile_deleted(self, uid: str) -> None:
        self._release(uid)
        self.unpublished.discard(uid)
        if (task := self.deleted.get(uid)) is None:
            return
        current_task.set(f"{task.namespace}/{task.name}")
        await cleanup.remove_pods(self._context, task.namespace, self._context.pods_of(task.namespace, uid))
        if self._context.monitor.reachable_since:
            await cleanup.remove_thread(self._context, task)
            if not await self._notifier.hand_over(uid, task.last_seen):
                return
            del self.deleted[uid]
            self.logins.discard(uid)
            log.info("Deleted; its thread is %s", "retained" if task.retain else "removed")
