from research_cli import options
from research_cli.cluster import Cluster
from research_cli.errors import Failure
from research_cli.output import warn_of_cut, write, write_data
from research_cli.verb import verb


@verb
@options.task_argument
@options.output_option("markdown", help="json, yaml: the `changes` of evidence.json.")
async def changes(cluster: Cluster, task: str, output: str | None) -> None:
    """Print what a refresh or a reissue changed.

    It is rendered on a terminal, and Markdown anywhere else.
    """
    from research_cli.reports import print_report

    tasks = await cluster.tasks()
    found = await tasks.get(task)
    if not found.may_have_changes:
        advice = f". To see what has changed since: {cluster.command('refresh', task, '--watch')}"
        why = f"{task} has no changes, because it is neither a refresh nor a reissue"
        raise Failure(why + (advice if found.status.report else ""))
    if output in (None, "markdown"):
        return (write if output else print_report)(await tasks.changes(found))

    evidence = await tasks.evidence(found)
    if evidence.changes is None:
        raise Failure(f"the evidence of {task} lists no changes")
    if evidence.trimmed:
        warn_of_cut("evidence")
    return write_data(evidence.changes.wire(), output)
