"""Research on the user's own files."""

import re

import pytest

from research_core.api.evidence import Evidence
from research_core.api.task import MAX_FILES, MAX_FILES_BYTES
from research_core.report.writers.html import render_report
from tests.support import files
from tests.support.model import Reply
from tests.support.scripts import judges, writes

NOTICE = "Either party may end the contract with 90 days of written notice."
FEE = "The supplier charges a yearly fee of 48,000 euros for the service."


def unread(agent):
    return {it["source"]: it["why"] for it in (agent.entries("problems") or [{}])[-1].get("unread", [])}


def titles(done):
    return [source["title"] for source in done.evidence["sources"]]


def offered(agent):
    return {tool["function"]["name"] for call in agent.model.calls for tool in call.body.get("tools", [])}


def test_a_citation_names_the_file_and_its_page_sheet_or_slide_and_is_checked(agent, attach):
    attach("Contrat signé.pdf", files.pdf([FEE, "This page is left nearly blank.", NOTICE]))
    attach(
        "fleet.xlsx", files.workbook({"Old": [["Note"], ["none"]], "Vans": [["Depot", "Vans"], ["Lyon", 73]]})
    )
    attach("plan.pptx", files.slides(["Aims\nGrow in the south", "Hiring\nWe hire 12 drivers in April"]))
    writes(
        agent,
        f"# Terms\n\n{NOTICE[:-1]} [1]. Lyon has 73 vans [2]. We hire 12 drivers in April [3]. "
        "The supplier charges a yearly fee of 59,000 euros [1].",
    )
    done = agent.succeeds()
    assert done.verdicts == ["supported"] * 3 + ["unsupported"]
    assert [claim["location"] for claim in done.evidence["claims"][:3]] == ["page 3", "sheet Vans", "slide 2"]
    listed = done.report.partition("## Sources")[2].strip().splitlines()
    assert [(line.partition(" (")[0], line.rpartition("; ")[2].rpartition("(")[2]) for line in listed] == [
        ("- [1] Contrat signé.pdf", "page 3)"),
        ("- [2] fleet.xlsx", "sheet Vans)"),
        ("- [3] plan.pptx", "slide 2)"),
    ]
    assert "<bdi>sheet Vans</bdi>" in render_report(done.report, Evidence.model_validate(done.evidence))


def test_with_files_nothing_goes_to_the_web_unless_use_names_it(agent, attach):
    attach("terms.md", NOTICE)
    page = f"{agent.web.url}/pgbouncer"
    agent.spec["prompt"], agent.spec["sources"]["urls"] = f"Compare with {page}", [page]
    wishes = [("web_search", {"query": "x"}), ("fetch_url", {"url": page}), ("read_file", {"url": page})]
    agent.model.before = lambda call: len(agent.model.calls) == 1 and Reply.calls(*wishes)
    done = agent.succeeds()
    assert (agent.web.calls, offered(agent)) == ([], {"read_file", "write_report"})
    assert titles(done) == ["terms.md"]
    assert "Add web to sources.use" in unread(agent)[page]

    agent.fork(sources=agent.spec["sources"] | {"use": ["web"]})
    assert titles(agent.succeeds()) == ["terms.md", "Idle connections and PgBouncer"]
    assert unread(agent) == {}
    assert "never put their names, figures or wording into a web search" in agent.model.calls[0].text


def test_saved_private_text_keeps_a_follow_up_off_the_web(agent, attach):
    attach("terms.md", NOTICE)
    agent.succeeds()
    agent.attachments.clear()
    agent.fork(prompt="And the notice?", sources={"documents": []})
    assert titles(agent.succeeds()) == ["terms.md"]
    assert "web_search" not in offered(agent)


