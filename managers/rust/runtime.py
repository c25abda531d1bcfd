"""The Rust that a project which declares none seems to build with."""

import re
from contextlib import suppress

from depbump.records.errors import Unreadable
from depbump.records.project import Project, Runtime
from depbump.system.files import Files

from ..common.runtimes import WORKFLOW

_PINNED = re.compile(
    r"(?im)^[^#\n]*\b(?:rust-toolchain@|(?:toolchain|rust|msrv|rust[-_]version):[^#\n]*?)\b1\.(\d\d+)\b"
)


def likely_runtime(files: Files, project: Project) -> Runtime | None:
    """Return the oldest numbered toolchain of the repo's workflows."""
    found = []
    for path in filter(WORKFLOW.fullmatch, files.names):
        with suppress(Unreadable):
            found += [(int(minor), path) for minor in _PINNED.findall(files.text(path))]
    return Runtime(f"1.{min(found)[0]}", f"{min(found)[1]} runs") if found else None
