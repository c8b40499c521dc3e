"""Progress for a log: each change once, on a line of its own."""

from research_cli.output import remark
from research_cli.progress.watched import WatchedTask
from research_core.text import one_line


class Lines:
    def __init__(self) -> None:
        self._said: dict[str, list[str]] = {}
        self._checkpoints: set[str] = set()

    def show(self, state: WatchedTask) -> None:
        name, status = state.task.metadata.name, state.task.status
        self._say("outage", [f"Still trying: {state.outage}"] if state.outage else [])
        for step in state.steps:
            if step.checkpoint_id not in self._checkpoints:
                self._checkpoints.add(step.checkpoint_id)
                for action in step.actions:
                    remark(f"  step {step.step}: {one_line(action)}")
        for problem in state.new_problems():
            remark(problem)
        self._say("plan", state.plan_lines())
        self._say("refusal", [state.refusal] if state.refusal else [])

        headline = f"{name}: {state.phase}"
        if state.phase.finished:
            verdicts = [text for _, text in state.verdicts()]
            headline += f" ({', '.join(state.spending() + verdicts)})"
        elif status.attempts > 1:
            headline += f" (attempt {status.attempts})"
        self._say("headline", [f"{headline}. {why}" if (why := state.explanation()) else headline])
        self._say("changes", [changes] if (changes := state.changes()) else [])
        self._say("advice", [advice] if (advice := state.advice()) else [])

    def close(self) -> None:
        """Each line is printed at once, so there is nothing to flush."""

    def _say(self, topic: str, lines: list[str]) -> None:
        if self._said.get(topic) != lines:
            self._said[topic] = lines
            for line in lines:
                remark(one_line(line, 2000))
