"""Files that travel with a task, in ConfigMaps that it owns. The plugin and the gateway make them.

A file's first part has the name that sources.documents lists, and says what the file is called and how many
parts it has. The task is created before its parts, so that none is ever without an owner. The operator
waits for them.
"""

import asyncio
import base64
import contextlib
import json
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from research_core.api.base import API_VERSION, GROUP
from research_core.api.names import DOCUMENT_LABEL, TASK_LABEL, UPLOAD_LABEL, child_name, label_value
from research_core.api.task import MAX_FILES, MAX_FILES_BYTES, DocumentRef, Sources, TaskSpec
from research_core.kube.client import CONFIG_MAPS, TASKS, ApiError, Kube, Object

NAME_ANNOTATION = f"{GROUP}/file-name"
PARTS_ANNOTATION = f"{GROUP}/parts"
BYTES_ANNOTATION = f"{GROUP}/bytes"
"""The size of this one part, so that a namespace's uploads add up without being read."""
FILES_ANNOTATION = f"{GROUP}/files"
"""On the task: a JSON object of each file's name by its ConfigMap. It outlasts the parts."""
KEY = "part"
UNDONE = "The upload was undone, and no task is left."

_MIB = 2**20
PART_BYTES = _MIB
"""All that a ConfigMap holds."""
MAX_PARTS = MAX_FILES_BYTES // PART_BYTES
NAMESPACE_BYTES = 100 * _MIB


class Refused(Exception):
    """The files are past a task's limits."""


class NoRoom(Exception):
    """The namespace holds too many uploads."""

    def __init__(self, namespace: str, used: int) -> None:
        self.summary = (
            f"the namespace {namespace} holds {used / _MIB:.1f} MiB of uploaded files, and these would take "
            f"it past {NAMESPACE_BYTES // _MIB} MiB. Wait for its tasks to finish, or delete some"
        )
        """The message for a person without kubectl."""
        command = f"kubectl get configmaps -n {namespace} -l {UPLOAD_LABEL} -L {TASK_LABEL}"
        super().__init__(f"{self.summary}. To see whose they are: {command}")


@dataclass(frozen=True)
class Upload:
    config_map: str
    name: str
    content: bytes


def check_limits(sizes: Sequence[int]) -> None:
    if len(sizes) > MAX_FILES:
        raise Refused(f"a task may have at most {MAX_FILES} files, and these are {len(sizes)}")
    if sum(sizes) > MAX_FILES_BYTES:
        raise Refused(
            f"the files are too large: a task's may have {MAX_FILES_BYTES // _MIB} MiB together. "
            "A large collection belongs behind an MCP server"
        )


def prepare(task: str, files: Iterable[tuple[str, bytes]]) -> list[Upload]:
    """Name a ConfigMap for each file. The names are random, so a deleted task's leftovers cannot clash."""
    distinct = list(dict.fromkeys(files))
    check_limits([len(content) for _, content in distinct])
    return [
        Upload(child_name(task, f"-upload-{secrets.token_hex(5)}", limit=60), name, content)
        for name, content in distinct
    ]


def with_documents(spec: TaskSpec, config_maps: Iterable[str]) -> TaskSpec:
    """The spec with these as its sources.documents. It then inherits none, so list those too."""
    documents = [DocumentRef(config_map=name) for name in dict.fromkeys(config_maps)]
    if len(documents) > MAX_FILES:
        raise Refused(
            f"a task may have at most {MAX_FILES} documents, those that it inherits included, "
            f"and this one would have {len(documents)}"
        )
    sources = (spec.sources or Sources()).model_copy(update={"documents": documents})
    return spec.model_copy(update={"sources": sources})


def is_upload(config_map: str) -> bool:
    """Whether `prepare` may have chosen this name. That can be told before the ConfigMap exists."""
    return re.search(r"-upload-[0-9a-f]{10}$", config_map) is not None


