"""Three tasks on a stand-in model with a real one's pace, each beside the plain loop."""

import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.workload import BASELINE, DATABASE_SIZE, manual_pages
from research_core.api.profile import Price
from tests.support.analyst import Analyst
from tests.support.local import Local
from tests.support.model import PAGE
from tests.support.paced_model import Pace, PacedModel, Served
from tests.support.postgres import Postgres
from tests.support.processes import run
from tests.support.recording import claims_in
from tests.support.web import StandInWeb

PACE = Pace(first_token=2, tokens_a_second=100)
_PRICE = Price(input="1.00", output="5.00", cached_input="0.10")
_PROMPT = "How does PostgreSQL handle sessions, locks, timeouts, replication and backups?"
_WINDOW = 128_000  # which holds the plain loop's 40 pages


@dataclass(frozen=True)
class _Task:
    name: str
    pages: int
    words: int
    depth: str = "quick"
    time_target: float | None = None
    cost_target: float | None = None


_TASKS = (
    _Task("Quick", pages=2, words=400),
    _Task("Usual", pages=12, words=1200, cost_target=2),
    _Task("Deep", pages=40, words=3000, depth="deep", time_target=0.5, cost_target=1),
)


@dataclass(frozen=True)
class _Run:
    seconds: float
    megabytes: float
    calls: Sequence[Served]


def one_call_a_turn(repeats: int, pace: Pace = PACE) -> Iterator[Figure]:
    return _compare(pace, calls_a_turn=1, has_targets=True)


def several_calls_a_turn(repeats: int, pace: Pace = PACE) -> Iterator[Figure]:
    """As a strong model works. That spares the plain loop more turns than it spares us."""
    return _compare(pace, calls_a_turn=4, has_targets=False)


def _compare(pace: Pace, *, calls_a_turn: int, has_targets: bool) -> Iterator[Figure]:
    with Postgres() as postgres:
        for task in _TASKS:
            ours, plain = (_run(postgres, task, pace, calls_a_turn, is_ours=it) for it in (True, False))
            for measure, unit, of, target in (
                ("time", "s", lambda it: it.seconds, task.time_target),
                ("tokens", "tokens", lambda it: sum(c.input.tokens + c.output for c in it.calls), None),
                ("cost", "cents", lambda it: _cents(it.calls), task.cost_target),
                ("storage", "MB", lambda it: it.megabytes, None),
            ):
                limit = target if has_targets else None
                yield Figure(f"{task.name} task's {measure}", unit, [of(ours)], limit, [of(plain)])
            if task.depth == "deep":
                yield from _in_depth(ours)


def _in_depth(ours: _Run) -> Iterator[Figure]:
    stages = _stages(ours.calls)
    chain = sum(_longest(calls) for calls in stages.values())
    yield Figure("Its time, against its longest chain of model calls", "s", [ours.seconds], 1.2, [chain])
    turns = [it.input for it in stages["research"]]
    resent, cached = sum(it.sent_before for it in turns), sum(it.cached for it in turns)
    yield Figure("Research input sent again and not cached", "tokens", [resent - cached], 0.1, [resent])
    for stage, calls in stages.items():
        yield Figure(f"  {stage}, its part of the chain", "s", [_longest(calls)])
        yield Figure(f"  {stage}, its cost", "cents", [_cents(calls)])


def _run(postgres: Postgres, task: _Task, pace: Pace, calls_a_turn: int, *, is_ours: bool) -> _Run:
    url = postgres.create_database()
    with PacedModel(pace) as model, StandInWeb() as web, tempfile.TemporaryDirectory() as folder:
        model.before = Analyst(web, manual_pages(task.pages), words=task.words, calls_a_turn=calls_a_turn)
        if is_ours:
            local = Local(Path(folder), url, model, web)
            # Cached input counts in full toward a budget, and the plain loop has none.
            local.spec = {
                "prompt": _PROMPT,
                "depth": task.depth,
                "budget": {"steps": 100, "tokens": 2_000_000},
            }
            local.profile["model"]["contextTokens"] = _WINDOW
            command, env = local.command(), local.env
        else:
            command = [sys.executable, "-P", BASELINE]
            env = {"DATABASE_URL": url, "MODEL_URL": model.url, "SEARCH_URL": web.url}
            env |= {"THREAD": "thread", "PROMPT": _PROMPT}
        began = time.perf_counter()
        run(*command, env=env, timeout=3600)
        seconds = time.perf_counter() - began
        assert len(set(web.targets("page"))) == task.pages, "the run did not read every page"
    return _Run(seconds, float(postgres.sql(DATABASE_SIZE, url=url)[0][0]) / 1e6, model.served)


def _cents(calls: Iterable[Served]) -> float:
    return 100 * float(sum(_PRICE.of(it.input.tokens, it.output, cached=it.input.cached) for it in calls))


def _stages(calls: Iterable[Served]) -> dict[str, list[Served]]:
    """Each stage needs the replies of the one before, whatever the order in which the calls were made."""
    stages, judged = defaultdict(list), set[str]()
    for served in calls:
        call, stage = served.call, served.call.kind
        if stage == "judge":
            claims = set(claims_in(call).values())
            look = "second look" if claims & judged else "first look"
            stage = (look if PAGE.search(call.text) else "uncited") + " after mending" * ("mend" in stages)
            judged |= claims
        stages[stage].append(served)
    return dict(stages)


def _longest(calls: Iterable[Served]) -> float:
    """Within a stage only one researcher's turns depend on each other."""
    chains = defaultdict[object, float](float)
    for n, served in enumerate(calls):
        part = re.search(r"^Your part: .*", served.call.text, re.MULTILINE)
        chains[part[0] if part else n] += served.seconds
    return max(chains.values())
