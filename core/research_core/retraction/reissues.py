"""The task that reissues a report without a retracted source."""

import re
from collections.abc import Container
from hashlib import sha256
from itertools import count

from research_core.api.names import LABEL_LENGTH, child_name
from research_core.api.task import MAX_EXCLUDED_URLS, ResearchTask, Sources
from research_core.kube.client import SCHEDULES, TASKS, ApiError, Object
from research_core.kube.manifests import manifest, spec_from
from research_core.kube.schedules import SCHEDULED_AT_ANNOTATION, is_watch
from research_core.kube.tasks import Tasks, parse
from research_core.retraction.survey import Finding


def addresses(finding: Finding) -> tuple[list[str], list[str]]:
    """The addresses to exclude, and those that do not fit in sources.excludeUrls.

    Pages that were read and not cited are excluded too, or a claim could be mended from them. They come last,
    so they are the first to be left over.
    """
    cited, uncited = ([source.url for source in it] for it in (finding.cited, finding.uncited))
    urls = list(dict.fromkeys([*cited, *finding.withdrawn, *uncited]))
    return urls[:MAX_EXCLUDED_URLS], urls[MAX_EXCLUDED_URLS:]


async def reissue(tasks: Tasks, finding: Finding, taken: Container[str]) -> ResearchTask:
    """`taken` has the names of the tasks that the survey saw."""
    excluded, _ = addresses(finding)
    spec = spec_from(finding.task).model_copy(update={"sources": Sources(exclude_urls=excluded)})
    name = _name(finding.task, excluded, taken)
    body = manifest(spec, name)
    body["metadata"] |= await _place_in_watch(tasks, finding)
    try:
        return parse(ResearchTask, await tasks.kube.create(TASKS, tasks.namespace, body))
    except ApiError as error:
        if error.reason != "AlreadyExists" or (twin := await tasks.get(name)).spec.from_ != spec.from_:
            raise
        return twin


def _name(source: ResearchTask, excluded: list[str], taken: Container[str]) -> str:
    """Not random, so that two people who retract a source at the same time make one task between them."""
    seeds = ("\n".join([source.metadata.uid, str(attempt), *excluded]) for attempt in count())
    suffixes = (f"-reissue-{sha256(seed.encode(errors='replace')).hexdigest()[:5]}" for seed in seeds)
    stem = re.sub("-reissue-[0-9a-f]{5}$", "", source.metadata.name)  # or each retraction would lengthen it
    names = (child_name(stem, suffix, limit=LABEL_LENGTH) for suffix in suffixes)
    return next(name for name in names if name not in taken)


async def _place_in_watch(tasks: Tasks, finding: Finding) -> Object:
    """The metadata that makes it a run of the schedule whose next refresh would start from this report."""
    owner = next((it for it in finding.owners if it.get("controller")), None)
    if owner is None or (owner["apiVersion"], owner["kind"]) != (SCHEDULES.api_version, "ResearchSchedule"):
        return {}
    schedule = await tasks.kube.get(SCHEDULES, tasks.namespace, owner["name"])
    if schedule is None or schedule["metadata"]["uid"] != owner["uid"]:
        return {}
    if not is_watch(schedule) or (schedule.get("status") or {}).get("lastReport") != finding.name:
        return {}
    metadata = finding.task.metadata
    annotations = {key: it for key, it in metadata.annotations.items() if key != SCHEDULED_AT_ANNOTATION}
    return {"ownerReferences": [owner], "labels": metadata.labels, "annotations": annotations}
