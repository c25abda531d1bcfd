"""Reads the members of a zip or a gzipped tar, under caps on their size and number."""

import contextlib
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Protocol

from zlib_ng.zlib_ng import crc32

from depbump.records.errors import Refused, Unreachable, Unreadable
from depbump.system.gzip_reader import Gunzipped
from depbump.system.net.download import DAMAGE, Blocks, Download

MOST_FILES = 200_000
LARGEST_FILE = 32 << 20
LARGEST_TAR = 1 << 30
"""Unpacked."""
MOST_READ = 256 << 20
HELD = 4 << 20
"""A tar with no more text than this is held whole. Of a larger one, twice as much of what is read."""
LONGEST_HEADER = 64 << 10
READS_ALONE = 3
READ_AHEAD = 3 << 20
_NOT_TEXT = frozenset(
    "map png jpg jpeg gif ico svg webp pdf woff woff2 otf ttf eot mp3 mp4 node wasm so dll dylib exe a lib"
    " gz bz2 xz zip whl jar bin dat npy npz mo po csv ipynb".split()
)
_PAX_PATH = re.compile(rb"^\d++ path=(.*)$", re.MULTILINE)


class Contents(Protocol):
    @property
    def weight(self) -> int:
        """About how much memory it holds at rest."""

    @property
    def names(self) -> Collection[str]: ...

    def read(self, name: str) -> bytes: ...

    def checksum(self, name: str) -> tuple[int, int]: ...

    def prefetch(self, names: Iterable[str]) -> None: ...

    def rest(self) -> None:
        """Free what is held only for the reader that has just finished."""

    def shed(self) -> None:
        """Free all that can be had again without listing the files anew."""


def unpack(download: Download, root: str | None) -> Contents:
    is_zip = re.search(r"\.(whl|zip|egg)($|[?#])", download.artifact.url)
    try:
        contents = Zip(download, root) if is_zip else Tar(download, root)
    except DAMAGE:
        raise _damaged(download, "is damaged or is no archive") from None
    if not contents.names:  # it would read as a release that removed everything
        raise _damaged(download, "holds none of its files")
    return contents


def _damaged(download: Download, how: str) -> Unreachable:
    download.forget()
    return Unreachable(f"The archive of {download.label} {how}")


def _inside(path: str, root: str | None) -> str:
    """Return the path below the root; "" for a folder, or for a path that lies outside or climbs."""
    path = path.removeprefix("./")
    if root is not None and not path.startswith(root):
        return ""
    inner = path.partition("/")[2] if root is None else path[len(root) :]
    inner = inner.removeprefix("./")
    return "" if inner.endswith("/") or path.startswith("/") or "/../" in f"/{path}/" else inner


def _over(label: str, limit: str) -> Refused:
    return Refused(f"The archive of {label} is over the limit of {limit}")


class _Meter:
    """Caps how much is read of an archive, as that may stay in memory as syntax trees."""

    def __init__(self, label: str) -> None:
        self.label, self._total = label, 0
        self._seen: set[str] = set()

    def count(self, name: str, size: int) -> None:
        if name not in self._seen:
            self._total += size
        self._seen.add(name)
        if self._total > MOST_READ:
            raise _over(self.label, f"{MOST_READ >> 20} MB of text")


class Zip:
    """The files of a zip, which may be a remote one that is read by range."""

    def __init__(self, download: Download, root: str | None) -> None:
        self.download, self.label, self.file = download, download.label, download.seekable()
        self.meter = _Meter(self.label)
        self._reads: Counter[str] = Counter()
        self.zip = zipfile.ZipFile(self.file)
        if len(self.zip.filelist) > MOST_FILES:
            raise _over(self.label, f"{MOST_FILES:,} files")
        self.names = {name: info for info in self.zip.filelist if (name := _inside(info.filename, root))}

    @property
    def weight(self) -> int:
        return 600 * len(self.names) + self.file.held

    def read(self, name: str) -> bytes:
        info = self.names[name]
        if info.file_size > LARGEST_FILE or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise Unreadable(f"{self.label}: {name}", "is too large, or packed in an unusual way")
        self.meter.count(name, info.file_size)
        self.prefetch([name, *self._likely_next(name)])  # outside the zip's lock, so threads wait together
        try:
            with self.zip.open(info) as member:
                return member.read(info.file_size)
        except DAMAGE:
            raise _damaged(self.download, f"is damaged at {name}") from None

    def _likely_next(self, name: str) -> list[str]:
        """Return the files to read ahead. Each import is a round trip, so a few reads bring the rest."""
        ending = posixpath.splitext(name)[1]
        self._reads[ending] += 1
        if self._reads[ending] != READS_ALONE or not isinstance(self.file, Blocks):
            return []
        alike = [one for one in self.names if one.endswith(ending) and "/tests/" not in one]
        return alike if sum(self.names[one].compress_size for one in alike) <= READ_AHEAD else []

    def checksum(self, name: str) -> tuple[int, int]:
        return self.names[name].file_size, self.names[name].CRC

    def prefetch(self, names: Iterable[str]) -> None:
        if isinstance(self.file, Blocks):
            infos = [self.names[name] for name in names if self.names[name].compress_size <= LARGEST_FILE]
            self.file.prefetch(
                (info.header_offset, info.header_offset + 30 + len(info.filename) + info.compress_size)
                for info in infos
            )

    def rest(self) -> None:
        pass

    shed = rest


