"""Every failure as an RFC 9457 problem that names the field at fault."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from itertools import islice
from typing import Any, Self

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from research_core.api.base import Model, explain
from research_core.api.task import TaskSpec
from research_core.kube.artifacts import DamagedFileError
from research_core.kube.client import ApiError
from research_core.kube.tasks import NotPublishedError
from research_core.text import one_line
from research_gateway import refusals

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_MOST_ERRORS = 20
_RETRY = {"Retry-After": "5"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: _RETRY, 503: _RETRY}


class FieldError(Model):
    """What is wrong with one field."""

    field: str
    """A path in the body, such as `budget.steps` or `sources.urls[0]`, or a parameter's name."""
    message: str


class ProblemDetails(Model):
    """A failure, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """What went wrong, on one line."""
    errors: list[FieldError] | None = None
    """The fields at fault, if any are."""
    advice: str | None = None
    """If the cluster refused: what happened and what to do. `detail` has this, then the cluster's words."""


class Problem(Exception):
    def __init__(
        self,
        status: int,
        detail: str,
        errors: Sequence[FieldError] = (),
        headers: Mapping[str, str] | None = None,
        *,
        refusal: str = "",
    ) -> None:
        super().__init__(one_line(detail, 1500 if refusal else 1000))  # a policy's reason may have 1,000
        self.refusal = refusal
        """The API server's own words, which `detail` explains. Programs get them too; pages do not."""
        self.leftover = ""
        """What became of an upload whose token was refused halfway."""
        self.status = status
        self.errors = list(errors)
        self.headers = {**_HEADERS.get(status, {}), **(headers or {})}

    @classmethod
    def naming(cls, faults: Iterable[tuple[str, str]], status: int = 422) -> Self:
        """From pairs of a field and a message. A fault of the whole body has no field."""
        shown = [(one_line(field), one_line(message)) for field, message in islice(faults, _MOST_ERRORS)]
        detail = "; ".join(f"{field}: {message}" if field else message for field, message in shown)
        return cls(status, detail, [FieldError(field=f, message=message) for f, message in shown if f])

    @classmethod
    def invalid(cls, errors: Iterable[Mapping[str, Any]], *, skip: int = 0) -> Self:
        """From pydantic's errors, without the first `skip` parts of each one's path."""
        return cls.naming(_fault(error, skip) for error in errors)

    def details(self) -> ProblemDetails:
        return ProblemDetails(
            title=HTTPStatus(self.status).phrase,
            status=self.status,
            detail=f"{self} The API server said: {self.refusal}" if self.refusal else str(self),
            errors=self.errors or None,
            advice=str(self) if self.refusal else None,
        )

    def response(self) -> JSONResponse:
        return JSONResponse(self.details().wire(), self.status, self.headers, MEDIA_TYPE)


def of(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case ApiError():
            return _refusal(error)
        case NotPublishedError():
            return Problem(409, str(error))
        case HTTPException():
            return Problem(error.status_code, error.detail, headers=error.headers)
        case ClientDisconnect():
            return Problem(400, "the body ended early")
        case RequestValidationError():
            return Problem.invalid(error.errors(), skip=1)
        # Callers' input becomes a Problem where it is read, so these two come from the cluster.
        case ValidationError():
            return Problem(502, f"the cluster holds something that cannot be read: {explain(error)}")
        case DamagedFileError():
            return Problem(502, f"the cluster holds something that cannot be read: {error}")
    return Problem(500, "the gateway failed; its log has the cause")


def _fault(error: Mapping[str, Any], skip: int) -> tuple[str, str]:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"][skip:])
    field = "".join(parts).removeprefix(".")
    if error["type"] == "extra_forbidden":
        return field, "unknown field"
    message: str = error["msg"].removeprefix("Value error, ")
    subject, _, rest = message.partition(" ")
    if not field and subject in TaskSpec.model_fields:  # a rule over several fields starts with its own
        return subject, rest
    return field, message


def _refusal(error: ApiError) -> Problem:
    plain, advice = _by_status(error), refusals.explain(error)
    if advice is None or plain.errors:  # a message beside its field says more
        return plain
    return Problem(plain.status, advice, refusal="" if error.unavailable else str(error))


def _by_status(error: ApiError) -> Problem:
    if error.status == 401:
        leftover = " ".join(getattr(error, "__notes__", []))
        expired = "the cluster does not accept this token; it may have expired"
        problem = Problem(401, f"{expired}. {leftover}" if leftover else expired)
        problem.leftover = leftover
        return problem
    if error.status == 429:
        return Problem(429, "the Kubernetes API server is too busy; try again shortly")
    if error.unavailable:
        log.warning("%s", error)  # only logged: it names internal addresses, and the caller may be anyone
        return Problem(503, "the Kubernetes API server is unavailable; try again shortly")
    if error.status == 404 and not error.details.get("name"):
        return Problem(503, "the cluster does not serve ResearchTasks; is the operator's chart installed?")
    if error.status == 422 and (causes := error.details.get("causes")):
        return Problem.naming(_cause(cause) for cause in causes)
    return Problem(error.status if error.status in list(HTTPStatus) else 400, str(error))


def _cause(cause: Mapping[str, str]) -> tuple[str, str]:
    """A body is a task's spec, so its fields go without that prefix."""
    field = cause.get("field", "")
    return "" if field in ("spec", "<nil>") else field.removeprefix("spec."), cause.get("message", "")
