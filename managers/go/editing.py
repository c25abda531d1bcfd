"""How the go command carries out moves."""

import posixpath
from collections.abc import Iterator, Sequence

from depbump.api.editing import Command, Move
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system.files import Files

from .gomod import ModFile
from .readers import IN_WORKSPACE, folders_above
from .versions import owner, path_at


def editor(files: Files) -> "GoEditor":
    return GoEditor(files)


class GoEditor:
    def __init__(self, files: Files) -> None:
        self.files = files

    def instructions(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """The go command cannot move imports to a new major's path, so that is left to `apply`."""
        renamed = [move for move in moves if _new_path(move) != move.dependency.name]
        wanted = [f"{move.dependency.name}@{move.version}" for move in moves if move not in renamed]
        only = [word for move in renamed for word in ("--only", f"{move.dependency.name}@{move.version}")]
        commands = [Command(argv=["depbump", "apply", *only])] if renamed else []
        if wanted:
            commands += [_go(project, "get", *wanted), *self.relock(project, moves)]
        return commands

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
        # Tidying ignores go.work, so it cannot find the siblings that only a workspace supplies.
        lenient = any(one.reason == IN_WORKSPACE for one in project.skipped)
        commands = [_go(project, "mod", "tidy", *["-e"] * lenient)]
        for folder in folders_above(project.manifest):
            if posixpath.join(folder, "vendor/modules.txt") in self.files:
                if posixpath.join(folder, "go.work") in self.files:
                    return [*commands, Command(argv=["go", "work", "vendor"], folder=folder)]
                if folder == project.root:
                    return [*commands, _go(project, "mod", "vendor")]
        return commands

    def install(self, project: Project, scratch: str) -> list[Command]:
        """Builds fetch what they need, into a cache whose entries never change."""
        return []

    def environment(self, project: Project, scratch: str) -> dict[str, str]:
        return {}

    def checks(self, project: Project) -> list[Command]:
        """It compiles every package, whether or not that has tests."""
        return [_go(project, "test", "./...")]

    def _requirement(self, project: Project, mod: ModFile, move: Move) -> Iterator[Edit]:
        name = move.dependency.name
        lines = [line for line in mod.all("require") if line.values[0] == name]
        if not lines:
            raise DepbumpError(f"{project.manifest} no longer requires {name}. Plan again.")
        for line in lines:
            for word, new in zip(line.words, (_new_path(move), move.version), strict=True):
                if word.text != new:
                    yield Edit(project.manifest, line.line, word.column, word.text, new)

    def _mentions(
        self, project: Project, mod: ModFile, modules: list[str]
    ) -> Iterator[tuple[str, int, int, str]]:
        """Each place that names a package: imports, `tool` lines and `go:generate` comments."""
        from .sources import GO_RUN, Source, module_files

        for tool in mod.all("tool"):
            yield project.manifest, tool.line, tool.words[0].column, tool.values[0]
        for path in module_files(self.files, project.root):
            text = self.files.text(path)
            if any(module in text for module in modules):
                for one in Source(path, text).imports:
                    yield path, one.line, one.column, one.path
                for run in GO_RUN.finditer(text):
                    yield path, text.count("\n", 0, run.start()) + 1, run.start(1) - run.start(), run[1]


def _new_path(move: Move) -> str:
    return path_at(move.dependency.name, move.version)


def _go(project: Project, *arguments: str) -> Command:
    return Command(argv=["go", *arguments], folder=project.root)
