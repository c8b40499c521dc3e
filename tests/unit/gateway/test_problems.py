"""Refusals that a healthy API server is hard to bring to."""

from types import SimpleNamespace

import pytest

from research_core.kube.client import ApiError
from research_core.kube.tasks import Tasks
from research_gateway import problems
from research_gateway.listing import read_page


def test_the_api_servers_causes_are_named_as_fields_of_the_body():
    causes = [
        {"field": "spec.budget.steps", "message": "too many"},
        {"field": "<nil>", "message": "and more"},
    ]
    details = problems.of(ApiError(422, "Invalid", "invalid", {"causes": causes})).details().wire()
    assert details["errors"] == [{"field": "budget.steps", "message": "too many"}]
    assert details["detail"] == "budget.steps: too many; and more"


@pytest.mark.parametrize(("upstream", "status"), [(0, 503), (500, 503), (504, 503), (429, 429)])
def test_an_unavailable_server_asks_for_a_retry_and_shows_no_address(upstream, status):
    problem = problems.of(ApiError(upstream, "", "dial 10.0.0.1:443"))
    assert (problem.status, "Retry-After" in problem.headers) == (status, True)
    assert "10.0.0.1" not in str(problem)


def test_a_missing_crd_is_not_taken_for_a_missing_task():
    assert "installed" in str(problems.of(ApiError(404, "Not Found", "404 page not found")))


def test_a_crash_does_not_show_its_message():
    problem = problems.of(KeyError("private"))
    assert (problem.status, "private" in str(problem)) == (500, False)


def stand_in_tasks(answer):
    async def request(*_, **__):
        if isinstance(answer, Exception):
            raise answer
        return answer

    return Tasks(SimpleNamespace(request=request), "team")


async def test_an_expired_continue_token_says_to_start_again():
    with pytest.raises(problems.Problem, match="continue: has expired") as raised:
        await read_page(stand_in_tasks(ApiError(410, "Expired", "too old")), limit=1, after="token")
    assert raised.value.status == 410


async def test_a_task_that_cannot_be_read_does_not_hide_the_others():
    items = [
        {"metadata": {"name": depth}, "spec": {"prompt": "x", "depth": depth}} for depth in ("newer", "deep")
    ]
    page = await read_page(stand_in_tasks({"items": items, "metadata": {}}), limit=2)
    assert [task.metadata.name for task in page.items] == ["deep"]
