"""Turn the form for a new task into a spec, and a refusal into messages beside its fields."""

import re
from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import Any

from fastapi import Request
from pydantic import ValidationError

from research_core import domains
from research_core.api.task import TaskSpec
from research_core.kube.tasks import name_for
from research_core.text import clean
from research_gateway import guard, multipart
from research_gateway.problems import Problem
from research_gateway.submission import fingerprint

USE = "sources.use"
# An input's name is its field's path in the spec.
_PLAIN = ("depth", "approval", "profile", "sources.maxAge", "budget.cost", "budget.time")
_NUMBERS = ("words", "budget.steps", "budget.tokens")
_WORDS = ("sources.urls", "sources.includeDomains", "sources.excludeDomains")
_FIELDS = ("prompt", "outline", *_PLAIN, *_NUMBERS, *_WORDS)


async def values_of(request: Request) -> dict[str, str]:
    """Any form's text by input, without its files. It can be asked for again, by an error handler too."""
    if guard.may_carry_files(request):
        sent = [(name, text.decode(errors="replace")) for name, text in (await multipart.read(request)).texts]
    else:
        sent = [(name, str(text)) for name, text in (await request.form(max_files=0)).multi_items()]
    values = {name: clean(text).strip() for name, text in sent}
    if USE in values:  # several checkboxes share this name
        values[USE] = clean(" ".join(text for name, text in sent if name == USE)).strip()
    return values


def spec_of(values: Mapping[str, str]) -> TaskSpec:
    """An empty input leaves its field to the default."""
    spec: dict[str, Any] = {"prompt": ""}
    for path in _FIELDS:
        if text := values.get(path):
            group, _, name = path.rpartition(".")
            (spec.setdefault(group, {}) if group else spec)[name] = _value(path, text)
    try:
        valid = TaskSpec.model_validate(spec)
    except ValidationError as error:
        raise Problem.invalid(error.errors()) from None
    if refused := domains.refusals(valid.sources):
        raise Problem.naming(list(refused.items()))
    return valid


def _value(path: str, text: str) -> object:
    if path == "outline":
        return [line.strip() for line in text.splitlines() if line.strip()]
    if path == "sources.urls":
        return text.split()  # a URL may hold a comma
    if path in _WORDS:
        return text.replace(",", " ").split()
    if path in _NUMBERS and re.fullmatch("[0-9]{1,18}", digits := re.sub("[ ,_]", "", text)):
        return int(digits)
    return text


def errors_of(problem: Problem, inputs: Collection[str] = _FIELDS) -> dict[str, str]:
    """Messages by input. The one under "" belongs to no input."""
    errors: dict[str, str] = {}
    for error in problem.errors:
        path, _, index = error.field.removesuffix("]").partition("[")
        message = error.message
        if path == "sources.urls" and "pattern" in message:
            message = "must start with http:// or https://"
        errors.setdefault(path, f"entry {int(index) + 1}: {message}" if index.isdigit() else message)
    return errors if errors and set(errors) <= set(inputs) else errors | {"": str(problem)}


def name_of(spec: TaskSpec, values: Mapping[str, str]) -> str:
    """The same for a form that is sent twice, and new for one that was edited or loaded afresh."""
    fresh = name_for(spec.prompt or (spec.from_.task if spec.from_ else ""))
    if not (nonce := values.get("nonce")):
        return fresh
    return f"{fresh.rpartition('-')[0]}-{sha256(f'{nonce}{fingerprint(spec)}'.encode()).hexdigest()[:8]}"
