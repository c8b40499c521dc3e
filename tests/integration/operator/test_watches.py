"""The watches in this process, where their tasks can be seen."""

import asyncio

from research_core.kube.client import TASKS, Kube
from research_operator.cache import Cache
from research_operator.watches import Watched, Watches
from tests.support.processes import eventually
from tests.support.proxy import Proxy


async def test_watches_that_stop_while_they_start_leave_nothing_running(plane):
    with Proxy(plane.host, plane.port) as link:
        link.silence()
        kubeconfig = plane.write_kubeconfig(plane.token, server=link.url(plane.url))
        async with Kube.connect(kubeconfig=str(kubeconfig)) as kube:
            before = asyncio.all_tasks()
            watches = Watches(kube, [Watched(TASKS, Cache(dict, lambda entry: None))], [])
            following = asyncio.create_task(watches.follow(on_started=lambda: None))
            await asyncio.to_thread(eventually, lambda: link.accepted)

            following.cancel()
            await asyncio.wait([following])

            assert asyncio.all_tasks() == before
