"""A reissue checks and mends a report without some of its pages."""

import pytest

from tests.support.gazette import Gazette
from tests.support.model import Reply
from tests.support.scripts import always, judges, writes

DRAFT = """# Dues

## Fees

A night's berth at Alwick costs 100 crowns [1]. A night's berth at Branwick costs 101 crowns [2].

| Harbour | Quay |
|---|---|
| Alwick | 1200 metres [1] |
| Branwick | 1201 metres [2] |

## Cranes

Its crane at Alwick lifts 40 tonnes [1].

## History

- Skippers are asked to keep to the marked channel [1].
- A museum tells of the fishing fleet and of its long decline [1][3].
"""
REISSUED = """# Dues

## Fees

A night's berth at Branwick costs 101 crowns [2].

| Harbour | Quay |
| --- | --- |
| Branwick | 1201 metres [2] |

## History

- Skippers are asked to keep to the marked channel [2].
- A museum tells of the fishing fleet and of its long decline [3].
"""


@pytest.fixture
def gazette(agent):
    gazette = Gazette(agent)
    writes(agent, DRAFT)
    assert set(agent.succeeds().verdicts) == {"supported"}
    return gazette


@pytest.mark.parametrize(
    "mend",
    [
        None,
        Reply.error(401, "bad key"),
        Reply.message('{"mended": [{"claim": 1, "text": "It costs 107 crowns [1]."}]}'),
    ],
)
def test_each_claim_finds_other_support_or_goes_and_nothing_is_read(agent, gazette, mend):
    always(agent.model, "mend", mend)
    judges(agent, lambda call, claim: {"supported": "Alwick" not in claim})
    agent.reissue(gazette.url(0))
    done = agent.succeeds()
    assert done.report.partition("\n## Sources")[0] == REISSUED
    assert done.changes == {"changed": 2, "removed": 3}
    assert [(it["url"], it["state"]) for it in done.evidence["changes"]["sources"]] == [
        (gazette.url(0), "excluded")
    ]
    assert all(it["passageBefore"]["url"] == gazette.url(0) for it in done.evidence["changes"]["claims"])
    assert gazette.url(0) not in str([done.report, done.evidence["claims"], done.evidence["sources"]])
    assert not any(gazette.url(0) in call.text for call in agent.model.calls)
    assert (agent.web.calls, set(agent.model.kinds())) == ([], {"judge", "mend"})


def test_a_later_refresh_never_reads_the_excluded_page(agent, gazette):
    agent.reissue(gazette.url(0))
    reissued = agent.succeeds()
    agent.refresh()
    assert (agent.succeeds().report, agent.model.calls) == (reissued.report, [])
    assert sorted(agent.web.targets("page")) == [gazette.path(1), gazette.path(2)]


def test_a_report_that_loses_every_source_says_so(agent, gazette):
    agent.reissue(*map(gazette.url, range(4)))
    done = agent.succeeds()
    assert (done.changes, done.evidence["claims"]) == ({"removed": 7}, [])
    assert done.report == "# Dues\n\n**No claim of this report has a source any more.**\n"


def test_to_exclude_a_page_that_is_not_cited_changes_nothing(agent, gazette):
    agent.reissue(gazette.url(3))
    assert (agent.succeeds().reason, agent.model.calls) == ("NothingChanged", [])


def test_without_a_judge_a_page_on_a_like_subject_is_no_other_support(agent, gazette):
    agent.profile["citations"] = {"judge": False}
    agent.reissue(gazette.url(0))
    assert agent.succeeds().report.partition("\n## Sources")[0] == REISSUED
