"""What an ecosystem gives the core. `plugins.Ecosystem` says in which module each part lives."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Protocol

from msgspec import Struct

from depbump.archives import Archive
from depbump.files import Files
from depbump.records.impact import Comparison, Edit
from depbump.records.project import Dependency, Problem, Project
from depbump.records.registry import Metadata, Package, Version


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


class Subject(Struct, kw_only=True):
    """One move of one dependency, to be judged against some code."""

    project: Project
    dependency: Dependency
    current: str
    target: str
    registry: Registry
    covers: Callable[[str], bool]
    """Whether a file's code gets this copy of the package."""
    moves: dict[str, str] = {}
    """The versions that other packages move to in the same step."""
    breaks_only: bool = False
    """Only the findings that prove a break will be read, so the rest of the work can be skipped."""


class Analyzer(Protocol):
    """Made once for a repo or a client's archive, and called from many threads."""

    def compare(self, subject: Subject) -> Comparison: ...


class Move(Struct):
    dependency: Dependency
    version: str


class Command(Struct, kw_only=True):
    """A program to run with no shell. The runner takes our credentials out of its environment."""

    argv: list[str]
    folder: str = ""
    """Relative to the repo's root."""
    env: dict[str, str] = {}
    edits: list[Edit] = []
    """Made just before it runs, and undone after: exact pins for a tool that cannot be told a version."""


class Editor(Protocol):
    """How a package manager carries out moves. It only describes; the core writes and runs."""

    def instructions(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """What a person would type. Planning calls this, so it must be cheap."""

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        """The version text to change, wherever it lives. Raises `DepbumpError` if it cannot be found."""

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """Brings the lock to exactly these versions, with scripts and hooks off.

        Called after `edits` are made, on an editor over the edited files. For a lock that several
        manifests share it is called once, with any one of them and the moves of them all.
        """

    def install(self, project: Project, scratch: str) -> list[Command]:
        """Sets up a throwaway copy for its checks. `scratch` is an empty folder for its environment."""

    def environment(self, project: Project, scratch: str) -> dict[str, str]:
        """The variables under which checks find what `install` set up."""

    def checks(self, project: Project) -> list[Command]:
        """The checks that the project seems to have."""
