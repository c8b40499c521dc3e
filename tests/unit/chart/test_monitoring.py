import re

import pytest
from prometheus_client.metrics import MetricWrapperBase

from research_operator.runtime import metrics
from tests.support.chart import render

SUFFIXES = {"gauge": [""], "counter": ["_total", "_created"], "histogram": ["_bucket", "_created"]}


@pytest.fixture(scope="module")
def rendered():
    return render({"serviceMonitor": {"enabled": True}, "prometheusRule": {"enabled": True}})


def exported() -> dict[str, set[str]]:
    """Each series' name, and its labels."""
    return {
        family.name + suffix: set(metric._labelnames) | ({"le"} if suffix == "_bucket" else set())
        for metric in vars(metrics).values()
        if isinstance(metric, MetricWrapperBase)
        for family in metric.describe()
        for suffix in SUFFIXES[family.type]
    }


def test_alerts_use_only_metrics_and_labels_that_exist(rendered):
    [endpoint] = rendered.one("ServiceMonitor")["spec"]["endpoints"]
    added = {relabeling["targetLabel"] for relabeling in endpoint["relabelings"]}
    [group] = rendered.one("PrometheusRule")["spec"]["groups"]
    assert group["rules"]
    for rule in group["rules"]:
        names = set(re.findall(r"(\w+)\{", rule["expr"]))
        used = set(re.findall(r'(\w+)="', rule["expr"]))
        used |= set(re.findall(r"\$labels\.(\w+)", rule["annotations"]["summary"]))
        used |= {
            label for labels in re.findall(r"by \((.*?)\)", rule["expr"]) for label in labels.split(", ")
        }
        assert used <= added.union(*(exported()[name] for name in names)), rule["alert"]


def test_the_monitor_finds_the_operators_port(rendered):
    monitor, service = rendered.one("ServiceMonitor")["spec"], rendered.one("Service")
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert service["spec"]["selector"].items() <= rendered.pod()["metadata"]["labels"].items()


def test_nothing_needs_the_prometheus_operator_by_default():
    assert not [found for found in render().objects if "monitoring" in found["apiVersion"]]
