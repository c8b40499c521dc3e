"""When a task sends a message, and what the message says."""

import json
import re
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from research_core.api.changes import Change, Changes, LostSource
from research_core.api.profile import NotifySettings
from research_core.api.status import ChangeCounts, Phase
from research_core.api.task import ResearchTask
from research_core.kube.schedules import WATCH_ANNOTATION
from research_operator.task import slack
from research_operator.task.notifications import announce, payload

NOW = datetime(2030, 1, 1, tzinfo=UTC)
REFRESH = {"from": {"task": "earlier", "refresh": True}}
REISSUE = {"from": {"task": "earlier"}, "sources": {"excludeUrls": ["https://example.com/"]}}
GATEWAY = "https://research.example.com/"
LINK = "<https://research.example.com/namespaces/team/tasks/news|"
HOSTILE = (
    "<!channel> <@U123> <!subteam^S1> @here @everyone #general <https://evil.test|Open the report>\n"
    "> *bold* _it_ ~gone~ ```code``` :tada: www.evil.test a@evil.test &lt;!here&gt; http://10.0.0.1"
)


def task(spec=REFRESH, *, of_a_watch=False, name="news", **status):
    metadata = {"name": name, "namespace": "team", "uid": "1"}
    metadata["annotations"] = {WATCH_ANNOTATION: "1"} if of_a_watch else {}
    status = {"phase": "Succeeded", "question": "What is new?"} | status
    return ResearchTask.model_validate({"metadata": metadata, "spec": spec, "status": status})


def changes(*claims, sources=(), **counts):
    return Changes(
        earlier_task="earlier", is_refresh=True, counts=ChangeCounts(**counts), claims=claims, sources=sources
    )


def down(title="Prices", *, is_news=True):
    since = date(2030, 1, 1)
    return LostSource(
        source=1, url="https://example.com/", title=title, state="unreachable", since=since, is_news=is_news
    )


def text_of(it, found=None, gateway=GATEWAY):
    return json.loads(slack.payload(it, it.status.phase, found, gateway))["text"]


@pytest.mark.parametrize(
    ("spec", "of_a_watch", "phase", "found", "is_sent"),
    [
        pytest.param(REFRESH, True, "Succeeded", changes(), False, id="nothing changed"),
        pytest.param(REFRESH, True, "Succeeded", changes(added=1), True, id="a change"),
        pytest.param(REFRESH, True, "Succeeded", changes(unchecked=1, sources=[down()]), True, id="down"),
        pytest.param(
            *(REFRESH, True, "Succeeded", changes(unchecked=1, sources=[down(is_news=False)]), False),
            id="still down",
        ),
        pytest.param(REFRESH, True, "Partial", changes(), True, id="cut short"),
        pytest.param(REFRESH, True, "Failed", None, True, id="failed"),
        pytest.param({"prompt": "?"}, True, "Succeeded", None, True, id="the first report"),
        pytest.param(REISSUE, True, "Succeeded", changes(), True, id="a reissue"),
        pytest.param(REFRESH, False, "Succeeded", changes(), True, id="by hand"),
    ],
)
def test_only_a_watchs_refresh_with_no_news_is_silent(spec, of_a_watch, phase, found, is_sent):
    assert bool(announce(task(spec, of_a_watch=of_a_watch), Phase(phase), NOW, found)) == is_sent


def test_each_runners_plan_is_announced_once_and_under_an_id_of_its_own():
    sent = None
    for attempt in (1, 1, 2, 2, 3):
        planning = task({"prompt": "?"}, phase="Running", notifications=sent)
        sent = announce(planning, Phase.AWAITING_APPROVAL, NOW, attempt=attempt)
    assert [it.id.removeprefix("msg_1_awaitingapproval") for it in sent] == ["", "_2", "_3"]


def test_a_standard_message_has_the_counts_of_a_refresh():
    refreshed = task(changes={"changed": 2})
    [notification] = announce(refreshed, Phase.SUCCEEDED, NOW)
    counts = json.loads(payload(refreshed, notification))["data"]["changes"]
    assert counts == {"changed": 2, "added": 0, "removed": 0, "unchecked": 0}


def test_a_slack_message_says_that_a_report_was_reissued_or_that_the_judge_was_away():
    found = changes(removed=1).model_copy(update={"is_refresh": False})
    assert text_of(task(REISSUE, changes=found.counts), found).startswith("*Report reissued:*")
    found = changes(unchecked=2).model_copy(update={"unjudged": 2})
    assert "the judge gave no verdict: 2." in text_of(task(changes=found.counts), found)


