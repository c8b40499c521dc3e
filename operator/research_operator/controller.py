"""The leader's work: route each change to the task or schedule that it concerns."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import partial

import aiohttp
from pydantic import ValidationError

from research_core.api.budget import seconds
from research_core.api.names import TASK_UID_LABEL
from research_core.api.settings import Settings
from research_core.api.status import Phase
from research_core.api.task import ResearchTask
from research_core.kube.client import PODS, SCHEDULES, TASKS, Kube, Object
from research_core.logs import current_task
from research_core.store.database import Database
from research_operator import failures, health, sessions, sweeper
from research_operator.cache import Cache, Entry, PackedTask
from research_operator.context import Context
from research_operator.failures import Backoff
from research_operator.runtime import metrics
from research_operator.runtime.lease import Lease
from research_operator.runtime.monitor import Monitor
from research_operator.runtime.queue import WorkQueue
from research_operator.schedule import reconcile as schedules
from research_operator.schedule.holds import Holds
from research_operator.task import republishing
from research_operator.task.cleanup import DeletedTask
from research_operator.task.notifier import Notifier
from research_operator.task.pods import Runner
from research_operator.task.reconcile import Reconciler
from research_operator.task.webhooks import Webhooks
from research_operator.watches import Watched, Watches

_STUCK_SECONDS = 300


class Controller:
    def __init__(
        self,
        *,
        settings: Settings,
        kube: Kube,
        database: Database,
        database_url: str,
        monitor: Monitor,
        lease: Lease,
        webhooks: aiohttp.ClientSession,
    ) -> None:
        self._tasks = WorkQueue("task", group_of=self._group_of_task, group_limit=16, now=kube.clock.now)
        self._schedules = WorkQueue(
            "schedule", group_of=self._namespace_of, group_limit=4, now=kube.clock.now
        )
        self._schedule_cache: Cache[Object] = Cache(dict, lambda entry: self._schedules.add(entry.uid))
        self._context = Context(
            settings=settings,
            kube=kube,
            database=database,
            database_url=database_url,
            lease=lease,
            monitor=monitor,
            tasks=Cache(PackedTask.of, self._on_task),
            pods=Cache(Runner.of, self._on_pod),
        )
        self._notifier = Notifier(self._context, Webhooks(self._context, webhooks), self._tasks.add)
        self._holds = Holds(self._schedule_cache, self._context.tasks, on_release=self._wake)
        self._reconciler = Reconciler(self._context, self._notifier, self._tasks.add, self._holds.is_held)
        self._schedule_backoffs: dict[str, Backoff] = {}
        self._filled = False

    def live(self) -> bool:
        return max(self._tasks.longest_busy(), self._schedules.longest_busy()) < _STUCK_SECONDS

    def count_tasks(self) -> None:
        tasks = [(entry.namespace, entry.value) for entry in self._context.tasks]
        for gauge, labels in (
            (metrics.TASKS, [(namespace, task.phase.value) for namespace, task in tasks]),
            (metrics.STALLED, [(namespace, task.stalled) for namespace, task in tasks if task.stalled]),
        ):
            gauge.clear()
            for values, count in Counter(labels).items():
                gauge.labels(*values).set(count)

    async def run(self, *, on_watching: Callable[[], None]) -> None:
        context, settings = self._context, self._context.settings
        watched = (
            Watched(TASKS, context.tasks),
            Watched(PODS, context.pods, labels=TASK_UID_LABEL),
            Watched(SCHEDULES, self._schedule_cache),
        )
        watches = Watches(context.kube, watched, settings.watch_namespaces)
        await watches.fill()
        self._restore()
        async with asyncio.TaskGroup() as group:
            group.create_task(watches.follow(on_started=on_watching))
            group.create_task(watches.relist(every=max(seconds(settings.timing.sweep), 60)))
            group.create_task(
                context.monitor.run(
                    threads=lambda: self._reconciler.slots.admission.holders,
                    on_change=self._tasks.add,
                    on_reachability=self._on_reachability,
                )
            )
            await context.monitor.checked.wait()
            group.create_task(self._tasks.run(self._reconciler.reconcile, workers=256))
            group.create_task(self._schedules.run(self._reconcile_schedule, workers=32))
            for loop in (
                partial(sweeper.run, context, on_login=self._on_login),
                partial(republishing.run, context, on_missing=self._on_unpublished),
                partial(sessions.run, context),
                partial(health.run, context),
                self._notifier.run,
            ):
                group.create_task(failures.keep_running(loop))

    def _namespace_of(self, uid: str) -> str:
        known = (
            self._context.tasks.get(uid)
            or self._schedule_cache.get(uid)
            or self._reconciler.endings.deleted.get(uid)
        )
        return known.namespace if known else ""

    def _group_of_task(self, uid: str) -> str:
        """Tasks that run take turns with their namespace's others, so a flood of those freezes no status."""
        namespace = self._namespace_of(uid)
        is_running = uid in self._reconciler.slots.admission.holders and self._context.pods_of(namespace, uid)
        return f"{namespace}/running" if is_running else namespace

    def _restore(self) -> None:
        """Count what runs and line up what waits, before anything starts. Finished tasks come last."""
        self._filled, active = True, []
        for entry in sorted(self._context.tasks, key=lambda entry: entry.value.phase.finished):
            self._tasks.add(entry.uid)
            has_pod = any(pod.live for pod in self._context.pods_of(entry.namespace, entry.uid))
            if has_pod or not entry.value.phase.finished:
                with contextlib.suppress(ValidationError):
                    active.append((ResearchTask.model_validate(entry.value.body()), has_pod))
        self._reconciler.slots.restore(active)

    def _on_task(self, entry: Entry[PackedTask]) -> None:
        if not self._filled:
            return
        if is_deleted := self._context.tasks.get(entry.uid) is None:
            self._reconciler.endings.deleted[entry.uid] = DeletedTask.of(entry.value.body())
        self._wake(entry)
        if is_deleted or entry.value.phase is not Phase.RUNNING:  # progress is nothing to a watch
            for watch in self._holds.watches_from(entry):
                self._schedules.add(watch.uid)

    def _wake(self, task: Entry[PackedTask]) -> None:
        self._tasks.add(task.uid)
        if task.owner:
            self._schedules.add(task.owner)

    def _on_pod(self, entry: Entry[Runner]) -> None:
        if self._filled and entry.owner:
            self._tasks.add(entry.owner)
            if entry.value.ended or self._context.pods.get(entry.uid) is None:
                self._reconciler.offer_room(entry.namespace)

    def _on_login(self, uid: str) -> None:
        if uid not in self._reconciler.endings.logins:
            self._reconciler.endings.logins.add(uid)
            self._tasks.add(uid)

    def _on_unpublished(self, uid: str) -> None:
        self._reconciler.endings.unpublished.add(uid)
        self._tasks.add(uid)

    def _on_reachability(self) -> None:
        """An outage rewrites only the tasks that run; its end wakes all that may have waited for it."""
        reconciler = self._reconciler
        reconciler.retry_now()
        waking = list(reconciler.slots.admission.holders)
        if self._context.monitor.reachable_since:
            waking += [entry.uid for entry in self._context.tasks if not entry.value.phase.finished]
            waking += [*reconciler.endings.deleted, *reconciler.endings.logins]
        for uid in waking:
            self._tasks.add(uid)

    async def _reconcile_schedule(self, uid: str) -> datetime | None:
        self._holds.review(uid)
        if (entry := self._schedule_cache.get(uid)) is None:
            self._schedule_backoffs.pop(uid, None)
            return None
        context, backoff = self._context, self._schedule_backoffs.get(uid)
        if backoff and backoff.is_in_force(entry.value, context.now()):
            return backoff.until
        current_task.set(f"{entry.namespace}/{entry.name}")
        context.lease.require()
        tasks, is_held = self._holds.tasks_of(entry), partial(self._holds.is_held, by_others_only=True)
        try:
            again = await schedules.reconcile(
                context.kube, entry.value, tasks, context.now(), is_held=is_held
            )
        except Exception as error:
            failure, sweep = failures.note(error, "schedule"), context.settings.timing.sweep
            backoff = Backoff.after(failure, backoff, entry.value, sweep=sweep, now=context.now())
            self._schedule_backoffs[uid] = backoff
            await schedules.show_failure(context.kube, entry.value, backoff, context.now())
            return backoff.until
        self._schedule_backoffs.pop(uid, None)
        return again
