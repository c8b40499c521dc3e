"""A refresh says exactly what has changed, and pays for little else."""

from collections import Counter
from email.utils import formatdate
from random import Random
from unittest.mock import patch

import pytest

from research_core.api.evidence import Evidence
from research_core.report.changes import write
from tests.support.gazette import PROMPT, Gazette, mending, refreshed, sections
from tests.support.model import Reply
from tests.support.scripts import FILLER, always, writes


@pytest.fixture
def gazette(agent):
    return Gazette(agent)


def test_of_thirty_pages_exactly_what_changed_is_reported_for_a_fifth_of_the_tokens(agent):
    gazette = Gazette(agent, pages=30)
    first = agent.succeeds()
    assert len(first.evidence["sources"]) == 30
    gazette.next_edition()
    gazette.raise_fee(3)
    gazette.raise_fee(17)
    agent.web.remove_page(gazette.path(8))
    agent.web.add_page(gazette.path(22), "Try later", status=503, searchable=False)
    gazette.publish(30)
    agent.refresh()
    done = agent.succeeds()

    listed = done.evidence["changes"]["claims"]
    assert [(it["before"], it["after"]) for it in listed if it["kind"] == "changed"] == [
        (gazette.fee(n, raised=False), gazette.fee(n)) for n in (3, 17)
    ]
    for change in (it for it in listed if it["kind"] == "changed"):
        assert change["before"] in change["passageBefore"]["text"]
        assert change["after"] in change["passageAfter"]["text"]
    assert {it["passageAfter"]["url"] for it in listed if it["kind"] == "added"} == {gazette.url(30)}
    assert done.changes == {"changed": 2, "added": 3, "unchecked": 6}
    lost = {it["url"]: it["state"] for it in done.evidence["changes"]["sources"]}
    assert lost == {gazette.url(8): "gone", gazette.url(22): "unreachable"}
    assert set(done.verdicts) == {"supported"}
    assert sorted(agent.web.targets("page")) == sorted(gazette.path(n) for n in range(31))
    assert done.spent.tokens <= first.spent.tokens / 5
    before, after = sections(first.report), sections(done.report)
    assert [name for name in before if before[name] != after[name]] == ["North", "South", "Sources"]


@pytest.mark.parametrize("has_judge", [True, False])
def test_boilerplate_alone_calls_no_model_and_leaves_the_report_as_it_was(agent, gazette, has_judge):
    agent.profile["citations"] = {"judge": has_judge}
    first = agent.succeeds()
    for _ in range(3):
        gazette.next_edition()
        done = refreshed(agent)
        assert (done.reason, done.report, agent.model.calls) == ("NothingChanged", first.report, [])
        assert (done.verdicts, done.evidence["uncited"]) == (first.verdicts, first.evidence["uncited"])
        assert agent.web.targets("search") == [PROMPT]


