"""How the go command carries out moves."""

import posixpath
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from depbump.api.editing import Command, Editor, Formatter, LockSummary, Move
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system.files import Files

from ..common.paths import folders_above
from .gomod import Directive, ModFile
from .readers import IN_WORKSPACE
from .versions import VERSIONS, owner, path_at
from .workspaces import Workspaces


def editor(files: Files) -> "GoEditor":
    return GoEditor(files)


class GoEditor(Workspaces, Editor):
    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        mod = self.files.parse(project.manifest, ModFile)
        edits = [edit for move in moves for edit in self._requirement(project, mod, move)]
        paths = {move.dependency.name: _new_path(move) for move in moves}
        if renames := {old: new for old, new in paths.items() if old != new}:
            modules = [*mod.requires, project.name]
            for path, line, column, package in self._mentions(project, mod, list(renames)):
                if (module := owner(package, modules)) in renames:
                    edits.append(Edit(path, line, column, module, renames[module]))
        return edits

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        mod = self.files.parse(project.manifest, ModFile)
        is_edited = bool(moves) or any(one.name not in mod.requires for one in project.dependencies)
        if not is_edited and not any(len(line.replacement) == 1 for line in mod.all("replace")):
            return []  # only a module that is replaced by a folder leaves its mark in this go.mod
        if is_edited and self._has_unused_requirement(project, mod):
            # Tidying would remove it. These two only add what is missing.
            modules = [_new_path(move) for move in moves]
            listing = "list", "-mod=mod", "-e", "-deps", "-test", "./..."
            commands = [_go(project, "mod", "download", *modules)] if moves else []
            commands.append(_go(project, *listing))
            commands = [replace(command, env={"GOWORK": "off"}) for command in commands]
        elif any(one.reason == IN_WORKSPACE for one in project.skipped):
            # Tidying ignores go.work, so it cannot find the siblings that only a workspace supplies.
            commands = [_go(project, "mod", "tidy", "-e")]
        else:
            commands = [_go(project, "mod", "tidy")]
        for folder in folders_above(project.manifest):
            if posixpath.join(folder, "vendor/modules.txt") in self.files:
                if posixpath.join(folder, "go.work") in self.files:
                    return [*commands, Command(argv=["go", "work", "vendor"], folder=folder)]
                if folder == project.root:
                    return [*commands, _go(project, "mod", "vendor")]
        return commands

    def move_indirect(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        requests = [f"{move.dependency.name}@{move.version}" for move in moves]
        return [_go(project, "get", *requests), *self.relock(project, moves)]

    def lock_files(self, project: Project) -> list[str]:
        return [project.manifest, posixpath.join(project.root, "go.sum")]

    def formatters(self, project: Project, root: str) -> list[Formatter]:
        return [Formatter(Command(argv=["gofmt", "-w"]), (".go",))]

    def toolchain(self, project: Project) -> dict[str, str]:
        mod = self.files.parse(project.manifest, ModFile)
        return {"go": mod.value("toolchain").removeprefix("go").replace("default", "") or mod.value("go")}

    def summarize(self, path: str) -> LockSummary:
        if not path.endswith("go.mod"):
            return LockSummary()
        mod = self.files.parse(path, ModFile)
        replaced = {line.values[0] for line in mod.all("replace")}
        lapsed = {name for name, version in mod.requires.items() if not mod.replace_line(name, version)}
        return LockSummary(
            overrides=set(map(VERSIONS.lineage, replaced - lapsed)),
            settings={verb: value for verb in ("go", "toolchain") if (value := mod.value(verb))},
        )

    def _requirement(self, project: Project, mod: ModFile, move: Move) -> Iterator[Edit]:
        name = move.dependency.name
        lines = [line for line in mod.all("require") if line.values[0] == name]
        if not lines:
            raise DepbumpError(f"{project.manifest} no longer requires {name}. Plan again.")
        path, required = _new_path(move), mod.requires[name]
        file, rule = self.replace_line(project.manifest, name, required)
        rule = rule if rule and rule.replacement[:-1] == [name] else None  # by a version of itself
        if rule:
            # The rule decides the version. Its left side names the required one, or none.
            arrow = rule.values.index("=>")
            left = [path, move.version if path != name else required][:arrow]
            yield from _reworded(file, rule, [*left, "=>", path, move.version])
        if not rule or path != name or (required == move.dependency.current and rule.values[1] == "=>"):
            for line in lines:
                yield from _reworded(project.manifest, line, [path, move.version])

    def _has_unused_requirement(self, project: Project, mod: ModFile) -> bool:
        direct = {line.values[0] for line in mod.all("require") if not line.indirect}
        mentions = self._mentions(project, mod, list(direct))
        return bool(direct - {owner(package, mod.requires) for *_, package in mentions})

    def _mentions(
        self, project: Project, mod: ModFile, modules: list[str]
    ) -> Iterator[tuple[str, int, int, str]]:
        """Yield each place that names a package: imports, `tool` lines and `go:generate` comments."""
        from .sources import GO_RUN, Source, module_files

        for tool in mod.all("tool"):
            yield project.manifest, tool.line, tool.words[0].column, tool.values[0]
        for path in module_files(self.files, project.root):
            # The go command ignores `testdata` folders.
            is_data = "testdata" in path.removeprefix(project.root).split("/")
            text = "" if is_data else self.files.text(path)
            if any(module in text for module in modules):
                for one in Source(path, text).imports:
                    yield path, one.line, one.column, one.path
                for run in GO_RUN.finditer(text):
                    yield path, text.count("\n", 0, run.start()) + 1, run.start(1) - run.start(), run[1]


def _reworded(path: str, line: Directive, words: list[str]) -> Iterator[Edit]:
    for word, new in zip(line.words, words, strict=True):
        if word.text != new:
            yield Edit(path, line.line, word.column, word.text, new)


def _new_path(move: Move) -> str:
    return path_at(move.dependency.name, move.version)


def _go(project: Project, *arguments: str) -> Command:
    return Command(argv=["go", *arguments], folder=project.root)