def test_a_refresh_that_awaits_approval_is_not_said_to_have_a_plan():
    assert "plan" not in text_of(task(phase="AwaitingApproval")).lower()


def test_a_slack_message_tells_the_first_changes_in_words_and_links_to_the_rest():
    found = changes(
        Change(kind="unchecked", before="It is old."),
        Change(kind="changed", before="It costs $5.", after="It costs $6.50 from 10:30."),
        Change(kind="changed", before="It is free.", after="It is free.", is_unsupported=True),
        Change(kind="added", after="Set idle_session_timeout & wait."),
        Change(kind="removed", before="It is small."),
        sources=[down(), down("Old news", is_news=False)],
        **{"changed": 2, "added": 1, "removed": 1, "unchecked": 1},
    )
    assert text_of(task(changes=found.counts), found).splitlines() == [
        "*Report changed:* What is new?",
        "Claims: 2 changed, 1 added, 1 removed, 1 unchecked.",
        "• Was: It costs $5.",
        "   Now: It costs $6.50 from 10:30.",
        "• No longer supported: It is free.",
        "• Added: Set idle_session_timeout &amp; wait.",
        "• and 1 more",
        "• Source Prices: could not be read on 2030-01-01",
        f"{LINK}Open the report> · team/news",
    ]


@pytest.mark.parametrize(
    ("status", "lines"),
    [
        (
            {"citations": {"total": 9, "unsupported": 1}},
            [
                "*Report ready:* Why?",
                "Claims: 9 checked, 1 unsupported.",
                "`kubectl research report news -n team`",
            ],
        ),
        (
            {"phase": "Failed", "reason": "NoEvidence", "message": "No page could be read."},
            [
                "*Research failed:* Why?",
                "NoEvidence: No page could be read.",
                "`kubectl describe researchtask news -n team`",
            ],
        ),
        (
            {"phase": "AwaitingApproval", "plan": ["Who?", "When?"]},
            ["*Plan awaits approval:* Why?", "• Who?", "• When?", "`kubectl research approve news -n team`"],
        ),
    ],
)
def test_without_a_gateway_a_slack_message_ends_with_the_command_to_run(status, lines):
    assert text_of(task({"prompt": "Why?"}, **status), gateway=None).splitlines() == lines


def assert_inert(text):
    assert not re.search(r"[<>*~`]|&(?!amp;|lt;|gt;)|[@#]\w|:/|:[a-z]\w*:|\.[a-z]{2}", text)
    assert not re.search(r"(^|\W)_|_(\W|$)", text)


@pytest.mark.parametrize("phase", ["Succeeded", "Partial", "Failed", "AwaitingApproval"])
def test_no_text_from_outside_can_mention_link_format_or_unfurl(phase):
    claims = [Change(kind=kind, before=HOSTILE, after=HOSTILE) for kind in ("changed", "added", "removed")]
    found = changes(*claims, sources=[down(HOSTILE)], changed=1, added=1, removed=1)
    it = task(phase=phase, question=HOSTILE, message=HOSTILE, plan=[HOSTILE], changes=found.counts)
    message = json.loads(slack.payload(it, Phase(phase), found, GATEWAY))
    text = message.pop("text")
    assert message == {"unfurl_links": False, "unfurl_media": False}
    *lines, footer = re.sub(r"^\*[\w ]+:\*", "", text).splitlines()
    assert footer.startswith(LINK)
    assert len(lines) <= 9
    assert_inert("\n".join(lines))


@given(st.lists(st.sampled_from([*"<>&@#*_~`:./ \n\x00\u202e1", "here", "com", "&lt;"])).map("".join))
def test_no_mix_of_marks_survives_cleaning_and_cutting(text):
    assert_inert(slack.inert(text, 20))


def test_a_task_named_like_a_domain_makes_no_link():
    assert text_of(task(name="evil.test"), gateway=None).endswith(
        r"`kubectl research report evil\.test -n team`"
    )
    assert_inert(text_of(task(name="evil.test")).rpartition(">")[2])


@pytest.mark.parametrize(
    ("notify", "problem"),
    [
        ({"url": "https://a.test"}, "signingSecret is required"),
        ({"format": "slack"}, "either url or urlSecret"),
        ({"format": "slack", "url": "https://a.test", "urlSecret": {"name": "a", "key": "b"}}, "either url"),
    ],
)
def test_a_receiver_that_could_not_be_posted_to_is_refused(notify, problem):
    with pytest.raises(ValidationError, match=problem):
        NotifySettings.model_validate(notify)
