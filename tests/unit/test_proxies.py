import aiohttp
import pytest

from research_core.proxies import choose_proxy
from research_core.proxy_middleware import environment_proxy
from tests.support.forward_proxy import StandInProxy
from tests.support.web import StandInWeb


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("10.96.0.0/12", "10.100.0.1", "10.0.0.1"),
        ("10.96.0.1", "10.96.0.1", "110.96.0.1"),
        ("10.96.0.1:443", "10.96.0.1", "10.96.0.2"),
        ("fd00:10:96::/112", "fd00:10:96::1", "10.96.0.1"),
        ("fd00:0::1", "fd00::1", "fd00::2"),
        ("[fd00::1]", "fd00::1", "fd00::2"),
        ("[fd00::1]:443", "fd00::1", "fd00::2"),
        (".svc", "hooks.team.svc", "notsvc"),
        ("*.Corp.test", "hooks.corp.test", "notcorp.test"),
        ("a.test:443,b.test:8443", "a.test", "b.test"),
    ],
)
def test_no_proxy_takes_names_addresses_and_cidrs(monkeypatch, entry, direct, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", f"not/a/network, {entry},")
    assert choose_proxy("https", direct, None) is None
    assert choose_proxy("https", proxied, None) == "http://proxy.test:3128"


def test_all_proxy_counts_only_where_it_is_asked_for(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.test")
    assert choose_proxy("https", "a.test", None) is None
    assert choose_proxy("https", "a.test", None, all_proxy=True) == "socks5://proxy.test"


async def test_a_session_uses_the_proxy_except_for_a_listed_cidr(monkeypatch):
    with StandInProxy() as proxy, StandInWeb() as web:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//me:p%40ss@"))
        async with aiohttp.ClientSession(middlewares=[environment_proxy]) as session:
            assert (await session.get(f"{web.url}/pgbouncer")).status == 403
            monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
            assert (await session.get(f"{web.url}/pgbouncer")).status == 200
    [request] = proxy.requests
    assert "Proxy-Authorization: Basic bWU6cEBzcw==" in request
    assert "Proxy-Authorization" not in web.calls[0].headers


@pytest.mark.parametrize(("typo", "tunnels"), [("", 1), ("x", 0)])
async def test_a_proxy_gets_its_password_and_no_error_quotes_it(monkeypatch, typo, tunnels):
    with StandInProxy() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:hush@") + typo)
        async with aiohttp.ClientSession(middlewares=[environment_proxy]) as session:
            with pytest.raises(aiohttp.ClientError) as failure:
                await session.get("https://127.0.0.1:1/")
    assert "hush" not in str(failure.value)
    assert sum("Proxy-Authorization: Basic bWU6aHVzaA==" in head for head in proxy.requests) == tunnels
