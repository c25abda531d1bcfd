"""Carries out moves with pip, pip-tools, uv, Poetry, PDM or Pipenv."""

import sys
from collections.abc import Collection, Mapping, Sequence

from depbump.api.editing import Command, Editor, Formatter, LockSummary, Move, Override
from depbump.api.reading import Registry
from depbump.records.errors import Unreachable
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project
from depbump.system.files import Files

from .. import requirement
from ..readers.manifests import ManifestIndex
from ..versions import series
from . import compiling, locking, places, platforms, siblings, summaries, tools
from .declaring import declare
from .formatters import formatters


def editor(files: Files) -> "PythonEditor":
    return PythonEditor(files)


class PythonEditor(Editor):
    def __init__(self, files: Files) -> None:
        self.manifests = ManifestIndex(files)

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        return sorted({edit for move in moves for edit in places.widen(self.manifests, project, move)})

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        return locking.relock(self.manifests, project, moves)

    def move_indirect(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        return locking.relock(self.manifests, project, moves)

    def override(self, project: Project, name: str, version: str) -> str:
        if project.manager == "pdm":
            return f'`{name} = ">={version}"` under `[tool.pdm.resolution.overrides]`.'
        return (
            f'`override-dependencies = ["{name}>={version}"]` under `[tool.uv]`.'
            if project.manager == "uv"
            else ""
        )

    def overrides(self, project: Project) -> list[Override]:
        if not project.manifest.endswith("pyproject.toml"):
            return []
        document = self.manifests.document(top := self.manifests.workspace(project.manifest))
        lines = [line for line, _ in document.strings("tool", "uv", "override-dependencies")]
        for name, range in document.table("tool", "pdm", "resolution", "overrides").items():
            lines.append(f"{name}{'==' if str(range)[:1].isdigit() else ''}{range}")
        parsed = map(requirement.parse, lines)
        return [Override(one.name, one.range, top) for one in parsed if one and one.range and not one.marker]

    def declare(self, beside: Dependency, name: str, version: str) -> list[Edit]:
        return declare(self.manifests, beside, name, version)

    def has_types(self, package: Files) -> bool:
        marks = [path for path in package.names if path.split("/")[1:] == ["py.typed"]]
        return any("partial" not in package.text(path) for path in marks)

    def acts_when_installed(self, paths: Collection[str]) -> bool:
        return any(path.endswith(("-info/entry_points.txt", ".pth")) or ".data/" in path for path in paths)

    def lock_files(self, project: Project) -> list[str]:
        pip = self.manifests.pip
        if project.lock and project.lock not in pip.compiled:
            return [*self.manifests.locks(project.manifest), *locking.exports(self.manifests, project)]
        return sorted({*compiling.tied(pip, [project.manifest]), *siblings.beside(pip, project.manifest)})

    def repair(self, project: Project, before: Mapping[str, str], registry: Registry) -> dict[str, str]:
        def requires(name: str, version: str) -> dict[str, str] | None:
            try:
                return registry.relations(name, version).caps
            except Unreachable:
                return None

        manifests, repaired = self.manifests, {}
        for path in before.keys() & manifests.pip.compiled.keys():
            if (text := manifests.files.text(path)) != before[path]:
                declared = [
                    one
                    for name in manifests.pip.compiled[path]
                    for one in manifests.manifest(name).requirements
                ]
                python = manifests.pip.all[path].python
                minors = set(series(f"=={python}.*" if python else ""))
                conditional = {
                    one.name for one in declared if one.marker and minors & requirement.pythons(one.marker)
                }
                repaired[path] = platforms.restored(path, before[path], text, requires, conditional)
        return repaired

    def align(self, project: Project, before: Mapping[str, str]) -> list[Command]:
        behind = siblings.lagging(self.manifests.pip, before, project.manifest)
        return [
            compiling.recompile(
                self.manifests, path, project, [f"{name}=={pin}" for name, pin in behind[path].items()]
            )
            for path in compiling.upstream_first(self.manifests.pip, behind)
        ]

    def formatters(self, project: Project, root: str) -> list[Formatter]:
        return list(formatters(self.manifests, project, root))

    def toolchain(self, project: Project) -> dict[str, str]:
        minors = series(project.runtime) if project.runtime else ()
        minor = sys.version_info.minor if sys.version_info.minor in minors else min(minors, default=None)
        manager = "uv" if project.manager == "pylock" else project.manager
        runtime = {} if minor is None else {"python": f"3.{minor}"}
        if not project.lock:
            return runtime
        return runtime | {manager: tools.version_to_pin(self.manifests, project, manager)}

    def summarize(self, path: str) -> LockSummary:
        return summaries.summarize(self.manifests, path)
