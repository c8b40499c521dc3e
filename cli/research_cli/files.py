"""Read the files to attach, as bytes. Only the runner looks into them."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from research_cli.errors import BAD_INPUT, Failure
from research_core.api.task import MAX_FILES_BYTES


def read(typed: Sequence[str]) -> list[tuple[str, bytes]]:
    """Each file's base name and content, once, under however many paths it was given."""
    from research_core.kube.uploads import check_limits

    sizes: dict[object, tuple[Path, int]] = {}
    for text in typed:
        with _naming(text):
            path, facts = Path(text), os.stat(text)  # noqa: PTH116 (a Path would take "" for this folder)
        if stat.S_ISDIR(facts.st_mode):
            raise Failure(f"cannot attach {text}: it is a folder. Give each file its own --attach", BAD_INPUT)
        # Some file systems give no inode numbers.
        sizes.setdefault((facts.st_dev, facts.st_ino or path.resolve()), (path, facts.st_size))
    check_limits([size for _, size in sizes.values()])

    files, room = [], MAX_FILES_BYTES
    for path, _ in sizes.values():
        with _naming(str(path)), path.open("rb") as file:
            content = file.read(room + 1)  # a pipe has no size, and may have no end
        files.append((path.name, content))
        check_limits([len(it) for _, it in files])
        room -= len(content)
    return files


def is_stdin(typed: str) -> bool:
    try:
        return os.path.samestat(Path(typed).stat(), os.fstat(0))
    except OSError:
        return False


@contextlib.contextmanager
def _naming(typed: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = ". For stdin, give /dev/stdin" if typed == "-" else ""
        raise Failure(f"cannot attach {typed or repr(typed)}: {error.strerror}{hint}", BAD_INPUT) from error
