"""Carries out moves in Deno's manifests, and has Deno lock exactly the planned versions."""

import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from depbump.api.editing import Command, Editor, LockSummary, Move
from depbump.api.reading import Registry
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project
from depbump.system.files import Files

from ...common.paths import beside
from ...common.positions import Lines
from ...common.shapes import table
from ..editing.ranges import raised
from ..specifiers import exact
from ..versions import VERSIONS
from .configs import Configs, Specifier
from .locks import Lock, is_same
from .readers import declarations


class DenoEditor(Editor):
    def __init__(self, files: Files) -> None:
        self.files, self.configs = files, Configs(files)

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        lock, edits = self.files.parse(project.lock, Lock) if project.lock else None, []
        for move in moves:
            dependency = move.dependency
            ours = [
                place
                for wanted, place in self._places(project, dependency)
                if wanted.range == dependency.range
                or (dependency.current and dependency.current == (lock.find(wanted) if lock else None))
            ]
            if not ours:
                raise DepbumpError(
                    f"{dependency.manifest} no longer has {dependency.name} as planned. Plan again."
                )
            edits += [
                replace(one, new=raised(one.old, move.version)) for one in ours if one.old not in ("", "*")
            ]
        return [edit for edit in edits if edit.old != edit.new]

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """Lock with exact pins, as Deno cannot be told a version. `repair` puts the ranges back."""
        if not project.lock:
            return []
        pins = set()
        for move in moves:
            for wanted, place in self._places(project, move.dependency):
                if VERSIONS.admits(wanted.range, move.version) and wanted.range != move.version:
                    is_bare = not wanted.range and not place.path.endswith("package.json")
                    pins.add(replace(place, new=f"@{move.version}" if is_bare else move.version))
        return [self._locking(project, sorted(pins))]

    def move_indirect(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """Import each version for one run, as Deno then gives it to every range that admits it."""
        root = self.configs.root(project.root)
        path, data = root.import_map if root else (beside(project.lock or "", "deno.json"), {})
        pins = {
            f"pin-{number}": f"{move.dependency.ecosystem}:{move.dependency.name}@{move.version}"
            for number, move in enumerate(moves)
        }
        text = json.dumps(data | {"imports": table(data, "imports") | pins})
        return [self._locking(project, [Edit(path, 1, 0, self.files.text(path) if root else "", text)])]

    def _locking(self, project: Project, pins: list[Edit]) -> Command:
        root = self.configs.root(project.root)
        return Command(
            argv=["deno", "install", "--lockfile-only", "--frozen=false"],
            folder=root.folder if root else posixpath.dirname(project.lock or ""),
            env={"DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"},
            edits=pins,
        )

    def _places(self, project: Project, dependency: Dependency) -> Iterator[tuple[Specifier, Edit]]:
        """Yield each specifier of a package in its manifest, with an edit that keeps its range."""
        path, lines = dependency.manifest, Lines(self.files.text(dependency.manifest))
        for one in declarations(self.configs, path, self._folder(project, path)):
            wanted = Specifier.parse(one.target)
            is_ours = wanted and wanted[:2] == (dependency.ecosystem, dependency.name)
            if wanted and is_ours and one.start and lines.text.startswith(wanted.range, one.start):
                yield wanted, lines.edit(path, one.start, one.start + len(wanted.range), wanted.range)

    def _folder(self, project: Project, manifest: str) -> str:
        """Return the folder whose config has this manifest. Only a root can name an import map."""
        root = self.configs.root(project.root)
        return root.folder if root and root.import_map[0] == manifest else posixpath.dirname(manifest)

    def repair(self, project: Project, before: Mapping[str, str], registry: Registry) -> dict[str, str]:
        """Return the lock with each manifest's own range in place of the exact pin that stood for it.

        A pin that stood for an indirect package is taken out. Left to Deno, that would move it to the newest.
        """
        if not project.lock:
            return {}
        lock, root = self.files.parse(project.lock, Lock), self.configs.root(project.root)
        earlier = {key for _, _, listed in Lock(before[project.lock]).declared() for key in listed}
        for member, is_package, listed in list(lock.declared()):
            folder = posixpath.dirname(beside(root.path if root else project.lock, f"{member}/_"))
            config = self.configs.at(folder)
            manifest = (
                config.import_map[0] if config and not is_package else posixpath.join(folder, "package.json")
            )
            targets = [one.target for one in declarations(self.configs, manifest, folder)] if listed else []
            declared = list(filter(None, map(Specifier.parse, targets)))
            for key, one in [(key, one) for key in listed if (one := Specifier.parse(key))]:
                same = [other for other in declared if other[:2] == one[:2]]
                if not exact(one.range) or any(is_same(other.range, one.range) for other in same):
                    continue
                if wanted := next((other for other in same if VERSIONS.admits(other.range, one.range)), None):
                    lock.rename(listed, key, wanted)
                elif key not in earlier:
                    lock.unpin(listed, key)
        return {project.lock: lock.text()}

    def summarize(self, path: str) -> LockSummary:
        return LockSummary(format=f"version {self.files.parse(path, Lock).version}")


editor = DenoEditor
