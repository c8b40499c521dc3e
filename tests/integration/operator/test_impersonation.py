"""A kubeconfig's `as` fields, on each kind of request."""

import asyncio

import pytest

from research_core.kube.client import TASKS, ApiError, Kind, Kube
from research_operator.cache import Cache
from research_operator.watches import Watched, Watches
from tests.support.api_server import StandInApiServer, write_kubeconfig
from tests.support.processes import eventually

REVIEWS = Kind("authentication.k8s.io/v1", "selfsubjectreviews")
EXTRA = {"example.com/scopes": ["read", "write"]}
ANN = {"as": "ann", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": EXTRA}


async def test_requests_and_watches_are_the_other_users_but_a_callers_token_is_not(control_plane, tmp_path):
    cluster = {"server": control_plane.url, "certificate-authority": str(control_plane.ca_file)}
    kubeconfig = write_kubeconfig(tmp_path, cluster, {"token": control_plane.token} | ANN)
    async with Kube.connect(kubeconfig=kubeconfig) as kube:
        own = await kube.create(REVIEWS, None, {})
        callers = await kube.as_bearer(control_plane.token).create(REVIEWS, None, {})
        with pytest.raises(ApiError, match='"ann" cannot watch'):
            await anext(kube.watch(TASKS, "default", "any"))
    groups = ["a", "b", "system:authenticated"]
    assert own["status"]["userInfo"] == {"username": "ann", "uid": "7", "groups": groups, "extra": EXTRA}
    assert callers["status"]["userInfo"]["username"] == "admin"


async def test_kopfs_requests_are_the_other_users_too(tmp_path):
    with StandInApiServer() as server:
        async with Kube.connect(kubeconfig=write_kubeconfig(tmp_path, {"server": server.url}, ANN)) as kube:
            watches = Watches(kube, [Watched(TASKS, Cache(dict, lambda entry: None))], [])
            following = asyncio.create_task(watches.follow(on_started=lambda: None))
            await asyncio.to_thread(eventually, lambda: server.headers)
            following.cancel()
            await asyncio.gather(following, return_exceptions=True)
    assert server.headers[0]["Impersonate-User"] == "ann"
    assert server.headers[0].get_all("Impersonate-Group") == ["a", "b"]
