"""The same Idempotency-Key never starts a second run."""

from concurrent.futures import ThreadPoolExecutor

from tests.integration.gateway.harness import EDIT, PATIENCE, fields, problem
from tests.support.processes import eventually


def post(client, team, key="order-17", **spec):
    return client.post(team.api, json={"prompt": "Why?", **spec}, headers={"Idempotency-Key": key})


def test_concurrent_requests_with_one_key_make_one_task(editor, team):
    with ThreadPoolExecutor(12) as pool:
        responses = list(pool.map(lambda _: post(editor, team), range(12)))
    (name,) = team.specs()
    assert {(r.status_code, r.json()["name"], r.headers["Location"]) for r in responses} == {
        (202, name, f"{team.api}/{name}")
    }
    assert sum("Idempotent-Replayed" not in r.headers for r in responses) == 1


def test_other_keys_and_no_key_make_other_tasks(editor, team):
    for key in ("a", "A", "ünï/../code".encode()):
        post(editor, team, key)
    for _ in range(2):
        editor.post(team.api, json={"prompt": "Why?"})
    assert len(team.specs()) == 5


def test_a_key_is_refused_with_a_different_body(editor, team):
    post(editor, team)
    assert fields(post(editor, team, prompt="Why not?")) == ["Idempotency-Key"]
    assert [spec["prompt"] for spec in team.specs().values()] == ["Why?"]


def test_a_repeat_is_known_after_the_task_changed_and_with_defaults_spelled_out(editor, team):
    first = post(editor, team)
    editor.patch(first.headers["Location"], json={"suspend": True})
    again = post(editor, team, depth="quick")
    assert (again.status_code, again.json()) == (202, first.json())


def test_a_caller_that_may_only_create_can_repeat_itself(gateway, team):
    client = gateway.client(team.token("create"))
    first, again = post(client, team), post(client, team)
    assert (again.status_code, again.json()) == (202, first.json())
    assert len(team.specs()) == 1


def test_a_known_key_gives_nothing_to_a_caller_that_may_not_create(gateway, team):
    post(gateway.client(team.token(*EDIT)), team)
    problem(post(gateway.client(team.token("get")), team), 403)


def test_a_repeat_of_the_task_that_filled_a_quota_is_still_accepted(editor, team):
    first = post(editor, team)
    full = {"count/researchtasks.research-operator.dev": "1"}
    team.send("POST", f"{team.core}/resourcequotas", {"metadata": {"name": "q"}, "spec": {"hard": full}})
    team.send("PATCH", f"{team.core}/resourcequotas/q/status", {"status": {"hard": full, "used": full}})
    eventually(lambda: "exceeded quota" in editor.post(team.api, json={"prompt": "x"}).text, PATIENCE)
    assert "exceeded quota" in problem(post(editor, team, "new"), 403)["detail"]
    assert post(editor, team).json() == first.json()


def test_an_empty_or_overlong_key_is_refused(editor, team):
    for key in ("", "k" * 256):
        assert fields(post(editor, team, key)) == ["Idempotency-Key"]
