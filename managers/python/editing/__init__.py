"""Carries out moves with pip, pip-tools, uv, Poetry, PDM or Pipenv."""

from collections.abc import Sequence

from depbump.api.editing import Command, Move
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system.files import Files

from ..readers.survey import Survey
from ..versions import admits
from . import checking, installing, locking, places


def editor(files: Files) -> "PythonEditor":
    return PythonEditor(files)


class PythonEditor:
    def __init__(self, files: Files) -> None:
        self.survey = Survey(files)

    def instructions(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        """Where the manifest must change, a tool's own command would restyle the line."""
        in_range = all(
            admits(range, move.version)
            for move in moves
            for range in (move.dependency.range, project.limits.get(move.dependency.name, ("", ""))[0])
        )
        if in_range and project.manager == "uv" and (project.lock or "").endswith(".lock"):
            return [locking.uv_lock(project, moves)]
        requests = dict.fromkeys(f"{move.dependency.name}@{move.version}" for move in moves)
        return [Command(argv=["depbump", "apply", *(word for one in requests for word in ("--only", one))])]

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        return sorted({edit for move in moves for edit in places.widen(self.survey, project, move)})

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        return locking.relock(self.survey, project, moves)

    def install(self, project: Project, scratch: str) -> list[Command]:
        return installing.install(self.survey, project, scratch)

    def environment(self, project: Project, scratch: str) -> dict[str, str]:
        return installing.environment(scratch)

    def checks(self, project: Project) -> list[Command]:
        return checking.checks(self.survey, project)
