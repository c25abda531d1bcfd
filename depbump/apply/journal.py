"""Writes several files of the repo, all or none, even if the process is killed between two."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.system.cache import digest, put_in_place
from depbump.system.console import say
from depbump.system.repo import Repo


class FileChange(Struct):
    path: str
    """Absolute."""
    old: bytes | None
    new: bytes | None
    """None where there is no file."""


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


class Undo(Struct):
    """What `apply` did to get the repo to its present state, so that `verify` can start from before that."""

    changes: list[FileChange] = []
    fixes: dict[str, list[Edit]] = {}
    """By the id of a group's first upgrade."""
    fingerprint: str = ""
    """That of the repo once the changes were made."""


def state_folder() -> Path:
    """Return a private folder for data that holds the repo's code.

    It is not the cache, which CI saves and shares, and not in the repo, which could bring such data along.
    """
    home = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    usual = Path(home or os.path.expanduser("~/.local/state"), "depbump-state")
    user = os.getuid() if hasattr(os, "getuid") else 0
    for folder in usual, Path(tempfile.gettempdir(), f"depbump-state-{user}"):  # a container may have no home
        with contextlib.suppress(OSError):
            if folder.is_absolute():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if folder.lstat().st_uid == user and os.access(folder, os.W_OK):
                    return folder
    raise DepbumpError(f"{usual} cannot be written. Set XDG_STATE_HOME to a folder of yours.")


class Journal:
    """Writes a repo's files, and keeps what it takes to put them back."""

    def __init__(self, repo: Repo) -> None:
        self.path = state_folder() / digest(os.fsencode(repo.root))
        self.written: list[FileChange] = []
        """The changes that this object has made, and that stand."""

    @contextlib.contextmanager
    def exclusively(self) -> Iterator[None]:
        """Keep other runs out meanwhile. SQLite's lock works on every system, and ends with its process."""
        with contextlib.ExitStack() as stack:
            try:
                lock = stack.enter_context(
                    contextlib.closing(sqlite3.connect(f"{self.path}.lock", timeout=0))
                )
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
            except sqlite3.Error as error:
                if error.sqlite_errorname == "SQLITE_BUSY":
                    raise DepbumpError(
                        "Another `depbump apply` is at work in this repo. Try again when it has ended."
                    ) from None
                raise DepbumpError(f"{self.path}.lock: {error}. Remove it, or set XDG_STATE_HOME.") from None
            self._roll_back()
            yield

    def commit(self, changes: list[FileChange]) -> None:
        """Write all of the changes, or none."""
        for change in changes:
            if contents(Path(change.path)) != change.old:
                raise DepbumpError(f"{change.path} was changed meanwhile, so nothing was applied. Try again.")
        _put(self.path, msgspec.msgpack.encode(changes))
        try:
            for change in changes:
                _put(Path(change.path), change.new)
        except BaseException:
            self._undo(changes)
            raise
        self.written += changes
        self.path.unlink()

    def remember(self, undo: Undo) -> None:
        _put(self.path.with_suffix(".undo"), msgspec.msgpack.encode(undo))

    def undo(self, fingerprint: str) -> Undo | None:
        """Return the way back from the state with this fingerprint, if it is the last one remembered."""
        with contextlib.suppress(OSError, msgspec.DecodeError):
            undo = msgspec.msgpack.decode(self.path.with_suffix(".undo").read_bytes(), type=Undo)
            return undo if undo.fingerprint == fingerprint else None
        return None

    def recover(self) -> None:
        """Put back what a killed run left half written. A run that is still at work is left alone."""
        if self.path.is_file():
            with self.exclusively():
                pass

    def _roll_back(self) -> None:
        if self.path.is_file():
            try:
                self._undo(msgspec.msgpack.decode(self.path.read_bytes(), type=list[FileChange]))
            except msgspec.DecodeError:
                raise DepbumpError(
                    f"An earlier `depbump apply` was cut short, and its journal {self.path} is damaged. "
                    "Look at `git status`, then remove the journal."
                ) from None
            say("An earlier `depbump apply` was cut short. Its files were put back as they were.")

    def _undo(self, changes: list[FileChange]) -> None:
        """Put the files back, except those that somebody has changed since."""
        for change in changes:
            path = Path(change.path)
            _draft(path).unlink(missing_ok=True)
            if contents(path) == change.new:
                _put(path, change.old)
        self.path.unlink()


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.depbump")


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft(path)
    draft.unlink(missing_ok=True)
    with draft.open("xb") as file:
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    put_in_place(draft, path)
