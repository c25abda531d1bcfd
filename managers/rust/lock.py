"""Cargo.lock, formats 1 to 4."""

import functools
from collections import defaultdict

import msgspec
from msgspec import Struct

from depbump.records.errors import Unreadable
from depbump.records.project import Locked
from depbump.system import formats
from depbump.system.files import Files

NEWEST_FORMAT = 4
_PUBLIC_INDEX = "registry+https://github.com/rust-lang/"


class Entry(Struct):
    name: str
    version: str
    source: str = ""
    checksum: str = ""
    dependencies: list[str] = []
    """Each is `name`, `name version` or `name version (source)`, whichever is the first to be unique."""

    @property
    def published(self) -> bool:
        return self.source.startswith(("registry+", "sparse+"))

    @property
    def locked(self) -> Locked:
        """The entry as a record. Cargo names the public index even where it used another in its place."""
        is_default = self.source.startswith(_PUBLIC_INDEX) or not self.checksum
        address = "" if is_default else self.source.partition("+")[2]
        requires = sorted({text.partition(" ")[0] for text in self.dependencies})
        hashes = [f"sha256:{self.checksum}"] if self.checksum else []
        return Locked(self.name, self.version, requires, source=address, hashes=hashes)


class _Document(Struct):
    version: int = 1
    package: list[Entry] = []
    root: Entry | None = None
    metadata: dict[str, str] = {}


class Lock:
    def __init__(self, files: Files, path: str) -> None:
        self.path = path
        document = files.parse(path, lambda text: msgspec.convert(formats.toml(text), _Document))
        if document.version > NEWEST_FORMAT:
            reason = (
                f"has format {document.version}, and depbump reads up to {NEWEST_FORMAT}. Update depbump."
            )
            raise Unreadable(path, reason)
        self.entries = [*document.package, *filter(None, [document.root])]
        self.named: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self.named[entry.name].append(entry)
            listed = f"checksum {entry.name} {entry.version} ({entry.source})"  # where format 1 has it
            entry.checksum = entry.checksum or document.metadata.get(listed, "")
        self.locked = [entry.locked for entry in self.entries if entry.published]

    def member(self, name: str) -> Entry | None:
        return next((entry for entry in self.named.get(name, []) if not entry.source), None)

    def needs(self, entry: Entry) -> list[Entry]:
        found = []
        for text in entry.dependencies:
            name, version, source = (*text.split(" ", 2), "", "")[:3]
            fitting = [other for other in self.named.get(name, []) if version in ("", other.version)]
            # A git source is named without its commit, and a path has no source to name.
            exact = [other for other in fitting if other.source.partition("#")[0] == source[1:-1]]
            found += (exact or fitting)[:1]
        return found


@functools.lru_cache(maxsize=8)
def members(files: Files, path: str) -> dict[str, dict[str, str]]:
    """Return, for each package of the workspace, the locked version of each crate that it names."""
    lock = Lock(files, path)
    own = (entry for entry in lock.entries if not entry.source)
    return {
        entry.name: {one.name: one.version for one in lock.needs(entry) if one.published} for entry in own
    }
