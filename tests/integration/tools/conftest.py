import os
from contextlib import AsyncExitStack

import pytest

from research_runner.tools import fetch
from research_runner.tools.fetch import Fetcher
from research_runner.tools.limits import Limits
from research_runner.tools.urls import DomainRules
from tests.support.memory import StandInExtractor
from tests.support.serving import second_loopback
from tests.support.web import StandInWeb


@pytest.fixture(autouse=True)
def no_proxy_from_the_shell(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def web():
    with StandInWeb() as server:
        yield server


@pytest.fixture
def other_web():
    with StandInWeb(second_loopback()) as server:
        yield server


@pytest.fixture
def no_extraction_process(monkeypatch):
    """For tests of the download. They are spared a process that takes a third of a second to start."""
    monkeypatch.setattr(fetch, "Extractor", StandInExtractor)


@pytest.fixture
async def make_fetcher():
    async with AsyncExitStack() as stack:

        async def make(*, allow_private=("127.0.0.0/8", "::1/128"), include=(), exclude=(), **limits):
            domains = DomainRules(include, exclude)
            fetcher = Fetcher(allow_private=allow_private, domains=domains, limits=Limits(**limits))
            return await stack.enter_async_context(fetcher)

        yield make


@pytest.fixture
async def fetcher(make_fetcher):
    return await make_fetcher()
