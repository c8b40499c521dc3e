"""Refreshes on Postgres: what their forks copy, and reports from MCP servers and from earlier releases."""

import json

import pytest

from research_core.api.evidence import Evidence
from research_core.report.writers.html import render_page
from tests.support import citations, dumps, releases, threads
from tests.support.gazette import Gazette
from tests.support.mcp_server import TOKEN, StandInWiki
from tests.support.model import Reply
from tests.support.scripts import GOOD


def refreshed(local, *, is_refresh=True):
    threads.refresh(local, is_refresh=is_refresh)
    done = local.run_here()
    assert done.code == 0, done.log
    evidence = Evidence.model_validate(done.evidence)
    saved = dict(local.rows("url, text", "pages"))
    urls = {source.id: source.url for source in evidence.sources}
    assert all(claim.passage in saved[urls[claim.passage_source]] for claim in evidence.claims)
    page = render_page(title="A report", markdown=done.report, evidence=evidence)
    citations.assert_each_opens_its_own_claim(page, evidence)
    return done.report, evidence.changes.counts.in_words()


def test_a_chain_of_refreshes_does_not_grow_and_can_be_rewound_to_any_step(local):
    gazette = Gazette(local)
    first, sizes = local.run_here().report, []
    for _ in range(4):
        gazette.next_edition()
        assert refreshed(local) == (first, "")
        sizes.append(
            [len(local.rows("1", it)) for it in ("transcript", "checkpoints", "pages", "replaced_pages")]
        )
    assert sizes[1] == sizes[2] == sizes[3]

    gazette.raise_fee(1)
    expected = first.replace("101 crowns", "601 crowns")
    assert refreshed(local) == (expected, "1 changed")
    for n, (source, checkpoint) in enumerate(
        local.rows("thread_id, checkpoint_id", "checkpoints", "ORDER BY 2")[:-1]
    ):
        local.name = f"rewound-{n}"
        threads.fork(local, source, checkpoint)
        done = local.run_here()
        assert (done.report, done.evidence["changes"]["counts"]["changed"]) == (expected, 1)


@pytest.mark.parametrize("file", releases.recorded("runs/finished.json"), ids=releases.label)
def test_a_report_of_an_earlier_release_is_refreshed(local, file):
    releases.open_run(local, file)
    first = local.run_here().report
    assert (refreshed(local), local.model.calls) == ((first, ""), [])
    page = "/idle-session-timeout"
    local.web.add_page(page, local.web.page(page).replace("version 14", "version 15"))
    text = f"{GOOD.removesuffix(' [1].')}, which was added in version 15 [1]."
    mended = Reply.message(json.dumps({"mended": [{"claim": 1, "text": text}]}))
    local.model.before = lambda call: call.kind == "mend" and mended
    assert refreshed(local) == (first.replace("version 14", "version 15"), "1 changed")


@pytest.mark.parametrize("file", releases.recorded("runs/*.json"), ids=releases.label)
def test_each_run_of_an_earlier_release_can_be_refreshed_and_reissued(local, file):
    rows = releases.open_run(local, file)["tables"]["transcript"]
    for search in (row["body"] for row in rows if row["kind"] == "search"):
        urls = (hit["url"].replace(dumps.WEB, local.web.url) for hit in search["hits"])
        local.web.searches[search["query"]] = [{"url": url, "title": "As it was"} for url in urls]
    first, evidence, _ = releases.resume(local)
    local.spec = {name: it for name, it in local.spec.items() if name not in ("approval", "budget")}
    assert (refreshed(local), local.model.calls) == ((first, ""), [])
    evidence = Evidence.model_validate_json(evidence)
    url = next(it.url for it in evidence.sources if it.id in evidence.claims[0].sources)
    local.spec["sources"] = local.spec.get("sources", {}) | {"excludeUrls": [url]}
    report, counts = refreshed(local, is_refresh=False)
    assert (f"<{url}>" in report, bool(counts), local.web.calls) == (False, True, [])


@pytest.fixture
def wiki(local):
    with StandInWiki() as server:
        local.profile["mcp"] = {"wiki": {"url": server.url, "tools": ["search", "fetch"]}}
        local.spec["sources"] = {"use": ["wiki"]}
        local.env["MCP_TOKEN_WIKI"] = TOKEN
        yield server


def calling(local, *calls):
    """The researcher makes these calls, one a turn."""
    turns = iter([*calls, ("write_report", {})])
    local.model.before = lambda call: call.kind == "research" and Reply.calls(next(turns))


def test_a_servers_new_page_is_found_though_all_its_pages_have_one_url(local, wiki):
    wiki.pages = {id: page | {"url": f"{local.web.url}/wiki"} for id, page in wiki.pages.items()}
    local.spec["sources"] = {"use": ["wiki", "web"]}
    fetches = [("wiki__fetch", {"id": id}) for id in ("db-timeouts", "pooling")]
    calling(local, ("wiki__search", {"query": "idle sessions"}), *fetches)
    first = local.run_here().report
    assert refreshed(local) == (first, "")
    wiki.pages["audit"] = wiki.pages["pooling"] | {
        "text": "An audit lists each team's idle sessions on Fridays."
    }
    assert [refreshed(local)[1] for _ in range(2)] == ["1 added", ""]
    assert local.web.calls == []

    local.profile["mcp"]["wiki"]["tools"] = ["fetch"]
    threads.refresh(local)
    assert local.run_here().evidence["changes"]["failedSearches"] == ["wiki: idle sessions"]


@pytest.mark.parametrize("was_listed", [True, False])
def test_a_tool_is_asked_with_the_same_arguments_or_not_at_all(local, wiki, was_listed):
    @wiki.sdk.tool()
    def quota(team: str = "all") -> str:
        return f"The pooler keeps at most {40 if team == 'red' else 900} idle connections for them."

    local.profile["mcp"]["wiki"]["tools"] = ["quota"]
    calling(local, ("wiki__quota", {"team": "red"}))
    if not was_listed:  # so the model is offered the tool without its arguments
        wiki.fault, wiki.faulty_method = "down", "tools/list"
        script = local.model.before
        local.model.before = lambda call: setattr(wiki, "fault", None) or script(call)
    assert "40 idle" in local.run_here().report
    threads.refresh(local)
    assert local.run_here().status["reason"] == "NothingChanged"
    wiki.sdk.remove_tool("quota")
    wiki.sdk.add_tool(lambda group="all": quota(group), name="quota")
    threads.refresh(local)
    assert [it["kind"] for it in local.run_here().evidence["changes"]["claims"]] == ["unchecked"]
