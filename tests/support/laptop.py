"""A stand-in laptop: a copy of hack/, with shell scripts for its uname, micromamba, Docker and kind."""

import shutil

from tests.support.processes import run
from tests.support.tools import ROOT

_SYSTEM_PROGRAMS = (
    "bash cat chmod cksum dirname echo grep ln mkdir mktemp mv readlink rm sed tail tee touch xargs"
)

# It has every package but those that match $LACKING, and gives each one a program of the same name.
_MICROMAMBA = """
[[ ! $OFFLINE ]] || { echo "Could not resolve host" >&2; exit 1; }
prefix=$4 specs=$(printf '%s\\n' "$@" | grep =)
! grep -E "$LACKING" <<<"$specs" | sed 's/$/ does not exist/' | grep . >&2 || exit 1
[[ $* != *--dry-run* ]] || exit 0
mkdir -p "$prefix/bin"
for name in $(sed 's/=.*//; s/postgresql/postgres/; s/llama.cpp/llama-server/' <<<"$specs"); do
  touch "$prefix/bin/$name" && chmod +x "$prefix/bin/$name"
done
"""

# As with the containerd image store, the id in --iidfile is not the one that names the image.
_DOCKER = """
case $1 in
  build) while (($#)); do [[ $1 != --iidfile ]] || echo sha256:config >"$2"; shift; done ;;
  image) echo sha256:0123456789abcdef ;;
  tag) [[ $2 == 0123456789abcdef ]] || { echo "No such image: $2" >&2; exit 1; } ;;
esac
"""


class StandInLaptop:
    def __init__(self, folder, system="Darwin", machine="x86_64"):
        self.checkout, self.bin, self._log = folder / "checkout", folder / "bin", folder / "calls"
        shutil.copytree(ROOT / "hack", self.checkout / "hack", ignore=shutil.ignore_patterns("*.py*"))
        shutil.copy(ROOT / "pyproject.toml", self.checkout)
        self.bin.mkdir()
        for name in _SYSTEM_PROGRAMS.split():
            (self.bin / name).symlink_to(shutil.which(name))
        self.add("uname", f"[[ $1 == -s ]] && echo {system} || echo {system} {machine}")
        self.add("micromamba", _MICROMAMBA)
        self.add("docker", _DOCKER)

    def add(self, name, script=""):
        (self.bin / name).write_text(f'#!/usr/bin/env bash\necho "{name} $*" >>"{self._log}"\n{script}\n')
        (self.bin / name).chmod(0o700)

    def run(self, script, *args, **env):
        unset = dict.fromkeys(("CLUSTER", "KIND_IMAGE", "OFFLINE", "RELEASED_COMMIT", "TAG"), "")
        env = unset | {"PATH": str(self.bin), "LACKING": "^$"} | env
        return run(self.checkout / "hack" / script, *args, env=env, check=False)

    def calls(self):
        return self._log.read_text()
