"""The objects that a task owns."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from research_core.api.budget import seconds
from research_core.api.launch import LAUNCH_VARIABLE, Attachment, Launch
from research_core.api.names import LABEL_LENGTH, TASK_LABEL, TASK_UID_LABEL, child_name, label_value
from research_core.api.profile import PodSettings, Profile, RunnerProfile
from research_core.api.settings import Settings
from research_core.api.task import Metadata, ResearchTask
from research_core.kube.client import Object
from research_operator.task.mounts import FoundDocument, Mounts
from research_operator.task.pods import CONTAINER, EPOCH_ANNOTATION, TEMPLATE_ANNOTATION

URL_KEY = "url"
CA_PATH = PurePosixPath("/var/run/research-database/ca.crt")

_RESOURCES = {"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"memory": "512Mi"}}
_LOST_NODE_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
_EXIT_SECONDS = 3
# The root is read-only, and any volume, even an emptyDir, makes the kubelet wait 300 ms before it starts the
# pod. The runner writes no file itself, so a library that does can use the tmpfs that every container has.
_TEMPORARY_FILES = {"name": "TMPDIR", "value": "/dev/shm"}


def pod_name(task: Metadata, epoch: int) -> str:
    """The UID keeps a task apart from a deleted namesake whose pods are still stopping."""
    return child_name(task.name, f"-{task.uid[:5]}-{epoch}", limit=LABEL_LENGTH)


def secret_name(name: str, uid: str) -> str:
    """The operator cannot read Secrets to see whose they are, so the name is one that nobody else has."""
    return child_name(name, f"-database-{uid}")


def template_hash(settings: Settings, profile: str) -> str:
    inputs = {"runner_image": True, "pull_policy": True, "runner": True, "profiles": {profile}}
    return hashlib.sha256(settings.model_dump_json(include=inputs).encode()).hexdigest()[:10]  # type: ignore[arg-type]


def owned(task: ResearchTask, name: str) -> Object:
    """The metadata of any child."""
    owner = {"apiVersion": task.api_version, "kind": task.kind, "controller": True}
    return {
        "name": name,
        "namespace": task.metadata.namespace,
        "labels": {
            "app.kubernetes.io/managed-by": "research-operator",
            TASK_LABEL: label_value(task.metadata.name),
            TASK_UID_LABEL: task.metadata.uid,
        },
        "ownerReferences": [owner | {"name": task.metadata.name, "uid": task.metadata.uid}],
    }


def secret(task: ResearchTask, *, url: str, ca: str | None) -> Object:
    return {
        "metadata": owned(task, secret_name(task.metadata.name, task.metadata.uid)),
        "stringData": {URL_KEY: url} | ({CA_PATH.name: ca} if ca else {}),
    }


def pod(
    task: ResearchTask,
    settings: Settings,
    *,
    epoch: int,
    with_ca: bool,
    servers: Sequence[str] = (),
    documents: Sequence[FoundDocument] = (),
) -> Object:
    """It is given only the MCP servers in `servers`, so it neither holds nor waits for another's token."""
    profile, files = settings.profiles[task.spec.profile], Mounts.of(documents)
    if not task.is_probe:
        profile = profile.model_copy(update={"mcp": {name: profile.mcp[name] for name in servers}})
    extra = _merged(settings.runner, profile.pod)
    login = secret_name(task.metadata.name, task.metadata.uid)
    volumes: list[Object] = []
    mounts: list[Object] = []
    if with_ca:
        items = [{"key": CA_PATH.name, "path": CA_PATH.name}]
        volumes.append({"name": "research-database", "secret": {"secretName": login, "items": items}})
        mounts.append({"name": "research-database", "mountPath": str(CA_PATH.parent), "readOnly": True})
    environment = _environment(task, settings, profile, files.attachments, epoch=epoch, login=login)
    container = {
        "name": CONTAINER,
        "image": settings.runner_image,
        "imagePullPolicy": settings.pull_policy,
        "args": ["probe" if task.is_probe else "run"],
        "env": _by("name", [_TEMPORARY_FILES], extra.env, environment),
        "resources": extra.resources or _RESOURCES,
        "volumeMounts": _by("mountPath", mounts, files.volume_mounts, extra.volume_mounts),
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    metadata = owned(task, pod_name(task.metadata, epoch))
    metadata["labels"] = {"app.kubernetes.io/name": "research-runner"} | extra.labels | metadata["labels"]
    metadata["annotations"] = (
        {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}
        | extra.annotations
        | {EPOCH_ANNOTATION: str(epoch), TEMPLATE_ANNOTATION: template_hash(settings, task.spec.profile)}
    )
    spec = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": math.ceil(seconds(settings.timing.drain)) + _EXIT_SECONDS,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": _by("name", volumes, files.volumes, extra.volumes),
        "tolerations": _tolerations(extra.tolerations, math.ceil(seconds(settings.timing.node_loss))),
        "nodeSelector": extra.node_selector,
        "affinity": extra.affinity or None,
        "priorityClassName": extra.priority_class_name,
        "imagePullSecrets": _by("name", extra.image_pull_secrets),
    }
    return {"metadata": metadata, "spec": spec}


def _environment(
    task: ResearchTask,
    settings: Settings,
    profile: Profile,
    attachments: list[Attachment],
    *,
    epoch: int,
    login: str,
) -> list[Object]:
    launch = Launch(
        task=f"{task.metadata.namespace}/{task.metadata.name}",
        thread_id=task.metadata.uid,
        epoch=epoch,
        profile=RunnerProfile(**{name: getattr(profile, name) for name in RunnerProfile.model_fields}),
        attachments=attachments,
        drain_seconds=seconds(settings.timing.drain),
        log_format=settings.log_format,
    )
    # Kubernetes would expand $(NAME) and $$; a JSON escape hides the sign from it.
    text = launch.model_dump_json().replace("$", "\\u0024")
    keys = {"DATABASE_URL": {"name": login, "key": URL_KEY}}
    keys |= {name: key.wire() for name, key in profile.key_secrets().items()}
    from_secrets = [{"name": name, "valueFrom": {"secretKeyRef": key}} for name, key in keys.items()]
    return [{"name": LAUNCH_VARIABLE, "value": text}, *from_secrets]


def _tolerations(given: list[Object], node_loss: int) -> list[Object]:
    own = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": node_loss}
    keys = {toleration.get("key") for toleration in given}
    return given + [own | {"key": key} for key in _LOST_NODE_TAINTS if key not in keys]


def _merged(shared: PodSettings, own: PodSettings) -> PodSettings:
    return PodSettings.model_validate(_merge(shared.wire(), own.wire()))


def _merge(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merge(base.get(key), value) for key, value in over.items()}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def _by(key: str, *lists: list[Object]) -> list[Object]:
    """One item for each value of `key`; the last wins."""
    return list({item.get(key): item for items in lists for item in items}.values())
