"""A thread that starts from another's checkpoint, copied as the operator copies it."""

import pytest

from research_core.store.forks import COPIES
from tests.support import threads


def checkpoints(local):
    return local.rows("thread_id, checkpoint_id", "checkpoints", "ORDER BY checkpoint_id")


def fork(local, name, source, checkpoint):
    local.name = name
    threads.fork(local, source, checkpoint)
    local.forget_calls()
    saved = [url for (url,) in local.rows("url", "pages")]
    done = local.run_here()
    assert done.status["phase"] == "Succeeded", done.log
    assert not {local.web.url + path for path in local.web.targets("page")} & set(saved)
    assert done.status["usage"]["tokens"] == sum(local.model.billed)
    assert done.status["progress"]["steps"] == local.model.kinds().count("research")
    return done


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("quick", "quick"),
        pytest.param("quick", "deep", marks=pytest.mark.slow),
        pytest.param("deep", "quick", marks=pytest.mark.slow),
    ],
)
def test_a_fork_from_any_checkpoint_ends_in_a_report_and_pays_only_for_itself(local, before, after):
    local.model.parallel = 2
    local.spec["depth"] = before
    assert local.run_here().code == 0
    local.spec["depth"] = after
    for n, (source, checkpoint) in enumerate(checkpoints(local)):
        fork(local, f"fork-{n}", source, checkpoint)


def test_a_follow_up_of_a_follow_up_reuses_the_first_pages(local):
    sources = local.run_here().evidence["sources"]
    for n, prompt in enumerate(["In which version was it added?", "And what is its unit?"]):
        earlier, local.spec["prompt"] = local.spec["prompt"], prompt
        assert fork(local, f"follow-up-{n}", *checkpoints(local)[-1]).evidence["sources"] == sources
        assert earlier in local.model.calls[0].text
        assert local.web.calls == []


def test_a_fork_names_every_column_of_the_tables_that_it_copies(local):
    local.run_here()
    query = "SELECT column_name FROM information_schema.columns WHERE (table_schema, table_name) = (%s, %s)"
    for table, (columns, _) in COPIES.items():
        assert {name for (name,) in local.sql(query, ("research", table))} == {
            "thread_id",
            *columns.split(", "),
        }


def test_a_fork_is_whole_after_a_migration_has_moved_a_column(local):
    local.run_here()
    local.sql(
        """
        ALTER TABLE research.pages RENAME title TO old_title;
        ALTER TABLE research.pages ADD title text, ADD added_later integer;
        UPDATE research.pages SET title = old_title;
        ALTER TABLE research.pages DROP old_title
        """
    )
    pages = local.rows("url, title, text", "pages", "ORDER BY url")
    fork(local, "copy", *checkpoints(local)[-1])
    assert local.rows("url, title, text", "pages", "ORDER BY url") == pages
