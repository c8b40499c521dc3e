"""The runner imports only what a run needs, and its libraries work as if it had imported all."""

import importlib
import json
import sys
import textwrap

import pytest

from research_runner import lazy_packages, trust
from tests.support import certificates
from tests.support.processes import run

INDEX = """
    "A package that only re-exports."
    from __future__ import annotations

    from shop.bread import Loaf
    from .fruit import Apple as Apple, Pear as Quince

    __version__ = "1.0"
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Imports a package with the given `__init__.py`."""
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "bread.py").write_text("Loaf = 'loaf'\nbread = 'a value'")
    (folder / "fruit.py").write_text("Apple, Pear = 'apple', 'pear'")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    lazy_packages.install("shop")

    def load(index):
        (folder / "__init__.py").write_text(textwrap.dedent(index))
        return importlib.import_module("shop")

    yield load
    for name in ("shop", "shop.bread", "shop.fruit"):
        sys.modules.pop(name, None)


def test_a_name_imports_only_its_own_module(shop):
    package = shop(INDEX)
    assert (package.__version__, package.Quince) == ("1.0", "pear")
    assert "shop.bread" not in sys.modules


def test_a_lazy_package_offers_what_the_plain_one_does(shop):
    package, names = shop(INDEX), {}
    assert package.bread.Loaf == "loaf"
    exec("from shop import *", names)
    assert (names["Loaf"], names["Apple"], names["Quince"]) == ("loaf", "apple", "pear")
    with pytest.raises(ImportError, match="cannot import name 'Pear'"):
        exec("from shop import Pear")


@pytest.mark.parametrize(
    "more",
    ["print()", "Loaves = [Loaf]", "from .fruit import *", "from . import fruit", "from .bread import bread"],
)
def test_a_package_that_does_more_than_re_export_is_run_as_usual(shop, more):
    assert vars(shop(f"from .bread import Loaf\n{more}"))["Loaf"] == "loaf"


def test_the_runner_leaves_out_the_modules_that_a_run_does_not_need():
    """After a library's upgrade, this says whether `trim_libraries` still spares what it should."""
    program = """
        import json, sys
        from research_runner import main, startup
        with startup.importing():
            import research_runner.pod, research_runner.agent.driver
        print(json.dumps(list(sys.modules)))
    """
    modules = json.loads(run(sys.executable, "-c", textwrap.dedent(program)).stdout)

    def within(package):
        return [name for name in modules if f"{name}.".startswith(f"{package}.")]

    assert len(within("openai.types")) < 100
    assert len(within("langsmith.types")) < 20
    unneeded = [
        *("langchain_openai.llms", "langchain_openai.chat_models.azure", "langgraph_sdk.client"),
        *("mcp", "ddgs", "trafilatura", "lxml", "jinja2", "rich", "research_runner.comparison"),
    ]
    assert [name for name in unneeded if within(name)] == []


def test_certificates_are_loaded_once_for_each_setting(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.issue(tmp_path, "127.0.0.1").ca))
    assert trust.ssl_context() is trust.ssl_context()
    assert len(trust.ssl_context().get_ca_certs()) == 1
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing"))
    with pytest.raises(FileNotFoundError):
        trust.ssl_context()
