"""The OpenAPI document, and whether the gateway keeps to it."""

import pytest

from tests.integration.gateway.harness import EDIT, problem
from tests.support.processes import run

CONFIG = """
[parameters]
"path.namespace" = "{namespace}"

# Too many files are refused with 413, which is not among the defaults.
[checks.negative_data_rejection]
expected-statuses = [400, 401, 403, 404, 405, 406, 409, 413, 415, 422, 429, "5xx"]

# Its stream would never end on a task that nothing runs.
[[operations]]
include-operation-id = ["follow_task", "get_report", "get_evidence", "get_history", "refresh_task"]
parameters = {{ "path.name" = "done" }}

# Left alone, it would delete that task.
[[operations]]
include-operation-id = "delete_task"
parameters = {{ "path.name" = "spare" }}
"""


def test_the_document_describes_the_api_alone_and_no_viewer_is_served(gateway):
    client = gateway.client()
    document = client.get("/openapi.json").json()
    assert all(path.startswith("/v1/") for path in document["paths"])
    assert document["components"]["schemas"]["TaskSpec"]["properties"]["from"]["description"]
    for viewer in ("/docs", "/redoc"):
        problem(client.get(viewer), 404)


@pytest.mark.slow
def test_schemathesis_finds_no_breach_of_the_document(gateway, team, operator, tmp_path):
    operator.history(team.create("done"), "searched")
    operator.finish("done")
    team.create("spare")
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(namespace=team.namespace))
    done = run(
        *("schemathesis", "run", f"{gateway.url}/openapi.json", "--no-color"),
        *("--header", f"Authorization: Bearer {team.token(*EDIT, watches=True)}"),
        *("--seed", "7", "--max-examples", "15", "--generation-database", "none"),
        *(
            "--phases",
            "examples,coverage,fuzzing",
            "--suppress-health-check",
            "all",
            "--request-timeout",
            "90",
        ),
        # A schema cannot say that a prompt must not be blank, or that a continue token must be a real one.
        *("--checks", "all", "--exclude-checks", "positive_data_acceptance"),
        cwd=tmp_path,
        timeout=280,
    )
    assert "Tested: 17" in done.stdout
    assert len(team.specs()) > 2
