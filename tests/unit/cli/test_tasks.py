"""The client that the plugin shares with the gateway, against a stand-in API server that follows a script."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_cli.cluster import Cluster
from research_cli.progress.lines import Lines
from research_cli.watching import Watcher
from research_core.kube.client import ApiError
from research_core.kube.following import follow
from research_core.kube.manifests import name_for
from research_core.kube.tasks import Tasks


def state(version, phase="Running", **status):
    metadata = {"name": "why", "uid": "1", "resourceVersion": str(version)}
    return {"metadata": metadata, "spec": {"prompt": "Why?"}, "status": {"phase": phase, **status}}


class StandInKube:
    """Each GET takes the script's next entry. So does each watch, whose entry is a list of states."""

    def __init__(self, *script):
        self.script = list(script)

    def _next(self):
        if isinstance(entry := self.script.pop(0), Exception):
            raise entry
        return entry

    async def request(self, *_):
        return self._next()

    async def watch(self, *_):
        for task in self._next():
            yield "MODIFIED", task


@pytest.fixture(autouse=True)
def _no_long_pauses(monkeypatch):
    monkeypatch.setattr("research_core.kube.following._LONGEST_PAUSE", 0)


async def followed(*script):
    return [
        task.metadata.resource_version async for task in follow(Tasks(StandInKube(*script), "team"), "why")
    ]


async def test_following_outlives_ended_and_expired_watches_without_repeating_a_state():
    expired = ApiError(410, "Expired", "too old")
    script = [state(1), state(1), [state(1), state(2)], state(2), expired, state(3), [state(4, "Failed")]]
    assert await followed(*script) == ["1", "2", "3", "4"]


async def test_a_denial_is_waited_out_only_while_the_api_server_is_starting():
    down, denied = ApiError(0, "Unreachable", "down"), ApiError(403, "Forbidden", "denied")
    assert await followed(state(1), *[down] * 20, denied, state(2, "Failed")) == ["1", "2"]
    for script in ([denied], [down, *[denied] * 20]):
        with pytest.raises(ApiError, match="denied"):
            await followed(state(1), *script)


async def test_a_newer_operators_fields_are_passed_over():
    newer = state(1, mood="good", usage={"tokens": 7, "cachedTokens": 3})
    assert (await Tasks(StandInKube(newer), "team").get("why")).status.usage.tokens == 7


async def test_a_watch_logs_in_again_when_its_credentials_expire():
    logins = [StandInKube(state(1), ApiError(401, "Unauthorized", "")), StandInKube(state(2, "Succeeded"))]

    class StandInCluster(Cluster):
        async def log_in(self):
            self._tasks = Tasks(logins.pop(0), "team")
            return self._tasks

    assert (await Watcher(StandInCluster(), "why", Lines()).to_the_end()).status.phase == "Succeeded"


@pytest.mark.parametrize(
    ("prompt", "stem"),
    [
        ("What's new in Zürich?", "whats-new-in-zurich"),
        ("How does PostgreSQL end idle sessions, and why?", "how-does-postgresql-end-idle-sessions"),
        ("为什么？", "research"),
    ],
)
def test_a_name_starts_with_the_questions_words(prompt, stem):
    assert name_for(prompt).rpartition("-")[0] == stem


@given(st.text() | st.text("a -", min_size=35, max_size=90))
def test_any_question_gives_a_name_that_is_also_a_label(prompt):
    assert re.fullmatch("[a-z0-9][-a-z0-9]{0,61}[a-z0-9]", name_for(prompt))
