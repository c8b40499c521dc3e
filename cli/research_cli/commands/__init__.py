"""One verb a file. Each imports what is slow to load only when it runs."""

from research_cli.commands import (
    approve,
    ask,
    doctor,
    evidence,
    history,
    replan,
    report,
    resume,
    retry,
    rewind,
    run,
    suspend,
    trigger,
    watch,
)

VERBS = [
    run.run,
    watch.watch,
    report.report,
    evidence.evidence,
    history.history,
    suspend.suspend,
    resume.resume,
    approve.approve,
    replan.replan,
    rewind.rewind,
    retry.retry,
    ask.ask,
    trigger.trigger,
    doctor.doctor,
]
