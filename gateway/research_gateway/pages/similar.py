"""Fill in the form from an earlier task, with all that it inherited through `from`."""

import asyncio
import contextlib

from research_core.api.inheritance import brief_of
from research_core.api.status import QUESTION_LENGTH
from research_core.api.task import ResearchTask, Sources, TaskSpec
from research_core.kube import uploads
from research_core.kube.client import CONFIG_MAPS, ApiError
from research_core.kube.rights import unless_forbidden
from research_core.kube.tasks import Tasks
from research_gateway.pages import forms, source_choice


async def values_like(tasks: Tasks, task: ResearchTask) -> tuple[dict[str, str], str]:
    """The form's values, and a notice of what could not be copied."""
    lineage = await _lineage(tasks, task)
    brief = brief_of([it.spec for it in lineage])
    sources = Sources.model_validate(brief.get("sources", {}))
    kept = [it for it in sources.documents or [] if not uploads.is_upload(it.config_map)]
    spec = TaskSpec.model_validate(task.spec.wire() | brief)
    spec = spec.model_copy(update={"sources": sources.model_copy(update={"documents": kept})})
    values = forms.values_from(spec)
    values |= source_choice.values_from(sources)
    if values.get("approval") == "Approved":  # the approval was for the earlier task's plan
        values["approval"] = "Required"
    if uploaded := list(filter(uploads.is_upload, sources.config_maps)):
        names = await asyncio.gather(*(_file_name(tasks, lineage, it) for it in uploaded))
        values[source_choice.ATTACHED] = "\n".join(names)

    notices = [f"Filled in from {task.metadata.name}."]
    if "prompt" not in values:
        values["prompt"] = next((it.status.question for it in lineage if it.status.question), "")
        if not values["prompt"]:
            notices.append("Its question is no longer known.")
        elif len(values["prompt"]) >= QUESTION_LENGTH:
            notices.append(
                f"The question is cut short: only its first {QUESTION_LENGTH} characters are left."
            )
    if lost := lineage[-1].spec.from_:
        notices.append(
            f"It goes back to {lost.task}, which is gone or closed to you, so settings may be missing."
        )
    # A task that has saved private text stays off the web, even once it names no private source.
    earlier = (it.spec.sources or Sources() for it in lineage)
    may_be_private = lost or any(it.documents or it.servers for it in earlier)
    if may_be_private and sources.use is None and not sources.documents:
        values[source_choice.WEB] = "no"
        notices.append("It may have had private sources, so the web is off until you allow it.")
    return values, " ".join(notices)


async def _lineage(tasks: Tasks, task: ResearchTask) -> list[ResearchTask]:
    """Newest first."""
    found = []
    with unless_forbidden():  # a caller may have the right to read only this task
        async with contextlib.aclosing(tasks.lineage(task)) as lineage:
            async for it in lineage:
                found.append(it)
    return found


async def _file_name(tasks: Tasks, lineage: list[ResearchTask], config_map: str) -> str:
    for task in lineage:
        if name := uploads.file_names(task.metadata.annotations).get(config_map):
            return name
    with contextlib.suppress(ApiError):  # the name is a courtesy, and needs the right to get ConfigMaps
        if first := await tasks.kube.metadata(CONFIG_MAPS, tasks.namespace, config_map):
            return str(first.get("annotations", {}).get(uploads.NAME_ANNOTATION, config_map))
    return f"A file whose name is no longer known ({config_map})"
