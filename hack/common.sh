# shellcheck shell=bash
# Sourced by the scripts in this folder.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH=$ROOT/.venv/bin:$ROOT/.tools/bin:$PATH

say() { echo "==> $*" >&2; }

die() {
  printf '%s\n' "error: $1" "${@:2}" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

docker_answers() { have docker && docker info >/dev/null 2>&1; }

root_on_linux() { [[ $(uname -s) == Linux && $EUID == 0 ]]; }

export OPERATOR_IMAGE=localhost/research-operator:dev RUNNER_IMAGE=localhost/research-runner:dev
released_image() { echo "localhost/research-$1:released"; }
