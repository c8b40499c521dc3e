"""Which pages a run may read, and that it reads each once."""

import re
from collections import Counter

import pytest

from tests.support.model import Reply


def fetches(agent, *turns):
    waiting = [Reply.calls(*(("fetch_url", {"url": url}) for url in urls)) for urls in turns]
    waiting.append(Reply.calls(("write_report", {})))
    agent.model.before = lambda call: (
        call.kind == "research" and waiting[min(len(agent.model.calls), len(waiting)) - 1]
    )


def answers(agent):
    last = [call for call in agent.model.calls if call.kind == "research"][-1]
    return [message["content"] for message in last.body["messages"] if message["role"] == "tool"]


def test_the_tasks_urls_are_read_before_the_model_is_asked(agent):
    agent.spec["sources"] = {"urls": [f"{agent.web.url}/pgbouncer#top", f"{agent.web.url}/missing"]}
    done = agent.run()
    assert "listens on port 6432" in agent.model.calls[0].text
    assert [source["url"] for source in done.evidence["sources"]] == [f"{agent.web.url}/pgbouncer"]
    assert "could not read" in done.log


def test_only_urls_that_the_run_has_seen_are_fetched(agent):
    start, linked = f"{agent.web.url}/pgbouncer", f"{agent.web.url}/lock-timeout"
    agent.spec["prompt"] = f"What does this say ({start})?"
    fetches(agent, [linked, start], [f"{linked}?leak=the+prompt", linked])
    agent.succeeds()
    assert agent.web.targets("page") == ["/pgbouncer", "/lock-timeout"]
    assert ["not in the task" in answer for answer in answers(agent)] == [True, False, True, False]


def test_a_url_is_fetched_once_and_redirects_to_one_page_make_one_source(agent):
    page = f"{agent.web.url}/pgbouncer"
    moved = agent.web.add_page("/moved", "", status=302, headers={"Location": page})
    closed = agent.web.add_page("/closed", "no", status=403)
    agent.spec["prompt"] = f"Compare {page} {moved} {closed}"
    fetches(agent, [moved, moved, closed, closed], [page, closed, moved])
    done = agent.run()
    assert Counter(agent.web.targets("page")) == {"/moved": 1, "/pgbouncer": 1, "/closed": 1}
    assert [source["url"] for source in done.evidence["sources"]] == [page]
    assert "403" in answers(agent)[2]


def test_domain_rules_hold_across_redirects(agent):
    elsewhere = f"http://localhost:{agent.web.port}/pgbouncer"
    moved = agent.web.add_page("/moved", "", status=302, headers={"Location": elsewhere})
    agent.spec["sources"] = {"urls": [moved, elsewhere], "excludeDomains": ["localhost"], "maxAge": "week"}
    done = agent.run()
    assert "/pgbouncer" not in agent.web.targets("page")
    assert "localhost" not in done.report.partition("## Sources")[2]
    assert next(call for call in agent.web.calls if call.kind == "search").parameters["time_range"] == "week"


def test_a_search_service_that_refuses_fails_the_run_at_once(agent):
    agent.web.add_page("/search", "Forbidden", status=403)
    failed = agent.run()
    assert failed.reason == "SearchRefused"
    assert len(agent.model.calls) == 1


def test_researchers_share_one_page_store(agent):
    agent.spec["depth"] = "deep"
    agent.model.pages = 4
    done = agent.run()
    assert len({call.question for call in agent.model.calls if call.kind == "research"}) == 3
    assert "reread the saved" in done.log
    assert set(Counter(agent.web.targets("page")).values()) == {1}
    assert len(done.evidence["sources"]) == len(agent.web.targets("page"))
    assert agent.model.kinds().count("write") == 1


def test_a_sub_question_that_found_nothing_is_named_in_the_report(agent):
    agent.spec["depth"] = "deep"
    plan = Reply.message('["What is idle_session_timeout?", "zzzz qqqq"]')
    agent.model.before = lambda call: call.kind == "plan" and plan
    assert "read no page:**\n\n- zzzz qqqq\n\n" in agent.run().report


def test_a_run_that_read_nothing_tries_the_tasks_urls_again(agent):
    agent.spec |= {"prompt": "zzzz qqqq", "sources": {"urls": [f"{agent.web.url}/late"]}}
    assert agent.run().reason == "NoEvidence"
    agent.web.add_page(
        "/late", "This page came late, and says what it has to say.", content_type="text/plain"
    )
    assert [source["url"] for source in agent.run().evidence["sources"]] == agent.spec["sources"]["urls"]


