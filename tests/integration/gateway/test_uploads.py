"""Files through the API."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from research_core.api.task import MAX_FILES, MAX_FILES_BYTES
from tests.integration.gateway.harness import VIEW, fields, problem
from tests.integration.gateway.uploads import MIB, files_of, fill_namespace, parts, uploader_token
from tests.support.processes import run

LARGE = ("large.pdf", random.Random(1).randbytes(2 * MIB + 1))
SMALL = ("notes.txt", b"Notes.\r\n--")


@pytest.fixture
def uploader(gateway, team):
    return gateway.client(uploader_token(team))


def post(client, team, *files, headers=None, **spec):
    body = [("spec", (None, json.dumps({"prompt": "Why?", **spec}))), *(("files", it) for it in files)]
    return client.post(team.api, files=body, headers=headers)


def test_curl_attaches_files_and_is_told_of_its_usual_slips(gateway, team, tmp_path):
    files = [LARGE, ('Q3 "final" 報告.txt', b"text"), ("empty.txt", b"")]
    for name, content in [*files, ("spec.json", b'\xef\xbb\xbf{"prompt": "Why?", "words": 900}')]:
        (tmp_path / name).write_bytes(content)
    command = ("curl", "-sS", "--noproxy", "*", "-H", f"Authorization: Bearer {uploader_token(team)}")

    def curl(*parts):
        flags = (word for part in parts for word in ("-F", part))
        return json.loads(run(*command, gateway.url + team.api, *flags, cwd=tmp_path).stdout)

    for slip, field in {"files=large.pdf": "files", "file=@large.pdf": "file", "words=9": "words"}.items():
        assert [it["field"] for it in curl('spec={"prompt": "Why?"}', slip)["errors"]] == [field]
    assert curl("files=@empty.txt")["errors"][0]["field"] == "spec"
    assert curl('spec={"prompt": "Why?", "words": "9"}')["errors"][0]["field"] == "words"
    assert not team.specs()

    name = curl(*(f"files=@{name}" for name, _ in files), "spec=@spec.json")["name"]
    assert files_of(team, name) == files
    assert (team.specs()[name]["words"], "use" in team.specs()[name]["sources"]) == (900, False)


def test_overlapping_repeats_make_one_task_and_other_files_are_refused(uploader, team):
    files, key = [SMALL, LARGE, ("notes.txt", b"Others.")], {"Idempotency-Key": "k"}
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: post(uploader, team, *files[:: (-1) ** n], headers=key), range(6)))
    (name,) = team.specs()
    assert {(it.status_code, it.json()["name"]) for it in answers} == {(202, name)}
    assert sum("Idempotent-Replayed" not in it.headers for it in answers) == 1
    assert (sorted(files_of(team, name)), len(parts(team))) == (sorted(files), 5)

    for others in (
        [],
        files[:2],
        [*files[:2], ("notes.txt", b"Edited.")],
        [*files[:2], ("b.txt", b"Others.")],
    ):
        assert fields(post(uploader, team, *others, headers=key)) == ["Idempotency-Key"]
    assert len(parts(team)) == 5


def test_a_repeat_completes_an_upload_that_was_cut_but_not_one_that_was_used(uploader, team, operator):
    def send():
        return post(uploader, team, LARGE, headers={"Idempotency-Key": "k"}).json()["name"]

    name = send()
    team.send("DELETE", f"{team.core}/configmaps/{max(parts(team))}")
    assert files_of(team, send()) == [LARGE]

    operator.finish(name)
    for part in parts(team):
        team.send("DELETE", f"{team.core}/configmaps/{part}")
    assert (send(), parts(team)) == (name, {})


def test_files_past_a_limit_are_refused_and_leave_nothing(uploader, team):
    many = [(f"{number}.txt", b"x") for number in range(MAX_FILES + 1)]
    for files in (many, [SMALL, ("a", bytes(MAX_FILES_BYTES))], [("a", bytes(MAX_FILES_BYTES + MIB))]):
        assert fields(post(uploader, team, *files), 413) == ["files"]
    assert fields(post(uploader, team, *many[1:], sources={"documents": [{"configMap": "a"}]}), 413) == [
        "files"
    ]
    problem(post(uploader, team, SMALL, prompt="x" * 600_000), 413)
    problem(uploader.patch(f"{team.api}/any", files={"files": LARGE}), 413)
    assert (team.specs(), parts(team)) == ({}, {})


def test_a_full_namespace_refuses_new_files_but_not_the_repeat_that_filled_it(uploader, team):
    fill_namespace(team, 97)
    first, again = (post(uploader, team, LARGE, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert (again.status_code, again.json()) == (202, first.json())
    refused = post(uploader, team, LARGE)
    assert (fields(refused, 403), "past 100 MiB" in refused.text) == (["files"], True)
    assert len(team.specs()) == 1


def test_files_need_a_token_with_rights_on_tasks_and_on_config_maps(gateway, editor, team):
    for token in (None, "wrong"):
        problem(post(gateway.client(token), team, LARGE), 401)
    assert "researchtasks" in problem(post(gateway.client(team.token(*VIEW)), team, LARGE), 403)["detail"]
    refused = post(editor, team, SMALL)
    assert (fields(refused, 403), "configmaps" in refused.text) == (["files"], True)
    assert not team.specs()
    assert post(editor, team).status_code == 202


def test_a_page_of_another_origin_cannot_send_multipart(gateway, editor, team):
    sites = [{"Sec-Fetch-Site": it} for it in ("cross-site", "same-site")]
    origins = [{"Origin": it} for it in ("https://other.example", "null", "http://127.0.0.1:1")]
    for headers in (*sites, *origins):
        problem(post(editor, team, headers=headers), 403)
    assert not team.specs()
    assert post(editor, team, headers={"Origin": gateway.url}).status_code == 202


def test_a_spec_may_be_saved_as_on_windows(editor, team):
    saved = b'\xef\xbb\xbf{\r\n"prompt": "Why?"\r\n}\r\n'
    assert editor.post(team.api, content=saved, headers={"Content-Type": "application/json"}).is_success
    assert editor.post(team.api, files={"spec": ("spec.json", saved)}).is_success


def test_a_follow_up_with_a_file_keeps_the_documents_that_it_inherits(uploader, team):
    team.create("one", sources={"documents": [{"configMap": "contracts"}]})
    name = post(uploader, team, SMALL, **{"from": {"task": "one"}}).json()["name"]
    assert team.specs()[name]["sources"]["documents"][0] == {"configMap": "contracts"}
    assert files_of(team, name) == [SMALL]
