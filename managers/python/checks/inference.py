"""Asks ty, a fast type checker, for names and arguments that no longer fit. It needs no annotations."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from depbump.api.checking import CheckCommand, Diagnostic, Recording
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.records.project import Project
from depbump.system.repo import Repo

from ..editing.interpreters import fetched
from .installing import python_of
from .lines import WatchedFile, is_of_build

REQUIREMENT = "ty>=1.5,<2"
_RULES = (
    "import-not-found missing-module-member missing-attribute unknown-argument missing-argument"
    " too-many-positional-arguments"
).split()
"""Its other rules are about types alone, and also fire where a package has only changed its annotations."""
_ERROR = re.compile(rf"(?m)^(.+?):(\d+):\d+: error\[({'|'.join(_RULES)})\] (.*)")


def check(project: Project, scratch: Path) -> CheckCommand | None:
    """Return the command that runs ty, or None if it is neither installed nor can be fetched."""
    installed = shutil.which("ty")
    if not (program := [installed] if installed else fetched(REQUIREMENT, "ty", sys.executable)):
        return None
    index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("PIP_INDEX_URL")
    return CheckCommand(
        argv=[
            *program,
            "check",
            "--python",
            python_of(scratch),
            "--output-format=concise",
            "--exit-zero",
            ".",
        ],
        folder=project.root,
        env={"UV_DEFAULT_INDEX": index} if index else {},
        role="inference",
        title="ty check",
        is_added=True,
    )


def doubts(recording: Recording, output: str) -> Iterator[Diagnostic]:
    """Yield ty's errors, except where the code is ready for a name to be missing."""
    repo, files = Repo(recording.root / recording.project.root), dict[str, WatchedFile]()
    for path, line, rule, message in _ERROR.findall(output):
        names = re.findall(r"`([^`]*)`", message) or [""]
        if is_of_build(path, names[-1]):
            continue
        with contextlib.suppress(Unreadable):
            file = files.get(path) or files.setdefault(path, WatchedFile(repo.text(path)))
            if "None" not in names and " union " not in message and not file.is_guarded(int(line)):
                name = names[0 if "argument" in rule else -1]  # the types in a message change with a release
                yield Diagnostic(f"{path} {rule} {name}", message, [Site(path, int(line))])
