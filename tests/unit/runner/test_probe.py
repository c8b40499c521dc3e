"""What a probe says of each model and MCP server. They are stand-ins."""

import sys

import pytest

from research_core.api.launch import ExitNote, Launch
from research_core.api.status import Check
from research_core.store import transactions
from research_runner import probe, termination
from tests.support.mcp_server import TOKEN, StandInWiki
from tests.support.model import Reply, StandInModel
from tests.support.processes import free_port
from tests.support.web import StandInWeb


@pytest.fixture
def message(tmp_path, monkeypatch):
    monkeypatch.setenv("TERMINATION_LOG", str(tmp_path / "message"))
    return tmp_path / "message"


@pytest.fixture
def findings(message, monkeypatch):
    monkeypatch.setattr(probe.logs, "configure", lambda form: None)
    monkeypatch.setattr(transactions, "_POOL_PATIENCE", 0.01)  # there is no database to wait for

    async def run(answer, mcp=None, **changes):
        with StandInModel() as model, StandInWeb() as web:
            model.before = answer
            settings = {"baseURL": model.url, "name": "main"} | changes
            profile = {
                "model": settings,
                "models": {"judge": settings | {"name": "judge"}},
                "search": {"provider": "searxng", "url": web.url},
                "mcp": mcp or {},
            }
            await probe.run(Launch(task="a/b", thread_id="t", epoch=1, profile=profile), "sslmode=nonsense")
        return {check.name: check for check in ExitNote.split(message.read_text())[0].checks}

    return run


@pytest.mark.parametrize(
    "reply",
    [Reply.message("I would search."), Reply.error(400, "tools are not supported")],
    ids=["talks", "refuses"],
)
async def test_only_the_model_that_researches_must_call_tools(findings, reply):
    checks = await findings(lambda call: reply if call.body.get("tools") else Reply.message("Hello."))
    assert (checks["model"].result, checks["models.judge"].result) == ("failed", "ok")
    assert "model.name" in checks["model"].remedy


@pytest.mark.parametrize(
    ("reply", "setting"),
    [
        (Reply.error(404, "no such model"), "models.judge.name"),
        (Reply.error(401, "bad key"), "models.judge.apiKeySecret"),
        (Reply.error(503, "loading"), "models.judge.baseURL"),
        (Reply.error(400, "use /v1/responses"), "models.judge.api"),
        (Reply.message("", finish="length"), "models.judge.parameters"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
async def test_a_failure_names_the_setting_of_its_own_model(findings, reply, setting):
    checks = await findings(lambda call: reply if call.body["model"] == "judge" else None)
    assert (checks["model"].result, checks["search"].result) == ("ok", "ok")
    assert setting in checks["models.judge"].remedy


async def test_a_server_that_is_not_there_names_its_address(findings):
    checks = await findings(None, baseURL=f"http://127.0.0.1:{free_port()}/v1")
    assert "model.baseURL" in checks["model"].remedy


def test_long_findings_are_shortened_to_what_the_kubelet_keeps(message):
    checks = [
        Check(name=f"{n}", result="failed", detail="长" * 800, remedy="Mend it. " * 30) for n in range(5)
    ]
    termination.write(ExitNote(checks=checks), "An error.")
    note, error = ExitNote.split(message.read_bytes()[-4096:].decode())
    assert ([check.remedy for check in note.checks], error) == (
        [check.remedy for check in checks],
        "An error.",
    )


async def test_a_server_is_asked_for_its_tools_and_each_failure_names_its_setting(findings, monkeypatch):
    with StandInWiki() as wiki, StandInWiki(token=None) as slow:
        slow.fault, slow.faulty_method = "slow", "tools/list"
        changes = {
            "good": {},
            "misspelt": {"tools": ["search", "fecth"]},
            "locked": {},
            "elsewhere": {"url": wiki.url.removesuffix("mcp")},
            "gone": {"url": f"http://127.0.0.1:{free_port()}/mcp"},
            "slow": {"url": slow.url, "timeout": "200ms"},
        }
        for name in changes:
            monkeypatch.setenv(f"MCP_TOKEN_{name.upper()}", "wrong-1234567" if name == "locked" else TOKEN)
        servers = {name: {"url": wiki.url, "tools": ["search"]} | it for name, it in changes.items()}
        checks = await findings(None, servers)
    assert (checks["mcp.good"].result, wiki.calls) == ("ok", [])
    assert checks["mcp.misspelt"].detail.endswith("no tool named fecth. It has search, fetch, delete_page.")
    settings = {
        "misspelt": "tools",
        "locked": "tokenSecret",
        "elsewhere": "url",
        "gone": "url",
        "slow": "timeout",
    }
    for name, setting in settings.items():
        assert f"mcp.{name}.{setting}" in checks[f"mcp.{name}"].remedy


async def test_the_findings_of_many_servers_fit_the_termination_message(findings, message):
    gone = {"url": f"http://127.0.0.1:{free_port()}/mcp", "tools": ["search"]}
    checks = await findings(
        lambda call: Reply.error(401, "No. " * 300), {f"{n:032}": gone for n in range(33)}
    )
    assert len(message.read_bytes()) <= 4096
    assert checks["mcp"].detail.startswith("0 of 33 MCP servers work.")
    assert "connection refused" in checks[f"mcp.{0:032}"].detail


async def test_a_profile_without_servers_is_probed_without_the_sdk(findings, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("research_runner.tools.mcp")]:
        monkeypatch.delitem(sys.modules, name)
    assert (await findings(None))["model"].result == "ok"
    assert "research_runner.tools.mcp" not in sys.modules
