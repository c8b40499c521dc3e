"""The gateway in front of the real operator and runner, with a stand-in model and web."""

import json
import threading
from hashlib import sha256

import pytest
from playwright.sync_api import expect

from tests.integration.gateway.harness import EDIT, PATIENCE, Gateway, Team, events, sign_in
from tests.integration.gateway.refreshing import reissue, schedules
from tests.integration.gateway.uploads import uploader_token
from tests.integration.gateway.visiting import words
from tests.support.browser import watched_page
from tests.support.installation import PROMPT
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def gateway(shared_installation, tmp_path_factory):
    with Gateway(shared_installation.plane.kubeconfig, tmp_path_factory.mktemp("gateway")) as running:
        yield running


@pytest.fixture
def team(installation):
    made = Team(installation.plane, installation.namespace)
    yield made
    made.admin.close()


def test_a_program_posts_a_prompt_and_a_file_follows_it_and_collects_the_report(gateway, team):
    editor = gateway.client(uploader_token(team))
    note = "Our own PostgreSQL servers end idle sessions after ten minutes, as the platform team decided."
    body = {
        "spec": (None, json.dumps({"prompt": PROMPT, "sources": {"use": ["web"]}})),
        "files": ("Notizen für Leeds.txt", note.encode()),
    }
    url = editor.post(team.api, files=body, headers={"Idempotency-Key": "k"}).headers["Location"]
    with editor.stream("GET", f"{url}/events") as response:
        seen = list(events(response))
    assert seen[-1] == ("end", {"phase": "Succeeded"})
    status = seen[-2][1]["status"]
    assert sha256(editor.get(f"{url}/report").content).hexdigest() == status["report"]["sha256"]
    assert len(editor.get(f"{url}/evidence").json()["claims"]) == status["citations"]["total"] > 0
    assert [data for name, data in seen if name == "step"] == editor.get(f"{url}/history").json()
    assert "[1] Notizen für Leeds.txt" in editor.get(f"{url}/report").text


def test_an_analyst_asks_approves_watches_reads_checks_and_follows_up(browser, gateway, installation, team):
    may_write = threading.Event()
    installation.model.before = lambda call: call.kind == "write" and may_write.wait(PATIENCE)
    with watched_page(browser, gateway.url) as page:
        sign_in(page, team.token(*EDIT))
        page.get_by_role("link", name="Ask a question").click()
        page.get_by_label("What do you want to know?").fill(PROMPT)
        page.get_by_label("Show me the plan first").check()
        page.get_by_role("button", name="Start the research").click()

        expect(page.get_by_role("status")).to_contain_text("Awaiting approval")
        expect(page.locator(".plan")).to_contain_text("idle_session_timeout")
        assert not installation.web.calls
        page.get_by_role("button", name="Approve the plan").click()

        expect(page.locator(".timeline")).to_contain_text(installation.web.url)
        expect(page.locator("[aria-current=step]")).to_have_text("Write")
        may_write.set()

        page.get_by_role("button", name="Source 1, supported").first.click()
        (first,) = team.specs()
        evidence = gateway.client(team.token(*EDIT)).get(f"{team.api}/{first}/evidence").json()
        claim = next(claim for claim in evidence["claims"] if claim["sources"] == [1])
        card = page.get_by_role("dialog")
        expect(card.locator("blockquote").first).to_have_text(claim["passage"])
        expect(card.locator(".verdict")).to_have_text("supported")
        expect(card.get_by_role("link")).to_have_attribute("href", evidence["sources"][0]["url"])
        card.get_by_role("button", name="Close").click()

        page.get_by_label("Ask a follow-up").fill("Which version added it?")
        page.get_by_role("button", name="Ask", exact=True).click()
        expect(page.get_by_role("link", name=first)).to_be_visible()
        expect(page.locator(".report h1")).to_have_text("Which version added it?")
        page.get_by_role("link", name="Research", exact=True).click()
        expect(page.locator(".tasks a")).to_have_text(["Which version added it?", PROMPT])


def test_a_report_is_watched_and_reissued_and_outlasts_its_watch(gateway, team):
    editor, watches = gateway.client(team.token(*EDIT, watches=True)), f"/v1{team.watches}"

    def page_once_finished(name):
        with editor.stream("GET", f"{team.api}/{name}/events") as response:
            status = list(events(response))[-2][1]["status"]
        assert status["phase"] == "Succeeded", status["message"]
        return words(editor.get(f"{team.pages}/{name}"))

    page_once_finished(team.create("first", prompt=PROMPT, ttlSecondsAfterFinished=3600))
    url = editor.post(watches, json={"task": "first"}).headers["Location"]
    (run,) = team.specs().keys() - {"first"}
    assert "Nothing changed" in page_once_finished(run)
    watch = editor.get(url).json()
    assert (watch["state"], watch["lastReport"], "nextRun" in watch) == ("Watching", run, True)

    cited = editor.get(f"{team.api}/{run}/evidence").json()["sources"][0]["url"]
    assert "What changed" in page_once_finished(reissue(team, "without", run, cited))
    assert editor.get(f"{team.api}/without/changes").json()["sources"][0]["state"] == "excluded"
    assert "was withdrawn" in page_once_finished(run)

    assert editor.delete(url).status_code == 204
    eventually(lambda: not schedules(team), PATIENCE)
    assert "ownerReferences" not in team.send("GET", f"{team.resources}/{run}")["metadata"]
    assert editor.get(f"{team.api}/{run}/report").is_success
