"""The interface of a tool. The agent does the rest: saving, citing, not repeating, and the budget."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from research_core.api.profile import RunnerProfile
from research_core.document import Document
from research_runner.assignment import Assignment
from research_runner.journal.entries import Hit
from research_runner.journal.journal import Journal
from research_runner.journal.learned import Learned
from research_runner.model.messages import ToolSpec
from research_runner.tools.fetch import Fetcher

Arguments = Mapping[str, str]
Role = Literal["search", "read", "finish"]


@dataclass(frozen=True)
class Hits:
    """Places to look. They cannot be cited."""

    hits: Sequence[Hit]


@dataclass(frozen=True)
class Documents:
    """Sources, which are saved and can be cited."""

    documents: Sequence[Document]


@dataclass(frozen=True)
class Refusal:
    """The call was not made. `why` is for the model."""

    why: str


@dataclass(frozen=True)
class Failure:
    """The call was made, and the other side failed. `why` is for the model."""

    why: str
    is_server_fault: bool = False
    """An MCP server was down, slow, oversized or refused the token, which the task's status tells."""


@dataclass(frozen=True)
class Finish:
    """The researcher is done."""

    notes: str = ""


Outcome = Hits | Documents | Refusal | Failure | Finish


@dataclass(frozen=True)
class ToolContext:
    """What a tool is made with."""

    assignment: Assignment
    profile: RunnerProfile
    fetcher: Fetcher
    learned: Learned
    journal: Journal
    """For reading only: a tool commits nothing."""

    @property
    def uses_web(self) -> bool:
        return self.assignment.uses_web(self.journal.known.library)


class Tool(ABC):
    spec: ToolSpec
    role: Role
    """A `search` gives hits, and a `read` gives documents."""
    server: str = ""
    """The MCP server that answers it, if one does."""

    def __init__(self, context: ToolContext) -> None:
        self.context = context

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        """Whether the task has a use for it."""
        return True

    def subject(self, arguments: Arguments) -> str:
        """What a call asks for. A second call with the same subject is answered from the journal."""
        return f"{self.spec.name} {json.dumps(arguments, ensure_ascii=False, sort_keys=True)}"

    def refitted(self, arguments: Arguments) -> Arguments | None:
        """The arguments of an earlier run's call, as the tool takes them today. None if it no longer can."""
        return arguments if {*self.spec.required} <= arguments.keys() <= self.spec.parameters.keys() else None

    async def aclose(self) -> None:  # noqa: B027  # most tools hold nothing
        """Research is over: free what the tool holds."""

    @abstractmethod
    async def call(self, arguments: Arguments) -> Outcome:
        """Run the tool, with every required argument. Raises RunFailed if no later call could work either."""
