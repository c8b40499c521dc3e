"""Start a task, a follow-up or a refresh, once however often it is asked for.

A model that retries sends the same arguments and invents no key. So the task's name comes from the caller
and the request, or from the caller and its key, and the API server settles every race for that name.
"""

import json
from datetime import UTC, datetime
from hashlib import sha256

from pydantic import ValidationError

from research_core import domains
from research_core.api.base import Model
from research_core.api.status import Phase
from research_core.api.task import WEB, ResearchTask, Sources, TaskSpec
from research_core.kube.client import ApiError
from research_core.kube.manifests import name_for, spec_from, subject_of
from research_core.kube.successors import reissue_warning
from research_core.kube.tasks import Tasks
from research_gateway import revisions
from research_gateway.mcp import state
from research_gateway.mcp.arguments import FollowUp, Refresh, Start
from research_gateway.mcp.caller import Caller
from research_gateway.problems import Problem
from research_gateway.submission import fingerprint, submit_once, uses_web


class Started(Model):
    name: str
    """The task's name, for the other tools."""
    namespace: str
    replayed: bool
    """true: you have made this request before. This is that task, and nothing new was started."""
    created_at: datetime | None = None
    """When the task was made. For a replayed one, check that this is recent enough."""
    phase: Phase | None = None
    next: str
    """What to do now."""
    warning: str | None = None
    """Tell the user this."""


async def start_research(caller: Caller, given: Start) -> Started:
    spec = _spec_of(given)
    return await _start(caller.tasks(given.namespace), spec, name_of(caller.username, spec, given.key))


async def ask_follow_up(caller: Caller, given: FollowUp) -> Started:
    tasks = caller.tasks(given.namespace)
    source = await state.find(tasks, given.name)
    if not source.status.has_report:
        raise Problem(409, f"{given.name} has no report to follow up. {state.next_step(source)}")
    spec = spec_from(source, prompt=given.question, budget=given.budget)
    spec = spec.model_copy(update={"words": given.words})
    return await _start(tasks, spec, name_of(caller.username, spec, given.key, source.metadata.uid))


async def refresh_research(caller: Caller, given: Refresh) -> Started:
    tasks = caller.tasks(given.namespace)
    source = await state.find(tasks, given.name)
    spec, warning = revisions.refresh_of(source, given.budget), await reissue_warning(tasks, source)
    started = await _start(tasks, spec, name_of(caller.username, spec, given.key, source.metadata.uid))
    return started.model_copy(update={"warning": warning})


def name_of(username: str, spec: TaskSpec, key: str | None, source_uid: str = "") -> str:
    """With a key, the name does not depend on the spec, so reusing the key for another question clashes."""
    request = [key] if key else [fingerprint(spec), source_uid]
    digest = sha256(json.dumps([username, *request]).encode()).hexdigest()
    return name_for(key or subject_of(spec), digest[:10])


def _spec_of(given: Start) -> TaskSpec:
    if refused := domains.refusals(given.sources) | _unusable(given.sources or Sources()):
        raise Problem.naming(refused.items())
    fields = given.model_dump(exclude={"question", "key", "namespace"}, exclude_defaults=True)
    # An empty `sources` or `budget` asks for the same as none, and so must not make a second task.
    filled = {name: value for name, value in fields.items() if value}
    try:
        return TaskSpec.model_validate({"prompt": given.question} | filled)
    except ValidationError as error:
        raise Problem.invalid(error.errors()) from None


def _unusable(sources: Sources) -> dict[str, str]:
    """Choices that would spend a run on less than the model meant. Some send [] for what they leave out."""
    if uses_web(sources):
        return {}
    if not (sources.servers or sources.documents):
        return {"sources.use": "names no source; leave it out to use the web"}
    if sources.urls:
        advice = "add it only if the user agrees, since private text may then reach the web"
        return {"sources.urls": f"are read only if sources.use names {WEB}; {advice}"}
    return {}


async def _start(tasks: Tasks, spec: TaskSpec, name: str) -> Started:
    try:
        replayed = (await submit_once(tasks, spec, name)).replayed
    except Problem as problem:
        if any(error.field == "Idempotency-Key" for error in problem.errors):
            message = f"was already used with other arguments, for the task {name}; pass a new key"
            raise Problem.naming([("key", message)]) from None
        raise
    started = Started(
        name=name,
        namespace=tasks.namespace,
        replayed=replayed,
        next="This token may start tasks but not read them. Give the user the task's name.",
    )
    try:
        task = await tasks.get(name)
    except ApiError as error:
        if error.status != 403:
            raise
        return started
    if task.metadata.deletion_timestamp:
        raise Problem(409, f"this request made the task {name}, which is being deleted; call again shortly")
    known = {
        "created_at": task.metadata.creation_timestamp,
        "phase": task.phase,
        "next": _after_a_repeat(task) if replayed else state.next_step(task),
    }
    return started.model_copy(update=known)


def _after_a_repeat(task: ResearchTask) -> str:
    said = "You have made this request before, at createdAt, so nothing new was started."
    if not task.status.finished:
        return f"{said} {state.next_step(task)}"
    step = "Call get_report to read it." if task.status.has_report else "It failed; get_research says why."
    key = f"{task.metadata.name}-{datetime.now(UTC):%Y%m%d%H%M}"
    return f'{said} {step} To research it afresh, call again with the key "{key}".'
