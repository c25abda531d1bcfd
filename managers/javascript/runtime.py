"""The Node that a project which declares none seems to run on."""

import re

from depbump.records.project import Project, Runtime
from depbump.system.files import Files

from ..common.runtimes import oldest_in_workflows, on_path, text_of


def likely_runtime(files: Files, project: Project) -> Runtime | None:
    """Return the oldest Node of the repo's workflows, or else the one on PATH."""
    if found := oldest_in_workflows(files, "node"):
        return Runtime(found[0], f"{found[1]} runs")
    for program in on_path("node"):
        header = text_of(program.parent.parent / "include/node/node_version.h")
        if numbers := re.findall(r"#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)", header):
            return Runtime(".".join(numbers), "the Node on PATH is")
    return None
