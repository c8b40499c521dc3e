"""`research-runner probe`: try what a task needs, from where a task runs, and say what to change."""

import asyncio
import logging
from collections.abc import Awaitable
from itertools import starmap

import psycopg

from research_core import logs, redaction
from research_core.api.budget import seconds
from research_core.api.launch import PROBE_SECONDS, Exit, ExitNote, Launch
from research_core.api.profile import RunnerProfile
from research_core.api.status import Check
from research_core.store.outages import Cause, Outage
from research_core.store.retry import RetryPolicy, describe
from research_core.store.thread import holder
from research_core.store.transactions import Fence, Fenced
from research_core.text import counted, one_line
from research_runner import keys, termination
from research_runner.errors import RunFailed
from research_runner.journal.postgres import connect
from research_runner.model.client import Client, Received, Unreachable
from research_runner.model.messages import Message, Reply, Request
from research_runner.model.refusals import Busy, Unwanted, classify
from research_runner.tools.search import SearchOutage, SearchRefused, create_search
from research_runner.tools.urls import DomainRules
from research_runner.tools.web_search import WebSearch

log = logging.getLogger(__name__)

_QUERY = "PostgreSQL idle sessions"
_MESSAGES = (
    Message("system", "You are being tested. Call the tool web_search once, and write nothing else."),
    Message("user", f"Question: {_QUERY}"),
)
_MOST_SERVER_CHECKS = 6  # with their remedies, more would not fit the termination message
_EGRESS = "networkPolicy, and any proxy in the profile's pod.env"
_DATABASE_REMEDIES = {
    Cause.UNREACHABLE: (
        "The operator reaches it, and runners do not. In the Helm values, check networkPolicy, and that the "
        "host in `database` is a full name that resolves in this namespace."
    ),
    Cause.REFUSED: (
        "Let the roles research_* log in, in pg_hba.conf and at any pooler, "
        "or set database.isolation: shared in the Helm values."
    ),
}


class _Failed(Exception):
    def __init__(self, detail: str, remedy: str) -> None:
        self.detail, self.remedy = detail, remedy


async def run(launch: Launch, database_url: str) -> int:
    logs.configure(launch.log_format)
    profile = launch.profile
    servers = asyncio.create_task(_servers(profile))
    checks = await asyncio.gather(
        _check("login", _database(launch, database_url), "database"),
        *(
            _check(path, _model(profile, path), f"the profile's {path}.baseURL")
            for path in profile.models_in_use()
        ),
        _check("search", _search(profile), "the profile's search.url"),
    )
    termination.write(ExitNote(checks=[*checks, *await servers]))
    return Exit.STOPPED


async def _check(name: str, trial: Awaitable[str], setting: str) -> Check:
    remedy = None
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            detail = await trial
    except _Failed as failure:
        detail, remedy = failure.detail, failure.remedy
    except TimeoutError:
        detail, remedy = f"No answer came in {PROBE_SECONDS}s.", f"Check {setting}, {_EGRESS}."
    except Exception as error:  # one broken trial must not hide what the others found
        log.exception("trying %s failed", name)
        detail, remedy = f"{type(error).__name__}: {describe(error)}", f"Check {setting}."
    return _logged(Check(name=name, result="failed" if remedy else "ok", detail=detail, remedy=remedy))


def _logged(check: Check) -> Check:
    detail = one_line(redaction.redact(check.detail), 800)
    log.info("%s: %s", check.name, detail)
    return check.model_copy(update={"detail": detail})


async def _servers(profile: RunnerProfile) -> list[Check]:
    if not profile.mcp:
        return []
    from research_runner.tools.mcp.trial import try_server

    checks = list(map(_logged, await asyncio.gather(*starmap(try_server, profile.mcp.items()))))
    if len(checks) <= _MOST_SERVER_CHECKS:
        return checks
    failed = [check for check in checks if check.remedy]
    shown, others = failed[: _MOST_SERVER_CHECKS - 1], failed[_MOST_SERVER_CHECKS - 1 :]
    detail = f"{len(checks) - len(failed)} of {len(checks)} MCP servers work."
    if not others:
        return [*shown, Check(name="mcp", result="ok", detail=detail)]
    detail += f" These fail too: {', '.join(check.name.removeprefix('mcp.') for check in others)}."
    return [
        *shown,
        Check(name="mcp", result="failed", detail=detail, remedy="Mend those above, and probe again."),
    ]


