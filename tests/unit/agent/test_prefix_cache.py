"""What a researcher sends again, a server's prefix cache can serve."""

import random

import pytest

from tests.support.analyst import Analyst
from tests.support.paced_model import PacedModel
from tests.support.prefix_cache import PrefixCache


def page(number):
    words = random.Random(number).choices(
        ["lock", "session", "backup", "timeout", "replica", "vacuum"], k=1000
    )
    sentences = (f"Every {' '.join(words[at : at + 10])}." for at in range(0, len(words), 10))
    return f"<html><title>{number}</title><body><p>{'</p><p>'.join(sentences)}</p></body></html>".encode()


@pytest.mark.parametrize(("depth", "pages"), [("quick", 16), ("deep", 25)])
def test_nine_tenths_of_what_research_sends_again_is_cached(agent_on, depth, pages):
    agent = agent_on(PacedModel())
    agent.model.before = Analyst(agent.web, list(map(page, range(pages))), words=50, calls_a_turn=1)
    agent.profile["model"]["contextTokens"] = 128_000
    agent.spec |= {"depth": depth, "budget": {"steps": 100, "tokens": 2_000_000}}
    assert len(agent.succeeds().evidence["sources"]) == pages
    turns = [served.input for served in agent.model.served if served.call.kind == "research"]
    assert sum(it.cached for it in turns) >= 0.9 * sum(it.sent_before for it in turns) > 50_000


def test_the_stand_in_cache_counts_text_that_moved_as_sent_before_and_not_cached():
    cache, history = PrefixCache(), b"".join(b"line %35d\n" % n for n in range(1000))
    cache.add(history)
    grown, rewritten = cache.look_up(history + b"more"), cache.look_up(b"summary\n" + history)
    assert (grown.cached, rewritten.cached) == (10_240, 0)
    assert rewritten.sent_before == len(history) // 4
