"""Follow a task to its end: progress on stderr, then the result on stdout."""

import asyncio
import contextlib
import sys

from research_cli import output
from research_cli.cluster import Cluster
from research_cli.errors import Failure
from research_cli.progress.watched import Display, WatchedTask
from research_cli.reports import fetch_report, print_report
from research_core.api.status import Phase
from research_core.api.task import ResearchTask
from research_core.kube.client import ApiError
from research_core.kube.following import follow
from research_core.kube.tasks import NotPublishedError

_HISTORY_SECONDS = 1


async def watch(cluster: Cluster, name: str, *, form: str | None, timeout: float | None) -> None:
    goes_on = f"The task goes on. To watch it again: {cluster.command('watch', name)}"
    async with cluster.waiting(timeout, goes_on):
        with contextlib.closing(_display()) as display:
            task = await Watcher(cluster, name, display).to_the_end()
    if not task.status.finished:
        raise Failure(f"{name} was deleted before it finished")
    if form:
        output.write_task(task.wire(), form)
    if task.status.phase is Phase.FAILED:
        raise Failure(f"{name} failed ({task.status.reason}): {task.status.message}")
    if not form:
        await _print_result(cluster, task)


async def _print_result(cluster: Cluster, task: ResearchTask) -> None:
    """The report or, after a refresh or a reissue, how it differs from the one that the user knows."""
    tasks = await cluster.tasks()
    if task.status.changes is None:
        print_report(await fetch_report(tasks, task))
    else:
        print_report(await tasks.changes(task))
        output.remark(f"For the whole report: {cluster.command('report', task.metadata.name)}")


def _display() -> Display:
    if output.is_terminal(sys.stderr):
        from research_cli.progress.live import LiveView

        return LiveView()
    from research_cli.progress.lines import Lines

    return Lines()


class Watcher:
    def __init__(self, cluster: Cluster, name: str, display: Display) -> None:
        self._cluster, self._name, self._display = cluster, name, display
        self._state: WatchedTask | None = None

    async def to_the_end(self) -> ResearchTask:
        """The last state of the task: a finished one, unless it was deleted."""
        history = asyncio.create_task(self._poll_history())
        try:
            while not await self._follow():
                self._display.close()  # it would draw over a credential plugin's prompt
                await self._cluster.log_in()
        finally:
            history.cancel()
        assert self._state
        return self._state.task

    async def _follow(self) -> bool:
        """False if a login that worked has expired, as a credential plugin's does within a long run."""
        tasks, worked = await self._cluster.tasks(), False
        try:
            async for task in follow(tasks, self._name, on_outage=self._outage):
                worked = True
                state = self._state = self._state or WatchedTask(task, self._cluster.command)
                if task.metadata.uid != state.task.metadata.uid:
                    break
                if task.status.phase != state.task.status.phase or not state.steps:
                    await self._read_history(state, task)
                state.task, state.outage = task, ""
                self._display.show(state)
        except ApiError as error:
            if error.status == 401 and worked:
                return False
            raise
        return True

    def _outage(self, error: ApiError) -> None:
        assert self._state
        self._state.outage = self._state.outage or str(error)
        self._display.show(self._state)

    async def _poll_history(self) -> None:
        """The operator publishes the history at its own pace, which no change of the task announces."""
        while True:
            await asyncio.sleep(_HISTORY_SECONDS)
            if self._state and self._state.history_lags and not self._state.outage:
                await self._read_history(self._state, self._state.task)
                self._display.show(self._state)

    async def _read_history(self, state: WatchedTask, task: ResearchTask) -> None:
        with contextlib.suppress(ApiError, NotPublishedError, ValueError):  # progress shows without it
            state.steps = await (await self._cluster.tasks()).history(task)
