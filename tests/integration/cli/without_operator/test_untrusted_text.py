"""Titles, reports and messages come from the web and a model, and must not drive the terminal."""

import json
import re

import pytest

MARKUP = "[red]kept[/red] [/nothing] :smile:"
HOSTILE = f"{MARKUP} \x1b]0;title\x07 \x1b[5;7m \x9b2J \x08\x7f\u202e a&#13;b &#27;[2J &#x202e;"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
STYLES = re.compile(r"\x1b\[[0-9;]*m")
REDRAWING = re.compile(r"\x1b\[\?25[lh]|\r\x1b\[2K|\x1b\[1A\x1b\[2K")


@pytest.fixture
def hostile(operator):
    source = {"id": 1, "url": HOSTILE, "title": HOSTILE, "fetchedAt": "2026-01-01T00:00:00Z", "sha256": "0"}
    claim = {"text": HOSTILE, "sources": [1], "verdict": "unsupported", "passage": HOSTILE, "reason": HOSTILE}
    step = {"step": 1, "checkpointId": "c", "time": "2026-01-01T00:00:00Z", "stage": "done"}
    links = "[here](http://127.0.0.1/hidden) ![a&#13;b](http://127.0.0.1/i) <http://127.0.0.1/once>"
    operator.task("odd", prompt=HOSTILE)
    operator.finish(
        "odd",
        f"# {HOSTILE}\n\n{HOSTILE}\n\n{links}\n\n```\n{HOSTILE}\n```\n\n| a |\n|---|\n| {HOSTILE} |\n",
        evidence={"sources": [source], "claims": [claim], "fromANewerOperator": 1},
        history=[step | {"actions": [HOSTILE], "fromANewerOperator": 1}],
        phase="Partial",
        message=HOSTILE,
        plan=[HOSTILE],
        assumptions=[HOSTILE],
        outline=[HOSTILE],
        warnings=[HOSTILE],
        unread=[{"source": HOSTILE, "why": HOSTILE}],
    )


@pytest.mark.parametrize("verb", ["watch", "evidence", "history"])
def test_hostile_text_stays_text_on_a_terminal_and_in_a_pipe(research, hostile, verb):
    sent = research.on_terminal(verb, "odd")
    assert "\x1b[5;7m" not in sent
    shown = REDRAWING.sub("", STYLES.sub("", sent))
    piped = research(verb, "odd")
    for text in (shown, piped.stdout + piped.stderr):
        assert not CONTROLS.search(text)
        assert MARKUP in text


def test_a_warning_and_an_unread_source_are_each_shown_once(research, operator):
    unread = [{"source": "scan.pdf", "why": "It has no text."}]
    operator.task("why", {"phase": "Running", "warnings": ["The wiki failed."]})
    with research.start("watch", "why") as watch:
        watch.says("Warning: The wiki failed.")
        operator.status("why", unread=unread)
        watch.says("Unread: scan.pdf: It has no text.")
        operator.finish("why", "# Report")
        assert watch.wait() == 0
        for shown in (watch.stderr, research.on_terminal("watch", "why")):
            assert (shown.count("The wiki failed."), shown.count("scan.pdf")) == (1, 1)


def test_a_rendered_report_shows_where_each_link_leads(research, hostile):
    shown = STYLES.sub("", research.on_terminal("report", "odd"))
    assert not CONTROLS.search(shown)
    assert "here (http://127.0.0.1/hidden)" in shown
    assert shown.count("http://127.0.0.1/once") == 1
    assert "# " not in shown


def test_json_holds_no_control_character_once_decoded(research, hostile):
    assert not CONTROLS.search(json.dumps(both := research.json("report", "odd"), ensure_ascii=False))
    assert not CONTROLS.search(both["report"] + both["evidence"]["claims"][0]["passage"])
