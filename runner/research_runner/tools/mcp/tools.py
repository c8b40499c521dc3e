"""A server's tools as the agent's own. Only those that the profile lists are ever made."""

import asyncio
import json
from dataclasses import replace
from typing import Any

from mcp.types import CallToolResult

from research_core.document import Document
from research_runner.journal.entries import Listed, ListedTool
from research_runner.model.messages import TypedParameter
from research_runner.model.typed_values import fitted
from research_runner.prompts import quoting
from research_runner.tools.limits import Limits
from research_runner.tools.mcp import addresses, content, convention, schemas, specs
from research_runner.tools.mcp.connection import Connection
from research_runner.tools.mcp.errors import ServerFault, ToolError
from research_runner.tools.tool import (
    Arguments,
    Documents,
    Failure,
    Hits,
    Outcome,
    Refusal,
    Tool,
    ToolContext,
)
from research_runner.tools.untrusted import masked

_ANY_ARGUMENTS = TypedParameter(
    "",
    required=False,
    schema={"type": "object", "description": "The tool's arguments, by name"},
    takes_all=True,
)


def tools_of(context: ToolContext, connection: Connection, listed: Listed) -> list[Tool]:
    allowed = dict.fromkeys(connection.settings.tools)
    # A server that was down may come back, so its tools are offered without their schemas.
    found = [it for it in listed.tools if it.name in allowed] or [ListedTool(name=name) for name in allowed]
    servers = {connection.name, *context.assignment.sources.servers}
    count = sum(len(it.tools) for name, it in context.profile.mcp.items() if name in servers)
    room = specs.share_of(context.profile.model.context_tokens, max(count, len(found)))
    fetch: list[str] = next((_schema_of(it)["required"] for it in found if it.name == "fetch"), [])
    return [
        ServerTool(context, connection, it, room, opened_by=fetch[0] if len(fetch) == 1 else None)
        for it in found
    ]


