"""The routes under /v1, on a real API server."""

import json
import socket

import pytest

from research_core.api.task import MAX_PROMPT
from research_gateway.guard import MAX_BODY_BYTES
from tests.integration.gateway.harness import EVIDENCE, PASSAGE, PATIENCE, REPORT, fields, problem
from tests.support.processes import eventually

JSON = {"Content-Type": "application/json"}


def test_a_posted_spec_becomes_a_task_at_the_location(editor, team, operator):
    response = editor.post(team.api, json={"prompt": "Why do sessions idle?", "budget": {"cost": "0.50"}})
    assert response.status_code == 202
    name = response.json()["name"]
    assert name.startswith("why-do-sessions-idle-")
    assert team.specs()[name]["budget"] == {"cost": "0.50"}

    operator.status(name, phase="Running", progress={"steps": 3})
    task = editor.get(response.headers["Location"]).json()
    assert (task["name"], task["spec"]["prompt"]) == (name, "Why do sessions idle?")
    assert (task["status"]["phase"], task["status"]["progress"]["steps"]) == ("Running", 3)


def test_a_bad_spec_is_refused_by_the_name_of_its_field(editor, team):
    cases = [
        ({}, "prompt"),
        ({"prompt": " "}, "prompt"),
        ({"prompt": "x" * (MAX_PROMPT + 1)}, "prompt"),
        ({"prompt": "x", "promt": "x"}, "promt"),
        ({"prompt": "x", "suspend": "no"}, "suspend"),
        ({"prompt": "x", "budget": {"steps": 0}}, "budget.steps"),
        ({"prompt": "x", "budget": {"time": "30"}}, "budget.time"),
        ({"prompt": "x", "sources": {"urls": ["http://a", "javascript:x"]}}, "sources.urls[1]"),
        ({"prompt": "x", "deletion_policy": "Retain"}, "deletion_policy"),
        ({"from": {}}, "from.task"),
    ]
    assert [fields(editor.post(team.api, json=body)) for body, _ in cases] == [[field] for _, field in cases]
    assert not team.specs()


def test_a_body_that_is_no_json_object_is_refused(editor, team):
    for content in (b"", b"{", b"\xff", b'{"prompt": "\\ud800"}', b"[" * 100_000):
        problem(editor.post(team.api, content=content, headers=JSON), 400)
    problem(editor.post(team.api, json=["x"]), 422)


def test_a_type_that_another_site_could_send_without_a_preflight_is_refused(editor, team):
    for headers in (
        {},
        {"Content-Type": "text/plain"},
        {"Content-Type": "application/x-www-form-urlencoded"},
    ):
        assert fields(editor.post(team.api, content='{"prompt": "x"}', headers=headers), 415) == [
            "Content-Type"
        ]
    preflight = editor.options(team.api, headers={"Origin": "http://evil.example"})
    assert "Access-Control-Allow-Origin" not in preflight.headers


def test_the_longest_prompt_fits_even_when_every_character_is_escaped(editor, team):
    prompt = "𝒳" * MAX_PROMPT
    name = editor.post(team.api, content=json.dumps({"prompt": prompt}), headers=JSON).json()["name"]
    assert team.specs()[name]["prompt"] == prompt


@pytest.mark.parametrize("framing", ["declared", "chunked"])
def test_an_oversized_body_gets_413_before_it_has_been_sent(gateway, editor, team, framing):
    head = f"POST {team.api} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
    head += f"Authorization: {editor.headers['Authorization']}\r\n"
    size = MAX_BODY_BYTES + 1
    rest = {
        "declared": f"Content-Length: {size}\r\n\r\n",
        "chunked": f"Transfer-Encoding: chunked\r\n\r\n{size:x}\r\n{' ' * size}\r\n",
    }
    with socket.create_connection(("127.0.0.1", gateway.port), PATIENCE) as connection:
        connection.sendall((head + rest[framing]).encode())
        answer = connection.recv(65536).decode()
    assert answer.startswith("HTTP/1.1 413")
    assert "application/problem+json" in answer


def test_a_client_that_hangs_up_inside_its_body_is_no_crash(gateway, editor, team):
    head = f"POST {team.api} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 9\r\n"
    with socket.create_connection(("127.0.0.1", gateway.port), PATIENCE) as connection:
        connection.sendall(f"{head}Authorization: {editor.headers['Authorization']}\r\n\r\n{{".encode())
    eventually(lambda: f"POST {team.api} 400" in gateway.output(), PATIENCE)


def test_a_client_that_sends_a_whole_oversized_body_still_reads_its_413(editor, team):
    problem(editor.post(team.api, json={"prompt": "x" * 5_000_000}), 413)


def test_a_refusal_by_the_clusters_own_policy_is_passed_on(editor, team):
    root, metadata = "/apis/admissionregistration.k8s.io/v1", {"metadata": {"name": team.namespace}}
    rule = {
        "apiGroups": ["*"],
        "apiVersions": ["*"],
        "operations": ["CREATE"],
        "resources": ["researchtasks"],
    }
    here = {"matchLabels": {"kubernetes.io/metadata.name": team.namespace}}
    policy = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": here},
        "validations": [{"expression": "object.spec.depth != 'deep'", "message": "no deep tasks here"}],
    }
    team.send("POST", f"{root}/validatingadmissionpolicies", metadata | {"spec": policy})
    binding = {"policyName": team.namespace, "validationActions": ["Deny"]}
    team.send("POST", f"{root}/validatingadmissionpolicybindings", metadata | {"spec": binding})
    refusal = eventually(
        lambda: problem(editor.post(team.api, json={"prompt": "x", "depth": "deep"}), 422), PATIENCE
    )
    assert "no deep tasks here" in refusal["detail"]


