"""List the reports that cite a source and, once the user agrees, reissue them."""

from collections.abc import Sequence

from pydantic import ValidationError

from research_cli import output
from research_cli.cluster import Cluster
from research_cli.confirming import confirm
from research_cli.errors import BAD_INPUT, Failure, as_failure
from research_cli.retracting import listing
from research_core.api.base import explain
from research_core.api.task import MAX_EXCLUDED_URLS, ResearchTask
from research_core.kube.client import ApiError
from research_core.retraction import reissues, targets
from research_core.retraction.survey import Finding, Survey, survey
from research_core.text import counted


async def retract(cluster: Cluster, typed: str, *, reissue: bool, confirmed: bool, form: str | None) -> None:
    try:
        target = targets.read(typed)
    except targets.UnreadableTarget as error:
        raise Failure(str(error), BAD_INPUT) from error
    tasks = await cluster.tasks()
    for remark in listing.reading(target, tasks.namespace):
        output.remark(remark)
    found = await survey(tasks, target)
    due = [finding for finding in found.findings if finding.needs_reissue]

    if found.findings and not form:
        output.write(listing.findings(found))
    elif due and reissue and not confirmed:  # stdout is for the data, so the list goes to stderr
        output.remark(listing.findings(found).rstrip())
    for remark in listing.remarks(found):
        output.remark(remark)

    created: dict[str, ResearchTask] = {}
    errors: dict[str, str] = {}
    if due and reissue:
        _warn_of_the_limit(due)
        if not confirmed:
            confirm(f"Reissue {counted(len(due), 'report')}, each with its own budget afresh?")
        created, errors = await _reissue_each(cluster, due, found, quietly=bool(form))
    elif reissue:
        output.remark("There is nothing to reissue.")
    elif due:
        output.remark(f"To reissue {'it' if len(due) == 1 else 'them'} without this source, add --reissue.")
    if form:
        output.write_data(listing.data(target, found, created, errors), form)

    if errors:
        raise Failure(
            f"{len(errors)} of {len(due)} could not be reissued. Running this again tries only those"
        )
    if refused := sum(gap.is_refusal for gap in found.unreadable):
        raise Failure(f"the list is incomplete: the API server did not give {counted(refused, 'report')}")


def _warn_of_the_limit(due: Sequence[Finding]) -> None:
    for finding in due:
        if left_over := reissues.addresses(finding)[1]:
            output.remark(
                f"warning: a task can exclude {MAX_EXCLUDED_URLS} addresses, so the reissue of "
                f"{finding.name} may still use {len(left_over)} more. Run this again once it has finished."
            )


async def _reissue_each(
    cluster: Cluster, due: Sequence[Finding], found: Survey, *, quietly: bool
) -> tuple[dict[str, ResearchTask], dict[str, str]]:
    """The new tasks and the errors, each by its report's name."""
    tasks, created, errors = await cluster.tasks(), {}, {}
    cluster.interrupt_message = "Running this again reissues only the reports that are left."
    for finding in due:
        try:
            task = created[finding.name] = await reissues.reissue(tasks, finding, found.names)
        except (ApiError, ValidationError) as error:
            why = explain(error) if isinstance(error, ValidationError) else str(as_failure(error))
            errors[finding.name] = why
            output.remark(f"warning: {finding.name} was not reissued: {why}")
        else:
            if not quietly:
                output.write_task(task.wire(), None, done="created")
    cluster.interrupt_message = ""
    if created:
        name = next(iter(created.values())).metadata.name if len(created) == 1 else "NAME"
        output.remark(f"To see what changes: {cluster.command('watch', name)}")
    return created, errors
