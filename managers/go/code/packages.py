"""Packages, in the repo or in a module's archive, and the names that they declare."""

import functools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from depbump.archives import Archive

from ..sources import Declaration, Source
from .standard import DECLARATIONS
from .types import likely_name

_shared_source = functools.lru_cache(maxsize=600)(Source)
"""Most files are the same in the next version, and are then parsed once."""


class Package:
    def __init__(self, path: str, sources: list[Source], archive: Archive | None = None) -> None:
        self.path, self.archive = path, archive
        """`path` is what the repo imports today, even for a version that is published under another."""
        self.sources = sorted(sources, key=lambda source: not source.usual)
        self.name = sources[0].package
        self._found: dict[str, Declaration | None] = {}

    @property
    def is_sketch(self) -> bool:
        return self.path in DECLARATIONS

    def find(self, name: str) -> Declaration | None:
        """Parses only files that hold the name, and first those that seem to declare it."""
        if name not in self._found:
            owner, _, last = name.rpartition(".")
            signs = (f"{owner}) {last}(",) if owner else (f"type {last} ", f"func {last}(", f"\t{last} ")
            holding = [source for source in self.sources if last in source.text and owner in source.text]
            holding.sort(
                key=lambda source: (not source.usual, not any(sign in source.text for sign in signs))
            )
            declared = (one for source in holding for one in source.declarations if one.name == name)
            self._found[name] = next(declared, None)
        return self._found[name]

    def may_hide(self, name: str) -> bool:
        """Whether the name could be declared where we cannot see."""
        return self.is_sketch or any(name in one.text and one.root.has_error for one in self.sources)

    def declarations(self, mentioning: str = "") -> Iterator[Declaration]:
        return (one for source in self.sources if mentioning in source.text for one in source.declarations)


class Symbol(NamedTuple):
    """A package-level name, or `Type.Member`."""

    package: Package
    name: str
    declaration: Declaration
    """For a field or an interface's method, that of its type."""

    @property
    def qualified(self) -> str:
        return f"{self.package.name}.{self.name}"


class Module:
    """The importable packages of one published version."""

    def __init__(self, path: str, archive: Archive) -> None:
        self.path, self.archive = path, archive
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
            self.archive.prefetch(names)
            sources = importable([_shared_source(name, self.archive.text(name)) for name in names])
            self._packages[path] = Package(path, sources, self.archive) if sources else None
        return self._packages[path]


def importable(sources: list[Source]) -> list[Source]:
    """A folder's files without its external tests and its stray programs, such as generators."""
    kept = [one for one in sources if not one.package.endswith("_test") and one.constraint != "ignore"]
    names = Counter(source.package for source in kept)
    name = max(names, key=lambda name: (name not in ("main", ""), names[name]), default="")
    return [source for source in kept if source.package == name]


@functools.cache
def standard_package(path: str) -> Package | None:
    text = DECLARATIONS.get(path)
    return Package(path, [Source(path, f"package {likely_name(path)}\n{text}")]) if text else None
