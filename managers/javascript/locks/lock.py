"""What every lock can tell."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from depbump.records.project import Locked

from ..shapes import Table, table
from ..specifiers import Specifier, exact, parse

Find = Callable[[str, str, Sequence[str]], Specifier | None]
"""From a member's folder ("." for the root), a dependency's key and its specifiers, to what is locked."""


class Lock:
    def __init__(self, find: Find, packages: Iterable[Locked | None], unknown_version: str = "") -> None:
        self.find, self.unknown_version = find, unknown_version[:20]
        merged: dict[tuple[str, str], Locked] = {}
        for package in filter(None, packages):
            first = merged.setdefault((package.name, package.version), package)
            if package.caps and first is not package:
                first.caps = package.caps | (first.caps or {})
        self.packages = [merged[key] for key in sorted(merged)]


def unknown(version: Any, known: Iterable[object]) -> str:
    if version is None:
        raise ValueError("it states no lock version")
    return "" if str(version) in map(str, known) else str(version)


def resolved(name: str, reference: str) -> Specifier:
    """A reference is a version, `npm:name@version`, or a place outside the registry."""
    if exact(reference):
        return Specifier(name, reference)
    found = parse(name, reference)
    return found if found.pin or found.elsewhere else Specifier(name, elsewhere="not locked to a registry")


def locked(found: Specifier, requires: Iterable[str], caps: dict[str, str] | None) -> Locked | None:
    version = found.pin
    return Locked(found.name, version, sorted(set(requires)), caps) if version else None


def edges(entry: Table) -> list[str]:
    return [*table(entry, "dependencies"), *table(entry, "optionalDependencies")]


def peers(entry: Table) -> dict[str, str]:
    return {str(name): str(range) for name, range in table(entry, "peerDependencies").items()}
