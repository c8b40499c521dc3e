"""The pages say what the cluster refused, and what to do."""

from lxml import html

from tests.integration.gateway.harness import EDIT, PATIENCE, VIEW
from tests.integration.gateway.visiting import (
    BUTTONS,
    FORMS,
    TEXT,
    filled_in,
    form_in,
    send,
    sign_in,
    withdraw,
    words,
)
from tests.support.processes import eventually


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
    verbs = dict.fromkeys(["/tasks", "/follow-up", "/continue", "/refresh"], "create") | {"/delete": "delete"}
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
