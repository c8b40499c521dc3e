"""Use the pages' forms over HTTP, as a browser without JavaScript would."""

from lxml import html

from tests.integration.gateway.harness import PATIENCE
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
BUTTONS = {
    "/approve": "waiting",
    "/suspend": "waiting",
    "/delete": "done",
    "/continue": "failed",
    "/refresh": "done",
}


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
