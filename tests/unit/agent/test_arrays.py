"""A list of numbers in brackets looks like a citation, and must not make the reader backtrack."""

import pytest

from tests.support.model import Reply

# As NumPy prints it. A pattern that backtracks takes twice as long for each number, so it would never end.
ARRAY = "[" + " ".join(f"{value:2d}" for value in [10, *(n % 9 + 1 for n in range(79))]) + "]"


@pytest.mark.parametrize("quoted", [ARRAY, f"`{ARRAY}`"], ids=["prose", "code"])
def test_a_report_that_quotes_an_array_is_published_with_its_one_citation(agent, quoted):
    draft = Reply.message(f"# Labels\n\nThe classifier printed {quoted} for the test set [1].")
    agent.model.before = lambda call: draft if call.kind == "write" else None
    agent.profile["citations"] = {"judge": False}
    outcome = agent.run()
    assert outcome.phase == "Succeeded"
    assert [claim["sources"] for claim in outcome.evidence["claims"]] == [[1]]
    assert "10 1 2 3" in " ".join(outcome.report.split())