def parts_of(first: Object) -> list[str] | None:
    """The names of all parts, from the first one's metadata. None if that has been tampered with."""
    count = first.get("annotations", {}).get(PARTS_ANNOTATION, "")
    is_sound = re.fullmatch("[1-9][0-9]?", count) and int(count) <= MAX_PARTS
    return _part_names(first["name"], int(count)) if is_sound else None


def file_names(annotations: Mapping[str, str]) -> dict[str, str]:
    """From a task's annotations: the names of the files that were attached to it, by their ConfigMaps."""
    try:
        return {str(key): str(name) for key, name in json.loads(annotations[FILES_ANNOTATION]).items()}
    except (KeyError, ValueError, AttributeError):  # anyone may edit an annotation
        return {}


async def read(kube: Kube, namespace: str, config_maps: Sequence[str]) -> list[tuple[str, bytes]] | None:
    """The files of these uploads, by name and bytes. None if any is gone, or they are past a task's limit."""
    files, room = [], MAX_FILES_BYTES
    for config_map in config_maps:
        first = await kube.metadata(CONFIG_MAPS, namespace, config_map)
        if first is None or (parts := parts_of(first)) is None:
            return None
        pieces = []
        for name in parts:
            part = await kube.get(CONFIG_MAPS, namespace, name)
            if part is None or part["metadata"].get("labels", {}).get(DOCUMENT_LABEL) != "true":
                return None
            pieces.append(base64.b64decode(part.get("binaryData", {}).get(KEY) or ""))
            if (room := room - len(pieces[-1])) < 0:
                return None
        files.append((first["annotations"].get(NAME_ANNOTATION, config_map), b"".join(pieces)))
    return files


async def create(
    kube: Kube, namespace: str, task: Object, uploads: Sequence[Upload], *, dry_run: bool = False
) -> Object:
    """Create a task whose sources.documents lists `uploads`, and then their ConfigMaps.

    An error or a cancellation deletes all that was made. A note on the exception says how that went.
    """
    if not uploads:
        return await kube.create(TASKS, namespace, task, dry_run=dry_run)
    names = json.dumps({it.config_map: it.name for it in uploads}, ensure_ascii=False)
    annotations = task["metadata"].get("annotations", {}) | {FILES_ANNOTATION: names}
    task = task | {"metadata": task["metadata"] | {"annotations": annotations}}
    # A name that is taken, missing rights and a full quota are found before there is anything to undo.
    trial = await kube.create(TASKS, namespace, task, dry_run=True)
    await kube.create(
        CONFIG_MAPS, namespace, next(_parts(replace(uploads[0], content=b""), trial)), dry_run=True
    )
    await _check_room(kube, namespace, uploads)
    made, sent = None, list[str]()
    try:
        made = await kube.create(TASKS, namespace, task, dry_run=dry_run)
        total = sum(map(_count_parts, uploads))
        for part in (part for upload in uploads for part in _parts(upload, made)):
            # Others may have uploaded since, and the task cannot start before its last part.
            if sent and len(sent) == total - 1:
                await _check_room(kube, namespace, uploads)
            sent.append(part["metadata"]["name"])
            await _create_part(kube, namespace, part, dry_run=dry_run)
    except BaseException as error:
        was_never_made = made is None and isinstance(error, ApiError) and not error.unavailable
        if not (dry_run or was_never_made):
            error.add_note(await _undo(kube, namespace, made or task, sent))
        raise
    return made


async def complete(kube: Kube, namespace: str, task: Object, uploads: Sequence[Upload]) -> bool:
    """Add the parts that another `create` of the same files has not sent, or not yet.

    False if the task is gone by then, as it is when that other one failed.
    """
    name, uid = task["metadata"]["name"], task["metadata"]["uid"]
    listed = kube.list(CONFIG_MAPS, namespace, labels=f"{TASK_LABEL}={label_value(name)}", metadata_only=True)
    present = {it["metadata"]["name"] async for it in listed}
    if missing := [it for it in _all_part_names(uploads) if it not in present]:
        await _check_room(kube, namespace, uploads)
        for part in (part for upload in uploads for part in _parts(upload, task)):
            if part["metadata"]["name"] in missing:
                await _create_part(kube, namespace, part)
    found = await kube.metadata(TASKS, namespace, name)
    if found and found["uid"] == uid and not found.get("deletionTimestamp"):
        return True
    await _delete_parts(kube, namespace, missing)
    return False


