"""Run several pieces of work at once."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any


async def all_or_none(work: Iterable[Coroutine[Any, Any, None]]) -> None:
    """If one fails the others are cancelled, and its error is raised as it is, not in a group."""
    running = [asyncio.create_task(job) for job in work]
    try:
        await asyncio.gather(*running)
    finally:
        for job in running:
            job.cancel()
