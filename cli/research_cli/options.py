"""The arguments and flags that verbs share. Those that set a spec's field are named for it."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from research_cli import completion
from research_cli.cluster import Cluster

F = TypeVar("F", bound=Callable[..., Any])

_CLUSTER = "research.cluster"


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _choose(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if isinstance(value, str):
        context.meta.setdefault(_CLUSTER, {})[option.name] = value


def chosen_cluster(context: click.Context) -> Cluster:
    """`meta` is shared with the root, so a flag counts before the verb as well as after it."""
    return Cluster(**context.meta.get(_CLUSTER, {}))


def offering(source: completion.Completer) -> Callable[[click.Context, click.Parameter, str], Any]:
    return lambda context, _, typed: completion.offer(source, chosen_cluster(context), typed)


def _cluster_option(*names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, callback=_choose, expose_value=False, **settings)


cluster_options = _together(
    _cluster_option(
        "--kubeconfig", type=click.Path(), help="The kubeconfig. By default $KUBECONFIG or ~/.kube/config."
    ),
    _cluster_option(
        "--context", metavar="NAME", shell_complete=offering(completion.contexts), help="Its context."
    ),
    _cluster_option(
        "-n",
        "--namespace",
        metavar="NAME",
        shell_complete=offering(completion.namespaces),
        help="The namespace. By default, the context's.",
    ),
)

task_argument = click.argument("task", metavar="NAME", shell_complete=offering(completion.tasks))
tasks_argument = click.argument(
    "names", metavar="NAME...", nargs=-1, required=True, shell_complete=offering(completion.tasks)
)


def output_option(*formats: str, help: str) -> Callable[[F], F]:
    return click.option("-o", "--output", type=click.Choice([*formats, "json", "yaml"]), help=help)


task_output_option = output_option("name", help="Print the task in this form.")


def to_seconds(_: click.Context, __: click.Parameter, duration: str | None) -> float | None:
    if not isinstance(duration, str):
        return None
    from research_core.api.budget import Budget, seconds

    try:
        Budget(time=duration)
    except ValueError:
        raise click.BadParameter("give a duration with its unit, such as 90s, 30m or 1h30m.") from None
    return seconds(duration)


timeout_option = click.option(
    "--timeout",
    metavar="DURATION",
    callback=to_seconds,
    help="Stop watching after this long. The task goes on.",
)

budget_options = _together(
    click.option("--steps", type=int, help="Budget: the model's research turns."),
    click.option("--tokens", type=int, help="Budget: input and output tokens."),
    click.option("--cost", metavar="AMOUNT", help="Budget: cost, such as 0.50."),
    click.option("--time", metavar="DURATION", help="Budget: running time, such as 30m."),
)

report_options = _together(
    click.option(
        "--outline", multiple=True, metavar="HEADING", help="A section of the report. Repeat for each."
    ),
    click.option("--words", type=int, help="About how long the report should be."),
)

source_options = _together(
    click.option(
        "--attach",
        multiple=True,
        type=click.Path(readable=False),
        metavar="FILE",
        help="A file to upload and research. Repeat for each.",
    ),
    click.option(
        "--document",
        "config_maps",
        multiple=True,
        metavar="CONFIGMAP",
        help="A labelled ConfigMap whose keys are files. Repeat for each.",
    ),
    click.option(
        "--use",
        multiple=True,
        metavar="NAME",
        help="web, or an MCP server of the profile. Repeat for each. By default web; with files, none.",
    ),
    click.option(
        "--exclude-url", "exclude_urls", multiple=True, metavar="URL", help="Never read or cite this page."
    ),
)

spec_options = _together(
    click.option("--profile", metavar="NAME", help="The profile that gives the model, search and limits."),
    budget_options,
    click.option(
        "--approval",
        type=click.Choice(["NotRequired", "Required", "Approved"], case_sensitive=False),
        help="required: wait after the plan for `approve`.",
    ),
    click.option("--suspend", is_flag=True, default=None, help="Create the task suspended."),
    click.option("--priority", type=int, help="Among waiting tasks, a higher one starts first."),
    click.option(
        "--ttl", metavar="DURATION", callback=to_seconds, help="Delete the task this long after it finishes."
    ),
    click.option(
        "--deletion-policy",
        type=click.Choice(["Delete", "Retain"], case_sensitive=False),
        help="retain: keep the thread in Postgres when the task is deleted.",
    ),
)


def start_options(*, watch: bool) -> Callable[[F], F]:
    """For the verbs that create a task."""
    default = "watch" if watch else "detach"
    return _together(
        click.option("--name", metavar="NAME", help="The new task's name. By default, a fresh one."),
        click.option(
            "-w/-d",
            "--watch/--detach",
            default=watch,
            help=f"Show progress and the report, or return at once. By default, {default}.",
        ),
        timeout_option,
        click.option(
            "--dry-run",
            type=click.Choice(["client", "server", "none"]),
            metavar="[=server]",
            help="Print the task without creating it. With =server, the API server checks it too.",
        ),
        task_output_option,
    )