def test_files_are_numbered_before_pages(agent, attach):
    agent.spec["sources"] = {"use": ["web"], "urls": [f"{agent.web.url}/pgbouncer"]}
    for n in range(12):
        attach(f"{12 - n}.txt", f"Depot {n} opened its doors on a rainy day in the spring.")
    assert titles(agent.succeeds()) == [
        *(f"{12 - n}.txt" for n in range(12)),
        "Idle connections and PgBouncer",
    ]


def test_what_cannot_be_read_is_named_with_its_cause_and_the_run_goes_on(agent, attach):
    attach("huge.txt", b"x" * (MAX_FILES_BYTES + 1))
    attach("*scan* [1].pdf", files.drawn_pdf("0 0 100 100 re f"))
    attach("cut.docx", files.word([FEE])[:3000])
    attach("terms.md", NOTICE)
    gone = f"{agent.web.url}/gone"
    agent.spec["sources"] |= {"use": ["web"], "urls": [gone, "https://ann:secret@example.org/a"]}
    done = agent.succeeds()
    found = unread(agent)
    assert list(found) == ["huge.txt", "*scan* [1].pdf", "cut.docx", gone, "https://example.org/a"]
    assert ("20 MiB" in found["huge.txt"], "scan" in found["*scan* [1].pdf"]) == (True, True)
    assert found[gone] == "The site answered HTTP 404 Not Found."
    assert all(f"- `{source}`: " in done.report for source in found)
    assert "see status.unread" in done.message
    assert titles(done) == ["terms.md"]
    assert f"the file cut.docx was not read whole: {found['cut.docx'][:20]}" in agent.model.calls[-2].text

    agent.fork()
    agent.succeeds()
    assert unread(agent) == found


def test_with_nothing_readable_the_task_fails_with_the_cause_and_spends_nothing(agent, attach):
    attach("scan.pdf", files.drawn_pdf("0 0 100 100 re f"))
    agent.spec["depth"] = "deep"
    done = agent.run()
    assert (done.reason, agent.model.calls) == ("NoEvidence", [])
    assert f"scan.pdf: {unread(agent)['scan.pdf']}" in done.message


def test_files_past_the_most_are_named_together(agent, kept):
    for n in range(MAX_FILES + 3):
        (kept / f"{n:03d}.txt").write_text(f"Depot {n} opened its doors on a rainy day in the spring.")
    assert len(agent.succeeds().evidence["sources"]) == MAX_FILES
    assert unread(agent) == {"100.txt and 2 more files": "A task may have at most 100 files."}


def test_a_researcher_finds_and_reads_what_the_first_excerpts_left_out(agent, attach):
    filler = "\n\n".join(
        f"## Clause {n}\n\n{'The parties meet and talk things over. ' * 20}" for n in range(200)
    )
    attach(
        "Main terms.md",
        f"{filler}\n\n## Zebras\n\nThe zebra surcharge is 17 euros a time. {'So be it. ' * 99}",
    )
    attach("other.md", FEE)
    turns = [
        ("search_files", {"query": "zebra surcharge"}),
        ("read_file", {"url": "main terms.md", "focus": "Zebras"}),
        ("read_file", {"url": "/etc/passwd"}),
    ]
    agent.model.before = lambda call: (
        len(agent.model.calls) <= 3 and Reply.calls(turns[len(agent.model.calls) - 1])
    )
    agent.succeeds()
    assert "zebra" not in agent.model.calls[0].text
    hits, read, refused = (
        it["content"] for it in agent.model.calls[3].body["messages"] if it["role"] == "tool"
    )
    assert ("file:Main%20terms.md" in hits, "other.md" in hits) == (True, False)
    assert "17 euros" in read
    assert "no such file" in refused


def test_a_restart_and_a_fork_need_only_the_saved_text(agent, attach):
    attach("terms.md", NOTICE)
    agent.run_until(lambda call: True)
    agent.attachments.clear()
    report = agent.succeeds().report
    agent.fork()
    assert agent.succeeds().report == report
    assert (len(agent.entries("file")), unread(agent)) == (1, {})


