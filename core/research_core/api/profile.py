"""A profile: the endpoints, keys and limits that an admin offers to tasks."""

import ipaddress
from decimal import Decimal
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, model_validator

from research_core.api.base import Model
from research_core.api.budget import DEFAULT_BUDGET, Budget, Duration, Money

# The runner sets these itself.
_RESERVED_PARAMETERS = {"model", "messages", "tools", "stream", "n"}


def _endpoint(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// URL")
    return url


def _network(cidr: str) -> str:
    return str(ipaddress.ip_network(cidr, strict=False))


Endpoint = Annotated[str, AfterValidator(_endpoint)]


class SecretKey(Model):
    """One key of a Secret."""

    name: str
    """The Secret's name."""
    key: str
    """The key within it."""


class Price(Model):
    """The price of a million tokens, in any one currency."""

    input: Money
    """For a million input tokens."""
    output: Money
    """For a million output tokens."""

    def of(self, input_tokens: int, output_tokens: int) -> Decimal:
        return (input_tokens * Decimal(self.input) + output_tokens * Decimal(self.output)) / 1_000_000


class ModelSettings(Model):
    """An OpenAI-compatible chat model that can call tools."""

    base_url: Endpoint = Field(alias="baseURL")
    """The API's address, up to and including /v1."""
    name: str = Field(min_length=1)
    """The model's name at that server."""
    api_key_secret: SecretKey | None = None
    """The API key, in the task's namespace."""
    context_tokens: int = Field(default=32_000, ge=4096)
    """The context window. A request and the room for its reply fit in it."""
    timeout: Duration = "5m"
    """The longest that one call may take."""
    retry_for: Duration = "5m"
    """How long to keep retrying a server that is busy or down."""
    parameters: dict[str, JsonValue] = {}
    """Sent with each request, under these very names. Nothing else is."""
    price: Price | None = None
    """Needed for cost budgets and for the cost in status."""

    @model_validator(mode="after")
    def _leaves_the_request_alone(self) -> Self:
        if reserved := sorted(_RESERVED_PARAMETERS & self.parameters.keys()):
            raise ValueError(f"parameters may not set {', '.join(reserved)}")
        return self


class SearchSettings(Model):
    """The web search service."""

    provider: Literal["ddgs", "searxng", "tavily"] = "ddgs"
    """ddgs needs no key and suits a trial; use searxng or tavily in production."""
    url: Endpoint | None = None
    """The service's address. Required for searxng."""
    api_key_secret: SecretKey | None = None
    """The API key, in the task's namespace. Tavily needs one."""

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.provider == "searxng" and not self.url:
            raise ValueError("the searxng provider needs a url")
        return self


class FetchSettings(Model):
    """Which pages the runner may read."""

    allow_private: list[Annotated[str, AfterValidator(_network)]] = []
    """CIDRs that may be read although they are not public."""


class CitationSettings(Model):
    """How citations are checked."""

    judge: bool = True
    """After the checks in code, have the model judge whether each passage supports its claim."""


class BudgetSettings(Model):
    budget: Budget = Field(default_factory=Budget)
    """Steps, tokens, cost and time, as in a task."""


class NotifySettings(Model):
    """A Standard Webhooks receiver, told when a task finishes or awaits approval."""

    url: Endpoint
    """Where to post."""
    signing_secret: SecretKey
    """The signing key (whsec_…), in the operator's namespace."""


class PodSettings(Model):
    """Settings for runner pods, in Kubernetes' own forms."""

    resources: dict[str, Any] = {}
    """Requests and limits of the container."""
    env: list[dict[str, Any]] = []
    """Extra environment variables, as for a proxy or tracing."""
    volumes: list[dict[str, Any]] = []
    """Extra volumes, as for a CA. What they name must exist in the task's namespace."""
    volume_mounts: list[dict[str, Any]] = []
    """Where to mount them."""
    node_selector: dict[str, str] = {}
    """Node labels to require."""
    tolerations: list[dict[str, Any]] = []
    """Taints to tolerate."""
    affinity: dict[str, Any] = {}
    """Scheduling rules."""
    priority_class_name: str | None = None
    """The pods' PriorityClass."""
    image_pull_secrets: list[dict[str, str]] = []
    """Pull secrets, in the task's namespace."""
    labels: dict[str, str] = {}
    """Extra labels."""
    annotations: dict[str, str] = {}
    """Extra annotations."""


class RunnerProfile(Model):
    """The part of a profile that a runner is given."""

    model: ModelSettings
    """The chat model."""
    search: SearchSettings = Field(default_factory=SearchSettings)
    """The web search service."""
    fetch: FetchSettings = Field(default_factory=FetchSettings)
    """Which pages the runner may read."""
    citations: CitationSettings = Field(default_factory=CitationSettings)
    """How citations are checked."""


class Profile(RunnerProfile):
    """Endpoints, keys and limits that tasks choose by name."""

    defaults: BudgetSettings = Field(default_factory=BudgetSettings)
    """The budget of a task that sets none. Unless set here: 40 steps, 400,000 tokens and 30m."""
    limits: BudgetSettings = Field(default_factory=BudgetSettings)
    """The most that a task may ask. Unset is no ceiling."""
    namespaces: list[str] = []
    """The namespaces that may use this profile. Empty: all."""
    notify: NotifySettings | None = None
    """A webhook for finished tasks and those that await approval."""
    pod: PodSettings = Field(default_factory=PodSettings)
    """Settings for this profile's runner pods."""

    @model_validator(mode="after")
    def _can_price_its_budgets(self) -> Self:
        if self.model.price is None and (self.defaults.budget.cost or self.limits.budget.cost):
            raise ValueError("a cost in defaults or limits needs model.price")
        return self

    def refusal(self, asked: Budget | None) -> str | None:
        """Why a task may not have this budget, or None if it may."""
        if asked is None:
            return None
        if asked.cost is not None and self.model.price is None:
            return "budget.cost needs a price: set model.price in the profile, or budget tokens instead."
        limit = self.limits.budget
        excess = [
            f"budget.{name} ({getattr(asked, name)}) is above the profile's limit of {getattr(limit, name)}"
            for name in asked.over(limit)
        ]
        return "; ".join(excess) + ". Ask for less, or have the limit raised." if excess else None

    def budget_for(self, asked: Budget | None) -> Budget:
        """The budget in force, which always bounds steps, tokens and time."""
        defaults = self.defaults.budget.filled_from(Budget.model_validate(DEFAULT_BUDGET))
        return (asked or Budget()).filled_from(defaults).capped_at(self.limits.budget)
