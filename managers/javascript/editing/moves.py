"""The editor: the edits for some moves, and the commands that bring the lock along."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence

from depbump.api.editing import Command, Move
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system.files import Files
from depbump.system.workers import once

from ..rcfiles import is_berry
from ..shapes import strings, upwards
from ..workspaces import Tree
from . import text
from .instructions import typed
from .targets import Target
from .tools import TOOLS, Tool

CHECKS = "typecheck", "type-check", "check-types", "build", "test"


class JavaScriptEditor:
    def __init__(self, files: Files) -> None:
        self.files, self.tree = files, Tree(files)

    def instructions(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        targets = self._targets(project, moves)
        if any(target.prefix is None for target in targets):
            wanted = dict.fromkeys(f"{move.dependency.name}@{move.version}" for move in moves)
            return [Command(argv=["depbump", "apply", *(word for one in wanted for word in ("--only", one))])]
        return [
            Command(argv=argv, folder=folder)
            for folder in dict.fromkeys(target.manifest.folder for target in targets)
            for argv in typed(
                self._tool(project),
                [target for target in targets if target.manifest.folder == folder],
                has_members=bool(self.tree.at(folder).patterns),
            )
        ]

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        changes = {change for target in self._targets(project, moves) for change in target.changes()}
        return sorted({text.edit(self.tree, place, new) for place, new in changes})

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """Locks with each range pinned, then again with the ranges, which the locked versions now fit."""
        if not project.lock:
            return []
        self._refuse_hooked_lock(project.lock)
        tool, folder = self._tool(project), self._home(project)
        pins = sorted(
            {
                (target.key, place, target.pinned(place))
                for target in self._targets(project, moves)
                for place in target.deciding
                if target.pinned(place) != place.text
            }
        )
        quiet = set(self._taming_berry(folder)) if tool is TOOLS["berry"] else set()

        def run(words: str, *edits: Edit) -> Command:
            return Command(argv=tool.argv(words), folder=folder, env=tool.env, edits=sorted({*quiet, *edits}))

        # Yarn 1 would rewrite a later Yarn's lock in its own format. It lacks this command, and so stops.
        commands = [run("workspaces list")] if tool is TOOLS["berry"] else []
        if pins:
            commands.append(run(tool.relock, *(text.edit(self.tree, place, pin) for _, place, pin in pins)))
        if pins and project.manager == "yarn":
            names = [_descriptor(tool, key, one) for key, place, pin in pins for one in (pin, place.text)]
            rekey = [sys.executable, "-P", "-m", f"{__package__}.rekey", "yarn.lock", *names]
            commands.append(Command(argv=rekey, folder=folder))
        return [*commands, run(tool.relock)]

    def install(self, project: Project, scratch: str) -> list[Command]:
        tool = self._tool(project)
        return [
            Command(
                argv=tool.argv(tool.frozen if project.lock else tool.unfrozen), folder=self._home(project)
            )
        ]

    def environment(self, project: Project, scratch: str) -> dict[str, str]:
        return {"CI": "true"}  # or a test runner would wait and watch

    def checks(self, project: Project) -> list[Command]:
        tool, manifest = self._tool(project), self.tree.manifest(project.manifest)
        scripts = strings(manifest.data.get("scripts"))
        names = [name for name in CHECKS if name in scripts and "no test specified" not in scripts[name]]
        commands = [tool.argv("run", name) for name in names]
        compiled = (
            manifest.sections_of("typescript") and posixpath.join(project.root, "tsconfig.json") in self.files
        )
        if compiled and not any("tsc" in scripts[name] for name in names):
            commands.insert(0, tool.argv(tool.execute, "tsc", "--noEmit"))
        return [Command(argv=argv, folder=project.root) for argv in commands]

    def _targets(self, project: Project, moves: Sequence[Move]) -> list[Target]:
        return [Target(self.tree, move, locked=bool(project.lock)) for move in moves]

    def _home(self, project: Project) -> str:
        return posixpath.dirname(project.lock) if project.lock else self.tree.workspace(project.root).folder

    def _tool(self, project: Project) -> Tool:
        berry = project.manager == "yarn" and self._is_berry(self._home(project))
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

    def _taming_berry(self, folder: str) -> Iterator[Edit]:
        """Hides the repo's plugins, and has each manifest put back, as Yarn reformats them all."""
        for path in (posixpath.join(parent, ".yarnrc.yml") for parent in upwards(folder)):
            lines = self.files.text(path).split("\n") if path in self.files else []
            for number, line in enumerate(lines, 1):
                for key in re.finditer(r"""\bplugins(?=["']?\s*:)""", line):
                    yield Edit(path, number, key.start(), key[0], "hiddenPlugins")
        for path in self.files.names:
            if posixpath.basename(path) == "package.json" and folder in upwards(posixpath.dirname(path)):
                yield Edit(path, 1, 0, "", "")


def _descriptor(tool: Tool, key: str, specifier: str) -> str:
    return f"{key}@npm:{specifier.removeprefix('npm:')}" if tool is TOOLS["berry"] else f"{key}@{specifier}"
