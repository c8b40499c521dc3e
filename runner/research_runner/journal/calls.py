"""A tool call as the journal's entries hold it."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from research_core.api.base import Model

ProviderFields = Annotated[dict[str, Any], Field(alias="echo")]


class Call(Model):
    id: str
    """Unique among the open calls, and in its researcher's history."""
    name: str
    arguments: dict[str, str]
    server_id: str | None = None
    """The id that the model's server gave it, if that is fit to be sent back."""
    provider_fields: ProviderFields = {}


def numbered(calls: Iterable[Call], prefix: str) -> list[Call]:
    """The calls with ids that end in their positions."""
    return [call.model_copy(update={"id": f"{prefix}-{n}"}) for n, call in enumerate(calls)]


def in_order(calls: dict[str, Call]) -> dict[str, Call]:
    """Sort by the numbers that end the calls' ids, since Postgres keeps no order of an object's keys."""
    return dict(sorted(calls.items(), key=lambda item: (len(item[1].id), item[1].id)))
