"""Keep a run's pages and answers for a test to replay. An answer is keyed by what it answers."""

import gzip
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml

from hack.quality import manuals
from hack.relay.answers import Answer
from hack.relay.folder import Folder
from research_runner.model.json_repair import json_in, objects_in
from tests.support.model import Call
from tests.support.recording import SITE, claims_in

_RESULT = re.compile(r"^- (?P<title>.*)\n  (?P<url>\S+)\n  (?P<content>.*)", re.MULTILINE)
_SENTENCE = re.compile(r"<s(\d+)>(.*?)(?=<s\d+>|\n…\n|\n</page>)", re.DOTALL)


def record(run: Path, out: Path) -> None:
    profile, task = (yaml.safe_load((run / name).read_bytes()) for name in ("profile.yaml", "task.yaml"))
    site, evidence = profile["search"]["url"], json.loads((run / "evidence.json").read_bytes())
    answers: dict[str, list[Any]] = defaultdict(list)
    searches = {}
    for exchange in Folder(run / "relay").exchanges():
        call, answer = Call(exchange.request(), None), exchange.check()  # type: ignore[arg-type]
        assert isinstance(answer, Answer), f"request {exchange.name} has no answer"
        searches |= _searches(call)
        if call.kind in ("judge", "mend"):
            for claim, item in _by_claim(call, answer):
                answers[f"{call.kind}: {claim}"].append(item)
        else:
            key = f"research: {call.question}" if call.kind == "research" else call.kind
            answers[key].append(
                {"text": answer.text, "calls": [[it.name, it.arguments] for it in answer.calls]}
            )
    paths = [source["url"].removeprefix(site) for source in evidence["sources"]]
    recording = {
        "spec": task["spec"],
        "pages": {path: page.read_text("utf-8") for path in paths if (page := manuals.find_page(path))},
        "searches": searches,
        "answers": answers,
        "report": (run / "report.md").read_text("utf-8"),
    }
    text = json.dumps(recording, ensure_ascii=False, indent=1).replace(site, SITE)
    out.write_bytes(gzip.compress(text.encode(), mtime=0))


def _searches(call: Call) -> dict[str, list[dict[str, str]]]:
    messages = call.body["messages"]
    calls = (it for message in messages for it in message.get("tool_calls", []))
    queries = {it["id"]: json.loads(it["function"]["arguments"]).get("query") for it in calls}
    return {
        query: [hit.groupdict() for hit in _RESULT.finditer(message["content"])]
        for message in messages
        if (query := queries.get(message.get("tool_call_id")))
    }


def _by_claim(call: Call, answer: Answer) -> list[tuple[str, dict[str, Any]]]:
    """Each claim with its part of the answer. Evidence is saved as text, since its labels can change."""
    claims, sentences, found = claims_in(call), dict(_SENTENCE.findall(call.text)), []
    for item in objects_in(list(json_in(answer.text))):
        if claim := claims.get(item.pop("claim", None)):
            if "evidence" in item:
                item["evidence"] = [sentences.get(str(label), "").strip() for label in item["evidence"]]
            found.append((claim, item))
    return found
