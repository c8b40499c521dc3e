from contextlib import ExitStack, closing

import pytest

from tests.support.memory import InMemory


@pytest.fixture
def agent_on():
    """Makes an agent whose model is the given stand-in."""
    with ExitStack() as stack:
        yield lambda model=None: stack.enter_context(closing(InMemory(model)))


@pytest.fixture
def agent(agent_on):
    return agent_on()
