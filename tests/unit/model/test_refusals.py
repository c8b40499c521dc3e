import pytest

from research_core.api.profile import ModelSettings
from research_runner.model.chat_api import error_in
from research_runner.model.client import Response
from research_runner.model.refusals import Busy, Overflow, classify


def meaning(status, body, retry_after=None):
    settings = ModelSettings(base_url="http://127.0.0.1/v1", name="m", parameters={"max_tokens": 5})
    return classify(Response(status, body, retry_after, error=error_in(body)), settings)


@pytest.mark.parametrize(
    ("status", "body", "window"),
    [
        (400, {"error": {"message": "This model's maximum context length is 8192 tokens."}}, 8192),
        (400, {"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 4096}}, 4096),
        (400, {"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}, 200000),
        (400, [{"error": {"message": "The input token count (9) exceeds the maximum"}}], None),
        (400, {"message": "'max_tokens' is too large. This model's maximum context length is 4096"}, 4096),
        (500, {"error": "Context size has been exceeded."}, None),
        (400, {"error": {"message": "Input tokens exceed the configured limit of 272000 tokens."}}, None),
        (400, {"error": {"message": "Your request exceeded model token limit: 8192"}}, None),
        (422, {"error": "`inputs` must have less than 4096 tokens. Given: 5000"}, None),
        (400, {"detail": "This is over the maximum sequence length"}, None),
        (413, "<html>Request Entity Too Large</html>", None),
        (200, {"error": {"code": 400, "message": "context_length_exceeded"}}, None),
    ],
)
def test_an_overflow_is_known_in_any_wording(status, body, window):
    assert meaning(status, body) == Overflow(window)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (429, {"error": {"message": "Too many tokens per minute"}}),
        (529, "overloaded"),
        (200, {"error": {"message": "upstream failed"}}),
        (400, {"error": {"code": "tool_use_failed"}}),
    ],
)
def test_trouble_that_passes_is_waited_out(status, body):
    assert isinstance(meaning(status, body), Busy)


def test_retry_after_is_seconds_or_a_date():
    assert meaning(429, "", "7").retry_after == 7
    assert meaning(429, "", "Fri, 01 Jan 2100 00:00:00 GMT").retry_after > 10**9
    by_its_clock = Response(429, "", "Fri, 01 Jan 2100 00:00:09 GMT", date="Fri, 01 Jan 2100 00:00:00 GMT")
    assert classify(by_its_clock, ModelSettings(baseURL="http://model.test", name="m")).retry_after == 9
    assert meaning(429, "", "soon").retry_after == 0


@pytest.mark.parametrize(
    ("status", "body", "remedy"),
    [
        (422, {"detail": [{"loc": ["body", "max_tokens"], "msg": "not permitted"}]}, "change max_tokens"),
        (400, {"error": "max_tokens exceeds the limit of output tokens"}, "change max_tokens"),
        (402, "Payment required", "out of credit"),
        (403, "Forbidden", "API key"),
        (400, {"error": "llama2 does not support tools"}, "call tools"),
        (500, {"error": {"message": "tools param requires --jinja flag"}}, "call tools"),
        (404, {"error": "No endpoints match your guardrail restrictions"}, "model.name"),
        (404, "404 page not found", "model.baseURL"),
    ],
)
def test_a_permanent_refusal_names_its_remedy(status, body, remedy):
    assert remedy in meaning(status, body).message
