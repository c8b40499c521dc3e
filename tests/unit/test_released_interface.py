"""Nothing that a release offered disappears. Additions need no change here."""

import pytest

from research_cli.main import cli
from research_core.api.evidence import Claim
from research_runner import checkpoints
from tests.support import interface, releases


@pytest.mark.parametrize("file", releases.recorded("interface.txt"), ids=releases.label)
def test_all_that_was_released_is_still_offered(file):
    missing = interface.missing(file.read_text().splitlines())
    assert not missing, "released, and now gone or changed:\n" + "\n".join(missing)


def test_a_removal_would_be_noticed(monkeypatch):
    released = interface.lines()
    monkeypatch.delitem(cli.commands, "doctor")
    monkeypatch.delattr("research_core.api.evidence.Claim")
    monkeypatch.delattr("research_operator.runtime.metrics.COST")
    monkeypatch.setattr(checkpoints.ResilientPostgresSaver, "__init__", lambda self, pool: None)
    assert {
        "command kubectl-research doctor",
        "import research_core.api.evidence:Claim",
        "metric research_cost_total counter",
        "import research_runner.checkpoints:ResilientPostgresSaver takes max_retries",
    } <= set(interface.missing(released))


def test_a_model_may_move_if_its_old_module_still_gives_it(monkeypatch):
    monkeypatch.setattr(Claim, "__module__", "research_core.elsewhere")
    assert interface.missing(["import research_core.api.evidence:Claim"]) == []
