"""Plain output: results on stdout and remarks on stderr, with nothing in them that drives a terminal."""

import json
import os
import sys
from pathlib import Path
from typing import Any, TextIO

import click

from research_core.text import clean, clean_json


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def write(text: str) -> None:
    # In small pieces: an unbuffered write that a closing pipe cuts short raises no error.
    text = clean(text if text.endswith("\n") else text + "\n")
    for start in range(0, len(text), 1024):
        sys.stdout.write(text[start : start + 1024])
    sys.stdout.flush()


def write_file(content: str | bytes, path: Path | None = None) -> None:
    if path:
        path.write_bytes(clean(content).encode() if isinstance(content, str) else content)
    elif isinstance(content, str):
        write(content)
    elif sys.stdout.isatty():
        raise click.UsageError("This format is not text: give --file, or redirect it.")
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()  # now, while a full disk can still be reported


def remark(text: str) -> None:
    print(clean(text), file=sys.stderr, flush=True)


def warn_of_cut(what: str) -> None:
    remark(f"warning: this copy was cut to fit a ConfigMap; Postgres has the whole {what}")


def write_data(value: Any, form: str) -> None:
    value = clean_json(value)
    if form == "json":
        write(json.dumps(value, indent=2, ensure_ascii=False))
    else:
        import yaml

        write(yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=100))


def write_task(task: dict[str, Any], form: str | None, *, done: str = "") -> None:
    """In kubectl's words, unless `form` asks for the object."""
    name = f"researchtask.research-operator.dev/{task['metadata']['name']}"
    if form in ("json", "yaml"):
        write_data(task, form)
    else:
        write(name if form == "name" else f"{name} {done}")


def columns(header: list[str], rows: list[list[str]]) -> list[str]:
    """Columns as kubectl prints them: never wrapped, so that awk and grep can read them."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in [header, *rows]]
