"""Reads the members of a zip or a gzipped tar, under caps on their size and number."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from typing import IO, Protocol

from depbump.errors import Refused, Unreachable, Unreadable
from depbump.net.download import Blocks, Download

MOST_FILES = 200_000
LARGEST_FILE = 32 << 20
LARGEST_TAR = 1 << 30
"""Unpacked."""
MOST_HELD = 256 << 20
_NOT_TEXT = re.compile(
    r"\.(map|png|jpe?g|gif|ico|svg|webp|pdf|woff2?|[ot]tf|eot|mp[34]|node|wasm|so|dll|dylib|exe|a|lib"
    r"|gz|bz2|xz|zip|whl|jar|bin|dat|np[yz]|[mp]o|csv|ipynb)$"
)
_PAX_PATH = re.compile(rb"^\d++ path=(.*)$", re.MULTILINE)
_DAMAGE = OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile


class Contents(Protocol):
    weight: int
    """About how much memory it holds."""

    @property
    def names(self) -> Collection[str]: ...

    def read(self, name: str) -> bytes: ...

    def checksum(self, name: str) -> tuple[int, int]: ...

    def prefetch(self, names: Iterable[str]) -> None: ...


def unpack(download: Download, root: str | None) -> Contents:
    is_zip = re.search(r"\.(whl|zip|egg)($|[?#])", download.artifact.url)
    try:
        contents = Zip(download, root) if is_zip else Tar(download, root)
    except _DAMAGE:
        raise _damaged(download, "is damaged or is no archive") from None
    if not contents.names:  # it would read as a release that removed everything
        raise _damaged(download, "holds none of its files")
    return contents


def _damaged(download: Download, how: str) -> Unreachable:
    download.forget()
    return Unreachable(f"The archive of {download.label} {how}")


def _inside(path: str, root: str | None) -> str:
    """The path below the root; "" for a folder, or for a path that lies outside or climbs."""
    path = path.removeprefix("./")
    inner = path.partition("/")[2] if root is None else path[len(root) :] * path.startswith(root)
    inner = inner.removeprefix("./")
    return "" if inner.endswith("/") or path.startswith("/") or ".." in path.split("/") else inner


def _over(label: str, limit: str) -> Refused:
    return Refused(f"The archive of {label} is over the limit of {limit}")


class Zip:
    def __init__(self, download: Download, root: str | None) -> None:
        self.download, self.label, self.file = download, download.label, download.seekable()
        self._read: set[str] = set()
        self._unpacked = 0
        self.zip = zipfile.ZipFile(self.file)
        if len(self.zip.filelist) > MOST_FILES:
            raise _over(self.label, f"{MOST_FILES:,} files")
        self.names = {name: info for info in self.zip.filelist if (name := _inside(info.filename, root))}
        self.weight = 600 * len(self.names) + min(self.file.seek(0, io.SEEK_END), 4 << 20)

    def read(self, name: str) -> bytes:
        info = self.names[name]
        if info.file_size > LARGEST_FILE or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise Unreadable(f"{self.label}: {name}", "is too large, or packed in an unusual way")
        self._unpacked += info.file_size * (name not in self._read)
        self._read.add(name)
        if self._unpacked > MOST_HELD:
            raise _over(self.label, f"{MOST_HELD >> 20} MB of text")
        self.prefetch([name])  # outside the zip's lock, so that threads wait for the network together
        try:
            with self.zip.open(info) as member:
                return member.read(info.file_size)
        except _DAMAGE:
            raise _damaged(self.download, f"is damaged at {name}") from None

    def checksum(self, name: str) -> tuple[int, int]:
        return self.names[name].file_size, self.names[name].CRC

    def prefetch(self, names: Iterable[str]) -> None:
        if isinstance(self.file, Blocks):
            infos = [self.names[name] for name in names if self.names[name].compress_size <= LARGEST_FILE]
            self.file.prefetch(
                (info.header_offset, info.header_offset + 30 + len(info.filename) + info.compress_size)
                for info in infos
            )


class Tar:
    """Holds the text files. The others keep their names and checksums."""

    def __init__(self, download: Download, root: str | None) -> None:
        self.label, self.weight = download.label, 0
        self.names: dict[str, tuple[int, int]] = {}
        self.texts: dict[str, bytes] = {}
        stream = io.BufferedReader(gzip.GzipFile(fileobj=io.BytesIO(download.whole())), 1 << 20)
        for count, (path, size, data) in enumerate(_members(stream, self.label)):
            if count >= MOST_FILES:
                raise _over(self.label, f"{MOST_FILES:,} files")
            if name := _inside(path, root):
                # A file that was not read must never equal another archive's.
                self.names[name] = size, id(self) if data is None else zlib.crc32(data)
                if data is not None and not _NOT_TEXT.search(name):
                    self.texts[name] = data
                    self.weight += size
            if self.weight > MOST_HELD:
                raise _over(self.label, f"{MOST_HELD >> 20} MB of text")

    def read(self, name: str) -> bytes:
        if name not in self.texts:
            raise Unreadable(f"{self.label}: {name}", "is too large, or is not text")
        return self.texts[name]

    def checksum(self, name: str) -> tuple[int, int]:
        return self.names[name]

    def prefetch(self, names: Iterable[str]) -> None:
        pass


def _members(stream: IO[bytes], label: str) -> Iterator[tuple[str, int, bytes | None]]:
    """Each regular file's path, size and content. `tarfile` spends ten times as long on other fields."""
    long_name, total = b"", 0
    while (header := stream.read(512)).strip(b"\0"):
        size, kind = int(header[124:136].strip(b"\0 ") or b"0", 8), header[156:157]
        padded = -size % 512 + size
        total += 512 + padded
        if size < 0 or total > LARGEST_TAR:
            raise _over(label, f"{LARGEST_TAR >> 20} MB unpacked")
        data = stream.read(size) if size <= LARGEST_FILE else None
        stream.seek(padded - len(data or b""), io.SEEK_CUR)
        if len(header) < 512 or (data is not None and len(data) < size):
            raise EOFError
        if kind == b"x":
            long_name = path[1] if (path := _PAX_PATH.search(data or b"")) else b""
        elif kind == b"L":
            long_name = (data or b"").rstrip(b"\0")
        else:
            if kind in b"07\0":
                prefix = header[345:500].partition(b"\0")[0] if header[257:263] == b"ustar\0" else b""
                name = long_name or (prefix and prefix + b"/") + header[:100].partition(b"\0")[0]
                yield name.decode(errors="replace"), size, data
            long_name = b""
