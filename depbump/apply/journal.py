"""Writes several files of the repo, all or none, even if the process is killed between two."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from depbump.api.context import Context
from depbump.records.errors import DepbumpError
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


class Journal:
    """It lies beside the cache, not in the repo: a repo must not be able to bring one along."""

    def __init__(self, context: Context, repo: Repo) -> None:
        self.path = context.cache.folder / "journals" / digest(os.fsencode(repo.root))

    @contextlib.contextmanager
    def exclusively(self) -> Iterator[None]:
        """One run at a time. SQLite's file lock works on every system, and ends with its process."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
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
                raise DepbumpError(
                    f"{self.path}.lock: {error}. Remove it, or set DEPBUMP_CACHE_DIR."
                ) from None
            self._roll_back()
            yield

    def commit(self, changes: list[FileChange]) -> None:
        for change in changes:
            if contents(Path(change.path)) != change.old:
                raise DepbumpError(f"{change.path} was changed meanwhile, so nothing was applied. Try again.")
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _put(self.path, msgspec.msgpack.encode(changes))
        try:
            for change in changes:
                _put(Path(change.path), change.new)
        except BaseException:
            self._undo(changes)
            raise
        self.path.unlink()

    def recover(self) -> None:
        """The journal of a run that is still at work stays."""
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
        """A file that somebody has changed since is theirs, and stays."""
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
