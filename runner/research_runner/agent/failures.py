"""Why a run ends with no report, in words that say what to change."""

from research_core.api.reasons import Reason
from research_core.text import one_line
from research_runner.errors import RunFailed
from research_runner.journal.entries import Problems
from research_runner.journal.fold import Knowledge

_RAISE_THE_CAP = (
    "The model's reasoning filled its output limit before it answered: raise the limit in {path}.parameters, "
    "or lower its reasoning effort"
)


class NoReport(RunFailed):
    """The model answered each request for the report with something else."""


def no_report(path: str, tries: int, *, declined: str, cut_off: bool) -> NoReport:
    if declined:
        return NoReport(Reason.MODEL_REFUSED, _declined("write the report", declined))
    why = _RAISE_THE_CAP.format(path=path) if cut_off else "Use another model"
    return NoReport(
        Reason.NO_REPORT,
        f"Asked {tries} times for the report, the model gave no text. {why}. Then retry the task.",
    )


def no_evidence(known: Knowledge, problems: Problems) -> RunFailed:
    nothing, stop, turn = "No page was read, so there is no report.", known.budget_stop, known.last_turn
    if stop and stop.cause:
        return RunFailed(
            Reason.MODEL_UNAVAILABLE, f"{nothing} The {stop.resource} budget ran out. {stop.cause}."
        )
    if turn and turn.refusal:
        return RunFailed(Reason.MODEL_REFUSED, f"{nothing} {_declined('research', turn.refusal)}")
    if known.outage and not known.answered and not (stop and stop.resource == "time"):
        return RunFailed(Reason.SEARCH_UNAVAILABLE, f"{nothing} Every search failed: {known.outage}")
    if turn and turn.cut_off and not any(call.arguments for call in turn.calls):
        why = _RAISE_THE_CAP.format(path="model") + "."
    elif problems.warnings:
        why = problems.warnings[0]
    elif unread := problems.unread:
        why = f"{len(unread)} could not be read, such as {one_line(unread[0].source, 200)}: {unread[0].why}"
    elif known.unreadable:
        url, error = next(iter(known.unreadable.items()))
        why = f"{len(known.unreadable)} could not be read, such as {one_line(url, 200)}: {error}"
    elif known.answered and not known.offered:
        why = "Every search was empty: reword the prompt, or loosen its sources."
    elif stop:
        why = ""
    elif not turn and known.excluded:
        why = "The task's rules exclude all of its sources."
    elif not turn:
        why = "The task has no source: sources.use names none, and it has no documents."
    elif turn.text and not turn.calls:
        why = f"The model only talked: check that it can call tools. It said: {one_line(turn.text, 200)}"
    else:
        why = "The model never opened one: check that it can call tools."
    spent = f"The {stop.resource} budget was spent first: raise it and retry." if stop else ""
    return RunFailed(Reason.NO_EVIDENCE, f"{nothing} {why} {spent}")


def _declined(work: str, said: str) -> str:
    return f"The model declined to {work}. Reword the prompt, or use another model. It said: {one_line(said)}"
