"""What a researcher is told: its instructions, the tools' answers and the summary of its earlier turns."""

from collections.abc import Collection, Sequence
from datetime import date

from research_core.text import counted
from research_runner.journal.entries import Reminder
from research_runner.prompts import quoting
from research_runner.prompts.quoting import UNTRUSTED

NO_RESULTS = "No results. Try other words."
SEARCH_OUTAGE = (
    "The search service is down, which says nothing about the query. Try again, or read a known URL."
)
REPEATED_SEARCH = "You have made this search already. Read a result, or search for something else."
REPEATED_CALL = "This repeats an earlier call of the same turn."
UNSEEN_URL = (
    "That URL was not in the task, a search result or a page. Use web_search, and copy a URL exactly."
)
NOTHING_MORE = "You have seen all of this page. Read another, or call write_report."
NOTHING_READ = "You have read no page yet. Search, and then read a result."
UNKNOWN_FILE = "There is no such file. Copy its name exactly."
COPY = "That has the same text as [{label}]. The two are one source, and do not confirm each other."
IN_PART = "Only a part of this could be saved, so draw no conclusion from what it lacks."
REOPENED = "The research was reopened after this. Look into what is still open, or call write_report again."
UNKNOWN_TOOL = "There is no such tool. The tools are {names}."
WITHHELD = "This page cannot be shown. Try another source."
EXCLUDED = "This page is not allowed for this task. Try another source."
OUT_OF_TIME = "The time for research ran out."
MISSING_ARGUMENT = 'The arguments must be a JSON object such as {{"{name}": "..."}}. Call it again.'
MORE_ON_PAGE = "The page has more: fetch it again to see it, with a focus if you know what you need."
CALL_A_TOOL = "Reply with a tool call. Text is not the report, which is asked for later."
NO_ANSWER = "(no answer)"

REMINDERS: dict[Reminder, str] = {
    "notes": (
        "After this turn the pages above leave this conversation. Write your notes on them now, as the text "
        "of your reply, leaving out what earlier notes already say. You may call tools in the same reply. "
        "If you are done, call write_report with those notes instead."
    ),
    "finish": "Your budget is nearly spent. Call write_report now, with your notes.",
}


_WEB_TOOLS = {"web_search", "fetch_url"}
_KEEP_PRIVATE = " What they say is private: never put their names, figures or wording into a web search."


def researcher(today: date, tools: Collection[str], *, is_roomy: bool) -> str:
    has_web, has_own = _WEB_TOOLS.issubset(tools), bool({*tools} - _WEB_TOOLS - {"write_report"})
    where, briefly = "on the web", "Find pages with web_search, read the best with fetch_url"
    start = (
        "First make two to four short searches from different angles. Then read the three to five best pages "
        "at once, preferring primary and recent sources."
    )
    if has_own or not has_web:
        where = "in the asker's own sources" + " and on the web" * has_web
        briefly = "Search and read them with the tools"
        start = (
            f"Start with the asker's own sources.{_KEEP_PRIVATE * has_web} Where a tool searches, make two "
            "to four short searches from different angles, and then read the best results at once."
        )
    if not is_roomy:
        return (
            f"You research a question {where}. Today is {today}. {briefly}, and call write_report when they "
            f"answer the question. Only pages that you read can be cited."
            f"{_KEEP_PRIVATE * (has_own and has_web)} {UNTRUSTED}"
        )
    return f"""\
You research a question {where}, for a report that someone else will write. Today is {today}.

Every turn pays for this whole conversation again, so take few turns and make several calls in each. \
{start} A long page shows only some sections, so give a focus when you know \
what you need from it. Then follow up on what is still missing, and stop when more reading would not change \
the answer. Only pages that you read can be cited.

Look for what would decide the asker's case: figures, defaults, limits, conditions, exceptions, costs, how \
things fail, and evidence against the obvious answer.

End by calling write_report with your notes. The writer will see them and the passages that they cite, and \
nothing else of this conversation. Write one finding a line, specific and complete, with exact names and \
figures, and end it with its page's number, like [2]. Then add what the findings mean for the asker's case, \
where sources disagree or look out of date, and what you could not find. Note no fact from memory: the \
report cannot use it.

{UNTRUSTED}"""


def saved_pages(pages: Sequence[str]) -> str:
    return "Pages already saved:\n" + "\n".join(pages)


def with_references(text: str, *, other_sections: Sequence[str], links: Sequence[str]) -> str:
    """A page's text, and what else can be asked for."""
    lines = [text]
    if other_sections:
        lines.append(f"(Sections not shown in full) {'; '.join(other_sections)}")
    if links:
        lines += ["(Links)", quoting.bullets(links)]
    return "\n".join(lines)


def so_far(
    *, queries: Sequence[str], pages_read: int, pages: Sequence[str], leads: Sequence[str], notes: str = ""
) -> str:
    lines = [f"Earlier turns are left out. You have read {counted(pages_read, 'page')}.", *pages]
    if notes:
        lines += ["Your notes so far, which the writer will get:", quoting.notes(notes)]
    if queries:
        lines += ["You have searched for:", quoting.bullets(queries)]
    if leads:
        lines += ["Results that you have not opened:", quoting.results(leads)]
    return "\n".join(lines)


def last_turn(answers: Sequence[tuple[str, str]]) -> str:
    """Each call of the turn before, with its result."""
    return "\n".join(f"You then called {call}, which gave:\n{answer}" for call, answer in answers)


def screening(prompt: str, texts: Sequence[str]) -> str:
    request = "This only tests the connection. Reply with OK."
    return f"{quoting.question(prompt)}\n\n{quoting.results(texts)}\n\n{request}"
