"""A throwaway copy of the repo, in which tools and checks may do as they like."""

import contextlib
import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from depbump.api.editing import Command
from depbump.apply import git
from depbump.apply.edits import by_path, edited
from depbump.apply.masking import hide_settings
from depbump.apply.output import essence, label, readable
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.system import programs
from depbump.system.files import decode
from depbump.system.foreign import MARKS
from depbump.system.repo import Repo, walk

INSTALLED = frozenset(
    ".git .hg .svn .depbump node_modules __pycache__ __pypackages__ .tox .nox .pdm-plugins".split()
)
LARGEST_IGNORED = 16 << 20
"""An ignored file beside tracked ones may be a lock or a setting. A larger one is data."""


class Failed(DepbumpError):
    """A program ended with an error, or ran out of time."""

    def __init__(self, command: str, output: str) -> None:
        super().__init__(f"`{command}` failed:\n{essence(output)}")
        self.command, self.output = command, output


@contextlib.contextmanager
def throwaway(repo: Repo) -> Iterator["Copy"]:
    """Yield a copy of the repo, and remove it afterwards.

    Meanwhile a request to terminate acts like Ctrl-C, so that the tools are ended too.
    """
    requests = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    before = {number: signal.getsignal(number) for number in requests}
    try:
        for number in requests:
            if before[number] != signal.SIG_IGN:  # as under nohup
                signal.signal(number, signal.default_int_handler)
        with tempfile.TemporaryDirectory(prefix="depbump-", ignore_cleanup_errors=True) as folder:
            yield Copy(repo, Path(folder).resolve())
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Copy:
    """A copy of the whole repository (`top`), in which the planned folder is `root`."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        self.original_repo = repo
        self.source = git.top(repo.root)
        self.top = folder / "copy" / (self.source.name or "repo")
        self.root = self.top / repo.root.relative_to(self.source)
        self.scratch = folder / "scratch"
        """Room for environments."""
        self.scratch.mkdir()
        git.share_history(self.source, self.top)
        self.root.mkdir(parents=True, exist_ok=True)
        self._rewound: dict[str, bytes | None] = {}
        self._listings = _Listings(self.top)
        self._originals = {name: _stamp(self.source, name) for name in _worth_copying(self.source)}
        self._stamps = {name: self._bring(name) for name in self._originals}
        # A tool that fails may print the repo's settings, and its output goes into the plan.
        private = self._originals.keys() - set(git.tracked(self.source) or self.unignored())
        hide_settings(
            (self.top / name for name in self._originals), private=[self.top / name for name in private]
        )

    @property
    def repo(self) -> Repo:
        """Its files as they are now."""
        return _CopiedRepo(self.root, self.original_repo, self._listings)

    def _bring(self, name: str, is_restored: bool = False) -> tuple[int, int] | None:
        """Copy one file. A restored one is dated now, or Cargo and make would keep what they built before."""
        source, target = self.source / name, self.top / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if name in self._rewound:
            if (data := self._rewound[name]) is not None:
                target.write_bytes(data)
        elif source.is_symlink():
            place = Path(os.path.realpath(source))
            if place.is_relative_to(self.source):  # it must not lead back into the user's tree
                target.symlink_to(self.top / place.relative_to(self.source), source.is_dir())
            elif place.is_file():
                shutil.copy2(place, target)
            else:
                target.symlink_to(place, True)
        else:
            (shutil.copy if is_restored else shutil.copy2)(source, target)
        return _stamp(self.top, name)

    def changed(self) -> list[str]:
        """Return the files that were changed or removed, by their paths from the top."""
        return [name for name, stamp in self._stamps.items() if _stamp(self.top, name) != stamp]

    def unignored(self) -> set[str]:
        """Return the files and folders that git does not ignore."""
        return self._listings.unignored()

    def added(self) -> list[str]:
        return sorted(name for name in self.unignored() - self._stamps.keys() if (self.top / name).is_file())

    def original(self, name: str) -> bytes | None:
        """Return the repo's own file, which must still be as it was copied."""
        if name in self._stamps and _stamp(self.source, name) != self._originals[name]:
            raise DepbumpError(f"{name} was changed meanwhile, so nothing was applied. Try again.")
        return (self.source / name).read_bytes() if name in self._stamps else None

    def rewind(self, files: dict[str, bytes | None]) -> None:
        """Let these contents stand in for the repo's own from now on. None stands for no file."""
        self._rewound = files
        self._stamps |= {name: self._bring(name) for name in files}

    def reset(self) -> None:
        """Put every file back as it was copied. What was installed stays."""
        for name in self.added():
            (self.top / name).unlink()
        self._stamps |= {name: self._bring(name, is_restored=True) for name in self.changed()}

    def edit(self, edits: Iterable[Edit]) -> dict[Path, bytes | None]:
        """Make the edits, and return what the files held before.

        A file that is missing counts as empty.
        """
        repo, grouped = self.repo, by_path(edits)
        before = {path: repo.read(path) if path in repo else None for path in grouped}
        after = {path: edited(before[path] or b"", ours) for path, ours in grouped.items()}
        for path, data in after.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(data)
            if not data and any(edit.removes for edit in grouped[path]):
                (self.root / path).unlink()
        return {self.root / path: data for path, data in before.items()}

    def run(self, command: Command, timeout: float, env: Mapping[str, str] = {}) -> None:
        """Run the command in the copy. Raises `Failed`."""
        before = self.edit(command.edits)
        try:
            done = programs.run(command.argv, self.root / command.folder, {**env, **command.env}, timeout)
        except programs.TimedOut as error:
            raise Failed(
                label(command), f"{self._tidy(error.output)}\n{error} See `check-timeout`."
            ) from None
        finally:
            for path, data in before.items():
                if data is None:
                    path.unlink(missing_ok=True)
                else:
                    path.write_bytes(data)
        if done.returncode:
            raise Failed(label(command), self._tidy(done.stdout + b"\n" + done.stderr))

    def _tidy(self, output: bytes) -> str:
        return readable(
            decode(output).replace(f"{self.root}{os.sep}", "").replace(f"{self.scratch}{os.sep}", "")
        )


