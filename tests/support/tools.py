"""Find the programs that `make tools` installs."""

import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"

_SYSTEM_PACKAGES = {"pgbouncer", "chromium", "openssl", "promtool", "setpriv"}


class MissingToolError(RuntimeError):
    """Something is not installed. Under pytest this is a skip, and in CI a failure."""


def add_to_path() -> None:
    """Let this process and its children run the project's commands and the tools by name."""
    first = [str(Path(sys.executable).parent), str(TOOLS / "bin")]
    rest = [entry for entry in os.environ.get("PATH", "").split(os.pathsep) if entry not in first]
    os.environ["PATH"] = os.pathsep.join(first + rest)


def require(name: str) -> str:
    """Return the path of a program, preferring the pinned one."""
    # Debian keeps PgBouncer in /usr/sbin, which is not on an ordinary user's PATH.
    if path := shutil.which(
        name, path=os.pathsep.join([str(TOOLS / "bin"), *os.get_exec_path(), "/usr/sbin"])
    ):
        return path
    advice = (
        "install it with the system's package manager" if name in _SYSTEM_PACKAGES else "run `make tools`"
    )
    raise MissingToolError(f"{name} is not installed: {advice}")


def postgres_program(name: str, version: int) -> str:
    path = TOOLS / f"postgres-{version}" / "bin" / name
    if not path.exists():
        raise MissingToolError(f"PostgreSQL {version} is not installed: run `make tools`")
    return str(path)


def chromium() -> str:
    """Return the browser to give Playwright. The headless shell is the same engine at half the CPU."""
    for name in ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    return require("chromium")


def skip_or_fail(reason: str) -> NoReturn:
    """Skip the current test, except in CI, where a skip would pass for a test that ran."""
    import pytest

    if os.environ.get("CI"):
        pytest.fail(f"{reason} (CI may not skip this)", pytrace=False)
    pytest.skip(f"NOT RUN: {reason}")
