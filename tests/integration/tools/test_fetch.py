import gzip
import itertools
import socket
import threading

import pytest

from research_runner.tools.fetch import FetchError

pytestmark = pytest.mark.usefixtures("no_extraction_process")


def redirect(web, path, target, **headers):
    return web.add_page(path, "", status=302, headers={"Location": target, **headers})


@pytest.mark.parametrize("status", [304, 401, 403, 404, 429, 500, 999])
async def test_an_error_status_sends_the_model_elsewhere(web, fetcher, status):
    with pytest.raises(FetchError, match=rf"HTTP {status}.*Try another source"):
        await fetcher.fetch(web.add_page("/page", "", status=status))


async def test_other_failures_are_fetch_errors_too(web, fetcher):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url, message in {
            "file:///etc/hosts": "not a usable",
            f"http://127.0.0.1:{closed.getsockname()[1]}/": "could not be read",
            web.add_page("/image", b"\x89PNG", content_type="image/png"): "type of file",
            web.add_page("/cut", lambda: [b"<p>half"], headers={"Content-Length": "99"}): "broke off",
            web.add_page("/empty", ""): "empty",
            redirect(web, "/loop", "/loop"): "too many times",
            redirect(web, "/file", "file:///etc/hosts"): "not a usable",
        }.items():
            with pytest.raises(FetchError, match=message):
                await fetcher.fetch(url)


async def test_a_redirect_gives_the_final_url_and_its_cookie_ends_with_it(web, fetcher):
    web.add_page("/caf%C3%A9", "<p>Open</p>")
    location = "café#menu".encode().decode("latin-1")
    page = await fetcher.fetch(redirect(web, "/old", location, **{"Set-Cookie": "seen=1"}))
    assert page.url == f"{web.url}/caf%C3%A9"
    await fetcher.fetch(page.url)
    assert [call.headers["Cookie"] for call in web.calls[-2:]] == ["seen=1", None]


async def test_domain_rules_hold_across_redirects(web, other_web, make_fetcher):
    away = redirect(web, "/away", f"{other_web.url}/pgbouncer")
    for fetcher in (
        await make_fetcher(include=["127.0.0.1"]),
        await make_fetcher(exclude=[other_web.server_address[0]]),
    ):
        for url in (away, other_web.url):
            with pytest.raises(FetchError, match="not allowed for this task"):
                await fetcher.fetch(url)
    assert other_web.calls == []


async def test_robots_txt_is_obeyed_on_each_hop(web, other_web, fetcher):
    rules = "\ufeffUser-agent: research-operator\nDisallow: /*-timeout\n\nUser-agent: *\nDisallow: /"
    redirect(other_web, "/robots.txt", other_web.add_page("/rules", rules, content_type="text/plain"))
    with pytest.raises(FetchError, match=r"robots\.txt does not allow"):
        await fetcher.fetch(redirect(web, "/away", f"{other_web.url}/lock-timeout"))
    await fetcher.fetch(f"{other_web.url}/pgbouncer")
    assert other_web.targets("page") == ["/rules", "/pgbouncer"]


async def test_a_failing_robots_txt_closes_the_site_only_while_it_fails(web, fetcher):
    web.add_page("/robots.txt", "", status=503)
    with pytest.raises(FetchError, match=r"robots\.txt answered HTTP 503"):
        await fetcher.fetch(f"{web.url}/pgbouncer")
    web.add_page("/robots.txt", "", status=403)
    assert "6432" in (await fetcher.fetch(f"{web.url}/pgbouncer")).text


async def test_an_endless_compressed_page_is_cut_at_the_limit(web, make_fetcher):
    member = gzip.compress(b"line\n" * 1_000_000)
    url = web.add_page(
        "/bomb",
        lambda: itertools.repeat(member),
        content_type="text/plain",
        headers={"Content-Encoding": "gzip"},
    )
    page = await (await make_fetcher(text_bytes=5000)).fetch(url)
    assert page.truncated
    assert page.text.split() == ["line"] * 1000


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
async def test_a_dripping_server_meets_the_deadline(web, make_fetcher, path):
    done = threading.Event()

    def drip():
        while not done.wait(0.01):
            yield b"x"

    web.add_page(path, drip)
    with pytest.raises(FetchError, match="timed out"):
        await (await make_fetcher(download_seconds=0.3)).fetch(f"{web.url}/page")
    done.set()


def stub(web, path, target):
    return web.add_page(path, f'<meta http-equiv="refresh" content="0; url={target}"><p>Redirecting…</p>')


async def test_a_stub_is_followed_even_with_one_download_at_a_time(web, make_fetcher):
    stub(web, "/second", redirect(web, "/third", "/pgbouncer"))
    page = await (await make_fetcher(downloads=1)).fetch(stub(web, "/first", "second"))
    assert page.url == f"{web.url}/pgbouncer"
    assert "6432" in page.text


async def test_stubs_in_a_loop_or_a_long_chain_are_given_up(web, fetcher):
    stub(web, "/back", "/forth")
    chain = [stub(web, f"/hop{n}", f"/hop{n + 1}") for n in range(9)]
    for url in (stub(web, "/forth", "/back"), chain[0]):
        with pytest.raises(FetchError, match="too many times"):
            await fetcher.fetch(url)
    assert web.targets("page") == ["/forth", "/back", "/hop0", "/hop1", "/hop2", "/hop3"]


async def test_domain_rules_and_robots_txt_hold_for_a_stubs_target(web, other_web, make_fetcher):
    away = stub(web, "/away", f"{other_web.url}/pgbouncer")
    with pytest.raises(FetchError, match=r"redirects.*not allowed for this task"):
        await (await make_fetcher(include=["127.0.0.1"])).fetch(away)
    other_web.add_page("/robots.txt", "User-agent: *\nDisallow: /", content_type="text/plain")
    with pytest.raises(FetchError, match=r"robots\.txt does not allow"):
        await (await make_fetcher()).fetch(away)
    assert other_web.targets("page") == []
