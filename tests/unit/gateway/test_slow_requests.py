"""Exports and searches hold up no other request, and stop for a caller who has gone."""

import asyncio
import threading
from unittest.mock import AsyncMock, Mock

import pytest
from fastapi import Request
from starlette.requests import ClientDisconnect

from research_core.api.task import ResearchTask
from research_gateway import listing, reports
from research_gateway.pages import task_list
from research_gateway.problems import Problem

TASK = ResearchTask.model_validate({"metadata": {"name": "t"}, "spec": {"prompt": "Why?"}})


def request(*, gone=False):
    async def receive():
        return {"type": "http.disconnect"} if gone else await asyncio.Future()

    return Request({"type": "http"}, receive)


async def test_a_document_is_made_only_in_its_turn_and_for_a_caller_who_still_waits(monkeypatch):
    monkeypatch.setattr(reports, "_ONE_DOCUMENT", busy := asyncio.Lock())
    monkeypatch.setattr(reports, "_WAIT_SECONDS", 0.01)
    format = Mock(has_appendix=True)

    def export(**options):
        return reports.export(request(**options), AsyncMock(), TASK, "# Title", format)

    async with busy:
        with pytest.raises(Problem, match="busy"):
            await export()
    with pytest.raises(ClientDisconnect):
        await export(gone=True)
    await export()
    assert format.export.call_count == 1


async def test_a_search_runs_off_the_event_loop_and_only_for_a_caller_who_still_waits(monkeypatch):
    monkeypatch.setattr(listing, "read_page", AsyncMock(return_value=listing.Page([TASK], None)))
    search = Mock(finds=lambda _: threading.current_thread() is not threading.main_thread())
    rows, _ = await task_list._rows(request(), Mock(), search)
    assert [row.name for row in rows] == ["t"]
    with pytest.raises(ClientDisconnect):
        await task_list._rows(request(gone=True), Mock(), search)
