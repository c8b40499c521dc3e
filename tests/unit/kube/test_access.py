"""The client reaches the API server as kubectl would."""

import json
import os
import ssl

import pytest

from research_core.kube import access
from research_core.kube.client import ApiError, Kube
from tests.support import certificates
from tests.support.api_server import StandInApiServer, write_kubeconfig
from tests.support.forward_proxy import StandInProxy


async def ask(kubeconfig, **options):
    async with Kube.connect(kubeconfig=kubeconfig, **options) as kube:
        return await kube.request("GET", "/version")


@pytest.mark.parametrize(
    ("host", "in_pod", "proxied"),
    [
        ("10.96.0.1", True, False),
        ("[fd00::1]", True, False),
        ("api.test", True, True),
        ("10.96.0.1", False, True),
        ("192.168.1.1", False, False),
        ("127.0.0.1", False, False),
        ("localhost", False, False),
    ],
)
async def test_the_proxy_is_for_api_servers_that_it_can_reach(tmp_path, monkeypatch, host, in_pod, proxied):
    """Nothing is sent to these addresses."""
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test")
    monkeypatch.setenv("NO_PROXY", ".svc,.cluster.local,192.168.0.0/16")
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", host)
    server = f"https://{host}:443"
    monkeypatch.setattr(access, "load_incluster_config", lambda found: setattr(found, "host", server))
    monkeypatch.setattr(access, "_OWN_NAMESPACE", tmp_path / "namespace")
    (tmp_path / "namespace").write_text("system")
    kubeconfig = None if in_pod else write_kubeconfig(tmp_path, {"server": server}, {})
    assert bool((await access.load_access(kubeconfig, None, anonymous=False)).proxy) == proxied


async def test_a_local_cluster_is_reached_directly_unless_its_kubeconfig_names_a_proxy(tmp_path, monkeypatch):
    with StandInApiServer() as server, StandInProxy() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        await ask(write_kubeconfig(tmp_path, {"server": server.url}, {}))
        with pytest.raises(ApiError):
            await ask(write_kubeconfig(tmp_path, {"server": server.url, "proxy-url": proxy.url}, {}))
    assert (len(server.headers), len(proxy.requests)) == (1, 1)


async def test_the_gateway_takes_no_login_from_its_kubeconfig(tmp_path):
    user = {"token": "own", "as": "admin", "exec": {"apiVersion": "v1", "command": "false"}}
    with StandInApiServer() as server:
        await ask(write_kubeconfig(tmp_path, {"server": server.url}, user), anonymous=True)
    assert not {"Authorization", "Impersonate-User"} & set(server.headers[0])


async def test_a_certificate_without_key_identifiers_is_accepted_and_still_verified(tmp_path, monkeypatch):
    def as_in_python_3_13(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    issued = certificates.issue(tmp_path, "127.0.0.1", key_identifiers=False)
    with StandInApiServer(issued) as server:
        cluster = {"server": server.url, "certificate-authority": str(issued.ca)}
        await ask(write_kubeconfig(tmp_path, cluster, {}))
        for wrong in ({"server": server.url}, cluster | {"tls-server-name": "other.test"}):
            with pytest.raises(ApiError, match="certificate verify failed"):
                await ask(write_kubeconfig(tmp_path, wrong, {}))


async def test_of_several_kubeconfigs_the_first_that_names_a_context_wins(tmp_path):
    files = []
    for name, current in (("none", ""), ("first", "first"), ("last", "last")):
        config = {
            "current-context": current,
            "clusters": [{"name": name, "cluster": {"server": f"https://{name}.test"}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "users": [{"name": name, "user": {"token": name}}],
        }
        files.append(tmp_path / name)
        files[-1].write_text(json.dumps(config))
    found = await access.load_access(os.pathsep.join(map(str, files)), None, anonymous=False)
    assert found.configuration.host == "https://first.test"
