"""Signing in to the pages, and the guards on their forms."""

import pytest
from lxml import html

from tests.integration.gateway.harness import EDIT, PATIENCE, VIEW, Team, problem
from tests.integration.gateway.visiting import expire, form, go_on, grant, restart, sign_in, withdraw, words
from tests.support.processes import eventually


def test_signing_in_keeps_the_token_in_an_http_only_cookie_and_leads_back(gateway, visitor, team):
    token = team.token(*EDIT)
    response = sign_in(visitor, f" {token}\n", url=visitor.get(team.pages).headers["Location"])
    assert response.headers["Location"] == team.pages
    assert {"HttpOnly", "SameSite=lax"} <= set(response.headers["Set-Cookie"].split("; "))
    assert "Secure" not in response.headers["Set-Cookie"]
    page = visitor.get(team.pages)
    assert (page.status_code, page.headers["Cache-Control"]) == (200, "no-store")
    assert token not in page.text + gateway.output()


@pytest.mark.parametrize("sign", [{"X-Forwarded-Proto": "https, http"}, {"Origin": "https://127.0.0.1"}])
def test_behind_tls_the_cookie_is_secure_and_bound_to_the_host(visitor, team, sign):
    cookie = sign_in(visitor, team.token(*EDIT), **sign).headers["Set-Cookie"]
    assert cookie.startswith("__Host-")
    assert {"Secure", "HttpOnly", "Path=/"} <= set(cookie.split("; "))
    assert visitor.get(team.pages, headers={"Cookie": cookie.partition(";")[0]}).status_code == 200


def test_a_token_that_is_refused_sets_no_cookie_and_is_not_shown_again(visitor):
    for token in ("", "wrong-token", "two words", "naïve", "a;b=c\r\nX: y"):
        response = sign_in(visitor, token)
        assert response.status_code == 401
        assert html.fromstring(response.text).get_element_by_id("token").value == ""
        assert "research_token" not in visitor.cookies


def test_signing_in_never_leads_to_another_site(visitor, team):
    values = form(visitor, "/sign-in", "/sign-in") | {"token": team.token()}
    for target in (
        "https://evil.example",
        "//evil.example",
        "/\\evil.example",
        "/namespaces/..//evil.example",
    ):
        assert visitor.post("/sign-in", data=values | {"next": target}).headers["Location"] == "/"


def test_another_site_cannot_sign_someone_in(visitor, team):
    token = team.token(*EDIT)
    assert visitor.post("/sign-in", data={"token": token, "csrf": ""}).status_code == 403
    assert sign_in(visitor, token, Origin="http://evil.example").status_code == 403
    assert "research_token" not in visitor.cookies


def test_no_form_acts_without_its_proof_or_from_another_site(visitor, team):
    sign_in(visitor, team.token(*EDIT))
    team.create("one", approval="Required")
    before, proof = team.specs(), visitor.cookies["research_csrf"]
    verbs = ("approve", "suspend", "resume", "delete", "follow-up", "continue")
    forgeries = [
        ({}, {}),
        ({"csrf": "0" * 32}, {}),
        ({"csrf": "é"}, {}),
        ({"csrf": proof}, {"Sec-Fetch-Site": "cross-site"}),
        ({"csrf": proof}, {"Sec-Fetch-Site": "same-site"}),
        ({"csrf": proof}, {"Origin": "null"}),
    ]
    for url in ("/sign-out", team.pages, *(f"{team.pages}/one/{verb}" for verb in verbs)):
        for values, headers in forgeries:
            assert visitor.post(url, data={"prompt": "x", **values}, headers=headers).status_code == 403
    assert team.specs() == before


def test_the_cookie_authorises_nothing_under_v1(visitor, team):
    sign_in(visitor, team.token(*EDIT))
    problem(visitor.post(team.api, json={"prompt": "x"}), 401)
    problem(visitor.delete(f"{team.api}/{team.create('one')}"), 401)
    problem(visitor.get(team.api), 401)


def test_signing_out_forgets_the_token(visitor, team):
    sign_in(visitor, team.token(*EDIT))
    visitor.post("/sign-out", data=form(visitor, team.pages, "/sign-out"))
    assert visitor.get(team.pages).headers["Location"].startswith("/sign-in")


def test_an_expired_token_leads_to_the_form_and_says_so(visitor):
    response = visitor.get("/namespaces", headers={"Cookie": "research_token=expired"})
    assert "Max-Age=0" in response.headers["Set-Cookie"]
    assert "no longer accepted" in visitor.get(response.headers["Location"]).text


