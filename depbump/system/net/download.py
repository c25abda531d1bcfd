"""The bytes of one published archive: whole and checked against its hash, or block by block."""

import base64
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable

from depbump.records.errors import Refused, Unreachable
from depbump.records.registry import Artifact
from depbump.system.cache import Cache
from depbump.system.gzip_reader import BadStream
from depbump.system.net.http import Endpoint, Http, Reply, Request
from depbump.system.workers import once, parallel

LARGEST = 200 << 20
BLOCK = 256 << 10
WHOLE_UP_TO = 2 << 20
"""Below this, one request for it all beats several for its parts."""
DAMAGE = OSError, EOFError, ValueError, RuntimeError, zlib.error, BadStream, zipfile.BadZipFile
"""What the libraries raise for a broken archive."""


class Download:
    def __init__(self, http: Http, cache: Cache, artifact: Artifact, endpoint: Endpoint, label: str) -> None:
        self.http, self.cache = http, cache
        self.artifact, self.endpoint, self.label = artifact, endpoint, label
        self.key = artifact.digest or artifact.url
        self._whole: bytes | None = None
        self._place = self.key, artifact.url
        """Parts are not checked, so they are kept for the server that gave them alone."""
        self._parts: set[object] = {self.key, (self._place, "size")}

    def forget(self) -> None:
        """Drop bytes that proved to be wrong from the cache, where they would otherwise stay for good."""
        for key in self._parts.copy():
            self.cache.forget("archives", key)

    def whole(self) -> bytes:
        self._whole = self._whole or self.cache.read("archives", self.key) or self._keep(self._get({}).body)
        return self._whole

    def release(self) -> int:
        """Return the size, and leave the bytes to the cache's file if that is named by their hash."""
        if self.artifact.digest and (size := self.cache.size("archives", self.key)):
            return size
        size = len(self.whole())
        if self.artifact.digest and self.cache.part("archives", self.key, size - 1, 1):
            self._whole = None
        return size

    def part(self, start: int, size: int) -> bytes:
        """Return some of the bytes. If the cache has dropped them since, they are fetched again."""
        kept = None if self._whole else self.cache.part("archives", self.key, start, size)
        return self.whole()[start : start + size] if kept is None else kept

    @property
    def held(self) -> int:
        return len(self._whole or b"")

    def seekable(self) -> "Parts":
        """Return a file to seek in, which is read by range if it is large and its server allows that."""
        is_go = self.artifact.digest.startswith("h1:")  # go.sum can only vouch for all the files together
        is_kept = self.cache.part("archives", self.key, 0, 1)
        size = None if is_kept or is_go else self.artifact.size or self._size()
        if self._whole or not size or size <= WHOLE_UP_TO:
            return Parts(self, self.release())
        return Blocks(self, size)

    @once
    def block(self, start: int, end: int) -> bytes:
        self._parts.add((self._place, start, end))
        if not self._whole and (kept := self.cache.read("archives", (self._place, start, end))):
            return kept
        reply = None if self._whole else self._get({"range": f"bytes={start}-{end - 1}"})
        if reply and reply.status == 206:
            span = reply.headers.get("content-range", "")
            size = self.artifact.size or r"\d+"
            if len(reply.body) != end - start or not re.fullmatch(rf"bytes {start}-\d+/({size}|\*)", span):
                raise Unreachable(f"The archive of {self.label} arrived with a wrong part. Try again.")
            self.cache.write("archives", (self._place, start, end), reply.body)
            return reply.body
        self._whole = self._whole or (reply and self._keep(reply.body)) or b""
        return self._whole[start:end]

    def _size(self) -> int | None:
        """Ask for the first block: all of a small archive, and the size of a large one."""
        if known := self.cache.read("archives", (self._place, "size")):
            return int(known)
        reply = self._get({"range": f"bytes=0-{BLOCK - 1}"})
        total = reply.headers.get("content-range", "").rpartition("/")[2]
        if reply.status != 206 or total == str(len(reply.body)):
            self._whole = self._keep(reply.body)
        elif total.isdecimal():
            self.cache.write("archives", (self._place, "size"), total.encode())
            return int(total)
        return None

    def _get(self, headers: dict[str, str]) -> Reply:
        if "range" not in headers and (self.artifact.size or 0) > LARGEST:
            raise Refused(f"The archive of {self.label} is over the limit of {LARGEST >> 20} MB")
        headers = headers | {"accept-encoding": "identity"}
        request = Request(self.artifact.url, self.endpoint, headers=headers, limit=LARGEST)
        return self.http.send(request).check()

    def check(self, data: bytes) -> None:
        """Raise `Refused` unless these bytes have the archive's hash, if it has one that can be computed."""
        algorithm, _, expected = self.artifact.digest.partition(":")
        if algorithm == "h1":
            matches, witness = _zip_hash(data) == self.artifact.digest, "go.sum"
        elif algorithm in hashlib.algorithms_guaranteed and not algorithm.startswith("shake"):
            matches, witness = hashlib.new(algorithm, data).hexdigest() == expected.lower(), "its registry"
        else:
            return
        if not matches:
            self.forget()
            raise Refused(f"The archive of {self.label} does not match the hash that {witness} gives")

    def _keep(self, data: bytes) -> bytes:
        self.check(data)
        if data.startswith((b"PK", b"\x1f\x8b")):  # not a login page
            self.cache.write("archives", self.key, data)
        return data


