"""Turn the form for a new task into a spec and back, and a refusal into messages beside its fields."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from hashlib import sha256
from typing import Any

from fastapi import Request
from pydantic import ValidationError

from research_core import domains, typed
from research_core.api.task import TaskSpec
from research_core.kube.client import ApiError
from research_core.kube.manifests import name_for, subject_of
from research_core.text import clean, one_line
from research_gateway import guard, multipart, problems
from research_gateway.multipart import FILES, File
from research_gateway.pages import source_choice
from research_gateway.pages.source_choice import ATTACHED, USE, WEB, WITHOUT_FILES
from research_gateway.problems import Problem
from research_gateway.profiles import Profiles
from research_gateway.submission import fingerprint


def _documents(text: str) -> list[dict[str, str]]:
    return [{"configMap": re.sub("^(configmaps?|cm)/", "", name)} for name in typed.names(text)]


# An input's name is its field's path in the spec.
_READERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("prompt", "depth", "approval", "profile", "sources.maxAge"), str),
    **dict.fromkeys(("words", "budget.steps", "budget.tokens"), typed.count),
    **dict.fromkeys(("sources.includeDomains", "sources.excludeDomains"), typed.domains),
    "outline": typed.headings,
    "sources.documents": _documents,
    "sources.urls": typed.urls,
    "sources.excludeUrls": typed.addresses,
    "budget.cost": typed.amount,
    "budget.time": typed.duration,
}
_FIELDS = (*_READERS, USE, WEB, FILES)
_NOT_A_NAME = "must be a name of small letters and digits, with hyphens between them"
# What a person is told in place of the pattern that an input does not match.
_PATTERNS = {
    "sources.urls": "must start with http:// or https://",
    "sources.documents": _NOT_A_NAME,
    USE: _NOT_A_NAME,
}
_REWORDINGS = {
    "Input should be a valid integer": "must be one whole number, such as 1,500",
    r"Input should be greater than or equal to (\d+)": r"must be at least \1",
    r"Input should be less than or equal to (\d+)": r"must be at most \1",
    r"String should have at most (\d+) characters": r"may have at most \1 characters",
    r"List should have at most (\d+) items after validation, not (\d+)": r"at most \1 fit, and these are \2",
}


async def values_of(request: Request) -> dict[str, str]:
    """Any form's text by input, without its files. It can be asked for again, by an error handler too."""
    if guard.may_carry_files(request):
        body = await multipart.read(request)
        sent = [(name, text.decode(errors="replace")) for name, text in body.texts]
        if body.file_names:
            # New files reset the checkbox “Ask without these files”, which was about the earlier ones.
            sent += [(ATTACHED, "\n".join(body.file_names)), (WITHOUT_FILES, "")]
    else:
        sent = [(name, str(text)) for name, text in (await request.form(max_files=0)).multi_items()]
    values = {name: clean(text).strip() for name, text in sent}
    if USE in values:  # several checkboxes share this name
        values[USE] = clean(" ".join(text for name, text in sent if name == USE)).strip()
    return values


def spec_of(
    values: Mapping[str, str], *, has_files: bool = False, profiles: Profiles | None = None
) -> TaskSpec:
    """An empty input leaves its field to the default. `profiles` are those on offer, if that is known."""
    spec: dict[str, Any] = {"prompt": ""}
    for path, read in _READERS.items():
        if values.get(path) and (value := read(values[path])) != []:
            group, _, name = path.rpartition(".")
            (spec.setdefault(group, {}) if group else spec)[name] = value
    if (use := source_choice.use_of(values)) is not None:
        spec.setdefault("sources", {})["use"] = use
    try:
        valid = TaskSpec.model_validate(spec)
    except ValidationError as error:
        raise Problem.invalid(error.errors()) from None
    faults = domains.refusals(valid.sources) | source_choice.faults(valid, values, has_files, profiles)
    if faults:
        raise Problem.naming(faults.items())
    return valid


def values_from(spec: TaskSpec) -> dict[str, str]:
    """The inputs that `spec_of` would read as this spec."""
    fields, values = spec.model_dump(mode="json", exclude_defaults=True), {}
    for path, read in _READERS.items():
        group, _, name = path.rpartition(".")
        if value := (fields.get(group, {}) if group else fields).get(name):
            if isinstance(value, list):
                entries = (it["configMap"] if read is _documents else one_line(it, 2000) for it in value)
                value = (", " if read in (typed.domains, _documents) else "\n").join(entries)
            values[path] = str(value)
    return values


def to_show(error: ApiError | Problem | ValidationError) -> Problem:
    """The problem to show in the form. A refused token is raised again, and so leads to the sign-in page."""
    problem = Problem.invalid(error.errors()) if isinstance(error, ValidationError) else problems.of(error)
    if problem.status == 401 and not problem.refusal:  # an admission webhook may refuse with any status
        raise error
    return problem


def errors_of(problem: Problem, inputs: Collection[str] = _FIELDS) -> dict[str, str]:
    """Messages by input. The one under "" belongs to no input."""
    errors: dict[str, str] = {}
    for error in problem.errors:
        path, _, rest = error.field.partition("[")
        index, message = rest.partition("]")[0], error.message
        if "pattern" in message:
            message = _PATTERNS.get(path, message)
        for pydantics, ours in _REWORDINGS.items():
            message = re.sub(pydantics, ours, message)
        is_numbered = index.isdigit() and path != USE
        errors.setdefault(path, f"entry {int(index) + 1}: {message}" if is_numbered else message)
    return errors if errors and set(errors) <= set(inputs) else errors | {"": str(problem)}


def name_of(spec: TaskSpec, values: Mapping[str, str], files: Sequence[File] = ()) -> str:
    """The task's name: the same if a form is sent twice, and new if it was edited or loaded afresh."""
    nonce = values.get("nonce")
    digest = sha256(f"{nonce}{fingerprint(spec, files)}".encode()).hexdigest() if nonce else ""
    return name_for(subject_of(spec), digest[:8])
