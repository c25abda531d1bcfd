"""What the readers of single files give, before a manifest and its lock become a project."""

from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from msgspec import Struct

from depbump.records.project import Problem
from depbump.system.secrets import mask_addresses

from .. import requirement
from ..requirement import Requirement


class Manifest(Struct, kw_only=True):
    path: str
    manager: str
    name: str = ""
    runtime: str | None = None
    runtime_key: str = ""
    requirements: list[Requirement] = []
    constraints: list[Requirement] = []
    """They limit a package's version, and declare nothing."""
    includes: list[str] = []
    """The requirements files that it takes its dependencies from."""
    problems: list[Problem] = []

    def parse(
        self, text: str, span: tuple[int, int], group: str = "", dev: bool = False
    ) -> list[Requirement]:
        """Return the requirement in `text`, or note a problem and return none."""
        text = text.strip().removeprefix("-e ")
        found = requirement.parse(text)
        if not found or found.name.endswith(("-whl", "-tar-gz", "-zip")):
            found = requirement.located(text) or found
        if not found:
            self.complain(f"{mask_addresses(text).rpartition('@')[2][:60]!r} is not a requirement")
            return []
        found.path, found.span, found.group, found.dev = self.path, span, group, dev
        return [found]

    def complain(self, fault: str) -> None:
        """Note a problem. Only the first is kept: a file of something else would have one a line."""
        self.problems = self.problems or [Problem(self.path, f"{fault}. Fix it, or exclude the file.")]


class Pin(Struct, kw_only=True):
    """One package of a lock."""

    name: str
    version: str = ""
    elsewhere: str = ""
    marker: str = ""
    group: str | None = None
    """Set where each group is locked by itself."""
    requires: list[str] = []
    needs: list[str] | None = None
    """Its own requirements in PEP 508, where the lock records their ranges."""
    source: str = ""
    """The address of the index that it was locked from."""
    hashes: list[str] = []


Named = TypeVar("Named", Pin, Requirement)


def by_name(items: Iterable[Named]) -> dict[str, list[Named]]:
    grouped: dict[str, list[Named]] = {}
    for item in items:
        grouped.setdefault(item.name, []).append(item)
    return grouped


class Lock(Struct, dict=True):
    path: str
    manager: str
    pins: list[Pin]
    notices: list[str] = []

    @cached_property
    def named(self) -> dict[str, list[Pin]]:
        return by_name(self.pins)
