"""Run servers that refuse root, such as Postgres and PgBouncer, whoever runs the tests."""

import os
import stat
from pathlib import Path

from tests.support.tools import require

NOBODY = 65534


def command(program: str, *args: str | Path) -> list[str | Path]:
    if os.geteuid() != 0:
        return [program, *args]
    flags = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    if not all(folder.stat().st_mode & stat.S_IXOTH for folder in Path(program).resolve().parents):
        # A checkout in root's home is closed to other users, and the server's programs are in it.
        flags += [
            "--inh-caps=+dac_read_search",
            "--ambient-caps=+dac_read_search",
            "--securebits=+no_setuid_fixup",
        ]
    return [require("setpriv"), *flags, program, *args]


def hand_over(folder: Path) -> None:
    """Give a folder and all in it to the user that `command` runs as."""
    if os.geteuid() == 0:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
