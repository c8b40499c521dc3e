"""A profile: the endpoints, keys and limits that an admin offers to tasks."""

import ipaddress
import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, model_validator

from research_core.api.base import Model
from research_core.api.budget import DEFAULT_BUDGET, Budget, Duration, Money
from research_core.api.task import SOURCE_NAME, WEB, Sources

# The runner sets these itself.
_RESERVED_PARAMETERS = {"model", "messages", "tools", "stream", "n"}
_RESERVED_FOR_RESPONSES = {"input", "store", "previous_response_id", "conversation", "background"}

# Where a runner finds each key, by the path of its settings in a profile.
KEY_VARIABLES = {
    "model": "OPENAI_API_KEY",
    "models.write": "WRITE_MODEL_API_KEY",
    "models.judge": "JUDGE_MODEL_API_KEY",
    "search": "SEARCH_API_KEY",
}


def token_variable(server: str) -> str:
    """Where a runner finds an MCP server's token."""
    return f"MCP_TOKEN_{server.upper().replace('-', '_')}"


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
    cached_input: Money | None = None
    """For a million input tokens that the server read from its cache. By default, the input price."""
    cache_write: Money | None = None
    """For a million input tokens that it wrote to its cache, in place of the input price and by default
    the same."""

    def of(self, input_tokens: int, output_tokens: int, *, cached: int = 0, written: int = 0) -> Decimal:
        """`cached` and `written` are parts of the input."""
        return (
            (input_tokens - cached - written) * Decimal(self.input)
            + cached * Decimal(self.cached_input or self.input)
            + written * Decimal(self.cache_write or self.input)
            + output_tokens * Decimal(self.output)
        ) / 1_000_000

    def at_most(self, input_tokens: int, output_tokens: int) -> Decimal:
        """The cost whatever the server's cache does."""
        return max(
            self.of(input_tokens, output_tokens),
            self.of(input_tokens, output_tokens, cached=input_tokens),
            self.of(input_tokens, output_tokens, written=input_tokens),
        )


class ModelSettings(Model):
    """An OpenAI-compatible chat model that can call tools."""

    base_url: Endpoint = Field(alias="baseURL")
    """The API's address, up to and including /v1. A query in it is sent with each request."""
    name: str = Field(min_length=1)
    """The model's name at that server."""
    api: Literal["chat", "responses"] = "chat"
    """chat: chat completions. responses: OpenAI's Responses API, which its current models need for tools."""
    stream: bool = False
    """Have replies streamed, so that no proxy cuts a long one for its silence."""
    api_key_secret: SecretKey | None = None
    """The API key, in the task's namespace."""
    context_tokens: int = Field(default=32_000, ge=4096)
    """The context window. A request and the room for its reply fit in it."""
    timeout: Duration = "5m"
    """The longest that one call may take."""
    retry_for: Duration = "5m"
    """How long to keep retrying a server that is busy or down."""
    parameters: dict[str, JsonValue] = {}
    """Sent with each request, under these very names."""
    price: Price | None = None
    """Needed for cost budgets and for the cost in status."""

    @model_validator(mode="after")
    def _leaves_the_request_alone(self) -> Self:
        ours = _RESERVED_PARAMETERS | (_RESERVED_FOR_RESPONSES if self.api == "responses" else set())
        if reserved := sorted(ours & self.parameters.keys()):
            raise ValueError(f"parameters may not set {', '.join(reserved)}")
        return self


class StageModels(Model):
    """Other models for some stages. Each is a whole model, and takes no field from `model`."""

    write: ModelSettings | None = None
    """Writes and mends the report. By default, `model`."""
    judge: ModelSettings | None = None
    """Judges the citations. By default, `model`."""


class SearchSettings(Model):
    """The web search service."""

    provider: Literal["ddgs", "searxng", "tavily"] = "ddgs"
    """ddgs needs no key and suits a trial; use searxng or tavily in production."""
    url: Endpoint | None = None
    """The service's address. Required for searxng."""
    api_key_secret: SecretKey | None = None
    """The API key, in the task's namespace. Tavily needs one."""
    requests_per_second: float | None = Field(default=None, ge=0.01, le=1000)
    """The most searches that one runner starts in a second. After a 429 it paces itself anyway."""

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.provider == "searxng" and not self.url:
            raise ValueError("the searxng provider needs a url")
        return self


class FetchSettings(Model):
    """Which pages the runner may read."""

    allow_private: list[Annotated[str, AfterValidator(_network)]] = []
    """CIDRs that may be read although they are not public."""


