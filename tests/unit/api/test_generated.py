from hack.generate import files
from research_core.api.crd import manifests
from tests.support.chart import render
from tests.support.tools import ROOT


def test_generated_files_match_the_models():
    stale = [
        str(path.relative_to(ROOT))
        for path, content in files().items()
        if not path.exists() or path.read_text(encoding="utf-8") != content
    ]
    assert not stale, "run `make generate`"


def test_every_field_has_a_description():
    def undescribed(schema, path):
        for name, field in schema.get("properties", {}).items():
            if not field.get("description"):
                yield f"{path}.{name}"
            yield from undescribed(field.get("items", field), f"{path}.{name}")

    for crd in manifests():
        fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        own = {"properties": {name: fields[name] for name in ("spec", "status")}}
        assert list(undescribed(own, crd["spec"]["names"]["kind"])) == []


def test_the_chart_installs_the_same_crds_and_keeps_them():
    installed = render().all("CustomResourceDefinition")
    # Only the chart can tell whether the cluster is new enough for this.
    assert installed[0]["spec"]["versions"][0].pop("selectableFields") == [{"jsonPath": ".spec.from.task"}]
    assert {crd["metadata"]["name"]: crd["spec"] for crd in installed} == {
        crd["metadata"]["name"]: crd["spec"] for crd in manifests()
    }
    assert {crd["metadata"]["annotations"]["helm.sh/resource-policy"] for crd in installed} == {"keep"}


def test_a_second_release_can_leave_the_crds_out():
    assert render({"crds": {"install": False}}).all("CustomResourceDefinition") == []
