"""`approve --edit`: the user's editor, then one patch that holds both the edit and the approval."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from research_cli import output, specs
from research_cli.cluster import Cluster
from research_cli.errors import BAD_INPUT, Failure, as_failure
from research_cli.planning import plan_file, replanning
from research_core.api.task import ResearchTask
from research_core.kube import plans
from research_core.kube.client import ApiError, Object
from research_core.kube.plans import EditablePlan


async def edit_and_approve(cluster: Cluster, name: str, *, form: str | None) -> None:
    shown = await (await cluster.tasks()).get(name)
    if problem := plans.why_not_on_offer(shown):
        raise Failure(f"there is no plan to edit: {problem}")
    original = plan_file.write(shown).encode()
    path = _temporary_file(original)
    cluster.interrupt_message = f"Your text is in {path}"
    try:
        if not _edit(path):
            raise Failure("the file was not saved (an editor that opens a window needs its flag to wait)")
        patch = _changes(shown, path.read_bytes())
        # A plan that the user has not seen is not approved.
        approval = {} if plans.asks_for_a_plan(patch) else {"approval": "Approved"}
        task = await _apply(cluster, shown, patch | approval)
    except (Failure, ApiError, OSError) as error:
        failure, kept = as_failure(error), _keep_if_edited(path, original)
        raise Failure(
            f"{str(failure).rstrip('.')}. Nothing is changed or approved.{kept}", failure.status
        ) from error
    path.unlink()
    cluster.interrupt_message = ""
    if approval:
        output.write_task(task.wire(), form, done="approved")
    else:
        output.remark("The guidance asks for a new plan, so nothing is approved yet.")
        await replanning.show_next_plan(cluster, task, form=form, timeout=None)


def _temporary_file(content: bytes) -> Path:
    descriptor, name = tempfile.mkstemp(prefix="research-plan-", suffix=".txt")
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
    return Path(name)


def _edit(path: Path) -> bool:
    """Run the editor that kubectl would, and say whether it saved the file."""
    editor = os.environ.get("KUBE_EDITOR", "").strip() or os.environ.get("EDITOR", "").strip()
    editor = editor or ("notepad" if os.name == "nt" else "vi")
    # Backdated, so that a quick save shows even where the file system keeps whole seconds.
    earlier = path.stat().st_mtime - 10
    os.utime(path, (earlier, earlier))
    before = path.stat().st_mtime_ns
    try:
        status = subprocess.run([*shlex.split(editor, posix=os.name != "nt"), path], check=False).returncode
    except (OSError, ValueError) as error:
        raise Failure(f"cannot run the editor {editor} ({error}): set KUBE_EDITOR or EDITOR") from error
    if status:
        raise Failure(f"the editor {editor} exited with status {status}")
    return path.stat().st_mtime_ns != before


def _changes(task: ResearchTask, content: bytes) -> Object:
    shown = EditablePlan.of(task)
    try:
        with specs.validating():
            return plans.changes(shown, plan_file.read(content, shown))
    except (plan_file.UnreadableError, plans.NoQuestionsError) as error:
        raise Failure(str(error), BAD_INPUT) from error


async def _apply(cluster: Cluster, shown: ResearchTask, patch: Object) -> ResearchTask:
    tasks = await cluster.log_in()  # a credential may have expired while the editor was open
    task = await tasks.get(shown.metadata.name)
    if problem := plans.why_closed(task):
        raise Failure(f"while you were editing, the task changed: {problem}")
    if plans.revision(task) != plans.revision(shown):
        raise Failure("while you were editing, someone else changed the plan")
    return await tasks.patch(task.metadata.name, patch, version=task.metadata.resource_version)


def _keep_if_edited(path: Path, original: bytes) -> str:
    if path.exists() and path.read_bytes() != original:
        return f" Your text is in {path}"
    path.unlink(missing_ok=True)
    return ""
