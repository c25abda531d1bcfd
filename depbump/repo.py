"""The user's repo on disk."""

import os
import zlib
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import rignore

from depbump.cache import digest
from depbump.errors import DepbumpError, Unreadable
from depbump.files import Files

LARGEST_FILE = 128 << 20
NOT_OURS = frozenset(
    ".git .hg .svn .depbump node_modules bower_components jspm_packages .yarn .pnpm-store .next .nuxt"
    " .svelte-kit site-packages __pycache__ __pypackages__ .tox .nox .eggs .mypy_cache .pytest_cache"
    " vendor _vendor vendored third_party third-party".split()
)
"""Folders of installed, generated or vendored code."""
MARKS = "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"


def _is_foreign(folder: str) -> bool:
    """An environment or a build cache, whatever its name."""
    return os.path.isdir(folder) and any(os.path.exists(f"{folder}/{mark}") for mark in MARKS)


class Repo(Files):
    """`names` leaves out what git ignores and what is not the repo's own code; those can still be read."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()
        if not self.root.is_dir():
            raise DepbumpError(f"{root} is not a folder. Give the folder of a repo.")

    @cached_property
    def names(self) -> Collection[str]:
        start = len(os.path.join(self.root, ""))
        walk = rignore.walk(
            self.root,
            ignore_hidden=False,
            require_git=False,
            read_ignore_files=False,
            read_global_git_ignore=False,
            read_parents_ignores=any((parent / ".git").exists() for parent in self.root.parents)
            and not (self.root / ".git").exists(),
            should_exclude_entry=lambda path: path.name in NOT_OURS or _is_foreign(str(path)),
        )
        try:
            paths = [path for path in map(str, walk) if os.path.isfile(path)]
        except OSError as error:
            raise DepbumpError(f"{error}. Make it readable, or add it to .gitignore.") from None
        return dict.fromkeys(sorted(path[start:].replace(os.sep, "/") for path in paths))

    def __contains__(self, name: str) -> bool:
        return os.path.isfile(os.path.join(self.root, name))

    def read(self, name: str) -> bytes:
        path = os.path.realpath(os.path.join(self.root, name))
        if not path.startswith(os.path.join(self.root, "")):
            raise Unreadable(name, "leads outside the repo. Run depbump on a folder that holds both.")
        try:
            if not os.path.isfile(path):
                raise Unreadable(name, "there is no such file. Restore it, or remove what refers to it.")
            if os.path.getsize(path) > LARGEST_FILE:
                raise Unreadable(name, f"is over the limit of {LARGEST_FILE >> 20} MB. Ignore or split it.")
            with open(path, "rb") as file:
                return file.read()
        except OSError as error:
            raise Unreadable(name, f"{error.strerror}. Make it readable.") from None

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any file does. It follows contents, so it holds across checkouts."""
        return digest([(os.fsencode(name), self._checksum(name)) for name in self.names])

    def _checksum(self, name: str) -> tuple[int, int]:
        try:
            with open(os.path.join(self.root, name), "rb") as file:
                size = os.fstat(file.fileno()).st_size
                return size, zlib.crc32(file.read(min(size, 32 << 20)))
        except OSError:
            return 0, 0
