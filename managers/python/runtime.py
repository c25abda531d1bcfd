"""The Python that a project which declares none seems to run on."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from depbump.records.errors import Unreadable
from depbump.records.project import Project, Runtime
from depbump.system.files import Files

from ..common.paths import folders_above
from ..common.runtimes import oldest_in_workflows, on_path, text_of


def likely_runtime(files: Files, project: Project) -> Runtime | None:
    """Return the oldest Python of the repo's workflows, or else that of its environment or of PATH."""
    for text, source in _clues(files, project):
        if series := re.search(r"(?m)(?:^|^version\w* ?= ?|python|/)(3\.\d+)\b", text):
            return Runtime(f"=={series[1]}.*", source)
    return None


def _clues(files: Files, project: Project) -> Iterator[tuple[str, str]]:
    if found := oldest_in_workflows(files, "python"):
        yield found[0], f"{found[1]} runs"
    for folder in folders_above(project.manifest):
        for name in ".venv", "venv":
            with contextlib.suppress(Unreadable):
                if (path := posixpath.join(folder, name, "pyvenv.cfg")) in files:
                    yield files.text(path), f"{posixpath.dirname(path)} has"
    if active := os.environ.get("VIRTUAL_ENV"):
        yield text_of(Path(active, "pyvenv.cfg")), "the active environment has"
    for program in on_path("python3", "python"):
        yield program.name, "the Python on PATH is"
