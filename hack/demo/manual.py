"""Get the PostgreSQL manual as HTML files."""

import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

import httpx

from hack.demo.console import DemoError, say
from tests.support.tools import TOOLS

FOLDER = TOOLS / "postgresql-manual"
_UPSTREAM = "https://ftp.postgresql.org/pub/source/v18.0/postgresql-18.0-docs.tar.gz"


def prepare() -> None:
    if FOLDER.exists():
        return
    say("Downloading the PostgreSQL manual")
    with tempfile.TemporaryDirectory(dir=TOOLS) as temporary:
        pages = Path(temporary, "pages")
        pages.mkdir()
        try:
            _unpack(_from_apt(pages.parent) if shutil.which("apt-get") else _from_upstream(), pages)
        except (subprocess.CalledProcessError, httpx.HTTPError, tarfile.TarError) as error:
            raise DemoError(
                f"the manual could not be downloaded ({error}). Put its HTML files in {FOLDER}."
            ) from error
        pages.rename(FOLDER)


def _from_apt(folder: Path) -> bytes:
    """The package is unpacked and not installed, which needs no root."""
    if os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
    needs = subprocess.check_output(["apt-cache", "depends", "postgresql-doc"], text=True)
    package = re.search(r"postgresql-doc-\d+", needs)
    if not package:
        raise DemoError("apt knows no PostgreSQL manual: run `sudo apt-get update`.")
    subprocess.run(["apt-get", "download", package[0]], cwd=folder, check=True, capture_output=True)
    return subprocess.check_output(["dpkg-deb", "--fsys-tarfile", next(folder.glob("*.deb"))])


def _from_upstream() -> bytes:
    return httpx.get(_UPSTREAM, follow_redirects=True, timeout=60).raise_for_status().content


def _unpack(archive: bytes, pages: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            path = PurePosixPath(member.name)
            if member.isfile() and path.match("html/*.html") and (content := tar.extractfile(member)):
                (pages / path.name).write_bytes(content.read())
    if not any(pages.iterdir()):
        raise tarfile.TarError("it holds no pages")
