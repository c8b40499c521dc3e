"""Call a model and retry until it replies, within its context window, the budget and a deadline."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from research_core.api.budget import seconds
from research_core.api.profile import ModelSettings
from research_core.api.reasons import Reason
from research_core.redaction import redact
from research_core.text import one_line
from research_runner.errors import BudgetSpent, Filtered, RunFailed
from research_runner.journal.learned import Learned
from research_runner.model.client import Client, Received, Unreachable
from research_runner.model.messages import Message, Purpose, Reply, Request, ToolSpec
from research_runner.model.meter import Meter, Reservation
from research_runner.model.quirks import Quirks
from research_runner.model.refusals import Busy, Overflow, Unwanted, classify, may_be_billed
from research_runner.model.truncation import TruncationDetector
from research_runner.model.usage import Usage, estimate_output, read_usage
from research_runner.ownership import Ownership

log = logging.getLogger(__name__)

Builder = Callable[[int], Awaitable[Request]]
"""Builds a request of at most the given number of tokens, or its smallest form if that is larger."""

_OUTPUT_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_LEAST_OUTPUT = 128
_LOWEST_CAP = 16  # the Responses API refuses less
_MOST_AT_ONCE = 5  # as many as a deep task has researchers, so a server sees no new peak
_MOST_RESENDS = 3  # of a request that is too long and cannot get smaller


@dataclass(frozen=True)
class _Truncated:
    """The server answered a prompt of which it had kept only this many tokens."""

    kept: int


class Model:
    """One of the profile's models. A call raises BudgetSpent, or RunFailed if retrying does not help."""

    def __init__(
        self,
        path: str,
        settings: ModelSettings,
        client: Client,
        meter: Meter,
        ownership: Ownership,
        learned: Learned,
    ) -> None:
        self.path = path
        """Where the profile has its settings, for messages that say what to change."""
        self.settings = settings
        self._client = client
        self._meter = meter
        self._ownership = ownership
        self._learned = learned
        self._quirks = Quirks(**{"window": settings.context_tokens, **learned.about(settings)})
        self._truncation = TruncationDetector()
        self._retrying = asyncio.Lock()
        # To llama.cpp, -1 means no cap.
        caps = {
            k: v for k, v in settings.parameters.items() if k in _OUTPUT_CAPS and isinstance(v, int) and v > 0
        }
        self._cap_names, self._cap = list(caps), min(caps.values(), default=None)

    @property
    def window(self) -> int:
        return self._quirks.window

    @property
    def room(self) -> int:
        """The largest request that leaves room for a reply."""
        return self._quirks.room(self._cap)

    @property
    def longest_reply(self) -> int:
        return self.window - self.room

    def affordable(self, purpose: Purpose) -> int:
        """How many more tokens of input the budget pays for."""
        return self._meter.input_room(purpose, self.settings.price, output=0)

    def affordable_at_once(self, requests: Sequence[Request], purpose: Purpose) -> int:
        """How many of the requests may be in flight together. It is 1 unless the budget pays for them all."""
        sent = sum(it.tokens + self._quirks.undercount for it in requests)
        replies = sum(max(self._expected_output(purpose), it.reply_tokens) for it in requests)
        for count in range(min(len(requests), _MOST_AT_ONCE), 1, -1):
            # A call in flight reserves the whole cap. With no cap, nothing stops a reply that runs long.
            reserved = replies + count * (self._cap or self.longest_reply)
            if sent <= self._meter.input_room(purpose, self.settings.price, output=reserved):
                return count
        return 1

    async def complete(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, purpose: Purpose
    ) -> Reply:
        async def build(room: int) -> Request:
            return Request(messages, tools)

        return await self.complete_fitted(build, purpose=purpose)

    async def complete_fitted(self, build: Builder, *, purpose: Purpose) -> Reply:
        """Complete a request that can shrink.

        Each try builds it anew, to fit the window and the budget left.
        """
        too_long: list[int] = []
        waits, failing_since, cause, is_retrying = 0, None, "", False
        try:
            while True:
                request = await build(self._room(purpose))
                outcome = await self._try(purpose, request)
                if isinstance(outcome, Overflow | _Truncated):
                    too_long.append(request.tokens)
                    self._shrink(outcome, too_long)
                elif isinstance(outcome, Unwanted):
                    self._quirks.unwanted.append(outcome.field)
                await self._learned.save(self.settings, asdict(self._quirks))
                if isinstance(outcome, Reply):
                    return outcome
                if isinstance(outcome, Busy):
                    waits, failing_since = waits + 1, failing_since or self._ownership.seconds
                    cause = one_line(redact(outcome.cause), 600).rstrip(".")
                    if outcome.was_billed and not is_retrying:
                        is_retrying = await self._take_over_retrying()
                        if not is_retrying:
                            continue
                    await self._wait(purpose, replace(outcome, cause=cause), waits, failing_since)
        except BudgetSpent as spent:
            raise BudgetSpent(spent.resource, cause) from None
        finally:
            self._ownership.waiting = None
            if is_retrying:
                self._retrying.release()

    async def _take_over_retrying(self) -> bool:
        """Become the one call that retries, or else wait until that call is over and return False.

        Failed tries may be billed, so calls that run at once must not all keep retrying.
        """
        if self._retrying.locked():
            async with self._retrying:
                return False
        return await self._retrying.acquire()

    def _room(self, purpose: Purpose) -> int:
        room = self.room
        if purpose in ("review", "write", "judge"):
            # These requests shrink to fit the budget that is left. Research ends instead.
            left = self._meter.input_room(purpose, self.settings.price, output=self._expected_output(purpose))
            room = min(room, left - self._quirks.undercount)
        return room

    def _expected_output(self, purpose: Purpose) -> int:
        usual = self._quirks.expected_output(purpose)
        if purpose == "write":  # a short report is better than none
            usual = min(usual, self.affordable(purpose) // 3)
        return min(max(usual, _LOWEST_CAP), self._cap or self.window)

    async def _try(
        self, purpose: Purpose, request: Request
    ) -> Reply | Busy | Overflow | Unwanted | _Truncated:
        estimate, path = request.tokens, self.path
        if estimate > self.settings.context_tokens - _LEAST_OUTPUT:
            raise self._too_small(estimate)
        least = self._expected_output(purpose)
        most = max(least, request.reply_tokens)
        if self._cap:
            most = min(self._cap, max(self.window - estimate, _LEAST_OUTPUT))
        reservation = await self._meter.reserve(
            purpose,
            self.settings.price,
            input_tokens=estimate + self._quirks.undercount,
            least=min(least, most),
            most=most,
        )
        parameters = self.settings.parameters | dict.fromkeys(
            self._cap_names, reservation.spend.output_tokens
        )
        patience = min(seconds(self.settings.timeout), self._meter.seconds_left(purpose))
        unwanted, received = list(self._quirks.unwanted), Received()
        try:
            async with asyncio.timeout(patience):
                response = await self._client.send(request, parameters, received, without=unwanted)
        except TimeoutError:
            await self._forfeit(purpose, reservation, received)
            return Busy(f"The model server gave no whole reply in {patience:.0f}s (see {path}.timeout)")
        except Unreachable as error:
            if error.was_sent:
                await self._forfeit(purpose, reservation, received)
            else:
                await self._meter.settle(reservation, Usage())
            return Busy(f"The model server cannot be reached (see {path}.baseURL): {error}")
        if response.reply:
            return await self._accept(purpose, request, reservation, response.reply, response.body)
        usage = read_usage(response.body)
        if may_be_billed(response) and not (usage.input and usage.output):
            # The server says that there was no turn, so an outage cannot use up the steps.
            await self._forfeit(purpose, reservation, received, is_a_turn=False)
        else:
            await self._meter.settle(reservation, usage)
        outcome = classify(response, self.settings, path, self._client.optional_fields.keys() - unwanted)
        if isinstance(outcome, RunFailed):
            raise outcome
        if not isinstance(outcome, Busy):
            return outcome
        may_be_cut = response.status in (504, 524) and not self.settings.stream
        hint = f" (a proxy may cut silent calls: see {path}.stream)" if may_be_cut else ""
        return replace(outcome, cause=outcome.cause + hint, was_billed=may_be_billed(response))

    async def _accept(
        self, purpose: Purpose, request: Request, reservation: Reservation, reply: Reply, body: dict[str, Any]
    ) -> Reply | _Truncated:
        counted = read_usage(body)
        usage = replace(
            counted, input=counted.input or request.tokens, output=counted.output or estimate_output(body)
        )
        await self._meter.settle(reservation, usage, estimated=usage != counted)
        self._quirks.note_reply(purpose, undercount=usage.input - request.tokens, output=usage.output)
        if self._truncation.was_cut(request, counted.input):
            return _Truncated(counted.input)
        if reply.finish == "filter" and not (reply.text.strip() or reply.calls or reply.refusal):
            raise Filtered("The model service's content filter held the reply back.", certain=True)
        return replace(reply, input_tokens=usage.input, output_tokens=usage.output)

    async def _forfeit(
        self, purpose: Purpose, reservation: Reservation, received: Received, *, is_a_turn: bool = True
    ) -> None:
        """Charge a call whose reply was lost.

        With no output cap, it may have streamed past its reservation.
        """
        streamed = 0 if self._cap else received.streamed_tokens
        if streamed > reservation.spend.output_tokens:
            self._quirks.note_reply(purpose, undercount=self._quirks.undercount, output=streamed)
        await self._meter.forfeit(reservation, streamed=streamed, is_a_turn=is_a_turn)

    def _shrink(self, outcome: Overflow | _Truncated, too_long: list[int]) -> None:
        """Lower the assumed window.

        `too_long` has the sizes at which this call was refused, the latest last.
        """
        size, resends = too_long[-1], sum(earlier <= too_long[-1] for earlier in too_long) - 1
        # A truncated prompt is paid for, so it is not sent again on the chance of a fluke.
        if resends >= (_MOST_RESENDS if isinstance(outcome, Overflow) else 1):
            raise self._too_small(size)
        if isinstance(outcome, Overflow):
            stated, what = outcome.window, "The request was too long for the model"
        else:
            stated = outcome.kept * 4 // 3  # a window whose room for a request is what the server kept
            what = (
                f"The server truncated the prompt to {outcome.kept} tokens: check {self.path}.contextTokens"
            )
        self._quirks.note_overflow(size, stated, cap=self._cap, times=len(too_long))
        log.warning("%s; assuming a context of %d tokens", what, self.window)

    def _too_small(self, needed: int) -> RunFailed:
        return RunFailed(
            Reason.CONTEXT_TOO_SMALL,
            f"The smallest request that holds the question takes about {needed} tokens, which the model's "
            "context cannot hold with a reply. Shorten the prompt, or raise the server's context and "
            f"the profile's {self.path}.contextTokens. Each tool in the profile's mcp takes room too.",
        )

    async def _wait(self, purpose: Purpose, busy: Busy, waits: int, failing_since: float) -> None:
        growth, longest = (3, 40) if busy.was_billed else (2, 20)
        backoff = min(0.5 * growth ** min(waits - 1, 8), longest) * random.uniform(1, 1.5)
        cause, delay = busy.cause, max(busy.retry_after, backoff)
        if delay >= self._meter.seconds_left(purpose):
            raise BudgetSpent("time")
        if self._ownership.seconds + delay > failing_since + seconds(self.settings.retry_for):
            limit = f"{self.path}.retryFor is {self.settings.retry_for}"
            raise RunFailed(
                Reason.MODEL_UNAVAILABLE, f"{cause}. Gave up, as {limit}; retry the task when it is back."
            )
        await self._ownership.pause(delay, f"{cause}. Trying again in {delay:.0f}s.")
