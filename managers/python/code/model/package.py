"""One published version of a package, as modules that are read when they are first needed."""

import re
from collections.abc import Iterable
from functools import cached_property

from depbump.records.errors import Unreadable
from depbump.system.archives import Archive

from .definitions import Module
from .module_cache import ModuleCache
from .reader import read_module

_CODE = re.compile(r"((?:\w+/)*\w+)(\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd))")
_INSTALLED_ELSEWHERE = re.compile(r"^[^/]+\.data/(?:pure|plat)lib/")
NOT_THE_LIBRARY = frozenset("test tests testing doc docs example examples benchmarks scripts setup".split())
MOST_SEARCHED = 1_500_000
"""Bytes of changed source that are worth reading to find where a name went."""


class PackageModel:
    def __init__(self, archive: Archive, version: str, shared: ModuleCache) -> None:
        self.archive, self.version = archive, version
        self.shared = shared
        self.sources: dict[str, str] = {}
        self.stubs: dict[str, str] = {}
        self.binaries: dict[str, str] = {}
        for path in archive.names:
            if match := _CODE.fullmatch(_INSTALLED_ELSEWHERE.sub("", path) if ".data/" in path else path):
                name = match[1].removesuffix("/__init__").replace("/", ".")
                table = {".py": self.sources, ".pyi": self.stubs}.get(match[2], self.binaries)
                if name not in table or "/__init__." in path:
                    table[name] = path
        self.names = self.sources.keys() | self.binaries.keys()
        self.folders = {name.rpartition(".")[0] for name in self.names}
        for folder in list(self.folders):
            while folder := folder.rpartition(".")[0]:
                self.folders.add(folder)

    @cached_property
    def roots(self) -> list[str]:
        """The names that it is imported by. In a namespace that others share, they are dotted."""
        found = {self._root(name) for name in self.names}
        return sorted(found - NOT_THE_LIBRARY or found)

    def _root(self, name: str) -> str:
        parts = name.split(".")
        prefixes = (".".join(parts[: end + 1]) for end in range(len(parts)))
        return next(prefix for prefix in prefixes if prefix in self.names)

    def has(self, name: str) -> bool:
        return name in self.names or name in self.folders

    def module(self, name: str) -> Module | None:
        if path := self.sources.get(name) or (name in self.binaries and self.stubs.get(name)):
            return self._read(name, path)
        if not self.has(name):
            return None
        return self.shared.get(
            (name, self.binaries.get(name)), lambda: _empty(name, self.binaries.get(name, ""))
        )

    def stub(self, name: str) -> Module | None:
        return self._read(name, self.stubs[name]) if name in self.stubs else None

    def checksum(self, name: str) -> tuple[int, int] | None:
        path = self.sources.get(name) or self.binaries.get(name)
        return self.archive.checksum(path) if path else None

    def differs(self, name: str, other: "PackageModel") -> bool:
        """Return whether a module's source or its compiled form is not the same in another version."""
        paths = ((each.archive, each.binaries.get(name)) for each in (self, other))
        builds = {path and archive.checksum(path) for archive, path in paths}
        return self.checksum(name) != other.checksum(name) or len(builds) > 1

    def texts(self, names: Iterable[str]) -> dict[str, str]:
        paths = {name: self.sources[name] for name in names if name in self.sources}
        self.archive.prefetch(paths.values())
        return {name: self.archive.text(path) for name, path in paths.items()}

    def _read(self, name: str, path: str) -> Module:
        def read() -> Module:
            try:
                return read_module(name, path, self.archive.text(path), published=True)
            except (SyntaxError, Unreadable):
                return _empty(name, path)

        return self.shared.get((path, self.archive.checksum(path)), read)


def _empty(name: str, path: str) -> Module:
    """Return a module that is compiled or unreadable; with no path, a folder with no `__init__.py`."""
    module = Module(name, path, published=True)
    module.opaque = bool(path)
    return module


def changed_texts(before: PackageModel, after: PackageModel, folder: str = "") -> dict[str, str]:
    """Return the modules of `after` that differ from `before`; none if they are too many to read."""
    sums = {name: after.checksum(name) for name, path in after.sources.items() if path.startswith(folder)}
    changed = {name: size[0] for name, size in sums.items() if size and size != before.checksum(name)}
    return after.texts(changed) if sum(changed.values()) <= MOST_SEARCHED else {}
