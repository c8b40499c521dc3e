"""Import a package's re-exported names when they are first used, and not all at once.

A generated API client has packages whose `__init__.py` only re-exports hundreds of modules, of which a run
needs a dozen. Such a file is read instead of run, and gives its package a `__getattr__` (PEP 562). A file
that does anything else is run as usual, so a library that changes costs time and still works.
"""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

Exports = dict[str, tuple[str, str]]
"""By each name that a package offers, the module that it comes from and its name there."""


def install(*packages: str) -> None:
    """For these packages and those inside them, unless they are imported already."""
    sys.meta_path.insert(0, _Finder(packages))


class _Finder:
    def __init__(self, packages: Sequence[str]) -> None:
        self._prefixes = tuple(f"{package}." for package in packages)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not f"{name}.".startswith(self._prefixes):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and spec.loader.is_package(name):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if index := _read_index(self.get_data(self.path), self.name):
            _export_lazily(module, *index)
        else:
            super().exec_module(module)


def _read_index(source: bytes, package: str) -> tuple[Exports, dict[str, Any]] | None:
    """A file's re-exports and its constants, or None if it holds anything else."""
    exports: Exports = {}
    constants: dict[str, Any] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.ImportFrom(module="__future__") | ast.Expr(ast.Constant()):
                pass
            case ast.ImportFrom(module=str(source_module), names=names, level=level):
                origin = importlib.util.resolve_name("." * level + source_module, package)
                exports |= {it.asname or it.name: (origin, it.name) for it in names}
            case ast.Assign([ast.Name(name)], ast.Constant() | ast.List() as value):
                try:
                    constants[name] = ast.literal_eval(value)
                except ValueError:
                    return None
            case _:
                return None
    # Importing a submodule binds its name in the package, which would hide an export of the same name.
    submodules = {origin.removeprefix(f"{package}.").partition(".")[0] for origin, _ in exports.values()}
    imports_itself = any(origin == package for origin, _ in exports.values())
    if "*" in exports or imports_itself or not submodules.isdisjoint(exports):
        return None
    return exports, constants


def _export_lazily(package: ModuleType, exports: Exports, constants: dict[str, Any]) -> None:
    def find(name: str) -> Any:
        if name in exports:
            origin, original = exports[name]
            value = getattr(__import__(origin, fromlist=[original]), original)
            setattr(package, name, value)
            return value
        if name.isidentifier() and importlib.util.find_spec(submodule := f"{package.__name__}.{name}"):
            return importlib.import_module(submodule)
        raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}")

    vars(package).update({"__all__": list(exports), **constants, "__getattr__": find})
