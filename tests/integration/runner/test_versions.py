"""Saved state outlives releases."""

import json
from pathlib import Path

import pytest

from research_runner.agent import state
from tests.support import dumps

FIXTURES = Path(__file__).parents[2] / "fixtures"
CURRENT = FIXTURES / f"half-finished-v{state.VERSION}.json"


def restore(local, file):
    dumps.prepare(local)
    dumps.restore(local, json.loads(file.read_text()))


@pytest.mark.parametrize("version", range(1, state.VERSION + 1))
def test_a_half_finished_run_of_each_version_resumes(local, version):
    restore(local, FIXTURES / f"half-finished-v{version}.json")
    done = local.run_here()
    assert (done.status["phase"], done.status["attempts"]) == ("Succeeded", 2)
    assert "plan" not in local.model.kinds()
    assert local.web.targets("search") == []
    assert "/statement-timeout" in local.web.targets("page")
    assert not {"/pgbouncer", "/idle-session-timeout"} & set(local.web.targets("page"))
    assert done.report == local.undisturbed()[0]


def test_older_state_is_migrated_on_load(local, monkeypatch):
    restore(local, CURRENT)
    now, migrated = state.VERSION, []
    monkeypatch.setattr(state, "VERSION", now + 1)
    monkeypatch.setitem(state.MIGRATIONS, now, lambda values: migrated.append(values["stage"]) or values)
    assert local.run_here().status["phase"] == "Succeeded"
    assert set(migrated) == {"research"}
    assert local.web.targets("search") == []
    latest = local.rows(
        "checkpoint->'channel_values'->'version'", "checkpoints", "ORDER BY checkpoint_id DESC"
    )[0]
    assert latest == (now + 1,)


def test_newer_state_is_refused_and_left_untouched(local):
    restore(local, CURRENT)
    local.sql(
        "UPDATE research.checkpoints SET checkpoint = jsonb_set(checkpoint, '{channel_values,version}', '99')"
    )
    local.sql("""UPDATE research.transcript SET body = '{"kind": "from the future"}'""")

    def saved():
        """In the columns that it had, since migrating the schema adds others."""
        added = "'{version, key, published_at, truncated, places, etag, last_modified}'::text[]"
        return [
            local.rows(f"to_jsonb(t) - {added}", f"{table} t", "ORDER BY 1") for table in dumps.TABLES[2:]
        ]

    before = saved()
    failed = local.run_here()
    assert (failed.code, failed.status["reason"]) == (1, "StateTooNew")
    assert "format version 99" in failed.status["message"]
    assert saved() == before
    assert local.calls() == []
