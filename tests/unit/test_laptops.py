"""The scripts in hack/, on machines unlike the one that runs the tests."""

import re

import pytest

from tests.support.laptop import StandInLaptop
from tests.support.tools import ROOT


@pytest.mark.parametrize("platform", [("Darwin", "x86_64"), ("Linux", "aarch64")])
def test_without_kubernetes_packages_the_rest_is_installed_and_the_users_own_serve(tmp_path, platform):
    laptop = StandInLaptop(tmp_path, *platform)
    done = laptop.run("tools/install", "programs", LACKING="kubernetes")
    assert done.returncode == 0, done.stderr
    assert re.search(f"no kubernetes-client=.* for {' '.join(platform)}", done.stderr)
    assert (laptop.checkout / ".tools/bin/shellcheck").exists()
    assert "kind is missing" in laptop.run("with-cluster", "--which").stderr

    for name in ("kind", "kubectl", "helm"):
        laptop.add(name)
    for _ in range(2):
        assert laptop.run("tools/install", "programs", OFFLINE="yes").returncode == 0
    assert (laptop.checkout / ".tools/bin/helm").resolve() == (laptop.bin / "helm").resolve()
    assert laptop.run("with-cluster", "--which").stdout == "kind\n"


def test_an_outage_is_not_taken_for_a_missing_package(tmp_path):
    done = StandInLaptop(tmp_path).run("tools/install", "programs", OFFLINE="yes")
    assert done.returncode == 1
    assert "Could not resolve host" in done.stderr


def test_apple_silicon_gets_the_build_of_llama_cpp_that_it_has(tmp_path):
    laptop = StandInLaptop(tmp_path, "Darwin", "arm64")
    laptop.run("tools/install", "model", LACKING="cpu")  # it stops at the converter, for lack of Python
    assert (laptop.checkout / ".tools/bin/llama-server").exists()


def test_images_are_pushed_by_an_id_that_docker_knows(tmp_path):
    done = StandInLaptop(tmp_path).run("images", "build", "push", REGISTRY="registry.test/team")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count('-0123456789ab"') == 2


def test_kind_starts_the_pinned_kubernetes(tmp_path):
    laptop = StandInLaptop(tmp_path)
    for name in ("kind", "python"):
        laptop.add(name)
    assert laptop.run("cluster/kind", "true").returncode == 0
    [pinned] = re.findall("kubernetes-server=(.*)", (ROOT / "hack/tools/linux.txt").read_text())
    assert f"--image kindest/node:v{pinned}@" in laptop.calls()
