"""The bytes of one published archive: whole and checked against its hash, or block by block."""

import hashlib
import io
import re
from collections.abc import Iterable

from depbump.records.errors import Refused, Unreachable
from depbump.records.registry import Artifact
from depbump.system.cache import Cache
from depbump.system.net.http import Endpoint, Http, Reply, Request
from depbump.system.workers import once, parallel

LARGEST = 200 << 20
BLOCK = 256 << 10
WHOLE_UP_TO = 2 << 20
"""Below this, one request for it all beats several for its parts."""


class Download:
    def __init__(self, http: Http, cache: Cache, artifact: Artifact, endpoint: Endpoint, label: str) -> None:
        self.http, self.cache = http, cache
        self.artifact, self.endpoint, self.label = artifact, endpoint, label
        self.key = artifact.digest or artifact.url
        self._whole: bytes | None = None
        self._parts: set[object] = {self.key, (self.key, "size")}

    def forget(self) -> None:
        """For bytes that proved to be no archive. With no hash to check, they would be kept for good."""
        for key in self._parts.copy():
            self.cache.forget("archives", key)

    def whole(self) -> bytes:
        self._whole = self._whole or self.cache.read("archives", self.key) or self._keep(self._get({}).body)
        return self._whole

    def seekable(self) -> "io.BytesIO | Blocks":
        """By range, if it is large and its server allows that."""
        self._whole = self.cache.read("archives", self.key)
        size = None if self._whole else self.artifact.size or self._size()
        if self._whole or not size or size <= WHOLE_UP_TO:
            return io.BytesIO(self.whole())
        return Blocks(self, size)

    @once
    def block(self, start: int, end: int) -> bytes:
        self._parts.add((self.key, start, end))
        if not self._whole and (kept := self.cache.read("archives", (self.key, start, end))):
            return kept
        reply = None if self._whole else self._get({"range": f"bytes={start}-{end - 1}"})
        if reply and reply.status == 206:
            span = reply.headers.get("content-range", "")
            size = self.artifact.size or r"\d+"
            if len(reply.body) != end - start or not re.fullmatch(rf"bytes {start}-\d+/({size}|\*)", span):
                raise Unreachable(f"The archive of {self.label} arrived with a wrong part. Try again.")
            self.cache.write("archives", (self.key, start, end), reply.body)
            return reply.body
        self._whole = self._whole or (reply and self._keep(reply.body)) or b""
        return self._whole[start:end]

    def _size(self) -> int | None:
        """Asks for the first block: all of a small archive, and the size of a large one."""
        if known := self.cache.read("archives", (self.key, "size")):
            return int(known)
        reply = self._get({"range": f"bytes=0-{BLOCK - 1}"})
        total = reply.headers.get("content-range", "").rpartition("/")[2]
        if reply.status != 206 or total == str(len(reply.body)):
            self._whole = self._keep(reply.body)
        elif total.isdecimal():
            self.cache.write("archives", (self.key, "size"), total.encode())
            return int(total)
        return None

    def _get(self, headers: dict[str, str]) -> Reply:
        if "range" not in headers and (self.artifact.size or 0) > LARGEST:
            raise Refused(f"The archive of {self.label} is over the limit of {LARGEST >> 20} MB")
        headers = headers | {"accept-encoding": "identity"}
        request = Request(self.artifact.url, self.endpoint, headers=headers, limit=LARGEST)
        return self.http.send(request).check()

    def _keep(self, data: bytes) -> bytes:
        algorithm, _, expected = self.artifact.digest.partition(":")
        checkable = algorithm in hashlib.algorithms_guaranteed and not algorithm.startswith("shake")
        if checkable and hashlib.new(algorithm, data).hexdigest() != expected.lower():
            raise Refused(f"The archive of {self.label} does not match the hash that its registry gives")
        if data.startswith((b"PK", b"\x1f\x8b")):  # not a login page
            self.cache.write("archives", self.key, data)
        return data


class Blocks(io.RawIOBase):
    """A remote file that `zipfile` can seek in. Blocks are counted from the end, where a zip's index is."""

    def __init__(self, download: Download, size: int) -> None:
        self.download, self.size, self.position = download, size, 0
        self._loaded: dict[tuple[int, int], bytes] = {}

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
        if end - start > LARGEST:
            raise Refused(f"The archive of {self.download.label} has a part over {LARGEST >> 20} MB")
        blocks = self._covering(start, end)
        data = b"".join(self._load(blocks))
        return data[start - blocks[0][0] : end - blocks[0][0]] if blocks else b""

    def prefetch(self, spans: Iterable[tuple[int, int]]) -> None:
        self._load(sorted({block for span in spans for block in self._covering(*span)}))

    def _load(self, blocks: list[tuple[int, int]]) -> list[bytes]:
        fresh = [block for block in blocks if block not in self._loaded]
        self._loaded.update(
            zip(fresh, parallel(lambda block: self.download.block(*block), fresh, 16), strict=True)
        )
        return [self._loaded[block] for block in blocks]

    def _covering(self, start: int, end: int) -> list[tuple[int, int]]:
        first = start - (start - self.size) % BLOCK
        return [(max(edge, 0), edge + BLOCK) for edge in range(first, min(end, self.size), BLOCK)]