async def _database(launch: Launch, url: str) -> str:
    fence = Fence(launch.thread_id, launch.epoch)
    try:
        async with connect(url, RetryPolicy(deadline=5)) as database:
            await holder.take(database, fence, silent_for=0)
            await holder.let_go(database, fence, seconds=0)
    except psycopg.Error as error:
        outage = Outage.of(error)
        raise _Failed(outage.detail, _DATABASE_REMEDIES.get(outage.cause, outage.cause.remedy)) from None
    except Fenced:
        remedy = "Have the pooler keep each client's own role, or set database.isolation: shared."
        raise _Failed("A runner logs in, and cannot see its own thread.", remedy) from None
    return "A runner logs in to Postgres and writes its thread."


async def _model(profile: RunnerProfile, path: str) -> str:
    """Only `model` researches, so the others may do without tools."""
    name, needs_tools = profile.models_in_use()[path].name, path == "model"
    try:
        reply = await _ask(profile, path, Request(_MESSAGES, [WebSearch.spec]))
    except _Failed:
        if needs_tools:
            raise
        reply = await _ask(profile, path, Request(_MESSAGES))
    if reply.calls:
        return f"{name} called a tool."
    if reply.cut_off:
        raise _Failed(
            f"{name} was cut off before it answered.",
            f"Raise the output limit in the profile's {path}.parameters.",
        )
    if needs_tools:
        remedy = f"Turn on tool calling at its server, or change the profile's {path}.name."
        raise _Failed(f"{name} called no tool. It said: {one_line(reply.text or reply.refusal, 150)}", remedy)
    return f"{name} answers. It called no tool, and needs none for its work."


async def _ask(profile: RunnerProfile, path: str, request: Request) -> Reply:
    settings, unwanted = profile.models_in_use()[path], list[str]()
    at_server = f"Check the profile's {path}.baseURL"
    try:
        client = Client(settings, keys.model_key(profile, path))
        while True:
            async with asyncio.timeout(seconds(settings.timeout)):
                response = await client.send(request, settings.parameters, Received(), without=unwanted)
            if response.reply:
                return response.reply
            match classify(response, settings, path, client.optional_fields.keys() - unwanted):
                case Unwanted(field):
                    unwanted.append(field)
                case RunFailed() as failure:
                    raise failure
                case Busy(cause):
                    raise _Failed(cause, f"{at_server}, and that server's load and rate limits.")
                case _:
                    remedy = f"Lower the output limit in the profile's {path}.parameters."
                    raise _Failed("The server finds even a short request too long.", remedy)
    except RunFailed as failure:
        remedy, found, answer = failure.message.partition(" The model server answered")
        raise _Failed(found.lstrip() + answer or remedy, remedy) from None
    except Unreachable as error:
        raise _Failed(f"The model server cannot be reached: {error}", f"{at_server}, {_EGRESS}.") from None
    except TimeoutError:
        raise _Failed(
            f"No reply came in {settings.timeout}.", f"{at_server}, or raise {path}.timeout."
        ) from None


async def _search(profile: RunnerProfile) -> str:
    settings = profile.search
    keys.hide_login(settings.url)
    remedy = "Check the profile's search.provider, search.url and search.apiKeySecret"
    try:
        search = create_search(
            provider=settings.provider,
            url=settings.url,
            api_key=keys.key("search"),
            domains=DomainRules([], []),
            max_age=None,
        )
        results = await search.search(_QUERY)
    except SearchRefused as refusal:
        raise _Failed(str(refusal), f"{remedy}.") from None
    except SearchOutage as outage:
        raise _Failed(str(outage), f"{remedy}, {_EGRESS}.") from None
    if not results:
        # An index of a company's own pages may well have nothing on it.
        return f"{settings.provider} answers, with no result for “{_QUERY}”."
    return f"{settings.provider} gave {counted(len(results), 'result')}."
