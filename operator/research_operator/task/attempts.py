"""Start an attempt: its epoch, its login and its pod."""

import logging
from collections.abc import Sequence

from research_core.api.budget import Budget
from research_core.kube.client import PODS, ApiError
from research_core.store import attempts, runs
from research_core.store.database import Conn
from research_core.store.spending import top_up
from research_operator.cache import controller_of
from research_operator.context import Context
from research_operator.task import edits, logins, manifests, profiles, spending
from research_operator.task.mounts import FoundDocument
from research_operator.task.observed import Observed

log = logging.getLogger(__name__)


async def register(conn: Conn, seen: Observed) -> None:
    """Create the thread, or update its budget, approval and spending. A fork can come before any budget."""
    await runs.register(
        conn,
        seen.task,
        thread_id=seen.task.metadata.uid,
        installation=seen.settings.installation,
        budget=profiles.budget(seen) or Budget(),
    )
    if spending.is_lost(seen):
        await top_up(conn, seen.task.metadata.uid, spending.known(seen))


async def sync(conn: Conn, seen: Observed) -> None:
    """Bring a thread that exists up to date."""
    await register(conn, seen)
    budget, runner, task = profiles.budget(seen), seen.runner, seen.task
    gains_a_cost = budget and budget.cost and seen.thread and not seen.thread.spec.budget.cost
    template = manifests.template_hash(seen.settings, task.spec.profile)
    if gains_a_cost and runner and runner.live and runner.template != template:
        # It may have started before the profile had a price, so its successor takes over.
        await attempts.raise_epoch(conn, task.metadata.uid, seen.attempts + 1)


async def store_edit(context: Context, seen: Observed) -> None:
    """Store the edited brief, and tell any runner that has the old one to stop."""
    thread, uid = seen.thread, seen.task.metadata.uid
    assert thread
    if thread.spec.epoch > seen.attempts and await _find(context, seen, thread.spec.epoch):
        return  # the watch is behind, and the epoch must be raised past that pod's too

    async def work(conn: Conn) -> None:
        brief = edits.brief(thread, seen.task.spec)
        await runs.replace_brief(conn, uid, brief, source_brief=thread.source_brief)
        if thread.spec.epoch:
            await attempts.raise_epoch(conn, uid, seen.attempts + 1)

    await context.database.run(work)


async def start(context: Context, seen: Observed, documents: Sequence[FoundDocument]) -> bool:
    """Say whether a pod was made. Its name follows from its epoch, so trying again never makes a second."""
    task, uid, namespace = seen.task, seen.task.metadata.uid, seen.task.metadata.namespace
    if seen.attempts and seen.runner is None and await _find(context, seen, seen.attempts):
        return False  # the watch is behind
    epoch = max(seen.attempts + 1, seen.thread.spec.epoch if seen.thread else 0)
    with_ca = logins.ca_file(context.database_url) is not None
    pod = manifests.pod(
        task,
        context.settings,
        epoch=epoch,
        with_ca=with_ca,
        servers=seen.sources.servers,
        documents=documents,
    )
    if seen.obstacle:  # it will probably be refused again, so ask before doing the rest
        await context.kube.create(PODS, namespace, pod, dry_run=True)

    async def prepare(conn: Conn) -> None:
        await register(conn, seen)
        await attempts.raise_epoch(conn, uid, epoch)
        if seen.runner and seen.runner.exit_code is not None:
            await attempts.let_go(conn, uid, seen.runner.epoch)

    await context.database.run(prepare)
    await logins.issue(context, task)
    context.lease.require()
    try:
        context.pods.put(await context.kube.create(PODS, namespace, pod))
    except ApiError as error:
        if error.status != 409:
            raise
        if not await _find(context, seen, epoch):
            raise ApiError(403, "Taken", f"the name {pod['metadata']['name']} is another pod's") from error
        return False
    return True


async def _find(context: Context, seen: Observed, epoch: int) -> bool:
    """Ask the API server itself for an attempt's pod, and put it in the cache if it is the task's own."""
    metadata = seen.task.metadata
    pod = await context.kube.get(PODS, metadata.namespace, manifests.pod_name(metadata, epoch))
    if pod is None or controller_of(pod).get("uid") != metadata.uid:
        return False
    context.pods.put(pod)
    return context.pods.get(pod["metadata"]["uid"]) is not None
