"""Installs a JavaScript project, finds its checks, and records what they run."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from depbump.api.checking import CheckCommand, CheckReport, Recording
from depbump.api.editing import Command
from depbump.records.project import Project
from depbump.system.files import Files
from depbump.system.workers import once

from ...common.scripts import ScriptIndex
from ...common.shapes import strings
from ..editing import editor
from . import recording as recorders
from .detection import Scripts, scripts_run_by
from .runtimes import find_node, version_in

_LEADS_ELSEWHERE = "NODE_PATH npm_config_global npm_config_local_prefix NODE_TEST_CONTEXT INIT_CWD".split()


def checker(files: Files) -> "JavaScriptChecker":
    return JavaScriptChecker(files)


class JavaScriptChecker:
    erases_types = True

    def __init__(self, files: Files) -> None:
        self.files, self.editor, self.index = files, editor(files), ScriptIndex(files)

    def install(self, project: Project, scratch: Path) -> list[Command]:
        tool = self.editor.tool(project)
        words = tool.frozen if project.lock else tool.unfrozen
        return [Command(argv=tool.argv(words), folder=self.editor.home(project))]

    def environment(self, project: Project, scratch: Path) -> dict[str, str | None]:
        # A folder of packages on the search path would supply what the upgrade takes away.
        kept = [one for one in os.environ.get("NODE_PATH", "").split(os.pathsep) if "node_modules" not in one]
        return dict.fromkeys(_LEADS_ELSEWHERE) | {
            "PATH": find_node(project.runtime) if project.runtime else None,
            "NODE_PATH": os.pathsep.join(kept) or None,
            "npm_config_update_notifier": "false",
            "npm_config_include": "dev",  # NODE_ENV=production would leave out the tools
            "HUSKY": "0",
            "TURBO_FORCE": "true",
            "NX_SKIP_NX_CACHE": "true",
        }

    def caveats(self, project: Project) -> list[str]:
        if not project.runtime or find_node(project.runtime) is not None:
            return []
        return [
            f"No Node {project.runtime} ({project.runtime_source}) was found, so {version_in('')} was used."
        ]

    def checks(self, project: Project, scratch: Path) -> list[CheckCommand]:
        home = self.editor.home(project)
        added = [
            CheckCommand(argv=["node", recorders.PROBE], role="imports", title="load the JavaScript imports")
        ]
        if project.manager == "npm":  # the others check as they install
            added.append(
                CheckCommand(argv=self.editor.tool(project).argv("ls --all"), folder=home, role="install")
            )
        own = list(self._scripted(project, project.root))
        if home != project.root:  # a workspace often checks all its members from its root
            own += self._scripted(project, home)
        if (compiler := self._compiler(project, home)) is not None:
            added.append(compiler)
        for check in added:
            check.is_added = True
        return [*added, *own]

    def prepare(self, recording: Recording) -> dict[str, str]:
        home = self.editor.home(recording.project)
        folders = dict.fromkeys((recording.project.root, home))
        programs = [str(recording.root / folder / "node_modules" / ".bin") for folder in folders]
        return recorders.prepare(recording, home) | {
            "PATH": os.pathsep.join([*programs, recording.variables["PATH"]])
        }

    def report(self, recording: Recording, output: str, has_passed: bool) -> CheckReport:
        return recorders.report(recording, output, has_passed)

    def _scripted(self, project: Project, folder: str) -> Iterator[CheckCommand]:
        """Yield the scripts of one package.json, without those that its workspace's root runs for it."""
        home = self.editor.home(project)
        root, left_to_root = self._scripts(home), set[str]()
        for name, _ in root.checks(self._used_by_ci) if folder != home else []:
            left_to_root.update(root.run_in_members(name))
        scripts, tool = self._scripts(folder), self.editor.tool(project, folder)
        declared = {one.name for one in project.dependencies}
        named = [(name, role) for name, role in scripts.checks(self._used_by_ci) if name not in left_to_root]
        # The root of a workspace must give the same commands for each of its members.
        is_whole = bool(scripts.members)
        steps = named if is_whole else [step for one in named for step in scripts.steps(*one, declared)]
        for step, role in dict(steps).items():
            if isinstance(step, str):
                title = f"{project.manager} run {step}"
                yield CheckCommand(argv=tool.argv("run", step), folder=folder, role=role, title=title)
            else:
                title = " ".join([project.manager, tool.execute, *step])
                yield CheckCommand(argv=tool.argv(tool.execute, *step), folder=folder, role=role, title=title)

    @once
    def _scripts(self, folder: str) -> Scripts:
        tree, path = self.editor.tree, posixpath.join(folder, "package.json")
        scripts = strings(tree.manifest(path).data.get("scripts")) if path in self.files else {}
        names = self.files.names if tree.at(folder).patterns else []
        folders = [posixpath.dirname(name) for name in names if name.endswith("/package.json")]
        members = [
            self._scripts(one) for one in folders if one != folder and tree.workspace(one).folder == folder
        ]
        return Scripts(scripts, members, self.index)

    @cached_property
    def _used_by_ci(self) -> set[str]:
        commands = self.index.running("npm", "pnpm", "yarn", "bun", "concurrently")
        return {name for one in commands if one.is_in_ci for name in scripts_run_by(one)}

    def _compiler(self, project: Project, home: str) -> CheckCommand | None:
        paths = {posixpath.join(folder, "package.json") for folder in (project.root, home)}
        manifests = [self.editor.tree.manifest(path) for path in paths if path in self.files]
        config = posixpath.join(project.root, "tsconfig.json")
        if config not in self.files or not any(manifest.sections_of("typescript") for manifest in manifests):
            return None
        tool = self.editor.tool(project, project.root)
        mode = "--build" if '"references"' in self.files.text(config) else "--noEmit"
        return CheckCommand(
            argv=tool.argv(tool.execute, "tsc", mode),
            folder=project.root,
            role="types",
            title=f"tsc {mode}",
            unless_started="typescript",
        )