def go_hash(digests: Iterable[tuple[str, str]]) -> str:
    """Return the hash that go.sum records for these files, each given by its name and its SHA-256."""
    listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(digests))
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


def _zip_hash(data: bytes) -> str:
    """Return a module zip's hash; "" if it is no zip, or larger than the 500 MB that Go allows."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(info.file_size for info in archive.filelist) > 500 << 20:
                return ""
            digests = []
            for info in archive.filelist:
                with archive.open(info) as member:
                    digest = hashlib.sha256()
                    while piece := member.read(1 << 20):
                        digest.update(piece)
                digests.append((info.filename, digest.hexdigest()))
            return go_hash(digests)
    except DAMAGE:
        return ""


class Parts(io.RawIOBase):
    """A download that `zipfile` can seek in, while its bytes stay in the cache's file."""

    def __init__(self, download: Download, size: int) -> None:
        self.download, self.size, self.position = download, size, 0

    @property
    def held(self) -> int:
        return self.download.held

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def read(self, size: int = -1) -> bytes:
        data = self.span(self.position, self.size if size < 0 else self.position + size)
        self.position += len(data)
        return data

    def span(self, start: int, end: int) -> bytes:
        return self.download.part(start, max(0, min(end, self.size) - start))


class Blocks(Parts):
    """A remote file that is fetched as it is read. Blocks count from the end, where a zip's index is."""

    def __init__(self, download: Download, size: int) -> None:
        super().__init__(download, size)
        self._loaded: dict[tuple[int, int], bytes] = {}

    @property
    def held(self) -> int:
        return BLOCK * len(self._loaded)

    def span(self, start: int, end: int) -> bytes:
        if end - start > LARGEST:
            raise Refused(f"The archive of {self.download.label} has a part over {LARGEST >> 20} MB")
        blocks = self._covering(start, end)
        data = b"".join(self._load(blocks))
        return data[start - blocks[0][0] : end - blocks[0][0]] if blocks else b""

    def prefetch(self, spans: Iterable[tuple[int, int]]) -> None:
        self._load(sorted({block for span in spans for block in self._covering(*span)}))

    def _load(self, blocks: list[tuple[int, int]]) -> list[bytes]:
        fresh = [block for block in blocks if block not in self._loaded]
        is_mostly_read = 2 * BLOCK * (len(self._loaded) + len(fresh)) > self.size
        if fresh and is_mostly_read and self.download.artifact.digest and self.size <= LARGEST:
            self._load_all()
        else:
            self._loaded.update(self._fetched(fresh))
        return [self._loaded[block] for block in blocks]

    def _load_all(self) -> None:
        """Fetch the rest too, which costs little by now, so that the whole can be checked."""
        every = self._covering(0, self.size)
        loaded = self._fetched([block for block in every if block not in self._loaded]) | self._loaded
        self.download.check(b"".join(loaded[block] for block in every))
        self._loaded = loaded

    def _fetched(self, blocks: list[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
        return dict(zip(blocks, parallel(lambda block: self.download.block(*block), blocks, 16), strict=True))

    def _covering(self, start: int, end: int) -> list[tuple[int, int]]:
        first = start - (start - self.size) % BLOCK
        return [(max(edge, 0), edge + BLOCK) for edge in range(first, min(end, self.size), BLOCK)]
