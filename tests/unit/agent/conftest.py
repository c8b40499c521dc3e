from contextlib import ExitStack, closing

import pytest

from research_core.api.launch import Attachment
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


@pytest.fixture
def attach(agent, tmp_path):
    """As an upload reaches a runner, in parts."""

    def attach(name, content):
        data, origin = (
            content.encode() if isinstance(content, str) else content,
            f"up-{len(agent.attachments)}",
        )
        parts = [tmp_path / f"{origin}-{n}" for n in (0, 1)]
        parts[0].write_bytes(data[:10])
        parts[1].write_bytes(data[10:])
        agent.attachments.append(Attachment(origin=origin, name=name, parts=list(map(str, parts))))
        agent.spec.setdefault("sources", {}).setdefault("documents", []).append({"configMap": origin})

    return attach


@pytest.fixture
def kept(agent, tmp_path):
    """The folder of a ConfigMap that users keep themselves."""
    (folder := tmp_path / "kept").mkdir()
    (folder / "..data").mkdir()
    agent.attachments.append(Attachment(origin="kept", folder=str(folder)))
    agent.spec["sources"] = {"documents": [{"configMap": "kept"}]}
    return folder