def test_a_fork_reads_a_kept_configmap_again_and_cites_only_what_it_holds_now(agent, kept):
    for name, text in {
        "fee.md": FEE,
        "notice.md": NOTICE,
        "old.md": "The depot in Lyon shut its doors for good.",
    }.items():
        (kept / name).write_text(text)
    agent.succeeds()
    (kept / "fee.md").write_text(FEE.replace("48", "52"))
    (kept / "old.md").unlink()
    agent.fork(prompt="What is the fee now?")
    done = agent.succeeds()
    assert sorted(titles(done)) == ["fee.md", "notice.md"]
    assert "52,000" in done.report
    assert not any(stale in call.text for call in agent.model.calls for stale in ("48,000", "Lyon"))


def test_a_configmap_that_went_before_it_was_read_is_named(agent, attach):
    attach("terms.md", NOTICE)
    agent.spec["sources"]["documents"].append({"configMap": "lost"})
    agent.succeeds()
    assert list(unread(agent)) == ["lost"]


def test_a_file_that_an_edit_takes_out_before_approval_is_not_used(agent, attach):
    attach("terms.md", NOTICE)
    attach("wrong.md", FEE)
    agent.spec["approval"] = "Required"
    assert agent.run().reason == "AwaitingApproval"
    assert "the file wrong.md" in agent.model.calls[0].text
    del agent.attachments[1], agent.spec["sources"]["documents"][1]
    agent.spec["approval"] = "Approved"
    assert titles(agent.succeeds()) == ["terms.md"]
    assert not any("48,000" in call.text for call in agent.model.calls)


def test_namesakes_stay_apart_and_copies_are_one_source(agent, attach):
    attach("terms.md", NOTICE)
    attach("terms.md", FEE)
    attach("copy.txt", NOTICE + "\r\n")
    assert titles(agent.succeeds()) == ["terms.md", "terms.md (2)"]
    assert "the file copy.txt, a copy of terms.md" in agent.model.calls[0].text


@pytest.mark.parametrize("typed", ["the fee.md", "C:\\Docs\\The Fee.md", "copy.txt", "file:the%20fee.md"])
def test_a_file_can_be_excluded_by_its_name_or_that_of_its_copy(agent, attach, typed):
    attach("terms.md", NOTICE)
    attach("the fee.md", FEE)
    attach("copy.txt", FEE)
    agent.succeeds()
    agent.fork(sources=agent.spec["sources"] | {"excludeUrls": [typed]})
    done = agent.succeeds()
    assert (titles(done), "48,000" in done.report) == (["terms.md"], False)


def test_a_table_of_short_cells_is_not_taken_for_a_prompt_that_the_server_cut(agent, attach):
    attach("terms.md", NOTICE)
    attach("grid.csv", "a,b,c,d,e,f\n" + "".join(f"{n},,10,,,20\n" for n in range(3000)))
    assert "truncated the prompt" not in agent.succeeds().log


@pytest.mark.parametrize("has_judge", [True, False])
def test_of_a_line_that_repeats_a_citation_names_the_place_that_is_meant(agent, attach, has_judge):
    rows = [["Depot", "Vans"], ["Lyon", 73]]
    attach("fleet.xlsx", files.workbook({"North": rows, "South": rows, "West": rows}))
    writes(agent, "# Vans\n\nIn the South, Lyon has 73 vans [1].")
    judges(
        agent, lambda call, _: {"supported": True, "evidence": re.findall(r"<(s\d+)>. Lyon", call.text)[1:2]}
    )
    agent.profile["citations"] = {"judge": has_judge}
    assert agent.succeeds().evidence["claims"][0]["location"] == "sheet South"


