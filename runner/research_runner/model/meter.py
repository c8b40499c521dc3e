"""The budget: every call to any of the task's models is reserved before it is sent, and settled after."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from research_core.api.budget import Budget, Resource, seconds
from research_core.api.profile import ModelSettings, Price
from research_core.store.thread.ledger import Spend
from research_runner.errors import BudgetSpent
from research_runner.journal.storage import Storage
from research_runner.model.messages import Purpose
from research_runner.model.usage import Usage
from research_runner.ownership import Ownership

# Planning and research leave these shares for writing and checking.
_TOKEN_RESERVE = Decimal("0.35")
_TIME_RESERVE = 0.25
_BEFORE_WRITING = ("plan", "research", "review")
_WRITE_GRACE = 10  # seconds by which a report that is being written may pass the time budget


@dataclass(frozen=True)
class Reservation:
    call: int
    spend: Spend
    price: Price | None


def _at_most(price: Price | None, input_tokens: int, output_tokens: int) -> Spend:
    cost = price.at_most(input_tokens, output_tokens) if price else Decimal(0)
    return Spend(input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)


class Meter:
    def __init__(
        self,
        storage: Storage,
        ownership: Ownership,
        spent: Spend,
        *,
        writer: ModelSettings,
        has_pages: Callable[[], bool],
    ) -> None:
        self._storage = storage
        self._ownership = ownership
        self._spent = spent
        self._writer = writer
        self._has_pages = has_pages
        self._in_flight: dict[int, Spend] = {}
        self._calls = 0
        self._changed = asyncio.Condition()

    @property
    def budget(self) -> Budget:
        return self._ownership.spec.budget

    def steps_left(self) -> int:
        return (self.budget.steps or 0) - self._committed().steps

    def research_tokens(self, price: Price | None) -> int:
        """How many input tokens the whole budget gives to research."""
        return self._room(Spend(), _at_most(price, 1, 0), keeps_reserve=True)[0]

    def seconds_left(self, purpose: Purpose) -> float:
        """How long a call for this purpose may still run."""
        limit = float(self.budget.amount("time") or 0)
        if purpose == "write":
            limit += _WRITE_GRACE
        elif purpose in _BEFORE_WRITING:
            limit -= min(limit * _TIME_RESERVE, 2 * seconds(self._writer.timeout))
        return limit - self._ownership.seconds

    def input_room(self, purpose: Purpose, price: Price | None, *, output: int) -> int:
        """How many input tokens the budget leaves beside `output` tokens of reply."""
        return self._room_left(purpose, _at_most(price, 0, output), _at_most(price, 1, 0))[0]

    async def reserve(
        self, purpose: Purpose, price: Price | None, *, input_tokens: int, least: int, most: int
    ) -> Reservation:
        """Reserve a call with as much output between `least` and `most` as fits, or raise BudgetSpent."""
        async with self._changed:
            while True:
                await self._ownership.confirm()
                try:
                    spend = self._fit(purpose, price, input_tokens, least, most)
                    break
                except BudgetSpent:
                    if not self._in_flight:
                        raise
                await self._changed.wait()  # calls in flight may cost less than they reserved
            self._calls += 1
            await self._storage.reserve(self._calls, purpose, spend)
            self._in_flight[self._calls] = spend
            return Reservation(self._calls, spend, price)

    async def settle(self, reservation: Reservation, usage: Usage, *, estimated: bool = False) -> None:
        """Charge a call what it used.

        An empty `usage` means that it was turned away, and is no research turn.
        """
        price, cached, written = reservation.price, usage.cached, usage.cache_write
        spend = Spend(
            steps=reservation.spend.steps if usage.input else 0,
            input_tokens=usage.input,
            output_tokens=usage.output,
            cost=price.of(usage.input, usage.output, cached=cached, written=written) if price else Decimal(0),
            estimated=estimated,
        )
        await self._record(reservation.call, spend)

    async def forfeit(self, reservation: Reservation, *, streamed: int, is_a_turn: bool) -> None:
        """A server may bill a call whose reply never came, so that one costs all that it reserved."""
        reserved = reservation.spend
        spend = _at_most(reservation.price, reserved.input_tokens, max(reserved.output_tokens, streamed))
        await self._record(reservation.call, spend + Spend(steps=reserved.steps * is_a_turn, estimated=True))

    async def _record(self, call: int, spend: Spend) -> None:
        await self._storage.settle(call, spend)
        async with self._changed:
            del self._in_flight[call]
            self._spent += spend
            self._changed.notify_all()

    def _fit(self, purpose: Purpose, price: Price | None, input_tokens: int, least: int, most: int) -> Spend:
        turns = int(purpose == "research")
        if turns and self.steps_left() <= 0:
            raise BudgetSpent("steps")
        if self.seconds_left(purpose) <= 0:
            raise BudgetSpent("time")
        output, resource = self._room_left(purpose, _at_most(price, input_tokens, 0), _at_most(price, 0, 1))
        if output < least:
            raise BudgetSpent(resource)
        return _at_most(price, input_tokens, min(output, most)) + Spend(steps=turns)

    def _room_left(self, purpose: Purpose, fixed: Spend, unit: Spend) -> tuple[int, Resource]:
        will_write = purpose in _BEFORE_WRITING and self._has_pages()  # without a page, nothing is written
        return self._room(self._committed() + fixed, unit, keeps_reserve=will_write)

    def _room(self, used: Spend, unit: Spend, *, keeps_reserve: bool) -> tuple[int, Resource]:
        """How many times `unit` fits in the budget beside `used`, and which resource sets that limit."""
        budget, writer, for_writing = self.budget, self._writer, Spend()
        if keeps_reserve:
            for_writing = _at_most(writer.price, 2 * writer.context_tokens, writer.context_tokens)

        def left(limit: Decimal, spent: Decimal | int, most_reserved: Decimal | int) -> Decimal:
            return limit - min(limit * _TOKEN_RESERVE, most_reserved) - spent

        room = math.floor(left(Decimal(budget.tokens or 0), used.tokens, for_writing.tokens))
        if (limit := budget.amount("cost")) is not None:
            money = left(limit, used.cost, for_writing.cost)
            if money < max(room, 0) * unit.cost:
                return (math.floor(money / unit.cost) if unit.cost else -1), "cost"
        return room, "tokens"

    def _committed(self) -> Spend:
        return sum(self._in_flight.values(), self._spent)
