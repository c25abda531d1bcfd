"""How an ecosystem describes the edits and commands that carry out an upgrade."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project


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