class McpServer(Model):
    """An MCP server that speaks Streamable HTTP."""

    url: Endpoint
    """Its endpoint, which mostly ends in /mcp."""
    description: Annotated[str, Field(max_length=1000)] = ""
    """What it holds. The model is told this."""
    token_secret: SecretKey | None = None
    """A bearer token, in the task's namespace. All who use the profile share it."""
    tools: list[Annotated[str, Field(min_length=1, max_length=128)]] = Field(min_length=1, max_length=32)
    """The tools that the model may call. List only those that change nothing."""
    timeout: Duration = "60s"
    """The longest that one call may take."""


class CitationSettings(Model):
    """How citations are checked."""

    judge: bool = True
    """After the checks in code, have the model judge whether each passage supports its claim."""


class BudgetSettings(Model):
    budget: Budget = Field(default_factory=Budget)
    """Steps, tokens, cost and time, as in a task."""


class NotifySettings(Model):
    """A receiver that is told when a task finishes or awaits approval."""

    format: Literal["standard", "slack"] = "standard"
    """standard: signed Standard Webhooks. slack: a short message for a Slack incoming webhook."""
    url: Endpoint | None = Field(default=None, repr=False)
    """Where to post. Give this or urlSecret."""
    url_secret: SecretKey | None = None
    """The URL, in the operator's namespace. Prefer this for Slack, whose URL is all it takes to post."""
    signing_secret: SecretKey | None = None
    """The signing key (whsec_…), in the operator's namespace. Required, except for Slack."""

    @model_validator(mode="after")
    def _can_post(self) -> Self:
        if (self.url is None) == (self.url_secret is None):
            raise ValueError("give either url or urlSecret")
        if self.format == "standard" and self.signing_secret is None:
            raise ValueError("signingSecret is required, unless the format is slack")
        return self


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
    models: StageModels = Field(default_factory=StageModels)
    """Other models for writing and judging. All spend from the task's one budget."""
    search: SearchSettings = Field(default_factory=SearchSettings)
    """The web search service."""
    fetch: FetchSettings = Field(default_factory=FetchSettings)
    """Which pages the runner may read."""
    citations: CitationSettings = Field(default_factory=CitationSettings)
    """How citations are checked."""
    mcp: dict[str, McpServer] = {}
    """MCP servers, which a task chooses by name in sources.use."""

    @model_validator(mode="after")
    def _tells_its_servers_apart(self) -> Self:
        if not all(len(name) <= 32 and re.fullmatch(SOURCE_NAME, name) for name in self.mcp):
            raise ValueError("an MCP server's name is up to 32 small letters and digits, with - or _ between")
        if WEB in self.mcp:
            raise ValueError(f"an MCP server may not be named {WEB}, which sources.use takes for the web")
        if len(set(map(token_variable, self.mcp))) < len(self.mcp):
            raise ValueError("the names of two MCP servers differ only in - and _")
        return self

    def unknown_servers(self, sources: Sources | None) -> str | None:
        """Why a task cannot use these sources, or None if it can."""
        unknown = [name for name in (sources.servers if sources else []) if name not in self.mcp]
        known = ", ".join([WEB, *self.mcp])
        return (
            f"sources.use names {', '.join(unknown)}, and the profile has only {known}" if unknown else None
        )

    def models_in_use(self) -> dict[str, ModelSettings]:
        """The models that a run calls, by their paths in the profile."""
        judge = self.models.judge if self.citations.judge else None
        named = {"model": self.model, "models.write": self.models.write, "models.judge": judge}
        return {path: model for path, model in named.items() if model}

    def key_secrets(self) -> dict[str, SecretKey]:
        """The Secrets that a runner needs, by the environment variable that carries each."""
        services: dict[str, ModelSettings | SearchSettings] = {**self.models_in_use(), "search": self.search}
        keys = {KEY_VARIABLES[path]: it.api_key_secret for path, it in services.items() if it.api_key_secret}
        return keys | {
            token_variable(name): it.token_secret for name, it in self.mcp.items() if it.token_secret
        }

    def missing_prices(self) -> str:
        return " and ".join(
            f"{path}.price" for path, model in self.models_in_use().items() if not model.price
        )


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
        if (missing := self.missing_prices()) and (self.defaults.budget.cost or self.limits.budget.cost):
            raise ValueError(f"a cost in defaults or limits needs {missing}")
        return self

    def refusal(self, asked: Budget | None) -> str | None:
        """Why a task may not have this budget, or None if it may."""
        if asked is None:
            return None
        if asked.cost is not None and (missing := self.missing_prices()):
            return f"budget.cost needs a price: set {missing} in the profile, or budget tokens instead."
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
