"""The budget: every model call is reserved before it is sent, and settled after."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from research_core.api.budget import Resource, seconds
from research_core.api.profile import ModelSettings
from research_core.store.thread import ledger
from research_core.store.thread.ledger import Spend
from research_runner.errors import BudgetSpent
from research_runner.hold import Hold
from research_runner.model.request import Purpose

# Planning and research leave these shares for writing and checking.
_TOKEN_RESERVE = Decimal("0.35")
_TIME_RESERVE = 0.25
_EARLY_TURN = 2500  # tokens that a turn before the first page takes, with some to spare
_WRITE_GRACE = 10  # seconds by which a report that is being written may pass the time budget


@dataclass(frozen=True)
class Ticket:
    call: int
    spend: Spend


class Meter:
    def __init__(
        self, hold: Hold, settings: ModelSettings, spent: Spend, has_pages: Callable[[], bool]
    ) -> None:
        self._hold = hold
        self._settings = settings
        self._spent = spent
        self._has_pages = has_pages
        self._in_flight: dict[int, Spend] = {}
        self._calls = 0
        self._changed = asyncio.Condition()

    @classmethod
    async def open(cls, hold: Hold, settings: ModelSettings, *, has_pages: Callable[[], bool]) -> Self:
        return cls(hold, settings, await ledger.total(hold.database, hold.fence.thread_id), has_pages)

    def turns_left(self) -> int:
        """About how many short research turns the budget still pays for."""
        steps = (self._hold.orders.budget.steps or 0) - self._committed().steps
        return min(steps, self.input_room("research", output=0) // _EARLY_TURN)

    def seconds_left(self, purpose: Purpose) -> float:
        """How long a call for this purpose may still run."""
        limit = float(self._hold.orders.budget.amount("time") or 0)
        if purpose == "write":
            limit += _WRITE_GRACE
        elif purpose != "judge":
            limit -= min(limit * _TIME_RESERVE, 2 * seconds(self._settings.timeout))
        return limit - self._hold.seconds

    def input_room(self, purpose: Purpose, *, output: int) -> int:
        """How many input tokens the budget leaves beside `output` tokens of reply."""
        return self._room(purpose, self._price(0, output), self._price(1, 0))[0]

    async def reserve(self, purpose: Purpose, *, input_tokens: int, least: int, most: int) -> Ticket:
        """Reserve a call with as much output between `least` and `most` as fits, or raise BudgetSpent."""
        async with self._changed:
            while True:
                await self._hold.confirm()
                try:
                    spend = self._fit(purpose, input_tokens, least, most)
                    break
                except BudgetSpent:
                    if not self._in_flight:
                        raise
                await self._changed.wait()  # calls in flight may cost less than they reserved
            self._calls += 1
            await ledger.reserve(self._hold.database, self._hold.fence, self._calls, purpose, spend)
            self._in_flight[self._calls] = spend
            return Ticket(self._calls, spend)

    async def settle(self, ticket: Ticket, input_tokens: int, output_tokens: int, *, estimated: bool) -> None:
        """Zero tokens settle a call that the server turned away, which is no step either."""
        steps = ticket.spend.steps if input_tokens else 0
        spend = self._price(input_tokens, output_tokens) + Spend(steps=steps, estimated=estimated)
        await ledger.settle(self._hold.database, self._hold.fence, ticket.call, spend)
        async with self._changed:
            del self._in_flight[ticket.call]
            self._spent += spend
            self._changed.notify_all()

    def _fit(self, purpose: Purpose, input_tokens: int, least: int, most: int) -> Spend:
        steps = int(purpose == "research")
        if steps and self._committed().steps >= (self._hold.orders.budget.steps or 0):
            raise BudgetSpent("steps")
        if self.seconds_left(purpose) <= 0:
            raise BudgetSpent("time")
        output, resource = self._room(purpose, self._price(input_tokens, 0), self._price(0, 1))
        if output < least:
            raise BudgetSpent(resource)
        return self._price(input_tokens, min(output, most)) + Spend(steps=steps)

    def _room(self, purpose: Purpose, fixed: Spend, unit: Spend) -> tuple[int, Resource]:
        """How many more of `unit` fit beside `fixed`, and the resource that says so."""
        budget, used = self._hold.orders.budget, self._committed() + fixed
        enough = Spend()
        if purpose in ("plan", "research") and self._has_pages():  # without a page, nothing is written
            enough = self._price(2 * self._settings.context_tokens, self._settings.context_tokens)

        def left(limit: Decimal, spent: Decimal | int, most_reserved: Decimal | int) -> Decimal:
            return limit - min(limit * _TOKEN_RESERVE, most_reserved) - spent

        room = math.floor(left(Decimal(budget.tokens or 0), used.tokens, enough.tokens))
        if (limit := budget.amount("cost")) is not None:
            money = left(limit, used.cost, enough.cost)
            if money < max(room, 0) * unit.cost:
                return (math.floor(money / unit.cost) if unit.cost else -1), "cost"
        return room, "tokens"

    def _committed(self) -> Spend:
        return sum(self._in_flight.values(), self._spent)

    def _price(self, input_tokens: int, output_tokens: int) -> Spend:
        price = self._settings.price
        cost = price.of(input_tokens, output_tokens) if price else Decimal(0)
        return Spend(input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)
