"""package-lock.json and npm-shrinkwrap.json, versions 1 to 3."""

from collections.abc import Iterator, Sequence

import msgspec

from depbump.records.project import Locked

from ...common.shapes import Table, string, table
from ..specifiers import Specifier
from .lock import Lock, edges, locked, peers, resolved, unknown

MODULES = "node_modules/"


def parse(text: str) -> Lock:
    data = msgspec.json.decode(text, type=Table)
    flat = "packages" in data
    entries: dict[str, Table] = data["packages"] if flat else dict(_flatten(data, ""))

    def nearest(folder: str, key: str) -> str | None:
        """Return the path of the copy that Node would find from a folder."""
        while (path := f"{folder}/{MODULES}{key}".lstrip("/")) not in entries:
            if not folder:
                return None
            folder = folder.rpartition("/")[0]
        return path

    def find(folder: str, key: str, texts: Sequence[str]) -> Specifier | None:
        path = nearest("" if folder == "." else folder, key)
        return _identify(path, entries[path]) if path else None

    def package(path: str, entry: Table) -> Locked | None:
        # A peer that resolves to a nested copy puts no limit on the project's own.
        shared = {
            key: cap for key, cap in peers(entry).items() if (nearest(path, key) or "").count(MODULES) < 2
        }
        caps = shared if flat else None
        return locked(
            _identify(path, entry), edges(entry), caps, entry.get("resolved"), entry.get("integrity")
        )

    version = data.get("lockfileVersion", 1 if "dependencies" in data else None)
    packages = (package(path, entry) for path, entry in entries.items() if MODULES in path)
    return Lock(find, packages, unknown(version, (1, 2, 3)))


def _flatten(parent: Table, folder: str) -> Iterator[tuple[str, Table]]:
    """Yield the entries of a version 1 lock, which nests as the folders do, by their paths."""
    for key, entry in table(parent, "dependencies").items():
        path = f"{folder}{MODULES}{key}"
        yield path, entry | {"dependencies": entry.get("requires")}
        yield from _flatten(entry, f"{path}/")


def _identify(path: str, entry: Table) -> Specifier:
    name = string(entry.get("name")) or path.rpartition(MODULES)[2]
    if entry.get("link"):
        return Specifier(name, elsewhere="a workspace member")
    source = string(entry.get("resolved"))
    return resolved(name, source if source.startswith(("git", "file:")) else string(entry.get("version")))
