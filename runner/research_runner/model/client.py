"""One HTTP call to an OpenAI-compatible server. ChatOpenAI stays behind this module.

ChatOpenAI makes, sends and traces the request. Its reading of the answer drops the fields that other
servers want back, and raises on much that can be repaired. So it is given an HTTP client that keeps
each answer as it came, and the reply is read from that.
"""

import contextlib
import json
from collections.abc import Collection, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai
from langchain_core.messages import BaseMessage
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from research_core.api.profile import ModelSettings
from research_core.redaction import redact_content
from research_runner import trust
from research_runner.model import chat_api, responses_api
from research_runner.model.messages import Reply, Request
from research_runner.model.redaction import without_secrets
from research_runner.model.size import tokens

_FOR_TOOLS_ONLY = ("tool_choice", "parallel_tool_calls")
_LARGEST_EVENT = 16 * 2**20


class Api(Protocol):
    """A module that speaks one of `model.api`'s values."""

    def optional_fields(self, *, stream: bool) -> dict[str, Any]:
        """What we add to a request, and can do without if the server refuses it."""

    def invocation(
        self, request: Request, parameters: Mapping[str, Any]
    ) -> tuple[list[BaseMessage], dict[str, Any]]: ...

    def assemble(self, events: Iterable[dict[str, Any]], *, closed: bool) -> dict[str, Any] | None: ...

    def read(self, body: Any) -> Reply | None: ...

    def error_in(self, body: Any) -> Any: ...


_APIS: dict[str, Api] = {"chat": chat_api, "responses": responses_api}


@dataclass(frozen=True)
class Response:
    status: int
    body: Any
    """Its JSON, or else its text."""
    retry_after: str | None = None
    reply: Reply | None = None
    error: Any = None
    """What the body gives as its error, whatever the status."""
    date: str | None = None
    """The time by the server's clock."""


class Unreachable(Exception):
    def __init__(self, cause: str, *, was_sent: bool) -> None:
        super().__init__(cause)
        self.was_sent = was_sent


@dataclass
class Received:
    """What has come of one call so far, which is of use even if the call then breaks."""

    response: Response | None = None
    streamed_tokens: int = 0


# LangChain runs a call in a task of its own, which inherits this object and fills it in.
_received: ContextVar[Received] = ContextVar("received")


class _RecordingHttp(httpx2.AsyncClient):
    """Records each answer. A stream only keeps the connection busy, so it is handed on as one body."""

    def __init__(self, api: Api, transport: httpx2.AsyncBaseTransport | None) -> None:
        super().__init__(verify=trust.ssl_context(), transport=transport, follow_redirects=True)
        self.api = api

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        options["stream"] = True
        async with contextlib.aclosing(await super().send(request, **options)) as response:
            if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
                body = await self._assemble(response)
            else:
                await response.aread()
                body = _json_or_text(response.text)
        reply = self.api.read(body) if response.status_code == 200 else None
        retry_after = response.headers.get("retry-after")
        _received.get().response = Response(
            response.status_code,
            body,
            retry_after,
            reply and without_secrets(reply),
            self.api.error_in(body),
            response.headers.get("date"),
        )
        headers = {"content-type": "application/json"}
        traced = redact_content(json.dumps(body))
        return httpx2.Response(response.status_code, headers=headers, text=traced, request=request)

    async def _assemble(self, response: httpx2.Response) -> dict[str, Any]:
        events, closed, received = [], False, _received.get()
        with contextlib.suppress(httpx2.TransportError):  # what came before the cut says whether it is whole
            async for event in httpx2.EventSource(response, _LARGEST_EVENT):
                if closed := event.data.strip() == "[DONE]":
                    break
                if isinstance(data := _json_or_text(event.data), dict):
                    events.append(data)
                    received.streamed_tokens += _tokens_in(data)
        if (body := self.api.assemble(events, closed=closed)) is None:
            raise httpx2.ReadError("its stream was cut before the reply's end")
        return body


def _tokens_in(event: dict[str, Any]) -> int:
    match event:
        case {"delta": str(text)}:
            return tokens(text)
        case {"choices": [{"delta": dict(delta)}, *_]}:
            texts = (text for name, text in delta.items() if name != "role" and isinstance(text, str))
            return max(map(tokens, texts), default=0)  # some servers send the reasoning under two names
    return 0


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


class Client:
    def __init__(
        self, settings: ModelSettings, api_key: str | None, transport: httpx2.AsyncBaseTransport | None = None
    ) -> None:
        """`transport` replaces the network."""
        self._api = _APIS[settings.api]
        self._stream = {"stream": True} if settings.stream else {}
        self.optional_fields = self._api.optional_fields(stream=settings.stream)
        url = urlsplit(settings.base_url)
        secret = SecretStr(api_key or "none")  # the client refuses an empty key

        async def key() -> str:  # as a coroutine, it spares ChatOpenAI making a blocking client too
            return secret.get_secret_value()

        self._chat = ChatOpenAI(
            base_url=url._replace(query="", fragment="").geturl(),
            default_query=dict(parse_qsl(url.query, keep_blank_values=True)),
            model=settings.name,
            api_key=key,
            use_responses_api=settings.api == "responses",
            max_retries=0,  # a retry must go through the ledger
            timeout=httpx2.Timeout(None, connect=10),  # the caller bounds the whole call
            disable_streaming=True,
            openai_proxy=None,  # ChatOpenAI refuses OPENAI_PROXY beside a client; HTTPS_PROXY is what counts
            http_async_client=_RecordingHttp(self._api, transport),
        )

    async def send(
        self, request: Request, parameters: Mapping[str, Any], received: Received, *, without: Collection[str]
    ) -> Response:
        """`without` names the optional fields that this server has refused."""
        fields = {name: value for name, value in self.optional_fields.items() if name not in without}
        fields |= {
            name: it for name, it in parameters.items() if request.tools or name not in _FOR_TOOLS_ONLY
        }
        messages, options = self._api.invocation(request, fields | self._stream)
        if request.tools:
            options["tools"] = [{"type": "function", "function": tool.function()} for tool in request.tools]
        _received.set(received)
        try:
            await self._chat.ainvoke(messages, **options)
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            was_sent = not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise Unreachable(str(cause) or type(cause).__name__, was_sent=was_sent) from None
        except Exception:
            if not received.response:
                raise
        assert received.response
        return received.response
