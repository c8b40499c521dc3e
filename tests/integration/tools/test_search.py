import html
import json
import socket
import threading
from unittest.mock import AsyncMock

import pytest
from ddgs.engines import ENGINES
from ddgs.results import TextResult

from research_runner.tools.search import SearchOutage, SearchRefused, SearchResult, base, create_search
from research_runner.tools.search.control import CONTROL_QUERY
from research_runner.tools.search.pacing import Pacer
from research_runner.tools.urls import DomainRules

KEY = "tvly-secret"
apis = pytest.mark.parametrize("provider", ["searxng", "tavily"])


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(base, "LONGEST_WAIT_SECONDS", 0)
    monkeypatch.setattr(Pacer, "_delay", lambda _: 0)


def client(provider, url, *, key=KEY, max_age=None, pacer=None, **rules):
    return create_search(
        provider=provider, url=url, api_key=key, domains=DomainRules(**rules), max_age=max_age, pacer=pacer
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
    with pytest.raises(SearchOutage, match=r"search\.requestsPerSecond" if status == 429 else r"search\.url"):
        await client(provider, web.url).search("x")
    assert len(web.calls) == base.ATTEMPTS


async def test_a_suspended_engine_does_not_turn_no_results_into_an_outage(web):
    web.engines["brave"] = "Suspended: CAPTCHA"
    web.searches[CONTROL_QUERY] = [{"url": "https://example.org/"}]
    pacer = Pacer()
    pacer.wait = AsyncMock(return_value=0)
    search = client("searxng", web.url, max_age="day", pacer=pacer)
    assert await search.search("pgbouncer")
    assert await search.search("zebra") == []
    assert web.targets("search") == ["pgbouncer", "zebra", CONTROL_QUERY]
    assert {call.parameters["time_range"] for call in web.calls} == {"day"}
    assert pacer.wait.await_count == 3


@pytest.mark.parametrize("left", [{}, {"wikipedia": None}], ids=["none", "an encyclopedia"])
async def test_no_working_search_engine_is_an_outage_that_names_them(web, left):
    web.engines = {"brave": "Ausgesetzt: CAPTCHA", "duckduckgo": "timeout"} | left
    web.searches[CONTROL_QUERY] = [{"url": "https://en.wikipedia.org/wiki/Weather"}]
    with pytest.raises(SearchOutage, match=r"brave, duckduckgo.*search\.suspended_times"):
        await client("searxng", web.url).search("zebra")


async def test_a_query_is_sent_again_if_the_engines_came_back_after_it(web):
    web.searches[CONTROL_QUERY] = [{"url": "https://example.org/"}]
    web.before = lambda _: web.engines.update(dict.fromkeys(web.engines, len(web.calls) == 1 and "timeout"))
    assert await client("searxng", web.url).search("pgbouncer")


async def test_searxngs_limiter_is_a_refusal_that_names_its_settings(web):
    web.has_limiter = True
    with pytest.raises(SearchRefused, match=r"server\.limiter.*pass_ip"):
        await client("searxng", web.url).search("x")
    assert len(web.calls) == 1
    web.add_page("/search", "IP is on BLOCKLIST - IP matches 10.0.0.0/8", status=429)
    with pytest.raises(SearchRefused, match="pass_ip"):
        await client("searxng", web.url).search("x")


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("Too Many Requests", {"headers": {"Retry-After": "1"}}),
        ("Too Many Requests\n", {"content_type": "text/plain"}),
        ("<html><title>429 Too Many Requests</title></html>", {}),
    ],
)
async def test_a_proxys_limit_is_not_taken_for_searxngs_limiter(web, body, options):
    web.add_page("/search", body, status=429, **options)
    with pytest.raises(SearchOutage, match=r"search\.requestsPerSecond.*server\.limiter"):
        await client("searxng", web.url).search("x")


async def test_a_closed_port_and_a_silent_server_are_outages(web, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SearchOutage, match=r"could not be reached.*search\.url"):
            await client("searxng", f"http://127.0.0.1:{closed.getsockname()[1]}").search("x")
    monkeypatch.setattr(base, "ATTEMPT_SECONDS", 0.05)
    done = threading.Event()
    web.before = lambda _: done.wait()
    with pytest.raises(SearchOutage, match=r"timed out.*search\.url"):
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


def stand_in_engine(name, search):
    """For the real ddgs to choose among. It makes no request."""
    members = {"name": name, "provider": name, "priority": 1, "__init__": lambda *_, **__: None}
    return type(name, (), members | {"search": lambda _, query, **options: search(name, query)})


def install_engines(monkeypatch, names, search):
    monkeypatch.setitem(ENGINES, "text", {name: stand_in_engine(name, search) for name in names})


def one_page(name, query):
    return [TextResult(title=query, href=f"https://{name}.example/", body=query)]


@pytest.mark.parametrize(
    ("max_age", "asked"),
    [
        (None, {"brave", "yahoo", "mojeek", "wikipedia", "grokipedia", "new"}),
        ("week", {"brave", "yahoo"}),
        ("year", {"brave"}),
    ],
)
async def test_ddgs_asks_only_the_engines_that_apply_the_age(monkeypatch, max_age, asked):
    install_engines(monkeypatch, ["brave", "yahoo", "mojeek", "wikipedia", "grokipedia", "new"], one_page)
    found = await client("ddgs", None, max_age=max_age).search("tides")
    assert {result.url for result in found} == {f"https://{name}.example/" for name in asked}


async def test_an_engine_that_ignores_the_age_does_not_stand_in_for_blocked_ones(monkeypatch):
    install_engines(
        monkeypatch, ["brave", "mojeek"], lambda name, query: name == "mojeek" and one_page(name, query)
    )
    with pytest.raises(SearchOutage, match="blocking"):
        await client("ddgs", None, max_age="day").search("tides")
    install_engines(monkeypatch, ["mojeek"], one_page)
    with pytest.raises(SearchRefused, match=r"maxAge.*search\.provider"):
        client("ddgs", None, max_age="day")


async def test_one_broken_engine_of_ddgs_does_not_turn_no_results_into_an_outage(monkeypatch):
    def search(name, query):
        if name == "brave":
            raise OSError("unreachable")
        return query == CONTROL_QUERY and one_page(name, query)

    install_engines(monkeypatch, ["brave", "yahoo"], search)
    assert await client("ddgs", None).search("zebra") == []
    install_engines(monkeypatch, ["brave"], search)
    with pytest.raises(SearchOutage, match=r"could not reach.*search\.provider"):
        await client("ddgs", None).search("zebra")


async def test_ddgs_goes_through_the_proxy(web, other_web, scraped, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other_web.url)
    with pytest.raises(SearchOutage):
        await client("ddgs", None).search("tides")
    assert other_web.targets("search")[0] == "tides"
    assert web.calls == []
