"""How an ecosystem reads manifests, orders versions and asks its registry.

`Versions` and `Registry` have defaults for whatever an ecosystem may lack: inherit from them to get those.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Protocol

from depbump.records.plan import Level
from depbump.records.project import Dependency, Problem, Project
from depbump.records.registry import Cutoff, Metadata, Origin, Package, Release, Version
from depbump.system.archives import Archive, LooseFiles
from depbump.system.files import Files


class Reader(Protocol):
    def __call__(self, files: Files, candidates: Sequence[str]) -> Iterable[Project | Problem]:
        """Yield the projects among `candidates`, the files that match the ecosystem's patterns.

        A reader does not use the network.
        """


class Versions(Protocol):
    """How an ecosystem spells names, and what its version numbers mean."""

    def canonical(self, name: str) -> str:
        """Return the registry's own spelling of a package name."""
        return name

    def lineage(self, name: str) -> str:
        """Return the part of a name that all versions share, where a new major comes under a new name."""
        return name

    @abstractmethod
    def parse(self, text: str) -> Version | None:
        """Return the version in a form that sorts, or None if the text is not one."""

    @abstractmethod
    def admits(self, range: str, version: str) -> bool:
        """Return whether a range admits a version. One that cannot be read admits nothing."""

    @abstractmethod
    def compatible(self, old: str, new: str) -> bool:
        """Return whether this numbering promises that `new` can stand in for `old`."""

    def level(self, old: str, new: str) -> Level:
        """Return how large a bump is. Under 1.0, a new minor counts as a major."""
        before, after = self.parse(old), self.parse(new)
        if not before or not after:
            return "major"
        if before.release[:2] == after.release[:2]:
            return "patch"
        return "minor" if before.release[0] == after.release[0] != 0 else "major"

    def supports(self, declared: str, required: str) -> bool:
        """Return whether a release that needs the `required` runtimes suits a project with the `declared`."""
        return True


class Registry(Protocol):
    """The client of an ecosystem's registries. Many threads call it, and it may raise `Unreachable`."""

    @abstractmethod
    def package(self, name: str) -> Package | None:
        """Return the releases of a package, or None if the registry has no such package.

        Raises `PrivatePackage` if the project's lock has it from somewhere that is not asked.
        """

    @abstractmethod
    def origin(self, name: str) -> Origin:
        """Return who serves a package, which decides whether a public service may learn its name."""

    def origins(self) -> set[Origin]:
        """Return everyone who may serve a package that is not declared, from the settings alone."""
        return set()

    def metadata(self, name: str, version: str) -> Metadata:
        """Return what a release says of itself."""
        return Metadata()

    def relations(self, name: str, version: str) -> Metadata:
        """Return at least a release's `requires` and `caps`, where those cost less than the rest."""
        return Metadata()

    def optional(self, name: str, version: str) -> dict[str, str]:
        """Return a release's ranges on what only a platform, a feature or an extra brings in."""
        return {}

    def archive(self, name: str, version: str) -> Archive:
        """Return a release's files as they are installed. It is empty where nothing is published."""
        return LooseFiles(f"{name} {version}", f"{name} {version}", dict)

    def source_archive(self, name: str, version: str, limit: int) -> Archive | None:
        """Return a second archive with the docs and notes, if there is one of at most `limit` bytes."""
        return None

    def notes_page(self, name: str, version: str) -> str | None:
        """Return the file on a forge with one release's notes, where each has a fixed place."""
        return None

    def cutoff(self, name: str) -> Cutoff | None:
        """Return the time past which the project's package manager refuses releases of a package."""
        return None

    def is_built_for(self, name: str, version: str, runtime: str) -> bool:
        """Return false if a release has compiled archives, but only for runtimes older than this line."""
        return True

    def pin(self, name: str, version: str) -> str | None:
        """Return the commit or digest that a version stands for, where dependencies can be pinned so."""
        return None

    def current(self, dependency: Dependency) -> str | None:
        """Return the version in use. A registry knows it where the manifest has only a pin."""
        return dependency.current

    def choices(self, dependency: Dependency, current: str) -> list[Release] | None:
        """Return what the manifest could name, oldest first, where those are tags and not the releases."""
        return None
