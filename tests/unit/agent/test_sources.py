"""Which pages a run may read, and that it reads each once."""

from collections import Counter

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
