"""Which of a repo's modules are built together, and whose `replace` lines count for each."""

import posixpath
from contextlib import suppress

from depbump.records.errors import Unreadable
from depbump.system.files import Files
from depbump.system.workers import once

from ..common.paths import beside, folders_above
from .gomod import Directive, ModFile


class Workspaces:
    """The go.mod and go.work files of one tree, each read once."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def at(self, path: str) -> ModFile:
        return self.files.parse(path, ModFile)

    @once
    def module_path(self, manifest: str) -> str:
        """Return a module's path; "" for a go.mod that cannot be read, which its own project reports."""
        try:
            return self.files.parse(manifest, lambda text: ModFile(text, strict=False)).value("module")
        except Unreadable:
            return ""

    @once
    def members(self, work: str) -> list[str]:
        """Return the go.mod of each folder that a go.work uses, whether or not it is there."""
        with suppress(Unreadable):  # the reader reports it
            return [beside(work, f"{use.values[0]}/go.mod") for use in self.at(work).all("use")]
        return []

    @once
    def work_of(self, manifest: str) -> str | None:
        """Return the nearest go.work above a go.mod, if it uses that module."""
        works = (posixpath.join(folder, "go.work") for folder in folders_above(manifest))
        nearest = next((work for work in works if work in self.files.names), None)
        return nearest if nearest and manifest in self.members(nearest) else None

    def replace_line(self, manifest: str, name: str, version: str) -> tuple[str, Directive | None]:
        """Return the file and the line, if any, that replace a required module. go.work comes first."""
        for path in filter(None, [self.work_of(manifest), manifest]):
            if line := self.at(path).replace_line(name, version):
                return path, line
        return "", None

    @once
    def built_with(self, manifest: str) -> list[str]:
        """Return the go.mod of each other folder that gets this module's versions.

        Those are the members of its workspace, and the folders that replace what it requires.
        """
        work = self.work_of(manifest)
        found = list(self.members(work)) if work else []
        with suppress(Unreadable):
            for name, version in self.at(manifest).requires.items():
                path, line = self.replace_line(manifest, name, version)
                if line and len(line.replacement) == 1:
                    found.append(beside(path, f"{line.replacement[0]}/go.mod"))
        return sorted(set(found) - {manifest})
