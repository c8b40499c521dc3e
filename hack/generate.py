"""Writes every file that derives from the models. `make generate` runs it; a test fails on drift."""

import json
import sys
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))  # as a script, this file sees only its own folder

from hack.generators.reference import reference  # noqa: E402
from hack.generators.values_schema import values_schema  # noqa: E402
from research_core.api.crd import manifests  # noqa: E402

CHART = ROOT / "charts" / "research-operator"
NOTICE = "Generated from the models by `make generate`. Do not edit."
# In templates/, since `helm upgrade` skips a chart's crds/. Deleting a CRD would delete every task.
CHART_METADATA = """
metadata:
  labels: {{- include "research.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
"""
# With this the gateway finds a report's later versions in one request. Older API servers refuse the key.
SELECTABLE = """
    {{- if semverCompare ">=1.31.0-0" .Capabilities.KubeVersion.Version }}
    selectableFields:
    - jsonPath: .spec.from.task
    {{- end }}
    served: true
"""


def files() -> dict[Path, str]:
    crds = {crd["spec"]["names"]["plural"]: _yaml(crd) for crd in manifests()}
    templates = "---\n".join(
        text.replace("{{", '{{ "{{" }}').replace("\nmetadata:\n", CHART_METADATA, 1) for text in crds.values()
    )
    templates = templates.replace("\n    served: true\n", SELECTABLE, 1)
    return {
        **{ROOT / "crds" / f"{plural}.yaml": f"# {NOTICE}\n{text}" for plural, text in crds.items()},
        CHART / "templates" / "crds.yaml": (
            "{{- /* " + NOTICE + " */ -}}\n{{- if .Values.crds.install }}\n" + templates + "{{- end }}\n"
        ),
        CHART / "values.schema.json": json.dumps({"$comment": NOTICE} | values_schema(), indent=2) + "\n",
        ROOT / "docs" / "reference.md": f"<!-- {NOTICE} -->\n{reference(ROOT / 'examples')}",
    }


def _yaml(document: dict[str, Any]) -> str:
    # The round trip leaves no shared objects, which would be written as anchors.
    return yaml.safe_dump(json.loads(json.dumps(document)), sort_keys=False, width=110)


if __name__ == "__main__":
    for path, content in files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