async def _create_part(kube: Kube, namespace: str, part: Object, *, dry_run: bool = False) -> None:
    try:
        await kube.create(CONFIG_MAPS, namespace, part, dry_run=dry_run)
    except ApiError as error:
        # The name is random, so only a repeat of this upload can have been quicker.
        if error.reason != "AlreadyExists":
            raise


async def _delete_parts(kube: Kube, namespace: str, parts: Sequence[str]) -> None:
    with contextlib.suppress(ApiError):
        for part in parts:
            await kube.delete(CONFIG_MAPS, namespace, part)


def _all_part_names(uploads: Sequence[Upload]) -> list[str]:
    return [name for it in uploads for name in _part_names(it.config_map, _count_parts(it))]


def _count_parts(upload: Upload) -> int:
    return len(range(0, len(upload.content), PART_BYTES)) or 1


def _part_names(first: str, count: int) -> list[str]:
    return [first, *(child_name(first, f"-{number}") for number in range(2, count + 1))]


def _parts(upload: Upload, task: Object) -> Iterator[Object]:
    name, uid, count = task["metadata"]["name"], task["metadata"]["uid"], _count_parts(upload)
    owner = {"apiVersion": API_VERSION, "kind": "ResearchTask", "name": name, "uid": uid, "controller": True}
    for index, part in enumerate(_part_names(upload.config_map, count)):
        content = upload.content[index * PART_BYTES : (index + 1) * PART_BYTES]
        about_file = {} if index else {NAME_ANNOTATION: upload.name, PARTS_ANNOTATION: str(count)}
        metadata = {
            "name": part,
            "labels": {DOCUMENT_LABEL: "true", UPLOAD_LABEL: "true", TASK_LABEL: label_value(name)},
            "annotations": about_file | {BYTES_ANNOTATION: str(len(content))},
            "ownerReferences": [owner],
        }
        yield {
            "metadata": metadata,
            "immutable": True,
            "binaryData": {KEY: base64.b64encode(content).decode()},
        }


async def _check_room(kube: Kube, namespace: str, uploads: Sequence[Upload]) -> None:
    own = set(_all_part_names(uploads))
    wanted, used = sum(len(it.content) for it in uploads), 0
    async for part in kube.list(CONFIG_MAPS, namespace, labels=f"{UPLOAD_LABEL}=true", metadata_only=True):
        if part["metadata"]["name"] not in own:
            size = part["metadata"].get("annotations", {}).get(BYTES_ANNOTATION, "")
            used += min(int(size), PART_BYTES) if re.fullmatch("[0-9]{1,7}", size) else PART_BYTES
    if used + wanted > NAMESPACE_BYTES:
        raise NoRoom(namespace, used)


async def _undo(kube: Kube, namespace: str, task: Object, parts: Sequence[str]) -> str:
    """Delete the task first, so that the garbage collector removes the parts if this is interrupted too."""
    name = task["metadata"]["name"]
    try:
        if uid := task["metadata"].get("uid") or await _uid_if_made(kube, namespace, task):
            await kube.delete(TASKS, namespace, name, uid=uid)
    except ApiError as error:
        return (
            f"The task {name} may be left without its files ({error}). "
            f"To delete it: kubectl delete researchtask {name} -n {namespace}"
        )
    await _delete_parts(kube, namespace, parts)
    return UNDONE


async def _uid_if_made(kube: Kube, namespace: str, task: Object) -> str | None:
    """Look for a task whose create request got no answer. The uploads' random names show that it is ours."""
    await asyncio.sleep(0.5)  # the API server may still be working on that request
    found = await kube.get(TASKS, namespace, task["metadata"]["name"])
    is_ours = (
        found and found["spec"].get("sources", {}).get("documents") == task["spec"]["sources"]["documents"]
    )
    return found["metadata"]["uid"] if found and is_ours else None
