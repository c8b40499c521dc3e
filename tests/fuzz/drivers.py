"""Give a parser that needs more than one text the rest of its arguments."""

import contextlib
import json

from research_cli.planning import plan_file
from research_core.api.evidence import Claim, Evidence
from research_core.api.profile import ModelSettings
from research_core.kube.plans import EditablePlan
from research_core.report import render_report
from research_core.report.mending import ClaimTexts, MendedDraft
from research_core.report.reader import markers
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.known_sources import KnownSources
from research_runner.agent import notes
from research_runner.agent.writing import draft_sections
from research_runner.checks import facts, numbers
from research_runner.journal.researcher import Researcher
from research_runner.model import chat_api, refusals, responses_api, text_calls
from research_runner.model.client import Response
from research_runner.passages import Index
from research_runner.tools.registry import TOOLS
from tests.support.reports import parse, published

URLS = {"https://a.example/": 1, "https://b.example/": 2}
SPECS = [tool.spec for tool in TOOLS]


def report(text):
    published(parse(text, URLS))


def mending(text):
    draft = parse(f"Cats purr [1]. Dogs bark [2].\n\n{text}", URLS)
    replacement = ClaimTexts(draft).replacement(1, text, KnownSources(URLS))
    removed = dict.fromkeys(it.id for it in draft.statements[2::2])
    published(MendedDraft(draft, {**removed, 1: replacement}))


def stored_report(text):
    claims = [Claim(text=it, sources=[1], verdict="unsupported") for it in ("Cats purr.", text[:40], text)]
    render_report(text, Evidence(claims=claims))


def citations(text):
    for match in markers.MARKER.finditer(text):
        markers.cited_by(match, {1, 2})
    markers.label_ids(text, {1, 2})


def calls(text):
    text_calls.calls_in_text(text, SPECS)
    text_calls.looks_like_a_call(text, SPECS)
    text_calls.without_calls(text)
    text_calls.argument_in(text)


def refusal(text):
    settings = ModelSettings(base_url="http://127.0.0.1/v1", name="m")
    for status, body in [(400, text), (429, {"error": {"message": text}}), (200, _decoded(text))]:
        refusals.classify(Response(status, body, text, error=chat_api.error_in(body)), settings)


def chat_stream(text):
    """Each few characters are an event, as text and as a call's arguments."""
    deltas = (
        {"content": piece, "tool_calls": [{"index": 0, "function": {"name": "a", "arguments": piece}}]}
        for piece in (text[at : at + 8] for at in range(0, len(text), 8))
    )
    stream(chat_api, [{"choices": [{"delta": delta}]} for delta in deltas])


def responses_stream(text):
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    items = [message, {"type": "function_call", "name": "a", "arguments": text}]
    events = [{"type": "response.output_item.done", "item": item} for item in items]
    stream(responses_api, [*events, {"type": "response.completed", "response": {}}])


def stream(api, events):
    api.read(api.assemble(events, closed=True))


def figures(text):
    """As a claim, and as the page that it is looked up in."""
    found = facts.of(text)
    Index(text, found.terms | facts.of("About 3,800 of version 3.1, in 1.5 s.").terms)
    numbers.missing(DraftClaim(1, text, (1,), (), None), found.numbers, set(), "Of 12 and 500?")


def research_notes(text):
    notes.without(text, Researcher(id=0, question=None, labels=dict(URLS)), ["https://b.example/"])


def sections_of_a_draft(text):
    for section in draft_sections.split(text):
        draft_sections.name_of(section.heading)
    draft_sections.only_new(text, "Cats purr.")


def plan(text):
    with contextlib.suppress(plan_file.UnreadableError):
        plan_file.read(text.encode(), EditablePlan())


def _decoded(text):
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
