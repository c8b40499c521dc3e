"""The wording of refusals that the tests' API server is hard to bring to."""

import pytest

from research_core.kube.client import ApiError
from research_gateway import problems

NO_RIGHT = (
    'configmaps "part" is forbidden: User "oidc:ann@example.com" cannot {} resource "configmaps" '
    'in API group "" in the namespace "team"'
)


@pytest.mark.parametrize("status", [400, 401, 403, 422])
def test_a_webhooks_reason_is_kept_whatever_its_status_and_its_words(status):
    reason = f"exceeded quota: x, limited: y=1; {NO_RIGHT.format('get')}"
    problem = problems.of(
        ApiError(status, "", f'admission webhook "cost.example" denied the request: {reason}')
    )
    assert problem.status == status
    assert f"policy cost.example refused this: “{reason}”. Nothing was started" in str(problem)


def test_a_webhook_that_gives_no_reason_is_named():
    error = ApiError(400, "", 'admission webhook "cost.example" denied the request without explanation')
    assert "cost.example refused this, and gave no reason" in str(problems.of(error))


def test_a_webhook_that_is_down_is_named_without_its_address():
    message = 'Internal error occurred: failed calling webhook "cost.example": Post "https://10.0.0.1/": EOF'
    details = problems.of(ApiError(500, "InternalError", message)).details()
    assert (details.status, "cost.example" in details.detail) == (503, True)
    assert "10.0.0.1" not in details.detail


@pytest.mark.parametrize(("verb", "doing"), [("get", "read reports"), ("list", "attach files")])
def test_rights_on_config_maps_are_named_for_what_they_are_needed_for(verb, doing):
    said = NO_RIGHT.format(verb) + ': requires one of ["container.configMaps.get"] permission(s).'
    details = problems.of(ApiError(403, "Forbidden", said)).details()
    assert details.advice.startswith(f"you may not {doing} in the namespace team: oidc:ann@example.com lacks")
    assert details.detail == f"{details.advice} The API server said: {said}"


@pytest.mark.parametrize("status", [401, 403])
def test_an_upload_that_could_not_be_undone_is_not_called_unchanged(status):
    error = ApiError(status, "", NO_RIGHT.format("create"))
    error.add_note("The task one may be left without its files.")
    assert "may be left" in str(problems.of(error))
    assert "Nothing was started" not in str(problems.of(error))


def test_an_unknown_refusal_keeps_its_reason():
    error = ApiError(403, "Forbidden", 'researchtasks "one" is forbidden: status unknown for quota: q')
    assert str(problems.of(error)).startswith(
        "the cluster refused this: status unknown for quota: q. Nothing"
    )
