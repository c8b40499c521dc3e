"""Progress on a terminal: one small picture, redrawn in place."""

import sys
from datetime import UTC, datetime, timedelta

from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from research_cli.progress.watched import WatchedTask
from research_cli.terminal import VERDICT_STYLES, Terminal, line
from research_core.api.status import Phase

_MOST_ACTIONS = 8
_OTHER_LINES = 12  # the most that the rest of the picture usually takes
_MARKS = {
    Phase.SUCCEEDED: ("✓", "green"),
    Phase.PARTIAL: ("◐", "yellow"),
    Phase.FAILED: ("✗", "red"),
    Phase.SUSPENDED: ("‖", "yellow"),
    Phase.AWAITING_APPROVAL: ("?", "yellow"),
}


class LiveView:
    def __init__(self) -> None:
        self._terminal = Terminal(sys.stderr)
        self._state: WatchedTask | None = None
        self._plan_above: list[str] = []
        """The last plan that was too tall for the picture, and was printed above it."""
        self._spinner = Spinner("dots", style="cyan")
        self._live = Live(
            console=self._terminal, get_renderable=self._picture, refresh_per_second=6, redirect_stdout=False
        )

    def show(self, state: WatchedTask) -> None:
        self._state = state
        if state.phase is Phase.AWAITING_APPROVAL and state.plan_lines() != self._plan_above:
            self._print_a_tall_plan(state)
        for problem in state.new_problems():  # above the picture, where any number of them fits and stays
            self._terminal.print(line(problem, "yellow"))
        self._live.start(refresh=True)

    def _print_a_tall_plan(self, state: WatchedTask) -> None:
        """A plan must be read whole to be approved, and the picture cannot scroll."""
        plan = _plan(state, wrap=True)
        if plan and len(self._terminal.render_lines(plan)) + _OTHER_LINES > self._terminal.height:
            self._plan_above = state.plan_lines()
            self._terminal.print(Group(Text("Plan", "bold"), plan, ""))

    def close(self) -> None:
        if self._live.is_started:
            self._live.stop()
            self._terminal.line()

    def _picture(self) -> RenderableType:
        if (state := self._state) is None:
            return ""
        approving = state.phase is Phase.AWAITING_APPROVAL
        plan = None if state.plan_lines() == self._plan_above else _plan(state, wrap=approving)
        plan_height = len(self._terminal.render_lines(plan)) if plan else 0
        actions = [(str(step.step), line(action)) for step in state.steps for action in step.actions]
        room = max(1, min(_MOST_ACTIONS, self._terminal.height - _OTHER_LINES - plan_height))
        notes = [
            line(state.changes(), "green" if state.nothing_changed else "bold"),
            line(state.explanation(), "red" if state.stalled else "" if state.nothing_changed else "yellow"),
            line(state.refusal, "red"),
            line(state.advice(), "bold"),
            line(state.outage and f"Still trying: {state.outage}", "red"),
        ]
        sections = [
            plan,
            None if approving else _list(actions[-room:], wrap=False),
            _totals(state),
            Group(*filter(None, notes)) if any(notes) else None,
        ]
        question = line(state.task.question, "italic")
        question.no_wrap, question.overflow = True, "ellipsis"
        return Group(
            self._headline(state),
            Padding(question, (0, 0, 0, 2), expand=False),
            *(Padding(section, (1, 0, 0, 2), expand=False) for section in sections if section),
        )

    def _headline(self, state: WatchedTask) -> Text:
        status = state.task.status
        symbol, colour = _MARKS.get(state.phase, ("!", "red") if state.stalled else ("", "cyan"))
        mark = Text(symbol, colour) if symbol else self._spinner.render(self._terminal.get_time())
        assert isinstance(mark, Text)
        facts = []
        if state.phase is Phase.RUNNING and state.progress.stage:
            facts.append(str(state.progress.stage))
        if status.attempts > 1:
            facts.append(f"attempt {status.attempts}")
        if status.start_time:
            elapsed = (status.completion_time or datetime.now(UTC)) - status.start_time
            facts.append(str(timedelta(seconds=max(0, int(elapsed.total_seconds())))))
        name = line(state.task.metadata.name, "bold")
        detail = "".join(f" · {fact}" for fact in facts)
        return Text.assemble(mark, " ", name, "  ", (str(state.phase), colour), (detail, "dim"))


def _plan(state: WatchedTask, *, wrap: bool) -> Group | None:
    status = state.task.status
    questions = _list([(f"{n}.", line(part)) for n, part in enumerate(status.plan or [], 1)], wrap=wrap)
    rows = [("" if n else "Assumes", line(part)) for n, part in enumerate(status.assumptions or [])]
    if status.outline:
        rows.append(("Outline", Text(" · ").join(map(line, status.outline))))
    details = _list(rows, wrap=wrap)
    return Group(questions, *(("", details) if details else ())) if questions else None


def _list(rows: list[tuple[str, Text]], *, wrap: bool) -> Table | None:
    table = Table.grid(padding=(0, 1), expand=True)
    table.add_column(justify="right", style="dim", no_wrap=True)
    table.add_column(no_wrap=not wrap, overflow="fold" if wrap else "ellipsis", ratio=1)
    for row in rows:
        table.add_row(*row)
    return table if rows else None


def _totals(state: WatchedTask) -> Text:
    totals = Text(" · ", "dim").join(Text(part) for part in state.spending())
    if verdicts := state.verdicts():
        counts = (Text(text, VERDICT_STYLES.get(name, "dim")) for name, text in verdicts)
        return Text.assemble(totals, "\nClaims: ", Text(", ").join(counts))
    return totals
