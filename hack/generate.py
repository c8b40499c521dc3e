"""Writes every file that derives from the models. `make generate` runs it."""

from pathlib import Path

import yaml

from research_core.api.crd import manifests

ROOT = Path(__file__).resolve().parent.parent
for crd in manifests():
    path = ROOT / "crds" / f"{crd['spec']['names']['plural']}.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump(crd, sort_keys=False, width=110))
