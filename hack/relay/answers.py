"""Read an answer: text, then tool calls whose arguments need no escaping."""

import json
import re
from dataclasses import dataclass
from typing import Any

import jsonschema

Json = dict[str, Any]

END = "@@end"
CALL_FORM = """\
To call tools, put lines like these after your text, if you have any. Repeat them for each call.

@@call TOOL_NAME
@@arg ARGUMENT_NAME a short value
@@arg OTHER_ARGUMENT_NAME
A long value, with "quotes" and any number of lines. It runs to the next @@ line.

Do not quote or escape text. Write any other value (a number, a list, an object) as JSON."""

_MARKER = re.compile(r"^[ \t]*@@([A-Za-z]+):?", re.MULTILINE)
_ESCAPED_MARKER = re.compile(r"^([ \t]*)\\(?=@@)", re.MULTILINE)
_ARGUMENT = re.compile(r"[ \t]*([^\s:=]+)(?:[:=]|[ \t]+[:=](?=\s))?[ \t]*(.*)", re.DOTALL)


class MalformedAnswer(ValueError):
    """The message tells the answerer what to correct."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json


@dataclass(frozen=True)
class Answer:
    text: str
    calls: list[Call]


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise MalformedAnswer("The answer is not UTF-8.") from None


def is_whole(text: str) -> bool:
    return text.rstrip().rpartition("\n")[2].strip() == END


def parse(text: str, request: Json) -> Answer:
    if not is_whole(text):
        raise MalformedAnswer(f"The answer is unfinished: its last line must be {END}.")
    content, *pieces = _MARKER.split(text.rstrip().removesuffix(END))
    written: list[tuple[str, dict[str, str]]] = []
    for marker, rest in zip(pieces[::2], pieces[1::2], strict=True):
        if marker == "call":
            if len(rest.split()) != 1:
                raise MalformedAnswer("Only a tool's name may follow @@call. Give each argument with @@arg.")
            written.append((rest.strip(), {}))
        elif marker == "arg":
            if not written or not (argument := _ARGUMENT.fullmatch(rest)):
                raise MalformedAnswer("@@arg needs a @@call before it, and the argument's name on its line.")
            tool, values = written[-1]
            if argument[1] in values:
                raise MalformedAnswer(f"{tool} has {argument[1]} twice. Each call needs its own @@call.")
            values[argument[1]] = _plain(argument[2])
        else:
            raise MalformedAnswer(
                f"@@{marker} is out of place: use @@call, @@arg, and {END} once, as the last line."
                " If the line is text, put a backslash before it."
            )
    answer = Answer(_plain(content), [_call(name, values, request) for name, values in written])
    if not answer.text and not answer.calls:
        raise MalformedAnswer("The answer is empty.")
    _check_tool_choice(answer, request.get("tool_choice"))
    return answer


def _plain(text: str) -> str:
    return _ESCAPED_MARKER.sub(r"\1", text).lstrip("\n").rstrip()


def _call(name: str, values: dict[str, str], request: Json) -> Call:
    tools = {tool["function"]["name"]: tool["function"] for tool in request.get("tools") or []}
    if name not in tools:
        raise MalformedAnswer(f"There is no tool {name}. This request offers: {', '.join(tools) or 'none'}.")
    schema = tools[name].get("parameters") or {}
    properties = schema.get("properties", {})
    if unknown := sorted(values.keys() - properties.keys()):
        raise MalformedAnswer(f"{name} has no {unknown[0]}. It takes: {', '.join(properties) or 'nothing'}.")
    validator = jsonschema.Draft202012Validator(schema)
    arguments = {key: _value(text, validator.evolve(schema=properties[key])) for key, text in values.items()}
    if error := jsonschema.exceptions.best_match(validator.iter_errors(arguments)):
        where = ".".join(map(str, [name, *error.absolute_path]))
        # The message starts with the value, which may be long.
        raise MalformedAnswer(f"{where}: {error.message[-300:]}.")
    return Call(name, arguments)


def _value(text: str, validator: jsonschema.protocols.Validator) -> Any:
    """Text stays text wherever the schema takes it, even if it looks like JSON."""
    if validator.is_valid(text):
        return text
    try:
        return json.loads(text, strict=False)
    except ValueError:
        return text  # checking the whole call says what is wrong with it


def _check_tool_choice(answer: Answer, choice: Any) -> None:
    called = {call.name for call in answer.calls}
    match choice:
        case "none" if called:
            raise MalformedAnswer("This request allows no tool calls.")
        case "required" if not called:
            raise MalformedAnswer("This request needs a tool call.")
        case {"function": {"name": name}} if called != {name}:
            raise MalformedAnswer(f"This request needs a call of {name}, and of no other tool.")
