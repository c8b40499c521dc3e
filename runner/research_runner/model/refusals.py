"""What an answer that is no reply means: wait, shrink the request, or fail and say what to change."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from research_core.api.profile import ModelSettings
from research_core.api.reasons import Reason
from research_core.logs import redact
from research_core.text import one_line
from research_runner.errors import RunFailed
from research_runner.model.client import Response

_OVERFLOW = re.compile(
    r"context[ _-]?(length|size|window|limit)|maximum context|max_model_len|maximum model length"
    r"|(prompt|input|request|messages?)( is| are)? too (long|large)|too many (input )?tokens"
    r"|reduce the length|input token count|exceeds the (maximum number of|limit of \d+) tokens"
    r"|input length|max_new_tokens. must be <=|maximum prompt length",
    re.IGNORECASE,
)
# Words that may also be about a parameter, so they count only where none is named.
_LIKE_AN_OVERFLOW = re.compile(
    r"exceed.{0,60}(token|length|context)|(token|length|context).{0,60}(exceed|overflow)|token limit"
    r"|(less|fewer|more) than \d+ tokens|seq(uence)?[ _]len|too long|max(imum)?[ _]length",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:maximum context length (?:is|of)|n_ctx\W+|context (?:size|window|length) \(?(?:of|is)?"
    r"|tokens >|maximum (?:model|prompt) length (?:is|of))\s*(\d{3,8})",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|credit|balance|funds)|credit balance|billing_(hard_limit|not_active)",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(
    r"enable-auto-tool-choice|tool-call-parser|--jinja|(not support|unsupported)\W+(tool|function)"
    r"|support tool use|(tools?|function calling)( use| calling)? (is|are) not (supported|enabled)",
    re.IGNORECASE,
)
# Some servers parse the model's tool call themselves, and blame the request when it is malformed.
_BAD_GENERATION = re.compile(r"tool_use_failed|failed_generation|failed to parse tool call", re.IGNORECASE)


@dataclass(frozen=True)
class Busy:
    cause: str
    retry_after: float = 0


@dataclass(frozen=True)
class Overflow:
    window: int | None
    """The context size that the server states, if it does."""


def classify(response: Response, settings: ModelSettings) -> Busy | Overflow | RunFailed:
    text = response.text[:5000]
    status, said = _status_and_message(response)
    answered = f"The model server answered {status}: {said}"

    def refused(remedy: str) -> RunFailed:
        return RunFailed(Reason.MODEL_REFUSED, f"{remedy} {answered}")

    if status == 200:
        return Busy(f"The model server's answer holds no reply (is model.baseURL right?): {said}")
    if status == 402 or _NO_CREDIT.search(text):
        return refused("The model account is out of credit or quota: top it up, or use another key.")
    if status in (401, 403):
        return refused("The API key is missing or wrong: check model.apiKeySecret (or OPENAI_API_KEY).")
    if _NO_TOOLS.search(text):
        return refused(
            "The model must be able to call tools: start vLLM with --enable-auto-tool-choice and "
            "--tool-call-parser, llama.cpp with --jinja, or choose another model."
        )
    if status == 413 or (status != 429 and _OVERFLOW.search(text)):
        stated = _WINDOW.search(text)
        return Overflow(int(stated[1]) if stated else None)
    if status in (408, 409, 425, 429) or status >= 500 or _BAD_GENERATION.search(text):
        return Busy(answered, _seconds(response.retry_after))
    if named := [name for name in settings.parameters if re.search(rf"\b{re.escape(name)}\b", text)]:
        return refused(f"Remove or change {', '.join(named)} in the profile's model.parameters.")
    if status in (400, 422) and _LIKE_AN_OVERFLOW.search(text):
        return Overflow(None)
    if status in (404, 405) or "model" in said.lower():
        return refused(f"Check model.name ({settings.name}) and model.baseURL, which usually ends in /v1.")
    return refused("Check the profile's model settings.")


def _status_and_message(response: Response) -> tuple[int, str]:
    status, error = response.status, response.json()
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict) and (inner := error.get("error")):
        error = inner
        if status == 200:  # a gateway that passes on its upstream's error
            code = inner.get("code") if isinstance(inner, dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else 502
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail")
    return status, one_line(redact(str(error or response.text)), 400)


def _seconds(retry_after: str | None) -> float:
    if not retry_after:
        return 0
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0