def test_a_proxys_header_signs_in_and_its_forms_still_need_proof(gateway, team):
    proxied = gateway.client(team.token(*EDIT), Accept="text/html")
    assert "Sign out" not in proxied.get("/", follow_redirects=True).text
    assert proxied.post(team.pages, data={"prompt": "x"}).status_code == 403
    values = form(proxied, f"/namespaces/{team.namespace}/new", "/tasks") | {"prompt": "x"}
    proxied.headers["Authorization"] = f"Bearer {team.token(*EDIT)}"  # a proxy refreshes its token
    assert proxied.post(team.pages, data=values).status_code == 303
    assert len(team.specs()) == 1


def test_a_proxys_refused_token_is_an_error_and_no_loop(gateway, team):
    assert gateway.client("stale", Accept="text/html").get(team.pages).status_code == 401


def test_a_namespace_can_be_chosen_without_the_right_to_list_them(visitor, team):
    sign_in(visitor, team.token(*VIEW))
    assert visitor.get("/").headers["Location"] == team.pages
    assert html.fromstring(visitor.get("/namespaces").text).xpath("//main//a/@href") == [team.pages]
    assert visitor.get("/namespaces?name=Other").headers["Location"] == "/namespaces/other/tasks"
    assert visitor.get("/namespaces?name=../x").status_code == 422
    assert visitor.get("/namespaces/other/tasks").status_code == 403


def test_a_user_who_may_list_namespaces_sees_them_and_returns_to_the_last(visitor, plane, team):
    sign_in(visitor, plane.token)
    assert "/namespaces/default/tasks" in visitor.get("/", follow_redirects=True).text
    visitor.get(team.pages)
    assert visitor.get("/").headers["Location"] == team.pages


@pytest.mark.parametrize("lose", [expire, restart])
def test_the_next_person_lands_in_their_own_namespace(visitor, plane, team, tasks, token, lose):
    other = Team(plane)
    theirs = other.token(*EDIT)
    for address in ("/", team.pages, f"{team.pages}/done", f"/namespaces/{team.namespace}/new"):
        sign_in(visitor, token)
        visitor.get(team.pages)
        lose(visitor)
        landed = go_on(visitor, visitor.get(address, follow_redirects=True), theirs)
        assert (landed.status_code, landed.url.path) == (200, other.pages)
        assert team.namespace not in landed.text + visitor.get("/namespaces").text


def test_a_link_opens_for_the_next_person_but_the_earlier_ones_list_does_not(
    visitor, plane, team, tasks, token
):
    other = Team(plane)
    theirs = other.token(*EDIT, name="bob")
    grant(team, f"system:serviceaccount:{other.namespace}:bob", *VIEW)
    for address, expected in (
        (f"{team.pages}/done", f"{team.pages}/done"),
        (f"{team.pages}/done/report.md", other.pages),  # which is in a ConfigMap
        (team.pages, other.pages),
    ):
        sign_in(visitor, token)
        expire(visitor)
        assert go_on(visitor, visitor.get(address, follow_redirects=True), theirs).url.path == expected


def test_behind_a_proxy_each_person_has_their_own_last_namespace(gateway, plane, team):
    proxied, other = gateway.client(team.token(*EDIT), Accept="text/html"), Team(plane)
    proxied.get(team.pages)
    for token, home in ((other.token(*EDIT), other.pages), (plane.token, "/namespaces")):
        proxied.headers["Authorization"] = f"Bearer {token}"
        assert proxied.get("/").headers["Location"] == home


def test_a_namespace_is_offered_only_while_it_may_be_read(visitor, plane, team, token):
    other = Team(plane)
    ann = f"system:serviceaccount:{team.namespace}:ann"
    grant(other, ann, *VIEW)
    grant(team, ann, "list", everywhere=True, resource="namespaces")

    def offered():
        return html.fromstring(visitor.get("/namespaces").text).xpath("//main//a/@href")

    eventually(lambda: visitor.get(other.pages).status_code == 200, PATIENCE)
    assert (visitor.get("/").headers["Location"], offered()) == (other.pages, [other.pages, team.pages])
    other.send("DELETE", f"/apis/rbac.authorization.k8s.io/v1/namespaces/{other.namespace}/roles")
    eventually(lambda: offered() == [team.pages], PATIENCE)
    assert visitor.get("/").headers["Location"] == team.pages
    withdraw(team, "ann")
    assert "Ask your cluster's admin" in words(visitor.get("/", follow_redirects=True))
