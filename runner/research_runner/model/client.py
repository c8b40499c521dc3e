"""One HTTP call to an OpenAI-compatible server. ChatOpenAI stays behind this module."""

import json
from dataclasses import dataclass
from typing import Any

import httpx2
import openai
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from research_core.api.profile import ModelSettings
from research_core.api.reasons import Reason
from research_runner.errors import RunFailed
from research_runner.model.request import Request


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    retry_after: str | None = None

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None


class Unreachable(Exception):
    def __init__(self, cause: BaseException) -> None:
        super().__init__(str(cause) or type(cause).__name__)
        self.was_sent = not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)


class _Verbatim(ChatOpenAI):
    """Keeps ChatOpenAI's client and tracing, without its conversions.

    Those rename max_tokens, drop the reasoning that some servers want back, and choose another API by
    the model's name.
    """

    async def _agenerate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **body: Any
    ) -> ChatResult:
        wire = [{"content": message.content, **message.additional_kwargs} for message in messages]
        payload = {**body["parameters"], "model": self.model_name, "messages": wire}
        response = await self.root_async_client.post(
            "/chat/completions", body=payload, cast_to=httpx2.Response
        )
        return ChatResult(generations=[ChatGeneration(message=AIMessage(response.text))])


class Client:
    def __init__(self, settings: ModelSettings, api_key: str | None) -> None:
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise RunFailed(Reason.MODEL_REFUSED, "The model's API key holds characters that no key has.")
        self._chat = _Verbatim(
            base_url=settings.base_url,
            model=settings.name,
            api_key=SecretStr(api_key or "none"),  # the client refuses an empty key
            max_retries=0,  # a retry must go through the ledger
            timeout=httpx2.Timeout(None, connect=10),  # the caller bounds the whole call
            disable_streaming=True,
        )

    async def send(self, request: Request, parameters: dict[str, Any]) -> Response:
        messages = [
            ChatMessage(
                role=message["role"],
                content=message["content"],
                additional_kwargs={key: value for key, value in message.items() if key != "content"},
            )
            for message in request.messages
        ]
        if request.tools:
            parameters = parameters | {"tools": request.tools}
        else:
            parameters = {
                k: v for k, v in parameters.items() if k not in ("tool_choice", "parallel_tool_calls")
            }
        try:
            reply = await self._chat.ainvoke(messages, parameters=parameters)
        except openai.APIStatusError as error:
            return Response(error.status_code, error.response.text, error.response.headers.get("retry-after"))
        except openai.APIConnectionError as error:
            raise Unreachable(error.__cause__ or error) from None
        return Response(200, reply.text)
