"""What `depbump clean` finds."""

from typing import Literal

from msgspec import Struct

from depbump.records.project import Problem

Kind = Literal["unused", "stubs", "override", "hold", "duplicate", "undeclared"]


class Clutter(Struct, frozen=True, order=True):
    """Something that the repo no longer needs, or needs and does not declare."""

    kind: Kind
    name: str
    file: str
    line: int
    """0 where no one line holds it."""
    reason: str


class CleanUp(Struct, kw_only=True):
    """The answer of `clean`."""

    schema: int = 1
    found: list[Clutter] = []
    removed: list[str] = []
    problems: list[Problem] = []
