"""Moves the tag or the commit after the `@` of each `uses:`."""

from collections.abc import Sequence

from depbump.api.editing import Editor, Move
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system.files import Files

from ..common.git import refs
from .workflows import Workflow


class WorkflowEditor(Editor):
    def __init__(self, files: Files) -> None:
        self.files = files

    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        workflow = Workflow(self.files, project.manifest)
        return list(refs.edits([call.ref for call in workflow.calls], moves, workflow.lines))


editor = WorkflowEditor
