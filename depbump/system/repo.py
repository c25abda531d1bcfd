"""The user's repo on disk."""

import os
import re
import stat
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from pathlib import Path

import rignore

from depbump.records.errors import DepbumpError, Unreadable
from depbump.system import foreign, git
from depbump.system.cache import digest
from depbump.system.files import Files

LARGEST_FILE = 128 << 20
LARGEST_IGNORE_FILE = 1 << 20
DEEPEST_FOLDER = 200
REPORTS = "run.toml", "consolidated.md", "plan.json", "plan.md", "plan.html", "plan.sarif"
_JOURNAL = re.compile(r"schema = \d+\nfinished = \w+\nfiles = \[([^\]]*)\]")


def walk(
    top: Path, leave_out: Callable[[Path], bool], *, read_parents_ignores: bool, skip_ignored: bool = True
) -> Iterator[str]:
    """Yield the files and folders under `top`, by default without those that git ignores."""
    try:
        _check_ignore_file(str(top))
        entries = rignore.walk(
            top,
            ignore_hidden=False,
            require_git=False,
            read_ignore_files=False,
            read_git_ignore=skip_ignored,
            read_git_exclude=skip_ignored,
            read_global_git_ignore=False,
            read_parents_ignores=read_parents_ignores,
            should_exclude_entry=leave_out,
        )
        _look_ahead(str(top))
        for path in map(str, filter(None, entries)):
            if stat.S_ISDIR(os.lstat(path).st_mode):
                _look_ahead(path)
            yield path
    except OSError as error:
        raise DepbumpError(f"{error}. Make it readable, or add it to .gitignore.") from None


def _look_ahead(folder: str) -> None:
    """Check the folders within `folder`, since the walker reads even a skipped folder's .gitignore."""
    if folder.count(os.sep) > DEEPEST_FOLDER:
        raise Unreadable(folder, f"lies over {DEEPEST_FOLDER} folders deep. Add it to .gitignore.")
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            _check_ignore_file(entry.path)


def _check_ignore_file(folder: str) -> None:
    """Refuse a .gitignore that would be read for ever: a pipe, a device, or a link to an endless file."""
    path = os.path.join(folder, ".gitignore")
    if os.path.exists(path) and not os.path.isdir(path):
        least = int(os.path.islink(path))  # the system's endless files claim to be empty
        if not os.path.isfile(path) or not least <= os.path.getsize(path) <= LARGEST_IGNORE_FILE:
            raise Unreadable(
                path, f"is not a plain file of at most {LARGEST_IGNORE_FILE >> 20} MB. Replace it."
            )


class Repo(Files):
    """A folder on disk. `names` lists its own files: all that git tracks, and the rest unless ignored.

    What is installed, vendored or generated is not listed, but can still be read.
    """

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()
        if not self.root.is_dir():
            raise DepbumpError(f"{root} is not a folder. Give the folder of a repo.")
        self._on_disk: dict[str, str] = {}
        """The real names of files whose own are not valid text."""
        self._real_folder = cache(os.path.realpath)
        self._absent: list[str] = []

    @cached_property
    def names(self) -> Collection[str]:
        names = foreign.own_files(sorted(map(self._as_text, self._listed())), self)
        written = {one for name in names if name.endswith("run.toml") for one in self._output_of(name)}
        return dict.fromkeys(name for name in names if name not in written)

    @property
    def absent(self) -> Collection[str]:
        """The submodules that were not fetched, and the links to folders outside."""
        return self._absent if self.names else ()  # listing the files finds them

    def _listed(self) -> set[str]:
        checkout = next((one for one in (self.root, *self.root.parents) if (one / ".git").exists()), None)
        tracked = git.tracked(self.root) if checkout else []
        paths = walk(
            self.root,
            lambda path: foreign.is_installed(str(path)),
            read_parents_ignores=checkout not in (None, self.root),
            skip_ignored=tracked is not None,  # where git cannot say, any ignored file may be tracked
        )
        start = len(os.path.join(self.root, ""))
        names = {path[start:].replace(os.sep, "/") for path in paths}.union(tracked or [])
        files = {name for name in names if os.path.isfile(os.path.join(self.root, name))}
        submodules = set(tracked or []) - files  # git lists one that was fetched by its files
        absent = (name for name in names - files if self._is_absent(name, name in submodules))
        self._absent = sorted(map(self._as_text, absent))
        return files

    def _is_absent(self, name: str, is_tracked: bool) -> bool:
        path = os.path.join(self.root, name)
        if os.path.islink(path):
            return not (Path(os.path.realpath(path)).is_relative_to(self.root) or foreign.is_installed(path))
        return is_tracked and os.path.isdir(path) and not os.listdir(path)

    def _output_of(self, journal: str) -> list[str]:
        """Return what a run wrote beside its `run.toml`, as `--out` may name a folder that is not ignored."""
        try:
            listed = _JOURNAL.match(self.text(journal))
        except Unreadable:
            return []
        names = [*REPORTS, *re.findall(r'"([^"]+\.(?:md|json))"', listed[1])] if listed else []
        return [journal.removesuffix("run.toml") + name for name in names]

    def _as_text(self, name: str) -> str:
        text = name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
        if text != name:
            self._on_disk[text] = name
        return text

    def _path(self, name: str) -> str:
        # On Windows, even a look at `//host/share` would send the user's login to that host.
        return os.path.join(self.root, self._on_disk.get(name) or re.sub(r"^[/\\]{2,}", "/", name))

    def __contains__(self, name: str) -> bool:
        return os.path.isfile(self._path(name))

    def read(self, name: str) -> bytes:
        folder, last = os.path.split(self._path(name.replace("\0", " ")))
        if os.path.islink(path := os.path.join(self._real_folder(folder), last)):
            path = os.path.realpath(path)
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
        """A digest of the names and contents of the listed files, the same in every checkout."""
        return digest([(os.fsencode(name), self._checksum(name)) for name in (*self.names, *self.absent)])

    def _checksum(self, name: str) -> tuple[int, int]:
        try:
            with open(self._path(name), "rb") as file:
                size = os.fstat(file.fileno()).st_size
                return size, zlib.crc32(file.read(min(size, 32 << 20)))
        except OSError:
            return 0, 0
