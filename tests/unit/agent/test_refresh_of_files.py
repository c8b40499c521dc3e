"""A refresh of a report on the user's own files."""

import pytest

from tests.support.model import Reply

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


def test_a_deleted_config_map_is_gone_but_a_deleted_upload_is_its_saved_text(agent, kept, attach):
    (kept / "fee.md").write_text(FEE)
    attach("terms.md", NOTICE)
    agent.succeeds()
    agent.attachments.clear()
    done = refreshed(agent)
    assert [(it["title"], it["state"]) for it in done.evidence["changes"]["sources"]] == [("fee.md", "gone")]
    assert done.changes == {"unchecked": 1}