class Tar:
    """The files of a gzipped tar. A large one is read from the cache's file, and inflated again each time."""

    def __init__(self, download: Download, root: str | None) -> None:
        self.download, self.meter = download, _Meter(download.label)
        self.names: dict[str, tuple[int, int]] = {}
        self._offsets: dict[str, int] = {}
        """Where each text starts."""
        self._texts: dict[str, bytes] = {}
        self._held = 0
        self._stream, limit = Gunzipped(download.part), min(MOST_READ + 10 * download.release(), LARGEST_TAR)
        for count, (path, offset, size) in enumerate(_members(self._stream, download.label, limit)):
            if count >= MOST_FILES:
                raise _over(download.label, f"{MOST_FILES:,} files")
            if name := _inside(path, root):
                self.names[name] = size, id(self)  # a file that was not read must never equal another's
                if size <= LARGEST_FILE:
                    self._add(name, offset, size)
        if self._held > HELD:  # which of its texts will be read is not known yet
            self.shed()

    def _add(self, name: str, offset: int, size: int) -> None:
        is_text = "." not in name or name.rpartition(".")[2] not in _NOT_TEXT
        self._texts.pop(name, None)  # a later member replaces one of the same name
        if is_text:
            self._offsets[name] = offset
            self._held += size
        pieces: Iterable[bytes | memoryview] = self._stream.pieces(offset, size)
        if is_text and self._held <= HELD:
            self._texts[name] = self._stream.read(offset, size)
            pieces = [self._texts[name]]
        checksum, left = 0, size
        for piece in pieces:
            checksum, left = crc32(piece, checksum), left - len(piece)
        if left:
            raise EOFError
        self.names[name] = size, checksum

    @property
    def weight(self) -> int:
        return self._held + 350 * len(self.names) + self._stream.weight + self.download.held

    def rest(self) -> None:
        self._stream.rest()

    def shed(self) -> None:
        self._texts, self._held = {}, 0

    def read(self, name: str) -> bytes:
        if name not in self._offsets:
            raise Unreadable(f"{self.meter.label}: {name}", "is too large, or is not text")
        self.meter.count(name, size := self.names[name][0])
        if (data := self._texts.get(name)) is None:
            data = self._inflated(name, size)
            if self._held + size <= 2 * HELD:
                self._texts[name], self._held = data, self._held + size
        return data

    def _inflated(self, name: str, size: int) -> bytes:
        """Return a text from the cache's file, which may have come to harm since it was checked."""
        with contextlib.suppress(*DAMAGE):
            if crc32(data := self._stream.read(self._offsets[name], size)) == self.names[name][1]:
                return data
        raise _damaged(self.download, f"is damaged at {name}")

    def checksum(self, name: str) -> tuple[int, int]:
        return self.names[name]

    def prefetch(self, names: Iterable[str]) -> None:
        pass


def _members(stream: Gunzipped, label: str, limit: int) -> Iterator[tuple[str, int, int]]:
    """Yield each regular file's path, offset and size. `tarfile` takes ten times as long."""
    long_name, end = b"", 0
    while any(header := stream.read(end, 512)):
        size, kind = int(header[124:136].strip(b"\0 ") or b"0", 8), header[156:157]
        start, end = end + 512, end + 512 + size + -size % 512
        if size < 0 or end > limit:
            raise _over(label, f"{limit >> 20} MB unpacked")
        if len(header) < 512:
            raise EOFError
        if kind == b"x":
            path = _PAX_PATH.search(stream.read(start, min(size, LONGEST_HEADER)))
            long_name = path[1] if path else b""
        elif kind == b"L":
            long_name = stream.read(start, min(size, LONGEST_HEADER)).rstrip(b"\0")
        else:
            if kind in b"07\0":
                prefix = header[345:500].partition(b"\0")[0] if header[257:263] == b"ustar\0" else b""
                name = long_name or (prefix and prefix + b"/") + header[:100].partition(b"\0")[0]
                yield name.decode(errors="replace"), start, size
            long_name = b""
