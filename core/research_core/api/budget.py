"""Budgets, and how a task's budget meets its profile's defaults and limits."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field

from research_core.api.base import Model

_DURATION = r"^([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h))+$"
_MONEY = r"^[0-9]{1,9}(\.[0-9]{1,12})?$"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def _amount(value: Any) -> str:
    text = format(Decimal(str(value)), "f") if type(value) in (int, float) else value
    if not isinstance(text, str) or not re.fullmatch(_MONEY, text):
        raise ValueError('must be an amount such as "0.50", with a point and no currency sign')
    return text


def _duration(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(_DURATION, value):
        raise ValueError("must be a duration with its unit, such as 90s, 30m or 1h30m")
    return value


Money = Annotated[str, Field(pattern=_MONEY, max_length=22), BeforeValidator(_amount)]
Duration = Annotated[str, Field(pattern=_DURATION, max_length=32), BeforeValidator(_duration)]
Resource = Literal["steps", "tokens", "cost", "time"]
RESOURCES: tuple[Resource, ...] = get_args(Resource)


def seconds(duration: str) -> float:
    return sum(float(n) * _SECONDS[unit] for n, unit in re.findall(r"([0-9.]+)(ms|s|m|h)", duration))


def money(amount: Decimal) -> str:
    """An amount with at least two decimals, and as many more as it needs."""
    whole, _, fraction = f"{amount:.12f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2, '0')}"


class Budget(Model):
    """The most that a run may spend. What is left out comes from the profile."""

    steps: Annotated[int, Field(ge=1, le=100_000, strict=True)] | None = None
    """The model's research turns, over all researchers."""
    tokens: Annotated[int, Field(ge=1, le=10**12, strict=True)] | None = None
    """Input and output tokens of every model call."""
    cost: Money | None = None
    """The cost of those tokens, as a quoted amount such as "0.50". The profile must have a price."""
    time: Duration | None = None
    """Running time, such as 30m. Waits for a slot, a resume, an approval or Postgres do not count."""

    def amount(self, resource: Resource) -> Decimal | None:
        value = getattr(self, resource)
        if value is None:
            return None
        return Decimal(str(seconds(value) if resource == "time" else value))

    def over(self, other: "Budget") -> list[Resource]:
        """The resources that both budgets set, and this one sets higher."""
        amounts = ((name, self.amount(name), other.amount(name)) for name in RESOURCES)
        return [name for name, a, b in amounts if a is not None and b is not None and a > b]

    def filled_from(self, other: "Budget") -> Self:
        return self.model_validate(other.wire() | self.wire())

    def capped_at(self, limit: "Budget") -> Self:
        capped: dict[str, Any] = {name: getattr(limit, name) for name in self.over(limit)}
        return self.filled_from(limit).model_copy(update=capped)


DEFAULT_BUDGET = {"steps": 40, "tokens": 400_000, "time": "30m"}
