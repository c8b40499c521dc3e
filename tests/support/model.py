"""A stand-in for an OpenAI-compatible model. It is no model: it follows a script over what it is shown.

Each answer depends on the request alone, so a run that is disturbed gets the same answers.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import Any, Self
from urllib.parse import urlsplit

from tests.support import streams
from tests.support.serving import Answer, StandInServer

URL = re.compile(r"https?://[^\s<>\"]+")
PAGE = re.compile(r'<page source="(\d+)"[^>]*>\n(.*?)</page>', re.DOTALL)
# By the key of the JSON that a request asks for.
_KINDS = {"verdicts": "judge", "questions": "plan", "gaps": "review", "sections": "outline", "mended": "mend"}


@dataclass(frozen=True)
class Call:
    body: dict[str, Any]
    headers: Message
    query: str = ""
    """Of the request's URL."""

    @property
    def kind(self) -> str:
        """plan, research, review, outline, write, judge, mend or screen."""
        if self.body.get("tools"):
            return "research"
        if len(self.body["messages"]) == 1:
            return "screen"
        instructions = self.body["messages"][0]["content"]
        return next((kind for key, kind in _KINDS.items() if f'"{key}"' in instructions), "write")

    @property
    def text(self) -> str:
        return "\n".join(message["content"] or "" for message in self.body["messages"])

    @property
    def question(self) -> str:
        """The researcher's own part of the question, if it has one."""
        return re.findall(
            r"^(?:Question|Your part): (.*)", self.body["messages"][1]["content"], re.MULTILINE
        )[-1]

    def made(self, tool: str) -> list[dict[str, Any]]:
        """The arguments of the earlier calls of `tool` that the request shows."""
        calls = (
            call["function"] for message in self.body["messages"] for call in message.get("tool_calls", [])
        )
        return [json.loads(call["arguments"]) for call in calls if call["name"] == tool]


