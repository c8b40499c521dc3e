"""Signing in to the pages, and the guards on their forms."""

import asyncio
import itertools

import httpx
import pytest
from lxml import html

from research_core.api.task import MAX_PROMPT
from research_core.kube.client import Kube
from research_gateway.app import create_app
from tests.integration.gateway.harness import EDIT, PATIENCE, VIEW, Team, problem
from tests.support.processes import eventually

TEXT = 'Café? </textarea>"&amp;\n\n  東京\tما هو'
PLAN = {"phase": "AwaitingApproval", "plan": ["Who?"], "observedGeneration": 1}
# By action: the page with the form, and what is typed into it.
FORMS = {
    "/tasks": (
        "new",
        {"prompt": TEXT, "depth": "deep", "approval": "Required", "outline": "A\nB", "words": "x"},
    ),
    "/follow-up": ("tasks/done", {"prompt": TEXT}),
    "/plan": ("tasks/waiting/plan", {"plan.questions": TEXT, "outline": "Costs", "words": "900"}),
    "/replan": ("tasks/waiting/plan", {"plan.guidance": TEXT}),
}
BUTTONS = {"/approve": "waiting", "/suspend": "waiting", "/delete": "done", "/continue": "failed"}


@pytest.fixture
def visitor(gateway):
    return gateway.client(Accept="text/html")


@pytest.fixture
def tasks(team, operator):
    operator.finish(team.create("done"))
    operator.status(team.create("waiting", approval="Required"), **PLAN)
    operator.status(team.create("failed"), phase="Failed")
    return team.specs()


@pytest.fixture
def token(visitor, team):
    """That of the editor `ann`, who is signed in."""
    sign_in(visitor, made := team.token(*EDIT, name="ann"))
    return made


def form_in(response, action):
    """The address of the form whose action ends so, and the values that a browser would send."""
    found = next(f for f in html.fromstring(response.text).forms if (f.action or "").endswith(action))
    return found.action, dict(found.form_values())


def form(client, url, action):
    return form_in(client.get(url), action)[1]


def filled_in(client, team, action):
    page, typed = FORMS[action] if action in FORMS else (f"tasks/{BUTTONS[action]}", {})
    address, values = form_in(client.get(f"/namespaces/{team.namespace}/{page}"), action)
    return address, values | typed


def send(client, shown, **typed):
    return client.post(shown[0], data=shown[1] | typed, follow_redirects=True)


def go_on(client, sign_in_page, token):
    return send(client, form_in(sign_in_page, "/sign-in"), token=token)


def expire(client):
    for cookie in client.cookies.jar:
        if cookie.name == "research_token":
            cookie.value = "expired"


def restart(client):
    client.cookies.clear()


def words(response):
    return " ".join(html.fromstring(response.text).get_element_by_id("main").text_content().split())


def withdraw(team, account, *kept):
    """Leave the account only these rights to tasks."""
    rules = (
        [{"apiGroups": ["*"], "resources": ["researchtasks", "configmaps"], "verbs": kept}] if kept else []
    )
    role = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{team.namespace}/roles/{account}"
    team.send("PATCH", role, {"rules": rules})
    eventually(lambda: not team._may(account, "create"), PATIENCE)


def grant(team, user, *verbs, everywhere=False, resource="researchtasks"):
    rbac, prefix = "/apis/rbac.authorization.k8s.io/v1", "cluster" if everywhere else ""
    root, metadata = rbac if everywhere else f"{rbac}/namespaces/{team.namespace}", {"generateName": "extra-"}
    rules = [{"apiGroups": ["*"], "resources": [resource], "verbs": verbs}]
    role = team.send("POST", f"{root}/{prefix}roles", {"metadata": metadata, "rules": rules})
    binding = {"roleRef": {"kind": role["kind"], "name": role["metadata"]["name"]}, "metadata": metadata}
    team.send(
        "POST", f"{root}/{prefix}rolebindings", binding | {"subjects": [{"kind": "User", "name": user}]}
    )


def sign_in(client, token, *, url="/sign-in", **headers):
    return client.post("/sign-in", data=form(client, url, "/sign-in") | {"token": token}, headers=headers)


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


