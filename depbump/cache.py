"""The disk cache. It is disposable: whatever cannot be read or written is simply done again."""

import contextlib
import functools
import hashlib
import os
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
SHELF_PREFIX = "v1-"
PAUSES = (0.01, 0.05, 0.2, 1) if os.name == "nt" else ()


def digest(*parts: Any) -> str:
    """A short, stable name for any records."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()[:32]


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        draft.write_bytes(data)
        put_in_place(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def put_in_place(draft: Path, path: Path) -> None:
    """Windows refuses while anybody has the file open, as another run or a virus scanner briefly may."""
    for pause in PAUSES:
        with contextlib.suppress(PermissionError):
            os.replace(draft, path)
            return
        time.sleep(pause)
    os.replace(draft, path)


class Cache:
    """Values on named shelves, one file each. Keys are hashed, so they may hold anything."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.folder, self.limit = folder, limit
        self.written = 0
        self.stamp = _code_stamp()

    def read(self, shelf: str, key: Any) -> bytes | None:
        path = self._path(shelf, key)
        try:
            with path.open("rb") as file:
                check, data = file.read(4), file.read()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # trimming drops what was used least recently
        return data if check == _checksum(data) else None

    def write(self, shelf: str, key: Any, data: bytes) -> None:
        self.written += len(data)
        with contextlib.suppress(OSError):
            write_atomically(self._path(shelf, key), _checksum(data) + data)

    def forget(self, shelf: str, key: Any) -> None:
        with contextlib.suppress(OSError):
            self._path(shelf, key).unlink()

    def get(self, shelf: str, key: Any, kind: type[T]) -> T | None:
        """A record that this very code stored: other code may have derived it differently."""
        data = self.read(shelf, (self.stamp, key))
        return None if data is None else msgspec.msgpack.decode(data, type=kind)

    def put(self, shelf: str, key: Any, value: Any) -> None:
        self.write(shelf, (self.stamp, key), msgspec.msgpack.encode(value))

    def remember(self, shelf: str, key: Any, kind: type[T], compute: Callable[[], T]) -> T:
        """For a result that follows from its key alone. A failure is not stored."""
        value = self.get(shelf, key, kind)
        if value is None:
            value = compute()
            self.put(shelf, key, value)
        return value

    def entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        """Only our own shelves, so that a shared folder loses nothing else."""
        for path in self.folder.glob(f"{SHELF_PREFIX}*/*"):
            with contextlib.suppress(OSError):
                yield path, path.stat()

    def trim(self, limit: int) -> None:
        kept = 0
        for path, status in sorted(self.entries(), key=lambda entry: -entry[1].st_mtime):
            kept += status.st_size
            if kept > limit:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _path(self, shelf: str, key: Any) -> Path:
        return self.folder / f"{SHELF_PREFIX}{shelf}/{digest(key)}"


def _checksum(data: bytes) -> bytes:
    """Never zero for nothing, as a crash can leave a file of zeros."""
    return (zlib.crc32(data) if data else 1).to_bytes(4)


@functools.cache
def _code_stamp() -> int:
    """Changes with depbump's own source, as installs from git share one version number."""
    folders = {folder for name in ("depbump", "depbump.managers") for folder in import_module(name).__path__}
    stamp = 0
    for parent, _, names in (step for folder in folders for step in os.walk(folder)):
        for name in names:
            if name.endswith(".py"):
                with open(os.path.join(parent, name), "rb") as file:
                    stamp += zlib.crc32(file.read())
    return stamp
