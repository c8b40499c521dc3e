"""A form that meets an expired sign-in keeps its text, and does nothing."""

import asyncio
import itertools

import httpx
import pytest
from lxml import html

from research_core.api.task import MAX_PROMPT
from research_core.kube.client import Kube
from research_gateway.app import create_app
from tests.integration.gateway.harness import EDIT, Team
from tests.integration.gateway.visiting import (
    BUTTONS,
    FORMS,
    TEXT,
    expire,
    filled_in,
    form,
    form_in,
    go_on,
    grant,
    restart,
    send,
    sign_in,
    words,
)


@pytest.mark.parametrize("lose", [expire, restart])
def test_every_form_comes_back_with_its_text_and_does_nothing(gateway, visitor, team, tasks, token, lose):
    for action, (_, typed) in FORMS.items():
        shown = filled_in(visitor, team, action)
        lose(visitor)
        refused = go_on(visitor, send(visitor, shown), "wrong-token")
        lose(visitor)  # the sign-in form may wait a night too
        back = go_on(visitor, refused, token)
        if lose is restart:
            assert token not in back.text
            back = go_on(visitor, back, token)
        assert (back.status_code, "was not sent" in words(back)) == (200, True)
        assert form_in(back, action)[1].items() >= typed.items()
        assert "wrong-token" not in refused.text
        assert token not in back.text + gateway.output()
    assert team.specs() == tasks
    send(visitor, form_in(back, "/replan"))
    assert team.specs()["waiting"]["plan"]["guidance"] == TEXT


@pytest.mark.parametrize("lose", [expire, restart])
def test_every_button_comes_back_to_its_task_and_does_nothing(visitor, team, tasks, token, lose):
    for action, name in BUTTONS.items():
        shown = filled_in(visitor, team, action)
        lose(visitor)
        back = go_on(visitor, send(visitor, shown), token)
        assert (back.status_code, back.url.path) == (200, f"{team.pages}/{name}")
        assert "nothing was done" in words(back)
        assert "nothing was done" not in words(visitor.get(back.url))
        assert visitor.get(shown[0]).headers["Location"] == back.url.path
    assert team.specs() == tasks


def test_the_longest_form_fits_through_the_sign_in_and_a_longer_one_still_lets_one_in(visitor, team, token):
    urls = "\n".join(f"https://a.example/{n}".ljust(2000, "%") for n in range(50))
    typed = {"prompt": "𠮷" * MAX_PROMPT, "sources.urls": urls, "outline": "\n".join(["見" * 200] * 30)}
    address, values = filled_in(visitor, team, "/tasks")
    expire(visitor)
    asked = visitor.post(address, data=values | typed, files={"files": ("notes.txt", b"private" * 100_000)})
    back = go_on(visitor, asked, token)
    assert form_in(back, "/tasks")[1].items() >= typed.items()
    assert "choose them again: notes.txt" in words(back)

    expire(visitor)
    asked = send(visitor, (address, values), prompt="x" * 450_000)
    assert "too long to keep" in words(asked)
    assert go_on(visitor, asked, token).url.path == f"/namespaces/{team.namespace}/new"


def test_a_form_from_before_a_restart_comes_back_to_one_who_has_signed_in_since(visitor, team, tasks, token):
    shown = {action: filled_in(visitor, team, action) for action in (*FORMS, "/suspend")}
    restart(visitor)
    sign_in(visitor, token)
    for action, earlier in shown.items():
        back = send(visitor, earlier)
        assert form_in(back, action)[1].items() >= FORMS.get(action, ("", {}))[1].items()
    assert team.specs() == tasks
    send(visitor, form_in(back, "/suspend"))
    assert team.specs()["waiting"]["suspend"]


def test_signing_out_after_a_restart_is_no_error(visitor, team, token):
    shown = form_in(visitor.get(team.pages), "/sign-out")
    restart(visitor)
    assert send(visitor, shown).url.path == "/sign-in"


def test_a_sign_in_cannot_be_repeated_from_the_history_after_signing_out(visitor, team):
    earlier = form_in(visitor.get("/sign-in"), "/sign-in")
    send(visitor, earlier, token=(token := team.token(*EDIT)))
    send(visitor, form_in(visitor.get(team.pages), "/sign-out"))
    assert send(visitor, earlier, token=token).status_code == 403


def test_another_sites_form_is_neither_carried_nor_shown(visitor, team):
    for address in (team.pages, f"{team.pages}/one/follow-up"):
        values = {"csrf": "0" * 32, "prompt": "Planted"}
        response = visitor.post(address, data=values, headers={"Sec-Fetch-Site": "cross-site"})
        assert (response.status_code, html.fromstring(response.text).forms) == (403, [])
        assert "Planted" not in response.text


def test_a_damaged_input_does_not_stop_the_sign_in(visitor, team):
    shown, token = form_in(visitor.get("/sign-in"), "/sign-in"), team.token(*EDIT)
    for damaged in ("", "é", "abc", "e30=", "__4="):
        assert send(visitor, shown, token=token, unsent=damaged).url.path == team.pages


