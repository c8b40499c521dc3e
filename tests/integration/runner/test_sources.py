"""Which pages a run may read, and that it reads each once."""

from collections import Counter

from tests.support.model import Reply


def fetches(local, *turns):
    waiting = [Reply.calls(*(("fetch_url", {"url": url}) for url in urls)) for urls in turns]
    waiting.append(Reply.calls(("write_report", {})))
    local.model.before = lambda call: (
        call.kind == "research" and waiting[min(len(local.model.calls), len(waiting)) - 1]
    )


def answers(local):
    last = [call for call in local.model.calls if call.kind == "research"][-1]
    return [message["content"] for message in last.body["messages"] if message["role"] == "tool"]


def test_the_tasks_urls_are_read_before_the_model_is_asked(local):
    local.spec["sources"] = {"urls": [f"{local.web.url}/pgbouncer#top", f"{local.web.url}/missing"]}
    done = local.run_here()
    assert "listens on port 6432" in local.model.calls[0].text
    assert [source["url"] for source in done.evidence["sources"]] == [f"{local.web.url}/pgbouncer"]
    assert "could not read" in done.log


def test_only_urls_that_the_run_has_seen_are_fetched(local):
    start, linked = f"{local.web.url}/pgbouncer", f"{local.web.url}/lock-timeout"
    local.spec["prompt"] = f"What does this say ({start})?"
    fetches(local, [linked, start], [f"{linked}?leak=the+prompt", linked])
    assert local.run_here().code == 0
    assert local.web.targets("page") == ["/pgbouncer", "/lock-timeout"]
    assert ["not in the task" in answer for answer in answers(local)] == [True, False, True, False]


def test_a_url_is_fetched_once_and_redirects_to_one_page_make_one_source(local):
    page = f"{local.web.url}/pgbouncer"
    moved = local.web.add_page("/moved", "", status=302, headers={"Location": page})
    closed = local.web.add_page("/closed", "no", status=403)
    local.spec["prompt"] = f"Compare {page} {moved} {closed}"
    fetches(local, [moved, moved, closed, closed], [page, closed, moved])
    done = local.run_here()
    assert Counter(local.web.targets("page")) == {"/moved": 1, "/pgbouncer": 1, "/closed": 1}
    assert [source["url"] for source in done.evidence["sources"]] == [page]
    assert "403" in answers(local)[2]


def test_domain_rules_hold_across_redirects(local):
    elsewhere = f"http://localhost:{local.web.port}/pgbouncer"
    moved = local.web.add_page("/moved", "", status=302, headers={"Location": elsewhere})
    local.profile["fetch"]["allowPrivate"].append("::1/128")
    local.spec["sources"] = {"urls": [moved, elsewhere], "excludeDomains": ["localhost"], "maxAge": "week"}
    done = local.run_here()
    assert "/pgbouncer" not in local.web.targets("page")
    assert "localhost" not in done.report
    assert next(call for call in local.web.calls if call.kind == "search").parameters["time_range"] == "week"


def test_private_addresses_are_refused_unless_the_profile_allows_them(local):
    del local.profile["fetch"]
    assert local.run_here().status["reason"] == "NoEvidence"
    assert {call.kind for call in local.web.calls} == {"search"}


def test_a_search_service_that_refuses_fails_the_run_at_once(local):
    local.web.add_page("/search", "Forbidden", status=403)
    failed = local.run_here()
    assert failed.status["reason"] == "SearchRefused"
    assert len(local.model.calls) == 1


def test_researchers_share_one_page_store(local):
    local.spec["depth"] = "deep"
    local.model.pages = 4
    done = local.run_here()
    assert len(done.status["plan"]) == 3
    assert "reread the saved" in done.log
    assert set(Counter(local.web.targets("page")).values()) == {1}
    assert done.status["progress"]["pages"] == len(done.evidence["sources"]) == len(local.web.targets("page"))
    assert local.model.kinds().count("write") == 1


def test_a_sub_question_that_found_nothing_is_named_in_the_report(local):
    local.spec["depth"] = "deep"
    plan = Reply.message('["What is idle_session_timeout?", "zzzz qqqq"]')
    local.model.before = lambda call: call.kind == "plan" and plan
    assert "read no page:**\n\n- zzzz qqqq\n\n" in local.run_here().report


def test_a_run_that_read_nothing_tries_the_tasks_urls_again(local):
    local.spec |= {"prompt": "zzzz qqqq", "sources": {"urls": [f"{local.web.url}/late"]}}
    assert local.run_here().status["reason"] == "NoEvidence"
    local.web.add_page(
        "/late", "This page came late, and says what it has to say.", content_type="text/plain"
    )
    assert [source["url"] for source in local.run_here().evidence["sources"]] == local.spec["sources"]["urls"]


def test_one_result_is_counted_in_the_singular(local):
    local.web.add_page("/quokka", "The quokka is a small marsupial of Australia.", content_type="text/plain")
    local.spec["prompt"] = "quokka"
    assert 'searched "quokka": 1 result\n' in local.run_here().log
