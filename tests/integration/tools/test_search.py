import html
import json
import socket
import threading

import pytest
from ddgs.engines import ENGINES

from research_runner.tools.search import SearchOutage, SearchRefused, SearchResult, base, create_search
from research_runner.tools.search.keyless import CONTROL_QUERY
from research_runner.tools.urls import DomainRules

KEY = "tvly-secret"
apis = pytest.mark.parametrize("provider", ["searxng", "tavily"])


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(base, "LONGEST_WAIT_SECONDS", 0)


def client(provider, url, *, key=KEY, max_age=None, **rules):
    return create_search(
        provider=provider, url=url, api_key=key, domains=DomainRules(**rules), max_age=max_age
    )


def answer(web, reply, **options):
    web.add_page("/search", json.dumps(reply), content_type="application/json", **options)


@apis
async def test_results_come_best_first_and_none_is_an_empty_list(web, provider):
    search = client(provider, web.url + "/")
    best = (await search.search("pgbouncer pooler " * 100))[0]
    assert (best.url, best.title) == (f"{web.url}/pgbouncer", "Idle connections and PgBouncer")
    assert "6432" in best.snippet
    assert await search.search("zebra") == []


@apis
async def test_results_are_canonical_distinct_allowed_clean_and_bounded(web, provider):
    entries = [
        None,
        {"url": None},
        {"url": "javascript:x"},
        {"url": "https://ads.example.com/"},
        {"url": "HTTPS://Example.com/a#b", "title": "A\x00\n\ud800title", "content": None},
        {"url": "https://example.com/a"},
        *({"url": f"https://example.com/{n}", "title": "t" * 999, "content": "c" * 999} for n in range(30)),
    ]
    answer(web, {"results": entries})
    first, *rest = await client(provider, web.url, exclude=["ads.example.com"]).search("x")
    assert first == SearchResult("https://example.com/a", "A title", "")
    assert [(r.url[-1], len(r.title), len(r.snippet)) for r in rest] == [(str(n), 200, 400) for n in range(7)]


async def test_searxng_gets_words_not_operators_and_never_the_key(web):
    url = web.url.replace("//", "//user:pass@") + "/search"
    await client("searxng", url, max_age="week", include=["a.org"]).search("!!g :fr <3 a:b")
    [call] = web.calls
    assert call.parameters == {"q": "g fr 3 a:b site:a.org", "format": "json", "time_range": "week"}
    assert call.headers["Authorization"] == "Basic dXNlcjpwYXNz"


async def test_tavily_gets_the_key_age_and_domains(web):
    search = client("tavily", web.url, key=f"{KEY}\n", max_age="day", include=["*.A.org"], exclude=["b.org"])
    await search.search("tides")
    [call] = web.calls
    assert call.headers["Authorization"] == f"Bearer {KEY}"
    assert call.parameters == {
        "query": "tides",
        "max_results": 8,
        "time_range": "day",
        "include_domains": ["a.org"],
        "exclude_domains": ["b.org"],
    }


@pytest.mark.parametrize(
    ("provider", "status", "advice"),
    [
        ("searxng", 403, "search.formats"),
        ("searxng", 302, "search.url"),
        ("searxng", 404, "search.url"),
        ("tavily", 401, "apiKeySecret"),
        ("tavily", 432, "plan"),
        ("tavily", 433, "pay-as-you-go"),
    ],
)
async def test_a_refusal_is_not_retried_and_says_what_to_change(web, provider, status, advice):
    answer(web, {"detail": {"error": f"bad {KEY}"}}, status=status, headers={"Location": "/pgbouncer"})
    with pytest.raises(SearchRefused, match=advice) as refusal:
        await client(provider, web.url).search("x")
    assert KEY not in str(refusal.value)
    assert len(web.calls) == 1


@pytest.mark.parametrize(("provider", "url", "key"), [("searxng", None, None), ("tavily", None, "")])
def test_a_missing_setting_is_refused_at_once(provider, url, key):
    with pytest.raises(SearchRefused, match=r"search\.(url|apiKeySecret)"):
        client(provider, url, key=key)


@apis
@pytest.mark.parametrize(("status", "body"), [(429, ""), (503, ""), (200, "<html>"), (200, '{"results": 1}')])
async def test_an_outage_is_retried_then_reported(web, provider, status, body):
    web.add_page("/search", body, status=status, headers={"Retry-After": "1"})
    with pytest.raises(SearchOutage):
        await client(provider, web.url).search("x")
    assert len(web.calls) == base.ATTEMPTS


async def test_unresponsive_engines_are_an_outage_only_without_results(web):
    engines = {"unresponsive_engines": [["google", "CAPTCHA"]]}
    answer(web, {"results": [], **engines})
    with pytest.raises(SearchOutage, match="engines"):
        await client("searxng", web.url).search("x")
    web.before = lambda _: len(web.calls) == 5 and answer(web, {"results": [{"url": web.url}], **engines})
    assert len(await client("searxng", web.url).search("x")) == 1


async def test_a_closed_port_and_a_silent_server_are_outages(web, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SearchOutage, match="could not be reached"):
            await client("searxng", f"http://127.0.0.1:{closed.getsockname()[1]}").search("x")
    monkeypatch.setattr(base, "ATTEMPT_SECONDS", 0.05)
    done = threading.Event()
    web.before = lambda _: done.wait()
    with pytest.raises(SearchOutage, match="timed out"):
        await client("searxng", web.url).search("x")
    done.set()


@pytest.fixture
def scraped(web, monkeypatch):
    """The real ddgs, left with one engine, which asks the stand-in. Maps a query to result URLs."""
    engine = ENGINES["text"]["duckduckgo"]
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": engine})
    monkeypatch.setattr(engine, "search_url", f"{web.url}/search")
    monkeypatch.setattr(engine, "search_method", "GET")
    results = {}

    def render(call):
        entries = "".join(
            f'<div class="result__body"><h2>Tides</h2><a href="{html.escape(url)}">High at 6</a></div>'
            for url in results.get(call.target, [])
        )
        web.add_page("/search", f"<html><body>{entries}</body></html>")

    web.before = render
    return results


async def test_ddgs_results_are_read_and_filtered(web, scraped):
    scraped["tides"] = ["https://example.org/a#b", "https://ads.example.org/"]
    found = await client("ddgs", None, max_age="month", exclude=["ads.example.org"]).search("tides")
    assert found == [SearchResult("https://example.org/a", "Tides", "High at 6")]
    assert web.calls[0].parameters["df"] == "m"


async def test_ddgs_tells_being_blocked_from_finding_nothing(scraped):
    with pytest.raises(SearchOutage, match="blocking"):
        await client("ddgs", None).search("zebra")
    scraped[CONTROL_QUERY] = ["https://example.org/"]
    assert await client("ddgs", None).search("zebra") == []


async def test_ddgs_goes_through_the_proxy(web, other_web, scraped, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other_web.url)
    with pytest.raises(SearchOutage):
        await client("ddgs", None).search("tides")
    assert other_web.targets("search")[0] == "tides"
    assert web.calls == []
