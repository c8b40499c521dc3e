"""The tests cannot reach beyond loopback. These only look at interfaces and routes, and send nothing."""

import json
import multiprocessing
import os
import socket
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from tests.support import seal, tools, unprivileged
from tests.support.processes import run

# An expression, so that any child can evaluate it: the interfaces that have an address or a route.
INTERFACES = """sorted({
    *(name for name, addresses in __import__("psutil").net_if_addrs().items()
      if any(address.family.name.startswith("AF_INET") for address in addresses)),
    *(line.split()[0] for line in list(open("/proc/net/route"))[1:]),
})"""
NAMESPACE = '__import__("os").readlink("/proc/self/ns/net")'
# What a shell outside the seal might hand to pytest.
OUTSIDE = {"SEALED_NETWORK": "", "HTTPS_PROXY": "http://127.0.0.1:9", "all_proxy": "socks5://127.0.0.1:9"}


@pytest.fixture
def sealed():
    if "CLUSTER_HOST" in os.environ:
        pytest.skip("beside a cluster the tests use its network")
    if not seal.is_sealed():
        tools.skip_or_fail("no network namespace can be made here")


def in_a_child(expression, *, first="pass", env=None, command=lambda *args: args):
    script = f"import json, os\nfrom tests.support import seal\n{first}\nprint(json.dumps({expression}))"
    return json.loads(run(*command(sys.executable, "-c", script), env=env, cwd=tools.ROOT).stdout)


def test_this_process_has_only_loopback(sealed):
    assert eval(INTERFACES) == ["lo"]


def test_a_child_and_a_fork_servers_child_share_that_network(sealed):
    both = f"[{INTERFACES}, {NAMESPACE}]"
    assert in_a_child(both) == [["lo"], eval(NAMESPACE)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        assert pool.submit(eval, both, {}).result() == [["lo"], eval(NAMESPACE)]


def test_a_child_that_seals_again_stays_with_its_parents_servers(sealed):
    assert in_a_child(NAMESPACE, first="seal.seal()") == eval(NAMESPACE)


def test_no_variable_names_a_proxy():
    assert [name for name in os.environ if name.lower().endswith("_proxy")] == []


def test_an_ordinary_user_is_sealed_too_and_keeps_their_id(sealed):
    # Imports come first: the right to read a Python in root's home does not reach into the namespace.
    first = "import psutil; before = os.getuid(); seal.seal()"
    found = f"[seal.is_sealed(), {INTERFACES}, {NAMESPACE}, os.getuid() == before != 0]"
    is_sealed, interfaces, namespace, same_user = in_a_child(
        found, first=first, env=OUTSIDE, command=unprivileged.command
    )
    assert same_user
    if not is_sealed:
        pytest.skip("only root can make namespaces here")
    assert interfaces == ["lo"]
    assert namespace != eval(NAMESPACE)


def test_a_resolvers_socket_is_hidden_from_the_sealed_process_alone(sealed, tmp_path):
    path = str(tmp_path / "socket")
    with socket.socket(socket.AF_UNIX) as stand_in:
        stand_in.bind(path)
        first = f"seal.RESOLVERS = [{path!r}]; assert seal.seal()"
        assert not in_a_child(f"seal.Path({path!r}).is_socket()", first=first, env=OUTSIDE)
        assert Path(path).is_socket()


def test_without_namespaces_the_tests_run_with_no_proxy_and_the_header_says_so(sealed, tmp_path):
    (tmp_path / "no_namespaces.py").write_text(
        "from tests.support import seal\ndef refuse(*args): raise PermissionError\nseal._call = refuse\n"
    )
    env = OUTSIDE | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{tools.ROOT}", "PYTEST_PLUGINS": "no_namespaces"}
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # they take seconds to import
    test = f"{__file__}::test_no_variable_names_a_proxy"
    printed = run(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test, env=env).stdout
    assert "network: NOT SEALED" in printed
    assert "1 passed" in printed
