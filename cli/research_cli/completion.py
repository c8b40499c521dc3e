"""Shell completion, in kubectl's protocol for plugins: a candidate a line, then a directive."""

import contextlib
import logging
import os
from collections.abc import Awaitable, Callable, Sequence

import click
from click.shell_completion import CompletionItem, ShellComplete

from research_cli.cluster import Cluster
from research_core.text import one_line

Completer = Callable[[Cluster], Awaitable[dict[str, str]]]
"""Gives candidates, each with its description."""

_FILES, _NO_FILES = ":0", ":4"
_PATIENCE_SECONDS = 10


def answer(cli: click.Command, words: Sequence[str]) -> list[str]:
    *typed, current = words or [""]
    items = ShellComplete(cli, {}, "kubectl research", "").get_completions(typed, current)
    if any(item.type == "file" for item in items):
        return [_FILES]
    lines = (f"{one_line(item.value)}\t{one_line(item.help or '', 80)}".rstrip() for item in items)
    return [*lines, _NO_FILES]


def offer(source: Completer, cluster: Cluster, typed: str) -> list[CompletionItem]:
    import asyncio

    async def ask() -> dict[str, str]:
        async with cluster, asyncio.timeout(_PATIENCE_SECONDS):
            return await source(cluster)

    logging.disable()
    found: dict[str, str] = {}
    with contextlib.suppress(Exception):  # an error would land in the middle of the user's line
        found = asyncio.run(ask())
    return [CompletionItem(name, help=help) for name, help in found.items() if name.startswith(typed)]


async def tasks(cluster: Cluster) -> dict[str, str]:
    from research_core.kube.client import TASKS

    api = await cluster.tasks()
    return {
        task["metadata"]["name"]: task.get("status", {}).get("phase", "")
        async for task in api.kube.list(TASKS, api.namespace)
    }


async def schedules(cluster: Cluster) -> dict[str, str]:
    from research_core.kube.client import SCHEDULES

    api = await cluster.tasks()
    found = api.kube.list(SCHEDULES, api.namespace)
    return {schedule["metadata"]["name"]: schedule["spec"]["schedule"] async for schedule in found}


async def namespaces(cluster: Cluster) -> dict[str, str]:
    from research_core.kube.client import Kind

    api = await cluster.tasks()
    return {item["metadata"]["name"]: "" async for item in api.kube.list(Kind("v1", "namespaces"), None)}


async def contexts(cluster: Cluster) -> dict[str, str]:
    from kubernetes.aio.config import list_kube_config_contexts

    found, _ = list_kube_config_contexts(cluster.kubeconfig or os.environ.get("KUBECONFIG"))
    return {context["name"]: "" for context in found}
