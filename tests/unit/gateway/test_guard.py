import asyncio
from collections.abc import AsyncIterator

import pytest
from fastapi import FastAPI
from fastapi.sse import EventSourceResponse

from research_gateway.guard import Guard


async def leave_in_mid_stream(events):
    """Returns what the client had been sent when it hung up."""
    app, sent, gone = FastAPI(), [], asyncio.Event()
    app.get("/live", response_class=EventSourceResponse)(events)

    async def receive():
        await gone.wait()
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)
        if len(sent) == 3:
            for _ in range(50):  # meanwhile the next events fill FastAPI's buffer
                await asyncio.sleep(0)
            gone.set()
            await asyncio.Event().wait()

    scope = {"type": "http", "method": "GET", "path": "/live", "headers": [], "query_string": b""}
    await Guard(app, failed=None)(scope, receive, send)
    return sent


async def test_a_client_that_leaves_while_an_event_is_on_its_way_is_no_error():
    async def events() -> AsyncIterator[int]:
        while True:
            yield 1

    assert (await leave_in_mid_stream(events))[1]["body"] == b"data: 1\n\n"


async def test_an_error_in_a_stream_is_still_raised():
    async def events() -> AsyncIterator[int]:
        yield 1
        raise ValueError

    with pytest.RaisesGroup(ValueError):
        await leave_in_mid_stream(events)
