"""The editor: where each move's version lives, and the commands that bring the lock along."""

import json
import posixpath
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depbump.errors import DepbumpError
from depbump.files import Files
from depbump.protocols import Command, Move
from depbump.records.impact import Edit
from depbump.records.project import Project
from depbump.workers import once

from .. import specifiers
from ..manifests import Manifest
from ..rcfiles import is_berry
from ..shapes import strings, upwards, yaml
from ..workspaces import Place, Tree
from . import ranges, text
from .tools import TOOLS, Tool

PEERS = "peerDependencies"


class _Target(NamedTuple):
    """A move, in its manifest."""

    manifest: Manifest
    key: str
    version: str
    places: list[Place]
    """What decides the version that is installed."""
    promise: Place | None
    """Its range as a peer, if it has one."""

    def spelled(self, place: Place, range: str) -> str:
        """The place's specifier with another range, behind the same alias or protocol."""
        old = specifiers.parse(self.key, place.text)
        start = place.text.strip().removesuffix(old.range or old.tag)
        return start + ("@" if start == f"npm:{old.name}" else "") + range

    @property
    def request(self) -> str:
        return f"{self.key}@{self.spelled(self.places[-1], self.version)}"

    @property
    def prefix(self) -> str | None:
        return ranges.prefix(specifiers.parse(self.key, self.places[-1].text).range)


