"""Read and check what `local` is given, before anything is started."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from research_core.api.base import Model, explain
from research_core.api.launch import Attachment
from research_core.api.profile import Profile
from research_core.api.task import MAX_FILES_BYTES, MUTABLE_FIELDS, ResearchTask
from research_core.store.database import BadDatabaseUrl, parse_url
from research_core.text import clean, one_line

M = TypeVar("M", bound=Model)

_MOST_BYTES = 256 * 1024
_MOST_VALUES = 20_000


class BadInput(Exception):
    pass


@dataclass(frozen=True)
class Job:
    task: ResearchTask
    profile: Profile
    database_url: str
    out: Path | None
    attachments: Sequence[Attachment] = ()

    @property
    def thread_id(self) -> str:
        """The same name, frozen fields and files give the same thread, which is how a run is resumed."""
        spec = self.task.spec.model_dump(mode="json", exclude_defaults=True)
        frozen = {name: value for name, value in spec.items() if name not in MUTABLE_FIELDS and value != {}}
        # YAML's ways of writing a long text differ in the newline at its end.
        frozen["prompt"] = frozen["prompt"].strip()
        hashes = sorted(attachment.origin for attachment in self.attachments)
        identity = json.dumps([self.task.metadata.name, frozen, *hashes], sort_keys=True)
        return f"local-{hashlib.sha256(identity.encode()).hexdigest()[:32]}"


def read(task_file: Path, profile_file: Path, out: Path | None, attached: Sequence[Path] = ()) -> Job:
    document = _load(task_file)
    document.pop("status", None)  # as saved by `kubectl get -o yaml`
    task = _validate(ResearchTask, document, task_file)
    spec = task.spec
    for name, used in (
        ("from", spec.from_),
        ("suspend", spec.suspend),
        ("approval", spec.approval != "NotRequired"),
    ):
        if used:
            raise BadInput(f"{task_file}: spec.{name} needs a cluster")
    if spec.sources and spec.sources.documents:
        raise BadInput(f"{task_file}: spec.sources.documents needs a cluster; give each file with --attach")
    document = _load(profile_file)
    if "profiles" in document:
        raise BadInput(
            f"{profile_file}: give one profile, starting at `model:`, not the Helm values around it"
        )
    profile = _validate(Profile, document, profile_file)
    if refusal := profile.refusal(spec.budget) or profile.unknown_servers(spec.sources):
        raise BadInput(f"{task_file}: {refusal}")
    if not (url := os.environ.get("DATABASE_URL")):
        raise BadInput(
            "set DATABASE_URL to a PostgreSQL database, such as postgresql://user:password@host/name"
        )
    attachments: dict[str, Attachment] = {}
    for attachment in map(_attachment, attached):
        attachments.setdefault(attachment.origin, attachment)
    try:
        parse_url(url)
        if out:
            (out / "sources").mkdir(parents=True, exist_ok=True)
    except (BadDatabaseUrl, OSError) as error:
        raise BadInput(str(error)) from None
    return Job(task, profile, url, out, list(attachments.values()))


def _attachment(file: Path) -> Attachment:
    try:
        if not file.is_file():  # it is opened again later, which a pipe would not allow
            raise BadInput(f"{file}: not a regular file")
        with file.open("rb") as stream:
            # The run names a larger file as unread, so its rest cannot matter.
            digest = hashlib.sha256(stream.read(MAX_FILES_BYTES + 1))
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from None
    return Attachment.model_construct(origin=digest.hexdigest(), name=clean(file.name), parts=[str(file)])


def _validate(model: type[M], document: dict[str, Any], file: Path) -> M:
    try:
        # By alias alone: what the API server would refuse is refused here.
        return model.model_validate(document, by_name=False)
    except ValidationError as error:
        raise BadInput(f"{file}: {explain(error)}") from None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"`{key.value}` is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _load(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise BadInput(f"{file}: larger than {_MOST_BYTES // 1024} KiB")
        documents = [document for document in yaml.load_all(content, _Loader) if document is not None]
        if len(documents) != 1 or not isinstance(documents[0], dict):
            raise BadInput(f"{file}: must hold one YAML mapping, and holds {len(documents)} documents")
        tidied: dict[str, Any] = _tidy(documents[0], iter(range(_MOST_VALUES)))
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " (the file has no-break spaces, which YAML takes for text)" if b"\xc2\xa0" in content else ""
        raise BadInput(f"{file}{where}: {one_line(error.problem or 'not valid YAML')}{hint}") from None
    except yaml.YAMLError as error:
        raise BadInput(f"{file}: not UTF-8 text without control characters: {one_line(str(error))}") from None
    except (RecursionError, StopIteration):
        raise BadInput(f"{file}: too deeply nested, or more than {_MOST_VALUES} values") from None
    except (OSError, ValueError) as error:
        raise BadInput(f"{file}: {one_line(str(error))}") from None
    return tidied


def _tidy(value: Any, allowance: Iterator[int]) -> Any:
    """A key with no value is absent, as for the API server. Values are counted, since aliases multiply."""
    next(allowance)
    if isinstance(value, dict):
        return {clean(str(key)): _tidy(item, allowance) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_tidy(item, allowance) for item in value]
    return unicodedata.normalize("NFC", clean(value)) if isinstance(value, str) else value
