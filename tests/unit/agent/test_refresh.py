"""A refresh says exactly what has changed, and pays for little else."""

import pytest

from tests.support.gazette import Gazette


@pytest.fixture
def gazette(agent):
    return Gazette(agent)


def sections(report):
    return {part.partition("\n")[0]: part for part in report.split("\n## ")}


def test_of_thirty_pages_exactly_what_changed_is_reported_for_a_fifth_of_the_tokens(agent):
    gazette = Gazette(agent, pages=30)
    first = agent.succeeds()
    assert len(first.evidence["sources"]) == 30
    gazette.next_edition()
    gazette.raise_fee(3)
    gazette.raise_fee(17)
    agent.web.remove_page(gazette.path(8))
    agent.web.add_page(gazette.path(22), "Try later", status=503, searchable=False)
    gazette.publish(30)
    agent.refresh()
    done = agent.succeeds()

    listed = done.evidence["changes"]["claims"]
    assert [(it["before"], it["after"]) for it in listed if it["kind"] == "changed"] == [
        (gazette.fee(n, raised=False), gazette.fee(n)) for n in (3, 17)
    ]
    for change in (it for it in listed if it["kind"] == "changed"):
        assert change["before"] in change["passageBefore"]["text"]
        assert change["after"] in change["passageAfter"]["text"]
    assert {it["passageAfter"]["url"] for it in listed if it["kind"] == "added"} == {gazette.url(30)}
    assert done.changes == {"changed": 2, "added": 3, "unchecked": 6}
    lost = {it["url"]: it["state"] for it in done.evidence["changes"]["sources"]}
    assert lost == {gazette.url(8): "gone", gazette.url(22): "unreachable"}
    assert set(done.verdicts) == {"supported"}
    assert sorted(agent.web.targets("page")) == sorted(gazette.path(n) for n in range(31))
    assert done.spent.tokens <= first.spent.tokens / 5
    before, after = sections(first.report), sections(done.report)
    assert [name for name in before if before[name] != after[name]] == ["North", "South", "Sources"]
