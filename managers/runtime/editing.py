"""Moves every place that names a runtime, and has the locks follow a floor that moved."""

from collections.abc import Mapping, Sequence
from typing import cast

from depbump.api import plugins
from depbump.api.editing import Command, Editor, LockSummary, Move
from depbump.api.reading import Registry
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system.files import Files

from ..common.positions import Lines
from .places import Place, Places
from .readers import hosted
from .registry import RuntimeRegistry


class RuntimeEditor(Editor):
    def __init__(self, files: Files) -> None:
        self.files = files

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        return [
            self._edit(place, move.version)
            for move in moves
            for place in Places(self.files, project.members, move.dependency.name).moving(move.version)
        ]

    def _edit(self, place: Place, version: str) -> Edit:
        lines, new = Lines(self.files.text(place.path)), place.spelled(version)
        end = place.start + len(place.written)
        is_bare = lines.text[place.start - 2 : place.start] == ": " and lines.text[end : end + 1] != "."
        if is_bare and new.endswith("0") and "." in new:  # YAML reads 3.10 as the number 3.1
            new = f'"{new}"'
        return lines.edit(place.path, place.start, end, new)

    def _locking(self, project: Project) -> list[tuple[str, Project]]:
        """Return a project for each lock that may repeat a floor, with the name of its runtime."""
        found: dict[str, tuple[str, Project]] = {}
        for name in (dependency.name for dependency in project.dependencies):
            places = Places(self.files, project.members, name).of("floor", "pin")
            for one in hosted(self.files, project, name):
                if one.lock and any(place.path == one.manifest for place in places):
                    found.setdefault(one.lock, (name, one))
        return list(found.values())

    def _editor(self, project: Project) -> Editor:
        return plugins.host(project).editor(self.files)

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        moved = {move.dependency.name for move in moves}
        locking = [one for name, one in self._locking(project) if name in moved]
        return [command for one in locking for command in self._editor(one).relock(one, [])]

    def lock_files(self, project: Project) -> list[str]:
        return [path for _, one in self._locking(project) for path in self._editor(one).lock_files(one)]

    def repair(self, project: Project, before: Mapping[str, str], registry: Registry) -> dict[str, str]:
        repaired: dict[str, str] = {}
        for name, one in self._locking(project):
            own = cast(RuntimeRegistry, registry).of_packages(name, one)
            repaired |= self._editor(one).repair(one, before, own)
        return repaired

    def summarize(self, path: str) -> LockSummary:
        is_node = path.rpartition("/")[2].startswith(("package-", "npm-", "pnpm-", "yarn.", "bun."))
        return plugins.language("node" if is_node else "python").editor(self.files).summarize(path)


editor = RuntimeEditor