@dataclass(frozen=True)
class Reply:
    """`body` is JSON, text, or a function whose pieces are sent as they come."""

    body: Any
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_choices(self) -> bool:
        return isinstance(self.body, dict) and bool(self.body.get("choices"))

    @classmethod
    def stream(cls, events: Iterable[Any]) -> Self:
        pieces = streams.framed(events)
        return cls(lambda: pieces, headers={"Content-Type": "text/event-stream"})

    @classmethod
    def message(cls, content: Any = None, *, finish: str = "stop", **fields: Any) -> Self:
        message = {"role": "assistant", "content": content, **fields}
        return cls({"object": "chat.completion", "choices": [{"message": message, "finish_reason": finish}]})

    @classmethod
    def calls(cls, *calls: tuple[str, dict[str, Any]], **fields: Any) -> Self:
        listed = [
            {
                "id": f"call_{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for n, (name, arguments) in enumerate(calls)
        ]
        return cls.message(tool_calls=listed, finish="tool_calls", **fields)

    @classmethod
    def error(
        cls, status: int, message: str, *, headers: Mapping[str, str] | None = None, **fields: Any
    ) -> Self:
        return cls({"error": {"message": message, **fields}}, status, headers or {})


class StandInModel(StandInServer):
    """Searches `searches` times, reads `pages` results (`parallel` a turn), then quotes them."""

    def __init__(
        self, host: str = "127.0.0.1", *, searches: int = 1, pages: int = 2, parallel: int = 1
    ) -> None:
        super().__init__(host)
        self.searches, self.pages, self.parallel = searches, pages, parallel
        self.takes_notes = False
        self.calls: list[Call] = []
        self.before: Callable[[Call], object] | None = None
        """Runs before each answer. It may block, or return a Reply to answer in the script's place."""
        self.billed: list[int] = []
        """The tokens of each answered call."""
        self.url += "/v1"

    def respond(self, method: str, target: str, headers: Message, body: bytes) -> Answer:
        path, _, query = target.partition("?")
        reply = self.route(path, Call(json.loads(body), headers, query))
        content = (
            reply.body if isinstance(reply.body, str) or callable(reply.body) else json.dumps(reply.body)
        )
        return reply.status, {"Content-Type": "application/json", **reply.headers}, content

    def route(self, path: str, call: Call) -> Reply:
        if path != f"{urlsplit(self.url).path}/chat/completions":
            return Reply.error(404, "no such route")
        reply = self.answer(call)
        if call.body.get("stream") and reply.has_choices:
            with_usage = call.body.get("stream_options", {}).get("include_usage", False)
            return Reply.stream(streams.chat_events(reply.body, with_usage=with_usage))
        return reply

    def kinds(self) -> list[str]:
        return [call.kind for call in list(self.calls)]

    def script(self, call: Call) -> Reply:
        scripts = {"plan": _plan, "research": self._research, "write": _write, "judge": _judge}
        scripts["mend"] = _mend
        return scripts[call.kind](call) if call.kind in scripts else Reply.message("OK")

    def answer(self, call: Call) -> Reply:
        self.calls.append(call)
        if problem := malformed(call.body["messages"]):
            return Reply.error(400, problem)
        reply = self.before(call) if self.before else None
        if not isinstance(reply, Reply):
            reply = self.script(call)
        if reply.has_choices and "usage" not in reply.body:
            sent, written = (
                len(json.dumps(part, ensure_ascii=False)) // 4 for part in (call.body, reply.body)
            )
            self.billed.append(sent + written)
            return Reply(reply.body | {"usage": {"prompt_tokens": sent, "completion_tokens": written}})
        return reply

    def _research(self, call: Call) -> Reply:
        opening, *later = (message["content"] or "" for message in call.body["messages"][1:])
        # Earlier turns may have been compacted into a summary.
        queries = re.search(r"^You have searched for:((?:\n- .*)*)", opening, re.MULTILINE)
        searched = len(call.made("web_search")) + (queries[1].count("\n") if queries else 0)
        read = sum(map(int, re.findall(r"You have read (\d+) page", opening)))
        read += len({source for source, _ in PAGE.findall("\n".join(later))})
        if "Pages already saved" in opening:
            return Reply.calls(("write_report", {}))
        if searched < self.searches:
            query = call.question[:200] + " details" * searched
            return Reply.calls(("web_search", {"query": query}))
        results = "\n".join(re.findall(r"<results>(.*?)</results>", call.text, re.DOTALL))
        tried = [arguments.get("url") for arguments in call.made("fetch_url")]
        tried += re.findall(r'<page source="\d+" url="([^"]*)"', opening)
        unread = [url for url in dict.fromkeys(URL.findall(results)) if url not in tried]
        wanted = min(self.pages - read, self.parallel)
        if wanted > 0 and unread:
            content = (
                _notes(later) if self.takes_notes and "Write your notes" in "".join(later[-1:]) else None
            )
            return Reply.calls(*(("fetch_url", {"url": url}) for url in unread[:wanted]), content=content)
        return Reply.calls(("write_report", {"notes": _notes(later)} if self.takes_notes else {}))


def _notes(results: list[str]) -> str:
    pages = PAGE.findall("\n".join(results))
    return "\n".join(
        f"Noted: {sentence} [{label}]" for label, text in pages for sentence in _sentences(text)[:1]
    )


def _plan(call: Call) -> Reply:
    topics = ("idle_session_timeout", "statement_timeout", "PgBouncer")
    return Reply.message(json.dumps({"questions": [f"What part does {topic} play?" for topic in topics]}))


def _write(call: Call) -> Reply:
    headings = re.findall(r"^## (.+)", call.body["messages"][0]["content"], re.MULTILINE) or ["Answer"]
    cited = [
        f"{sentence} [{source}]." for source, text in PAGE.findall(call.text) for sentence in _sentences(text)
    ]
    size = max(2, -(-len(cited) // len(headings)))
    sections = [
        f"## {heading}\n\n{' '.join(cited[start : start + size])}"
        for heading, start in zip(headings, range(0, len(cited), size), strict=False)
    ]
    return Reply.message("\n\n".join([f"# {call.question[:200]}", *sections]))


def _sentences(text: str) -> Iterable[str]:
    prose = " ".join(line for line in text.splitlines() if line[:1].isalnum() or line.startswith("`"))
    found = (sentence.strip() for sentence in re.split(r"[.。](?:\s+|$)", prose))
    return [sentence for sentence in found if 30 < len(sentence) < 300 and "[" not in sentence][:3]


def _mend(call: Call) -> Reply:
    """It removes each claim."""
    claims = re.findall(r"^Claim (\d+):", call.text, re.MULTILINE)
    return Reply.message(json.dumps({"mended": [{"claim": int(n), "text": ""} for n in claims]}))


def _judge(call: Call) -> Reply:
    """It cannot read, so it fails a claim just where code has a doubt."""
    verdicts = [
        {"claim": int(n), "supported": "\nHint: " not in text, "reason": "The stand-in follows the hints."}
        for n, text in re.findall(r"^Claim (\d+):(.*(?:\n(?!Claim ).+)*)", call.text, re.MULTILINE)
    ]
    return Reply.message(json.dumps({"verdicts": verdicts}))


def malformed(messages: list[dict[str, Any]]) -> str | None:
    """What a strict server would refuse."""
    open_calls: set[str] = set()
    seen: set[str] = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in open_calls:
                return "a tool message answers no call"
            open_calls.remove(message["tool_call_id"])
        elif open_calls:
            return "a tool call has no answer"
        for call in message.get("tool_calls", []):
            if not call["id"] or call["id"] in seen:
                return "a tool call's id is empty or repeated"
            if not isinstance(json.loads(call["function"]["arguments"]), dict):
                return "a tool call's arguments are no object"
            open_calls.add(call["id"])
            seen.add(call["id"])
    return "a tool call has no answer" if open_calls else None
