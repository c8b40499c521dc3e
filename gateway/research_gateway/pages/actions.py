"""The buttons that change or delete a task."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from research_core.kube import plans
from research_core.kube.client import TASKS, Object
from research_gateway.access import TaskName
from research_gateway.pages import csrf, forms
from research_gateway.pages.rendering import see, tasks_url
from research_gateway.pages.visitor import VisitorsTasks
from research_gateway.problems import Problem

_CHANGES: dict[str, Object] = {
    "approve": {"approval": "Approved"},
    "suspend": {"suspend": True},
    "resume": {"suspend": False},
}

router = APIRouter(prefix="/namespaces/{namespace}/tasks", dependencies=csrf.CHECKED)


@router.post("/{name}/delete")
async def delete(tasks: VisitorsTasks, name: TaskName) -> Response:
    await tasks.kube.delete(TASKS, tasks.namespace, name)
    return see(tasks_url(tasks.namespace))


@router.post("/{name}/{change}")
async def steer(
    request: Request, tasks: VisitorsTasks, name: TaskName, change: Literal["approve", "suspend", "resume"]
) -> Response:
    version = ""
    if shown := (await forms.values_of(request)).get("revision"):  # an approval is of the plan that was shown
        task = await tasks.get(name)
        if shown != plans.revision(task):
            raise Problem(409, "the plan has changed since you saw it, so it was not approved")
        version = task.metadata.resource_version
    await tasks.patch(name, _CHANGES[change], version=version)
    return see(tasks_url(tasks.namespace, name))
