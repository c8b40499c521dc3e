"""A run that is killed in any call to the model goes on as if it had not been."""

import json

import pytest

from tests.support.model import Reply
from tests.support.scripts import GOOD


def requests(agent):
    return [json.dumps(call.body).replace(agent.web.url, "") for call in agent.model.calls]


def long_way_round(agent, depth):
    """The first draft comes in two parts, and has a claim to mend."""

    def write(call):
        if call.kind != "write":
            return None
        if call.body["messages"][-2]["role"] == "assistant":
            return Reply.message(" came in version 11 [1].")
        return Reply.message(f"{GOOD} The setting", finish="length")

    agent.model.takes_notes = True
    agent.spec["depth"], agent.model.before = depth, write
    return agent


@pytest.mark.parametrize("depth", ["quick", "deep"])
def test_a_restart_repeats_no_answered_call_and_gives_the_same_report(agent_on, depth):
    calm = long_way_round(agent_on(), depth)
    report = calm.succeeds().report.replace(calm.web.url, "")
    assert [kind for kind in calm.model.kinds() if kind in ("write", "mend")] == ["write", "write", "mend"]
    for nth in range(1, len(calm.model.calls) + 1):
        agent = long_way_round(agent_on(), depth)
        agent.run_until(lambda call, calls=agent.model.calls, nth=nth: len(calls) == nth)
        assert agent.succeeds().report.replace(agent.web.url, "") == report
        assert set(requests(agent)) == set(requests(calm))
        in_flight = 3 if depth == "deep" else 1
        assert len(agent.model.calls) <= len(calm.model.calls) + in_flight
        assert sorted(agent.web.targets("page")) == sorted(calm.web.targets("page"))
