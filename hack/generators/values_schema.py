"""The chart's values.schema.json. What reaches the operator's configuration comes from the models."""

from typing import Any

from pydantic import TypeAdapter

from research_core.api.budget import Money
from research_core.api.settings import Settings
from research_core.api.task import SOURCE_NAME

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
FLAG: Schema = {"type": "boolean"}
COUNT: Schema = {"type": "integer", "minimum": 0}
OBJECT: Schema = {"type": "object"}
OBJECTS: Schema = {"type": "array", "items": OBJECT}
TEXT_MAP: Schema = {"type": "object", "additionalProperties": TEXT}
NAMESPACES: Schema = {
    "type": "array",
    "uniqueItems": True,
    "items": {"type": "string", "maxLength": 63, "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"},
}
POD: dict[str, Schema] = {
    "replicas": COUNT,
    "resources": OBJECT,
    "env": OBJECTS,
    "volumes": OBJECTS,
    "volumeMounts": OBJECTS,
    "podLabels": TEXT_MAP,
    "podAnnotations": TEXT_MAP,
    "nodeSelector": TEXT_MAP,
    "tolerations": OBJECTS,
    "affinity": OBJECT,
    "priorityClassName": TEXT,
}
_MONEY = TypeAdapter(Money).json_schema()["pattern"]


def values_schema() -> Schema:
    models = _for_helm(Settings.model_json_schema(by_alias=True))
    settings, definitions = models["properties"], models["$defs"]
    _add_validators(definitions)
    image = _fields(repository={**TEXT, "minLength": 1}, tag={"type": ["string", "integer"], "minLength": 1})
    image["required"] = ["repository", "tag"]
    secret = _fields(name=TEXT, key={**TEXT, "minLength": 1})
    passed_on = ("maxConcurrentTasks", "maxConcurrentTasksPerNamespace", "logFormat", "timing", "runner")
    values = _fields(
        images=_fields(operator=image, runner=image, pullPolicy=settings["pullPolicy"]),
        imagePullSecrets={"type": "array", "items": _fields(name=TEXT)},
        database=_fields(
            existingSecret=secret,
            url=TEXT,
            isolation=settings["isolation"],
            rolePassword=settings["rolePassword"],
            ca=TEXT,
            caSecret=secret,
        ),
        **{name: settings[name] for name in passed_on},
        watchNamespaces=NAMESPACES,
        installation={**TEXT, "maxLength": 63, "pattern": r"^([a-z0-9]+(([-]+|\.)[a-z0-9]+)*)?$"},
        profiles=_profiles(definitions["Profile"]),
        **POD,
        serviceAccount=_fields(annotations=TEXT_MAP),
        podSecurityContext=OBJECT,
        commonLabels=TEXT_MAP,
        gateway=_gateway(),
        crds=_fields(install=FLAG),
        rbac=_fields(userRoles=FLAG),
        networkPolicy=_fields(
            enabled=FLAG,
            runnerNamespaces=NAMESPACES,
            runnerEgress=OBJECTS,
            metricsFrom=OBJECTS,
            gatewayFrom=OBJECTS,
        ),
        serviceMonitor=_fields(enabled=FLAG, interval=TEXT, labels=TEXT_MAP),
        prometheusRule=_fields(enabled=FLAG, labels=TEXT_MAP),
        enabled=FLAG,  # a parent chart's condition for installing this one
        **{"global": OBJECT},  # Helm adds it to a subchart's values
    )
    return {"$schema": "http://json-schema.org/draft-07/schema#", **values, "definitions": definitions}


def _fields(**properties: Schema) -> Schema:
    return {"type": "object", "additionalProperties": False, "properties": properties}


def _or_null(schema: Schema) -> Schema:
    """Unlike anyOf, this keeps "want null" out of Helm's messages."""
    return {"if": {"type": "null"}, "else": schema}


def _profiles(profile: Schema) -> Schema:
    # The chart has a built-in model for this one.
    default = {keyword: value for keyword, value in profile.items() if keyword != "required"}
    return {
        "type": "object",
        "propertyNames": {"minLength": 1, "maxLength": 63},
        "properties": {"default": _or_null(default)},
        "additionalProperties": _or_null({"$ref": "#/definitions/Profile"}),
    }


def _gateway() -> Schema:
    return _fields(
        enabled=FLAG,
        url={**TEXT, "pattern": r"^(https?://[^/\s?#]+[^\s?#]*)?$"},
        service=_fields(
            type={"enum": ["ClusterIP", "NodePort", "LoadBalancer"]},
            annotations=TEXT_MAP,
            loadBalancerSourceRanges={"type": "array", "items": TEXT},
        ),
        ingress=_fields(enabled=FLAG, className=TEXT, host=TEXT, tlsSecret=TEXT, annotations=TEXT_MAP),
        **POD,
    )


def _add_validators(definitions: Schema) -> None:
    """What the models check in code, so that Helm refuses it before a pod does."""
    search = definitions["SearchSettings"]
    for url in (
        definitions["ModelSettings"]["properties"]["baseURL"],
        definitions["NotifySettings"]["properties"]["url"],
        definitions["McpServer"]["properties"]["url"],
        search["properties"]["url"],
    ):
        url["pattern"] = "^https?://[^/]"
    search["if"] = {"properties": {"provider": {"const": "searxng"}}, "required": ["provider"]}
    search["then"] = {"required": ["url"]}
    servers = definitions["Profile"]["properties"]["mcp"]
    servers["propertyNames"] = {"maxLength": 32, "pattern": SOURCE_NAME}
    # null takes away what an earlier values file gave.
    servers["type"] = ["object", "null"]
    servers["additionalProperties"] = _or_null(servers["additionalProperties"])


def _for_helm(node: Any) -> Any:
    """Rewrite pydantic's schema in draft 7, which Helm 3 reads too."""
    if isinstance(node, list):
        return [_for_helm(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _for_helm(value) for key, value in node.items() if key != "title" or isinstance(value, dict)}
    if isinstance(node.get("description"), str):
        node["description"] = " ".join(node["description"].split())
    if "$ref" in node:
        node["$ref"] = node["$ref"].replace("$defs", "definitions")
    if node.get("pattern") == _MONEY:
        node |= {"type": ["string", "number"], "minimum": 0}
    if node.get("anyOf", [])[1:] == [{"type": "null"}]:
        node |= _or_null(node.pop("anyOf")[0])
    return node
