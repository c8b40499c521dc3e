"""A real language model that is small enough for two CPU cores, served by llama.cpp."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from hack.demo.console import DemoError, say
from tests.support.processes import Process, free_port
from tests.support.tools import ROOT, TOOLS, require

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
NAME = REPOSITORY.partition("/")[2]
CONTEXT_TOKENS = 4096

_HERE = Path(__file__).parent
_WEIGHTS = TOOLS / "models" / f"{NAME}-Q8_0.gguf"


def prepare() -> None:
    """Install llama.cpp and fetch the weights, once. This needs the network; `serve` does not."""
    if subprocess.run([ROOT / "hack/tools/install", "model"]).returncode:
        raise DemoError("llama.cpp could not be installed.")
    if _WEIGHTS.exists():
        return
    say(f"Downloading {REPOSITORY} (3.4 GB) and converting it for llama.cpp (1.8 GB stay in .tools)")
    _WEIGHTS.parent.mkdir(exist_ok=True)
    if subprocess.run(
        [TOOLS / "converter/bin/python", _HERE / "convert.py", REPOSITORY, _WEIGHTS]
    ).returncode:
        raise DemoError(f"{REPOSITORY} could not be downloaded and converted.")


@contextmanager
def serve(host: str = "127.0.0.1") -> Iterator[str]:
    """Run llama-server, and yield its OpenAI base URL."""
    port = free_port(host)
    command = [
        require("llama-server"),
        *("--model", _WEIGHTS, "--alias", NAME, "--host", host, "--port", str(port)),
        *("--jinja", "--chat-template-file", _HERE / "chat-template.jinja"),
        *("--grammar-file", _HERE / "report.gbnf"),
        # One slot gets the whole context, and keeps the start of the last prompt cached for the next.
        *("--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1"),
        # conda-forge's build has no AVX, and writes under half as fast with the default attention.
        *("--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"),
    ]

    def loaded() -> bool:
        try:
            return httpx.get(f"http://{host}:{port}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    log = ROOT / ".build" / "llama-server.log"
    log.parent.mkdir(exist_ok=True)
    log.unlink(missing_ok=True)
    # Threads that spin while they wait starve each other when a cluster shares their cores.
    with Process(command, log, env={"OMP_WAIT_POLICY": "passive"}) as server:
        server.wait_until(loaded, timeout=300)
        yield f"http://{host}:{port}/v1"
