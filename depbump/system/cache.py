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
        self.stamp = self._stamp()

    def read(self, shelf: str, key: Any) -> bytes | None:
        path = self._path(shelf, key)
        try:
            with open(path, "rb") as file:
                check, data = file.read(4), file.read()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # trimming drops what was used least recently
        return data if check == _checksum(data) else None

    def write(self, shelf: str, key: Any, data: bytes) -> None:
        self.written += len(data)
        with contextlib.suppress(OSError):
            write_atomically(Path(self._path(shelf, key)), _checksum(data) + data)

    def forget(self, shelf: str, key: Any) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._path(shelf, key))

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

    def _path(self, shelf: str, key: Any) -> str:
        return f"{self.folder}/{SHELF_PREFIX}{shelf}/{digest(key)}"

    def _stamp(self) -> bytes:
        """Changes with depbump's own source, as installs from git share one version number.

        It follows contents, since an Action installs anew in every run; they are read once an install.
        """
        sources = _sources()
        if not (stamp := self.read("stamps", sources)):
            stamp = b"%d" % sum(zlib.crc32(Path(os.fsdecode(path)).read_bytes()) for path, _, _ in sources)
            self.write("stamps", sources, stamp)
        return stamp


def _checksum(data: bytes) -> bytes:
    """Never zero for nothing, as a crash can leave a file of zeros."""
    return (zlib.crc32(data) if data else 1).to_bytes(4)


@functools.cache
def _sources() -> list[tuple[bytes, int, int]]:
    """The path, size and time of each of depbump's modules."""
    packages = map(import_module, ("depbump", "depbump.managers", "depbump.reports"))
    folders = sorted(os.fsencode(folder) for package in packages for folder in package.__path__)
    found = []
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith(b".py"):
                found.append((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
            elif entry.is_dir() and entry.name != b"__pycache__" and entry.path not in folders:
                folders.append(entry.path)
    return found
