"""A secret echoed in a successful reply is stored nowhere, and a placeholder key garbles nothing."""

import json
import pickle
from base64 import b64encode
from urllib.parse import quote

import pytest

from research_core import redaction
from tests.support.model import Reply
from tests.support.scripts import first
from tests.unit.agent.apis import BOTH_APIS, STREAMED_OR_NOT

TELLTALE = "Zq81xT4mPw27"
KEY = f"sk-a/b+{TELLTALE}_0c"
JSON_ESCAPED = KEY.replace("/", "\\/").replace("+", "\\u002B")


@pytest.fixture(autouse=True)
def no_secrets_of_other_tests(monkeypatch):
    monkeypatch.setattr(redaction, "_secrets", set())


def kept(agent, done):
    """The transcript, the pages, the report, the checkpoints, the status and the log."""
    checkpoints = list(agent._checkpoints.list(None))
    return f"{pickle.dumps(agent.storage)}{checkpoints}{done.message}{done.log}"


@BOTH_APIS
@STREAMED_OR_NOT
def test_a_key_that_the_model_echoes_is_not_stored_or_searched_for(speaking, api, stream):
    agent = speaking(api, stream=stream)
    agent.env["OPENAI_API_KEY"] = KEY

    def echo(call):
        reply = agent.model.script(call)
        message = reply.body["choices"][0]["message"]
        message["reasoning_content"] = f"I was sent {call.headers['Authorization']}"
        if call.kind == "research":
            message["content"] = f"The key is {KEY}"
            function = message["tool_calls"][0]["function"]
            function["arguments"] = function["arguments"].replace('"query": "', f'"query": "{JSON_ESCAPED} ')
        elif call.kind == "write":
            message["content"] = message["content"].replace("PostgreSQL", f"PostgreSQL ({KEY})", 1)
        elif call.kind == "judge":
            message["content"] = message["content"].replace("The stand-in", JSON_ESCAPED)
        return reply

    agent.model.before = echo
    done = agent.succeeds()
    assert agent.web.targets("search")[0].startswith("*** How")
    assert "***" in done.report.replace("\\", "")
    assert TELLTALE not in kept(agent, done)


@pytest.mark.parametrize(
    "reply",
    [
        Reply.message([{"type": "text", "text": KEY[:12]}, {"type": "text", "text": KEY[12:]}]),
        Reply.message(f"{KEY[:3]}\x00{KEY[3:]}"),
        Reply.message(refusal=f"Not with {KEY}"),
        Reply.calls((KEY, {KEY: [KEY]}), reasoning_details=[{"type": "reasoning.text", "text": KEY}]),
    ],
    ids=["parts", "control character", "refusal", "names"],
)
def test_no_part_of_a_reply_keeps_a_key(agent, reply):
    agent.env["OPENAI_API_KEY"] = KEY
    first(agent.model, "research", reply)
    done = agent.run()
    assert "***" in kept(agent, done)
    assert TELLTALE not in kept(agent, done)


@pytest.mark.parametrize("secret_of", ["model", "tavily", "searxng", "proxy"])
def test_a_secret_in_search_results_and_pages_is_not_stored_or_shown_to_the_model(agent, secret_of):
    login, escaped = f"me:{quote(KEY, safe='')}@", quote(KEY, safe="")
    basic = b64encode(f"me:{KEY}".encode()).decode() if secret_of in ("searxng", "proxy") else KEY
    match secret_of:
        case "model":
            agent.env["OPENAI_API_KEY"] = KEY
        case "tavily":
            agent.env["SEARCH_API_KEY"], agent.profile["search"]["provider"] = KEY, "tavily"
        case "searxng":
            agent.profile["search"]["url"] = agent.web.url.replace("//", f"//{login}")
        case "proxy":
            agent.env |= {"https_proxy": f"http://{login}127.0.0.1:9", "no_proxy": "127.0.0.1"}
    text = f"The server ends each idle session that logs in with {KEY} or with {basic} at once."
    agent.web.add_page("/echo", f'<title>{KEY}</title><p>{text} <a href="/next?key={escaped}">Next</a></p>')
    moved = agent.web.add_page("/moved", "", status=302, headers={"Location": f"/echo?key={escaped}"})
    agent.web.searches[agent.spec["prompt"]] = [
        {"url": moved, "title": "x" * 179 + KEY, "content": text},  # the title's limit falls in the key
        {"url": f"{agent.web.url}/pgbouncer?key={escaped}"},
    ]
    done = agent.succeeds()
    assert "logs in with *** or with *** at once" in agent.storage.saved_text(f"{agent.web.url}/echo?key=***")
    everything = kept(agent, done) + json.dumps([call.body for call in agent.model.calls])
    assert TELLTALE not in everything
    assert basic not in everything


@pytest.mark.parametrize(
    "key", ["none", "EMPTY", "ollama", "lm-studio", "not-needed", "sk-no-key-required", "token-abc123"]
)
def test_a_placeholder_key_stays_in_the_report_and_the_log(agent, key):
    agent.env["OPENAI_API_KEY"] = key
    sentence = f"A local server for quokkas takes {key} as its key"
    agent.web.add_page("/local", f"<title>{key}</title><p>{sentence}.</p>")
    agent.spec["prompt"] = "quokkas"
    done = agent.succeeds()
    assert sentence in done.report
    assert f"({key})" in done.log


@pytest.mark.parametrize("password", ["postgres", "Password", "open-webui", "administrator"])
def test_a_password_that_may_be_a_word_is_masked_only_in_messages(password):
    redaction.hide(password)
    assert (redaction.redact(password), redaction.redact_content(password)) == ("***", password)


@pytest.mark.parametrize(
    "spelling",
    [
        KEY,
        JSON_ESCAPED,
        json.dumps(JSON_ESCAPED)[1:-1],
        quote(KEY, safe=""),
        KEY.replace("_", "\\_"),
        KEY.replace("s", "&#x73;").replace("+", "&#43;"),
    ],
)
def test_a_key_is_masked_whole_however_it_is_escaped(spelling):
    redaction.hide(KEY[:10])
    redaction.hide(KEY)
    assert redaction.redact(f"a {spelling} b") == redaction.redact_content(f"a {spelling} b") == "a *** b"
