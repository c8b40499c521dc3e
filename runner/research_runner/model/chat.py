"""Ask the model until it replies: within the context window, the budget and a deadline."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from research_core.api.budget import seconds
from research_core.api.profile import ModelSettings
from research_core.api.reasons import Reason
from research_core.logs import redact
from research_core.text import one_line
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.hold import Hold
from research_runner.model.client import Client, Unreachable
from research_runner.model.meter import Meter, Ticket
from research_runner.model.refusals import Busy, Overflow, classify
from research_runner.model.replies import Reply, read_reply, read_usage
from research_runner.model.request import Purpose, Request, tokens

log = logging.getLogger(__name__)

Builder = Callable[[int], Awaitable[Request]]
"""Makes the request for a given room in tokens, or its smallest form if that is larger."""

_OUTPUT_CAPS = ("max_tokens", "max_completion_tokens")
_USUAL_OUTPUT: dict[Purpose, int] = {"plan": 300, "research": 150, "write": 1500, "judge": 500}
_LEAST_OUTPUT = 128
_LEAST_WINDOW = 2048  # after one overflow, which may have been a fluke
_MOST_RESENDS = 3  # of a request that overflows and gets no smaller


class Chat:
    def __init__(self, settings: ModelSettings, client: Client, meter: Meter, hold: Hold) -> None:
        self._settings = settings
        self._client = client
        self._meter = meter
        self._hold = hold
        self._window = settings.context_tokens
        # To llama.cpp, -1 means no cap.
        self._caps = {
            k: v for k, v in settings.parameters.items() if k in _OUTPUT_CAPS and isinstance(v, int) and v > 0
        }
        # What this server has shown: its longest replies, and how far its counts pass our estimates.
        self._output = dict(_USUAL_OUTPUT)
        self._undercount = 0

    async def ask(self, purpose: Purpose, build: Builder) -> Reply:
        """Raises BudgetSpent, or RunFailed when waiting cannot help or has not."""
        overflowed: list[int] = []
        waits, failing_since = 0, None
        try:
            while True:
                request = await build(self._room(purpose))
                match await self._try(purpose, request):
                    case Reply() as reply:
                        return reply
                    case Overflow(window):
                        overflowed.append(request.tokens)
                        self._shrink(overflowed, window)
                    case Busy() as busy:
                        waits, failing_since = waits + 1, failing_since or time.monotonic()
                        await self._wait(purpose, busy, waits, failing_since)
                    case RunFailed() as failure:
                        raise failure
        finally:
            self._hold.waiting = None

    def _room(self, purpose: Purpose) -> int:
        room = self._window - min(self._caps.values(), default=min(self._window // 4, 8192))
        room = max(room, self._window // 2)
        if purpose in ("write", "judge"):
            # These shrink to what is left of the budget; research ends instead.
            output = self._expected_output(purpose)
            room = min(room, self._meter.input_room(purpose, output=output) - self._undercount)
        return room

    def _expected_output(self, purpose: Purpose) -> int:
        usual = min(self._output[purpose], *self._caps.values(), self._window)
        if purpose == "write":  # a short report is better than none
            usual = min(usual, self._meter.input_room(purpose, output=0) // 3)
        return max(usual, 1)

    async def _try(self, purpose: Purpose, request: Request) -> Reply | Busy | Overflow | RunFailed:
        estimate = request.tokens
        if estimate > self._settings.context_tokens - _LEAST_OUTPUT:
            return self._too_small(estimate)
        least = self._expected_output(purpose)
        most = min(*self._caps.values(), max(self._window - estimate, _LEAST_OUTPUT)) if self._caps else least
        ticket = await self._meter.reserve(
            purpose, input_tokens=estimate + self._undercount, least=min(least, most), most=most
        )
        parameters = self._settings.parameters | dict.fromkeys(self._caps, ticket.spend.output_tokens)
        patience = min(seconds(self._settings.timeout), self._meter.seconds_left(purpose))
        try:
            async with asyncio.timeout(patience):
                response = await self._client.send(request, parameters)
        except TimeoutError:
            await self._settle_unknown(ticket, was_sent=True)
            return Busy(f"The model server gave no whole reply in {patience:.0f}s (see model.timeout)")
        except Unreachable as error:
            await self._settle_unknown(ticket, was_sent=error.was_sent)
            return Busy(f"The model server cannot be reached (see model.baseURL): {error}")
        body = response.json() if response.status == 200 else None
        reply = read_reply(body)
        spent = await self._settle(ticket, purpose, estimate, body, replied=reply is not None)
        return replace(reply, tokens=spent) if reply else classify(response, self._settings)

    async def _settle(
        self, ticket: Ticket, purpose: Purpose, estimate: int, body: Any, *, replied: bool
    ) -> int:
        sent, written = read_usage(body)
        estimated = replied and not (sent and written)
        if replied:
            sent, written = sent or estimate, written or tokens(body["choices"][0]["message"])
            self._undercount = max(self._undercount, sent - estimate)
            self._output[purpose] = max(self._output[purpose], written)
        await self._meter.settle(ticket, sent or 0, written or 0, estimated=estimated)
        return (sent or 0) + (written or 0)

    async def _settle_unknown(self, ticket: Ticket, *, was_sent: bool) -> None:
        """A server may bill a call whose reply never came, so that one keeps its reservation."""
        spent = (ticket.spend.input_tokens, ticket.spend.output_tokens) if was_sent else (0, 0)
        await self._meter.settle(ticket, *spent, estimated=was_sent)

    def _shrink(self, overflowed: list[int], stated: int | None) -> None:
        """`overflowed` holds the sizes at which this request has been refused so far."""
        size = overflowed[-1]
        if sum(earlier <= size for earlier in overflowed) > _MOST_RESENDS:
            raise self._too_small(size)
        if stated and stated < min(self._window, size + min(self._caps.values(), default=0)):
            self._window = stated
        else:
            # The server counts more than we do. Fixed strides lead a resumed run to the same window.
            self._window = min(self._window, stated or self._window)
            least = _LEAST_WINDOW // len(overflowed)
            while self._room("research") >= size and self._window > least:
                self._window = self._window * 3 // 4
        log.warning("The request was too long for the model; assuming a context of %d tokens", self._window)

    def _too_small(self, needed: int) -> RunFailed:
        return RunFailed(
            Reason.CONTEXT_TOO_SMALL,
            f"The smallest request that holds the question takes about {needed} tokens, which the model's "
            "context cannot hold with a reply. Shorten the prompt, or raise the server's context and "
            "the profile's model.contextTokens.",
        )

    async def _wait(self, purpose: Purpose, busy: Busy, waits: int, failing_since: float) -> None:
        cause = one_line(redact(busy.cause), 600).rstrip(".")
        delay = max(busy.retry_after, min(0.25 * 2 ** min(waits, 8), 20) * random.uniform(1, 1.5))
        if delay >= self._meter.seconds_left(purpose):
            raise BudgetSpent("time", cause)
        if time.monotonic() + delay > failing_since + seconds(self._settings.retry_for):
            waited = (
                f"Gave up, as model.retryFor is {self._settings.retry_for}; retry the task when it is back."
            )
            raise RunFailed(Reason.MODEL_UNAVAILABLE, f"{cause}. {waited}")
        await self._hold.pause(delay, f"{cause}. Trying again in {delay:.0f}s.")
