"""The examples in docs/contributing.md work with one file and one line each."""

import re
import sys
from types import ModuleType

import pytest

from research_core.api.evidence import Evidence
from research_core.report.formats import Format
from research_core.report.publication import Publication
from research_runner.checks import chain
from research_runner.tools import registry
from tests.support.model import Reply
from tests.support.scripts import GOOD, always
from tests.support.tools import ROOT

GUIDE = (ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")


@pytest.fixture
def example(monkeypatch):
    """Imports the guide's example as the module that its first line names."""

    def load(name):
        path, source = re.search(
            rf"```python\n# \w+/([\w/]+/{name})\.py\n(.*?)```", GUIDE, re.DOTALL
        ).groups()
        module = ModuleType(path.replace("/", "."))
        exec(source, vars(module))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        return module

    return load


def test_a_new_tool_is_offered_called_once_and_cited(agent, example, monkeypatch):
    monkeypatch.setattr(registry, "TOOLS", [*registry.TOOLS, example("year_calendar").YearCalendar])
    replies = [
        Reply.calls(("calendar", {"year": "soon"}), ("calendar", {"year": "2030"})),
        Reply.calls(("calendar", {"year": "2030"}), ("write_report", {})),
        Reply.message("The calendar of 2030 has January [1]."),
    ]
    agent.model.before = lambda call: replies and replies.pop(0)
    done = agent.succeeds()
    assert agent.model.calls[0].body["tools"][-1]["function"]["name"] == "calendar"
    assert "four digits" in agent.model.calls[1].text
    assert done.log.count("read calendar:2030") == 1
    assert done.report.endswith("- [1] The calendar of 2030 — calendar:2030\n")
    assert done.verdicts == ["supported"]


def test_a_new_checker_fails_a_claim_under_its_name(agent, example, monkeypatch):
    monkeypatch.setattr(chain, "CHECKERS", [example("absolutes").AbsolutesAreThere, *chain.CHECKERS])
    draft = Reply.message(f"{GOOD} PostgreSQL always ends idle sessions [1].")
    agent.model.before = lambda call: call.kind in ("write", "mend") and draft
    verdicts = [(claim["verdict"], claim["checkedBy"]) for claim in agent.succeeds().evidence["claims"]]
    assert verdicts == [("supported", "judge"), ("unsupported", "absolutes")]


def test_a_new_format_is_written_from_the_published_tree(agent, example):
    example("outline")
    format = eval(re.search(r"`(Format\(.*?\))`", GUIDE)[1], {"Format": Format})
    always(agent.model, "write", Reply.message(f"# Idle *sessions*\n\n{GOOD}"))
    done = agent.succeeds()
    publication = Publication("A title", done.report, Evidence.model_validate(done.evidence))
    assert format.export(publication) == "Idle sessions\nSources\n"
