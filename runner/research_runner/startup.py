"""What makes the runner start sooner. Imports take most of a short run's CPU."""

import contextlib
import functools
import gc
import sys
from collections.abc import Iterator

from research_runner import lazy_packages

# Importing any part of these would import hundreds of modules for APIs that a run never calls.
_LAZY_PACKAGES = ("openai.types", "langsmith.types", "langchain_openai", "langgraph_sdk")


@functools.cache
def trim_libraries() -> None:
    """Call this before the libraries are imported. It holds for the whole process."""
    lazy_packages.install(*_LAZY_PACKAGES)


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Put this around the runner's large imports."""
    with _without_collection(), _without_field_descriptions():
        yield


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Modules are never garbage, so the collector is spared looking through them, now and later."""
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:  # a later attempt in the same process would freeze garbage
            gc.freeze()
        gc.enable()


@contextlib.contextmanager
def _without_field_descriptions() -> Iterator[None]:
    """Pydantic parses each model's source to find them, and only the schemas of the API show them."""
    from research_core.api.base import Model

    Model.model_config["use_attribute_docstrings"] = False
    try:
        yield
    finally:
        Model.model_config["use_attribute_docstrings"] = True
