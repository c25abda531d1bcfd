"""Clues to the language version of a project that declares none. No program is run to find them."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from depbump.records.errors import Unreadable
from depbump.system.files import Files

WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")


def oldest_in_workflows(files: Files, language: str) -> tuple[str, str] | None:
    """Return the oldest version of a language that a GitHub workflow sets up, and that workflow."""
    setting = re.compile(rf"(?im)^[ \t-]*{language}(?:[-_]?versions?)?:(.*(?:\n[ \t]*- ['\"]?\d.*)*)")
    found = []
    for path in filter(WORKFLOW.fullmatch, files.names):
        with contextlib.suppress(Unreadable):
            for value in setting.findall(re.sub(r"#.*", "", files.text(path))):
                for version in re.findall(r"(?<![\w.>=/-])v?(\d{1,3}(?:\.\d{1,3}){0,2})(?![\w-])", value):
                    found.append((tuple(map(int, version.split("."))), version, path))
    return min(found)[1:] if found else None


def on_path(*names: str) -> Iterator[Path]:
    """Yield the real file of the first program on PATH that has one of these names."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for name in names:
            if os.path.isfile(path := Path(folder, name)):
                yield path.resolve()
                return


def text_of(path: Path) -> str:
    """Return the start of a file of an installed toolchain; "" if there is none."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open(errors="replace") as file:
                return file.read(1 << 16)
    return ""
