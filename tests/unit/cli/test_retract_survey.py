"""Which reports `retract` finds and reissues, against a stand-in API server."""

import asyncio
import json

import pytest

from research_core.kube.tasks import Tasks
from research_core.retraction import reissues, targets
from research_core.retraction.survey import survey
from tests.support.retractions import evidence_of

BAD, GOOD = "https://bad.example/a", "https://good.example/"
CITING = evidence_of([BAD], {"Alone.": [1]})


class StandInKube:
    def __init__(self):
        self.tasks, self.config_maps = [], {}
        self.reading = self.most_at_once = 0

    def add(self, name, evidence=None, *, spec=None, report="", **status):
        if evidence is not None:
            self.config_maps[name] = {"data": {"evidence.json": json.dumps(evidence), "report.md": report}}
            status = {"phase": "Succeeded", "report": {"configMap": name, "bytes": 0, "sha256": ""}} | status
        metadata = {"name": name, "creationTimestamp": "2026-02-01T00:00:00Z"}
        self.tasks.append({"metadata": metadata, "spec": spec or {"prompt": "Why?"}, "status": status})

    async def list(self, *_):
        for task in self.tasks:
            yield task

    async def get(self, _kind, _namespace, name):
        self.reading += 1
        self.most_at_once = max(self.most_at_once, self.reading)
        await asyncio.sleep(0)
        self.reading -= 1
        return self.config_maps[name]

    async def survey(self):
        return await survey(Tasks(self, "team"), targets.read("bad.example"))


@pytest.fixture
def kube():
    return StandInKube()


def without(*urls, origin="old"):
    return {"from": {"task": origin}, "sources": {"excludeUrls": urls}}


async def test_many_reports_are_read_a_few_at_a_time(kube):
    for number in range(300):
        kube.add(f"task-{number:03}", CITING)
    found = await kube.survey()
    assert [it.name for it in found.findings] == sorted(kube.config_maps)
    assert 1 < kube.most_at_once <= 8


async def test_a_claim_rests_on_the_target_alone_unless_it_cites_another_saved_source(kube):
    claims = {"Two of its pages.": [1, 2], "And one never read.": [1, 9], "Shared.": [2, 3], "Uncited.": []}
    kube.add("one", evidence_of([BAD, f"{BAD}/b", GOOD], claims))
    [finding] = (await kube.survey()).findings
    assert [claim.text for claim in finding.alone] == ["Two of its pages.", "And one never read."]
    assert finding.shared == 1


async def test_each_report_that_cannot_be_read_is_named_and_stops_no_other(kube):
    for name in ("garbled", "bad-zip", "sound"):
        kube.add(name, CITING)
    kube.config_maps["garbled"]["data"]["evidence.json"] = "{"
    kube.config_maps["bad-zip"]["binaryData"] = {"evidence.json.gz": "AAAA"}
    kube.add("later", {"version": 2})
    kube.add("odd", CITING, phase="Archived")
    kube.add("unpublished", phase="Succeeded")
    kube.add("failed", phase="Failed")
    found = await kube.survey()
    assert [gap.task for gap in found.unreadable] == ["bad-zip", "garbled", "later", "odd", "unpublished"]
    assert [it.name for it in found.findings] == ["sound"]


async def test_a_source_whose_claims_were_trimmed_is_found_in_the_report(kube):
    evidence = evidence_of([GOOD, BAD], {"Kept.": [1]}, trimmed=True)
    listed = f"## Sources\n\n- [1] <{GOOD}>\n"
    kube.add("cites", evidence, citations={"total": 4}, report=f"{listed}- [2] <{BAD}>\n")
    kube.add("only-read", evidence, citations={"total": 4}, report=listed)
    found = await kube.survey()
    assert [it.name for it in found.findings] == ["cites"]
    assert [gap.why for gap in found.trimmed] == ["it lacks 3 of 4 claims"] * 2


@pytest.mark.parametrize(
    ("spec", "status", "counts"),
    [
        (without("bad.example/a/"), {"phase": "Running"}, True),
        (without(BAD), {"phase": "Failed"}, False),
        (without(GOOD), {}, False),
        (without(BAD) | {"prompt": "And then?"}, {}, False),
        (without(BAD), {"startTime": "2026-01-01T00:00:00Z"}, False),
    ],
    ids=["running", "failed", "another source", "a follow-up", "of an earlier namesake"],
)
async def test_what_counts_as_a_reissue(kube, spec, status, counts):
    kube.add("old", CITING)
    kube.add("new", spec=spec, **status)
    [finding] = (await kube.survey()).findings
    assert finding.needs_reissue is not counts


async def test_the_retry_of_a_failed_reissue_counts_in_its_place(kube):
    kube.add("old", CITING)
    kube.add("failed", spec=without(BAD), phase="Failed")
    kube.add("retried", spec={"from": {"task": "failed"}})
    [finding] = (await kube.survey()).findings
    assert finding.reissue.metadata.name == "retried"


async def test_a_reissue_that_could_not_mend_a_claim_is_listed_and_not_reissued(kube):
    kube.add("new", CITING, spec=without(BAD))
    [finding] = (await kube.survey()).findings
    assert not finding.needs_reissue


@pytest.mark.parametrize("cited", [[250], list(range(1, 251))])
async def test_past_the_limit_cited_pages_go_first_and_the_report_is_still_reissued_once(kube, cited):
    urls = [f"{BAD}/{number}" for number in range(1, 251)]
    kube.add("old", evidence_of(urls, {"Alone.": cited}))
    excluded, left_over = reissues.addresses((await kube.survey()).findings[0])
    assert (excluded[0], len(excluded), len(left_over)) == (urls[cited[0] - 1], 200, 50)
    kube.add("new", spec=without(*excluded))
    assert not (await kube.survey()).findings[0].needs_reissue


@pytest.mark.parametrize("phase", ["Succeeded", "Partial"])
async def test_a_second_retraction_mends_the_first_reissue_and_only_lists_the_original(kube, phase):
    kube.add("old", CITING)
    kube.add("reissued", CITING, spec=without(GOOD), phase=phase)
    old, reissued = (await kube.survey()).findings
    assert (old.needs_reissue, old.replaced_by.metadata.name) == (False, "reissued")
    assert reissued.needs_reissue


@pytest.mark.parametrize("phase", ["Running", "Failed"])
async def test_a_reissue_also_leaves_out_what_an_earlier_one_has_yet_to(kube, phase):
    kube.add("old", CITING)
    kube.add("reissued", spec=without(GOOD), phase=phase)
    [old] = (await kube.survey()).findings
    assert (old.needs_reissue, reissues.addresses(old)[0]) == (True, [BAD, GOOD])


async def test_of_two_reissues_of_one_report_only_that_which_leaves_out_more_is_mended(kube):
    kube.add("first", CITING, spec=without(GOOD))
    kube.add("second", CITING, spec=without(GOOD, f"{GOOD}more"))
    kube.add("refreshed", CITING, spec={"from": {"task": "old", "refresh": True}})
    assert [it.name for it in (await kube.survey()).findings if it.needs_reissue] == ["refreshed", "second"]