class ServerTool(Tool):
    def __init__(
        self,
        context: ToolContext,
        connection: Connection,
        listed: ListedTool,
        room: int,
        *,
        opened_by: str | None,
    ) -> None:
        """`opened_by` is the one argument that the server's `fetch` needs, if it has such a tool."""
        super().__init__(context)
        self.server, self._connection, self._name = connection.name, connection, listed.name
        self._opened_by, self._is_guessed = opened_by, _is_unknown(listed)
        self.role = "search" if listed.name == "search" and opened_by else "read"
        schema = _schema_of(listed)
        self._names = specs.argument_names(schema["properties"])
        holds = connection.settings.description.strip().removesuffix(".")
        about = f"From {self.server}: {holds}." if holds else f"From {self.server}."
        name = specs.tool_name(self.server, listed.name)
        self.spec = specs.spec_of(name, about, listed.description, schema, room, focus=self.role == "read")
        if not self._names and schema.get("additionalProperties"):
            self.spec = replace(self.spec, parameters={"arguments": _ANY_ARGUMENTS, **self.spec.parameters})

    def subject(self, arguments: Arguments) -> str:
        asked = self._asked(arguments)
        is_a_query = self.role == "search" and len(asked) == 1 and list(arguments) == self.spec.required
        if is_a_query and len(query := next(iter(asked.values()))) <= 400:
            return f"{self.server}: {query}"
        return addresses.of_call(self.server, self._name, asked)

    def refitted(self, arguments: Arguments) -> Arguments | None:
        """Convert between guessed and real arguments.

        While a server cannot list its tools their arguments are guessed, in this run or in the earlier one.
        """
        parameters, required = self.spec.parameters, self.spec.required
        given = {name: it for name, it in arguments.items() if name != "focus" or name in parameters}
        if "arguments" in given and "arguments" not in parameters:
            values = _ANY_ARGUMENTS.value(given.pop("arguments"))
            if not isinstance(values, dict):
                return None
            for name, value in values.items():
                parameter = parameters.get(name)
                given[name] = parameter.text(value) if isinstance(parameter, TypedParameter) else ""
        sent = [name for name in given if name != "focus"]
        if self._name == "fetch" and len(sent) == len(required) == 1 and sent[0] not in parameters:
            given[required[0]] = given.pop(sent[0])
        return super().refitted(given)

    async def call(self, arguments: Arguments) -> Outcome:
        values: dict[str, Any] = {}
        for name, parameter in self.spec.parameters.items():
            if name in arguments and isinstance(parameter, TypedParameter):
                if len(arguments[name]) > parameter.longest:
                    return Refusal(f"{name} is longer than {parameter.longest} characters. Shorten it.")
                value = parameter.value(arguments[name])
                if parameter.takes_all and not isinstance(value, dict):
                    return Refusal(f"{name} must be a JSON object.")
                values |= value if parameter.takes_all else {self._names[name]: value}
        try:
            if self._is_guessed:
                schema = await self._real_schema()
                values = _adapted(values, schema)
                if not values.keys() >= set(schema["required"]):
                    shown = json.dumps(schemas.simplified(schema, schemas.DETAILS[2]), ensure_ascii=False)
                    return Refusal(f"The tool takes other arguments: {quoting.results([shown[:1500]])}")
            result = await self._connection.call(self._name, values)
            return await asyncio.to_thread(self._outcome, result, arguments)
        except ServerFault as fault:
            return Failure(fault.why, is_server_fault=True)
        except ToolError as error:
            return Failure(f"The tool failed, and said: {quoting.results([error.said or 'nothing'])}")

    def _asked(self, arguments: Arguments) -> dict[str, str]:
        """The arguments that go to the server, under its names. `focus` is ours, and is left out."""
        sent = (name for name, it in self.spec.parameters.items() if isinstance(it, TypedParameter))
        return {self._names.get(name, name): arguments[name] for name in sent if name in arguments}

    async def _real_schema(self) -> schemas.Schema:
        found = next((it for it in await self._connection.tools() if it.name == self._name), None)
        if found is None:
            raise ServerFault("tools", f"The server has no tool named {self._name}.")
        return _schema_of(found)

    def _outcome(self, result: CallToolResult, arguments: Arguments) -> Outcome:
        if result.is_error:
            raise ToolError(content.text_of(result))
        if self.role == "search" and self._opened_by:
            hits = convention.hits_in(result, self.server, self._opened_by)
            if hits is not None:
                return Hits(hits)
        page = convention.page_in(result) if self._name == "fetch" else None
        page = page or convention.Page(content.text_of(result))
        text, limit, asked = masked(page.text), Limits.characters, self._asked(arguments)
        if not text.strip():
            return Failure(content.why_no_text(result))
        main = [arguments[name] for name in self.spec.required]
        document = Document.new(
            page.url or addresses.of_call(self.server, self._name, asked),
            page.title or f"{self.server}: {self._name} {', '.join(main or asked.values())}",
            text[:limit],
            published_at=page.published,
            truncated=len(text) > limit,
        )
        return Documents([document])


def _is_unknown(listed: ListedTool) -> bool:
    return not json.loads(listed.input_schema)


def _schema_of(listed: ListedTool) -> schemas.Schema:
    given = json.loads(listed.input_schema)
    if not given and (name := convention.ARGUMENTS.get(listed.name)):
        given = {"properties": {name: {"type": "string"}}, "required": [name]}
    return schemas.simplified(given or {"additionalProperties": True}, schemas.DETAILS[0])


def _adapted(values: dict[str, Any], schema: schemas.Schema) -> dict[str, Any]:
    """Fit arguments that were given for a guessed schema to the real one."""
    if len(values) == len(schema["required"]) == 1 and not values.keys() & schema["properties"].keys():
        values = dict(zip(schema["required"], values.values(), strict=True))
    return {name: fitted(value, schema["properties"].get(name, {})) for name, value in values.items()}
