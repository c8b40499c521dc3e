"""What an answer that is no reply means: wait, send something else, or fail and say what to change."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from research_core.api.profile import KEY_VARIABLES, ModelSettings
from research_core.api.reasons import Reason
from research_core.redaction import redact
from research_core.text import one_line
from research_runner.errors import Filtered, RunFailed
from research_runner.model.client import Response


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_OVERFLOW = _pattern(
    r"context[ _-]?(length|size|window|limit)|maximum context|max_model_len|maximum model length"
    r"|(prompt|input|request|messages?)( is| are)? too (long|large)|too many (input )?tokens"
    r"|reduce the length|input token count|exceeds the (maximum number of|limit of \d+) tokens"
    r"|input length|max_new_tokens. must be <=|maximum prompt length"
)
# Words that may also be about a parameter, so they count only where none is named.
_LIKE_AN_OVERFLOW = _pattern(
    r"exceed.{0,60}(token|length|context)|(token|length|context).{0,60}(exceed|overflow)|token limit"
    r"|(less|fewer|more) than \d+ tokens|seq(uence)?[ _]len|too long|max(imum)?[ _]length"
)
# A 429 for a request that alone is above the limit for a minute, and so can never pass.
_ABOVE_THE_RATE = _pattern(r"(request|prompt)( is)? too (large|long)|reduce (your|the) message size")
_RATE = _pattern(r"limit:? (\d{3,9}),? requested:? (\d{3,9})")
_WINDOW = _pattern(
    r"(?:maximum context length (?:is|of)|n_ctx\W+|context (?:size|window|length) \(?(?:of|is)?"
    r"|tokens >|maximum (?:model|prompt) length (?:is|of)|\): limit)\s*(\d{3,8})"
)
_NO_CREDIT_CODE = re.compile(r"insufficient_quota|billing_(hard_limit|not_active)|exceeded_current_quota")
_NO_CREDIT = _pattern(r"insufficient[ _](quota|credit|balance|funds)|credit balance")
_GATEWAY_BUDGET = _pattern(r"budget_exceeded|budget has been exceeded|ExceededBudget")
_NEEDS_RESPONSES = _pattern(r"v1/responses|responses (api|endpoint)|tools with reasoning_effort")
_NO_TOOLS = _pattern(
    r"enable-auto-tool-choice|tool-call-parser|--jinja|(not support|unsupported)\W+(tool|function)"
    r"|support tool use|(tools?|function calling)( use| calling)? (is|are) not (supported|enabled)"
)
_FILTER = _pattern(
    r"content[ _-]?(filter|policy|management|moderation|exists risk)|ResponsibleAI|data_?inspection|guardrail"
    r"|flagged|moderation|(usage|safety) (polic|system|filter)|prohibited[ _]content|high risk|new_sensitive"
    r"|(inappropriate|unsafe|sensitive|harmful)( or \w+)? (content|word|information)|敏感|违规"
)
# Some servers parse the model's tool call themselves, and blame the request when it is malformed.
_BAD_GENERATION = _pattern(r"tool_use_failed|failed_generation|failed to parse tool call")
# A proxy gave up or broke, which says nothing of the model behind it.
_GATEWAY_STATUSES = (408, 502, 504, 520, 524)
# A stream has begun with 200, so its error has only a name where it would have had one of these statuses.
_ERROR_KINDS = {
    429: _pattern(r"rate_?limit|too_many_requests|insufficient_quota"),
    503: _pattern(r"overloaded|slow_down|no_capacity"),
    400: _pattern(r"context_length|invalid_(request|prompt)|content_filter"),
}


@dataclass(frozen=True)
class Busy:
    cause: str
    retry_after: float = 0
    was_billed: bool = False
    """Whether the failed try cost its whole reservation."""


@dataclass(frozen=True)
class Overflow:
    window: int | None
    """The context size that the server states, if it does."""


@dataclass(frozen=True)
class Unwanted:
    """The server refuses an optional field that we added."""

    field: str


def may_be_billed(response: Response) -> bool:
    """Whether the model may have worked on a call that gave no reply."""
    body = response.body if isinstance(response.body, dict) else {}
    began = bool(body.get("choices") or body.get("output"))
    return _status(response) in _GATEWAY_STATUSES or (
        response.status == 200 and began and bool(response.error)
    )


def classify(
    response: Response, settings: ModelSettings, path: str = "model", optional: Collection[str] = ()
) -> Busy | Overflow | Unwanted | RunFailed:
    """`path` is where the profile has the model. `optional` names the fields that could be left out."""
    # Only the error is searched: half a report beside it may speak of context windows or filters.
    problem = response.error if response.status == 200 else response.body
    text = (problem if isinstance(problem, str) else json.dumps(problem, ensure_ascii=False))[:5000]
    status, said = _status(response), _message(response)
    answered = f"The model server answered {status}: {said}"

    def named(names: Collection[str]) -> list[str]:
        return [name for name in names if re.search(rf"\b{re.escape(name)}\b", text)]

    if status == 200:
        return Busy(f"The model server's answer holds no reply (is {path}.baseURL right?): {said}")
    remedy = _account_remedy(status, text, response.retry_after, path) or _api_remedy(text, settings, path)
    if remedy:
        return RunFailed(Reason.MODEL_REFUSED, f"{remedy} {answered}")
    if _is_overflow(status, text):
        stated = _WINDOW.search(text)
        return Overflow(int(stated[1]) if stated else None)
    if status not in (404, 429, 503) and _FILTER.search(text):
        return Filtered(f"The model service's content filter refused the request. {answered}", certain=True)
    if status in (402, 408, 409, 425, 429) or status >= 500 or _BAD_GENERATION.search(text):
        return Busy(answered, _seconds(response.retry_after, response.date))
    if unwanted := named([name for name in optional if name not in settings.parameters]):
        return Unwanted(unwanted[0])
    if parameters := named(settings.parameters):
        remedy = f"Remove or change {', '.join(parameters)} in the profile's {path}.parameters."
        if "reasoning_effort" in parameters and settings.api == "chat":
            remedy += f" A model that cannot turn its reasoning off may need {path}.api: responses."
    elif settings.stream and named(["stream", "streaming"]):
        remedy = f"Set {path}.stream to false."
    elif status in (400, 422) and _LIKE_AN_OVERFLOW.search(text):
        return Overflow(None)
    else:
        remedy = _likely_remedy(status, said, settings, path)
        if status in (400, 403, 406, 422, 451):  # how filters and firewalls answer, in words of their own
            return Filtered(f"{remedy} {answered}", certain=False)
    return RunFailed(Reason.MODEL_REFUSED, f"{remedy} {answered}")


def _account_remedy(status: int, text: str, retry_after: str | None, path: str) -> str | None:
    if _GATEWAY_BUDGET.search(text):
        return (
            "The budget of the key, team or user at the model's gateway is spent. It is not this task's "
            "budget: have the gateway's admin raise it."
        )
    # Waiting may cure a 402 that has Retry-After, and a 429 that speaks of quota without an error code.
    is_final = not retry_after if status == 402 else status != 429 and _NO_CREDIT.search(text)
    if is_final or (status != 402 and _NO_CREDIT_CODE.search(text)):
        return "The model account is out of credit or quota: top it up, or use another key."
    return _key_remedy(path) if status == 401 else None


def _api_remedy(text: str, settings: ModelSettings, path: str) -> str | None:
    if settings.api == "chat" and _NEEDS_RESPONSES.search(text):
        return f"This model needs the Responses API: set {path}.api to responses."
    if _NO_TOOLS.search(text):
        return (
            "The model must be able to call tools: start vLLM with --enable-auto-tool-choice and "
            f"--tool-call-parser, llama.cpp with --jinja, or choose another model in {path}.name."
        )
    return None


def _likely_remedy(status: int, said: str, settings: ModelSettings, path: str) -> str:
    if status == 403:
        return _key_remedy(path)
    if status in (404, 405, 410) or "model" in said.lower():
        api = f" If the server has no Responses API, set {path}.api to chat." * (settings.api == "responses")
        return f"Check {path}.name ({settings.name}) and {path}.baseURL, which usually ends in /v1.{api}"
    return f"Check the profile's {path} settings."


def _key_remedy(path: str) -> str:
    return f"The API key is missing or wrong: check {path}.apiKeySecret (or {KEY_VARIABLES[path]})."


def _is_overflow(status: int, text: str) -> bool:
    if status != 429:
        return status == 413 or bool(_OVERFLOW.search(text))
    rate = _RATE.search(text)
    return bool(_ABOVE_THE_RATE.search(text) or (rate and int(rate[2]) > int(rate[1])))


def _status(response: Response) -> int:
    """A gateway may pass on its upstream's error under a 200 of its own."""
    if response.status != 200 or not response.error:
        return response.status
    error = response.error if isinstance(response.error, dict) else {}
    if re.fullmatch(r"[45][0-9]{2}", code := str(error.get("code"))):
        return int(code)
    kinds = f"{code} {error.get('type')}"
    return next((status for status, kind in _ERROR_KINDS.items() if kind.search(kinds)), 502)


def _message(response: Response) -> str:
    error: Any = response.error or response.body
    if isinstance(error, list) and error:  # Gemini's
        error = error[0].get("error") if isinstance(error[0], dict) else error
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail") or json.dumps(error, ensure_ascii=False)
    return one_line(redact(str(error)), 400)


def _seconds(retry_after: str | None, date: str | None) -> float:
    if not retry_after:
        return 0
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        now = parsedate_to_datetime(date) if date else datetime.now(UTC)
        return (parsedate_to_datetime(retry_after) - now).total_seconds()
    except (TypeError, ValueError):
        return 0
