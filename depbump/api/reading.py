"""How an ecosystem reads manifests, orders versions and asks its registry."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from depbump.records.project import Problem, Project
from depbump.records.registry import Metadata, Package, Version
from depbump.system.archives import Archive
from depbump.system.files import Files


class Reader(Protocol):
    def __call__(self, files: Files, candidates: Sequence[str]) -> Iterable[Project | Problem]:
        """The projects among `candidates`, the files that match the ecosystem's patterns. No network."""


class Versions(Protocol):
    def canonical(self, name: str) -> str:
        """The registry's own spelling of a package name."""

    def lineage(self, name: str) -> str:
        """The part of a name that every version shares, where a new major comes under a new name."""

    def parse(self, text: str) -> Version | None: ...

    def admits(self, range: str, version: str) -> bool:
        """False for a range or a version that cannot be read."""

    def compatible(self, old: str, new: str) -> bool:
        """Whether this numbering promises that `new` can stand in for `old`."""

    def supports(self, declared: str, required: str) -> bool:
        """Whether a release that needs the `required` runtimes suits a project with the `declared`."""


class Registry(Protocol):
    """Called from many threads. Any method may raise `Unreachable`."""

    def package(self, name: str) -> Package | None:
        """None if the registry has no such package."""

    def metadata(self, name: str, version: str) -> Metadata: ...

    def relations(self, name: str, version: str) -> Metadata:
        """At least `requires` and `caps`, where those cost less than the rest."""

    def archive(self, name: str, version: str) -> Archive:
        """The code as it is installed, with paths from its own root."""

    def source_archive(self, name: str, version: str, limit: int) -> Archive | None:
        """A second archive with the docs and notes, if there is one of at most `limit` bytes."""

    def origin(self, name: str) -> Literal["public", "mirror", "private"]:
        """Who serves it: the public registry, one that replaces that, or one that the package is tied to."""
