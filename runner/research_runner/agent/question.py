"""The task's question, as each stage puts it to the model."""

from research_core.text import one_line
from research_runner.assignment import Assignment
from research_runner.journal.fold import Knowledge
from research_runner.model.size import within
from research_runner.prompts import quoting

_LISTED_FILES = 400  # tokens


def asked(task: Assignment, known: Knowledge, *, part: str | None = None) -> str:
    plan = known.plan
    return quoting.question(
        task.prompt,
        earlier=known.earlier_prompt,
        guidance=plan.edit.guidance.strip() if plan and not plan.refusal else "",
        own_sources=own_sources(task, known),
        assumptions=plan.assumptions if plan else (),
        part=part,
        plan=plan.questions if plan else (),
    )


def own_sources(task: Assignment, known: Knowledge) -> list[str]:
    """A list of the task's servers and files, which tells the model what is there and what was not read."""
    files = [f"the file {one_line(title, 80)}" for title in known.files.values()]
    own = [file for file in known.library.files.values() if file.origin in task.origins]
    copies = [file for file in own if file.url in known.files and not file.title.startswith(file.name)]
    files += [f"the file {one_line(it.name, 80)}, a copy of {one_line(it.title, 80)}" for it in copies]
    unread = [file for file in own if file.why]
    files += [
        f"the file {one_line(it.name, 80)} was not read whole: {one_line(it.why, 160)}" for it in unread
    ]
    listed = within(files, _LISTED_FILES)
    more = [f"and {len(files) - len(listed)} more"] if len(files) > len(listed) else []
    return [*(f"the collection {server}" for server in task.sources.servers), *listed, *more]


def topic(task: Assignment, known: Knowledge) -> str:
    """The words by which passages are ranked."""
    return "\n".join([task.prompt, *(known.plan.questions if known.plan else []), *task.brief.outline])
