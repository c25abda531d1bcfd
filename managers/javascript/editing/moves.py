"""The editor: the edits for some moves, and the commands that bring the lock along."""

import json
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from depbump.api.editing import Command, Editor, Formatter, LockSummary, Move, Override
from depbump.api.reading import Registry
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project
from depbump.system.files import Files
from depbump.system.workers import once

from ...common.paths import upwards
from ...common.shapes import table
from .. import specifiers
from ..rcfiles import is_berry
from ..workspaces import Tree
from . import indirect, launchers, lock_care, optional, text
from .additions import as_moves, declaring
from .formatters import formatters
from .targets import Target
from .tools import TOOLS, Tool

_LOADERS = ".pnp.cjs", ".pnp.data.json", ".pnp.loader.mjs"


class JavaScriptEditor(Editor):
    def __init__(self, files: Files) -> None:
        self.files, self.tree = files, Tree(files)

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        changes = {change for target in self._targets(project, moves) for change in target.changes()}
        return sorted(
            {*(text.edit(self.tree, place, new) for place, new in changes), *declaring(self.tree, moves)}
        )

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """Return commands that lock with each range pinned, and then with the ranges as they stay."""
        if not project.lock:
            return []
        pins = sorted(
            {
                (target.key, place, target.pinned(place))
                for target in self._targets(project, [*moves, *as_moves(self.tree, moves)])
                for place in target.deciding
                if target.pinned(place) != place.text
            }
        )
        tool = self._tool(project)
        names = [_descriptor(tool, key, one) for key, place, pin in pins for one in (pin, place.text)]
        return self._lock_twice(project, [text.edit(self.tree, place, pin) for _, place, pin in pins], names)

    def move_indirect(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        moves = list({move.dependency.name: move for move in reversed(moves)}.values())
        tool, lock = self._tool(project), self.files.text(project.lock or "")
        names = [
            name
            for move in moves
            for ranged in (indirect.ranges_locked_to(lock, move) if project.manager == "yarn" else [])
            for name in (_descriptor(tool, move.dependency.name, move.version), ranged)
        ]
        return self._lock_twice(
            project, indirect.forcing(self.tree.at(self.home(project)), project, moves), names
        )

    def override(self, project: Project, name: str, version: str) -> str:
        homes = {"yarn": "`resolutions` in package.json", "pnpm": "pnpm's `overrides`"}
        return f'`"{name}": "^{version}"` under {homes.get(project.manager, "`overrides` in package.json")}.'

    def overrides(self, project: Project) -> list[Override]:
        forced = (
            (specifiers.parse(name, place.text), name, place.path)
            for name, overrides in self.tree.at(self.home(project)).overrides.items()
            for selected, place in overrides
            if not selected
        )
        return [
            Override(name, one.range, path) for one, name, path in forced if one.range and one.name == name
        ]

    def declare(self, beside: Dependency, name: str, version: str) -> list[Edit]:
        return list(declaring(self.tree, [Move(beside, "", {name: version})]))

    def has_types(self, package: Files) -> bool:
        manifest = table(package.parse("package.json", json.loads)) if "package.json" in package else {}
        entry = table(manifest, "exports", ".")
        return bool(manifest.keys() & {"types", "typings"}) or "types" in entry or "index.d.ts" in package

    def _lock_twice(self, project: Project, pins: list[Edit], descriptors: list[str]) -> list[Command]:
        """Return commands that lock with these edits and then without, which keeps the versions.

        Yarn would not keep them, so in between each pinned descriptor is followed by the one to point at it.
        """
        self._refuse_hooked_lock(project.lock or "")
        tool, folder = self.tool(project), self.home(project)
        safeguards = set(self._berry_safeguards(folder)) if tool.name == "berry" else set()
        options = lock_care.npm_options(self.files.text(project.lock or "")) if tool.name == "npm" else []

        def run(*edits: Edit) -> Command:
            argv = tool.argv(tool.relock, *options)
            return Command(argv=argv, folder=folder, env=tool.env, edits=sorted({*safeguards, *edits}))

        commands = [run(*pins)] if pins else []
        if pins and project.manager == "yarn":
            rekey = [sys.executable, "-P", "-m", f"{__package__}.rekey", "yarn.lock", *descriptors]
            commands.append(Command(argv=rekey, folder=folder))
        last = run()
        if tool.name == "berry" and self._loaders(project):
            last.argv = tool.argv("install --mode=skip-build")
        return [*commands, last]

    def lock_files(self, project: Project) -> list[str]:
        return [*super().lock_files(project), *self._loaders(project)]

    def _loaders(self, project: Project) -> list[str]:
        """Return the files of Plug'n'Play that the repo commits. They name each package's version."""
        paths = (posixpath.join(self.home(project), name) for name in _LOADERS)
        return [path for path in paths if project.manager == "yarn" and path in self.files.names]

    def repair(self, project: Project, before: Mapping[str, str], registry: Registry) -> dict[str, str]:
        if not project.lock or project.lock not in before:
            return {}

        def is_private(name: str) -> bool:
            try:
                registry.package(name)  # this compares the registry's hash with the lock's
            except DepbumpError:
                return True
            return registry.origin(name) == "private"

        old, new = before[project.lock], self.files.text(project.lock)
        if project.manager == "pnpm":
            new = optional.restored(old, new)
        return {project.lock: lock_care.with_own_registry(old, new, is_private)}

    def summarize(self, path: str) -> LockSummary:
        return LockSummary() if path.endswith(_LOADERS) else lock_care.summarize(self.tree, path)

    def formatters(self, project: Project, root: str) -> list[Formatter]:
        return list(formatters(project, root))

    def toolchain(self, project: Project) -> dict[str, str]:
        tools = {"node": launchers.node_to_pin(project.runtime or "")}
        request = launchers.request_to_pin(self.tree, self.home(project), project.manager)
        name, _, version = request.rpartition("@")
        return tools | {name: version} if request else tools

    def home(self, project: Project) -> str:
        """Return the folder in which the project's package manager locks and installs."""
        return posixpath.dirname(project.lock) if project.lock else self.tree.workspace(project.root).folder

    def tool(self, project: Project, folder: str | None = None) -> Tool:
        """Return the project's own package manager, for commands run in `folder` or else in its home."""
        home = self.home(project)
        words = launchers.launcher(self.tree, home, project.manager, home if folder is None else folder)
        return self._tool(project)._replace(launcher=tuple(words))

    def _targets(self, project: Project, moves: Sequence[Move]) -> list[Target]:
        return [Target(self.tree, move, locked=bool(project.lock)) for move in moves]

    def _tool(self, project: Project) -> Tool:
        berry = project.manager == "yarn" and self._is_berry(self.home(project))
        return TOOLS["berry" if berry else project.manager]

    @once
    def _is_berry(self, folder: str) -> bool:
        return is_berry(self.files, folder)

    def _refuse_hooked_lock(self, lock: str) -> None:
        if "\npnpmfileChecksum:" in self.files.text(lock):
            raise DepbumpError(
                f"{lock} is made through the repo's pnpmfile, which depbump does not run."
                " Edit the versions by hand, then run `pnpm install`."
            )

    def _berry_safeguards(self, folder: str) -> Iterator[Edit]:
        """Yield edits that hide the repo's plugins, and that undo Yarn's reformatting of each manifest."""
        for path in (posixpath.join(parent, ".yarnrc.yml") for parent in upwards(folder)):
            lines = self.files.text(path).split("\n") if path in self.files else []
            for number, line in enumerate(lines, 1):
                for key in re.finditer(r"""\bplugins(?=["']?\s*:)""", line):
                    yield Edit(path, number, key.start(), key[0], "hiddenPlugins")
        for path in self.files.names:
            if posixpath.basename(path) == "package.json" and folder in upwards(posixpath.dirname(path)):
                yield Edit(path, 1, 0, "", "")


def _descriptor(tool: Tool, key: str, specifier: str) -> str:
    return f"{key}@npm:{specifier.removeprefix('npm:')}" if tool.name == "berry" else f"{key}@{specifier}"
