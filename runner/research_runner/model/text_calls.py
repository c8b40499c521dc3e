"""Tool calls that a model wrote into its text, as it does when the server cannot parse its format.

Each family of models has a markup of its own. All name the tool and then its arguments, so the tools'
specs are enough to read them, and no format is spelled out here.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from research_core.text import clean_json
from research_runner.model.json_repair import json_in, read_arguments
from research_runner.model.markup import is_mention, outside_code
from research_runner.model.messages import ToolCall, ToolSpec, TypedParameter

_CALL_MARKUP = re.compile(
    r"<[|｜]?(?:\w{1,10}:|DSML[|｜])?"
    r"(?:tool[_▁](?:call|use|code)|function(?:=|_calls)|invoke name=|python_tag)"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|(?:<\|start\|>assistant)?<\|channel\|>commentary",
    re.IGNORECASE,
)
_END_OF_MARKUP = re.compile(r"\n\s{0,20}\n(?!\s{0,40}[<{\[])|\n(?=#)|\Z")
_END_OF_ARGUMENT = re.compile(
    r"</(?:[|｜]DSML[|｜]|\w{1,10}:)?(?:parameter|arg_value|function|invoke|tool_call)>|<[|｜][\w▁]{1,30}[|｜]>"
)
_JSON_START = re.compile(r"\s*(?:\{|\[\s*\{|```(?:json|tool))")
_MOST_CALLS = 50


def call_of(item: Any) -> ToolCall | None:
    """A call in any of the shapes of JSON that servers and models give it."""
    if not isinstance(item, dict):
        return None
    function = item["function"] if isinstance(item.get("function"), dict) else item
    name = function.get("name") or function.get("tool") or function.get("function") or function.get("action")
    if not isinstance(name, str):
        return None
    keys = [key for key in ("arguments", "parameters", "args", "input", "action_input") if key in function]
    return ToolCall(
        name=name,
        arguments=read_arguments(function[keys[0]] if keys else function),
        id=item["id"] if isinstance(item.get("id"), str) else "",
    )


def spec_named(name: str, specs: Sequence[ToolSpec]) -> ToolSpec | None:
    """A name may come with markup, as in `functions.search:0` or `search<|channel|>commentary`."""
    words = re.findall(r"[\w-]+", name)
    return next((spec for word in words for spec in specs if spec.name == word), None)


def argument_in(value: str) -> str:
    """A server's parser may miss the tag that ends an argument, and leave it and the rest in the value."""
    end = next((tag for tag in _END_OF_ARGUMENT.finditer(value) if not is_mention(tag)), None)
    return value[: end.start()] if end else value


def calls_in_text(text: str, specs: Sequence[ToolSpec]) -> list[ToolCall]:
    listed = (value.get("tool_calls", value) if isinstance(value, dict) else value for value in json_in(text))
    found = (call_of(item) for items in listed for item in (items if isinstance(items, list) else [items]))
    calls = [call for call in found if call and spec_named(call.name, specs)]
    return calls or list(_marked_up_calls(text, specs))


def looks_like_a_call(text: str, specs: Sequence[ToolSpec]) -> bool:
    """Whether a text begins as a call does, even one that cannot be read."""
    start = text.lstrip()
    is_code = start.lstrip("[").startswith(tuple(f"{spec.name}(" for spec in specs))
    return is_code or bool(_JSON_START.match(start) or _CALL_MARKUP.match(start))


def without_calls(text: str) -> str:
    """The text that is left beside the markup of calls."""
    kept, done = [], 0
    for markup in outside_code(_CALL_MARKUP, text):
        if markup.start() >= done and not _stands_in_a_sentence(markup):
            kept.append(text[done : markup.start()])
            done = next(_END_OF_MARKUP.finditer(text, markup.end())).start()
    return "".join([*kept, text[done:]])


def _stands_in_a_sentence(markup: re.Match[str]) -> bool:
    whole_tag = re.compile(r"\S{1,60}?[>\]]").match(markup.string, markup.start())
    return is_mention(whole_tag or markup)


def _marked_up_calls(text: str, specs: Sequence[ToolSpec]) -> Iterator[ToolCall]:
    by_name = {spec.name: spec for spec in specs}
    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))  # one may begin another
    # Prose has a space before a tool's name. Markup has a sign, and code a parenthesis after it.
    pattern = re.compile(rf"(?:(?<=[>=\]\".:])\n?({names})(?=[^\w ]| [<{{j]|\Z)|\b({names})(?=\())")
    found = list(pattern.finditer(text))[:_MOST_CALLS] if specs else []
    for name, following in pairwise([*found, None]):
        if name:
            spec = by_name[name[1] or name[2]]
            arguments = _arguments_in(text[name.end() : following.start() if following else None], spec)
            if arguments.keys() >= set(spec.required) and (spec.required or looks_like_a_call(text, specs)):
                yield ToolCall(spec.name, arguments)


def _arguments_in(text: str, spec: ToolSpec) -> dict[str, Any]:
    brace = max(text.find("{"), 0)
    typed = [name for name, it in spec.parameters.items() if isinstance(it, TypedParameter)]
    # After the name of such an argument, a brace belongs to its value.
    is_named = any(_start_of(name).search(text, 0, brace) for name in typed)
    if arguments := {} if is_named else read_arguments(text[brace:]):
        return arguments
    for name in spec.parameters:
        if name in typed:
            if start := _start_of(name).search(text):
                arguments[name] = _value_at(text[start.end() :], is_tagged=bool(start[1]))
            continue
        found = re.search(
            rf"\b{re.escape(name)}(?:(?:\"[^<>]{{0,40}}>|>|</arg_key>\s*<arg_value>|:<\|\"\|>)([^<]+)"
            r"| ?[=:] ?(?:\"([^\"]+)\"|'([^']+)'))",
            text,
        )
        if found:
            arguments[name] = found[found.lastindex or 0].strip()
    return arguments


def _start_of(name: str) -> re.Pattern[str]:
    tagged = r"\"[^<>]{0,40}>|>|</arg_key>\s*<arg_value>|:<\|\"\|>"
    return re.compile(rf"(?<![\w/-]){re.escape(name)}(?:({tagged})| ?[=:] ?)")


def _value_at(text: str, *, is_tagged: bool) -> Any:
    """A typed argument's whole value, which may be a number or a list, or hold a `<`."""
    if is_tagged:
        return argument_in(re.split(r"</\w{1,64}>\s*(?:<|\Z)|<\|\"\|>", text, maxsplit=1)[0]).strip()
    with suppress(ValueError, RecursionError):
        return clean_json(json.JSONDecoder(strict=False).raw_decode(text)[0])
    found = re.match(r"'([^']*)'|(\[[^\]]*\]|\{[^}]*\})|([^,)}\n]*)", text)
    assert found
    return found[2].replace("'", '"') if found[2] else found[1] or (found[3] or "").strip()
