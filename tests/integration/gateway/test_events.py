"""The event stream, and how it ends."""

from tests.integration.gateway.harness import VIEW, Gateway, events
from tests.support.fork_server import patching


def until(stream, wanted):
    return next(data for name, data in stream if name == wanted)


def test_the_stream_gives_each_status_and_step_and_ends_with_the_task(editor, team, operator):
    with editor.stream("GET", f"{team.api}/{team.create('one')}/events") as response:
        assert response.headers["Content-Type"].startswith("text/event-stream")
        stream = events(response)
        assert until(stream, "status")["name"] == "one"
        operator.status("one", phase="Running")
        assert until(stream, "status")["status"]["phase"] == "Running"
        operator.history("one", "searched")
        assert until(stream, "step")["actions"] == ["searched"]
        until(stream, "status")
        operator.history("one", "searched", "read")
        operator.finish("one")
        rest = list(stream)
    assert [name for name, _ in rest] == ["step", "status", "end"]
    assert (rest[0][1]["actions"], rest[2][1]) == (["read"], {"phase": "Succeeded"})


def test_a_reconnect_skips_the_steps_that_it_has_seen(editor, team, operator):
    operator.history(team.create("one"), "searched", "read", "wrote")
    operator.finish("one")
    response = editor.get(f"{team.api}/one/events", headers={"Last-Event-ID": "1"})
    assert [data.get("actions", name) for name, data in events(response)] == [["wrote"], "status", "end"]
    assert "id: 2\n" in response.text


def test_deleting_the_task_ends_the_stream_with_a_problem(editor, team, operator):
    with editor.stream("GET", f"{team.api}/{team.create('one')}/events") as response:
        stream = events(response)
        until(stream, "status")
        for phase in ("Queued", "Running"):
            operator.status("one", phase=phase)
            until(stream, "status")
        editor.delete(f"{team.api}/one")
        assert [(name, data["status"]) for name, data in stream] == [("problem", 410)]


def test_a_quiet_stream_is_kept_alive_and_ends_once_its_token_is_refused(plane, team, tmp_path):
    """This waits for the API server, which trusts a token for 10 s."""
    url = f"{team.api}/{team.create('one')}/events"
    sooner = patching(
        {"fastapi.routing._PING_INTERVAL": 0.5, "research_gateway.progress._RECHECK_SECONDS": 1}
    )
    with Gateway(plane.kubeconfig, tmp_path, before=sooner) as gateway:
        kept, revoked = (gateway.client(team.token(*VIEW, name=name)) for name in ("kept", "revoked"))
        with kept.stream("GET", url) as quiet, revoked.stream("GET", url) as doomed:
            team.send("DELETE", f"{team.core}/serviceaccounts/revoked")
            assert until(events(doomed), "problem")["status"] == 401
            assert any(line.startswith(":") for line in quiet.iter_lines())
