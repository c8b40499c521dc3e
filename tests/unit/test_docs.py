"""Every YAML example in the README, docs/ and examples/ is one that the product accepts."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import jsonschema
import pytest
import yaml

from research_core.api.crd import manifests
from research_core.api.profile import Profile
from research_core.api.schedule import ResearchSchedule
from research_core.api.settings import Settings
from research_core.api.task import ResearchTask
from tests.support.cluster import CHART
from tests.support.tools import ROOT

MODELS = {"ResearchTask": ResearchTask, "ResearchSchedule": ResearchSchedule}
CRDS = {
    crd["spec"]["names"]["kind"]: crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    for crd in manifests()
}
VALUES = json.loads((CHART / "values.schema.json").read_bytes())
ANY_MODEL = {"baseURL": "http://model/v1", "name": "any", "price": {"input": "1", "output": "1"}}

FENCED = re.compile(r"^ *```ya?ml\n(?P<text>.*?)^ *```", re.MULTILINE | re.DOTALL)
HERE_DOCUMENT = re.compile(r"<<'?(\w+)'?\n(?P<text> *apiVersion:.*?)^ *\1$", re.MULTILINE | re.DOTALL)


def examples() -> Iterator[Any]:
    for path in sorted((ROOT / "examples").rglob("*.yaml")):
        yield pytest.param(path.read_text(encoding="utf-8"), id=str(path.relative_to(ROOT)))
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        page = path.read_text(encoding="utf-8")
        for block in [*FENCED.finditer(page), *HERE_DOCUMENT.finditer(page)]:
            line = page.count("\n", 0, block.start()) + 1
            yield pytest.param(textwrap.dedent(block["text"]), id=f"{path.relative_to(ROOT)}:{line}")


def validate(document: dict[str, Any]) -> None:
    """Tell what a document is by its keys, and check it as that."""
    document = json.loads(json.dumps(document, default=str))  # YAML reads times as datetimes
    if "kind" in document:
        if document["kind"] in MODELS or "research-operator" in document["apiVersion"]:
            jsonschema.validate(document, CRDS[document["kind"]])
            MODELS[document["kind"]].model_validate(document)
    elif document.keys() <= {"metadata", "spec", "status"}:
        jsonschema.validate(document, {"anyOf": [as_excerpt(schema) for schema in CRDS.values()]})
    elif document.keys() <= Profile.model_fields.keys():
        Profile.model_validate({"model": ANY_MODEL} | document)
    elif "runnerImage" in document:
        Settings.model_validate(document)
    else:
        jsonschema.validate(document, VALUES)
        for profile in document.get("profiles", {}).values():
            Profile.model_validate({"model": ANY_MODEL} | profile)


def as_excerpt(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with no field required, and none unknown."""
    result = {keyword: value for keyword, value in schema.items() if keyword != "required"}
    if "properties" in schema:
        result["properties"] = {name: as_excerpt(field) for name, field in schema["properties"].items()}
        result["additionalProperties"] = False
    if "items" in schema:
        result["items"] = as_excerpt(schema["items"])
    return result


@pytest.mark.parametrize("text", list(examples()))
def test_an_example_is_valid(text):
    documents = list(yaml.safe_load_all(text))
    assert documents
    for document in documents:
        validate(document)


@pytest.mark.parametrize(
    "text",
    [
        "{apiVersion: research-operator.dev/v1alpha1, kind: ResearchTask, metadata: {name: a}, spec: {}}",
        "spec: {budget: {step: 3}}",
        "spec: {budget: {cost: 0.5}}",
        "search: {provider: bing}",
        "profiles: {default: {fetch: {allowPrivate: [intranet]}}}",
        "gateway: {enable: true}",
    ],
)
def test_a_wrong_example_would_be_caught(text):
    with pytest.raises((jsonschema.ValidationError, ValueError)):
        validate(yaml.safe_load(text))


def test_the_install_guide_names_every_helm_value():
    guide = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    values = yaml.safe_load((CHART / "values.yaml").read_bytes())
    assert [name for name in values if not re.search(rf"`{name}[`.]", guide)] == []
