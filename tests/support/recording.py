"""Replay a strong model's run, as `python -m hack.quality record` saved it, on today's agent."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tests.support.model import Call, Reply

if TYPE_CHECKING:
    from tests.support.memory import InMemory

SITE = "http://site.example"


def claims_in(call: Call) -> dict[int, str]:
    return {int(n): text for n, text in re.findall(r"^Claim (\d+): (.*)", call.text, re.MULTILINE)}


def replay(agent: "InMemory", file: Path) -> dict[str, Any]:
    """Set the agent up, and return the recording. A request that was not recorded fails the run."""
    recording = json.loads(gzip.decompress(file.read_bytes()).decode().replace(SITE, agent.web.url))
    agent.spec, agent.profile["model"]["contextTokens"] = recording["spec"], 128_000
    for path, page in recording["pages"].items():
        agent.web.add_page(path, page, searchable=False)
    for query, hits in recording["searches"].items():
        agent.web.searches[query] = hits
    used: Counter[str] = Counter()

    def take(key: str) -> Any:
        """A claim that is asked about once more gets its last answer again."""
        used[key] += 1
        return recording["answers"][key][: used[key]][-1]

    def answer(call: Call) -> Reply:
        if call.kind in ("judge", "mend"):
            items = [{"claim": n, **take(f"{call.kind}: {claim}")} for n, claim in claims_in(call).items()]
            return Reply.message(json.dumps({"verdicts" if call.kind == "judge" else "mended": items}))
        said = take(f"research: {call.question}" if call.kind == "research" else call.kind)
        return (
            Reply.calls(*said["calls"], content=said["text"])
            if said["calls"]
            else Reply.message(said["text"])
        )

    agent.model.before = answer
    return recording
