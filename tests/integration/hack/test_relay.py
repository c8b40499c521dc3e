"""The relay, between real clients and an answerer who uses its commands."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from click.testing import CliRunner

from hack.relay import answers
from hack.relay.__main__ import OVER, TIMED_OUT, main
from hack.relay.server import FolderInUse, Relay
from research_core.api.profile import ModelSettings
from research_runner.model.client import Client, Received
from research_runner.model.messages import Message, Parameter, Request, ToolSpec
from tests.support.processes import eventually

NOTES = 'He said "no" \\ twice.\n\n    @dataclass\n@@ -1 +1 @@\n{"é": 1}'
PROPERTIES = {"text": {"type": "string"}, "sources": {"type": "array", "items": {"type": "integer"}}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["text"]}
TOOLS = [{"type": "function", "function": {"name": "note", "parameters": SCHEMA}}]


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as pool:
        yield pool


@pytest.fixture
def relay(pool, tmp_path):
    with Relay(tmp_path) as relay:
        yield relay


def command(name, relay, *args, stdin=None):
    return CliRunner().invoke(main, [name, str(relay.folder.path), *args], input=stdin)


def post(relay, body):
    headers = {"Authorization": "Bearer s3cret"}
    return httpx.post(f"{relay.url}/chat/completions", json=body, headers=headers, verify=False, timeout=20)


def ask(relay, text, model="m"):
    return post(relay, {"model": model, "messages": [{"role": "user", "content": text}]}).json()


def content(body):
    return body["choices"][0]["message"]["content"]


@pytest.mark.parametrize("stream", [False, True])
async def test_the_runners_client_gets_calls_then_text(relay, tmp_path, stream):
    client = Client(ModelSettings(baseURL=relay.url, name="research", stream=stream), None)
    tools = [ToolSpec("note", "Keep a note.", {"text": Parameter("The note")})]

    async def exchange(messages, number, answer):
        sending = asyncio.create_task(client.send(Request(messages, tools), {}, Received(), without=()))
        listed = await asyncio.to_thread(command, "next", relay, "--timeout=20")
        assert command("answer", relay, number, stdin=answer).exit_code == 0
        return listed.stdout.strip(), await sending

    messages = [Message("user", "First line\nSecond line")]
    answer = f"Noting.\n@@call note\n@@arg text\n{NOTES}\n@@call note\n@@arg text 42"
    file, response = await exchange(messages, "0001", answer)
    reply = response.reply
    assert file.endswith("0001.request.md")
    assert "First line\nSecond line" in (tmp_path / "0001.request.md").read_text()
    assert (reply.text, [it.arguments for it in reply.calls]) == (
        "Noting.",
        [{"text": NOTES}, {"text": "42"}],
    )
    assert response.body["usage"]["prompt_tokens"] > 0

    messages.append(Message("assistant", reply.text, reply.calls))
    messages += [Message("tool", "Kept.", call_id=call.id) for call in reply.calls]
    file, response = await exchange(messages, "0002", "Done.")
    new = (tmp_path / "0002.new.md").read_text()
    assert (file.endswith("0002.new.md"), response.reply.text) == (True, "Done.")
    assert "continues request 0001" in new
    assert "call 2, note ========\nKept." in new
    assert "First line" not in new


def test_a_changed_history_is_shown_whole(relay, pool, tmp_path):
    first = pool.submit(ask, relay, "Q")
    command("next", relay)
    command("answer", relay, "1", stdin="Yes")
    first.result()
    turns = [("user", "Q"), ("assistant", "No"), ("user", "Why?")]
    pool.submit(post, relay, {"model": "m", "messages": [{"role": r, "content": c} for r, c in turns]})
    assert command("next", relay).stdout == f"{tmp_path}/0002.request.md\n"


def test_a_half_written_or_malformed_file_waits_for_its_correction(relay, pool, tmp_path):
    asking = pool.submit(ask, relay, "Q")
    command("next", relay)
    assert command("answer", relay, "1", stdin="@@call note").exit_code == 1
    error = tmp_path / "0001.error.txt"
    for text, problem in [("Half", "unfinished"), ("@@call note\n@@end", "no tool note")]:
        (tmp_path / "0001.answer.md").write_text(text)
        eventually(lambda problem=problem: error.exists() and problem in error.read_text())
        assert problem in command("next", relay).stderr
    (tmp_path / "0001.answer.md").write_bytes(b"\xef\xbb\xbfOne\r\nTwo\r\n@@end\r\n")
    assert content(asking.result()) == "One\nTwo"
    assert not error.exists()
    assert command("answer", relay, "1", stdin="Again").exit_code == 1


def test_each_answerer_sees_its_models_requests(relay, pool):
    pool.submit(ask, relay, "Q", "write")
    command("next", relay, "--model=write")
    assert command("next", relay, "--model=judge", "--timeout=0").exit_code == TIMED_OUT
    judging = pool.submit(ask, relay, "é" * 20, "judge")
    assert command("next", relay, "--model=judge").stdout.endswith("0002.request.md\n")
    command("answer", relay, "2", stdin="12345678")
    assert judging.result()["usage"] == {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}


def test_identical_requests_share_an_answer_across_restarts(pool, tmp_path):
    with Relay(tmp_path) as relay:
        twins = [pool.submit(ask, relay, "Q") for _ in range(2)]
        command("next", relay)
        command("answer", relay, "1", stdin="A")
        assert [content(twin.result()) for twin in twins] == ["A", "A"]
        pool.submit(ask, relay, "Left unanswered")
        assert command("next", relay).stdout.endswith("0002.request.md\n")
    assert command("next", relay).exit_code == OVER
    with Relay(tmp_path) as relay:
        assert content(ask(relay, "Q")) == "A"
        assert command("next", relay, "--timeout=0").exit_code == TIMED_OUT
    assert not any("s3cret" in file.read_text() for file in tmp_path.iterdir())


def test_bad_requests_and_a_second_server_are_refused(relay, tmp_path):
    assert {post(relay, body).status_code for body in ([], {}, {"messages": [1]})} == {400}
    assert not relay.folder.exchanges()
    with pytest.raises(FolderInUse):
        Relay(tmp_path)


def test_values_take_the_schemas_types():
    text = "@@call note\n@@arg sources: [1, 2]\n@@arg text\n\\@@end\n[3]\n@@end"
    (call,) = answers.parse(text, {"tools": TOOLS}).calls
    assert call.arguments == {"sources": [1, 2], "text": "@@end\n[3]"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "empty"),
        ("@@call note", "'text' is a required"),
        ('@@call note {"text": "a"}', "Only a tool's name"),
        ("@@arg text a", "needs a @@call"),
        ("@@call note\n@@arg txet a", "has no txet"),
        ("@@call note\n@@text a", "out of place"),
        ("@@call note\n@@arg text a\n@@arg text b", "twice"),
        ("@@call note\n@@arg text a\n@@arg sources 1, 2", "not of type 'array'"),
    ],
)
def test_a_mistake_is_named(text, problem):
    with pytest.raises(answers.MalformedAnswer, match=problem):
        answers.parse(f"{text}\n@@end", {"tools": TOOLS})
