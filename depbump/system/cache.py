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

from depbump.system import secrets

T = TypeVar("T")
NAMESPACE_PREFIX = "v1-"
_SECRET_MARK = b"\xc1depbump secret\xc1"
PAUSES = (0.01, 0.05, 0.2, 1) if os.name == "nt" else ()


def digest(*parts: Any) -> str:
    """Return a short, stable name for any records."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()[:32]


def write_atomically(path: Path, *pieces: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(pieces)
        put_in_place(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def put_in_place(draft: Path, path: Path) -> None:
    """Rename a file over another. Windows refuses while a virus scanner or another run has it open."""
    for pause in PAUSES:
        with contextlib.suppress(PermissionError):
            os.replace(draft, path)
            return
        time.sleep(pause)
    os.replace(draft, path)


class Cache:
    """Values in namespaces, one file each. Keys are hashed, so they may hold anything."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.folder, self.limit = folder, limit
        self.written = 0
        self._computing: dict[str, threading.Lock] = {}
        self.stamp = self._stamp()

    def read(self, namespace: str, key: Any) -> bytes | None:
        path = self._path(namespace, key)
        try:
            with open(path, "rb") as file:
                check, data = file.read(4), file.read()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # trimming drops what was used least recently
        return data if check == _checksum(data) else None

    def size(self, namespace: str, key: Any) -> int | None:
        """Return the size of a value that is there and whole, with little of it in memory at once."""
        path, checksum = self._path(namespace, key), 0
        with contextlib.suppress(OSError), open(path, "rb") as file:
            check = file.read(4)
            while piece := file.read(256 << 10):
                checksum = zlib.crc32(piece, checksum)
            with contextlib.suppress(OSError):
                os.utime(path)
            return file.tell() - 4 if check == checksum.to_bytes(4) else None
        return None

    def part(self, namespace: str, key: Any, start: int, size: int) -> bytes | None:
        """Return some bytes of a value that was written or checked already. They are not checked again."""
        try:
            with open(self._path(namespace, key), "rb", buffering=0) as file:
                file.seek(4 + start)
                return file.read(size)
        except OSError:
            return None

    def write(self, namespace: str, key: Any, data: bytes) -> None:
        self.written += len(data)
        with contextlib.suppress(OSError):
            write_atomically(Path(self._path(namespace, key)), _checksum(data), data)

    def forget(self, namespace: str, key: Any) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._path(namespace, key))

    def get(self, namespace: str, key: Any, kind: type[T]) -> T | None:
        """Return a record that this very code stored: other code may have derived it differently."""
        data = self.read(namespace, (self.stamp, key))
        if data and _SECRET_MARK in data:
            for secret, stand_in in _stand_ins():
                data = data.replace(stand_in, secret)
        return None if data is None or _SECRET_MARK in data else msgspec.msgpack.decode(data, type=kind)

    def put(self, namespace: str, key: Any, value: Any) -> None:
        """Store a record. Each secret in it is left out, so only a run that knows them can read it back."""
        data = msgspec.msgpack.encode(value)
        for secret, stand_in in _stand_ins():
            data = data.replace(secret, stand_in)
        self.write(namespace, (self.stamp, key), data)

    def remember(self, namespace: str, key: Any, kind: type[T], compute: Callable[[], T]) -> T:
        """Return a result that follows from its key alone, computing it once. A failure is not stored."""
        if (value := self.get(namespace, key, kind)) is not None:
            return value
        with self._computing.setdefault(self._path(namespace, key), threading.Lock()):
            if (value := self.get(namespace, key, kind)) is None:
                self.put(namespace, key, value := compute())
        return value

    def entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        """Yield the files of our own namespaces alone, so that a shared folder loses nothing else."""
        for path in self.folder.glob(f"{NAMESPACE_PREFIX}*/*"):
            with contextlib.suppress(OSError):
                yield path, path.stat()

    def trim(self, limit: int) -> None:
        kept = 0
        for path, status in sorted(self.entries(), key=lambda entry: -entry[1].st_mtime):
            kept += status.st_size
            if kept > limit:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _path(self, namespace: str, key: Any) -> str:
        return f"{self.folder}/{NAMESPACE_PREFIX}{namespace}/{digest(key)}"

    def _stamp(self) -> bytes:
        """Return a value that changes with depbump's source, as installs from git share one version number.

        It follows contents, since an Action installs anew in every run; they are read once an install.
        """
        sources = _sources()
        if not (stamp := self.read("stamps", sources)):
            stamp = b"%d" % sum(zlib.crc32(Path(os.fsdecode(path)).read_bytes()) for path, _, _ in sources)
            self.write("stamps", sources, stamp)
        return stamp


def _stand_ins() -> Iterator[tuple[bytes, bytes]]:
    """Yield each known secret with what takes its place on disk. Registries repeat tokens in their links."""
    for secret in map(os.fsencode, secrets.known()):
        if secret not in _SECRET_MARK:
            yield secret, _SECRET_MARK + hashlib.sha256(secret).digest()[:12]


def _checksum(data: bytes) -> bytes:
    """Return a checksum that is not zero for no data, as a crash can leave a file of zeros."""
    return (zlib.crc32(data) if data else 1).to_bytes(4)


@functools.cache
def _sources() -> list[tuple[bytes, int, int]]:
    """Return the path, size and time of each of depbump's modules."""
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