def test_one_result_is_counted_in_the_singular(agent):
    agent.web.add_page("/quokka", "The quokka is a small marsupial of Australia.", content_type="text/plain")
    agent.spec["prompt"] = "quokka"
    assert 'searched "quokka": 1 result\n' in agent.run().log


TEXT = "The harbours of Zorb handled 740 ships in the spring, and most of them carried grain."


def add_copies(agent, *paths):
    return [agent.web.add_page(path, TEXT, content_type="text/plain", searchable=False) for path in paths]


def urls(done):
    return [source["url"] for source in done.evidence["sources"]]


def test_one_text_under_several_addresses_is_one_source_and_the_model_is_told(agent):
    first, mirror, printed = add_copies(agent, "/a", "/mirror", "/a?print=1")
    agent.spec["prompt"] = f"Compare {first} {mirror} {printed}"
    fetches(agent, [first, mirror], [printed])
    assert urls(agent.succeeds()) == [first]
    assert ["same text as [1]" in answer for answer in answers(agent)] == [False, True, True]


def test_an_excluded_url_is_not_offered_fetched_or_reached_by_a_redirect(agent):
    page = f"{agent.web.url}/idle-session-timeout"
    moved = agent.web.add_page("/moved", "", status=302, headers={"Location": page})
    agent.spec["sources"] = {"urls": [moved], "excludeUrls": [f"{page}/#top"]}
    done = agent.succeeds()
    assert "/idle-session-timeout" not in agent.web.targets("page")
    assert page not in [hit["url"] for search in agent.entries("search") for hit in search["hits"]]
    assert "redirects to another address, which is not allowed" in done.report


@pytest.mark.parametrize("named", [0, 1], ids=["by its own address", "by that of its copy"])
def test_a_saved_page_that_is_excluded_later_stays_out_under_every_address(agent, named):
    *copies, third = add_copies(agent, "/a", "/mirror", "/third")
    other = f"{agent.web.url}/pgbouncer"
    agent.spec["prompt"] = f"Compare {' '.join(copies)} {other}"
    fetches(agent, [copies[0]], [copies[1], other])
    assert urls(agent.succeeds()) == [copies[0], other]
    agent.fork(prompt=f"And {third} {copies[0]} ?", sources={"excludeUrls": [copies[named]]})
    fetches(agent, [third, copies[0]])
    assert urls(agent.succeeds()) == [other]
    assert not any("740" in call.text for call in agent.model.calls)


@pytest.mark.parametrize(
    ("in_page", "in_result", "expected"),
    [
        ("2014-05-06", {"publishedDate": "2020-01-01T08:00:00"}, "2014-05-06"),
        (None, {"publishedDate": "2014-05-06T08:00:00"}, "2014-05-06"),
        (None, {"published_date": "Tue, 06 May 2014 08:00:00 GMT"}, "2014-05-06"),
        (None, {"publishedDate": "1970-01-01T00:00:00"}, None),
        (None, {"publishedDate": "soon"}, None),
    ],
)
def test_a_sources_date_reaches_the_researcher_the_writer_the_evidence_and_the_list(
    agent, in_page, in_result, expected
):
    meta = f"<meta property='article:published_time' content='{in_page}T08:00:00Z'>" if in_page else ""
    url = agent.web.add_page("/news", f"<html><head>{meta}</head><body><article><p>{TEXT}</p></article>")
    agent.web.searches[agent.spec["prompt"]] = [{"url": url, "title": "News", "content": "Ships"} | in_result]
    done = agent.succeeds()
    writing = next(call for call in agent.model.calls if call.kind == "write")
    assert done.evidence["sources"][0].get("publishedAt") == expected
    for text in (answers(agent)[-1], writing.text, done.report):
        assert re.findall(r"\(dated (.*?)\)", text) == [expected] * bool(expected)


def test_a_result_of_an_earlier_search_is_no_longer_offered_once_it_is_excluded(agent):
    agent.succeeds()
    url = agent.entries("search")[0]["hits"][-1]["url"]
    agent.fork(sources={"excludeUrls": [url]})
    agent.succeeds()
    assert not any(url in call.text for call in agent.model.calls)
