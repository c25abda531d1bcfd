"""The repo's build with one version of the upgraded module: which package each import path leads to."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ...sources import Source
from ...versions import owner, within
from .packages import Module, Package, Symbol, standard_package
from .types import Type, likely_name

FORMER = "former/"
"""Marks the old major's packages, which other modules keep importing after the repo has left them."""


class SharedModules(NamedTuple):
    """Holds the modules that are the same in the builds with both versions."""

    old: Module
    new_path: str
    modules: frozenset[str]
    own: Callable[[str], Package | None]
    """The repo's packages."""
    dependent: Callable[[str], Module | None]
    """Another dependency, if it requires the upgraded module; no other's API can mention that."""


class Value(NamedTuple):
    type: Type
    origin: Symbol | None = None
    """The name of the upgraded module that gave it this type."""
    mode: Literal["value", "variable", "constant", "type"] = "value"
    number: int | None = None
    """The value of a whole-number constant, if it is known."""


class Build:
    def __init__(self, shared: SharedModules, module: Module) -> None:
        self.shared, self.module = shared, module
        self.former = Module(FORMER + module.path, shared.old.archive, module.system)
        self.values: dict[tuple[str, str], Value] = {}
        """The package-level names that have been evaluated, by package path and name."""
        self._packages: dict[str, Package | None] = {}
        self._imports: dict[Source, dict[str, list[str]]] = {}

    def is_upgraded(self, path: str) -> bool:
        return within(path, self.module.path) and owner(path, self.shared.modules) == self.module.path

    def package(self, path: str) -> Package | None:
        """Return the package at a path, or None if it is not read. Its names are then unknown."""
        if path not in self._packages:
            self._packages[path] = self._load(path)
        return self._packages[path]

    def _load(self, path: str) -> Package | None:
        if path.startswith(FORMER):
            return self.former.package(path)
        if self.is_upgraded(path):
            return self.module.package(path)
        if found := self.shared.own(path) or standard_package(path):
            return found
        name = owner(path, self.shared.modules)
        dependent = self.shared.dependent(name) if name else None
        return dependent.package(path) if dependent else None

    def imports(self, package: Package, source: Source) -> dict[str, list[str]]:
        """Return the paths behind each name that a file imports; only "." has several."""
        if source not in self._imports:
            names = self._imports[source] = {}
            for one in source.imports:
                path = self._identify(one.path, package)
                names.setdefault(one.alias or self._name(path, package), []).append(path)
        return self._imports[source]

    def _identify(self, path: str, importer: Package) -> str:
        old, new = self.module.path, self.shared.new_path
        upgraded = self.module is not self.shared.old
        module = owner(path, self.shared.modules | {new}) if old != new else None
        if module == new and (upgraded or new not in self.shared.modules):
            return old + path[len(new) :]
        return FORMER + path if module == old and upgraded and importer.archive else path

    def _name(self, path: str, importer: Package) -> str:
        """Return a package's name. The repo keeps the old one, so that a new one is a single finding."""
        if self.is_upgraded(path):
            package = (self.module if importer.archive else self.shared.old).package(path)
        else:
            package = self.shared.own(path)
        return package.name if package else likely_name(path)
