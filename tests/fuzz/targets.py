"""Every parser that is fuzzed: a function of one text, and the pieces that its inputs are made of."""

from research_core.prose import sentences
from research_runner.agent import plan
from research_runner.agent.writing import asked_length, by_sections, corrections, declining, length
from research_runner.checks import rulings
from research_runner.comparison import Comparison
from research_runner.model import json_repair, markup, repetition
from research_runner.passages import sections, units
from research_runner.tools import urls
from research_runner.tools.extract import html
from research_runner.tools.extract import text as plain
from tests.fuzz import drivers
from tests.fuzz.growth import Pump
from tests.fuzz.pieces import ERROR, HTML, JSON, MARKDOWN, MARKERS, PLAN, PROSE, REPLY, REQUEST, URL

TARGETS = {
    "report": (drivers.report, MARKDOWN),
    "mending": (drivers.mending, MARKDOWN),
    "stored_report": (drivers.stored_report, MARKDOWN),
    "sentences": (lambda text: list(sentences.ends(text)), PROSE),
    "markers": (drivers.citations, MARKERS),
    "json_in": (lambda text: list(json_repair.objects_in(list(json_repair.json_in(text)))), JSON),
    "arguments": (json_repair.read_arguments, REPLY),
    "markup": (markup.without_markup, REPLY),
    "text_calls": (drivers.calls, REPLY),
    "repetition": (lambda text: [repetition.unloop(text, cut_off=it) for it in (False, True)], REPLY),
    "refusals": (drivers.refusal, ERROR),
    "chat_stream": (drivers.chat_stream, REPLY),
    "responses_stream": (drivers.responses_stream, REPLY),
    "numbers": (drivers.figures, PROSE),
    "units": (units.Units, MARKDOWN),
    "sections": (lambda text: sections.choose(text, "cats", limit=3000, skip=[(0, 1)]), MARKDOWN),
    "comparison": (
        lambda text: Comparison(text, f"{text}\n\nCats purr.").stands("Cats", [text[:900]]),
        MARKDOWN,
    ),
    "length": (lambda text: (asked_length.wanted(None, text), length.count(text)), REQUEST),
    "notes": (drivers.research_notes, MARKDOWN),
    "draft_sections": (drivers.sections_of_a_draft, MARKDOWN),
    "declining": (lambda text: declining.is_declining(text, claims=0, sources=text), REPLY),
    "read_plan": (plan.read_plan, JSON),
    "read_outline": (lambda text: by_sections.read_outline(text, ["A", "B"], is_fixed=False), JSON),
    "read_verdicts": (rulings.read_verdicts, JSON),
    "read_replacements": (corrections.in_json, JSON),
    "urls": (lambda text: (urls.canonical(text, "https://a.example/"), urls.host_of(text)), URL),
    "html": (lambda text: html.read_html(text, "https://a.example/", frugal=True), HTML),
    "plain_text": (lambda text: (plain.read_text(text), plain.read_json(text)), MARKDOWN),
    "plan_file": (drivers.plan, PLAN),
}

# Each of these was slow in one parser, and is tried on all.
ONCE_SLOW = [
    Pump("  1", prefix="[10"),
    Pump(" 000"),
    *map(Pump, ["1,", "1.", "1 ", '"1,', "Aa 1.5 ", "1.5 ms,"]),
    Pump("- a b c [1]\n", closer="\n[1]\n"),
    Pump("\n", prefix="<tool_call>", suffix="<"),
]
