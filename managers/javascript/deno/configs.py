"""deno.json and import maps: what each specifier leads to, and which lock holds it."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from depbump.system.files import Files
from depbump.system.workers import once

from ...common.paths import beside, upwards
from ...common.shapes import Table, string, strings, table
from ..jsonc import jsonc

NAMES = "deno.json", "deno.jsonc"
_SPECIFIER = re.compile(r"(npm|jsr):/?((?:@[\w.~-]+/)?[\w.~-]+)(?:@([^/]*))?(/.*)?")


class Specifier(NamedTuple):
    """`npm:name@range/subpath`, or the same with `jsr:`."""

    ecosystem: str
    name: str
    range: str
    subpath: str = ""

    @classmethod
    def parse(cls, text: str) -> "Specifier | None":
        found = _SPECIFIER.fullmatch(text)
        return cls(found[1], found[2], found[3] or "", found[4] or "") if found else None


class Config:
    """One deno.json."""

    def __init__(self, files: Files, path: str) -> None:
        self.files, self.path, self.folder = files, path, posixpath.dirname(path)
        self.data = files.parse(path, jsonc)

    @cached_property
    def import_map(self) -> tuple[str, Table]:
        """The file that holds its `imports` and `scopes`, and that file's content."""
        named = string(self.data.get("importMap"))
        if not named or "://" in named or "imports" in self.data or "scopes" in self.data:
            return self.path, self.data
        return beside(self.path, named), self.files.parse(beside(self.path, named), jsonc)

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each key with its target, those of `scopes` too."""
        data = self.import_map[1]
        tables = [data.get("imports"), *table(data, "scopes").values()]
        return [pair for one in tables for pair in strings(one).items()]

    @cached_property
    def targets(self) -> dict[str, str]:
        """The target of each key. A scope's counts only where `imports` has none."""
        return dict(reversed(self.imports))

    def includes(self, folder: str) -> bool:
        """Return whether its `workspace` lists a folder."""
        listed = table(self.data, "workspace").get("members") or self.data.get("workspace")
        globs = [beside(self.path, one) for one in listed if string(one)] if isinstance(listed, list) else []
        return any(fnmatchcase(folder, glob) for glob in globs)

    @property
    def lock(self) -> str | None:
        stated = self.data.get("lock")
        path = beside(self.path, string(stated) or string(table(stated).get("path")) or "deno.lock")
        return path if stated is not False and path in self.files else None


class Configs:
    """The configs of one tree, each read once. Its methods raise `Unreadable`."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def at(self, folder: str) -> Config | None:
        paths = (posixpath.join(folder, name) for name in NAMES)
        return next((Config(self.files, path) for path in paths if path in self.files), None)

    def nearest(self, folder: str) -> Config | None:
        return next(filter(None, map(self.at, upwards(folder))), None)

    def root(self, folder: str) -> Config | None:
        """Return the config of the workspace that has this folder as a member, or else the folder's own."""
        above = filter(None, map(self.at, upwards(folder)[1:]))
        return next((config for config in above if config.includes(folder)), None) or self.at(folder)

    def lock(self, folder: str) -> str | None:
        """Return the lock of a folder's deno.json or package.json."""
        if root := self.root(folder):
            return root.lock
        return path if (path := posixpath.join(folder, "deno.lock")) in self.files else None
