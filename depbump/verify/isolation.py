"""Keeps what runs in a copy from reaching back into the user's own tree, or into an earlier trial."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from depbump.apply.copy import Copy
from depbump.system import programs

_PATH = re.compile(r"""(?<![\w.~}$)])(?:[A-Za-z]:\\|/(?!/))[^\s"'=:;,|&<>()]*""")
"""A full path inside a longer text, such as an option or a line of shell."""


def redirected(text: str, copy: Copy) -> str:
    """Return the text with each full path into the user's tree turned into one into the copy."""

    def moved(path: str) -> str:
        real = Path(os.path.realpath(path))
        # It may be spelled through a link, and a link inside the tree may lead on to somewhere else.
        spellings = real, Path(os.path.abspath(path))
        inside = next((one for one in spellings if one.is_relative_to(copy.source)), None)
        if inside is None or inside.is_relative_to(copy.scratch.parent):
            return path
        return str(copy.top / inside.relative_to(copy.source))

    whole = [moved(part) if os.path.isabs(part) else part for part in text.split(os.pathsep)]
    return _PATH.sub(lambda path: moved(path[0]), os.pathsep.join(whole))


def variables(copy: Copy, changes: Iterable[Mapping[str, str | None]]) -> dict[str, str]:
    """Return the whole environment for a program in the copy. The `PATH` of a change goes first."""
    values: dict[str, str | None] = {**programs.environment(), "CI": "true", "NO_COLOR": "1"}
    values |= dict.fromkeys(["PWD", "FORCE_COLOR"])
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    for change in changes:
        values |= change
        folders[:0] = filter(None, (change.get("PATH") or "").split(os.pathsep))
    found = {name: redirected(value, copy) for name, value in values.items() if value is not None}
    return found | {
        "PATH": os.pathsep.join(one for folder in folders for one in _search_folders(folder, copy))
    }


def _search_folders(folder: str, copy: Copy) -> list[str]:
    """Return a PATH folder's counterpart in the copy. One that is not copied may hold the installers."""
    moved = redirected(folder, copy)
    return [moved] if os.path.isdir(moved) else list(dict.fromkeys([moved, folder]))


class Cleaner:
    """Takes a copy back to its start, ignored files included: a tool's cache could hide a failure."""

    def __init__(self, copy: Copy) -> None:
        self._copy = copy
        self._start = {
            os.path.join(folder, name)
            for folder, folders, files in os.walk(copy.top)
            for name in folders + files
        }

    def clean(self) -> None:
        for folder, folders, files in os.walk(self._copy.top):
            for name in [*folders, *files]:
                path = os.path.join(folder, name)
                if path in self._start:
                    continue
                if os.path.isdir(path) and not os.path.islink(path):
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    os.unlink(path)
            folders[:] = [name for name in folders if name != ".git"]
        restored = self._copy.changed()
        self._copy.reset()
        for name in restored:  # with its old date, a compiler would keep what it built from the edited file
            if (self._copy.top / name).is_file():
                os.utime(self._copy.top / name)
