"""Every error as one line and an exit status."""

import click

from research_core.text import one_line

FAILED = 1
BAD_INPUT = 2
TIMED_OUT = 3
INTERRUPTED = 130
BROKEN_PIPE = 141


class Failure(Exception):
    def __init__(self, message: str, status: int = FAILED) -> None:
        super().__init__(one_line(message, 1500))
        self.status = status


def as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "kubectl research"
        return Failure(f"{error.format_message()} See `{command} --help`.", BAD_INPUT)

    from pydantic import ValidationError

    from research_core.api.base import explain
    from research_core.kube import uploads
    from research_core.kube.artifacts import DamagedFileError
    from research_core.kube.client import ApiError
    from research_core.kube.tasks import NotPublishedError
    from research_core.report.formats import ExportError

    match error:
        case uploads.Refused():
            return Failure(str(error), BAD_INPUT)
        case ApiError(status=401):
            return Failure("the API server did not accept your credentials: log in again")
        case ApiError(status=404) if "page not found" in str(error) or "requested resource" in str(error):
            return Failure("this cluster has no research-operator CRDs: see `kubectl research doctor`")
        case ApiError():
            message = str(error) or f"the API server answered {error.status} {error.reason}"
            return Failure(message, BAD_INPUT if error.status in (400, 422) else FAILED)
        case ValidationError():
            return Failure(f"cannot read what the cluster sent; is the plugin too old? {explain(error)}")
        case NotPublishedError() | DamagedFileError() | ExportError() | uploads.NoRoom() | OSError():
            return Failure(str(error))
    return Failure(f"unexpected {type(error).__name__}: {error} (KUBECTL_RESEARCH_DEBUG=1 shows where)")
