"""A fork server for each program, and what it does once so that no fork has to."""

import importlib
import pkgutil
from collections.abc import Callable

from tests.support.fork_server import ForkServer

PLUGIN = ForkServer("kubectl-research", f"{__name__}:_plugin")
GATEWAY = ForkServer("research-gateway", f"{__name__}:_gateway")
OPERATOR = ForkServer("research-operator", f"{__name__}:_operator")
RUNNER = ForkServer("research-runner", f"{__name__}:_runner")

Main = Callable[[], object]


def _plugin() -> Main:
    from research_cli.main import main

    _import_all("research_cli")
    _build_models()
    return main


def _gateway() -> Main:
    from research_gateway.main import main

    _import_all("research_gateway")
    _build_models()
    return main


def _operator() -> Main:
    from research_operator.main import main

    _import_all("research_operator")
    _build_models()
    return main


def _runner() -> Main:
    """Its forks read pages themselves: an extraction process would do its imports again for each."""
    from research_runner.main import main
    from research_runner.tools import fetch
    from tests.support.memory import InMemory, StandInExtractor

    for module in ("research_runner.pod", "research_runner.probe", "research_runner.local.session"):
        importlib.import_module(module)
    agent = InMemory()
    agent.run()  # the libraries leave much of their loading to their first use
    agent.close()
    _build_models()
    fetch.Extractor = StandInExtractor
    return main


def _import_all(package: str) -> None:
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)


def _build_models() -> None:
    from research_core.api.base import Model

    models = Model.__subclasses__()
    while models:
        models += (model := models.pop()).__subclasses__()
        model.model_rebuild()
