"""Get the PostgreSQL manual as HTML files."""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

import httpx

from hack.demo import apt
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
    apt.update()
    return apt.download(apt.dependency("postgresql-doc", r"postgresql-doc-\d+"), folder)


def _from_upstream() -> bytes:
    return httpx.get(_UPSTREAM, follow_redirects=True, timeout=60).raise_for_status().content


def _unpack(archive: bytes, pages: Path) -> None:
    for name, html in apt.html_files(archive):
        if (path := PurePosixPath(name)).parent.name == "html":
            (pages / path.name).write_bytes(html)
    if not any(pages.iterdir()):
        raise tarfile.TarError("it holds no pages")
