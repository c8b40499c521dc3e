"""The name, the spec and the manifest of a new task."""

import re
import secrets
import unicodedata
from collections.abc import Mapping

from research_core.api.base import API_VERSION
from research_core.api.budget import Budget
from research_core.api.task import Origin, ResearchTask, TaskSpec
from research_core.kube.client import Object

_STEM_LENGTH = 40
_SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # Kubernetes' own, which spell no words


def subject_of(spec: TaskSpec) -> str:
    """What a task is named after."""
    return spec.prompt or (spec.from_.task if spec.from_ else "")


def name_for(text: str, suffix: str = "") -> str:
    """A name that starts with the first words of `text`. By default its suffix is random."""
    plain = unicodedata.normalize("NFKD", text[:500]).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9]+", plain.replace("'", "")))
    if len(stem) > _STEM_LENGTH:
        stem = stem[: _STEM_LENGTH + 1].rsplit("-", 1)[0][:_STEM_LENGTH]
    suffix = suffix or "".join(secrets.choice(_SUFFIX_LETTERS) for _ in range(5))
    return f"{stem or 'research'}-{suffix}"


def manifest(
    spec: TaskSpec,
    name: str | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
) -> Object:
    """A task as a person would write it: no namespace, and no field that has its default."""
    metadata: Object = {"name": name or name_for(subject_of(spec))}
    if labels:
        metadata["labels"] = dict(labels)
    if annotations:
        metadata["annotations"] = dict(annotations)
    body = spec.model_dump(mode="json", exclude_defaults=True)
    return {"apiVersion": API_VERSION, "kind": "ResearchTask", "metadata": metadata, "spec": body}


def spec_from(
    source: ResearchTask,
    *,
    checkpoint: str | None = None,
    prompt: str | None = None,
    budget: Budget | None = None,
    refresh: bool = False,
) -> TaskSpec:
    """The spec of a rewind (`checkpoint`), a follow-up (`prompt`), a `refresh`, or else a retry.

    The operator copies the brief. Usage starts at zero, so the source's budget is granted afresh,
    with whatever `budget` sets in its place.
    """
    spec = source.spec
    granted = (budget or Budget()).filled_from(spec.budget or Budget())
    return TaskSpec.model_validate(
        {
            "from": Origin(task=source.metadata.name, checkpoint=checkpoint, refresh=refresh or None),
            "prompt": prompt,
            "profile": spec.profile,
            "budget": granted if granted.wire() else None,
            # A copy must not slip past an approval that nobody has given.
            "approval": "Required" if spec.approval == "Required" else "NotRequired",
            "priority": spec.priority,
            "ttlSecondsAfterFinished": spec.ttl_seconds_after_finished,
            "deletionPolicy": spec.deletion_policy,
        }
    )
