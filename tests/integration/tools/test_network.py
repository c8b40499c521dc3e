"""The address guard, TLS and proxies. Names resolve through a table, so nothing leaves loopback."""

import ssl
import subprocess

import pytest

from research_runner.tools.fetch import FetchError
from research_runner.tools.net import guard
from tests.support.serving import second_loopback
from tests.support.web import StandInWeb

pytestmark = pytest.mark.usefixtures("no_extraction_process")


@pytest.fixture
def names(monkeypatch):
    table = {}

    async def resolve(host, port):
        return table.get(host, [host])

    monkeypatch.setattr(guard, "resolve", resolve)
    return table


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
async def test_loopback_is_refused_however_it_is_spelled(web, make_fetcher, host):
    with pytest.raises(FetchError, match="non-public"):
        await (await make_fetcher(allow_private=[])).fetch(f"http://{host}:{web.port}/pgbouncer")
    assert web.calls == []


@pytest.mark.parametrize("path", ["/away", "/robots.txt"])
async def test_a_redirect_is_guarded(web, other_web, make_fetcher, path):
    web.add_page(path, "", status=307, headers={"Location": f"{other_web.url}/pgbouncer"})
    with pytest.raises(FetchError, match="non-public"):
        await (await make_fetcher(allow_private=["127.0.0.1/32"])).fetch(f"{web.url}/away")
    assert other_web.calls == []


async def test_only_checked_addresses_are_connected_to(web, make_fetcher, names):
    names["site.test"] = [second_loopback(), "127.0.0.1"]
    fetcher = await make_fetcher(allow_private=["127.0.0.1/32"])
    with StandInWeb(second_loopback(), port=web.port) as private:
        await fetcher.fetch(f"http://site.test:{web.port}/pgbouncer")
    assert private.calls == []
    assert web.calls[-1].headers["Host"] == f"site.test:{web.port}"


async def test_a_name_that_turns_private_is_refused_on_the_next_connection(web, make_fetcher, names):
    names["site.test"] = ["127.0.0.1"]
    web.add_page("/robots.txt", "", headers={"Connection": "close"})
    web.before = lambda _: names.update({"site.test": [second_loopback()]})
    with pytest.raises(FetchError, match="non-public"):
        await (await make_fetcher(allow_private=["127.0.0.1/32"])).fetch(f"http://site.test:{web.port}/")


async def test_tls_is_verified_by_name_against_ssl_cert_file(tmp_path, monkeypatch, make_fetcher, names):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    subject = "-subj /CN=site.test -addext subjectAltName=DNS:site.test"
    subprocess.run(f"{command} {subject}".split(), cwd=tmp_path, check=True, capture_output=True)  # noqa: ASYNC221
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    asked_for = []
    context.sni_callback = lambda _socket, name, _context: asked_for.append(name)
    names["site.test"] = names["impostor.test"] = ["127.0.0.1"]
    with StandInWeb(tls=context) as web:
        with pytest.raises(FetchError, match="certificate"):
            await (await make_fetcher()).fetch(f"https://site.test:{web.port}/pgbouncer")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        fetcher = await make_fetcher()
        assert "6432" in (await fetcher.fetch(f"https://site.test:{web.port}/pgbouncer")).text
        with pytest.raises(FetchError, match="certificate"):
            await fetcher.fetch(f"https://impostor.test:{web.port}/pgbouncer")
    assert set(asked_for) == {"site.test", "impostor.test"}


async def test_a_proxy_resolves_names_while_no_proxy_hosts_stay_guarded(
    web, other_web, monkeypatch, make_fetcher, names
):
    monkeypatch.setenv("HTTP_PROXY", web.url)
    monkeypatch.setenv("NO_PROXY", second_loopback())
    fetcher = await make_fetcher(allow_private=[])
    assert "6432" in (await fetcher.fetch("http://site.test/pgbouncer")).text
    with pytest.raises(FetchError, match="non-public"):
        await fetcher.fetch(other_web.url)
    assert [call.target for call in web.calls] == [
        "http://site.test/robots.txt",
        "http://site.test/pgbouncer",
    ]


async def test_a_proxy_that_refuses_a_tunnel_is_named_without_its_password(web, monkeypatch, fetcher, names):
    monkeypatch.setenv("HTTPS_PROXY", web.url.replace("//", "//user:hunter2@"))
    with pytest.raises(FetchError, match="proxy") as failure:
        await fetcher.fetch("https://site.test/")
    assert "hunter2" not in str(failure.value)
