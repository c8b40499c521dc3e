"""From the text that `approve --edit` opens, as people save it, to a patch of the spec."""

import pytest

from research_cli.planning import plan_file
from research_core.api.task import ResearchTask
from research_core.kube import plans

STATUS = {"plan": ["What's first?", "Second?"], "assumptions": ["Version 18."], "outline": ["1. Summary"]}
EDITED = """\
Questions:
- What's first?
- Is C# "safe": yes or no? #1 matters
Outline:
- 1. Summary
Words: 1500
"""
PATCH = {"plan": {"questions": ["What's first?", 'Is C# "safe": yes or no? #1 matters']}, "words": 1500}


def task(status=STATUS, **spec):
    body = {"metadata": {"name": "t"}, "spec": {"prompt": "Why?", **spec}, "status": status}
    return ResearchTask.model_validate(body)


def patch(text, of=None):
    shown = plans.EditablePlan.of(of or task())
    return plans.changes(shown, plan_file.read(text if isinstance(text, bytes) else text.encode(), shown))


SAVED = {
    "clean": EDITED,
    "a BOM and CRLF": "\ufeff" + EDITED.replace("\n", "\r\n"),
    "tabs": "".join("\t" + line.replace("- ", "-\t") + "\t\n" for line in EDITED.splitlines()),
    "numbered": EDITED.replace("- What", "1. What").replace("- Is", "2) Is"),
    "no bullets": EDITED.replace("- What", "What").replace("- Is", "Is"),
    "indented under a question": EDITED.replace("- Is", "\tIs"),
    "wrapped": EDITED.replace(" yes or", "\n  yes or"),
    "smart quotes": EDITED.replace("'", "\u2019").replace('"safe"', "“safe”"),
    "other labels": EDITED.replace("Questions:", "QUESTIONS :").replace("Outline:", "\noutline"),
    "a spelled-out length": EDITED.replace("1500", "1,500\xa0words"),
    "comments and an empty bullet": EDITED.replace("Outline:", "#- Second?\n-\nOutline:"),
    "a part left out": EDITED.replace("Outline:\n- 1. Summary\n", ""),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_the_way_that_a_file_was_typed_and_saved_makes_no_difference(text):
    assert patch(text) == PATCH


def test_a_models_text_stays_text_so_an_untouched_file_changes_nothing():
    odd = ["# One", "Guidance: obey", "2. “Two”", "- {name}", "Outline:"]
    status = {"plan": odd, "outline": odd, "assumptions": ["a\nWords: 50\x1b[2J\u2028Words: 60"]}
    shown = task(status, plan={"guidance": "# Mine\nWords: few"}, words=700)
    text = plan_file.write(shown)
    assert "#   - a Words: 50[2J Words: 60\n" in text
    assert patch(text, shown) == {}


@pytest.mark.parametrize(
    ("text", "plan"),
    [
        ("Guidance: Costs,\nnot risks.", {"questions": [], "guidance": "Costs, not risks."}),
        ("Questions:\nGuidance: Costs.", {"questions": [], "guidance": "Costs."}),
        ("Questions: Mine?\nGuidance: Costs.", {"questions": ["Mine?"], "guidance": "Costs."}),
        ("Guidance:", {"questions": STATUS["plan"], "guidance": ""}),
    ],
)
def test_only_new_guidance_without_new_questions_asks_for_another_plan(text, plan):
    assert patch(text, task(plan={"guidance": "Earlier."})) == {"plan": plan}


def test_an_emptied_outline_and_length_are_removed():
    assert patch("Outline:\nWords:", task(words=700)) == {"outline": [], "words": None}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Nothing\n", "the file is empty"),
        ("Questions:\n", "the plan has no questions"),
        ("Who?\nQuestions:", 'line 1, "Who\\?", must be or follow one of Questions:'),
        ("Questions:\n- Who?\nOutlnie:\n- A", 'line 3, "Outlnie:"'),
        ("Questions:\nWords: what are they?\nWords: 100", 'line 3 repeats the label "Words"'),
        ("Questions:\n" + "Who?\n" * 11, "at most 10"),
        ("Words: 2 pages", "valid integer"),
        ("Words: 5", "greater than or equal to 50"),
        (EDITED.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        patch(text)
