import sys
from datetime import UTC

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.output import columns, is_terminal, write, write_data
from research_cli.verb import verb
from research_core.text import one_line


@verb
@options.task_argument
@options.output_option(help="Print the list of steps in this form.")
async def history(cluster: Cluster, task: str, output: str | None) -> None:
    """List a task's steps, for `rewind`."""
    steps = await (await cluster.tasks()).history(task)
    if output:
        return write_data([step.wire() for step in steps], output)
    rows = [
        [
            str(step.step),
            one_line(step.checkpoint_id),
            f"{step.time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            str(step.tokens),
            step.stage,
        ]
        for step in steps
    ]
    header = ["STEP", "CHECKPOINT", "TIME", "TOKENS", "NEXT"]
    actions = [[one_line(action) for action in step.actions] for step in steps]
    if is_terminal(sys.stdout):  # a screen is too narrow for one more column
        top, *lines = columns(header, rows)
        lines = [top, *("\n         ".join([row, *did]) for row, did in zip(lines, actions, strict=True))]
    else:
        lines = columns(
            [*header, "DID"], [[*row, "; ".join(did)] for row, did in zip(rows, actions, strict=True)]
        )
    return write("\n".join(lines))
