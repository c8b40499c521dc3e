"""`make test-model`: the wire protocol against a real server and a real, small model."""

import os

import pytest


@pytest.mark.model
@pytest.mark.timeout(1500)
def test_a_real_model_searches_reads_and_writes(local):
    local.profile["model"] = {
        "baseURL": os.environ["MODEL_URL"],
        "name": "small",
        "contextTokens": 4096,
        "timeout": "10m",
        "parameters": {"temperature": 0, "max_tokens": 400},
    }
    local.spec |= {"outline": ["Summary", "Settings", "Risks"], "budget": {"steps": 6}}
    with local.start() as runner:
        done = local.finish(runner, 1400)
    print(done.log)
    assert "idle" in done.report
    assert done.status["progress"]["searches"] >= 1
    assert done.status["progress"]["pages"] >= 1
    assert not done.status["usage"]["estimated"]