class JavaScriptEditor:
    def __init__(self, files: Files) -> None:
        self.files, self.tree = files, Tree(files)

    def instructions(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        targets = [self._target(move) for move in moves]
        if not all(self._is_plain(project, target) for target in targets):
            wanted = dict.fromkeys(f"{move.dependency.name}@{move.version}" for move in moves)
            return [Command(argv=["depbump", "apply", *(word for one in wanted for word in ("--only", one))])]
        tool = self._tool(project)
        return [
            Command(argv=tool.argv(f"{tool.upgrade} {options}", *requests), folder=folder)
            for folder in dict.fromkeys(target.manifest.folder for target in targets)
            for options, requests in self._batches(tool, [t for t in targets if t.manifest.folder == folder])
        ]

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        changes = (change for move in moves for change in self._changes(project, self._target(move)))
        return sorted({text.edit(self.tree, place, new) for place, new in changes})

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """Locks with each range pinned, then again with the ranges, which the locked versions now fit."""
        if not project.lock:
            return []
        tool, folder = self._tool(project), self._home(project)
        self._refuse_hooked_lock(project.lock)
        pins = {
            (target.key, place, pinned)
            for target in map(self._target, moves)
            for place in target.places
            if (pinned := target.spelled(place, target.version)) != place.text
        }
        quiet = list(self._without_plugins(folder)) if tool is TOOLS["berry"] else []

        def run(words: str, *edits: Edit) -> Command:
            return Command(argv=tool.argv(words), folder=folder, env=tool.env, edits=_overlay(quiet, edits))

        # Yarn 1 would rewrite a later Yarn's lock in its own format. It has no such command, and so stops here.
        commands = [run("workspaces list")] if tool is TOOLS["berry"] else []
        if pins:
            commands.append(
                run(tool.relock, *{text.edit(self.tree, place, pinned) for _, place, pinned in pins})
            )
        if pins and project.manager == "yarn":
            names = [
                _descriptor(tool, key, one)
                for key, place, pinned in sorted(pins)
                for one in (pinned, place.text)
            ]
            module = f"{__package__}.rekey"
            commands.append(
                Command(argv=[sys.executable, "-P", "-m", module, "yarn.lock", *names], folder=folder)
            )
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
        scripts = {
            name: script
            for name, script in strings(manifest.data.get("scripts")).items()
            if "no test specified" not in script
        }
        names = [
            name for name in ("typecheck", "type-check", "check-types", "build", "test") if name in scripts
        ]
        commands = [tool.argv("run", name) for name in names]
        typed = (
            manifest.sections_of("typescript") and posixpath.join(project.root, "tsconfig.json") in self.files
        )
        if typed and not any("tsc" in scripts[name] for name in names):
            commands.insert(0, tool.argv(tool.execute, "tsc", "--noEmit"))
        return [Command(argv=argv, folder=project.root) for argv in commands]

    def _home(self, project: Project) -> str:
        return posixpath.dirname(project.lock) if project.lock else self.tree.workspace(project.root).folder

    def _tool(self, project: Project) -> Tool:
        berry = project.manager == "yarn" and self._is_berry(self._home(project))
        return TOOLS["berry" if berry else project.manager]

    @once
    def _is_berry(self, folder: str) -> bool:
        return is_berry(self.files, folder)

    def _target(self, move: Move) -> _Target:
        manifest, key = (
            self.tree.manifest(move.dependency.manifest),
            move.dependency.alias or move.dependency.name,
        )
        if not manifest.sections_of(key):
            raise DepbumpError(f"{manifest.path} no longer names {key}. Plan again.")
        workspace, peer = self.tree.workspace(manifest.folder), manifest.sections[PEERS].get(key)
        promise = None if peer is None else workspace.follow(key, Place(manifest.path, (PEERS, key), peer))
        return _Target(manifest, key, move.version, workspace.places(manifest, key), promise)

    def _changes(self, project: Project, target: _Target) -> Iterator[tuple[Place, str]]:
        manifest, key = target.manifest, target.key
        twins = [
            Place(manifest.path, (name, key), manifest.sections[name][key])
            for name in manifest.sections_of(key)
        ]
        for place in dict.fromkeys([*target.places, *twins, *filter(None, [target.promise])]):
            old = specifiers.parse(key, place.text)
            if old.patched:
                raise DepbumpError(
                    f"{place.path}: {key} is patched. Redo the patch for {target.version} by hand."
                )
            if old.elsewhere or old.tag:
                continue
            widen = place == target.promise or (self._is_library(project, target) and not old.pin)
            new = (ranges.widened if widen else ranges.raised)(old.range, target.version)
            if new != old.range:
                yield place, target.spelled(place, new)

    def _is_library(self, project: Project, target: _Target) -> bool:
        """Whether the range is all that says which versions this package's own users may have."""
        shipped = target.manifest.sections_of(target.key)[0] != "devDependencies"
        return shipped and not project.lock and not target.manifest.data.get("private")

    def _is_plain(self, project: Project, target: _Target) -> bool:
        """Whether the package manager's own command makes the whole edit."""
        place = target.places[-1]
        in_manifest = place.path == target.manifest.path and place.keys[0] in target.manifest.sections
        widens = target.promise or (self._is_library(project, target) and target.prefix != "")
        return in_manifest and len(target.places) == 1 and not widens and not place.text.startswith("patch:")

    def _batches(self, tool: Tool, targets: list[_Target]) -> Iterator[tuple[str, list[str]]]:
        """Options, and the packages to give with them."""
        if tool is TOOLS["npm"]:
            # Peers must move in one command, so a second one puts back the other styles.
            options = [{"": "--save-exact", "~": "--save-prefix=~"}.get(str(t.prefix), "") for t in targets]
            if "" not in options and len(set(options)) > 1:
                options_first = min(options)
            else:
                options_first = min(options)
            yield options_first, [target.request for target in targets]
            options = [option if option != options_first else "-" for option in options]
        elif tool is TOOLS["pnpm"]:
            options = [""] * len(targets)
        else:
            flags = {"devDependencies": "--dev", "optionalDependencies": "--optional"}
            root = (
                " -W" if tool is TOOLS["yarn"] and self.tree.at(targets[0].manifest.folder).patterns else ""
            )
            options = [flags.get(target.places[-1].keys[0], "") + root for target in targets]
        for option in sorted(set(options) - {"-"}):
            yield (
                option,
                [target.request for target, own in zip(targets, options, strict=True) if own == option],
            )

    def _refuse_hooked_lock(self, lock: str) -> None:
        if "\npnpmfileChecksum:" in self.files.text(lock):
            raise DepbumpError(
                f"{lock} is made through the repo's pnpmfile, which depbump does not run."
                " Make the edits that `depbump apply --dry-run` prints, then run `pnpm install`."
            )

    def _without_plugins(self, folder: str) -> Iterator[Edit]:
        for path in (posixpath.join(parent, ".yarnrc.yml") for parent in upwards(folder)):
            if path in self.files and "plugins" in (settings := self.files.parse(path, yaml)):
                yield Edit(path, 1, 0, self.files.text(path), json.dumps(settings | {"plugins": []}))


def _overlay(quiet: list[Edit], edits: Sequence[Edit]) -> list[Edit]:
    return sorted([*quiet, *edits])


def _descriptor(tool: Tool, key: str, specifier: str) -> str:
    return f"{key}@npm:{specifier.removeprefix('npm:')}" if tool is TOOLS["berry"] else f"{key}@{specifier}"
