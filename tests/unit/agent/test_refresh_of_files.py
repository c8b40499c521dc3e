"""A refresh of a report on the user's own files."""

import pytest

from tests.support import files
from tests.support.model import Reply
from tests.support.scripts import writes

NOTICE = "Either party may end the contract with 90 days of written notice."
FEE = "The supplier charges a yearly fee of 48,000 euros for the service."
MENDED = Reply.message(f'{{"mended": [{{"claim": 1, "text": "{FEE[:-1].replace("48", "52")} [1]."}}]}}')


@pytest.fixture
def first(agent, kept):
    (kept / "fee.md").write_text(FEE)
    (kept / "terms.md").write_text(NOTICE)
    agent.model.before = lambda call: call.kind == "mend" and MENDED
    return agent.succeeds()


def refreshed(agent):
    agent.refresh()
    done = agent.succeeds()
    assert agent.web.calls == []
    return done


def test_a_changed_file_keeps_its_number_and_its_claims_are_mended(agent, kept, first):
    (kept / "fee.md").write_text(FEE.replace("48", "52"))
    done = refreshed(agent)
    assert (done.changes, done.report) == ({"changed": 1}, first.report.replace("48", "52"))
    assert "52,000" in agent.storage.saved_text(done.evidence["sources"][0]["url"])
    assert (refreshed(agent).report, agent.model.calls) == (done.report, [])


def test_a_file_that_is_saved_again_or_renamed_is_no_change(agent, kept, first):
    (kept / "fee.md").write_bytes(b"\xef\xbb\xbf" + FEE.encode() + b"\r\n\r\nLast updated: 3 May 2030\r\n")
    (kept / "terms.md").rename(kept / "terms-final.md")
    done = refreshed(agent)
    assert (done.reason, agent.model.calls) == ("NothingChanged", [])
    assert done.report == first.report.replace("terms.md", "terms-final.md")


def test_a_new_file_adds_to_the_report(agent, kept, first):
    (kept / "annex.md").write_text("The supplier answers each urgent request within 4 hours.")
    done = refreshed(agent)
    assert (done.changes, "4 hours [3]" in done.report) == ({"added": 1}, True)


@pytest.mark.parametrize(("content", "state"), [(None, "gone"), (b"%PDF-1.7 broken", "unreachable")])
def test_a_file_that_is_taken_out_or_broken_leaves_its_claims_unchecked(agent, kept, first, content, state):
    (kept / "fee.md").write_bytes(content) if content else (kept / "fee.md").unlink()
    for _ in range(2):
        done = refreshed(agent)
        assert (done.changes, "48,000 euros" in done.report) == ({"unchecked": 1}, True)
        assert [it["state"] for it in done.evidence["changes"]["sources"]] == [state]
    (kept / "fee.md").write_text(FEE.replace("48", "52"))
    done = refreshed(agent)
    assert (done.changes, done.report) == ({"changed": 1}, first.report.replace("48", "52"))


def test_files_that_change_before_a_retry_are_read_by_it(agent, kept, first):
    (kept / "annex.md").write_text("The supplier answers each urgent request within 4 hours.")
    mends, agent.model.before = agent.model.before, lambda call: Reply.error(401, "bad key")
    agent.refresh()
    assert agent.run().phase == "Failed"
    (kept / "fee.md").write_text(FEE.replace("48", "52"))
    (kept / "invoices.md").write_text("The customer pays each invoice within 30 days of its date.")
    agent.model.before = mends
    agent.fork()
    done = agent.succeeds()
    assert (done.changes, "52,000 euros for the service [1]" in done.report) == (
        {"changed": 1, "added": 2},
        True,
    )
    assert (refreshed(agent).report, agent.model.calls) == (done.report, [])


@pytest.mark.parametrize(
    ("name", "build", "moved"),
    [
        ("a.pdf", files.pdf, "page 3"),
        ("a.docx", lambda pages: files.word([it for page in pages for it in (page, "\f")]), "page 3"),
        ("a.pptx", lambda pages: files.slides([f"Terms\n{it}" for it in pages]), "slide 3"),
    ],
)
def test_a_passage_that_moves_to_another_page_is_cited_there(agent, kept, name, build, moved):
    (kept / name).write_bytes(build([NOTICE, FEE]))
    writes(agent, f"# Fee\n\n{FEE[:-1]} [1].")
    agent.succeeds()
    (kept / name).write_bytes(build(["A cover with a picture of the head office in spring.", NOTICE, FEE]))
    done = refreshed(agent)
    assert (done.reason, done.evidence["claims"][0]["location"]) == ("NothingChanged", moved)


def test_a_deleted_config_map_is_gone_but_a_deleted_upload_is_its_saved_text(agent, kept, attach):
    (kept / "fee.md").write_text(FEE)
    attach("terms.md", NOTICE)
    agent.succeeds()
    agent.attachments.clear()
    done = refreshed(agent)
    assert [(it["title"], it["state"]) for it in done.evidence["changes"]["sources"]] == [("fee.md", "gone")]
    assert done.changes == {"unchecked": 1}
