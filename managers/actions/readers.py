"""Reads each workflow and each composite action as a project."""

from collections.abc import Iterator, Sequence

from depbump.records.errors import Unreadable
from depbump.records.project import Problem, Project, Skipped
from depbump.system.files import Files
from depbump.system.secrets import mask_addresses

from ..common.git.refs import declare
from .workflows import Workflow

NAME = "github-actions"


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    for path in (path for path in candidates if "{{" not in path):  # a template of a project is none yet
        try:
            workflow = Workflow(files, path)
        except Unreadable as error:
            yield Problem(error.path, error.reason)
            continue
        # They all have one root, so that an action moves in one step in every file.
        project = Project(ecosystem=NAME, manager=NAME, manifest=path, root="")
        declare(project, (call.ref for call in workflow.calls), workflow.lines)
        for uses in dict.fromkeys(workflow.others):
            project.skipped.append(Skipped(mask_addresses(uses)[:100], path, "not written as OWNER/REPO@REF"))
        if project.dependencies or project.skipped:
            yield project
