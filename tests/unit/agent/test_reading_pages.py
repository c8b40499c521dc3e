"""How much of a page a researcher and the writer are shown."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_runner.passages import sections
from tests.support.model import Reply

NAMES = ["Ferries", "Tugs", "Pilots", "Dredging", "Cranes", "Fees and dues", "Customs", "Weather"]


def section(name, lines=40):
    return f"## {name}\n\n" + "\n\n".join(
        f"Rule {n} on {name.lower()} holds in this harbour all year." for n in range(lines)
    )


def read(agent, text, *foci):
    """What each read of the page shows, and the writer's request."""
    url = agent.web.add_page("/harbour", text, content_type="text/markdown; charset=utf-8")
    agent.spec["prompt"] = f"Are tugs needed for cranes? See {url}"
    turns = [Reply.calls(("fetch_url", {"url": url, "focus": focus})) for focus in ("", *foci)]
    turns.append(Reply.calls(("write_report", {})))
    agent.model.before = lambda call: turns and turns.pop(0)
    agent.succeeds()
    shown = [call.body["messages"][-1]["content"] for call in agent.model.calls[1 : len(foci) + 2]]
    return shown, agent.model.calls[len(foci) + 2].text


def test_a_page_of_four_thousand_tokens_is_shown_whole_to_the_researcher_and_the_writer(agent):
    text = "\n\n".join(map(section, NAMES[:7]))
    assert 14_000 < len(text) < 15_500
    (shown,), writing = read(agent, text)
    assert text in shown
    assert text in writing
    assert "has more" not in shown


def test_of_a_longer_page_whole_sections_are_shown_in_order_and_the_others_can_be_asked_for(agent):
    whole = {name: section(name, 110) for name in NAMES}
    (first, asked), writing = read(agent, "# Harbour\n\n" + "\n\n".join(whole.values()), "fees and dues")
    assert re.findall("^#+ (.*)", first, re.MULTILINE) == ["Harbour", "Tugs", "Cranes"]
    assert all(whole[name] in first and whole[name] in writing for name in ("Tugs", "Cranes"))
    listed = re.search(r"not shown in full\) (.*)", first)[1].split("; ")
    assert sorted(listed) == sorted(set(NAMES) - {"Tugs", "Cranes"})
    assert re.findall("^#+ (.*)", asked, re.MULTILINE) == ["Harbour", "Fees and dues"]
    assert whole["Fees and dues"] in asked


@pytest.mark.parametrize("focus", ["Tugs Cranes", "3.1 tugs rule; cranes", "Tugs rule and Cranes rule"])
def test_a_focus_may_name_several_headings_without_their_numbers_or_common_words(focus):
    text = "\n\n".join(
        f"## 3.{n}. {name} rule\n\n{'See tugs and cranes. ' * (n != 1) * 50}{'Text. ' * 50}"
        for n, name in enumerate(NAMES)
    )
    spans = sections.choose(text, "", focus=focus, limit=2500).spans
    assert re.findall(r"(\w+) rule", "".join(text[start:end] for start, end in spans)) == ["Tugs", "Cranes"]


@pytest.mark.parametrize("name", ["--tag-name", "tag_name"])
def test_a_focus_on_an_option_finds_where_it_is_defined(name):
    talk = f"Each tag has a name, and the name of a tag matters, as {name} shows.\n\n" * 200
    text = f"{talk}`{name}`\n\nSets the label.\n\n{'Other matters. ' * 200}\n\n{talk}"
    spans = sections.choose(text, "", focus=name, limit=2500).spans
    assert any("Sets the label." in text[start:end] for start, end in spans)


def test_a_long_section_is_not_cut_between_a_term_and_its_definition():
    text = "".join(
        f"`term_{n}` (integer)\n\n{'It means this and that. ' * (5 + n % 7)}\n\n" for n in range(60)
    )
    assert all(text[it.start : it.end].lstrip().startswith("`term") for it in sections.split(text, 3000))


@pytest.mark.parametrize(
    ("settings", "spec"), [({"contextTokens": 4096}, {}), ({}, {"budget": {"tokens": 20_000}})], ids=str
)
def test_a_small_window_or_budget_gets_less_and_still_the_part_that_matters(agent, settings, spec):
    agent.profile["model"] |= settings
    agent.spec |= spec
    (shown,), _ = read(agent, "\n\n".join(map(section, NAMES[:7])))
    assert len(shown) < 6000
    assert "on tugs holds" in shown


def test_with_too_little_room_the_writer_gets_the_passages_that_the_notes_rest_on(agent):
    needle = "Zebras may not board before noon on any weekday."
    text = "\n\n".join([*map(section, NAMES[:3]), needle, *map(section, NAMES[3:6])])
    url = agent.web.add_page("/harbour", text, content_type="text/markdown; charset=utf-8")
    agent.spec["prompt"] = f"Are tugs needed for cranes? See {url}"
    agent.profile["models"] = {"write": agent.profile["model"] | {"contextTokens": 4096}}
    notes = {"notes": "No zebra boards in the morning of a weekday [1]."}
    turns = [Reply.calls(("fetch_url", {"url": url})), Reply.calls(("write_report", notes))]
    agent.model.before = lambda call: turns and turns.pop(0)
    agent.succeeds()
    assert needle in agent.model.calls[2].text
    assert len(agent.model.calls[2].text) < len(text)


PIECES = st.sampled_from(
    ["# A\n", "## B b\n", "### C\n", "```\n", "\n", "tug " * 300 + "\n\n", "x" * 4000, "語。" * 900]
)


@settings(max_examples=60)
@given(
    st.lists(PIECES, max_size=30).map("".join),
    st.sampled_from([3000, 9000]),
    st.sampled_from(["", "B b", "tug"]),
)
def test_asking_again_and_again_shows_all_of_any_page_within_the_limit(text, limit, focus):
    seen = []
    for _ in range(100):
        spans = sections.choose(text, "tug", limit=limit, focus=focus, skip=seen).spans
        assert spans == sorted(spans)
        assert sum(end - start for start, end in spans) <= limit
        if not spans:
            break
        seen += spans
    assert "".join("".join(text[start:end] for start, end in sections.merged(seen)).split()) == "".join(
        text.split()
    )
