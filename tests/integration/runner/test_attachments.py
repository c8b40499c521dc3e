"""`research-runner local --attach`, on Postgres and with the real extraction process."""

import pytest

from research_runner.local import inputs
from tests.support import files, threads

NOTICE = "Either party may end the contract with 90 days of written notice."


@pytest.fixture
def attached(local):
    for name, content in {"terms.pdf": files.pdf(["# Contents", NOTICE]), "empty.docx": b""}.items():
        local.attached.append(local.folder / name)
        local.attached[-1].write_bytes(content)
    local.spec["sources"] = {"excludeDomains": ["wikipedia.*"]}
    return local


def test_a_run_cites_its_files_and_is_resumed_for_as_long_as_they_are_the_same(attached):
    done = attached.run()
    assert "page 2)" in done.report
    assert NOTICE in (done.out / "sources" / "1.md").read_text()
    status = done.status
    assert [it["source"] for it in status["unread"]] == ["empty.docx"]
    assert "wikipedia.*" in status["warnings"][0]
    assert attached.web.calls == []

    attached.forget_calls()
    attached.attached.reverse()
    assert attached.run_here().status["threadId"] == status["threadId"]
    assert attached.model.calls == []
    attached.attached[1].write_bytes(files.pdf([NOTICE.replace("90", "30")]))
    assert "30 days" in attached.run_here().report


def test_a_rewind_to_before_the_files_were_read_still_has_their_text(attached):
    report = attached.run_here().report
    source, first = attached.rows("thread_id, checkpoint_id", "checkpoints", "ORDER BY checkpoint_id")[0]
    listed = report.partition("## Sources")[2]
    (more := attached.folder / "more.md").write_text("The supplier charges a yearly fee of 48,000 euros.")
    for attached.name, attached.attached in (("rewound", [more]), ("rewound-again", [])):
        threads.fork(attached, source, first)
        done = attached.run_here()
        source = done.status["threadId"]
        assert done.report.partition("## Sources")[2] == f"{listed}- [2] more.md\n"


@pytest.mark.parametrize(
    ("sources", "cause"),
    [({"documents": [{"configMap": "a"}]}, "--attach"), ({"use": ["wiki"]}, "the profile has only web")],
)
def test_sources_that_a_local_run_lacks_are_bad_input(local, sources, cause):
    local.spec["sources"] = sources
    with pytest.raises(inputs.BadInput, match=cause):
        local.run_here()
