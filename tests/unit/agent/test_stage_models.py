"""`models.write` and `models.judge`: other models for those stages, on the task's one budget."""

from decimal import Decimal

import pytest

from tests.support.model import Reply, StandInModel
from tests.support.scripts import GOOD, always, first


@pytest.fixture
def stage(agent):
    """Gives a stage a server of its own."""

    def add(name, **settings):
        server = agent.serve(StandInModel())
        agent.profile.setdefault("models", {})[name] = {"baseURL": server.url, "name": name, **settings}
        return server

    return add


def keys(server):
    return {call.headers["Authorization"].removeprefix("Bearer ") for call in server.calls}


def test_each_stage_asks_its_own_model_with_its_own_parameters(agent, stage):
    agent.spec["depth"] = "deep"
    agent.profile["model"]["parameters"] = {"temperature": 0}
    writer, judge = stage("write", parameters={"top_k": 5}), stage("judge")
    first(writer, "write", Reply.message(f"{GOOD} It came in version 11 [1]."))
    agent.succeeds()
    assert set(agent.model.kinds()) == {"plan", "research"}
    assert writer.kinds() == ["write", "mend"]
    assert set(judge.kinds()) == {"judge"}
    assert writer.calls[0].body.keys() == {"model", "messages", "top_k"}


def test_without_a_model_of_its_own_the_judge_is_the_main_model_and_not_the_writer(agent, stage):
    writer = stage("write")
    agent.succeeds()
    assert (writer.kinds(), agent.model.kinds()[-1]) == (["write"], "judge")


@pytest.mark.parametrize("limit", ["0.05", "0.10", "0.20"])
def test_dear_stage_models_share_one_cost_budget_and_still_get_to_write(agent, stage, limit):
    agent.model.pages = 8
    agent.profile["model"]["price"] = {"input": "5", "output": "5"}
    writer = stage("write", price={"input": "20", "output": "20"})
    judge = stage("judge", price={"input": "1", "output": "1"})
    agent.spec["budget"] = {"cost": limit}
    done = agent.run()
    assert done.verdicts
    assert writer.calls
    bill = 5 * sum(agent.model.billed) + 20 * sum(writer.billed) + sum(judge.billed)
    assert done.spent.cost == Decimal(bill) / 10**6 <= Decimal(limit)


def test_a_key_goes_only_to_its_own_server(agent, stage):
    agent.env = {"OPENAI_API_KEY": "key-of-the-main-model", "WRITE_MODEL_API_KEY": "key-of-the-writer"}
    writer, judge = stage("write"), stage("judge")
    agent.succeeds()
    assert [keys(it) for it in (agent.model, writer, judge)] == [
        {"key-of-the-main-model"},
        {"key-of-the-writer"},
        {"none"},
    ]


def test_another_model_on_the_same_server_shares_its_key(agent):
    agent.env = {"OPENAI_API_KEY": "key-of-the-main-model"}
    agent.profile["models"] = {"write": {"baseURL": agent.model.url, "name": "larger"}}
    agent.succeeds()
    assert agent.model.calls[-2].body["model"] == "larger"
    assert keys(agent.model) == {"key-of-the-main-model"}


def test_a_stage_models_refusal_names_its_settings_and_not_its_key(agent, stage):
    agent.env = {"WRITE_MODEL_API_KEY": "key-of-the-writer"}
    always(stage("write"), "write", Reply.error(401, "Incorrect API key: key-of-the-writer"))
    failed = agent.run()
    assert "models.write.apiKeySecret" in failed.message
    assert "key-of-the-writer" not in failed.message + failed.log
