"""docs/operations.md keeps up with the code."""

import re
from pathlib import Path

from prometheus_client.metrics import MetricWrapperBase

from research_core.api.reasons import Reason
from research_operator.runtime import metrics

RUNBOOK = (Path(__file__).parents[3] / "docs" / "operations.md").read_text()


def test_each_reason_has_a_meaning_and_a_remedy():
    section = RUNBOOK.split("\n## Reasons\n")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `(\w+)` \| [^|]+ \| [^|]+ \|$", section, re.MULTILINE)) == set(Reason)


def test_each_metric_is_listed():
    defined = {it.describe()[0].name for it in vars(metrics).values() if isinstance(it, MetricWrapperBase)}
    listed = re.findall(r"^\| `(research_\w+)`", RUNBOOK, re.MULTILINE)
    assert {name.removesuffix("_total") for name in listed} == defined
