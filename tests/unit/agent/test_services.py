"""Today's model services, each as a stand-in that holds the runner to its contract."""

from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from tests.support.model import StandInModel
from tests.support.scripts import add_long_pages
from tests.support.services import (
    StandInAzure,
    StandInClaude,
    StandInGemini,
    StandInOllama,
    StandInOpenAI,
)

EXAMPLES = Path(__file__).parents[3] / "examples"
SERVICES = {
    "azure": StandInAzure,
    "gemini": StandInGemini,
    "ollama": StandInOllama,
    "openai": StandInOpenAI,
    "openrouter": StandInClaude,
    "relaxai": StandInModel,
    "vllm": StandInModel,
}


def example(name):
    return yaml.safe_load((EXAMPLES / "values" / f"{name}.yaml").read_text())["profiles"]["default"]


@pytest.fixture
def from_example(agent_on):
    """An agent with a service's example values, in which only the addresses are changed."""

    def make(name, **script):
        agent, profile = agent_on(SERVICES[name](**script)), example(name)
        for model in (profile["model"], *profile.get("models", {}).values()):
            model["baseURL"] = agent.model.url
        agent.profile = profile | {"search": agent.profile["search"]}
        return agent

    return make


@pytest.mark.parametrize("depth", ["quick", "deep"])
@pytest.mark.parametrize("name", sorted(file.stem for file in (EXAMPLES / "values").iterdir()))
def test_each_services_example_gives_a_checked_report(from_example, name, depth):
    agent = from_example(name, pages=3, parallel=2)
    agent.spec["depth"] = depth
    done = agent.succeeds()
    assert set(done.verdicts) == {"supported"}
    assert len(done.evidence["sources"]) >= 3
    assert "Trying again" not in done.log
    assert not done.spent.estimated
    assert bool(done.spent.cost) == ("price" in agent.profile["model"])


def test_no_example_names_a_retired_model():
    assert [file.name for file in EXAMPLES.rglob("*.yaml") if "gpt-4" in file.read_text()] == []


def test_relaxai_gets_the_sampling_of_its_model_card_and_is_priced_by_its_list(from_example):
    agent = from_example("relaxai")
    spent = agent.succeeds().spent
    assert {(call.body["temperature"], call.body["top_p"]) for call in agent.model.calls} == {(1.0, 0.95)}
    assert spent.cost * 10**6 == spent.input_tokens * Decimal("0.22") + spent.output_tokens * Decimal("0.67")


def test_cache_reads_and_writes_are_billed_at_each_models_own_prices(from_example):
    agent = from_example("openai", pages=4)
    prices = {it["name"]: it["price"] for it in (agent.profile["model"], agent.profile["models"]["write"])}
    done, bill = agent.succeeds(), Decimal(0)
    for usage in agent.model.usages:
        price, cache = prices[usage["model"]], usage["input_tokens_details"]
        bill += cache["cached_tokens"] * Decimal(price["cachedInput"])
        bill += cache["cache_write_tokens"] * Decimal(price["cacheWrite"])
        bill += usage["output_tokens"] * Decimal(price["output"])
    assert done.spent.cost == bill / 10**6
    assert all(usage["input_tokens_details"]["cached_tokens"] for usage in agent.model.usages[1:6])


@pytest.mark.parametrize("depth", ["quick", "deep"])
@pytest.mark.parametrize("where", ["snippet", "page"])
def test_a_page_that_sets_off_azures_filter_is_left_out_and_the_report_says_so(from_example, depth, where):
    agent = from_example("azure", pages=3, parallel=3)
    opening = "How PostgreSQL ends idle sessions with idle_session_timeout. " * (4 if where == "page" else 1)
    page = f"<title>How does PostgreSQL end idle sessions</title><p>{opening}It is FLAGGED as idle.</p>"
    url = agent.web.add_page("/touchy", page)
    agent.spec["depth"] = depth
    done = agent.succeeds()
    assert "FLAGGED" not in done.report
    assert url in done.report.partition("## Sources")[0]
    assert "content filter refused" in done.report
    assert "leaves out 1 page" in done.message
    assert set(done.verdicts) == {"supported"}


def test_a_question_that_sets_off_the_filter_blames_no_page(from_example):
    agent = from_example("azure")
    agent.spec |= {"prompt": "Why is a session FLAGGED?", "sources": {"urls": [f"{agent.web.url}/pgbouncer"]}}
    failed = agent.run()
    assert failed.reason == "ModelRefused"
    assert "content filter" in failed.message
    assert "left out" not in failed.log


def test_each_research_request_is_the_one_before_and_one_more_exchange(from_example):
    agent = from_example("openrouter", searches=2, pages=6)
    agent.succeeds()
    turns = [call.body["messages"] for call in agent.model.calls if call.kind == "research"]
    assert [len(messages) for messages in turns] == list(range(2, 20, 2))
    assert all(turns[-1][: len(messages)] == messages for messages in turns)


@pytest.mark.parametrize("name", ["openrouter", "openai", "gemini"])
def test_signed_reasoning_stays_valid_when_the_history_outgrows_the_window(from_example, name):
    agent = from_example(name, pages=8)
    add_long_pages(agent.web, 8)
    agent.spec["prompt"] = "quokka marsupial?"
    agent.profile["model"] |= {"contextTokens": 4096, "parameters": {}}
    assert len(agent.succeeds().evidence["sources"]) == 8
    assert any("Earlier turns are left out" in call.text for call in agent.model.calls)