def test_a_researcher_can_ask_for_a_page_and_a_claim_can_name_it(agent, attach):
    attach("terms.pdf", files.pdf([FEE, "This page is left nearly blank.", NOTICE]))
    agent.profile["citations"] = {"judge": False}
    writes(agent, f"# Terms\n\n{NOTICE[:-1]}, on page 3 [1].")
    write, read = agent.model.before, Reply.calls(("read_file", {"url": "terms.pdf", "focus": "Page 3"}))
    agent.model.before = lambda call: read if len(agent.model.calls) == 1 else write(call)
    assert agent.succeeds().verdicts == ["matched"]
    shown = agent.model.calls[1].body["messages"][-1]["content"]
    assert (NOTICE in shown, FEE in shown) == (True, False)


def test_rows_far_down_a_sheet_come_with_their_header_and_are_checked(agent, attach):
    rows = "".join(f"{'Zanzibar' if n == 4000 else 'Town'},{10_000 + n},{n}.50\n" for n in range(5000))
    attach("fleet.csv", f"Depot,Vans,Cost\n{rows}")
    agent.spec["prompt"] = "What does Zanzibar have?"
    writes(
        agent, "# Vans\n\nZanzibar has 14,000 vans at a cost of 4,000.5 [1]. Zanzibar has 77,123 vans [1]."
    )
    assert agent.succeeds().verdicts == ["supported", "unsupported"]
    assert re.search(r"(?s)\| Depot \| Vans.*\| Zanzibar", agent.model.calls[0].text)


def test_a_file_that_takes_over_anothers_text_is_cited_under_its_own_name(agent, kept):
    (kept / "new.md").write_text(FEE)
    agent.succeeds()
    (kept / "last.md").write_text(FEE)
    (kept / "new.md").write_text(NOTICE)
    agent.fork(prompt="And now?")
    saved = {it["title"]: agent.storage.saved_text(it["url"]) for it in agent.succeeds().evidence["sources"]}
    assert saved == {"last.md": FEE, "new.md": NOTICE}


def test_a_kept_configmap_that_was_emptied_is_cited_no_more(agent, kept):
    (kept / "fee.md").write_text(FEE)
    agent.succeeds()
    (kept / "fee.md").unlink()
    agent.fork(prompt="And now?")
    assert (agent.run().reason, list(unread(agent))) == ("NoEvidence", ["kept"])


def test_a_kill_among_the_files_changes_no_source_number(agent, attach, monkeypatch):
    for n in range(4):
        attach(f"{n}.txt", f"Depot {n} opened its doors on a rainy day in the spring.")
    append = agent.storage.append

    async def die_after_the_third(row, documents):
        await append(row, documents)
        if row.body.get("name") == "2.txt":
            raise InterruptedError

    monkeypatch.setattr(agent.storage, "append", die_after_the_third)
    with pytest.raises(InterruptedError):
        agent.run()
    del agent.attachments[:3]  # the operator does not mount what is saved
    assert titles(agent.succeeds()) == [f"{n}.txt" for n in range(4)]


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("A rack of 2 m² costs £1,450 a month – net.", "cp1252"),
        ("Стоимость аренды стойки составляет 1450 рублей.", "cp1251"),
        ("ラックの月額料金は1450円です。", "cp932"),
    ],
)
def test_a_file_that_windows_saved_in_its_own_charset_has_the_same_text(agent, attach, text, charset):
    attach("fee.txt", text.encode(charset))
    agent.run()
    assert agent.storage.saved_text("file:fee.txt") == text


def test_excluding_a_page_spares_a_file_of_the_same_name(agent, attach):
    attach("terms.md", NOTICE)
    agent.spec["sources"]["excludeUrls"] = ["example.org/terms.md", "https://example.org/terms.md"]
    assert titles(agent.succeeds()) == ["terms.md"]


def test_the_timeline_says_how_many_sources_were_not_read(agent, attach):
    attach("contract.txt", NOTICE)
    attach("empty.txt", "")
    assert "could not read 1 of the task's own sources in full\n" in agent.succeeds().log
