"""/mcp, as the SDK's client finds it, on the gateway's process and a real API server."""

import asyncio
import contextlib
import json
import signal

import pytest
from mcp import MCPError

from research_gateway.guard import MAX_BODY_BYTES
from tests.integration.gateway.harness import EDIT, PASSAGE, PATIENCE, REPORT, VIEW, Gateway, Team
from tests.integration.gateway.mcp_client import connected

QUESTION = "How does PostgreSQL end idle sessions?"
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture
def token(team):
    return team.token(*EDIT)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_agent_asks_waits_reads_and_follows_up(gateway, team, operator, token, mode):
    async with connected(gateway, token, mode=mode) as call:
        tools = (await call.client.list_tools()).tools
        writers = {tool.name for tool in tools if not tool.annotations.read_only_hint}
        assert (len(tools), writers) == (6, {"start_research", "ask_follow_up", "refresh_research"})

        options = {"depth": "deep", "words": 800, "budget": {"steps": 9}, "sources": {"maxAge": "year"}}
        started = await call("start_research", question=QUESTION, **options)
        name = started["name"]
        assert name.startswith("how-does-postgresql-end-idle-sessions-")
        assert (started["replayed"], started["phase"]) == (False, "Pending")
        spec = team.specs()[name]
        assert (spec["prompt"], spec["depth"], spec["words"]) == (QUESTION, "deep", 800)
        assert (spec["budget"], spec["sources"]["maxAge"]) == ({"steps": 9}, "year")

        unread = [{"source": "https://a.example", "why": "It answered\x1b 404."}]
        operator.status(name, phase="Running", progress={"stage": "write"}, plan=["Which?"], unread=unread)
        state = await call("get_research", name=name)
        assert (state["finished"], state["progress"]["stage"], state["plan"]) == (False, "write", ["Which?"])
        assert state["unread"][0]["why"] == "It answered 404."
        early = await call("get_report", name=name)
        assert (early["ready"], "no report yet" in early["next"]) == (False, True)
        assert "no report to follow up" in await call.refused("ask_follow_up", name=name, question="And?")

        waiting = asyncio.create_task(call("get_research", name=name, waitSeconds=600))
        await call("list_research")
        assert not waiting.done()
        operator.finish(name)
        assert (await waiting)["phase"] == "Succeeded"

        report = await call("get_report", name=name)
        assert (report["markdown"], report["parts"], report["counts"]["unsupported"]) == (REPORT, 1, 1)
        assert [(it["id"], it["verdict"], it.get("reason")) for it in report["claims"]] == [
            (2, "unsupported", "No 90 there."),
            (1, "supported", None),
        ]
        assert report["sources"] == [{"id": 1, "title": "The manual", "url": "https://docs.example/idle"}]
        (claim,) = (await call("get_report", name=name, passages=True, claimIds=[1]))["claims"]
        assert claim["passages"] == [{"source": 1, "text": PASSAGE}]

        asked = [await call("ask_follow_up", name=name, question="Since when?", words=100) for _ in range(2)]
        assert [(it["name"], it["replayed"]) for it in asked] == [
            (asked[0]["name"], replayed) for replayed in (False, True)
        ]
        spec = team.specs()[asked[0]["name"]]
        assert (spec["from"], spec["budget"], spec["words"]) == ({"task": name}, {"steps": 9}, 100)
        recent = await call("list_research", limit=1)
        assert ([it["question"] for it in recent["tasks"]], recent["total"]) == (["Since when?"], 2)
    assert "POST /mcp 200" in gateway.output()
    assert not any(private in gateway.output() for private in (token, QUESTION, name))


