"""Find the question of a listed task whose status lacks it: a brand-new one, or one of release 0.1.0."""

from collections.abc import Iterator
from datetime import UTC, datetime

from research_core.api.status import QUESTION_LENGTH
from research_core.api.task import ResearchTask
from research_core.kube.tasks import is_origin, with_question


class Questions:
    """Pass every listed task to `is_known`. `inherited` then gives the others, with their questions."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[datetime | None, str]] = {}
        self._kept: list[ResearchTask] = []

    def is_known(self, task: ResearchTask) -> bool:
        """Whether the task has its question. If not, it is kept for `inherited`."""
        if question := task.spec.prompt or task.status.question:
            self._known[task.metadata.name] = task.metadata.creation_timestamp, question[:QUESTION_LENGTH]
        else:
            self._kept.append(task)
        return bool(question)

    def inherited(self) -> Iterator[ResearchTask]:
        # Oldest first, since one may go back to another.
        for task in sorted(self._kept, key=lambda it: it.metadata.creation_timestamp or datetime.now(UTC)):
            made, question = self._known.get(task.spec.from_.task if task.spec.from_ else "", (None, ""))
            if question and is_origin(made, task):
                self._known[task.metadata.name] = task.metadata.creation_timestamp, question
                task = with_question(task, question)
            yield task