def test_a_namespace_that_is_being_deleted_or_missing_is_said_to_be(visitor, plane, team):
    sign_in(visitor, plane.token)
    visitor.get(team.pages)
    address, values = filled_in(visitor, team, "/tasks")
    values["words"] = ""
    team.send("DELETE", team.core)
    assert visitor.get("/").headers["Location"] == "/namespaces"
    assert team.namespace not in visitor.get("/namespaces").text
    for name, status, cause in (
        (team.namespace, 403, "is being deleted"),
        ("nowhere", 404, "does not exist"),
    ):
        for page in ("tasks", "new"):
            assert f"The namespace {name} {cause}" in words(visitor.get(f"/namespaces/{name}/{page}"))
        refused = send(visitor, (address.replace(team.namespace, name), values))
        assert (refused.status_code, words(refused).count(cause)) == (status, 1)
        assert form_in(refused, "/tasks")[1]["prompt"] == TEXT


def test_every_form_and_button_names_the_right_that_is_missing(visitor, team, tasks, token):
    verbs = {"/tasks": "create", "/follow-up": "create", "/continue": "create", "/delete": "delete"}
    shown = {action: filled_in(visitor, team, action) for action in (*FORMS, *BUTTONS)}
    withdraw(team, "ann", *VIEW)
    for action, earlier in shown.items():
        refused = send(visitor, earlier, words="")
        said = words(refused)
        assert (refused.status_code, said.count("lacks the right")) == (403, 1)
        assert f"in the namespace {team.namespace}: " in said
        assert f"to {verbs.get(action, 'patch')} researchtasks there. Nothing was started or changed." in said
        assert "edit role" in said
        assert "forbidden" not in said.lower()
        assert action in BUTTONS or TEXT in html.fromstring(refused.text).xpath("//textarea/text()")
    assert team.specs() == tasks


def test_pages_and_files_name_the_right_that_is_missing(gateway, team, tasks):
    stranger = gateway.client(team.token(), Accept="text/html")
    editor = gateway.client(team.token(*EDIT, reports=False), Accept="text/html")
    address, values = filled_in(editor, team, "/tasks")
    upload = editor.post(address, data=values | {"words": ""}, files={"files": ("notes.txt", b"Notes")})
    for response, right in (
        (stranger.get(team.pages), "list researchtasks"),
        (stranger.get(f"{team.pages}/done"), "get researchtasks"),
        (stranger.get(f"/namespaces/{team.namespace}/new"), "create researchtasks"),
        (editor.get(f"{team.pages}/done/report.md"), "get configmaps"),
        (upload, "create configmaps"),
    ):
        assert f"lacks the right to {right} there" in words(response)
        assert "forbidden" not in words(response).lower()


def test_a_full_quota_and_a_policy_are_not_taken_for_missing_rights(visitor, team, tasks, token):
    def refusal(action, cause):
        def attempt():
            said = words(send(visitor, filled_in(visitor, team, action), words=""))
            return cause in said and said

        said = eventually(attempt, PATIENCE)  # the API server takes a moment to see a new rule
        assert "Nothing was started or changed" in said
        assert not any(raw in said for raw in ("forbidden", "lacks the right", "denied request"))

    root, metadata = "/apis/admissionregistration.k8s.io/v1", {"metadata": {"name": team.namespace}}
    rule = {
        "apiGroups": ["*"],
        "apiVersions": ["*"],
        "operations": ["CREATE"],
        "resources": ["researchtasks"],
    }
    here = {"matchLabels": {"kubernetes.io/metadata.name": team.namespace}}
    checks = [
        {"expression": "object.spec.depth != 'deep'", "message": "no deep tasks here"},
        {"expression": "!has(object.spec.from)", "message": "no follow-ups", "reason": "Forbidden"},
    ]
    policy = {"matchConstraints": {"resourceRules": [rule], "namespaceSelector": here}, "validations": checks}
    team.send("POST", f"{root}/validatingadmissionpolicies", metadata | {"spec": policy})
    binding = {"policyName": team.namespace, "validationActions": ["Deny"]}
    team.send("POST", f"{root}/validatingadmissionpolicybindings", metadata | {"spec": binding})
    refusal("/tasks", "refused this: “no deep tasks here”")
    refusal("/follow-up", "refused this: “no follow-ups”")

    full = {"count/researchtasks.research-operator.dev": "3"}
    team.send("POST", f"{team.core}/resourcequotas", {"metadata": {"name": "q"}, "spec": {"hard": full}})
    team.send("PATCH", f"{team.core}/resourcequotas/q/status", {"status": {"hard": full, "used": full}})
    refusal("/continue", "quota q is full: it has a limit of 3 on tasks")
