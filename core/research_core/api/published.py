"""What the operator publishes in ConfigMaps, for clients that never see the database."""

from datetime import datetime

from research_core.api.base import Model
from research_core.api.profile import SecretKey
from research_core.api.status import Check, Stage


class Step(Model):
    """One checkpoint. history.json is a list of these, oldest first."""

    step: int
    checkpoint_id: str
    time: datetime
    stage: Stage
    """What the agent does next."""
    actions: list[str] = []
    """What the step did: a line for each search, page or model call."""
    tokens: int = 0


class ProfileHealth(Model):
    namespaces: list[str] = []
    secrets: list[SecretKey] = []
    """The Secrets that a task's namespace must hold."""
    mcp_tokens: dict[str, SecretKey] = {}
    """Those of them that hold MCP servers' tokens, by server."""


class Health(Model):
    """health.json, rewritten only when it changes. The Lease shows that the operator is alive."""

    version: str
    lease: str
    database_reachable: bool
    database_message: str = ""
    database_remedy: str = ""
    role_refusal: Check | None = None
    """Why the last try to make a task's role failed."""
    can_probe: bool = False
    watch_namespaces: list[str] = []
    profiles: dict[str, ProfileHealth] = {}
