"""Refreshes, reissues and watches, as the operator would leave them. Their facts are made up."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta

from research_core.api.base import API_VERSION
from research_core.api.changes import Change, Changes, LostSource, Quoted
from research_core.api.status import ChangeCounts
from research_core.kube.schedules import triggered_task
from tests.integration.gateway.harness import EVIDENCE
from tests.support import publications

QUESTION = "Which ferry should we take to Skarvøy, and what will it cost?"
WITHDRAWN = "https://ferries.example/2"
DOWN = "Harbour notices answered 503."
_NOTICE = (
    "Tickets are sold at the quay and on board. From 1 {} the morning boat costs {} kroner for an adult, "
    "and the crossing takes 40 minutes. Children under six travel free."
)


def hours_ago(hours):
    return f"{datetime.now(UTC) - timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"


def quoted(text, source=1, title="Fares and times"):
    return Quoted(source=source, url=f"https://ferries.example/{source}", title=title, text=text)


def changes_of(*claims, earlier="first", is_refresh=True, **fields):
    counts = ChangeCounts(**Counter(claim.kind for claim in claims))
    return Changes(earlier_task=earlier, is_refresh=is_refresh, counts=counts, claims=claims, **fields)


def every_kind():
    """A report and its evidence, with a change of each kind and a source lost in each way."""
    made = publications.english()

    def claim(word):
        return next(it for it in made.evidence.claims if word in it.text)

    def lost(source, title, state, why):
        url = f"https://ferries.example/{source}"
        return LostSource(source=source, url=url, title=title, state=state, why=why, since=date(2026, 3, 2))

    fare, meal, bikes, storm = map(claim, ["120 kroner", "restaurant", "Bicycles", "storm"])
    changes = changes_of(
        Change(
            kind="changed",
            claim=fare.id,
            before=fare.text.replace("120", "110"),
            after=fare.text,
            passage_before=quoted(_NOTICE.format("May", 110)),
            passage_after=quoted(_NOTICE.format("October", 120)),
            why="The page now gives 120 kroner.",
        ),
        Change(
            kind="changed",
            claim=meal.id,
            before=meal.text,
            after=meal.text,
            passage_before=quoted("Dinner is served in the restaurant of the evening boat."),
            passage_after=quoted("Dinner is no longer served on the evening boat."),
            is_unsupported=True,
        ),
        Change(
            kind="added", claim=bikes.id, after=bikes.text, passage_after=quoted("We carry bicycles free.")
        ),
        Change(
            kind="removed",
            before="A night boat sails on Fridays.",
            passage_before=quoted("On Fridays a night boat leaves at 23:30.", 4, "Night sailings"),
            why="Its only source is gone.",
        ),
        Change(kind="unchecked", claim=storm.id, before=storm.text, why=DOWN),
        sources=[
            lost(2, "Harbour notices", "unreachable", "It answered 503."),
            lost(4, "Night sailings", "gone", "It answered 410."),
            lost(5, "A travel blog", "excluded", ""),
        ],
        sources_read=28,
        new_sources=1,
    )
    claims = [it.model_copy(update={"unchecked": DOWN}) if it is storm else it for it in made.evidence.claims]
    return made.markdown, made.evidence.model_copy(update={"claims": claims, "changes": changes})


def with_changes(*claims, **fields):
    return EVIDENCE.model_copy(update={"changes": changes_of(*claims, **fields)})


def refresh(team, name, source):
    return team.create(name, prompt=None, **{"from": {"task": source, "refresh": True}})


def reissue(team, name, source, url=WITHDRAWN):
    return team.create(name, prompt=None, sources={"excludeUrls": [url]}, **{"from": {"task": source}})


def schedule(team, name, template, **spec):
    """As someone would write it in YAML."""
    spec = {"schedule": "30 7 * * MON", "report": "Changes", "taskTemplate": {"spec": template}} | spec
    body = {"apiVersion": API_VERSION, "kind": "ResearchSchedule", "metadata": {"name": name}, "spec": spec}
    team.send("POST", team.schedules, body)
    return name


def schedules(team):
    return {it["metadata"]["name"]: it for it in team.send("GET", team.schedules)["items"]}


def schedule_status(team, name, **status):
    team.send("PATCH", f"{team.schedules}/{name}/status", {"status": status})


def run_of(team, watch, name):
    team.send("POST", team.resources, triggered_task(schedules(team)[watch], name))
    return name


def with_a_past(team, operator, watch):
    """Oldest first: a deleted run with changes, a deleted failure, a run with changes, and a quiet one."""
    added = Change(kind="added", after="More.")
    operator.finish(run_of(team, watch, "third"), evidence=with_changes(added), completionTime=hours_ago(48))
    operator.finish(run_of(team, watch, "fourth"), evidence=with_changes(), completionTime=hours_ago(-1))
    past = [
        {"task": "oldest", "time": hours_ago(400), "phase": "Succeeded", "changes": {"changed": 2}},
        {"task": "second", "time": hours_ago(200), "phase": "Failed", "reason": "ModelUnavailable"},
        {"task": "third", "time": hours_ago(48), "phase": "Succeeded", "changes": {"added": 1}},
    ]
    schedule_status(team, watch, pastRuns=past, lastReport="fourth", nextScheduleTime=hours_ago(-72))