class _Listings:
    """Walks a tree again only if a folder's entries or an ignore file have changed, which is quick to see."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._folders: list[str] = []
        self._shape: object = None
        self._unignored: set[str] = set()
        self._own: set[str] | None = None

    def unignored(self) -> set[str]:
        if self._shape != self._current_shape():
            self._unignored, self._own = _listed(self._top), None
            self._folders = [name for name in ("", *self._unignored) if os.path.isdir(f"{self._top}/{name}")]
            self._shape = self._current_shape()
        return self._unignored

    def own(self, walk_again: Callable[[], set[str]]) -> set[str]:
        """Return the files of the planned folder."""
        self.unignored()
        if self._own is None:
            self._own = walk_again()
        return self._own

    def _current_shape(self) -> object:
        try:
            return [
                (os.listdir(f"{self._top}/{name}"), _stamp(self._top, f"{name}/.gitignore"))
                for name in self._folders
            ]
        except OSError:
            return object()


class _CopiedRepo(Repo):
    def __init__(self, root: Path, original: Repo, listings: _Listings) -> None:
        super().__init__(root)
        self._original, self._listings = original, listings

    @property
    def absent(self) -> Collection[str]:
        """The original's, as the copy has no empty folders."""
        return self._original.absent

    def _listed(self) -> set[str]:
        return self._listings.own(super()._listed)


def _stamp(top: Path, name: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(f"{top}/{name}")
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _is_installed(path: Path) -> bool:
    return path.name in INSTALLED or (os.path.isdir(path) and any((path / mark).exists() for mark in MARKS))


def _listed(top: Path) -> set[str]:
    """Return the files and folders that git tracks or does not ignore, without what is installed.

    They are kept as text, since a `Path` for each would cost a large repo more than all else.
    """
    start, paths = len(os.path.join(top, "")), walk(top, _is_installed, read_parents_ignores=False)
    return {path[start:].replace(os.sep, "/") for path in paths}.union(git.tracked(top)) - {""}


def _worth_copying(top: Path) -> list[str]:
    listed, found = _listed(top), set()
    for name in "", *listed:
        path = f"{top}/{name}"
        if os.path.isfile(path) or (name and os.path.islink(path)):
            found.add(name)
        elif os.path.isdir(path):
            for entry in os.scandir(path):
                beside = f"{name}/{entry.name}".lstrip("/")
                is_ignored = beside not in listed and entry.name not in INSTALLED
                if is_ignored and entry.is_file() and entry.stat().st_size <= LARGEST_IGNORED:
                    found.add(beside)
    return sorted(found)
