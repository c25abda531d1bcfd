"""Packages, in the repo or in a module's archive, and the names that they declare."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from depbump.records.findings import Site
from depbump.system.archives import Archive

from ....common import syntax
from ...gomod import deprecation
from ...sources import Declaration, Source, is_damaged
from ...systems import USUAL, name_suits
from .standard import DECLARATIONS
from .types import likely_name

_shared_source = functools.lru_cache(maxsize=2000)(Source)
"""Most files are the same in the next version, and are then parsed once."""


class Package:
    def __init__(
        self,
        path: str,
        sources: list[Source],
        system: str = USUAL,
        archive: Archive | None = None,
        foreign: Callable[[], list[Source]] = list,
    ) -> None:
        """`path` is what the repo imports today, even for a version that is published under another.

        `foreign` reads the files for other systems, which are most of some packages and seldom matter.
        """
        self.path, self.archive, self._foreign = path, archive, functools.cache(foreign)
        self.sources = sources
        self.built = [source for source in sources if source.is_built(system)] or sources
        """These win where several files declare a name."""
        self._unbuilt = [] if self.built is sources else [one for one in sources if not one.is_built(system)]
        self.name = sources[0].package
        self._found: dict[str, Declaration | None] = {}

    @property
    def is_partial(self) -> bool:
        return self.path in DECLARATIONS

    def find(self, name: str) -> Declaration | None:
        if name not in self._found:
            found = _find(name, self.built) or _find(name, self._unbuilt)
            self._found[name] = found or _find(name, self._foreign())
        return self._found[name]

    def all_sources(self) -> list[Source]:
        return self.sources + self._foreign()

    def may_hide(self, name: str) -> bool:
        """Return whether the name could be declared where we cannot see."""
        return self.is_partial or any(name in one.text and is_damaged(one.outline) for one in self.sources)

    def declarations(self, mentioning: str = "") -> Iterator[Declaration]:
        return (one for source in self.built if mentioning in source.text for one in source.declarations)


def _find(name: str, sources: list[Source]) -> Declaration | None:
    """Return a name's declaration. Files that seem to declare it are parsed first."""
    owner, _, last = name.rpartition(".")
    signs = (f"{owner}) {last}(",) if owner else (f"type {last} ", f"func {last}(", f"\t{last} ")
    holding = [source for source in sources if last in source.text and owner in source.text]
    holding.sort(key=lambda source: not any(sign in source.text for sign in signs))
    return next((source.by_name[name] for source in holding if name in source.by_name), None)


class Symbol(NamedTuple):
    """A package-level name, or `Type.Member`."""

    package: Package
    name: str
    declaration: Declaration
    """For a field or an interface's method, that of its type."""

    @property
    def qualified(self) -> str:
        return f"{self.package.name}.{self.name}"

    @property
    def site(self) -> Site:
        """Where it is declared."""
        declaration, member = self.declaration, self.name.partition(".")[2]
        inside = syntax.walk(declaration.node) if member and declaration.kind != "method" else ()
        named = (one for one in inside if one.type == "field_identifier" and syntax.text(one) == member)
        return Site(declaration.source.path, next(map(syntax.line, named), declaration.line))

    @property
    def citation(self) -> str:
        archive, site = self.package.archive, self.site
        return archive.cite(site.path, site.line) if archive else f"{site.path}:{site.line}"

    @property
    def deprecation(self) -> str | None:
        """What its comment advises, if it is deprecated."""
        source = self.declaration.source
        return deprecation(source.comment_above(self.site.line)) if "Deprecated:" in source.text else None


class Module:
    """The importable packages of one published version."""

    def __init__(self, path: str, archive: Archive, system: str) -> None:
        self.path, self.archive, self.system = path, archive, system
        self._packages: dict[str, Package | None] = {}

    @functools.cached_property
    def folders(self) -> dict[str, list[str]]:
        """By the path that each has below the module's: "" or "/sub"."""
        folders: dict[str, list[str]] = {}
        for name in sorted(self.archive.names):
            if name.endswith(".go") and not name.endswith("_test.go") and "/_" not in f"/{name}":
                folders.setdefault(f"/{name}".rpartition("/")[0], []).append(name)
        return folders

    @property
    def loaded(self) -> list[Package]:
        return [package for package in self._packages.values() if package]

    def package(self, path: str) -> Package | None:
        if path not in self._packages:
            names = self.folders.get(path[len(self.path) :], [])
            foreign = [name for name in names if not name_suits(name, self.system)]
            native = self._read([name for name in names if name_suits(name, self.system)])
            if not any(source.is_built(self.system) for source in native):
                native, foreign = self._read(names), []
            package = (
                Package(path, native, self.system, self.archive, lambda: self._read(foreign))
                if native
                else None
            )
            self._packages[path] = package
        return self._packages[path]

    def _read(self, names: list[str]) -> list[Source]:
        self.archive.prefetch(names)
        return importable([_shared_source(name, self.archive.text(name)) for name in names])


def importable(sources: list[Source]) -> list[Source]:
    """Return a folder's files without its external tests and stray programs, such as generators."""
    kept = [one for one in sources if not one.package.endswith("_test") and one.constraint != "ignore"]
    names = Counter(source.package for source in kept)
    name = max(names, key=lambda name: (name not in ("main", ""), names[name]), default="")
    return [source for source in kept if source.package == name]


@functools.cache
def standard_package(path: str) -> Package | None:
    text = DECLARATIONS.get(path)
    return Package(path, [Source(path, f"package {likely_name(path)}\n{text}")]) if text else None
