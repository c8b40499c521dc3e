"""Refreshes on Postgres: what their forks copy, and reports from MCP servers and from earlier releases."""

import json

import pytest

from research_core.api.evidence import Evidence
from research_core.report.writers.html import render_page
from tests.support import citations, releases, threads
from tests.support.gazette import Gazette
from tests.support.model import Reply
from tests.support.scripts import GOOD


def refreshed(local):
    threads.refresh(local)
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
