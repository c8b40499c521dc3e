"""Bring one task a step nearer its end: observe, plan, act, write the status once, post Events."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from pydantic import ValidationError

from research_core.api.base import explain
from research_core.api.reasons import Reason
from research_core.api.status import Phase
from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError, Object
from research_core.logs import current_task
from research_core.store import progress
from research_core.store.roles import CannotIsolate
from research_operator import failures
from research_operator.context import Context
from research_operator.failures import Backoff, Handling
from research_operator.runtime import metrics
from research_operator.runtime.lease import LeaseLost
from research_operator.task import (
    attempts,
    cleanup,
    documents,
    events,
    failing,
    forks,
    history,
    refusals,
    reports,
    retries,
    states,
    status,
)
from research_operator.task.admission import Ticket
from research_operator.task.endings import Endings
from research_operator.task.notifier import Notifier
from research_operator.task.observed import Observed, Obstacle, Outcome
from research_operator.task.plan import Action, plan
from research_operator.task.reconcile_cache import ReconcileCache, end_first_quota_wait
from research_operator.task.slots import Slots

_MOST_REPEATS = 30


class Reconciler:
    def __init__(
        self,
        context: Context,
        notifier: Notifier,
        wake: Callable[[str], None],
        is_held: Callable[[str], bool],
    ) -> None:
        self.slots = Slots(context.settings, wake)
        self.endings = Endings(context, notifier, self._release, is_held)
        self._backoffs: dict[str, Backoff] = {}
        self._context, self._notifier, self._wake = context, notifier, wake
        self._caches: dict[str, ReconcileCache] = {}

    async def reconcile(self, uid: str) -> datetime | None:
        if (entry := self._context.tasks.get(uid)) is None:
            self._backoffs.pop(uid, None)
            await self.endings.reconcile_deleted(uid)
            return None
        current_task.set(f"{entry.namespace}/{entry.name}")
        body, backoff = entry.value.body(), self._backoffs.get(uid)
        if backoff and backoff.is_in_force(body, self._context.now()):
            if uid in self.slots.admission.holders:  # its pod may have ended since
                self._give_up_idle_slot(entry.namespace, uid)
            return backoff.until
        try:
            return await self._reconcile(body, finished=entry.value.phase.finished)
        except LeaseLost:
            raise
        except Exception as error:
            return await self._after_failure(uid, error)

    def retry_now(self) -> None:
        """Postgres has come or gone, so what failed may now turn out otherwise."""
        for uid, backoff in self._backoffs.items():
            backoff.until = self._context.now()
            self._wake(uid)

    async def _reconcile(self, body: Object, *, finished: bool) -> datetime | None:
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        try:
            task = ResearchTask.model_validate(body)
        except ValidationError as error:
            self._release(uid)
            if not finished:
                await failing.reject(self._context, body, explain(error))
            return None
        if task.metadata.deletion_timestamp:  # someone's finalizer holds it
            self._release(uid)
            await cleanup.remove_pods(self._context, namespace, self._context.pods_of(namespace, uid))
            return None
        if not finished:
            return await self._advance(task)
        again = await self.endings.reconcile_finished(task)
        if task.status.observed_generation == task.metadata.generation:  # else it only noted the edit
            self._backoffs.pop(uid, None)
        return again

    async def _after_failure(self, uid: str, error: Exception) -> datetime | None:
        context, failure = self._context, failures.note(error, "task")
        if (entry := context.tasks.get(uid)) is None:
            return None  # its deletion has woken it
        body, sweep = entry.value.body(), context.settings.timing.sweep
        backoff = Backoff.after(failure, self._backoffs.get(uid), body, sweep=sweep, now=context.now())
        self._backoffs[uid], state = backoff, failing.state(backoff.failure, entry.value.phase)
        may_soon_pass = failure.handling is Handling.WAIT and not state.stalled
        if (
            self._give_up_idle_slot(entry.namespace, uid)
            and not may_soon_pass
            and (cache := self._caches.get(uid))
        ):
            # Its status goes on saying why while it queues for another try.
            state = replace(state, phase=Phase.PENDING) if state.phase in status.RESTING else state
            cache.obstacle = Obstacle(state, context.now())
        is_a_lost_race = isinstance(error, ApiError) and error.status == 409 and backoff.count == 1
        if not is_a_lost_race:
            await failing.show(context, body, state, backoff)
        return backoff.until

    def _give_up_idle_slot(self, namespace: str, uid: str) -> bool:
        """A failing task with no runner must not keep a slot from others. Say whether it held one."""
        if any(pod.live for pod in self._context.pods_of(namespace, uid)):
            return False
        had_slot = uid in self.slots.admission.holders
        self.slots.leave(uid)
        return had_slot

    async def _advance(self, stored: ResearchTask) -> datetime | None:
        context, uid, task = self._context, stored.metadata.uid, self._notifier.results(stored)
        cache = self._caches.setdefault(uid, ReconcileCache(Ticket.of(task)))
        done: set[Action] = set()
        while True:
            seen = await self._observe(task, cache)
            cache.was_restored |= seen.was_restored
            now = context.now()
            decided = plan(seen, now)
            if decided.action is None or (decided.action is Action.JOIN_QUEUE and decided.action in done):
                break  # a queued task is woken when it is admitted
            if decided.action in done:
                cache.repeats += 1
                if cache.repeats > _MOST_REPEATS:
                    raise RuntimeError(f"{decided.action.name} was done many times, and changed nothing")
                return now + timedelta(seconds=1)  # things changed meanwhile; other tasks go first
            done.add(decided.action)
            await self._act(decided.action, seen, cache, now)
        cache.obstacle, cache.repeats = decided.obstacle or cache.obstacle, 0
        await cleanup.remove_pods(context, task.metadata.namespace, decided.remove)
        running = decided.state.phase is Phase.RUNNING
        every = history.interval(len(self.slots.admission.holders))
        # The history comes first if the status is to point to it, or to clear a failure that may be its own.
        if not running or cache.history.ref is None or uid in self._backoffs:
            await cache.history.update(context, seen, now, every=every, at_once=not running)

        new = status.build(seen, decided, cache.history.ref, now)
        if new != stored.status and not await status.write(context, task.metadata, new):
            return now
        if not decided.slot and not decided.state.phase.finished:
            self.slots.leave(uid)
        await events.record(context.kube, stored, new, now)
        post_due = self._notifier.deliver(task.model_copy(update={"status": new}), now)
        history_due = await cache.history.update(context, seen, now, every=every)
        if (backoff := self._backoffs.get(uid)) and decided.state.reason is not backoff.failure.reason:
            del self._backoffs[uid]
        return min(filter(None, (decided.recheck, history_due, post_due)), default=None)

    async def _observe(self, task: ResearchTask, cache: ReconcileCache) -> Observed:
        context, uid, admission = self._context, task.metadata.uid, self.slots.admission
        # Pods before the thread: a runner that is seen to have ended has committed all that it will.
        pods = context.pods_of(task.metadata.namespace, uid)
        reachable_since, outage, thread = context.monitor.reachable_since, context.monitor.outage, None
        if any(pod.live for pod in pods):
            admission.occupy(Ticket.of(task))
        if reachable_since:
            read = partial(progress.read, thread_id=uid, hang=context.settings.timing.late_seconds)
            thread = await context.database.read(read)
        now = context.now()
        return Observed(
            task=task,
            settings=context.settings,
            pods=cache.timed(pods, now),
            reachable_since=reachable_since.on(now) if reachable_since else None,
            outage=outage.cause if outage else None,
            thread=thread,
            silent_since=cache.silent_since(thread, now),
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
        found = await documents.find(self._context, seen, was_restored=cache.was_restored)
        if isinstance(found, Obstacle):
            cache.obstacle = found
            return
        self.endings.logins.add(seen.task.metadata.uid)
        if await attempts.start(self._context, seen, found):
            metrics.ATTEMPTS.labels(retries.cause(seen)).inc()
        had_no_room, cache.obstacle, cache.refusals = cache.refusals > 0, None, 0
        if had_no_room:
            self.offer_room(seen.task.metadata.namespace)

    def offer_room(self, namespace: str) -> None:
        """A quota may have room now: let the first task that it refused try without waiting its turn."""
        if uid := end_first_quota_wait(self._caches.values(), namespace, self._context.now()):
            self._wake(uid)

    def _release(self, uid: str) -> None:
        self._caches.pop(uid, None)
        self.slots.leave(uid)