async def test_the_text_survives_a_token_that_dies_at_any_call(plane, team, tasks):
    token = team.token(*EDIT, name="ann")
    grant(team, f"system:serviceaccount:{team.namespace}:ann", *EDIT, resource="configmaps")
    calls_left = [0.0]

    class Expiring(Kube):
        async def headers(self):
            calls_left[0] -= 1
            return await super().headers() if calls_left[0] >= 0 else [("Authorization", "Bearer expired")]

    async with (
        Expiring.connect(kubeconfig=str(plane.kubeconfig), anonymous=True) as kube,
        httpx.AsyncClient(
            transport=httpx.ASGITransport(create_app(kube, asyncio.Event())),
            base_url="http://gateway.test",
            headers={"Accept": "text/html"},
        ) as client,
    ):

        async def sign_in_at(page):
            calls_left[0] = float("inf")
            return await client.post("/sign-in", data=form_in(page, "/sign-in")[1] | {"token": token})

        await sign_in_at(await client.get("/sign-in"))
        notices = []
        for action, (page, typed) in FORMS.items():
            typed = {name: text for name, text in typed.items() if name != "words"}
            files = {"files": ("notes.txt", b"Notes")} if action == "/tasks" else None
            for calls in itertools.count():
                address, values = form_in(await client.get(f"/namespaces/{team.namespace}/{page}"), action)
                calls_left[0] = calls
                response = await client.post(address, data=values | typed, files=files)
                if response.status_code == 303:
                    break
                back = await sign_in_at(response)
                assert form_in(back, action)[1].items() >= typed.items()
                notices.append(words(back))
            assert calls > 1
            calls_left[0] = float("inf")
            generation = team.send("GET", f"{team.resources}/waiting")["metadata"]["generation"]
            team.send(
                "PATCH", f"{team.resources}/waiting/status", {"status": {"observedGeneration": generation}}
            )
    # An upload that was cut off cannot be undone without a token, so the form names the task that it left.
    left = sum("may be left without its files" in it for it in notices)
    assert len(team.specs()) == len(tasks) + 2 + left


def test_the_text_is_shown_when_its_task_or_its_plan_has_gone(visitor, team, operator, tasks, token):
    follow_up, plan, delete = (filled_in(visitor, team, it) for it in ("/follow-up", "/plan", "/delete"))

    def after_expiry(shown):
        expire(visitor)
        return go_on(visitor, send(visitor, shown), token)

    operator.status("waiting", plan=["Another?"])
    assert "The plan has changed meanwhile" in words(after_expiry(plan))
    operator.status("waiting", phase="Running", progress={"stage": "research"})
    team.send("DELETE", f"{team.resources}/done")
    for shown, cause in ((follow_up, "may have been deleted"), (plan, "has started")):
        back = after_expiry(shown)
        assert (back.status_code, cause in words(back)) == (200, True)
        assert TEXT in html.fromstring(back.text).xpath("//textarea/text()")
    assert TEXT in html.fromstring(send(visitor, follow_up).text).xpath("//textarea/text()")
    back = after_expiry(delete)
    assert (back.url.path, "has been deleted" in words(back)) == (team.pages, True)


def test_an_address_keeps_its_query_through_the_sign_in(visitor, team, tasks, token):
    for address in (f"{team.pages}?q=caf%C3%A9+%26+x&page=2", f"/namespaces/{team.namespace}/new?like=done"):
        expire(visitor)
        back = go_on(visitor, visitor.get(address, follow_redirects=True), token)
        assert (back.status_code, back.url.raw_path.decode()) == (200, address)
    values = form(visitor, "/sign-in", "/sign-in") | {"token": token}
    for target in (
        "?//evil.example",
        "/namespaces?x\r\nLocation: //evil.example",
        "/namespaces@evil.example",
    ):
        assert visitor.post("/sign-in", data=values | {"next": target}).headers["Location"] == "/"


def test_behind_a_proxy_the_text_waits_for_a_new_token(gateway, team):
    proxied = gateway.client(token := team.token(*EDIT), Accept="text/html")
    shown = filled_in(proxied, team, "/tasks")
    proxied.headers["Authorization"] = "Bearer expired"
    refused = send(proxied, form_in(send(proxied, shown), "/unsent"))
    assert (refused.status_code, TEXT in html.fromstring(refused.text).xpath("//textarea/text()")) == (
        401,
        True,
    )
    proxied.headers["Authorization"] = f"Bearer {token}"
    assert form_in(send(proxied, form_in(refused, "/unsent")), "/tasks")[1]["prompt"] == TEXT
    proxied.headers["Authorization"] = f"Bearer {team.token()}"  # an account with no rights
    assert "Café" not in send(proxied, form_in(refused, "/unsent")).text
    assert not team.specs()


@pytest.mark.parametrize("lose", [expire, restart])
def test_another_account_of_the_namespace_gets_the_text_back_unsent(visitor, team, tasks, token, lose):
    shown = filled_in(visitor, team, "/follow-up")
    lose(visitor)
    assert "Café" in go_on(visitor, send(visitor, shown), team.token(*EDIT)).text
    assert team.specs() == tasks


@pytest.mark.parametrize("lose", [expire, restart])
def test_an_outsider_gets_neither_the_unsent_text_nor_a_way_to_send_it(
    visitor, plane, team, tasks, token, lose
):
    shown, other = filled_in(visitor, team, "/follow-up"), Team(plane)
    lose(visitor)
    waiting = send(visitor, shown)
    landed = go_on(visitor, waiting, other.token(*EDIT))
    again = send(visitor, shown)  # as by going back and reloading
    assert (landed.url.path, "another user's sign-in" in words(landed)) == (other.pages, True)
    assert "Café" not in waiting.text + landed.text + again.text
    assert team.specs() == tasks
