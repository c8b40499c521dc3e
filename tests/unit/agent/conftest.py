from contextlib import ExitStack, closing

import pytest

from tests.support.memory import InMemory
from tests.support.model import StandInModel
from tests.support.services import StandInOpenAI


@pytest.fixture
def agent_on():
    """Makes an agent whose model is the given stand-in."""
    with ExitStack() as stack:
        yield lambda model=None: stack.enter_context(closing(InMemory(model)))


@pytest.fixture
def agent(agent_on):
    return agent_on()


@pytest.fixture
def speaking(agent_on):
    """Makes an agent on the given model API, with a stand-in that serves it."""

    def make(api, **settings):
        agent = agent_on(StandInOpenAI() if api == "responses" else StandInModel())
        agent.profile["model"] |= {"api": api, **settings}
        return agent

    return make
