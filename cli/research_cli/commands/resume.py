from typing import Any

from research_cli import options
from research_cli.cluster import Cluster
from research_cli.verb import verb


@verb
@options.tasks_argument
@options.budget_options
@options.task_output_option
async def resume(cluster: Cluster, names: tuple[str, ...], output: str | None, **flags: Any) -> None:
    """Let a suspended task go on.

    The budget flags set new totals, and work on a running task too.
    """
    from research_cli import specs
    from research_cli.steering import steer

    budget = specs.budget(flags).wire()
    change = {"suspend": False, "budget": budget} if budget else {"suspend": False}
    await steer(cluster, names, change, done="resumed", form=output)
