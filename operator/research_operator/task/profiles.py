"""Whether a task may use its profile, and which budget is in force."""

from research_core.api.budget import Budget
from research_core.api.profile import Profile
from research_core.api.reasons import Reason
from research_operator.task import states
from research_operator.task.observed import Observed
from research_operator.task.states import TaskState


def profile(seen: Observed) -> Profile | None:
    found = seen.settings.profiles.get(seen.task.spec.profile)
    return found if found and _allows(found, seen.task.metadata.namespace) else None


def unusable(seen: Observed) -> TaskState | None:
    name, namespace = seen.task.spec.profile, seen.task.metadata.namespace
    if profile(seen):
        return unpriced(seen) or _lacks_a_server(seen)
    if name in seen.settings.profiles:
        message = f"The profile {name} is not open to this namespace. Add it to profiles.{name}.namespaces."
        return states.stalled(Reason.PROFILE_NOT_ALLOWED, message)
    others = ", ".join(other for other, it in seen.settings.profiles.items() if _allows(it, namespace))
    message = f"There is no profile {name}. Add it to the Helm values"
    message += f", or create the task again with one of: {others}." if others else "."
    return states.stalled(Reason.PROFILE_NOT_FOUND, message)


def unpriced(seen: Observed) -> TaskState | None:
    """The budget in force has a cost, and a new runner could not count it."""
    allowed, in_force = profile(seen), budget(seen)
    if not (allowed and in_force and in_force.cost and (missing := allowed.missing_prices())):
        return None
    message = (
        f"The task has a cost budget, and the profile {seen.task.spec.profile} no longer has {missing}, so "
        "no runner starts. Set that again in the Helm values, or remove spec.budget.cost."
    )
    return states.stalled(Reason.PRICE_MISSING, message)


def budget_refusal(seen: Observed) -> str | None:
    allowed = profile(seen)
    return allowed.refusal(seen.task.spec.budget) if allowed else None


def budget(seen: Observed) -> Budget | None:
    """The budget in force. After a refused edit that is the last accepted one; None if none ever was."""
    accepted = seen.task.status.budget
    if accepted is None and seen.thread and seen.thread.spec.epoch:  # the status was lost
        accepted = seen.thread.spec.budget
    if (allowed := profile(seen)) is None:
        return accepted
    if budget_refusal(seen) is None:
        return allowed.budget_for(seen.task.spec.budget)
    return allowed.budget_for(accepted) if accepted else None


def _lacks_a_server(seen: Observed) -> TaskState | None:
    allowed, name = profile(seen), seen.task.spec.profile
    if not (allowed and (problem := allowed.unknown_servers(seen.sources))):
        return None
    message = f"{problem}. Correct spec.sources.use, or add it to profiles.{name}.mcp in the Helm values."
    return states.stalled(Reason.MCP_SERVER_NOT_FOUND, message)


def _allows(profile: Profile, namespace: str) -> bool:
    return not profile.namespaces or namespace in profile.namespaces