def test_the_list_comes_in_pages_and_by_label(editor, team):
    for name in "abcde":
        team.create(name, labels={"odd": str(name in "ace")})
    pages, query = [], {"limit": 2}
    while query.get("continue", True):
        page = editor.get(team.api, params=query).json()
        pages.append([task["name"] for task in page["items"]])
        query["continue"] = page.get("continue")
    assert pages == [["a", "b"], ["c", "d"], ["e"]]
    odd = editor.get(team.api, params={"labelSelector": "odd=True"}).json()
    assert [task["name"] for task in odd["items"]] == ["a", "c", "e"]


def test_a_bad_list_parameter_is_named(editor, team):
    for name, value in [
        ("continue", "nonsense"),
        ("continue", "e30"),
        ("limit", "0"),
        ("labelSelector", "a b c"),
    ]:
        assert fields(editor.get(team.api, params={name: value})) == [name]


def test_a_patch_changes_what_it_names_and_keeps_the_rest(editor, team):
    team.create("one", approval="Required", budget={"steps": 5, "tokens": 900}, priority=3)
    url = f"{team.api}/one"
    assert editor.patch(url, json={"suspend": True}).json()["spec"]["suspend"] is True
    patch = json.dumps({"approval": "Approved", "budget": {"steps": 50, "time": "1h"}})
    editor.patch(url, content=patch, headers={"Content-Type": "application/merge-patch+json"})
    spec = team.specs()["one"]
    assert (spec["suspend"], spec["approval"], spec["priority"]) == (True, "Approved", 3)
    assert spec["budget"] == {"steps": 50, "tokens": 900, "time": "1h"}
    assert editor.patch(url, json={"budget": {"tokens": None}}).json()["spec"]["budget"] == {
        "steps": 50,
        "time": "1h",
    }


def test_a_patch_of_a_frozen_field_says_what_can_change(editor, team):
    url = f"{team.api}/{team.create('one')}"
    response = editor.patch(url, json={"prompt": "Other?", "suspend": True})
    assert fields(response) == ["prompt"]
    assert "cannot be changed; only suspend" in response.json()["detail"]
    assert fields(editor.patch(url, json={"priority": 10**7})) == ["priority"]
    assert team.specs()["one"]["suspend"] is False


def test_a_deleted_task_is_404_on_every_route(editor, team):
    url = f"{team.api}/{team.create('one')}"
    assert editor.delete(url).status_code == 204
    for part in ("", "/events", "/report", "/evidence", "/history"):
        problem(editor.get(url + part), 404)
    problem(editor.patch(url, json={}), 404)
    problem(editor.delete(url), 404)


def test_a_missing_namespace_route_or_method_is_a_problem_too(gateway, plane, team):
    admin = gateway.client(plane.token, Accept="text/html")
    assert (
        "nowhere" in problem(admin.post("/v1/namespaces/nowhere/tasks", json={"prompt": "x"}), 404)["detail"]
    )
    problem(admin.get("/v1/nothing"), 404)
    response = admin.put(f"{team.api}/one")
    problem(response, 405)
    assert response.headers["Allow"] == "DELETE, GET, PATCH"


def test_the_files_are_409_until_they_are_published(editor, team, operator):
    url = f"{team.api}/{team.create('one')}"
    for part in ("report", "evidence", "history"):
        assert "yet" in problem(editor.get(f"{url}/{part}"), 409)["detail"]
    operator.history("one", "searched", "read")
    operator.finish("one")
    assert editor.get(f"{url}/report").text == REPORT
    assert editor.get(f"{url}/evidence").json() == EVIDENCE.wire()
    assert [step["actions"] for step in editor.get(f"{url}/history").json()] == [["searched"], ["read"]]


def test_a_failed_task_says_why_it_has_no_report(editor, team, operator):
    operator.status(team.create("one"), phase="Failed", message="every search was empty")
    assert "every search was empty" in problem(editor.get(f"{team.api}/one/report"), 409)["detail"]


def test_the_report_is_markdown_or_html_by_accept(editor, team, operator):
    operator.finish(team.create("one"))

    def get(accept):
        return editor.get(f"{team.api}/one/report", headers={"Accept": accept})

    assert get("*/*").headers["Content-Type"] == "text/markdown; charset=utf-8"
    assert get("text/html;q=0.2, text/markdown").text == REPORT
    page = get("text/markdown;q=0.2, text/html")
    assert (page.headers["Content-Type"], page.headers["Vary"]) == ("text/html; charset=utf-8", "Accept")
    assert PASSAGE in page.text
    assert fields(get("image/png"), 406) == ["Accept"]


def test_a_report_too_large_to_store_plain_comes_back_whole(editor, team, operator):
    report = "A line of a very long report.\n" * 50_000
    operator.finish(team.create("one"), report)
    assert editor.get(f"{team.api}/one/report").text == report


def test_a_damaged_file_is_a_502(editor, team, operator):
    operator.finish(team.create("one"))
    for damage in ("{", '{"claims": 1}'):
        operator.files("one-report", {"evidence.json": damage})
        problem(editor.get(f"{team.api}/one/evidence"), 502)
