"""Write a notification as a message for a Slack incoming webhook.

Slack can escape only &, < and >. It also finds mentions, links and emoji in bare text, and its other marks
have no escape at all. So every text that we did not write goes through `inert`.
"""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote

from research_core.api.changes import Change, Changes
from research_core.api.names import SCHEDULE_LABEL
from research_core.api.status import Phase
from research_core.api.task import ResearchTask
from research_core.text import one_line

_MOST_CHANGES, _MOST_SOURCES, _MOST_QUESTIONS = 3, 2, 10
_ZERO_WIDTH_SPACE = "\u200b"
_PARSED_WITH_WHAT_FOLLOWS = re.compile(
    r"""
    @ | \#(?=\w)                          # a mention, an e-mail address or a channel
    | :(?=[^\s\d]) | (?<!\d):(?=\d)       # a URL's scheme or an emoji, but not 10:30
    | [.\u3002](?=[^\W\d]{2}|[^\W\d]\d)   # a domain, but not 3.14
    """,
    re.VERBOSE,
)
# Within a word, as in idle_timeout, an underscore starts no italics.
_LOOSE_UNDERSCORE = re.compile("(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_REPLACEMENTS = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        "`": "'",
        "*": "\N{ASTERISK OPERATOR}",
        "~": "\N{TILDE OPERATOR}",
    }
)


def inert(text: str, limit: int = 200) -> str:
    """One line that reads as the text does, and in which Slack finds no mention, link or markup."""
    line = _PARSED_WITH_WHAT_FOLLOWS.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", one_line(text, limit))
    return _LOOSE_UNDERSCORE.sub("\N{MODIFIER LETTER LOW MACRON}", line).translate(_REPLACEMENTS)


def payload(task: ResearchTask, phase: Phase, changes: Changes | None, gateway_url: str | None) -> bytes:
    """Without `changes`, the message has only their counts."""
    lines = [
        f"*{_headline(task, phase, changes)}:* {inert(task.question, 300)}",
        *(_result(task, changes) if phase.finished else _plan(task)),
        _footer(task, phase, gateway_url),
    ]
    return json.dumps({"text": "\n".join(lines), "unfurl_links": False, "unfurl_media": False}).encode()


def _headline(task: ResearchTask, phase: Phase, changes: Changes | None) -> str:
    counts = task.status.changes
    if not phase.finished:
        return "Awaits approval" if task.spec.is_refresh else "Plan awaits approval"
    if phase is Phase.FAILED:
        return "Refresh failed" if task.spec.is_refresh else "Research failed"
    if phase is Phase.PARTIAL:
        return "Report cut short"
    if counts is None:
        return "Report ready"
    if changes and not changes.is_refresh:
        return "Report reissued"
    if counts.altered:
        return "Report changed"
    return "Report not fully checked" if counts.unchecked else "No claim changed"


def _plan(task: ResearchTask) -> Iterator[str]:
    yield from (f"• {inert(question)}" for question in (task.status.plan or [])[:_MOST_QUESTIONS])


def _result(task: ResearchTask, changes: Changes | None) -> Iterator[str]:
    status = task.status
    if status.phase is not Phase.SUCCEEDED:
        yield inert(f"{status.reason}: {status.message or ''}", 400)
    if status.changes is None:
        if (cited := status.citations) and cited.total:
            yield f"Claims: {cited.total} checked, {cited.unsupported} unsupported."
    elif counts := status.changes.in_words():
        yield f"Claims: {counts}."
    if changes is None:
        return
    from research_core.report.changes import state_of  # it brings the Markdown reader, which is slow to load

    listed = [it for it in changes.claims if it.kind != "unchecked"][:_MOST_CHANGES]
    yield from map(_change, listed)
    if listed and (rest := changes.counts.altered - len(listed)) > 0:
        yield f"• and {rest} more"
    lost = [it for it in changes.sources if it.is_news]
    yield from (f"• Source {inert(it.title or it.url, 100)}: {state_of(it)}" for it in lost[:_MOST_SOURCES])
    if rest := len(lost[_MOST_SOURCES:]):
        yield f"• and {rest} more that could not be used"
    if changes.unjudged:
        yield f"Claims whose source changed, and on which the judge gave no verdict: {changes.unjudged}."
    if changes.failed_searches:
        yield f"Searches that could not be repeated: {len(changes.failed_searches)}."


def _change(change: Change) -> str:
    if change.kind == "added":
        return f"• Added: {inert(change.after)}"
    if change.kind == "removed":
        return f"• Removed: {inert(change.before)}"
    if change.is_unsupported:
        return f"• No longer supported: {inert(change.before)}"
    return f"• Was: {inert(change.before)}\n   Now: {inert(change.after)}"


def _footer(task: ResearchTask, phase: Phase, gateway_url: str | None) -> str:
    namespace, name = task.metadata.namespace, task.metadata.name
    if not phase.finished:
        label, command = (
            "Open the task" if task.spec.is_refresh else "Review the plan",
            "research approve",
        )
    elif phase is Phase.FAILED:
        label, command = "Open the task", "describe researchtask"
    else:
        has_changes = task.status.changes and task.status.changes.in_words()
        label, command = "Open the report", "research changes" if has_changes else "research report"
    schedule = task.metadata.labels.get(SCHEDULE_LABEL)
    origin = f" · schedule {inert(schedule)}" if schedule else ""
    if gateway_url:
        page = quote(f"{gateway_url.rstrip('/')}/namespaces/{namespace}/tasks/{name}", safe=":/%[]")
        return f"<{page}|{label}> · {inert(f'{namespace}/{name}')}{origin}"
    # Slack would link a name such as example.com even in code. A shell drops the backslash.
    word = name.replace(".", "\\.")
    return f"`kubectl {command} {word} -n {namespace}`{origin}"
