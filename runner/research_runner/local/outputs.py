"""The files that `local` leaves in its folder."""

import contextlib
import hashlib
import json
import logging
from datetime import UTC, datetime
from typing import Any

from research_core import domains
from research_core.api.budget import money
from research_core.api.evidence import Evidence
from research_core.api.reasons import WHOLE_REPORT, Reason
from research_core.api.status import Condition, Phase, Progress, ReportRef, TaskStatus, Usage
from research_core.store.database import Database
from research_core.store.thread import ledger, records
from research_core.store.thread.report import Report
from research_runner.local.inputs import Job

log = logging.getLogger(__name__)


class Outputs:
    def __init__(self, job: Job, *, started: datetime) -> None:
        self._job = job
        self._status: dict[str, Any] = {
            "thread_id": job.thread_id,
            "start_time": started.replace(microsecond=0),
            "budget": job.profile.budget_for(job.task.spec.budget),
        }

    async def collect(self, database: Database, attempts: int) -> None:
        thread = self._job.thread_id
        spent = await ledger.total(database, thread)
        usage = Usage(
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            tokens=spent.tokens,
            cost=money(spent.cost),
            estimated=spent.estimated,
        )
        progress, plan = await records.progress(database, thread), await records.plan(database, thread)
        problems = await records.problems(database, thread)
        warnings = [*domains.warnings(self._job.task.spec.sources), *(problems.get("warnings") or [])]
        self._status |= {
            "unread": problems.get("unread"),
            "warnings": warnings or None,
            "attempts": attempts,
            "usage": usage,
            "progress": progress or Progress(),
            **plan,
            "outline": self._job.task.spec.outline or plan.get("outline"),
        }

    async def succeed(self, database: Database, report: Report) -> None:
        self._clear_another_runs()
        evidence = Evidence.model_validate_json(report.evidence)
        for source in evidence.sources if self._job.out else []:
            page = await records.page(database, self._job.thread_id, source.url)
            self._write(f"sources/{source.id}.md", page.text)
        self._write("evidence.json", report.evidence)
        self._write("report.md", report.markdown)
        content = report.markdown.encode()
        self._status |= {
            "report": ReportRef(bytes=len(content), sha256=hashlib.sha256(content).hexdigest()),
            "citations": evidence.counts(),
        }
        phase = Phase.SUCCEEDED if report.reason in WHOLE_REPORT else Phase.PARTIAL
        self._finish(phase, "Complete", report.reason, report.message)

    def fail(self, reason: Reason, message: str) -> int:
        log.error("%s: %s", reason, message)
        self._clear_another_runs()
        self._finish(Phase.FAILED, "Failed", reason, message)
        return 1

    def _clear_another_runs(self) -> None:
        """Another run's report, left beside this one's status, would pass for this one's."""
        if not (out := self._job.out):
            return
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if json.loads((out / "status.json").read_bytes())["threadId"] != self._job.thread_id:
                pages = [page for page in out.glob("sources/*.md") if page.stem.isdecimal()]
                for file in (out / "report.md", out / "evidence.json", *pages):
                    file.unlink(missing_ok=True)

    def _finish(self, phase: Phase, condition: str, reason: Reason, message: str) -> None:
        now = datetime.now(UTC).replace(microsecond=0)
        why: dict[str, Any] = {"reason": reason.value, "message": message}
        conditions = [Condition(type=condition, status="True", last_transition_time=now, **why)]
        status = TaskStatus(phase=phase, conditions=conditions, completion_time=now, **why, **self._status)
        self._write("status.json", json.dumps(status.wire(), indent=1, ensure_ascii=False) + "\n")

    def _write(self, name: str, text: str) -> None:
        if self._job.out:
            # Renamed into place, so that a kill leaves no half of a file.
            partial = self._job.out / f"{name}.part"
            partial.write_bytes(text.encode())
            partial.replace(self._job.out / name)
