"""A caller can do what its token may do, and nothing else."""

import pytest

from tests.integration.gateway.harness import EDIT, VIEW, Team, problem

ROUTES = [
    ("POST", ""),
    ("GET", ""),
    *(("GET", f"/one{part}") for part in ("", "/events", "/report", "/evidence", "/history")),
    ("PATCH", "/one"),
    ("DELETE", "/one"),
]
BODIES = {"POST": {"prompt": "Why?"}, "PATCH": {"suspend": True}}


@pytest.fixture(autouse=True)
def finished_task(team, operator):
    operator.history(team.create("one"), "searched")
    operator.finish("one")


def each_route(client, team):
    return [client.request(method, team.api + path, json=BODIES.get(method)) for method, path in ROUTES]


@pytest.mark.parametrize(
    "header",
    [
        None,
        b"Bearer",
        b"Bearer wrong",
        b"Bearer a b",
        b"Bearer a\tb",
        b"Bearer \xff\xfe",
        b"Bearer \xa0",
        b"Basic YTpi",
    ],
)
def test_every_route_is_401_without_a_token_that_the_cluster_accepts(gateway, team, header):
    client = gateway.client(**({"Authorization": header} if header else {}))
    for response in each_route(client, team):
        problem(response, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer"
    assert list(team.specs()) == ["one"]


def test_a_missing_token_is_reported_before_a_bad_body_or_name(gateway, team):
    problem(gateway.client().post(team.api, content="{"), 401)
    problem(gateway.client().get(f"{team.api}/NOT_A_NAME"), 401)


def test_every_route_is_403_for_an_account_with_no_rights(gateway, team):
    for response in each_route(gateway.client(team.token()), team):
        assert "forbidden" in problem(response, 403)["detail"]


def test_rights_in_one_namespace_open_no_other(gateway, plane, team):
    other = Team(plane)
    for response in each_route(gateway.client(other.token(*EDIT)), team):
        problem(response, 403)


def test_a_viewer_reads_everything_and_changes_nothing(gateway, team):
    responses = each_route(gateway.client(team.token(*VIEW)), team)
    assert [r.status_code for r in responses] == [200 if method == "GET" else 403 for method, _ in ROUTES]


def test_the_published_files_need_the_right_to_read_config_maps(gateway, team):
    client = gateway.client(team.token(*VIEW, reports=False))
    for part in ("report", "evidence", "history"):
        assert "configmaps" in problem(client.get(f"{team.api}/one/{part}"), 403)["detail"]
    assert "event: end" in client.get(f"{team.api}/one/events").text


def test_a_stream_is_refused_before_it_starts_without_the_right_to_watch(gateway, team):
    response = gateway.client(team.token("get")).get(f"{team.api}/{team.create('running')}/events")
    assert "watch" in problem(response, 403)["detail"]


def test_impersonation_headers_do_not_reach_the_cluster(gateway, plane, team):
    client = gateway.client(plane.token, **{"Impersonate-User": "nobody"})
    assert client.get(team.api).status_code == 200


def test_a_name_cannot_lead_to_another_resource(gateway, plane, team):
    admin = gateway.client(plane.token)
    for name in ("one%2Fstatus", "%2E%2E", "one%3Fwatch=1", "..%2F..%2F..%2Fnamespaces"):
        assert admin.get(f"{team.api}/{name}").status_code in (404, 422)


def test_tokens_stay_out_of_the_log(gateway, team):
    token = team.token(*EDIT)
    gateway.client(token).get(team.api, params={"access_token": token})
    gateway.client(f"{token}x").get(team.api)
    assert f"GET {team.api} 200" in gateway.output()
    assert f"GET {team.api} 401" in gateway.output()
    assert token.rpartition(".")[2] not in gateway.output()
