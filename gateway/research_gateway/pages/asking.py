"""The forms that start a task: a new question, a similar one, a follow-up, a refresh, and another try."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import ValidationError

from research_core import typed
from research_core.api.task import MAX_FILES, MAX_FILES_BYTES, NAME_PATTERN, ResearchTask, Sources, TaskSpec
from research_core.kube import uploads
from research_core.kube.client import ApiError
from research_core.kube.manifests import spec_from
from research_core.kube.rights import may, unless_forbidden
from research_core.kube.tasks import Tasks
from research_core.kube.watches import Watches
from research_gateway import access, attachments, guard, multipart, profiles, revisions
from research_gateway.access import TaskName
from research_gateway.multipart import File
from research_gateway.pages import csrf, forms, similar, source_choice
from research_gateway.pages.rendering import page, see, tasks_url
from research_gateway.pages.views import task_page
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem
from research_gateway.profiles import Profiles
from research_gateway.submission import submit_once

_Like = Annotated[str, Query(max_length=253, pattern=f"^$|{NAME_PATTERN}")]

router = APIRouter(prefix="/namespaces/{namespace}")


@router.get("/new")
async def new_task(request: Request, tasks: VisitorsTasks, like: _Like = "") -> Response:
    values, notice = await similar.values_like(tasks, await tasks.get(like)) if like else ({}, "")
    obstacle = await access.why_not_create(tasks.kube, tasks.namespace)
    return await form_page(request, tasks, values, {"": obstacle} if obstacle else None, notice=notice)


async def form_page(
    request: Request,
    tasks: Tasks,
    values: Mapping[str, str],
    errors: Mapping[str, str] | None = None,
    status: int = 200,
    notice: str = "",
) -> Response:
    """The form for a new task, filled in with `values` as `forms.values_of` gives them."""
    try:
        offered = await _profiles(request, tasks)
        # A refusal of the whole form already says why.
        barred = None if "" in (errors or {}) else await access.why_not_create(tasks.kube, tasks.namespace)
    except ApiError as error:
        if not error.unavailable:
            raise
        offered = barred = None  # an outage must not cost the text
    return page(
        request,
        "new.html",
        status=status,
        namespace=tasks.namespace,
        values=values,
        errors=errors or {},
        notice=notice,
        barred=barred,
        profiles=offered,
        servers=source_choice.servers_on_offer(offered or {}),
        profile_choices=source_choice.profile_choices(offered or {}, values.get("profile", "")),
        chosen=typed.names(values.get(source_choice.USE, "")),
        most_files=MAX_FILES,
        most_bytes=MAX_FILES_BYTES,
    )


async def _profiles(request: Request, tasks: Tasks) -> Profiles | None:
    """The profiles that the namespace may use. Only a visitor who may start tasks there learns of them."""
    known: Profiles | None = request.app.state.profiles
    if known is None or not await may(tasks.kube, "create", tasks.namespace):
        return None
    return profiles.open_to(tasks.namespace, known)


async def _csrf_checked_on_error(request: Request) -> AsyncIterator[None]:
    """The CSRF token is in the body, which is read after the caller is known. Check it if that step fails.

    A forged form then gets a 403, and not a sign-in page that would carry its text on.
    """
    csrf.require_own_origin(request)  # before any file takes up memory
    try:
        yield
    except (ApiError, Problem):
        await csrf.check(request)
        raise


@router.post("/tasks", dependencies=[Depends(_csrf_checked_on_error)])
async def ask(request: Request, tasks: VisitorsTasks) -> Response:
    if not guard.may_carry_files(request):
        return await _ask(request, tasks, multipart.Body())
    async with attachments.receiving(request, tasks) as body:
        return await _ask(request, tasks, body)


async def _ask(request: Request, tasks: Tasks, body: multipart.Body) -> Response:
    await csrf.check(request)
    values = await forms.values_of(request)
    try:
        if body.refusal:
            raise body.refusal
        spec = forms.spec_of(values, has_files=bool(body.files), profiles=await _profiles(request, tasks))
        return await _start(tasks, spec, values, body.files)
    except (ApiError, Problem) as error:
        problem = forms.to_show(error)
    return await form_page(request, tasks, values, forms.errors_of(problem), problem.status)


@router.post("/tasks/{name}/follow-up", dependencies=csrf.CHECKED)
async def follow_up(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    source, values = await tasks.get(name), await forms.values_of(request)
    try:
        return await _start(tasks, spec_from(source, prompt=values.get("prompt", "")), values)
    except (ApiError, Problem, ValidationError) as error:
        problem = forms.to_show(error)
    errors = {"prompt": forms.errors_of(problem).get("prompt", str(problem))}
    return await task_page(request, tasks, source, status=problem.status, values=values, errors=errors)


@router.post("/tasks/{name}/refresh", dependencies=csrf.CHECKED)
async def refresh(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    source, values = await tasks.get(name), await forms.values_of(request)
    spec, watches = revisions.refresh_of(source), Watches(tasks.kube, tasks.namespace)
    # Run the report's watch instead, or its next run would announce the same changes again.
    if watch := await watches.leading_from(source):
        with unless_forbidden():  # a watch's run takes more rights than a task of one's own
            return see(tasks_url(tasks.namespace, await watches.run_now(watch, forms.name_of(spec, values))))
    return await _start(tasks, spec, values)


@router.post("/tasks/{name}/continue", dependencies=csrf.CHECKED)
async def go_on(request: Request, tasks: VisitorsTasks, name: TaskName) -> Response:
    source, values = await tasks.get(name), await forms.values_of(request)
    progress = source.status.progress
    if progress and progress.checkpoint_id:
        return await _start(tasks, spec_from(source), values)
    # It saved nothing to go on from.
    spec = source.spec.model_copy(update={"suspend": False})
    if not (own := _own_uploads(source)):
        return await _start(tasks, spec, values)
    # Its uploads are deleted with it, so the new task gets copies.
    async with attachments.reserved(request):
        if (files := await uploads.read(tasks.kube, tasks.namespace, own)) is None:
            return see(f"/namespaces/{tasks.namespace}/new?like={name}")
        others = [it for it in (spec.sources or Sources()).config_maps if it not in own]
        try:
            return await _start(tasks, uploads.with_documents(spec, others), values, files)
        except Problem as problem:
            if problem.status != 403:
                raise
    return await _start(tasks, spec, values)  # with no room or no rights for copies, it shares the originals


def _own_uploads(task: ResearchTask) -> list[str]:
    """The task's own uploads. Inherited ones are left out, since their text is already saved."""
    listed = list(filter(uploads.is_upload, (task.spec.sources or Sources()).config_maps))
    attached = uploads.file_names(task.metadata.annotations)
    return [it for it in listed if it in attached] if task.spec.from_ else listed


async def _start(
    tasks: Tasks, spec: TaskSpec, values: dict[str, str], files: Sequence[File] = ()
) -> Response:
    submitted = await submit_once(tasks, spec, forms.name_of(spec, values, files), files)
    return see(tasks_url(tasks.namespace, submitted.name))