async def test_a_repeat_says_what_became_of_the_task_and_how_to_ask_afresh(gateway, team, operator, token):
    async with connected(gateway, token) as call, connected(gateway, team.token(*EDIT)) as colleague:
        first = await call("start_research", question=QUESTION)
        operator.status(first["name"], phase="Failed", reason="ModelUnavailable", message="It is away.")
        same = {"question": f"{QUESTION}\n", "depth": "quick", "budget": {}, "sources": {}, "words": None}
        again = await call("start_research", **same)
        assert (again["name"], again["createdAt"]) == (first["name"], first["createdAt"])
        assert (again["replayed"], again["phase"]) == (True, "Failed")
        state = await call("get_research", name=first["name"], waitSeconds=25)
        assert (state["finished"], state["message"]) == (True, "It is away.")
        assert (await call("get_report", name=first["name"]))["ready"] is False

        key = again["next"].split('"')[1]
        afresh = [await call("start_research", question=QUESTION, key=key) for _ in range(2)]
        assert [it["replayed"] for it in afresh] == [False, True]
        assert afresh[0]["name"].startswith("how-does-postgresql")
        conflict = await call.refused("start_research", question="Something else?", key=key)
        assert conflict.startswith("key: was already used")

        assert not (await colleague("start_research", question=QUESTION))["replayed"]
        assert not (await colleague("start_research", question="Something else?", key=key))["replayed"]
    assert len(team.specs()) == 4


async def test_a_second_replica_makes_no_second_task_and_ends_a_wait_to_stop(
    gateway, plane, team, token, tmp_path
):
    with Gateway(plane.kubeconfig, tmp_path) as replica:
        async with connected(gateway, token) as one, connected(replica, token) as other:
            starts = await asyncio.gather(*(it("start_research", question="Why?") for it in [one, other] * 4))
            (name,) = team.specs()
            assert {it["name"] for it in starts} == {name}
            assert [it["replayed"] for it in starts].count(False) == 1

            await other("get_research", name=name)
            waiting = asyncio.create_task(other("get_research", name=name, waitSeconds=25))
            for _ in range(3):
                await other("list_research")
            replica.send(signal.SIGTERM)
            # Past its grace period, which is shorter than the wait, the gateway would cut the call off.
            assert (await waiting)["phase"] == "Pending"
        assert replica.wait(PATIENCE) == 0


async def test_callers_at_the_same_time_each_have_their_own_rights(gateway, plane, team, operator, token):
    operator.finish(team.create("done"))
    strangers = Team(plane)
    tokens = [token, team.token(*VIEW, reports=False), strangers.token(*EDIT), team.token("create")]
    strangers.admin.close()
    async with contextlib.AsyncExitStack() as stack:
        editor, viewer, stranger, poster = [
            await stack.enter_async_context(connected(gateway, it)) for it in tokens
        ]

        async def turn(number):
            question = f"Question {number}?"
            return await asyncio.gather(
                viewer.refused("start_research", question=question),
                stranger.refused("get_research", name="done", namespace=team.namespace),
                viewer.refused("get_report", name="done"),
                editor("start_research", question=question),
                editor("get_report", name="done"),
                viewer("get_research", name="done"),
            )

        for refusals in await asyncio.gather(*map(turn, range(4))):
            assert all(team.namespace in refusal for refusal in refusals[:3])
        assert len(team.specs()) == 5
        assert (await stranger("list_research"))["tasks"] == []
        posted = [await poster("start_research", question="Why?") for _ in range(2)]
        assert [(it["replayed"], "phase" in it) for it in posted] == [(False, False), (True, False)]


async def test_the_namespace_is_the_arguments_or_the_urls_or_the_accounts(gateway, plane, team, token):
    team.create("one")
    async with connected(gateway, plane.token) as admin:
        assert (await admin.refused("list_research")).startswith("namespace: is required")
    async with connected(gateway, plane.token, f"/mcp/?namespace={team.namespace}") as admin:
        assert (await admin("get_research", name="one"))["namespace"] == team.namespace
        assert (await admin("list_research", namespace="default"))["namespace"] == "default"
    async with connected(gateway, token, "/mcp?namespace=default") as elsewhere:
        assert "default" in await elsewhere.refused("list_research")
    assert gateway.client(token).post("/mcp?namespace=a/b", json=PING).status_code == 400


