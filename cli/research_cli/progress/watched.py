"""What is known of a watched task, put into words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Protocol

from research_cli.counts import summary_of
from research_core.api.published import Step
from research_core.api.reasons import Reason
from research_core.api.status import Citations, Phase, Progress, Usage
from research_core.api.task import ResearchTask
from research_core.kube import plans
from research_core.text import counted, one_line


@dataclass
class WatchedTask:
    task: ResearchTask
    command: Callable[..., str]
    """Spells out a command to suggest."""
    steps: Sequence[Step] = ()
    outage: str = ""
    _told: set[str] = field(default_factory=set)

    @property
    def phase(self) -> Phase:
        return self.task.phase

    @property
    def progress(self) -> Progress:
        return self.task.status.progress or Progress()

    @property
    def history_lags(self) -> bool:
        return self.progress.checkpoint_id != (self.steps[-1].checkpoint_id if self.steps else None)

    @property
    def stalled(self) -> bool:
        return self.task.status.stall is not None

    def plan_lines(self) -> list[str]:
        """The plan for a log or a pipe, with its assumptions and outline."""
        status = self.task.status
        if not status.plan:
            return []
        lines = [f"Plan {n}: {question}" for n, question in enumerate(status.plan, 1)]
        lines += [f"Assumes: {assumption}" for assumption in status.assumptions or []]
        lines += [f"Outline {n}: {heading}" for n, heading in enumerate(status.outline or [], 1)]
        return [one_line(line, 2000) for line in lines]

    def new_problems(self) -> list[str]:
        """The warnings and unread sources that this has not given before."""
        status = self.task.status
        lines = [f"Warning: {warning}" for warning in status.warnings or []]
        lines += [f"Unread: {one_line(it.source)}: {it.why}" for it in status.unread or []]
        new = [line for line in dict.fromkeys(one_line(it, 2000) for it in lines) if line not in self._told]
        self._told.update(new)
        return new

    @property
    def refusal(self) -> str:
        """Why the last edit of the plan was not used."""
        return plans.refusal(self.task)

    def explanation(self) -> str:
        """The operator's message, where it says more than the phase and the advice do."""
        plain = (Reason.RUNNING, Reason.REPORT_READY, Reason.AWAITING_APPROVAL, Reason.SUSPENDED)
        if self.task.status.reason in plain or self.phase is Phase.FAILED:  # a failure is the error line
            return ""
        return self.task.status.message or ""

    def advice(self) -> str:
        """What the user can do, when the task will not get further alone."""
        name = self.task.metadata.name
        match self.phase:
            case Phase.AWAITING_APPROVAL:
                return f"To approve this plan: {self.command('approve', name)} (add --edit to change it)"
            case Phase.SUSPENDED:
                return f"To go on: {self.command('resume', name)}"
            case Phase.PARTIAL:
                return f"To go on with a fresh budget: {self.command('retry', name)}"
            case Phase.FAILED if self.progress.checkpoint_id:
                return f"To go on from its last step: {self.command('retry', name)}"
        if self.task.status.reason in (Reason.DOCUMENT_MISSING, Reason.DOCUMENT_NOT_ALLOWED):
            return "It goes on by itself once that is mended."
        if self.stalled and not self.phase.finished:
            doctor = self.command("doctor", "--profile", self.task.spec.profile)
            return f"It goes on by itself once that is mended. To check the set-up: {doctor}"
        if self.task.status.phase is None:
            return f"Waiting for the operator. If this lasts: {self.command('doctor')}"
        return ""

    def spending(self) -> list[str]:
        status = self.task.status
        progress, usage, budget = self.progress, status.usage or Usage(), status.budget
        limits = budget.wire() if budget else {}
        parts = [
            _count(progress.steps, "step", "steps", limits.get("steps")),
            _count(progress.searches, "search", "searches"),
            _count(progress.pages, "page", "pages"),
            ("~" if usage.estimated else "") + _count(usage.tokens, "token", "tokens", limits.get("tokens")),
        ]
        if cost := Decimal(usage.cost):
            parts.append(f"cost {cost:.4f}" + (f"/{limits['cost']}" if "cost" in limits else ""))
        return parts

    def verdicts(self) -> list[tuple[str, str]]:
        return summary_of(self.task.status.citations or Citations())

    @property
    def nothing_changed(self) -> bool:
        return self.task.status.reason == Reason.NOTHING_CHANGED

    def changes(self) -> str:
        """Empty unless it is a refresh or a reissue."""
        if (counts := self.task.status.changes) is None:
            return ""
        if self.nothing_changed:
            return "Nothing has changed: the report still stands."
        return f"Changes: {counts.in_words() or 'none found'}."


def _count(number: int, one: str, many: str, limit: int | None = None) -> str:
    if limit is not None:
        return f"{number:,}/{limit:,} {many}"
    return counted(number, one, many)


class Display(Protocol):
    def show(self, state: WatchedTask) -> None: ...

    def close(self) -> None: ...
