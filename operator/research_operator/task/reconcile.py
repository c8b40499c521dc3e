"""Bring one task a step nearer its end: observe, plan, act, write the status once, and tell."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from pydantic import ValidationError

from research_core.api.base import explain
from research_core.api.budget import seconds
from research_core.api.reasons import Reason
from research_core.api.status import RECONCILED, Phase, TaskStatus
from research_core.api.task import Metadata, ResearchTask
from research_core.kube.client import TASKS, ApiError, Object
from research_core.logs import current_task
from research_core.store import progress
from research_core.store.roles import CannotIsolate
from research_operator import failures
from research_operator.context import Context
from research_operator.failures import Streak
from research_operator.runtime import metrics
from research_operator.runtime.lease import LeaseLost
from research_operator.task import (
    attempts,
    cleanup,
    events,
    failing,
    forks,
    logins,
    refusals,
    reports,
    republishing,
    retries,
    states,
    status,
)
from research_operator.task.admission import Ticket
from research_operator.task.cleanup import Departed
from research_operator.task.notifier import Notifier
from research_operator.task.observed import Observed, Obstacle, Outcome
from research_operator.task.plan import Action, plan
from research_operator.task.reconcile_cache import ReconcileCache, end_first_quota_wait
from research_operator.task.slots import Slots
from research_operator.task.teardown import teardown

log = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, context: Context, notifier: Notifier, wake: Callable[[str], None]) -> None:
        self.slots = Slots(context.settings, wake)
        self.departed: dict[str, Departed] = {}
        """Deleted tasks whose threads are yet to be removed."""
        self.logins: set[str] = set()
        """Tasks whose logins are yet to be revoked."""
        self.unpublished: set[str] = set()
        """Finished tasks whose ConfigMaps are to be made again."""
        self._streaks: dict[str, Streak] = {}
        self._context, self._notifier, self._wake = context, notifier, wake
        self._caches: dict[str, ReconcileCache] = {}

    async def reconcile(self, uid: str) -> datetime | None:
        if (entry := self._context.tasks.get(uid)) is None:
            await self._clean_up_deleted(uid)
            return None
        current_task.set(f"{entry.namespace}/{entry.name}")
        body, streak = entry.value.body(), self._streaks.get(uid)
        if streak and streak.holds(body, self._context.now()):
            return streak.until
        try:
            return await self._reconcile(body, finished=entry.value.phase.finished)
        except LeaseLost:
            raise
        except Exception as error:
            return await self._after_failure(uid, error)

    def retry_now(self) -> None:
        """Postgres has come or gone, so what failed may now turn out otherwise."""
        for uid, streak in self._streaks.items():
            streak.until = self._context.now()
            self._wake(uid)

    async def _reconcile(self, body: Object, *, finished: bool) -> datetime | None:
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        try:
            task = ResearchTask.model_validate(body)
        except ValidationError as error:
            self._release(uid)
            if not finished:
                await self._reject(body, explain(error))
            return None
        if task.metadata.deletion_timestamp:  # someone's finalizer holds it
            self._release(uid)
            await cleanup.remove_pods(self._context, namespace, self._context.pods_of(namespace, uid))
            return None
        return await (self._tear_down(task) if finished else self._advance(task))

    async def _after_failure(self, uid: str, error: Exception) -> datetime | None:
        context, failure = self._context, failures.note(error, "task")
        if (entry := context.tasks.get(uid)) is None:
            return None  # its deletion has woken it
        body, sweep = entry.value.body(), context.settings.timing.sweep
        streak = Streak.after(failure, self._streaks.get(uid), body, sweep=sweep, now=context.now())
        self._streaks[uid], state = streak, failing.state(streak.failure, entry.value.phase)
        if not any(pod.live for pod in context.pods_of(entry.namespace, uid)):
            # A task that cannot use its slot must not keep it from others.
            if uid in self.slots.admission.holders and (cache := self._caches.get(uid)):
                cache.obstacle = Obstacle(state, context.now())  # its status says so while it queues again
            self.slots.leave(uid)
        is_a_lost_race = isinstance(error, ApiError) and error.status == 409 and streak.count == 1
        if not is_a_lost_race:
            await failing.show(context, body, state, streak)
        return streak.until

    async def _advance(self, stored: ResearchTask) -> datetime | None:
        context, uid, task = self._context, stored.metadata.uid, self._notifier.results(stored)
        cache = self._caches.setdefault(uid, ReconcileCache(Ticket.of(task)))
        done: set[Action] = set()
        while True:
            seen = await self._observe(task, cache)
            now = context.now()
            decided = plan(seen, now)
            if decided.action is None or (decided.action is Action.JOIN_QUEUE and decided.action in done):
                break  # a queued task is woken when it is admitted
            if decided.action in done:
                return now + timedelta(seconds=1)  # things changed meanwhile; other tasks go first
            done.add(decided.action)
            await self._act(decided.action, seen, cache, now)
        cache.obstacle = decided.obstacle or cache.obstacle
        await cleanup.remove_pods(context, task.metadata.namespace, decided.remove)
        running = decided.state.phase is Phase.RUNNING
        # It must be there when the status points to it, and must not fail just after a failure is cleared.
        if not running or cache.history.ref is None or uid in self._streaks:
            await cache.history.update(context, seen, now, at_once=not running)

        new = status.build(seen, decided, cache.history.ref, now)
        if new != stored.status and not await status.write(context, task.metadata, new):
            return now
        if not decided.slot and not decided.state.phase.finished:
            self.slots.leave(uid)
        await events.tell(context.kube, stored, new, now)
        post_due = self._notifier.deliver(task.model_copy(update={"status": new}), now)
        history_due = await cache.history.update(context, seen, now)
        if (streak := self._streaks.get(uid)) and decided.state.reason is not streak.failure.reason:
            del self._streaks[uid]
        return min(filter(None, (decided.recheck, history_due, post_due)), default=None)

    async def _observe(self, task: ResearchTask, cache: ReconcileCache) -> Observed:
        context, uid, admission = self._context, task.metadata.uid, self.slots.admission
        # Pods before the thread: a runner that is seen to have ended has committed all that it will.
        pods = cache.timed(context.pods_of(task.metadata.namespace, uid), context.now())
        reachable_since, outage, thread = context.monitor.reachable_since, context.monitor.outage, None
        if any(pod.live for pod in pods):
            admission.occupy(Ticket.of(task))
        if reachable_since:
            read = partial(progress.read, thread_id=uid, hang=context.settings.timing.late_seconds)
            thread = await context.database.run(read)
        return Observed(
            task=task,
            settings=context.settings,
            pods=pods,
            reachable_since=reachable_since,
            outage=outage.cause if outage else None,
            thread=thread,
            silent_since=cache.silent_since(thread, context.now()),
            admitted=uid in admission.holders,
            contended=admission.contended(task.metadata.namespace),
            obstacle=cache.obstacle,
            outcome=cache.outcome,
        )

    async def _act(self, action: Action, seen: Observed, cache: ReconcileCache, now: datetime) -> None:
        context = self._context
        context.lease.require()
        try:
            match action:
                case Action.FORK:
                    result = await forks.copy(context, seen, now)
                    cache.obstacle = result if isinstance(result, Obstacle) else None
                    cache.outcome = result if isinstance(result, Outcome) else None
                case Action.STORE_EDIT:
                    await attempts.store_edit(context, seen)
                case Action.SYNC_SPEC:
                    await context.database.run(partial(attempts.sync, seen=seen))
                case Action.JOIN_QUEUE:
                    self.slots.join(seen.task)
                case Action.START:
                    await self._start(seen, cache)
                case Action.PUBLISH:
                    cache.outcome = await reports.publish(context, seen.task, seen.task.metadata.uid)
        except ApiError as error:
            if not refusals.is_refusal(error):
                raise
            what = "the report's ConfigMap" if action is Action.PUBLISH else "the runner"
            cache.refused(refusals.explain(error, what), context.now())
        except CannotIsolate as refusal:
            cache.refused(states.stalled(Reason.ROLE_REFUSED, str(refusal)), context.now())

    async def _start(self, seen: Observed, cache: ReconcileCache) -> None:
        self.logins.add(seen.task.metadata.uid)
        if await attempts.start(self._context, seen):
            metrics.ATTEMPTS.labels(retries.cause(seen)).inc()
        had_no_room, cache.obstacle, cache.refusals = cache.refusals > 0, None, 0
        if had_no_room:
            self.offer_room(seen.task.metadata.namespace)

    def offer_room(self, namespace: str) -> None:
        """A quota may have room now: let the first task that it refused try without waiting its turn."""
        if uid := end_first_quota_wait(self._caches.values(), namespace, self._context.now()):
            self._wake(uid)

    async def _tear_down(self, stored: ResearchTask) -> datetime | None:
        context, metadata, now = self._context, stored.metadata, self._context.now()
        task, uid = self._notifier.results(stored), metadata.uid
        new = await republishing.repair(context, task) if uid in self.unpublished else task.status
        if (new := status.acknowledging(new, metadata.generation)) != stored.status:
            await status.write(context, metadata, new)
            return now
        self.unpublished.discard(uid)
        post_due = self._notifier.deliver(task, now)
        left = teardown(
            task,
            context.pods_of(metadata.namespace, uid),
            drain=seconds(context.settings.timing.drain),
            now=now,
        )
        await cleanup.remove_pods(context, metadata.namespace, left.remove)
        if left.quiet:
            self._release(uid)
            if uid in self.logins and context.monitor.reachable_since:
                await logins.revoke(context, namespace=metadata.namespace, name=metadata.name, uid=uid)
                self.logins.discard(uid)
        if left.expired:
            context.lease.require()
            version = metadata.resource_version  # its TTL may have been raised since
            await context.kube.delete(TASKS, metadata.namespace, metadata.name, uid=uid, version=version)
        elif new.condition(RECONCILED):
            await status.write(context, metadata, status.recovered(new))
        self._streaks.pop(uid, None)
        return min(filter(None, (left.recheck, post_due)), default=None)

    async def _clean_up_deleted(self, uid: str) -> None:
        self._release(uid)
        self._streaks.pop(uid, None)
        self.unpublished.discard(uid)
        if (task := self.departed.get(uid)) is None:
            return
        current_task.set(f"{task.namespace}/{task.name}")
        await cleanup.remove_pods(self._context, task.namespace, self._context.pods_of(task.namespace, uid))
        if self._context.monitor.reachable_since:
            await cleanup.remove_thread(self._context, task)
            if not await self._notifier.hand_over(uid, task.last_seen):
                return
            del self.departed[uid]
            self.logins.discard(uid)
            log.info("Deleted; its thread is %s", "retained" if task.retain else "removed")

    async def _reject(self, body: Object, problem: str) -> None:
        """The CRD lets through a little that the model does not, and more if it is a later release's."""
        metadata = Metadata.model_validate(body["metadata"])
        old = TaskStatus.model_validate(body.get("status") or {}, extra="ignore")
        message = f"The operator cannot read this task: {problem}. Create it again, or upgrade the operator."
        state = states.stalled(Reason.INVALID_SPEC, message)
        now = self._context.now()
        new = status.in_state(old, state, metadata.generation, now)
        if new != old and await status.write(self._context, metadata, new):
            await events.post(self._context.kube, metadata, events.Event(state.reason, message, True), now)

    def _release(self, uid: str) -> None:
        self._caches.pop(uid, None)
        self.slots.leave(uid)
