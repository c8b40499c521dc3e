"""Get the files of a Debian package. It is unpacked and not installed, which needs no root."""

import io
import os
import re
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from hack.demo.console import DemoError


def update() -> None:
    if os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)


def dependency(package: str, pattern: str) -> str:
    """The versioned package on which a metapackage depends."""
    found = re.search(pattern, subprocess.check_output(["apt-cache", "depends", package], text=True))
    if not found:
        raise DemoError(f"apt knows no {package}: run `sudo apt-get update`.")
    return found[0]


def download(package: str, folder: Path) -> bytes:
    """Return the package's files as a tar archive."""
    subprocess.run(["apt-get", "download", package], cwd=folder, check=True, capture_output=True)
    return subprocess.check_output(["dpkg-deb", "--fsys-tarfile", next(folder.glob(f"{package}_*.deb"))])


def html_files(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """The path and content of each page in a tar archive."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            if member.isfile() and member.name.endswith(".html") and (content := tar.extractfile(member)):
                yield member.name, content.read()
