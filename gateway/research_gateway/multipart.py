"""Read a multipart body that may carry files.

python-multipart does the parsing. Starlette's `request.form()` is not used, because it spools any caller's
files to the pod's small disk, and loses the typed text when a limit is passed. Here files are kept only for a
caller who may start a task. Other files are skipped, and the text around them is still read.
"""

import asyncio
import io
import re
import unicodedata
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import unquote, unquote_to_bytes

from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from research_core.api.task import MAX_FILES, MAX_FILES_BYTES
from research_core.kube import uploads
from research_core.text import one_line
from research_gateway import guard
from research_gateway.problems import Problem

FILES = "files"
SPEC = "spec"
MAX_BYTES = MAX_FILES_BYTES + guard.MAX_BODY_BYTES
_MOST_PARTS = 2000
_LONGEST_NAME = 255
# RFC 5987. .NET sends a name so, beside a `filename` in base64 if the name is not ASCII.
_ENCODED_NAME = re.compile(rb";\s*filename\*=utf-8'[\w-]*'([^;\s\"]+)", re.IGNORECASE)
# A sender that stalls or trickles must give its share of the memory back.
_SILENT_SECONDS, _TOTAL_SECONDS = 60, 900

File = tuple[str, bytes]
"""A name and the content."""


@dataclass
class Body:
    texts: list[tuple[str, bytes]] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    file_names: list[str] = field(default_factory=list)
    """The names of all files that were sent, kept or not."""
    refusal: Problem | None = None
    """Why the files were not kept."""

    @property
    def has_files(self) -> bool:
        return bool(self.file_names)


async def read(
    request: Request,
    admit: Callable[[], Awaitable[Problem | None]] | None = None,
    *,
    stop_at_refusal: bool = False,
) -> Body:
    """Read the body once; later calls get the same. `admit` is awaited at the first file, and may refuse."""
    if hasattr(request.state, "multipart"):
        earlier: Body = request.state.multipart
        return earlier
    parts = _Parts(keeps_files=admit is not None)
    request.state.multipart = parts.body
    guard.lift_limit(request)
    received, is_admitted = 0, False
    clock = asyncio.get_running_loop().time
    deadline = clock() + _TOTAL_SECONDS
    try:
        parser = parts.parser(request.headers["Content-Type"])
        async with asyncio.timeout(_SILENT_SECONDS) as patience:
            async for chunk in request.stream():
                received += len(chunk)
                parser.write(chunk)
                patience.reschedule(None)
                if admit and parts.body.has_files and not (is_admitted or parts.body.refusal):
                    if refusal := await admit():
                        parts.refuse(refusal)
                    is_admitted = not refusal
                is_endless = parts.count > _MOST_PARTS or (not is_admitted and received > 2 * MAX_BYTES)
                if is_endless or (stop_at_refusal and parts.body.refusal):
                    parts.refuse(Problem(413, "the body is too large, or has too many parts"))
                    return parts.body
                patience.reschedule(min(clock() + _SILENT_SECONDS, deadline))
    except TimeoutError:
        parts.refuse(Problem.naming([(FILES, "the upload was too slow, and was given up")], 408))
        return parts.body
    except FormParserError as error:
        raise Problem(400, f"the body is not valid multipart/form-data: {error}") from None
    if not parts.has_ended:  # or half a file would pass for a whole one
        raise Problem(400, "the body ended before its closing boundary")
    return parts.body


def size_refusal(size: int) -> Problem | None:
    """Why files of this many bytes together cannot be taken."""
    try:
        uploads.check_limits([size])
    except uploads.Refused as error:
        return Problem.naming([(FILES, str(error))], 413)
    return None


def file_name(sent: bytes) -> str:
    """Without folders, and without the three escapes that browsers and curl make."""
    name = re.sub("%22|%0D|%0A", lambda escape: unquote(escape[0]), sent.decode(errors="replace"))
    name = one_line(re.split(r"[/\\]", name)[-1], len(name))
    # The ending says what kind of file it is, so a long name loses its middle.
    short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 21]}…{name[-20:]}"
    return unicodedata.normalize("NFC", short)


class _Parts:
    """The parser's callbacks, which fill `body`."""

    def __init__(self, *, keeps_files: bool) -> None:
        self.body = Body()
        self.count = 0
        self.has_ended = False
        self._keeps_files = keeps_files
        self._text_bytes = self._file_bytes = 0
        self._header, self._disposition = b"", b""
        self._name = ""
        self._file_name: str | None = None  # None in a part that is text
        self._content = io.BytesIO()

    def parser(self, content_type: str) -> MultipartParser:
        if not (boundary := parse_options_header(content_type)[1].get(b"boundary")):
            raise Problem(400, "the Content-Type lacks its boundary; let the client set that header itself")
        return MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header_name,
                "on_header_value": self._on_header_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_part_start,
                "on_part_data": self._on_data,
                "on_part_end": self._on_part_end,
                "on_end": self._on_end,
            },
        )

    def refuse(self, problem: Problem) -> None:
        self.body.refusal = self.body.refusal or problem
        self.body.files.clear()
        self._keeps_files = False
        if self._file_name is not None:
            self._content = io.BytesIO()

    def _on_header_name(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition += data[start:end]

    def _on_header_end(self) -> None:
        self._header = b""

    def _on_part_start(self) -> None:
        options = parse_options_header(self._disposition)[1]
        if encoded := _ENCODED_NAME.search(self._disposition):
            options[b"filename"] = unquote_to_bytes(encoded[1])
        self.count += 1
        self._disposition, self._content = b"", io.BytesIO()
        self._name = options.get(b"name", b"").decode(errors="replace")
        # `curl -F spec=@spec.json` gives the spec a file name too.
        is_file = self._name == FILES or (b"filename" in options and self._name != SPEC)
        self._file_name = file_name(options.get(b"filename", b"")) if is_file else None
        if self._file_name is None:
            self._count_text(len(self._name))
        elif self._file_name:
            if len(self.body.file_names) < MAX_FILES:
                self.body.file_names.append(self._file_name)
            if self._name != FILES:
                self.refuse(Problem.naming([(self._name, f"send each file in a part named {FILES}")]))

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._file_name is None:
            self._count_text(end - start)
            self._content.write(data[start:end])
        elif self._keeps_files and not self._file_name:
            self.refuse(Problem.naming([(FILES, "a file needs a name; with curl, write -F files=@PATH")]))
        elif self._keeps_files:
            self._content.write(data[start:end])
            self._check_size(self._file_bytes + self._content.tell())

    def _on_part_end(self) -> None:
        content = self._content.getvalue()
        if self._file_name is None:
            self.body.texts.append((self._name, content))
        # An input with no file chosen is sent as a part with neither a file name nor content.
        elif self._keeps_files and self._file_name and (self._file_name, content) not in self.body.files:
            self.body.files.append((self._file_name, content))
            self._file_bytes += len(content)
            if len(self.body.files) > MAX_FILES:
                self.refuse(Problem.naming([(FILES, f"a task may have at most {MAX_FILES} files")], 413))

    def _on_end(self) -> None:
        self.has_ended = True

    def _count_text(self, size: int) -> None:
        self._text_bytes += size
        if self._text_bytes > guard.MAX_BODY_BYTES:
            raise Problem(
                413, f"apart from its files, the body may have at most {guard.MAX_BODY_BYTES} bytes"
            )

    def _check_size(self, size: int) -> None:
        if refusal := size_refusal(size):
            self.refuse(refusal)