async def test_bad_arguments_are_named_and_start_nothing(gateway, team, token):
    async with connected(gateway, token) as call:
        for wrong, named in [
            ({"budget": {"token": 5}}, "budget.token: unknown"),
            ({"sources": {"includeDomains": ["not a_domain!"]}}, "sources.includeDomains: "),
            ({"sources": {"excludeUrls": ["https://a.example"] * 201}}, "sources.excludeUrls may"),
        ]:
            refusal = await call.refused("start_research", question="?", **wrong)
            assert (named in refusal, "cluster" in refusal) == (True, False)
        assert f"no task absent in the namespace {team.namespace}" in await call.refused(
            "get_report", name="absent"
        )
        with pytest.raises(MCPError, match="start_research"):
            await call("research")
    assert team.specs() == {}


async def test_a_refused_token_fails_at_connection_with_the_reason(gateway):
    with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="token"), flatten_subgroups=True):
        async with connected(gateway, "expired"):
            pass


def test_only_a_post_with_a_bearer_token_from_no_other_site_gets_in(gateway, token):
    for stranger in (
        gateway.client(),
        gateway.client("no"),
        gateway.client(Cookie=f"research_token={token}"),
    ):
        for refused in (stranger.post("/mcp", json=PING), stranger.get("/mcp")):
            assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")

    client = gateway.client(token, Host="research.example.com")
    for method in ("GET", "DELETE"):
        refused = client.request(method, "/mcp", headers={"Accept": "text/event-stream"})
        assert (refused.status_code, refused.headers["Allow"]) == (405, "POST")
    for headers, status in [
        ({}, 200),
        ({"Origin": "https://research.example.com"}, 200),
        ({"Origin": "https://outer.example.com", "X-Forwarded-Host": "outer.example.com"}, 200),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "http://localhost:3000", "Host": "localhost:8080"}, 403),
        ({"Origin": "https://research.example.com:3000"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://["}, 403),
    ]:
        response = client.post("/mcp", json=PING, headers=headers)
        assert (response.status_code, response.headers["Cache-Control"]) == (status, "no-store"), headers

    too_much = b" " * (MAX_BODY_BYTES + 1)
    for body, status in [(too_much, 413), (iter([too_much]), 413), (b"{", 400), (b"[]", 400)]:
        response = client.post("/mcp", content=body, headers={"Content-Type": "application/json"})
        assert (response.status_code, "error" in response.json()) == (status, True)


async def test_hidden_text_does_not_reach_the_model(gateway, team, operator):
    hidden = "\U000e0041\U000e0100\U000e007f\U000e0101\ufe01"
    operator.finish(team.create("one"), f"# 葛\U000e0100{hidden}", message=f"Done\ufe0f{hidden}")
    async with connected(gateway, team.token(*EDIT)) as agent:
        assert (await agent("get_report", name="one"))["markdown"] == "# 葛\U000e0100"
        assert (await agent("get_research", name="one"))["message"] == "Done\ufe0f"


async def test_sources_that_would_go_unread_start_nothing(gateway, team):
    private = {"documents": [{"configMap": "contracts"}], "urls": ["https://a.example"]}
    async with connected(gateway, team.token(*EDIT)) as agent:
        for sources, field in (({"use": [], "documents": []}, "sources.use"), (private, "sources.urls")):
            assert (await agent.refused("start_research", question="Why?", sources=sources)).startswith(field)
    assert not team.specs()


def test_each_older_protocol_version_is_served_with_no_session(editor, team):
    team.create("one")
    for version in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"):
        hello = {
            "protocolVersion": version,
            "capabilities": {},
            "clientInfo": {"name": "old", "version": "1"},
        }
        greeted = editor.post("/mcp", json=PING | {"method": "initialize", "params": hello})
        assert greeted.json()["result"]["protocolVersion"] == version
        assert "Mcp-Session-Id" not in greeted.headers
        call = {"method": "tools/call", "params": {"name": "get_research", "arguments": {"name": "one"}}}
        answer = editor.post("/mcp", json=PING | call, headers={"MCP-Protocol-Version": version}).json()
        assert json.loads(answer["result"]["content"][0]["text"])["question"] == "Why?"