@pytest.mark.parametrize(
    ("validator", "condition"),
    [
        ({"ETag": 'W/"v1"'}, "If-None-Match"),
        ({"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}, "If-Modified-Since"),
    ],
)
def test_a_page_is_asked_whether_it_has_changed_since_it_was_last_read(agent, gazette, validator, condition):
    def asked():
        return [it.headers[condition] for it in agent.web.calls if it.target == gazette.path(0)]

    gazette.publish(0, headers=validator)
    agent.succeeds()
    assert (refreshed(agent).reason, asked()) == ("NothingChanged", [*validator.values()])
    later = {name: value.replace("1", "2") for name, value in validator.items()}
    gazette.raise_fee(0)
    gazette.publish(0, headers=later)
    assert refreshed(agent).changes == {"changed": 1}
    assert (refreshed(agent).reason, asked()) == ("NothingChanged", [*later.values()])


def test_a_date_too_young_to_tell_two_versions_apart_is_not_relied_on(agent, gazette):
    just_now = {"Last-Modified": formatdate(usegmt=True)}
    gazette.publish(0, headers=just_now)
    agent.succeeds()
    gazette.raise_fee(0)
    gazette.publish(0, headers=just_now)
    assert refreshed(agent).changes == {"changed": 1}


@pytest.mark.parametrize(
    "mend",
    [
        Reply.message("No."),
        Reply.error(401, "bad key"),
        Reply.message('{"mended": [{"claim": 1, "text": "It costs 999 crowns [2]."}]}'),
    ],
)
def test_a_claim_that_cannot_be_mended_counts_as_changed_once_and_is_marked(agent, gazette, mend):
    first = agent.succeeds()
    gazette.raise_fee(1)
    always(agent.model, "mend", mend)
    done = refreshed(agent)
    [change] = done.evidence["changes"]["claims"]
    assert (done.reason, done.changes, change["isUnsupported"]) == ("ReportReady", {"changed": 1}, True)
    assert gazette.fee(1) in change["passageAfter"]["text"]
    assert done.report == first.report.replace("101 crowns [2].", "101 crowns [2] [⚠ unsupported].")
    # Only a writer that was down is asked again.
    assert (refreshed(agent).reason, agent.model.kinds()) == (
        "NothingChanged",
        ["mend"] * (mend.status != 200),
    )


def test_a_claim_whose_fact_has_left_the_page_is_removed(agent, gazette):
    first = agent.succeeds()
    gazette.raise_fee(1)
    agent.model.before = None
    done = refreshed(agent)
    assert done.changes == {"removed": 1}
    assert done.report == first.report.replace(f"{gazette.fee(1, raised=False)[:-1]} [2]. ", "")


def test_the_judge_sees_a_correction_that_shares_no_word_with_the_claim(agent, gazette):
    filler = "".join(f"<p>{FILLER.format(n=n)}</p>" for n in range(150))
    notice = "Correction: every figure above was a misprint. Please disregard them."
    gazette.publish(1, after_the_facts=filler)
    agent.succeeds()
    gazette.publish(1, after_the_facts=f"{filler}<p>{notice}</p>{filler}")
    refreshed(agent)
    assert all(sentence in agent.model.calls[0].text for sentence in notice.split(". "))


@pytest.mark.parametrize(
    ("served", "state"),
    [
        ({"body": "", "status": 404}, "gone"),
        ({"body": "", "status": 410}, "gone"),
        ({"body": "", "status": 301, "headers": {"Location": "/"}}, "gone"),
        (
            {"body": "<title>Oops</title><p>Sorry, the page that you asked for was not found here.</p>"},
            "gone",
        ),
        ({"body": "", "status": 500}, "unreachable"),
        ({"body": "", "status": 403}, "unreachable"),
        ({"body": "", "status": 429}, "unreachable"),
        ({"body": ""}, "unreachable"),
        (
            {"body": "<title>Back soon</title><p>We are making some improvements to our site tonight.</p>"},
            "unreachable",
        ),
    ],
)
def test_a_lost_source_leaves_its_claims_unchecked_and_is_news_once(agent, gazette, served, state):
    first = agent.succeeds()
    agent.web.add_page(
        "/", "<title>Welcome</title><p>This is the front page of our fine gazette.</p>", searchable=False
    )
    agent.web.add_page(gazette.path(2), **served, searchable=False)
    for is_news in (True, False):
        done = refreshed(agent)
        changes = Evidence.model_validate(done.evidence).changes
        assert (done.reason, done.changes, agent.model.calls) == ("ReportReady", {"unchecked": 3}, [])
        assert ([it.state for it in changes.sources], changes.is_news) == ([state], is_news)
        assert ("gone for good" in write(changes), "gone for good" in done.report) == (state == "gone",) * 2
        assert done.report.partition("## Sources")[0] == first.report.partition("## Sources")[0]
    gazette.raise_fee(2)
    done = refreshed(agent)
    assert done.changes == {"changed": 1}
    assert not any("unchecked" in claim for claim in done.evidence["claims"])


def test_the_query_of_a_redirect_is_not_published(agent, gazette):
    agent.succeeds()
    agent.web.add_page(
        "/portal", "<title>Portal</title><p>Welcome to the staff portal, and its many apps.</p>"
    )
    agent.web.add_page(gazette.path(0), "", status=302, headers={"Location": "/portal?token=s3cr3t"})
    done = refreshed(agent)
    assert done.evidence["changes"]["sources"][0]["why"].endswith("/portal.")
    assert "s3cr3t" not in str([done.evidence, done.log])


@pytest.mark.parametrize("other_is_down", [False, True])
def test_a_source_that_changes_a_number_is_not_outvoted_by_one_that_has_the_old(
    agent, gazette, other_is_down
):
    gazette.publish(0, after_the_facts=f"<p>{gazette.fee(1)}</p>")
    writes(agent, f"# Dues\n\n{gazette.fee(1)[:-1]} [1][2].")
    agent.succeeds()
    agent.model.before = mending
    gazette.raise_fee(1)
    if other_is_down:
        agent.web.add_page(gazette.path(0), "", status=503)
    done = refreshed(agent)
    assert "Hint: Source 2 has changed" in agent.model.calls[0].text
    assert (done.changes, "601 crowns [2]." in done.report) == ({"changed": 1}, True)


def test_each_copy_of_a_claim_is_mended_and_one_that_comes_true_loses_its_mark(agent, gazette):
    old, new = (f"{gazette.fee(1, raised=it)[:-1]} [2]." for it in (False, True))
    writes(agent, f"# Dues\n\n{old} {old} {new} The quay of Branwick is 9 metres long [2].")
    assert agent.succeeds().verdicts == ["supported", "supported", "unsupported", "unsupported"]
    agent.model.before = mending
    gazette.raise_fee(1)
    done = refreshed(agent)
    assert (done.changes, f"{new} {new} {new}" in done.report) == ({"changed": 3}, True)
    assert done.verdicts == ["supported", "supported", "supported", "unsupported"]


def test_a_source_is_loaded_a_few_times_however_many_claims_cite_it(agent, gazette):
    writes(agent, "# Dues\n\n" + " ".join(f"{gazette.fee(n % 4)[:-1]} [{n % 4 + 1}]." for n in range(40)))
    agent.succeeds()
    gazette.next_edition()
    agent.refresh()
    with patch.object(agent.storage, "document", wraps=agent.storage.document) as load:
        assert agent.run().reason == "NothingChanged"
    assert load.call_count <= 4 * 5


@pytest.mark.parametrize("seed", range(2))
def test_over_any_history_each_change_is_reported_once(agent, gazette, seed):
    chance, live = Random(seed), [0, 1, 2, 3]
    agent.succeeds()
    reported = {n: gazette.fee(n) for n in live}
    for _ in range(6):
        gazette.next_edition()
        for n in chance.sample(live, 2):
            gazette.flip_fee(n)
        new = chance.sample(sorted({*range(20)} - {*live}), chance.choice([0, 2]))
        for n in new:
            gazette.publish(n)
        agent.web.searches[PROMPT] = [{"url": gazette.url(n), "title": "Dues"} for n in [*new, *live]]
        for n in (down := {*chance.sample(live, chance.choice([0, 1]))}):
            agent.web.add_page(gazette.path(n), "", status=503, searchable=False)
        done = refreshed(agent)

        listed = done.evidence["changes"]["claims"]
        changed = {(reported[n], gazette.fee(n)) for n in {*live} - down if reported[n] != gazette.fee(n)}
        assert {(it["before"], it["after"]) for it in listed if it["kind"] == "changed"} == changed
        expected = +Counter(changed=len(changed), added=3 * len(new), unchecked=3 * len(down))
        assert done.changes == Counter(it["kind"] for it in listed) == expected
        live += new
        reported |= {n: gazette.fee(n) for n in {*live} - down}
        numbers = {it["url"]: it["id"] for it in done.evidence["sources"]}
        assert all(f"{reported[n][:-1]} [{numbers[gazette.url(n)]}]." in done.report for n in live)


def test_a_page_that_has_moved_is_followed_and_keeps_its_number(agent, gazette):
    first = agent.succeeds()
    moved = agent.web.add_page(
        "/moved", agent.web.page(gazette.path(1)).replace("101 c", "601 c"), searchable=False
    )
    agent.web.add_page(gazette.path(1), "", status=301, headers={"Location": moved})
    assert refreshed(agent).report == first.report.replace("101 crowns", "601 crowns")


def test_a_follow_up_of_a_refresh_builds_on_the_new_report_and_the_new_texts(agent, gazette):
    agent.succeeds()
    gazette.raise_fee(1)
    refreshed(agent)
    agent.fork(prompt="What does a berth at Branwick cost?")
    done = agent.succeeds()
    assert "601 crowns [2]" in agent.model.calls[0].text
    assert ("601 crowns" in done.report, "changes" in done.evidence) == (True, False)
    assert not any("101 crowns" in call.text for call in agent.model.calls)
    assert refreshed(agent).report == done.report


def test_a_refresh_waits_for_an_approval_that_it_is_asked_to(agent, gazette):
    agent.succeeds()
    agent.spec["approval"] = "Required"
    agent.refresh()
    assert (agent.run().reason, agent.web.calls) == ("AwaitingApproval", [])
    agent.spec["approval"] = "Approved"
    assert agent.run().reason == "NothingChanged"


def test_a_change_quotes_the_sentences_that_differ(agent, gazette):
    agent.succeeds()
    gazette.raise_fee(1)
    [change] = refreshed(agent).evidence["changes"]["claims"]
    quoted = [change[side]["text"] for side in ("passageBefore", "passageAfter")]
    assert quoted == [gazette.fee(1, raised=False), gazette.fee(1)]
