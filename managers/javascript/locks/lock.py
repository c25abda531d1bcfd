"""The parsed form of a lock, and the helpers that its readers share."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from depbump.records.project import Locked

from ...common.shapes import Table, string, table
from ..specifiers import Specifier, exact, integrity_hashes, parse

Find = Callable[[str, str, Sequence[str]], Specifier | None]
"""From a member's folder ("." for the root), a dependency's key and its specifiers, to what is locked."""
_ALIAS = re.compile(r"(?:npm:|/)?((?:@[\w.-]+/)?[A-Za-z][\w.-]*)@")


class Lock:
    def __init__(self, find: Find, packages: Iterable[Locked | None], unknown_version: str = "") -> None:
        self.find, self.unknown_version = find, unknown_version[:20]
        merged: dict[tuple[str, str], Locked] = {}
        for package in filter(None, packages):
            first = merged.setdefault((package.name, package.version), package)
            if package.caps and first is not package:
                first.caps = package.caps | (first.caps or {})
            if first is not package:
                first.source, first.hashes = first.source or package.source, first.hashes or package.hashes
        self.packages = [merged[key] for key in sorted(merged)]


def unknown(version: Any, known: Iterable[object]) -> str:
    if version is None:
        raise ValueError("it states no lock version")
    return "" if str(version) in map(str, known) else str(version)


def resolved(name: str, reference: str) -> Specifier:
    """Parse a lock's reference: a version, `npm:name@version`, or a place outside the registry."""
    if exact(reference):
        return Specifier(name, reference)
    found = parse(name, reference)
    return found if found.pin or found.elsewhere else Specifier(name, elsewhere="not locked to a registry")


def locked(
    found: Specifier, requires: Iterable[str], caps: dict[str, str] | None, address: Any, integrity: Any
) -> Locked | None:
    """Return a lock's entry as a record, or None if it is no package of a registry."""
    if not (version := found.pin):
        return None
    source, _, sha1 = string(address).partition("#")  # Yarn 1 puts a hash there
    known = integrity_hashes(integrity) or ([f"sha1:{sha1}"] if len(sha1) == 40 else [])
    return Locked(found.name, version, sorted(set(requires)), caps, source if "://" in source else "", known)


def edges(entry: Table) -> list[str]:
    """Return the registry's names for the packages that an entry brings in."""
    needs = table(entry, "dependencies") | table(entry, "optionalDependencies")
    return [alias[1] if (alias := _ALIAS.match(str(text))) else key for key, text in needs.items()]


def peers(entry: Table) -> dict[str, str]:
    return {str(name): str(range) for name, range in table(entry, "peerDependencies").items()}
