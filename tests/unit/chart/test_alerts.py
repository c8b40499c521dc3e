"""The alerts, evaluated by Prometheus's own engine on series with one sample a minute."""

import json

import pytest

from tests.support.chart import render
from tests.support.processes import run
from tests.support.tools import require

OURS = 'installation="system.research"'
MINUTE = 120  # when each alert is evaluated


@pytest.fixture(scope="module")
def expressions():
    [group] = render({"prometheusRule": {"enabled": True}}).one("PrometheusRule")["spec"]["groups"]
    return {rule["alert"]: rule["expr"] for rule in group["rules"]}


def series(name, labels, value, *, since, until=MINUTE):
    return {
        "series": f"research_{name}{{{OURS},{labels}}}",
        "values": f"{'_ ' * since}{value}x{until - since}",
    }


def finished(namespace, count, *, since, until=MINUTE, created=None, phase="Failed"):
    labels = f'namespace="{namespace}",profile="default",phase="{phase}"'
    seconds = 60 * (since if created is None else created)
    return [
        series("tasks_finished_total", labels, count, since=since, until=until),
        series("tasks_finished_created", labels, seconds, since=since, until=until),
    ]


def with_values(found, total, created):
    return [found[0] | {"values": total}, found[1] | {"values": created}]


FIRST_FAILURES = [*finished("a", 1, since=70), *finished("b", 1, since=80), *finished("c", 1, since=90)]
CASES = {
    "the first failure in each of three namespaces": ("TasksFailing", True, FIRST_FAILURES),
    "too few failures": ("TasksFailing", False, finished("a", 2, since=90)),
    "failures among many first successes": (
        "TasksFailing",
        False,
        FIRST_FAILURES + finished("d", 20, since=90, phase="Succeeded"),
    ),
    "failures that a replaced pod counted": ("TasksFailing", True, finished("a", 3, since=70, until=80)),
    "old failures": ("TasksFailing", False, finished("a", 9, since=10)),
    "old failures that are first scraped now": ("TasksFailing", False, finished("a", 9, since=90, created=0)),
    "new failures of an old series": (
        "TasksFailing",
        True,
        with_values(finished("a", 0, since=0), "1x90 5x29", "0x120"),
    ),
    "failures on both sides of a restart": (
        "TasksFailing",
        True,
        with_values(finished("a", 0, since=0), "1x70 5x19 1x29", "0x90 5460x29"),
    ),
    "the first error": (
        "ReconcileErrors",
        True,
        [
            series("reconcile_errors_total", 'kind="task"', 1, since=115),
            series("reconcile_errors_created", 'kind="task"', 115 * 60, since=115),
        ],
    ),
    "the first long wait in a namespace": (
        "QueueSlow",
        True,
        [
            series("queue_wait_seconds_created", 'namespace="a"', 100 * 60, since=100),
            *(
                series("queue_wait_seconds_bucket", f'namespace="a",le="{bound}"', count, since=100)
                for bound, count in {"1800": 0, "3600": 1, "+Inf": 1}.items()
            ),
        ],
    ),
}


def test_alerts_count_a_series_from_its_first_event(expressions, tmp_path):
    tests = [
        {
            "name": name,
            "interval": "1m",
            "input_series": given,
            "promql_expr_test": [
                {
                    "expr": f"count({expressions[f'Research{alert}']})",
                    "eval_time": f"{MINUTE}m",
                    "exp_samples": [{"labels": "{}", "value": 1}] if holds else [],
                }
            ],
        }
        for name, (alert, holds, given) in CASES.items()
    ]
    (tmp_path / "tests.json").write_text(json.dumps({"tests": tests}))
    run(require("promtool"), "test", "rules", tmp_path / "tests.json")
