import asyncio
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import psutil
import pytest

from research_runner.tools.extract import process
from research_runner.tools.fetch import Fetcher, FetchError
from research_runner.tools.urls import DomainRules
from tests.support.web import CORPUS


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if process.WORKER in child.cmdline():
                found.append(child)
    return found


@pytest.fixture
def frozen(monkeypatch):
    """Stop the worker as it is handed a page called /hang; the event says that it happened."""
    event, exchange = asyncio.Event(), process._exchange

    async def freezing(child, job, data):
        if job.url.endswith("/hang") and not job.frugal:
            psutil.Process(child.pid).suspend()
            event.set()
        return await exchange(child, job, data)

    monkeypatch.setattr(process, "_exchange", freezing)
    return event


async def test_pages_fetched_at_once_each_get_their_own_text(web, fetcher):
    pages = await asyncio.gather(*(fetcher.fetch(f"{web.url}{path}#top") for path in CORPUS))
    for page, (path, (title, *paragraphs)) in zip(pages, CORPUS.items(), strict=True):
        assert (page.url, page.title, page.truncated) == (web.url + path, title, False)
        assert page.text == "\n\n".join([f"# {title}", *paragraphs])
        assert set(page.links) == {web.url + other for other in CORPUS if other != path}
    assert web.targets("robots") == ["/robots.txt"]
    agents = {call.headers["User-Agent"] for call in web.calls}
    assert agents == {f"research-operator/{version('research-operator')}"}


async def test_one_worker_without_the_keys_serves_all_pages_and_ends_with_the_fetcher(web, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    async with Fetcher(allow_private=["127.0.0.1"], domains=DomainRules()) as fetcher:
        await fetcher.fetch(f"{web.url}/pgbouncer")
        [worker] = workers()
        await fetcher.fetch(f"{web.url}/lock-timeout")
        assert workers() == [worker]
        assert "OPENAI_API_KEY" not in worker.environ()
    assert not worker.is_running()


async def test_a_worker_that_died_idle_is_replaced(web, fetcher):
    url = web.add_page("/notes", "Notes", content_type="text/plain")
    await fetcher.fetch(url)
    workers()[0].kill()
    assert (await fetcher.fetch(url)).text == "Notes"


async def test_a_hung_extraction_is_ended_and_html_gets_a_simpler_reading(web, make_fetcher, frozen):
    fetcher = await make_fetcher(extraction_seconds=2)
    with pytest.raises(FetchError, match="too complex"):
        await fetcher.fetch(web.add_page("/hang", "Text", content_type="text/plain"))
    assert (await fetcher.fetch(web.add_page("/hang", "<p>Markup</p>"))).text == "Markup"


async def test_a_cancelled_fetch_does_not_leak_its_text_into_the_next(web, fetcher, frozen):
    first = asyncio.create_task(fetcher.fetch(web.add_page("/hang", "<p>First</p>")))
    await frozen.wait()
    first.cancel()
    assert (await fetcher.fetch(web.add_page("/second", "<p>Second</p>"))).text == "Second"
    assert first.cancelled()


async def test_leaving_during_an_extraction_leaves_no_worker(web, frozen):
    async with Fetcher(allow_private=["127.0.0.1"], domains=DomainRules()) as fetcher:
        fetching = asyncio.create_task(fetcher.fetch(web.add_page("/hang", "<p>Text</p>")))
        await frozen.wait()
    with pytest.raises(FetchError):
        await fetching
    assert workers() == []


@pytest.mark.parametrize(
    "unit",
    [
        "<p>a",
        "<div>a",
        pytest.param("<tr><td>a<td>b", marks=pytest.mark.slow),
        pytest.param("<a href=x>a</a> ", marks=pytest.mark.slow),
        pytest.param("<tr><td rowspan=99999>a", marks=pytest.mark.slow),
    ],
)
async def test_dense_markup_is_read_within_the_memory_limit(web, make_fetcher, unit):
    fetcher = await make_fetcher(extraction_seconds=240)  # only memory is on trial
    page = await fetcher.fetch(web.add_page("/dense", "<p>Start</p><table>" + unit * 1_100_000))
    assert page.text.startswith("Start")
    assert page.truncated


PARENT = """
import asyncio, sys
from research_runner.tools.fetch import Fetcher
from research_runner.tools.urls import DomainRules

async def main():
    async with Fetcher(allow_private=["127.0.0.1"], domains=DomainRules()) as fetcher:
        await fetcher.fetch(sys.argv[1])
        print(*{"lxml", "trafilatura", "pypdfium2", "ddgs"} & set(sys.modules), flush=True)
        await asyncio.Event().wait()

import research_runner.tools.search
asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs PR_SET_PDEATHSIG")
def test_a_stuck_worker_dies_with_its_parent_which_never_loaded_the_parsers(web):
    command = [sys.executable, "-c", PARENT, f"{web.url}/pgbouncer"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        try:
            assert parent.stdout.readline() == b"\n"
            [worker] = workers(parent.pid)
            worker.suspend()
        finally:
            parent.kill()
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            psutil.wait_procs([worker], timeout=0.05)
